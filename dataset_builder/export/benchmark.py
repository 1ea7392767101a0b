"""A one-page PDF and its reference for each pair, for scoring other converters."""

from __future__ import annotations

from contextlib import closing
from itertools import groupby
from pathlib import Path

import pypdfium2 as pdfium

from dataset_builder.export.selection import Selection
from dataset_builder.store.layout import file_name


def write(selection: Selection, folder: Path) -> None:
    pdfs, references = folder / "pdfs", folder / "references"
    pdfs.mkdir()
    references.mkdir()
    for doc, items in groupby(selection, key=lambda item: item.pair.doc):
        with closing(pdfium.PdfDocument(selection.dataset.pdf(doc))) as whole:
            for item in items:
                name = f"{file_name(doc)}-{item.pair.page}"
                with closing(pdfium.PdfDocument.new()) as single:
                    single.import_pages(whole, [item.pair.page - 1])
                    single.save(pdfs / f"{name}.pdf")
                (references / f"{name}.mmd").write_bytes(item.pair.markdown.encode())
