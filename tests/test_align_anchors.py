"""The first placing of the source, by passages that occur once."""

from dataset_builder.align.anchors import place_by_anchors
from dataset_builder.align.placement import Placement
from dataset_builder.align.units import make_units
from dataset_builder.document import Cell, Document, Paragraph, Row, Table, Text
from dataset_builder.pdf.reading import open_pdf, read_print
from tests.typesetting import Page, pdf_of, prose


def test_a_tables_matches_are_counted_once():
    text, cell = prose("text"), prose("cell", 5)
    units = make_units(Document((Paragraph((Text(text),)), Table(("l",), (Row((Cell((Text(cell),)),)),)))))
    with open_pdf(pdf_of(Page().paragraph(text).row(cell)), "test.pdf") as pdf:
        placement = Placement(units, read_print(pdf), [])
    assert place_by_anchors(placement) == {units[1]: {0: len(units[1].key)}}
