"""Read predictions and references: a dataset, JSON Lines, a folder of files, or Nougat's results."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

import msgspec

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.store import layout
from dataset_builder.store.records import SPLITS

PREDICTIONS = "predictions.jsonl"
"""What `convert` writes beside its documents. Unlike those, it has each page with its status."""
SUFFIXES = (".mmd", ".md", ".txt")
_PAGE_NAME = re.compile(r"(.+)-([1-9]\d{0,3})")
_MOST_NAMED = 10


@dataclass(frozen=True, slots=True)
class Item:
    """The markup of a page, or of a whole document."""

    doc: str
    page: int | None
    markup: str
    status: str | None = None
    image: Path | None = None
    from_pdf: float = 0.0

    @property
    def name(self) -> str:
        """What both sides are matched by."""
        return unicodedata.normalize("NFC", self.doc if self.page is None else f"{self.doc}-{self.page}")


@dataclass(frozen=True, slots=True)
class Texts:
    """The predictions of one system, or the references."""

    name: str
    items: Sequence[Item]
    dataset: Dataset | None = None


@dataclass(frozen=True, slots=True)
class _Row:
    doc: str
    markdown: str | None
    page: Annotated[int, msgspec.Meta(ge=1)] | None = None
    status: str | None = None


@dataclass(frozen=True, slots=True)
class _NougatResults:
    predictions: list[str]
    ground_truths: list[str]


def read_texts(path: Path, *, split: str | None = None, pdfs: Path | None = None) -> Texts:
    """`split` and `pdfs` are for a dataset. Raises TorroneError for broken lines and for names that stand twice."""
    if not path.exists():
        raise TorroneError(f"{path}: no such file or folder")
    dataset = None
    if (path / PREDICTIONS).is_file() and not _is_dataset(path):
        path /= PREDICTIONS
    if _is_dataset(path):
        dataset = Dataset(path, split, pdfs=pdfs)
        found: Iterable[tuple[str, Item]] = _pairs(dataset)
    elif path.is_dir():
        found = _files(path)
    elif path.suffix.lower() in SUFFIXES:
        found = [(path.name, _file_item(path, Path(path.name)))]
    else:
        found = _rows(path)
    if split and not (dataset is not None and path.is_dir()):
        raise TorroneError(f"{path}: not a dataset's folder, so no split can be chosen from it")
    places, items = defaultdict(list), []
    for place, item in found:
        places[item.name].append(place)
        items.append(item)
    if twice := [f"{name} ({listed(where)})" for name, where in places.items() if len(where) > 1]:
        raise TorroneError(f"{path}: each name may stand only once: {listed(twice)}")
    if not items:
        raise TorroneError(f"{path}: nothing to score; expected rows of JSON, or files ending in {', '.join(SUFFIXES)}")
    return Texts(str(path), items, dataset)


def read_nougat_results(path: Path) -> tuple[Texts, Texts]:
    """The predictions and the references. The file does not say which pages share a paper."""
    expected = "expected Nougat's results, with the lists `predictions` and `ground_truths`, or REFERENCES after it"
    if not path.is_file():
        raise TorroneError(f"{path}: not a file; {expected}")
    try:
        results = msgspec.convert(json.loads(_text(path)), _NougatResults)
    except ValueError as error:
        raise TorroneError(f"{path}: {expected} ({error})") from error
    if len(results.predictions) != len(results.ground_truths) or not results.predictions:
        raise TorroneError(
            f"{path}: {len(results.predictions)} predictions for {len(results.ground_truths)} references"
        )
    predictions, references = (
        Texts(str(path), [Item(f"entry {number}", 1, text) for number, text in enumerate(texts, 1)])
        for texts in (results.predictions, results.ground_truths)
    )
    return predictions, references


def listed(names: Sequence[str]) -> str:
    """For a message."""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _is_dataset(path: Path) -> bool:
    if path.is_dir():
        return any((path / f"{split}.jsonl").is_file() for split in SPLITS)
    return layout.seek_map(path).is_file()


def _pairs(dataset: Dataset) -> Iterator[tuple[str, Item]]:
    for pair in dataset:
        from_pdf = pair.scores.from_pdf if pair.scores else 0.0
        yield pair.split, Item(pair.doc, pair.page, pair.markdown, image=pair.image, from_pdf=from_pdf)


def _files(folder: Path) -> Iterator[tuple[str, Item]]:
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.suffix.lower() in SUFFIXES and path.is_file() and not any(p.startswith(".") for p in relative.parts):
            yield str(relative), _file_item(path, relative)


def _file_item(path: Path, relative: Path) -> Item:
    # Some converters give each paper a folder of its own name.
    name = relative.parent if relative.parent.name == relative.stem else relative.with_suffix("")
    doc = unquote(name.as_posix())
    page = _PAGE_NAME.fullmatch(doc)
    return Item(page[1], int(page[2]), _text(path)) if page else Item(doc, None, _text(path))


def _rows(path: Path) -> Iterator[tuple[str, Item]]:
    broken = []
    for number, line in enumerate(_text(path).split("\n"), 1):
        if line.strip():
            try:
                row = msgspec.convert(json.loads(line), _Row, strict=False)
            except json.JSONDecodeError as error:
                broken.append(f"line {number} (not JSON: {error.msg}, column {error.colno})")
            except (ValueError, RecursionError) as error:
                broken.append(f"line {number} ({error})")
            else:
                yield f"line {number}", Item(row.doc, row.page, row.markdown or "", row.status)
    if broken:
        raise TorroneError(f"{path}: each line must be a JSON object with doc, page and markdown: {listed(broken)}")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TorroneError(f"{path}: not UTF-8 at byte {error.start}; save it as UTF-8") from error
