"""Find pairs to train on: in a dataset, an index made by Nougat, or a folder of images and `.mmd` files."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Protocol

from PIL.Image import Image

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.files import read_label
from dataset_builder.images import is_image
from dataset_builder.store import layout
from dataset_builder.store.records import SPLITS
from model.inputs.files import count_pages, read_page


@dataclass(frozen=True, slots=True)
class Sample:
    path: Path
    """Of the image."""
    label: str

    def image(self) -> Image:
        """As `convert` would read it."""
        name = str(self.path)
        if not is_image(name):
            raise TorroneError(f"{name}: not a PNG, JPEG or TIFF image")
        try:
            if (pages := count_pages(self.path, name)) > 1:
                raise TorroneError(f"{name}: {pages} pages for one label")
            return read_page(self.path, name, 1, dpi=0).image
        except OSError as error:
            raise TorroneError(f"{name}: {error.strerror}") from error


class Source(Protocol):
    name: str

    def __len__(self) -> int: ...

    def __getitem__(self, position: int, /) -> Sample:
        """Raises TorroneError for a broken one."""

    def fingerprint(self) -> str:
        """Changes when a label or the name of an image does."""


def training_source(path: str | PathLike[str]) -> Source:
    if source := _open(Path(path), "train", or_whole=True):
        return source
    expected = "a dataset's train split, an index, or images with .mmd files of the same names"
    raise TorroneError(f"{path}: no pages to train on; expected {expected}")


def validation_sources(datasets: Sequence[Path], named: Sequence[Path]) -> list[Source]:
    """Those that are named, or else the validation splits of the datasets."""
    sources = []
    for path in named or datasets:
        if source := _open(Path(path), "validation", or_whole=bool(named)):
            sources.append(source)
        elif named:
            raise TorroneError(f"{path}: no pages to validate on; to use another split of a dataset, name its index")
    return sources


def _open(path: Path, split: str, or_whole: bool) -> Source | None:
    """`or_whole` takes all of a lone index or a plain folder, which have no splits."""
    if not path.exists():
        raise TorroneError(f"{path}: no such file or folder")
    if path.is_file():
        return _Index(path) if or_whole else None
    if _is_dataset(path) or any((path / f"{name}.jsonl").is_file() for name in SPLITS):
        # Refuses a dataset whose build has not ended.
        Dataset(path)
        return _Index(index) if (index := path / f"{split}.jsonl").is_file() else None
    if (path / "train").is_dir():
        return _Folder(path / split) if (path / split).is_dir() else None
    return _Folder(path) if or_whole else None


def _is_dataset(folder: Path) -> bool:
    return (folder / layout.HEADER).is_file() and (folder / layout.DOCUMENTS).is_dir()


class _Index:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl":
            raise TorroneError(f"{path}: expected a dataset, an index ending in .jsonl, or a folder of pairs")
        self.name = str(path)
        self._pairs = Dataset(path)

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, position: int) -> Sample:
        pair = self._pairs[position]
        try:
            pair.markdown.encode()
        except (AttributeError, UnicodeError) as error:
            raise TorroneError(f"{self.name}, line {position + 1}: its label is not text") from error
        return Sample(pair.image, pair.markdown)

    def fingerprint(self) -> str:
        with Path(self.name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


class _Folder:
    """A file without its partner is a broken sample, so that it is reported."""

    def __init__(self, root: Path) -> None:
        self.name = str(root)
        found: dict[Path, list[Path]] = defaultdict(list)
        # A dataset's pages lie in it as pairs, those of the test split too.
        if dataset := next(filter(_is_dataset, root.resolve().parents), None):
            raise TorroneError(f"{root}: it lies within the dataset {dataset}; name that, or one of its indexes")
        for folder, folders, files in os.walk(root):
            if _is_dataset(Path(folder)):
                raise TorroneError(f"{root}: it holds the dataset {folder}; name each dataset on its own")
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in files:
                if not name.startswith(".") and (is_image(name) or name.lower().endswith(".mmd")):
                    found[Path(folder, name).with_suffix("")].append(Path(folder, name))
        self._groups = sorted(sorted(group) for group in found.values())

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, position: int) -> Sample:
        group = self._groups[position]
        images = [path for path in group if is_image(path.name)]
        labels = [path for path in group if path not in images]
        if len(images) != 1 or len(labels) != 1:
            problem = "no image" if not images else "no .mmd file" if not labels else "several images or labels"
            raise TorroneError(f"{group[0]}: {problem} of the same name")
        return Sample(images[0], read_label(labels[0]))

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for position, group in enumerate(self._groups):
            digest.update(repr([str(path.relative_to(self.name)) for path in group]).encode())
            with suppress(TorroneError):
                digest.update(self[position].label.encode())
        return digest.hexdigest()
