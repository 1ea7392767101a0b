"""The papers of a corpus folder: each PDF with the source of the same name."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dataset_builder.document import Document
from dataset_builder.readers.jats import read_jats
from dataset_builder.readers.latexml import read_latexml


def papers(folders: Iterable[Path]) -> Iterator[tuple[Path, Document]]:
    for pdf in (pdf for folder in folders for pdf in sorted(folder.glob("*.pdf"))):
        if (html := pdf.with_suffix(".html")).exists():
            yield pdf, read_latexml(html.read_bytes(), html.name)
        else:
            yield pdf, read_jats(pdf.with_suffix(".xml").read_bytes(), pdf.stem)[0]
