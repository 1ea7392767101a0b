"""Read Amazon Textract's JSON: one response, a list of them, or OCR-IDL's list that starts with a name."""

import json
from collections import defaultdict

import msgspec

from dataset_builder.pdf.reading import MAX_PAGES
from dataset_builder.scans.reading import OcrLine, OcrPage, Word, make_word


class _Box(msgspec.Struct, rename="pascal"):
    left: float
    top: float
    width: float
    height: float


class _Geometry(msgspec.Struct, rename="pascal"):
    bounding_box: _Box


class _Relationship(msgspec.Struct, rename="pascal"):
    type: str
    ids: list[str]


class _Block(msgspec.Struct, rename="pascal"):
    block_type: str
    id: str = ""
    text: str | None = None
    confidence: float | None = None
    page: int | None = None
    geometry: _Geometry | None = None
    relationships: list[_Relationship] | None = None

    @property
    def children(self) -> list[str]:
        return [child for related in self.relationships or () if related.type == "CHILD" for child in related.ids]


class _Response(msgspec.Struct, rename="pascal"):
    blocks: list[_Block]


_RUNNING = ("LAYOUT_HEADER", "LAYOUT_FOOTER", "LAYOUT_PAGE_NUMBER")


def read_textract(data: bytes) -> list[OcrPage]:
    """Raises ValueError for a file that is damaged."""
    try:
        found = json.loads(data)
        items = [item for item in found if not isinstance(item, str)] if isinstance(found, list) else [found]
        responses = msgspec.convert(items, list[_Response])
    except RecursionError:
        raise ValueError("it is nested too deep") from None
    # A long job's answer comes in parts, and a line's words may be in the next one.
    blocks = [block for response in responses for block in response.blocks]
    words = {block.id: block for block in blocks if block.block_type == "WORD" and block.text}
    running = {child for block in blocks if block.block_type in _RUNNING for child in block.children}
    pages: dict[int, list[OcrLine]] = defaultdict(list)
    opened: set[int] = set()
    offset = 0
    for block in blocks:
        number = offset + (block.page or 1)
        if block.block_type == "PAGE":
            if number in opened:
                # Pages that were sent one by one are each page 1.
                offset = max(opened)
                number = offset + (block.page or 1)
            opened.add(number)
        elif block.block_type == "LINE" and (block.text or "").strip():
            whole = block.children and all(child in words for child in block.children)
            parts = [words.pop(child) for child in dict.fromkeys(block.children)] if whole else [block]
            pages[number].append(OcrLine(tuple(map(_word, parts)), running=block.id in running))
    numbers = opened | pages.keys()
    if not all(0 < number <= MAX_PAGES for number in numbers):
        raise ValueError(f"its pages are not numbered from 1 to at most {MAX_PAGES:,}")
    return [OcrPage(tuple(pages[number]), (1, 1), shaped=False) for number in range(1, max(numbers, default=0) + 1)]


def _word(block: _Block) -> Word:
    box = block.geometry.bounding_box if block.geometry else None
    edges = (box.left, box.top, box.left + box.width, box.top + box.height) if box else ()
    return make_word(block.text or "", edges, block.confidence and block.confidence / 100)
