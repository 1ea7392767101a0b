"""Compare the inputs with what a dataset holds: settle each paper's name, and find what needs building."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from dataset_builder.discover.metadata import SuppliedMetadata
from dataset_builder.discover.paper import Paper
from dataset_builder.document import Metadata
from dataset_builder.errors import TorroneError
from dataset_builder.names import is_archive, is_tex, stem
from dataset_builder.runner.recipe import recipe_of, try_hash
from dataset_builder.store import layout
from dataset_builder.store.identity import SplitRule, describe
from dataset_builder.store.records import Entry, InputFile, Recipe, Status
from dataset_builder.store.writer import Store, is_whole

_WORTH_RETRYING = ("timeout", "out_of_memory", "crashed", "unreadable_file", "internal_error")
_WORTH_RETRYING_ONCE_MENDED = ("missing_program", "no_sandbox", "typesetting_failed", "ocr_failed", "reader_failed")


@dataclass(slots=True)
class Plan:
    docs: set[str] = field(default_factory=set)
    """The name of every paper among the inputs."""
    jobs: list[tuple[Paper, Metadata]] = field(default_factory=list)
    """Largest first, so that no worker is left alone with a long paper at the end."""
    renamed: list[tuple[str, str]] = field(default_factory=list)
    """The file and the name of each paper whose usual name belongs to another."""


def make_plan(
    papers: Sequence[Paper], store: Store, dpi: int, rule: SplitRule, supplied: SuppliedMetadata, prune: bool
) -> Plan:
    """Documents whose pages are up to date get their paths, metadata and split renewed on the way."""
    plan = Plan()
    # The articles of a set follow one another, and share files.
    hash_of = lru_cache(maxsize=64)(try_hash)

    def look_up(paper: Paper) -> tuple[Entry, Recipe] | tuple[None, None]:
        entry = layout.read_entry(store.folder(paper.doc))
        return (entry, recipe_of(paper, store.root, dpi, hash_of)) if entry else (None, None)

    for paper in papers:
        metadata = supplied.get(paper.doc)
        entry, recipe = look_up(paper)
        held = not prune and entry and recipe and _belongs_to_another(entry, recipe, store)
        if held or paper.doc in plan.docs:
            mark = layout.digest(os.path.relpath(paper.files[0], store.root))[:8]
            while (doc := f"{paper.doc}~{mark}") in plan.docs:
                mark = layout.digest(mark)[:8]
            paper.doc = doc
            if paper.source:
                plan.renamed.append((paper.source, doc))
            entry, recipe = look_up(paper)
        plan.docs.add(paper.doc)
        if entry and recipe and _has_only_lost_its_pdf(entry, recipe, paper):
            recipe = replace(entry.recipe, files=(recipe.files[0], *entry.recipe.files[1:]))
        if entry and recipe and _is_current(entry, recipe) and is_whole(store.folder(paper.doc), entry):
            if (renewed := describe(_moved(entry, recipe), metadata, rule)) != entry:
                store.rewrite(renewed)
        else:
            plan.jobs.append((paper, metadata))
    plan.jobs.sort(key=lambda job: -_size(job[0]))
    return plan


def check_resolution(store: Store, papers: Sequence[Paper], dpi: int) -> None:
    """A dataset has one resolution, so a build that changes it has to cover every document."""
    if store.header is None or (store.header.totals and store.header.settings.dpi == dpi):
        return
    paths = {os.path.relpath(paper.files[0], store.root) for paper in papers}
    for folder in _other_folders(store, papers):
        entry = layout.read_entry(store.root / folder)
        if entry and entry.document.kept and entry.recipe.dpi != dpi and entry.recipe.files[0].path not in paths:
            raise TorroneError(
                f"{store.root}: {entry.document.doc} was built at {entry.recipe.dpi} dpi and is not among the inputs; "
                f"keep --dpi {entry.recipe.dpi}, give all inputs, or drop the others with --prune"
            )


def remove_leftovers(store: Store, papers: Sequence[Paper], prune: bool) -> None:
    """Remove the documents that this build's inputs have superseded, or with `prune` all that are not among them."""
    others = _other_folders(store, papers)
    paths = {os.path.relpath(path, store.root) for paper in papers for path in paper.files} if others else set()
    for folder in map(store.root.joinpath, others):
        entry = None if prune else layout.read_entry(folder)
        if prune or (entry and (not paths.isdisjoint(_places(entry)) or _is_void(entry, store))):
            store.remove(folder)


