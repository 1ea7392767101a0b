"""Convert a stream of page images, and give every one of them a result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from model.coverage import coverage, is_blank
from model.dialects import read_output
from model.families.interface import Dialect, PageModel
from model.inputs.files import Scan
from model.results import FAILURES, Prediction, Status, Transcript
from model.settings import Checks


@dataclass(frozen=True, slots=True)
class Page:
    doc: str
    number: int
    scan: Scan


def convert_pages(
    model: PageModel, pages: Iterable[Page], checks: Checks | None = None, batch_size: int | None = None
) -> Iterator[tuple[Page, Prediction]]:
    """Results come as pages end, which need not be their order. Only one batch is held at a time."""
    checks = checks or Checks()
    batch: list[Page] = []
    for page in pages:
        if is_blank(page.scan.image, page.scan.text_layer):
            yield page, Prediction(page.doc, page.number, "", Status.BLANK)
            continue
        batch.append(page)
        if len(batch) >= (batch_size or model.traits.batch_size):
            yield from _convert_batch(model, batch, checks)
            batch = []
    if batch:
        yield from _convert_batch(model, batch, checks)


def _convert_batch(model: PageModel, batch: Sequence[Page], checks: Checks) -> Iterator[tuple[Page, Prediction]]:
    # Imported here, so that a run with nothing left to convert does without torch.
    from model.decoding import transcribe

    waiting = dict(enumerate(batch))
    try:
        for index, transcript in transcribe(model, [page.scan.image for page in batch], checks):
            yield batch[index], assess(batch[index], transcript, model.traits.dialect, checks)
            del waiting[index]
        return
    # Running out of memory is a RuntimeError in torch.
    except (RuntimeError, ValueError, MemoryError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
    # Outside the handler, where the traceback no longer holds the batch's tensors.
    for page in waiting.values():
        if len(batch) > 1:
            yield from _convert_batch(model, [page], checks)
        else:
            yield page, failed_page(page.doc, page.number, f"the model broke down on it: {cause}")


def assess(page: Page, transcript: Transcript, dialect: Dialect, checks: Checks) -> Prediction:
    """Read what a model wrote, and check it against the page."""
    reading = read_output(transcript.text, dialect)
    covered = coverage(f"{reading.markup} {reading.furniture}", page.scan.text_layer)
    status = transcript.status
    if status is Status.OK:
        if not (reading.markup or reading.figures or reading.furniture):
            status = Status.EMPTY
        elif checks.text_layer and covered.is_poor:
            status = Status.INCOMPLETE
        elif not (reading.markup or reading.figures):
            status = Status.BLANK
    return Prediction(
        page.doc,
        page.number,
        _marked(reading.markup, status, page.number),
        status,
        FAILURES.get(status),
        covered.share,
        transcript.tokens,
        transcript.retried,
        reading.figures,
        transcript.text,
    )


def failed_page(doc: str, number: int, reason: str) -> Prediction:
    return Prediction(doc, number, _marked("", Status.FAILED, number), Status.FAILED, reason)


def _marked(markup: str, status: Status, number: int) -> str:
    if status not in FAILURES:
        return markup
    marker = f"[MISSING_PAGE_{'EMPTY' if status is Status.EMPTY else 'FAIL'}:{number}]"
    return f"{markup}\n\n{marker}" if markup else marker
