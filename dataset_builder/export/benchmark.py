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
        data = selection.dataset.pdf(doc)
        with closing(pdfium.PdfDocument(data)) as whole:
            for item in items:
                name, index = f"{file_name(doc)}-{item.pair.page}", item.pair.page - 1
                with closing(pdfium.PdfDocument.new()) as single:
                    single.import_pages(whole, [index])
                    if _thumbnail(single, 0) == _thumbnail(whole, index):
                        single.save(pdfs / f"{name}.pdf")
                    else:
                        _save_without_other_pages(data, index, pdfs / f"{name}.pdf")
                (references / f"{name}.mmd").write_bytes(item.pair.markdown.encode())


def _thumbnail(pdf: pdfium.PdfDocument, index: int) -> bytes:
    with closing(pdf[index]) as page:
        return bytes(page.render(scale=0.5).to_pil().tobytes())


def _save_without_other_pages(data: bytes, index: int, path: Path) -> None:
    """A larger file than a copied page, but it keeps what belongs to the document, such as which layers are hidden."""
    with closing(pdfium.PdfDocument(data)) as pdf:
        for other in reversed(range(len(pdf))):
            if other != index:
                pdf.del_page(other)
        pdf.save(path)