def _places(entry: Entry) -> list[str]:
    """Where its source is among the inputs. A project may now be its main file alone, or a larger folder."""
    source = entry.document.source or entry.recipe.files[0]
    file = Path(source.path, source.member or "")
    return [str(place) for place in (file, *file.parents)] if entry.document.source_kind == "latex" else [source.path]


def _other_folders(store: Store, papers: Sequence[Paper]) -> list[str]:
    covered = {layout.document_folder(paper.doc) for paper in papers}
    return [folder for folder in layout.document_folders(store.root) if folder not in covered]


def _is_void(entry: Entry, store: Store) -> bool:
    """It tells only why a file was not built, and that file is gone."""
    return entry.document.status is not Status.BUILT and not (store.root / entry.recipe.files[0].path).exists()


def _belongs_to_another(entry: Entry, recipe: Recipe, store: Store) -> bool:
    """A source is the same one if it lies in the same place or has the same bytes. A lone PDF holds no name."""
    old, new = entry.recipe.files[0], recipe.files[0]
    differs = old.path != new.path and old.sha256 != new.sha256
    if not differs or entry.document.source is None or _is_void(entry, store):
        return False
    return not _is_successor(entry, recipe)


def _is_successor(entry: Entry, recipe: Recipe) -> bool:
    """A better source has come to lie beside the paper's old one, or its project or scan has other bounds now."""
    old, new = Path(entry.recipe.files[0].path), Path(recipe.files[0].path)
    shares_a_file = {file.path for file in entry.recipe.files} & {file.path for file in recipe.files}
    beside = old.parent == new.parent and stem(old.name) == stem(new.name)
    return beside or old in new.parents or new in old.parents or (old.parent == new.parent and bool(shares_a_file))


def _has_only_lost_its_pdf(entry: Entry, recipe: Recipe, paper: Paper) -> bool:
    """Forgetting --pdfs must not empty a dataset."""
    pdf = entry.document.pdf
    built_from_loose_pdf = entry.document.status is Status.BUILT and pdf in entry.recipe.files[1:]
    unchanged = (entry.recipe.dpi, entry.recipe.files[0].sha256) == (recipe.dpi, recipe.files[0].sha256)
    return built_from_loose_pdf and unchanged and not paper.pdfs


def _is_current(entry: Entry, recipe: Recipe) -> bool:
    def essentials(recipe: Recipe) -> tuple[object, ...]:
        return recipe.builder, recipe.dpi, [(file.path.rpartition("/")[2], file.sha256) for file in recipe.files]

    was_readable = all(file.sha256 for file in recipe.files)
    is_final = entry.document.reason not in (*_WORTH_RETRYING, *_WORTH_RETRYING_ONCE_MENDED)
    return was_readable and is_final and essentials(entry.recipe) == essentials(recipe)


def _moved(entry: Entry, recipe: Recipe) -> Entry:
    if entry.recipe == recipe:
        return entry
    places = {old.path: new.path for old, new in zip(entry.recipe.files, recipe.files, strict=True)}

    def move(file: InputFile | None) -> InputFile | None:
        if file is None:
            return None
        # A PDF that is not among the recipe's files lies in a LaTeX project, and has moved with it.
        in_project = f"{recipe.files[0].path}/{os.path.relpath(file.path, entry.recipe.files[0].path)}"
        return replace(file, path=places.get(file.path) or os.path.normpath(in_project))

    pdf = entry.document.pdf if entry.document.typeset else move(entry.document.pdf)
    document = replace(entry.document, source=move(entry.document.source), pdf=pdf)
    return replace(entry, document=document, recipe=recipe)


def _size(paper: Paper) -> int:
    """A source's size says more about the work than its PDF's, which is mostly pictures. LaTeX takes longest."""
    if is_tex(paper.files[0]) or Path(paper.files[0]).is_dir():
        return sys.maxsize
    with suppress(OSError):
        size = Path(paper.files[0]).stat().st_size
        return size // 10 if is_archive(paper.files[0]) else size
    return 0
