"""Convert a stream of page images, and give every one of them a result."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from model.coverage import coverage, is_blank
from model.dialects import read_output
from model.inputs.files import Scan
from model.interface import Dialect, PageModel
from model.results import FAILURES, Prediction, Status, Transcript
from model.settings import Checks

if TYPE_CHECKING:
    from model.decoding import Decoder


@dataclass(frozen=True, slots=True)
class Page:
    doc: str
    number: int
    scan: Scan


def convert_pages(
    model: PageModel, pages: Iterable[Page], checks: Checks | None = None, batch_size: int | None = None
) -> Iterator[tuple[Page, Prediction]]:
    """Results come as pages end, which need not be their order. Only one batch is held at a time."""
    flight = _Flight(model, checks or Checks(), batch_size or model.traits.batch_size)
    for page in pages:
        if is_blank(page.scan.image, page.scan.text_layer):
            yield page, Prediction(page.doc, page.number, "", Status.BLANK)
        else:
            yield from flight.add(page)
    yield from flight.finish()


class _Flight:
    """The pages being decoded. When the model breaks down on them, they begin again in a smaller batch."""

    def __init__(self, model: PageModel, checks: Checks, size: int) -> None:
        self._model, self._checks = model, checks
        self._size = self._full_size = size
        self._decoder: Decoder[Page] | None = None
        self._open: list[Page] = []
        self._waiting: deque[Page] = deque()

    def add(self, page: Page) -> Iterator[tuple[Page, Prediction]]:
        """Returns when there is room for another."""
        self._waiting.append(page)
        while self._waiting or len(self._open) == self._size:
            yield from self._advance()

    def finish(self) -> Iterator[tuple[Page, Prediction]]:
        while self._waiting or self._open:
            yield from self._advance()

    def _advance(self) -> list[tuple[Page, Prediction]]:
        try:
            return self._open_or_step()
        # Running out of memory is a RuntimeError in torch.
        except (RuntimeError, ValueError, MemoryError) as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
        broken, self._open, self._decoder = self._open, [], None
        if self._size > 1:
            self._size //= 2
            self._waiting.extendleft(reversed(broken))
            return []
        # The page was at fault, and not the size of its batch.
        self._size = self._full_size
        return [(page, failed_page(page.doc, page.number, f"the model broke down on it: {cause}")) for page in broken]

    def _open_or_step(self) -> list[tuple[Page, Prediction]]:
        # Imported here, so that a run with nothing left to convert does without torch.
        from model.decoding import Decoder

        opening = self._waiting and len(self._open) < self._size
        if opening:
            self._open.append(self._waiting.popleft())
        if self._decoder is None:
            self._decoder = Decoder(self._model, self._size)
        if opening:
            self._decoder.add(self._open[-1], self._open[-1].scan, self._checks)
            return []
        dialect = self._model.traits.dialect
        ended = [
            (page, assess(page, decoded.transcript(self._model), dialect, self._checks))
            for page, decoded in self._decoder.step()
        ]
        self._open = [page for page in self._open if all(page is not done for done, _ in ended)]
        return ended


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
