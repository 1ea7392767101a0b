"""Change a dataset so that a crash at any moment leaves it fit to go on.

Everything is written in a scratch folder and then renamed into place, by the one process that holds the lock.
"""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dataset_builder.errors import TorroneError
from dataset_builder.names import DATASET_LOCK
from dataset_builder.results import PageResult
from dataset_builder.store import layout
from dataset_builder.store.records import FORMAT, FORMAT_VERSION, DatasetSettings, Entry, Header, Totals, encode

_SCRATCH = ".torrone-work"
MAX_SHARDS = 2**15


@dataclass(frozen=True, slots=True)
class Shard:
    index: int
    """From 0."""
    count: int

    @classmethod
    def parse(cls, text: str) -> Shard:
        """From `I/N`. Shard N is shard 0, so a job array may count from 0 or from 1."""
        index, _, count = text.partition("/")
        if not (index.isdecimal() and count.isdecimal() and int(index) <= int(count) and 0 < int(count) < MAX_SHARDS):
            raise TorroneError(f"shard '{text}': expected I/N, such as 3/16, with I at most N and N under {MAX_SHARDS}")
        return cls(int(index) % int(count), int(count))

    def holds(self, doc: str) -> bool:
        return int(layout.digest(doc)[:12], 16) % self.count == self.index


class Store:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = root
        self.scratch = scratch
        self.header = layout.read_header(root)

    def folder(self, doc: str) -> Path:
        return self.root / layout.document_folder(doc)

    def write_header(self, settings: DatasetSettings, totals: Totals | None = None) -> None:
        """Without totals it tells readers that the indexes are out of date."""
        self.header = Header(FORMAT, FORMAT_VERSION, settings, totals)
        self._replace(self.root / layout.HEADER, encode(self.header, indent=2))

    def commit(self, doc: str, staged: Path) -> None:
        self._outdate_indexes()
        folder = self.folder(doc)
        self.remove(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(folder)

    def rewrite(self, entry: Entry) -> None:
        self._outdate_indexes()
        self._replace(self.folder(entry.document.doc) / layout.ENTRY, encode(entry))

    def remove(self, folder: Path) -> None:
        if folder.exists():
            self._outdate_indexes()
            shutil.rmtree(folder.rename(self.scratch / "removed"))

    def _outdate_indexes(self) -> None:
        if self.header and self.header.totals:
            self.write_header(DatasetSettings(self.header.settings.dpi))

    def _replace(self, path: Path, data: bytes) -> None:
        staged = self.scratch / path.name
        staged.write_bytes(data)
        staged.replace(path)


def check_target(root: Path) -> None:
    in_use = root.is_file() or (
        root.is_dir() and any(entry.name not in (DATASET_LOCK, _SCRATCH) for entry in root.iterdir())
    )
    if in_use and layout.read_header(root) is None:
        raise TorroneError(f"{root}: it exists and is not a dataset; choose a new or empty folder")


@contextmanager
def open_store(root: Path, shard: Shard | None = None) -> Iterator[Store]:
    """Lock a dataset, or an empty or new folder. The shards of one job array can hold it together."""
    check_target(root)
    root.mkdir(parents=True, exist_ok=True)
    root = root.resolve()
    with (root / DATASET_LOCK).open("a+b") as lock:
        _lock(lock.fileno(), shard, root)
        owned = root / _SCRATCH / str(shard.index) if shard else root / _SCRATCH
        shutil.rmtree(owned, ignore_errors=True)
        owned.mkdir(parents=True, exist_ok=True)
        try:
            # A new name each time, so that what is left of a killed build cannot write into this one.
            yield Store(root, Path(tempfile.mkdtemp(dir=owned)))
        finally:
            shutil.rmtree(owned, ignore_errors=True)


def _lock(file: int, shard: Shard | None, root: Path) -> None:
    """POSIX record locks end with their process, pass to no child, and work over NFS.

    A shard holds one byte of the range that belongs to its N alone, and shares all other ranges. That keeps out its
    twin, shards of another N and a whole build.
    """
    try:
        if shard is None:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        else:
            start = shard.count * MAX_SHARDS
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, start, 0)
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 0, start + MAX_SHARDS)
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, start + shard.index)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            raise TorroneError(f"{root}: another build is writing to it; try again when that has ended") from error
        raise TorroneError(f"{root}: the file system offers no locks ({os.strerror(error.errno or 0)})") from error


def write_page(folder: Path, page: PageResult) -> PageResult:
    """Write a kept page's files, and return what is left for meta.json."""
    if page.reason is not None:
        return replace(page, image=None)
    assert page.image is not None
    (folder / layout.image_name(page.page)).write_bytes(page.image)
    (folder / layout.label_name(page.page)).write_bytes(page.markdown.encode())
    return replace(page, markdown="", image=None)


def is_whole(folder: Path, entry: Entry) -> bool:
    kept = [page.page for page in entry.pages if page.reason is None]
    needed = {*map(layout.image_name, kept), *map(layout.label_name, kept)}
    if entry.document.typeset and entry.document.pdf:
        needed.add(entry.document.pdf.path.rpartition("/")[2])
    return needed <= {file.name for file in os.scandir(folder)}
