"""Open PNG, JPEG and TIFF files within the limits."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from dataset_builder.errors import PaperError
from dataset_builder.pdf.reading import MAX_PAGES

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
MAX_PIXELS = 80_000_000


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def count_frames(data: bytes, name: str) -> int:
    """How many pages the file holds. `name` is for messages."""
    with _opened(data, name) as image:
        # The further frames of a JPEG or a PNG are previews or animation.
        count: int = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
    if count > MAX_PAGES:
        raise PaperError("too_large", f"{name}: {count:,} pages, over the limit of {MAX_PAGES:,}")
    return count


def read_frame(data: bytes, name: str, index: int) -> Image.Image:
    """One page, upright and in RGB. Its `info` has the `dpi` that the file states, if any."""
    with _opened(data, name) as image:
        image.seek(index)
        _check_size(image, name)
        upright = _on_white(ImageOps.exif_transpose(image))
        upright.info = {"dpi": image.info["dpi"]} if "dpi" in image.info else {}
    return upright


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(BytesIO(data), formats=("PNG", "JPEG", "TIFF")) as image,
        ):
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
