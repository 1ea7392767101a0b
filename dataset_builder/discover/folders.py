"""List the folders of the inputs, with the grade of each source in them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dataset_builder import names
from dataset_builder.discover.grades import Grade, grade_of, head_of
from dataset_builder.errors import TorroneError
from dataset_builder.readers import Readers


@dataclass(slots=True)
class Folder:
    path: Path
    files: list[str]
    sources: dict[str, Grade]

    @classmethod
    def of(cls, path: Path, files: list[str], readers: Readers, candidates: Iterable[str] | None = None) -> Folder:
        graded = (
            (name, grade_of(name, partial(head_of, f"{path}/{name}"), readers))
            for name in (files if candidates is None else candidates)
        )
        return cls(path, files, {name: grade for name, grade in graded if grade})

    def graded(self, grade: Grade) -> list[str]:
        return [name for name, each in self.sources.items() if each is grade]

    def printed_stems(self) -> set[str]:
        return {names.stem(name) for name in self.files if names.is_pdf(name)}


def walk(root: Path, visited: set[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder before those in it. Links are followed, so `visited` keeps a folder from being reached twice."""
    pending = [root]
    while pending:
        folder = pending.pop()
        if (real := folder.resolve()) not in visited:
            visited.add(real)
            folders, files = list_folder(folder)
            yield folder, files
            pending += (folder / name for name in reversed(folders))


def list_folder(folder: Path) -> tuple[list[str], list[str]]:
    """The visible folders and files, sorted. A broken link counts as a file, so that it is reported."""
    folders, files = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                # A dataset's labels and typeset PDFs are no inputs.
                if entry.name == names.DATASET_LOCK:
                    return [], []
                if names.is_hidden(entry.name):
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                elif entry.is_file() or entry.is_symlink():
                    files.append(entry.name)
    except OSError as error:
        raise TorroneError(f"{folder}: {error.strerror}") from error
    return sorted(folders), sorted(files)
