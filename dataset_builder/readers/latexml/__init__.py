"""Read the HTML that LaTeXML writes, bare or inside the pages of arxiv.org/html and ar5iv."""

from dataset_builder.document import Document
from dataset_builder.readers.latexml import byline, equations, floats, listings, lists, phrases, structure, tabular
from dataset_builder.readers.latexml.metadata import read_metadata
from dataset_builder.readers.latexml.notes import Notes
from dataset_builder.readers.latexml.page import find_article
from dataset_builder.readers.latexml.walker import Walker

__all__ = ["read_latexml"]

_BLOCK_READERS = {
    **structure.READERS,
    **byline.READERS,
    **lists.READERS,
    **equations.READERS,
    **tabular.READERS,
    **listings.READERS,
    **floats.READERS,
}


def read_latexml(data: bytes, name: str) -> Document:
    """The paper in this page. `name` is used in the message of a `PaperError`."""
    article = find_article(data, name)
    notes = Notes(article)
    walker = Walker(_BLOCK_READERS, {**phrases.READERS, **notes.readers})
    structure.read_article(walker, article)
    return Document(tuple(walker.blocks), read_metadata(article, walker.blocks), dict(walker.unknown))
