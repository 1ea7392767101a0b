"""Turn the user's files, folders and datasets into named sources of pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.dataset import Dataset
from dataset_builder.errors import TorroneError
from dataset_builder.images import IMAGE_SUFFIXES, is_image
from dataset_builder.names import is_hidden, is_pdf
from dataset_builder.store.records import SPLITS

_KINDS = ", ".join((".pdf", *IMAGE_SUFFIXES))


@dataclass(frozen=True, slots=True)
class Source:
    doc: str
    path: Path
    page: int | None = None
    """Set for an image of a dataset, which is this one page of its document."""


class Sources:
    """Can be walked many times. A dataset is streamed. `figures` is a folder that holds output, and no input."""

    def __init__(self, inputs: Sequence[Path], split: str | None = None, figures: Path | None = None) -> None:
        self._files: dict[str, Source] = {}
        self._dataset: Dataset | None = None
        for path in dict.fromkeys(inputs):
            if not path.exists():
                raise TorroneError(f"{path}: no such file or folder")
            if path.suffix == ".jsonl" or any((path / f"{name}.jsonl").is_file() for name in SPLITS):
                # Its documents' names could clash with those of other inputs.
                if len(set(inputs)) > 1:
                    raise TorroneError(f"{path}: a dataset must be the only input")
                self._dataset = Dataset(path, split)
            elif path.is_dir():
                self._add_folder(path, figures)
            elif is_pdf(path.name) or is_image(path.name):
                self._add(Source(path.stem, path))
            else:
                raise TorroneError(f"{path}: expected a folder, a dataset, or a file ending in {_KINDS}")
        if split and self._dataset is None:
            raise TorroneError(f"split '{split}': no input is a dataset")

    def __iter__(self) -> Iterator[Source]:
        yield from self._files.values()
        if self._dataset is not None:
            yield from (Source(pair.doc, pair.image, pair.page) for pair in self._dataset)

    def _add_folder(self, folder: Path, figures: Path | None) -> None:
        found = [
            path
            for path in sorted(folder.rglob("*"))
            if (is_pdf(path.name) or is_image(path.name)) and path.is_file()
            if not any(map(is_hidden, path.relative_to(folder).parts))
            if not (figures and figures.resolve() in path.resolve().parents)
        ]
        if not found:
            raise TorroneError(f"{folder}: it holds no file ending in {_KINDS}")
        for path in found:
            self._add(Source(path.relative_to(folder).with_suffix("").as_posix(), path))

    def _add(self, source: Source) -> None:
        # A name that is not UTF-8 cannot stand in JSON.
        doc = source.doc.encode(errors="backslashreplace").decode()
        # Some file systems ignore case.
        other = self._files.setdefault(doc.casefold(), Source(doc, source.path))
        if not other.path.samefile(source.path):
            raise TorroneError(f"{other.path} and {source.path} would both be named {doc}; rename one of them")
