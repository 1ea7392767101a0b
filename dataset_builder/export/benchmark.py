"""A one-page PDF and its reference for each pair, for scoring other converters."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from dataset_builder.export.selection import Item, Selection
from dataset_builder.store.layout import file_name


def write(selection: Selection, folder: Path) -> None:
    pdfs, references = folder / "pdfs", folder / "references"
    pdfs.mkdir()
    references.mkdir()
    for item in _with_pdfs(selection, pdfs):
        (references / f"{_name(item)}.mmd").write_bytes(item.pair.markdown.encode())


def _with_pdfs(selection: Selection, folder: Path) -> Iterator[Item]:
    """Gives each item once its PDF is written."""
    for document, items in groupby(selection, key=lambda item: item.document):
        # A scan's own PDF may hold its OCR as hidden text, which is the answer.
        if document.ocr_label:
            assert selection.dataset.header
            for item in items:
                _save_image(item.pair.image, selection.dataset.header.settings.dpi, folder / f"{_name(item)}.pdf")
                yield item
            continue
        data = selection.dataset.pdf(document.doc)
        with closing(pdfium.PdfDocument(data)) as whole:
            for item in items:
                path, index = folder / f"{_name(item)}.pdf", item.pair.page - 1
                with closing(pdfium.PdfDocument.new()) as single:
                    single.import_pages(whole, [index])
                    if _thumbnail(single, 0) == _thumbnail(whole, index):
                        single.save(path)
                    else:
                        _save_without_other_pages(data, index, path)
                yield item


def _name(item: Item) -> str:
    return f"{file_name(item.pair.doc)}-{item.pair.page}"


def _save_image(image: Path, dpi: int, path: Path) -> None:
    with Image.open(image) as picture, closing(pdfium.PdfDocument.new()) as pdf:
        width, height = (pixels * 72 / dpi for pixels in picture.size)
        drawn = pdfium.PdfImage.new(pdf)
        drawn.set_bitmap(pdfium.PdfBitmap.from_pil(picture))
        drawn.set_matrix(pdfium.PdfMatrix().scale(width, height))
        page = pdf.new_page(width, height)
        page.insert_obj(drawn)
        page.gen_content()
        pdf.save(path)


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
