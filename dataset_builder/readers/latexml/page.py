"""Parse a page and find the paper in it."""

from lxml import etree
from lxml.etree import _Element as Element

from dataset_builder.errors import PaperError
from dataset_builder.readers.latexml.elements import find_class
from dataset_builder.readers.loose.text import decoded

MAX_DEPTH = 80
"""Elements inside one another, not counting drawings. The reader recurses, by up to six calls a level."""

_TOO_DEEP = "boolean(.{})".format("/*" * (MAX_DEPTH + 1))
_DECLARES_ENCODING = "boolean(//meta[@charset or contains(@content, 'charset')])"
_ENCODING_ERRORS = ("ERR_INVALID_ENCODING", "ERR_UNSUPPORTED_ENCODING")


def find_article(data: bytes, name: str) -> Element:
    """The `ltx_document` element, with its drawings and content MathML emptied."""
    # Without huge_tree, libxml2 stops at a depth that TikZ drawings reach.
    parser = etree.HTMLParser(huge_tree=True, no_network=True, remove_comments=True, remove_pis=True)
    root: Element | None = etree.fromstring(data, parser) if data.strip() else None
    if root is None:
        raise PaperError("empty_source", f"{name} is empty.")
    # At its own limit libxml2 drops the rest of the file, and only its log says so.
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise _too_deep(name)
    article = find_class(root, "ltx_document")
    if article is None:
        raise PaperError(
            "not_latexml",
            f"{name} is not LaTeXML's HTML: it has no ltx_document element. Convert the LaTeX with latexmlc.",
        )
    if any(error.type_name in _ENCODING_ERRORS for error in parser.error_log):
        raise PaperError("unreadable_source", f"{name} is not in the encoding that it declares. Save it as UTF-8.")
    assumed_latin = root.getroottree().docinfo.encoding == "ISO-8859-1" and not root.xpath(_DECLARES_ENCODING)
    if assumed_latin and not data.isascii():
        return find_article(decoded(data, name).encode("utf-8-sig"), name)
    for unread in list(article.iter("svg", "annotation-xml")):
        unread.clear(keep_tail=True)
    if article.xpath(_TOO_DEEP):
        raise _too_deep(name)
    return article


def _too_deep(name: str) -> PaperError:
    return PaperError("too_deep", f"{name} nests elements more than {MAX_DEPTH} deep.")
