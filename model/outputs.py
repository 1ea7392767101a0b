"""Write predictions as text, and keep them in an output folder."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from PIL.Image import Image

from dataset_builder.store.layout import file_name
from model.markdown import to_markdown
from model.results import Prediction
from model.settings import Format

FIGURES = "figures"
PROGRESS = ".progress.sqlite"
SUFFIXES: dict[Format, str] = {"mmd": ".mmd", "markdown": ".md"}


def as_text(predictions: Iterable[Prediction], format: Format, figure_root: str = "") -> Iterator[str]:
    """A piece for each page. `figure_root` leads from where the text will lie to the output folder."""
    separator = ""
    for prediction in predictions:
        if format == "jsonl":
            yield f"{msgspec.json.encode(prediction).decode()}\n"
            continue
        text = prediction.markdown
        if format == "markdown":
            figures = [replace(each, image=each.image and figure_root + each.image) for each in prediction.figures]
            text = to_markdown(text, figures)
        if text:
            yield f"{separator}{text}\n"
            separator = "\n"


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """The file appears only when it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(".staged")
    with staged.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
    staged.replace(path)


def save_figures(prediction: Prediction, page: Image, output: Path) -> Prediction:
    """Cut the figures out of the page, and name their files in the prediction."""
    folder = f"{FIGURES}/{file_name(prediction.doc)}"
    for stale in (output / folder).glob(f"{prediction.page}-*.png"):
        stale.unlink()
    saved = []
    for number, figure in enumerate(prediction.figures, 1):
        left, top, right, bottom = (share * side for share, side in zip(figure.box, page.size * 2, strict=True))
        name = f"{folder}/{prediction.page}-{number}.png"
        (output / folder).mkdir(parents=True, exist_ok=True)
        page.crop((math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))).save(output / name)
        saved.append(replace(figure, image=name))
    return replace(prediction, figures=tuple(saved))
