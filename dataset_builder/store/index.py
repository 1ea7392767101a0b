"""Write a dataset's indexes from its documents, one document at a time."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from dataset_builder.errors import TorroneError
from dataset_builder.files import read_label
from dataset_builder.store import layout
from dataset_builder.store.identity import Duplicates
from dataset_builder.store.records import (
    SPLITS,
    DatasetSettings,
    DocumentRecord,
    Entry,
    IndexRow,
    Status,
    Totals,
    decode,
    encode,
)
from dataset_builder.store.seekable import seekable_index
from dataset_builder.store.writer import Store, open_store


def index_dataset(dataset: str | PathLike[str]) -> Totals:
    """Write the indexes of a dataset that was built in shards, or whose build was cut short."""
    if layout.read_header(Path(dataset)) is None:
        raise TorroneError(f"{dataset}: not a dataset")
    with open_store(Path(dataset)) as store:
        return _write_indexes(store)


def update_indexes(store: Store) -> Totals:
    """Write the indexes, unless no document has changed since they were written."""
    totals = store.header.totals if store.header else None
    splits = [store.root / f"{split}.jsonl" for split in SPLITS]
    files = [store.root / layout.DOCUMENT_INDEX, store.root / layout.PAGE_INDEX, *splits, *map(layout.seek_map, splits)]
    if (
        totals
        and all(map(Path.is_file, files))
        and sum(totals.documents.values()) == len(layout.document_folders(store.root))
    ):
        return totals
    return _write_indexes(store)


def _write_indexes(store: Store) -> Totals:
    assert store.header
    duplicates = _find_duplicates(store.root)
    totals, rules = Totals(), set()
    staged = store.scratch / "indexes"
    staged.mkdir()
    with ExitStack() as stack:
        documents = stack.enter_context((staged / layout.DOCUMENT_INDEX).open("wb"))
        pages = stack.enter_context((staged / layout.PAGE_INDEX).open("wb"))
        splits = {split: stack.enter_context(seekable_index(staged / f"{split}.jsonl")) for split in SPLITS}
        for folder in map(store.root.joinpath, layout.document_folders(store.root)):
            entry = _entry(folder)
            document = entry.document
            if document.kept and entry.recipe.dpi != store.header.settings.dpi:
                message = f"{document.doc} still has {entry.recipe.dpi} dpi; finish the build that changes --dpi"
                raise TorroneError(f"{store.root}: {message}")
            if cause := duplicates.get(document.doc):
                document = replace(document, status=Status.DUPLICATE, reason="duplicate", message=cause)
                document = replace(document, split=None, pages=0, kept=0)
            documents.write(encode(document))
            totals.add(document, entry.pages)
            if document.split:
                rules.add(str(entry.split_rule))
                _write_pages(entry, folder, pages, splits[document.split])
    store.write_header(DatasetSettings(store.header.settings.dpi))
    for file in sorted(staged.iterdir()):
        file.replace(store.root / file.name)
    for bucket in (store.root / layout.DOCUMENTS).glob("*"):
        with suppress(OSError):
            bucket.rmdir()
    store.write_header(DatasetSettings(store.header.settings.dpi, tuple(sorted(rules))), totals)
    return totals


def _write_pages(entry: Entry, folder: Path, pages: BinaryIO, add_pair: Callable[[IndexRow], None]) -> None:
    doc, ocr_label = entry.document.doc, entry.document.ocr_label
    relative = layout.document_folder(doc)
    for page in entry.pages:
        status = "rejected" if page.reason else "kept"
        row = {"doc": doc, "page": page.page, "status": status, "reason": page.reason, "scores": page.scores}
        pages.write(encode({**row, "ocr_label": ocr_label}))
        if page.reason is None:
            label = read_label(folder / layout.label_name(page.page))
            image = f"{relative}/{layout.image_name(page.page)}"
            add_pair(IndexRow(image, label, page.blocks, doc, page.page, page.scores, ocr_label))


def _find_duplicates(root: Path) -> dict[str, str]:
    """Documents that the last indexes held come first, so that adding papers displaces none. Names break ties."""
    seniors = set()
    with suppress(FileNotFoundError, ValueError), (root / layout.DOCUMENT_INDEX).open("rb") as file:
        for line in file:
            if (document := decode(line, DocumentRecord)).status is Status.BUILT:
                seniors.add(layout.document_folder(document.doc))
    seen = Duplicates()
    duplicates = {}
    folders = layout.document_folders(root)
    for folder in sorted(folders, key=lambda folder: (folder not in seniors, folder.rpartition("/")[2])):
        entry = _entry(root / folder)
        if entry.document.status is Status.BUILT and (message := seen.check(entry)):
            duplicates[entry.document.doc] = message
    return duplicates


def _entry(folder: Path) -> Entry:
    if entry := layout.read_entry(folder):
        return entry
    raise TorroneError(f"{folder}: {layout.ENTRY} is missing or damaged; build the paper again, or delete the folder")
