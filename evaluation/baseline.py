"""The paper's baseline: the PDF's text layer, as pdfminer.six reads it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO, StringIO

from pdfminer.converter import TextConverter
from pdfminer.layout import LAParams
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.processes.batches import spread
from dataset_builder.terminal import OnProgress
from evaluation.inputs import Item, Texts

BASELINE = "PDF text layer"

# It remarks on every odd font and colour.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


def text_layer(references: Texts, workers: int | None = 1, progress: OnProgress | None = None) -> Texts:
    """A prediction for each reference. A document that pdfminer.six cannot read lacks the pages from there on."""
    dataset = references.dataset
    if dataset is None or dataset.header is None:
        raise TorroneError(f"{references.name}: the baseline needs the PDFs, so the references must be a dataset")
    pages = defaultdict(list)
    for item in references.items:
        pages[item.doc].append(item.page)
    # Reading one PDF here fails early if they are gone, and walks through the folder of moved PDFs once for all.
    dataset.pdf(references.items[0].doc)
    documents = spread(partial(_read_document, dataset), list(pages.items()), workers, progress)
    return Texts(BASELINE, [item for items in documents for item in items])


def _read_document(dataset: Dataset, job: tuple[str, Sequence[int | None]]) -> list[Item]:
    doc, wanted = job
    pdf, resources, items = BytesIO(dataset.pdf(doc)), PDFResourceManager(), []
    # On a PDF that it cannot read, pdfminer.six raises errors of every kind. Its pages then count as missing.
    with suppress(Exception):
        for number, page in enumerate(PDFPage.get_pages(pdf), 1):
            if number in wanted:
                text = StringIO()
                PDFPageInterpreter(resources, TextConverter(resources, text, laparams=LAParams())).process_page(page)
                items.append(Item(doc, number, text.getvalue().strip()))
    return items
