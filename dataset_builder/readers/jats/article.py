"""Find the articles of a file, and read each one's front, body and back."""

from collections import Counter

from lxml.etree import _Element as Element

from dataset_builder.document import Document, Heading, Part
from dataset_builder.errors import PaperError
from dataset_builder.readers.jats.blocks import BlockReader, Place
from dataset_builder.readers.jats.front import read_front, read_metadata
from dataset_builder.readers.safe_xml import parse

_BODY = ("body", "floats-group", "floats-wrap")


def read_jats(data: bytes, name: str) -> list[Document]:
    """One document for each article: several for a `pmc-articleset`. `name` is for messages."""
    root, undefined = parse(data, name)
    articles = [root] if root.tag == "article" else root.findall("article") if root.tag == "pmc-articleset" else []
    articles = [article for article in articles if any(part.tag in ("front", "body", "back") for part in article)]
    if not articles:
        raise PaperError("not_jats", f"{name} holds no JATS article (its root element is <{root.tag!s}>)")
    try:
        return [_document(article, undefined.copy()) for article in articles]
    except RecursionError:
        # Elements and the TeX inside them can each be within their limit, and too deep together.
        raise PaperError("too_deep", f"{name} nests elements and formulas too deeply") from None


def _document(article: Element, unknown: Counter[str]) -> Document:
    reader = BlockReader(article, unknown)
    _read_article(article, reader, Place(Part.FRONT))
    blocks = reader.finish()
    title = next((block.content for block in blocks if isinstance(block, Heading) and block.level == 1), ())
    return Document(blocks, read_metadata(article.find("front/article-meta"), title), dict(unknown))


def _read_article(article: Element, reader: BlockReader, front: Place) -> None:
    for element in article:
        if element.tag == "front":
            for part in element:
                if part.tag == "article-meta":
                    read_front(part, reader, front)
                elif part.tag != "journal-meta":
                    reader.read(part, front)
        elif element.tag == "front-stub":
            read_front(element, reader, front)
        elif element.tag in ("sub-article", "response"):
            _read_article(element, reader, Place(Part.BACK, level=3, fixed=True))
        else:
            reader.read(element, front.within(Part.BODY if element.tag in _BODY else Part.BACK))
