"""The card of one page of a dataset."""

import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from dataset_builder.report.cards import NOTHING, Outline, card, image_column, label_column, notice_column
from dataset_builder.report.sheet import Mark, Sheet
from dataset_builder.results import ADVICE, Box, Mismatch, PageResult

_MOST_CANDIDATES = 10
_LONGEST_QUOTE = 400
_Span = tuple[int, int]


def page_card(doc: str, page: PageResult, image: str | None, why_no_image: str = "", ocr_label: bool = False) -> str:
    """`image` is the address of the page's image."""
    rendered, spans = Sheet(), []
    for number, block in enumerate(page.blocks):
        start = rendered.length
        rendered.add_markup(page.markdown[slice(*block.span)], number)
        spans.append((start, rendered.length))
    if not page.blocks:
        rendered.add_markup(page.markdown)
    verbatim = Sheet().add_verbatim(page.markdown)
    label = label_column(
        "Draft label" if page.reason else "Label",
        rendered.html(_marks(page, rendered, spans)),
        verbatim.html(_marks(page, verbatim, [block.span for block in page.blocks])),
    )
    picture = image_column(image, page.size, _outlines(page)) if image else notice_column(f"No image. {why_no_image}")
    scores = page.scores
    facts = (
        f"label on page {scores.label_on_page:.1%} · page in label {scores.page_in_label:.1%} · "
        f"from the PDF {scores.from_pdf:.1%}"
    )
    if ocr_label:
        facts = f"OCR label · confidence {scores.label_on_page:.1%}"
    badge = f"rejected: {page.reason}" if page.reason else "kept"
    return card(f"{doc}, page {page.page}", badge, facts, (picture, label), failed=bool(page.reason), lead=_lead(page))


def _outlines(page: PageResult) -> Iterator[Outline]:
    for number, block in enumerate(page.blocks):
        yield from (Outline(box, f"block {block.kind}", f"b{number}", block.kind) for box in block.parts or [block.box])
    for number, mismatch in enumerate(page.mismatches):
        title = f"{number + 1}. {mismatch.reason}"
        yield from (Outline(box, "wrong", f"m{number}", title) for box in mismatch.boxes)


def _lead(page: PageResult) -> Markup:
    if not page.reason:
        return NOTHING
    advice = Markup('<p class="advice">{}</p>').format(ADVICE[page.reason])
    rows = NOTHING.join(
        Markup('<tr data-link="m{}"><td>{}. {}</td><td>{}</td><td>{}</td></tr>').format(
            number, number + 1, mismatch.reason, _quote(mismatch.source), _quote(mismatch.printed)
        )
        for number, mismatch in enumerate(page.mismatches)
        if mismatch.source or mismatch.printed or mismatch.boxes
    )
    table = Markup(
        '<div class="mismatches"><table><tr><th>Mismatch</th><th>The source has</th><th>The text layer has</th></tr>'
        "{}</table></div>"
    )
    return advice + table.format(rows) if rows else advice


def _quote(text: str) -> Markup:
    if not text.strip():
        return Markup("<i>nothing</i>")
    return Markup("<code>{}</code>").format(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…")


def _marks(page: PageResult, sheet: Sheet, block_spans: Sequence[_Span]) -> Iterator[Mark]:
    """A mismatch records its words but not their place in the draft, so words that stand twice are only candidates."""
    for number, mismatch in enumerate(page.mismatches):
        found = _occurrences(mismatch, sheet.text)
        near = [
            (start, end)
            for block, (first, last) in zip(page.blocks, block_spans, strict=True)
            if any(_overlap(part, box) for part in block.parts or [block.box] for box in mismatch.boxes)
            for start, end in found
            if first <= start < last
        ]
        if len(found := near or found) <= _MOST_CANDIDATES:
            yield from (Mark(*span, "wrong" if len(found) == 1 else "candidate", f"m{number}") for span in found)


def _occurrences(mismatch: Mismatch, text: str) -> list[_Span]:
    """As whole words if there are any. Emphasis and cell separators may stand between the words."""
    if not (words := mismatch.source.split()):
        return []
    pattern = r"[\s&*_]*?".join(map(re.escape, words))
    found = [match.span() for match in re.finditer(pattern, text)]
    whole = [
        (start, end) for start, end in found if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
    ]
    return whole or found


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
