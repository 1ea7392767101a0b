"""Build a dataset from papers, or bring one up to date."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal

from dataset_builder.dataset import Dataset
from dataset_builder.discover.metadata import SuppliedMetadata
from dataset_builder.discover.pairing import Inputs
from dataset_builder.discover.paper import Paper
from dataset_builder.errors import TorroneError, check_choice
from dataset_builder.files import Paths, as_paths
from dataset_builder.names import is_archive
from dataset_builder.processes.isolation import DEFAULT_LIMITS, Limits
from dataset_builder.readers import Read, Readers
from dataset_builder.runner.plan import Plan, check_resolution, make_plan, remove_leftovers
from dataset_builder.runner.sets import expand_sets
from dataset_builder.store import layout
from dataset_builder.store.identity import SplitRule
from dataset_builder.store.index import update_indexes
from dataset_builder.store.records import DatasetSettings, DocumentRecord, Status, Totals
from dataset_builder.store.writer import Shard, Store, check_target, open_store
from dataset_builder.terminal import OnProgress

DPI_RANGE = (18, 600)


@dataclass(slots=True)
class Summary:
    totals: Totals
    """Of the whole dataset, or of the shard."""
    papers: int
    """Among this build's inputs, as are all that follow."""
    reused: int
    """Papers that were up to date."""
    renamed: list[tuple[str, str]]
    """The file and the name of each paper whose usual name belongs to another."""
    spare_pdfs: list[str]
    """In the folder `pdfs`, without a source."""
    metadata_rows: int
    """Rows of the file `metadata` that name a paper."""
    failed: list[DocumentRecord] = field(default_factory=list)
    unpaired: list[DocumentRecord] = field(default_factory=list)
    duplicates: list[DocumentRecord] = field(default_factory=list)
    flawed: list[DocumentRecord] = field(default_factory=list)
    """Built, although TeX reported the error in `message`."""


def build(
    inputs: Paths,
    output: str | PathLike[str],
    *,
    pdfs: str | PathLike[str] | None = None,
    workers: int | None = None,
    dpi: int = 96,
    timeout: float = DEFAULT_LIMITS.seconds,
    memory: int = DEFAULT_LIMITS.megabytes,
    split: str = "90/5/5",
    metadata: str | PathLike[str] | None = None,
    shard: str | None = None,
    backend: Literal["local", "ray"] = "local",
    prune: bool = False,
    readers: Mapping[str, Read | type] | None = None,
    progress: OnProgress | None = None,
) -> Summary:
    """Build the papers under `inputs` into the dataset `output`. The options are those of `torrone build`.

    `readers` has a function or a class for each suffix of your own, as docs/own-source.md describes.

    A paper that cannot be built is listed in the summary. TorroneError means that nothing was built, and OSError that
    the build was cut short; the same call goes on from there.
    """
    paths, rule, limits = as_paths(inputs), SplitRule.parse(split), Limits(timeout, memory)
    check_choice("backend", backend, ("local", "ray"))
    if not DPI_RANGE[0] <= dpi <= DPI_RANGE[1]:
        raise TorroneError(f"dpi {dpi}: expected {DPI_RANGE[0]} to {DPI_RANGE[1]}")
    part = Shard.parse(shard) if shard else None
    if part and prune:
        raise TorroneError("a shard cannot prune; run the build once more without --shard")
    check_target(Path(output))
    found = Inputs(paths, Path(pdfs) if pdfs else None, skip=Path(output), readers=Readers(readers))
    if not found.papers:
        raise TorroneError(f"{_some(paths)}: found no source ({', '.join(found.readers.suffixes)}), scan or archive")
    for paper in found.papers if found.readers.own else ():
        paper.reader_version = _reader_version(paper, found.readers)

    with open_store(Path(output), part) as store:
        papers = expand_sets(found, store.scratch, limits) + found.lone_pdfs()
        supplied = SuppliedMetadata(Path(metadata) if metadata else None, (paper.doc for paper in papers))
        if part:
            if store.header and store.header.settings.dpi != dpi:
                raise TorroneError(f"{output}: it has {store.header.settings.dpi} dpi, and a shard cannot change that")
            papers = [paper for paper in papers if part.holds(paper.doc)]
        elif not prune:
            check_resolution(store, papers, dpi)

        if store.header is None or store.header.settings.dpi != dpi:
            store.write_header(DatasetSettings(dpi))
        plan = make_plan(papers, store, dpi, rule, supplied, prune)
        if not part:
            remove_leftovers(store, papers, prune)
        if plan.jobs:
            _run(
                plan, store, dpi, rule, limits, found.readers, workers, backend, progress or (lambda done, total: None)
            )

        totals = Totals() if part else update_indexes(store)
        reused = len(papers) - len(plan.jobs)
        summary = Summary(totals, len(papers), reused, plan.renamed, found.spare_pdfs(), len(supplied))
        lists = {
            Status.FAILED: summary.failed,
            Status.UNPAIRED: summary.unpaired,
            Status.DUPLICATE: summary.duplicates,
            Status.BUILT: summary.flawed,
        }
        for document in _tally(store, plan.docs, totals) if part else Dataset(store.root).documents():
            if document.doc in plan.docs and document.message:
                lists[document.status].append(document)
        for documents in lists.values():
            documents.sort(key=lambda document: document.doc)
        return summary


def _reader_version(paper: Paper, readers: Readers) -> str:
    """What an archive holds is not known yet, so it may depend on any reader."""
    own, name = readers.own_for(paper.files[0]), Path(paper.files[0]).name
    return "".join(f"+{reader.version}" for reader in readers.own if reader is own or is_archive(name))


def _run(
    plan: Plan,
    store: Store,
    dpi: int,
    rule: SplitRule,
    limits: Limits,
    readers: Readers,
    workers: int | None,
    backend: str,
    tell: OnProgress,
) -> None:
    # These bring in numpy, pdfium and lxml, which a build with nothing to do can spare.
    from joblib import wrap_non_picklable_objects

    from dataset_builder.processes.backends import run_jobs
    from dataset_builder.runner.job import JobSettings, build_paper

    settings = JobSettings(store.root, store.scratch, dpi, rule, limits, readers)
    work = partial(build_paper, settings)
    if readers.own:
        # A lambda, or a function of a script or notebook, cannot be sent to a worker by its name.
        work = wrap_non_picklable_objects(work)
    tell(0, len(plan.jobs))
    with run_jobs(work, plan.jobs, workers, backend) as results:
        for done, (doc, staged) in enumerate(results, 1):
            store.commit(doc, staged)
            tell(done, len(plan.jobs))


def _tally(store: Store, docs: Iterable[str], totals: Totals) -> Iterator[DocumentRecord]:
    for doc in sorted(docs):
        if entry := layout.read_entry(store.folder(doc)):
            totals.add(entry.document, entry.pages)
            yield entry.document


def _some(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths[:3])) + (", ..." if paths[3:] else "")
