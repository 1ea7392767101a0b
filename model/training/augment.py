"""The Nougat paper's changes to a page's image, which imitate scans, and its perturbation of the tokens.

Lengths are in pixels of a letter page at 96 dpi, and grow with a larger image. No change moves print off the page,
since the label would then hold text that the image does not show.
"""

import math
from collections.abc import Callable, Sequence
from io import BytesIO

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from model.training.config import Augmentation

_PAGE_HEIGHT = 1056
_SHEET_COLUMNS, _TILE, _CAPTION = 4, (400, 300), 26


def augment(image: Image.Image, probabilities: Augmentation, rng: Generator) -> Image.Image:
    for name, change in CHANGES.items():
        if rng.random() < getattr(probabilities, name):
            image = change(image, rng)
    return image


def perturb(tokens: Sequence[int], ordinary: Sequence[int], probability: float, rng: Generator) -> list[int]:
    """Wrong tokens in the decoder's input teach it to go on after a mistake instead of looping."""
    changed = list(tokens)
    while changed and rng.random() < probability:
        changed[rng.integers(len(changed))] = ordinary[int(rng.integers(len(ordinary)))]
    return changed


def draw_sheet(image: Image.Image, seed: int = 0) -> Image.Image:
    """The middle of a page as it is and under each change, at its own scale, and then all changes together."""
    rng = np.random.default_rng(seed)
    views = {"original": image} | {name: change(image, rng) for name, change in CHANGES.items()}
    views["all together"] = augment(image, Augmentation(**dict.fromkeys(CHANGES, 1.0)), rng)
    (width, height), rows = _TILE, math.ceil(len(views) / _SHEET_COLUMNS)
    sheet = Image.new("RGB", (_SHEET_COLUMNS * (width + 8), rows * (height + _CAPTION + 8)), "lightgrey")
    for place, (name, view) in enumerate(views.items()):
        row, column = divmod(place, _SHEET_COLUMNS)
        x, y = 4 + column * (width + 8), 4 + row * (height + _CAPTION + 8)
        left, top = max(0, (view.width - width) // 2), max(0, (view.height - height) // 2)
        ImageDraw.Draw(sheet).text((x, y + 2), name, "black", font_size=18)
        sheet.paste(
            view.crop((left, top, min(view.width, left + width), min(view.height, top + height))), (x, y + _CAPTION)
        )
    return sheet


def _unit(image: Image.Image) -> float:
    return max(1, max(image.size) / _PAGE_HEIGHT)


def _bitmap(image: Image.Image, rng: Generator) -> Image.Image:
    threshold = rng.integers(160, 201)
    return image.convert("L").point(lambda value: 255 if value >= threshold else 0).convert("RGB")


def _erosion_or_dilation(image: Image.Image, rng: Generator) -> Image.Image:
    # Blended, since a stroke is about one pixel wide, and the whole filter would erase or blot it.
    kind = ImageFilter.MinFilter if rng.random() < 0.5 else ImageFilter.MaxFilter
    return Image.blend(image, image.filter(kind(3)), rng.uniform(0.3, 0.55))


def _shear(image: Image.Image, rng: Generator) -> Image.Image:
    across, down = np.tan(np.radians(rng.uniform(-3, 3, 2)))
    return _affine(image, np.array([[1, across], [down, 1]]))


def _shift_scale_rotate(image: Image.Image, rng: Generator) -> Image.Image:
    angle, scale = math.radians(rng.uniform(-2, 2)), rng.uniform(0.85, 1.03)
    turned = _affine(image, scale * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]))
    left, top, right, bottom = (round(rng.uniform(0, 0.04) * side) for side in image.size * 2)
    return ImageOps.expand(turned, (left, top, right, bottom), "white")


def _affine(image: Image.Image, matrix: NDArray[np.float64]) -> Image.Image:
    corners = matrix @ np.array([[0, image.width, 0, image.width], [0, 0, image.height, image.height]])
    width, height = np.ceil(np.ptp(corners, axis=1)).astype(int).tolist()
    back = np.linalg.inv(matrix)
    coefficients = np.column_stack([back, back @ corners.min(axis=1)]).ravel().tolist()
    return image.transform(
        (width, height), Image.Transform.AFFINE, coefficients, Image.Resampling.BICUBIC, fillcolor="white"
    )


def _grid_distortion(image: Image.Image, rng: Generator) -> Image.Image:
    """Five bands each way, each stretched or squeezed by up to 5%."""
    bands = (np.cumsum([0, *rng.uniform(0.95, 1.05, 5)]) for _ in image.size)
    xs, ys = (edges * side / edges[-1] for edges, side in zip(bands, image.size, strict=True))
    return _warp(image, np.stack(np.meshgrid(xs, ys), axis=-1))


def _elastic(image: Image.Image, rng: Generator) -> Image.Image:
    """The knots of a fine grid each move a little, but for those on the border."""
    unit = _unit(image)
    xs, ys = (np.linspace(0, side, 2 + int(side / (32 * unit))) for side in image.size)
    knots = np.stack(np.meshgrid(xs, ys), axis=-1)
    knots[1:-1, 1:-1] += rng.normal(0, 0.9 * unit, knots[1:-1, 1:-1].shape)
    return _warp(image, knots)


def _warp(image: Image.Image, knots: NDArray[np.float64]) -> Image.Image:
    """`knots` says where in the image each crossing of an even grid is taken from."""
    rows, columns = knots.shape[:2]
    xs, ys = (
        np.linspace(0, side, count).round().astype(int) for side, count in zip(image.size, (columns, rows), strict=True)
    )
    mesh = [
        ((xs[x], ys[y], xs[x + 1], ys[y + 1]), knots[[y, y + 1, y + 1, y], [x, x, x + 1, x + 1]].ravel().tolist())
        for y in range(rows - 1)
        for x in range(columns - 1)
        if xs[x] < xs[x + 1] and ys[y] < ys[y + 1]
    ]
    return image.transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BICUBIC, fillcolor="white")


def _brightness_contrast(image: Image.Image, rng: Generator) -> Image.Image:
    contrast, brightness = rng.uniform(0.9, 1.1), rng.uniform(-0.1, 0.1)
    return image.point(np.clip(np.arange(256) * contrast + 255 * brightness, 0, 255).astype(int).tolist() * 3)


def _noise(image: Image.Image, rng: Generator) -> Image.Image:
    pixels = np.asarray(image)
    noise = rng.standard_normal(pixels.shape, np.float32) * rng.uniform(2, 7)
    return Image.fromarray((pixels + noise).round().clip(0, 255).astype(np.uint8))


def _blur(image: Image.Image, rng: Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 0.8) * _unit(image)))


def _jpeg(image: Image.Image, rng: Generator) -> Image.Image:
    image.save(packed := BytesIO(), "JPEG", quality=int(rng.integers(40, 96)))
    return Image.open(packed).convert("RGB")


CHANGES: dict[str, Callable[[Image.Image, Generator], Image.Image]] = {
    "bitmap": _bitmap,
    "erosion_or_dilation": _erosion_or_dilation,
    "shear": _shear,
    "shift_scale_rotate": _shift_scale_rotate,
    "grid_distortion": _grid_distortion,
    "elastic": _elastic,
    "brightness_contrast": _brightness_contrast,
    "jpeg": _jpeg,
    "noise": _noise,
    "blur": _blur,
}
"""In the order in which they are applied."""
