"""Read the pages of a PDF or an image file."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dataset_builder.discover.files import read_file
from dataset_builder.errors import PaperError
from dataset_builder.pdf.reading import MAX_PAGES, open_pdf
from dataset_builder.pdf.render import render

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
LONGEST_SIDE = 4096
"""In pixels. No model looks at more."""
MAX_PIXELS = 80_000_000


@dataclass(frozen=True, slots=True)
class Scan:
    image: Image.Image
    """In RGB."""
    text_layer: str = ""


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def count_pages(path: Path, name: str) -> int:
    """`name` is for messages."""
    if not is_image(path.name):
        with open_pdf(read_file(path), name) as pdf:
            return len(pdf)
    with _open_image(path, name) as image:
        # The further frames of a JPEG or a PNG are previews or animation.
        count = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
    if count > MAX_PAGES:
        raise PaperError("too_large", f"{name}: {count:,} pages, over the limit of {MAX_PAGES:,}")
    return count


def read_page(path: Path, name: str, number: int, dpi: int) -> Scan:
    """The file is opened for each page, since pdfium keeps what it has parsed until it is closed."""
    if not is_image(path.name):
        with open_pdf(read_file(path), name) as pdf, closing(pdf[number - 1]) as page:
            dpi = max(1, min(dpi, int(72 * LONGEST_SIDE / max(page.get_size()))))
            return Scan(Image.fromarray(render(page, dpi)), page.get_textpage().get_text_bounded())
    with _open_image(path, name) as image:
        image.seek(number - 1)
        _check_size(image, name)
        upright = _on_white(ImageOps.exif_transpose(image))
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return Scan(upright)


@contextmanager
def _open_image(path: Path, name: str) -> Iterator[Image.Image]:
    data = BytesIO(read_file(path))
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(data, formats=("PNG", "JPEG", "TIFF")) as image:
            _check_size(image, name)
            yield image
    except Image.DecompressionBombError as error:
        raise PaperError("too_large", f"{name}: over the limit of {MAX_PIXELS:,} pixels") from error
    except (OSError, SyntaxError, ValueError, TypeError, KeyError, EOFError) as error:
        message = f"{name}: not a PNG, JPEG or TIFF image, or a truncated or damaged one"
        raise PaperError("unreadable_image", message) from error


def _check_size(image: Image.Image, name: str) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PaperError(
            "too_large", f"{name}: {image.width} by {image.height} pixels, over the limit of {MAX_PIXELS:,}"
        )


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255, which makes a 16-bit scan white.
        values = np.asarray(image, np.float32)
        image = Image.fromarray((values * (255 / (values.max() or 1))).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
