"""A report's folder: the viewer, the catalogue that it filters, and the cards that it loads on demand.

Browsers refuse to fetch JSON from a page opened as a file, so data comes as scripts that hold one call each.
"""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import msgspec

from dataset_builder.errors import TorroneError

INDEX = "index.html"
CARDS_PER_FILE = 20
_FILES = "report-files"
_MARKER = ".torrone-report"
_STAGE = ".torrone-partial"


@dataclass(frozen=True, slots=True)
class Overview:
    """A table above the cards, which the viewer sorts and shows a few rows at a time."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    filter: str | None = None
    """The filter that a click on a row's first cell sets."""
    shares: Sequence[str] = ()
    """The columns to show as percentages."""


@dataclass(frozen=True, slots=True)
class Catalogue:
    title: str
    summary: str
    overviews: Sequence[Overview]
    groups: Sequence[int]
    """The number of cards in each group, in the order of the groups' numbers."""
    filters: Mapping[str, Sequence[str]]
    """Every card's value for each filter. `document` is searched, and the others are chosen from a list."""
    warnings: Sequence[str] = ()
    boxes: bool = False
    """The images have boxes, which the viewer offers to hide."""


@dataclass(frozen=True, slots=True)
class Site:
    """A report being written. Several processes can write to it at once, each to its own groups of cards."""

    root: Path

    def add_image(self, group: int, number: int, image: Path | bytes) -> str:
        """Returns the image's address. Bytes are a PNG."""
        address = f"{_group_folder(group)}/{group}-{number}{image.suffix if isinstance(image, Path) else '.png'}"
        target = self._prepared(address)
        if isinstance(image, bytes):
            target.write_bytes(image)
            return address
        try:
            target.hardlink_to(image.resolve())
        except OSError:
            # Another file system, or one without links.
            shutil.copyfile(image, target)
        return address

    def add_cards(self, group: int, cards: Sequence[str]) -> None:
        for part, first in enumerate(range(0, len(cards), CARDS_PER_FILE)):
            name = f"{_group_folder(group)}/{group}-{part}.js"
            self._write_call(name, "addCards", name, cards[first : first + CARDS_PER_FILE])

    def finish(self, catalogue: Catalogue) -> None:
        filters = {}
        for name, values in catalogue.filters.items():
            numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
            filters[name] = {"values": list(numbers), "ofCard": [numbers[value] for value in values]}
        content = msgspec.to_builtins(catalogue) | {"filters": filters, "cardsPerFile": CARDS_PER_FILE}
        self._write_call(f"{_FILES}/catalogue.js", "showCatalogue", content)
        for asset in (files(__package__) / "assets").iterdir():
            self._prepared(INDEX if asset.name == INDEX else f"{_FILES}/{asset.name}").write_bytes(asset.read_bytes())

    def _write_call(self, name: str, function: str, *arguments: object) -> None:
        listed = ",".join(json.dumps(argument, separators=(",", ":")) for argument in arguments)
        self._prepared(name).write_text(f"{function}({listed});\n", encoding="ascii")

    def _prepared(self, name: str) -> Path:
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return path


def check_output(output: Path) -> None:
    """Raises TorroneError unless the folder is new, empty or an earlier report."""
    if output.is_file() or (output.is_dir() and any(output.iterdir()) and not (output / _MARKER).is_file()):
        raise TorroneError(f"{output}: it exists and is not a report; choose a new or empty folder")


@contextmanager
def open_site(output: Path) -> Iterator[Site]:
    """An earlier report is replaced only when the new one is complete. Other files beside it stay."""
    check_output(output)
    output.mkdir(parents=True, exist_ok=True)
    (output / _MARKER).touch()
    stage = output / _STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        yield Site(stage)
        if (output / _FILES).exists():
            (output / _FILES).rename(stage / "replaced")
        for name in (_FILES, INDEX):
            (stage / name).replace(output / name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _group_folder(group: int) -> str:
    """viewer.js finds the cards by the same rule."""
    return f"{_FILES}/{group // 100}"
