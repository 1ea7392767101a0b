"""The report of a dataset: its yield, and a card for every page."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.pdf.reading import open_pdf
from dataset_builder.pdf.render import encode_png, render
from dataset_builder.processes.backends import run_jobs
from dataset_builder.report.page_card import page_card
from dataset_builder.report.site import INDEX, Catalogue, Overview, Site, open_site
from dataset_builder.results import ADVICE, PageResult, Reason
from dataset_builder.scans.sheets import read_sheets
from dataset_builder.store.records import DocumentRecord, Status
from dataset_builder.terminal import OnProgress

_MOST_WARNINGS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Report:
    index: Path
    """The file to open in a browser."""
    pages: int
    warnings: tuple[str, ...]
    """For each document with a page that is shown without its image, the cause."""


@dataclass(frozen=True, slots=True)
class _Job:
    root: Path
    pdfs: Path | None
    dpi: int
    site: Site
    group: int
    doc: str


@dataclass(frozen=True, slots=True)
class _Written:
    group: int
    reasons: tuple[Reason | None, ...]
    warning: str


def write_report(
    dataset: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    pdfs: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: OnProgress | None = None,
) -> Report:
    """Write the report into a new or empty folder, or over an earlier report. The default is `report` in the dataset.

    `pdfs` is where to look for PDFs that have moved. `progress` gets the number of documents done, and their total.
    """
    opened = Dataset(dataset)
    if opened.header is None:
        raise TorroneError(f"{dataset}: it has no dataset.json, so it records no rejected pages or boxes to report")
    folder = Path(output) if output else opened.root / "report"
    documents = sorted(opened.documents(), key=lambda document: document.doc)
    built = [document for document in documents if document.status is Status.BUILT]
    with open_site(folder) as site:
        shared = (opened.root, Path(pdfs) if pdfs else None, opened.header.settings.dpi, site)
        jobs = [_Job(*shared, group, document.doc) for group, document in enumerate(built)]
        written: list[_Written] = []
        if jobs:
            with run_jobs(_write_document, jobs, workers, "local") as results:
                for result in results:
                    written.append(result)
                    if progress:
                        progress(len(written), len(jobs))
        written.sort(key=lambda result: result.group)
        warnings = tuple(result.warning for result in written if result.warning)
        catalogue = _catalogue(opened.root.name, documents, built, [result.reasons for result in written], warnings)
        site.finish(catalogue)
    return Report(folder / INDEX, sum(catalogue.groups), warnings)


@cache
def _dataset_of_worker(root: Path, pdfs: Path | None) -> Dataset:
    """Kept between jobs, so that a worker walks through `pdfs` only once."""
    return Dataset(root, pdfs=pdfs)


def _write_document(job: _Job) -> _Written:
    dataset = _dataset_of_worker(job.root, job.pdfs)
    pages = dataset.pages(job.doc)
    images: dict[int, str] = {}
    no_pdf = lost = ""
    try:
        images = _render_rejected(dataset, job, [page for page in pages if page.reason])
    except TorroneError as error:
        no_pdf = f"Rejected pages are drawn from the PDF or scan. {error}"
    for page in pages:
        if not page.reason:
            try:
                images[page.page] = job.site.add_image(job.group, page.page, dataset.image(job.doc, page.page))
            except FileNotFoundError:
                lost = f"{job.doc}: an image is missing from the dataset; build the paper again"
    ocr_label = dataset.document(job.doc).ocr_label
    cards = [
        page_card(job.doc, page, images.get(page.page), no_pdf if page.reason else lost, ocr_label) for page in pages
    ]
    job.site.add_cards(job.group, cards)
    return _Written(job.group, tuple(page.reason for page in pages), ". ".join(filter(None, (no_pdf, lost))))


def _render_rejected(dataset: Dataset, job: _Job, pages: Sequence[PageResult]) -> dict[int, str]:
    images = {}
    if pages and dataset.document(job.doc).ocr_label:
        rejected = {page.page for page in pages}
        for number, sheet in enumerate(islice(read_sheets(dataset.scan(job.doc), job.dpi), max(rejected)), 1):
            if number in rejected:
                images[number] = job.site.add_image(job.group, number, encode_png(np.asarray(sheet.at(job.dpi))))
    elif pages:
        with open_pdf(dataset.pdf(job.doc), job.doc) as pdf:
            for page in pages:
                with closing(pdf[page.page - 1]) as pdf_page:
                    images[page.page] = job.site.add_image(job.group, page.page, encode_png(render(pdf_page, job.dpi)))
    return images


def _catalogue(
    name: str,
    documents: Sequence[DocumentRecord],
    built: Sequence[DocumentRecord],
    outcomes: Sequence[Sequence[Reason | None]],
    warnings: Sequence[str],
) -> Catalogue:
    """`outcomes` has the reason of every page of every built document."""
    reasons = [reason for outcome in outcomes for reason in outcome]
    rejected = Counter(filter(None, reasons))
    kept = len(reasons) - rejected.total()
    by_reason = [(reason, count, count / len(reasons), ADVICE[reason]) for reason, count in rejected.most_common()]
    by_document = [
        (each.doc, each.pages, each.kept, each.kept / max(1, each.pages), _commonest(outcome), each.split, each.title)
        for each, outcome in zip(built, outcomes, strict=True)
    ]
    not_built = [
        (each.doc, each.status, each.reason, each.message) for each in documents if each.status != Status.BUILT
    ]
    columns = ("Document", "Pages", "Kept", "Yield", "Commonest reason", "Split", "Title")
    unshown = len(warnings) - _MOST_WARNINGS_SHOWN
    return Catalogue(
        title=name,
        summary=f"Kept {kept:,} of {len(reasons):,} pages ({kept / max(1, len(reasons)):.1%}). "
        f"Built {len(built):,} of {len(documents):,} documents.",
        overviews=(
            Overview(
                "Rejected pages by reason", ("Reason", "Pages", "Share", "Advice"), by_reason, "reason", ["Share"]
            ),
            Overview("Yield by document", columns, sorted(by_document, key=lambda row: row[3]), "document", ["Yield"]),
            Overview("Inputs that were not built", ("Document", "Status", "Reason", "Message"), not_built),
        ),
        groups=[len(outcome) for outcome in outcomes],
        filters={
            "status": ["rejected" if reason else "kept" for reason in reasons],
            "reason": [reason or "" for reason in reasons],
            "document": [each.doc for each, outcome in zip(built, outcomes, strict=True) for _ in outcome],
        },
        warnings=[*warnings[:_MOST_WARNINGS_SHOWN], *([f"And {unshown:,} more like these."] if unshown > 0 else [])],
        boxes=True,
    )


def _commonest(outcome: Sequence[Reason | None]) -> str:
    return next((reason for reason, _ in Counter(filter(None, outcome)).most_common(1)), "")
