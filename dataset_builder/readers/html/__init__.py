"""Read any HTML: LaTeXML's by its own reader, and the rest by what its elements commonly mean."""

from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.readers.latexml import read_latexml

__all__ = ["read_html"]


def read_html(data: bytes, name: str) -> Document:
    """The paper in this page. `name` is used in the message of a `PaperError`."""
    try:
        return read_latexml(data, name)
    except PaperError as error:
        if error.reason != "not_latexml":
            raise
    # Papers from LaTeXML should not pay for loading Beautiful Soup.
    from dataset_builder.readers.html.page import read_page

    return read_page(data, name)
