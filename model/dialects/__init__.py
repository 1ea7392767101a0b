"""Read what a model wrote, in whichever dialect, as markup."""

from dataclasses import dataclass

from dataset_builder.document import Picture
from dataset_builder.markup.writer import write, write_with_spans
from evaluation.dialects.markdown import read_markdown
from model.dialects.doctags import read_doctags
from model.dialects.repair import repair
from model.interface import Dialect
from model.results import Figure


@dataclass(frozen=True, slots=True)
class Reading:
    markup: str
    figures: tuple[Figure, ...] = ()
    furniture: str = ""
    """Running heads and feet, which markup leaves out."""


def read_output(text: str, dialect: Dialect) -> Reading:
    if dialect is Dialect.MARKUP:
        return Reading(repair(text))
    if dialect is Dialect.MARKDOWN:
        return Reading(write(read_markdown(text)))
    page = read_doctags(text)
    markup, spans = write_with_spans(page.blocks)
    offsets = [start for block, (start, _) in zip(page.blocks, spans, strict=True) if isinstance(block, Picture)]
    figures = tuple(Figure(box, offset) for box, offset in zip(page.picture_boxes, offsets, strict=True))
    return Reading(markup, figures, page.furniture)
