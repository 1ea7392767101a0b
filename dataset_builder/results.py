"""What building a paper yields: one result for each PDF page."""

from dataclasses import dataclass
from enum import StrEnum
from math import ceil, floor

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the page's image."""


def pixel_box(edges: tuple[float, float, float, float], laid_out: tuple[int, int], size: tuple[int, int]) -> Box:
    """The box, in an image of `size`, around a rectangle that was measured in one of the size `laid_out`."""
    across, down = size[0] / laid_out[0], size[1] / laid_out[1]
    left, top = max(floor(edges[0] * across), 0), max(floor(edges[1] * down), 0)
    return left, top, min(ceil(edges[2] * across), size[0]), min(ceil(edges[3] * down), size[1])


class Reason(StrEnum):
    """Why a page is rejected."""

    BLANK = "blank"
    NO_TEXT = "no_text"
    NOT_IN_SOURCE = "not_in_source"
    NOT_PRINTED = "not_printed"
    TEXT_DIFFERS = "text_differs"
    UNSOUND_TEXT = "unsound_text"
    FORMULA_DIFFERS = "formula_differs"
    FORMULA_SPLIT = "formula_split"
    BAD_FORMULA = "bad_formula"
    TABLE_DIFFERS = "table_differs"
    IMAGE_ONLY = "image_only"
    ORDER_UNCLEAR = "order_unclear"
    LOW_CONFIDENCE = "low_confidence"
    NO_CONFIDENCE = "no_confidence"
    UNREAD_TEXT = "unread_text"
    OCR_MISFIT = "ocr_misfit"
    NO_OCR = "no_ocr"


ADVICE = {
    Reason.BLANK: "Nothing is printed, running heads aside.",
    Reason.NO_TEXT: "The page holds only pictures. If it is a scan, it needs Tesseract: apt install tesseract-ocr.",
    Reason.NOT_IN_SOURCE: "The page prints content that the source lacks. Check the source for conversion errors.",
    Reason.NOT_PRINTED: "Source content that belongs here is not in the text layer. It may be printed as a picture.",
    Reason.TEXT_DIFFERS: "The wording differs too much. Check that source and PDF are the same version.",
    Reason.UNSOUND_TEXT: "Text is needed from the PDF, but its font has no usable Unicode map.",
    Reason.FORMULA_DIFFERS: "A formula's symbols differ from the print. Check the source's version and macros.",
    Reason.FORMULA_SPLIT: "A formula runs over the page break, and formulas are never cut.",
    Reason.BAD_FORMULA: "A formula is not valid TeX for KaTeX. Define or replace the macro in the source.",
    Reason.TABLE_DIFFERS: "A table's cells differ from the print, or a row runs over the page break.",
    Reason.IMAGE_ONLY: "The source has a formula or table only as an image.",
    Reason.ORDER_UNCLEAR: "The source and the page's layout disagree on the order of blocks.",
    Reason.LOW_CONFIDENCE: "The OCR engine doubts too many words. Scan the page again, or use a better engine.",
    Reason.NO_CONFIDENCE: "The OCR file does not rate its words, so nothing vouches for them. Export it with ratings.",
    Reason.UNREAD_TEXT: "The page shows text that the OCR did not read.",
    Reason.OCR_MISFIT: "The OCR's words do not lie on the image's text. Check the order and cropping of the pages.",
    Reason.NO_OCR: "This image has no OCR file, unlike the others.",
}


class BlockKind(StrEnum):
    TITLE = "title"
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    FORMULA = "formula"
    TABLE = "table"
    FIGURE = "figure"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    CODE = "code"
    REFERENCE = "reference"


@dataclass(frozen=True, slots=True)
class PageBlock:
    kind: BlockKind
    box: Box
    """Around the whole block."""
    span: tuple[int, int]
    """Start and end in the label, in characters. A figure's span is empty."""
    parts: tuple[Box, ...] = ()
    """One box for each column, where the block runs over several."""
    continued: bool = False
    """It began on an earlier page."""
    continues: bool = False
    """It goes on to a later page."""


@dataclass(frozen=True, slots=True)
class Scores:
    label_on_page: float = 0.0
    """The share of the label's characters that the page prints."""
    page_in_label: float = 0.0
    """The share of the page's characters that the label has, furniture and pictures aside."""
    from_pdf: float = 0.0
    """The share of the label's characters that came from the PDF's text layer."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    """One place where source and print disagree. Either side may be empty."""

    reason: Reason
    source: str = ""
    """As it stands in the draft label, where the draft has it."""
    printed: str = ""
    boxes: tuple[Box, ...] = ()
    """Around the printed text."""


@dataclass(frozen=True, slots=True)
class PageResult:
    page: int
    """From 1."""
    size: tuple[int, int]
    """The image's width and height."""
    markdown: str
    """The label. For a rejected page it is a draft, fit only for finding out what went wrong."""
    blocks: tuple[PageBlock, ...]
    scores: Scores
    reason: Reason | None = None
    """None for a kept page."""
    mismatches: tuple[Mismatch, ...] = ()
    image: bytes | None = None
    """A PNG, for a kept page."""
