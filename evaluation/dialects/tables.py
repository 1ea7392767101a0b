"""Read HTML tables. Rules and alignment are dropped, since a pipe table cannot say them."""

from collections.abc import Callable
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from dataset_builder.document import Inlines, Table
from dataset_builder.readers.loose.tables import plain_table
from dataset_builder.readers.tables import RawCell, span


def read_html_table(body: str, read_cell: Callable[[str], Inlines]) -> tuple[Table | None, Inlines]:
    """The table, and its caption."""
    table = next(etree.HTML(f"<table>{body}</table>").iter("table"))

    def content(element: Element) -> Inlines:
        children = (etree.tostring(child, method="html", encoding="unicode") for child in element)
        return read_cell(escape(element.text or "", quote=False) + "".join(children))

    rows = (
        [RawCell(content(cell), span(cell.get("colspan")), span(cell.get("rowspan"))) for cell in row.xpath("td|th")]
        for row in table.xpath("tr|*/tr")
    )
    caption = table.find("caption")
    return plain_table(rows), () if caption is None else content(caption)
