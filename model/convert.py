"""Convert PDFs, images and datasets, and go on where an earlier run stopped."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from dataset_builder.errors import PaperError, TorroneError, check_choice
from dataset_builder.files import Paths, as_paths, hash_file
from dataset_builder.store.layout import digest
from dataset_builder.terminal import OnProgress
from evaluation.inputs import PREDICTIONS
from model import outputs
from model.families.checkpoint import checkpoint_identity, find_checkpoint
from model.inputs.ranges import PageRanges
from model.inputs.reader import PageReader
from model.inputs.sources import Source, Sources
from model.interface import PageModel
from model.pages import Page, convert_pages, failed_page
from model.progress import Progress, open_progress
from model.results import Prediction, Status
from model.settings import DEFAULT_MODEL, Checks, Format, Precision

_Path = str | PathLike[str]


@dataclass(slots=True)
class Summary:
    pages: Counter[Status] = field(default_factory=Counter)
    resumed: int = 0
    """Of those, the pages that an earlier run converted."""
    retried: int = 0
    """The pages that looped at first."""
    failures: list[str] = field(default_factory=list)
    """A message for each input and each page that failed."""


def convert(
    inputs: Paths,
    output: _Path | None = None,
    *,
    model: _Path = DEFAULT_MODEL,
    format: Format = "mmd",
    pages: str | None = None,
    split: str | None = None,
    batch_size: int | None = None,
    device: str = "auto",
    precision: Precision = "auto",
    checks: Checks | None = None,
    recompute: bool = False,
    on_document: Callable[[Iterator[Prediction]], None] | None = None,
    on_failure: Callable[[str], None] | None = None,
    progress: OnProgress | None = None,
) -> Summary:
    """Convert files, folders and datasets into the folder `output`. Without one, nothing is kept.

    `on_document` gets each document's pages in order, once all have ended. `on_failure` gets each message of the
    summary as it arises, and `progress` the number of pages done and their total.
    """
    folder = Path(output) if output else None
    check_choice("format", format, get_args(Format))
    sources, ranges = Sources(as_paths(inputs), split, folder and folder / outputs.FIGURES), PageRanges(pages)
    if folder and folder.exists() and not folder.is_dir():
        raise TorroneError(f"{folder}: not a folder")
    engine = _Engine(model, device, precision, checks or Checks(), batch_size)
    with ExitStack() as stack:
        home = folder or Path(stack.enter_context(TemporaryDirectory()))
        home.mkdir(parents=True, exist_ok=True)
        record = stack.enter_context(open_progress(home / outputs.PROGRESS))
        reader = stack.enter_context(PageReader())
        if folder:
            # Also after an interruption, so that the pages so far can be read and scored.
            stack.callback(outputs.write_whole, folder / PREDICTIONS, outputs.as_text(record, "jsonl"))
        run = _Run(engine, reader, record, folder, format, recompute, on_document, on_failure, progress)
        return run.convert(sources, ranges)


class _Engine:
    """The model with its settings. It is loaded only when a page needs it."""

    def __init__(self, name: _Path, device: str, precision: Precision, checks: Checks, batch_size: int | None) -> None:
        self._name, self._device, self._precision = name, device, precision
        self.checks, self.batch_size = checks, batch_size
        self.identity = f"{checkpoint_identity(find_checkpoint(name))} {precision} {checks}"

    @cached_property
    def model(self) -> PageModel:
        from model.families.loading import load_model

        return load_model(self._name, self._device, self._precision)


@dataclass(slots=True)
class _Job:
    source: Source
    origin: str
    pages: list[int]
    waiting: set[int]


@dataclass
class _Run:
    engine: _Engine
    reader: PageReader
    record: Progress
    folder: Path | None
    format: Format
    recompute: bool
    on_document: Callable[[Iterator[Prediction]], None] | None
    on_failure: Callable[[str], None] | None
    progress: OnProgress | None
    summary: Summary = field(default_factory=Summary)
    _open_jobs: deque[_Job] = field(default_factory=deque)
    _total: int = 0

    def convert(self, sources: Sources, ranges: PageRanges) -> Summary:
        # Bad files are named now, and not after hours of work on the others.
        chosen = {source: self._choose(source, ranges) for source in sources if source.page is None}

        def selections() -> Iterator[tuple[Source, list[int]]]:
            return ((each, chosen[each] if each.page is None else ranges.among([each.page])) for each in sources)

        self._total = sum(len(numbers) for _, numbers in selections())
        if not self._total and not self.summary.failures:
            raise TorroneError("the dataset has no page to convert; check the split and the page ranges")
        self._report_progress()
        pages = self._pages(selections())
        if first := next(pages, None):
            stream = chain([first], pages)
            for page, prediction in convert_pages(
                self.engine.model, stream, self.engine.checks, self.engine.batch_size
            ):
                self._add(outputs.save_figures(prediction, page.scan.image, self.folder) if self.folder else prediction)
        return self.summary

    def _choose(self, source: Source, ranges: PageRanges) -> list[int]:
        try:
            count = self.reader.count(source.path, str(source.path))
        except PaperError as error:
            self._fail(str(error))
            return []
        if not (numbers := ranges.among(range(1, count + 1))):
            self._fail(f"{source.path}: it ends at page {count}, before pages {ranges.text}")
        return numbers

    def _pages(self, selections: Iterable[tuple[Source, list[int]]]) -> Iterator[Page]:
        """The pages that need the model. The others are settled on the way."""
        for source, numbers in selections:
            if not numbers:
                continue
            job = self._begin(source, numbers)
            for number in sorted(job.waiting):
                dpi = self.engine.model.traits.dpi
                try:
                    scan = self.reader.read(source.path, str(source.path), number if source.page is None else 1, dpi)
                except PaperError as error:
                    self._add(failed_page(source.doc, number, str(error)))
                else:
                    yield Page(source.doc, number, scan)

    def _begin(self, source: Source, numbers: list[int]) -> _Job:
        try:
            content = hash_file(source.path)
        except PaperError:
            # Reading its pages will fail too, and say why.
            content = ""
        job = _Job(source, digest(f"{content} {self.engine.identity}"), numbers, set())
        for number in numbers:
            if self.recompute or not self.record.is_done(source.doc, number, job.origin):
                job.waiting.add(number)
        self._open_jobs.append(job)
        for prediction in self._predictions(job, [number for number in numbers if number not in job.waiting]):
            self.summary.resumed += 1
            self._count(job, prediction)
        self._deliver()
        return job

    def _add(self, prediction: Prediction) -> None:
        job = next(
            job for job in self._open_jobs if job.source.doc == prediction.doc and prediction.page in job.waiting
        )
        self.record.add(prediction, job.origin)
        job.waiting.remove(prediction.page)
        self._count(job, prediction)
        self._deliver()

    def _count(self, job: _Job, prediction: Prediction) -> None:
        self.summary.pages[prediction.status] += 1
        self.summary.retried += prediction.retried
        if prediction.reason:
            name = job.source.path if job.source.page is None else job.source.doc
            self._fail(f"{name}, page {prediction.page}: {prediction.reason}")
        self._report_progress()

    def _report_progress(self) -> None:
        if self.progress:
            self.progress(self.summary.pages.total(), self._total)

    def _deliver(self) -> None:
        """Hand on the documents that have ended, in the order of the inputs."""
        while self._open_jobs and not self._open_jobs[0].waiting:
            job = self._open_jobs.popleft()
            # A dataset holds only some pages of a document, and a file of those would hide the gaps.
            if job.source.page is None:
                self.record.forget_other_origins(job.source.doc, job.origin)
                if self.folder and self.format in outputs.SUFFIXES:
                    up = "../" * job.source.doc.count("/")
                    text = outputs.as_text(self._predictions(job, job.pages), self.format, up)
                    outputs.write_whole(self.folder / f"{job.source.doc}{outputs.SUFFIXES[self.format]}", text)
            if self.on_document:
                self.on_document(self._predictions(job, job.pages))

    def _predictions(self, job: _Job, numbers: list[int]) -> Iterator[Prediction]:
        return filter(None, (self.record.get(job.source.doc, number, job.origin) for number in numbers))

    def _fail(self, message: str) -> None:
        self.summary.failures.append(message)
        if self.on_failure:
            self.on_failure(message)
