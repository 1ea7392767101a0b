"""Read the pages of a PDF or an image file."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from dataset_builder.files import read_file
from dataset_builder.images import count_frames, is_image, read_frame
from dataset_builder.pdf.reading import open_pdf
from dataset_builder.pdf.render import render

LONGEST_SIDE = 4096
"""In pixels. No model looks at more."""


@dataclass(frozen=True, slots=True)
class Scan:
    image: Image.Image
    """In RGB."""
    text_layer: str = ""


def count_pages(path: Path, name: str) -> int:
    """`name` is for messages."""
    if is_image(path.name):
        return count_frames(read_file(path), name)
    with open_pdf(read_file(path), name) as pdf:
        return len(pdf)


def read_page(path: Path, name: str, number: int, dpi: int) -> Scan:
    """The file is opened for each page, since pdfium keeps what it has parsed until it is closed."""
    if not is_image(path.name):
        with open_pdf(read_file(path), name) as pdf, closing(pdf[number - 1]) as page:
            dpi = max(1, min(dpi, int(72 * LONGEST_SIDE / max(page.get_size()))))
            return Scan(Image.fromarray(render(page, dpi)), page.get_textpage().get_text_bounded())
    image = read_frame(read_file(path), name, number - 1)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Scan(image)
