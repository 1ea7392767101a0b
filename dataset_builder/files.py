"""Read input files and archives within limits. An archive is read in memory, and never unpacked as it stands."""

import gzip
import hashlib
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePosixPath

from dataset_builder.errors import PaperError, TorroneError
from dataset_builder.names import is_archive, is_hidden, is_pdf, without_suffix

MEGABYTE = 2**20
MAX_SOURCE_BYTES = 128 * MEGABYTE
MAX_PDF_BYTES = 512 * MEGABYTE
MAX_ARCHIVE_BYTES = 1024 * MEGABYTE
MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_MEMBERS = 10_000
MAX_MEMBER_DEPTH = 16
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, OSError, RuntimeError)
"""What a bad archive raises. The last is zipfile's for a password or an unknown compression method."""
_GZIP = b"\x1f\x8b"

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
"""One path, or several."""

_Member = tuple[str, int, Callable[[], bytes] | None]
"""Its name, its unpacked size, and for a regular file a way to read it."""


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [Path(path) for path in given]


def read_file(path: Path) -> bytes:
    with _checked(path):
        return path.read_bytes()


def read_label(path: Path) -> str:
    """An editor may have added a byte order mark, other line ends or a last one."""
    try:
        return path.read_text(encoding="utf-8-sig").strip("\n")
    except UnicodeDecodeError as error:
        raise TorroneError(f"{path}: not UTF-8 at byte {error.start}; save it as UTF-8") from error
    except OSError as error:
        raise TorroneError(f"{path}: {error.strerror}") from error


def hash_file(path: Path) -> str:
    with _checked(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class MemberLimits:
    """Counts the files of an archive or a project as they are listed."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._count = self._bytes = 0

    def add(self, member: str, size: int) -> None:
        self._count += 1
        self._bytes += size
        if self._count > MAX_MEMBERS:
            raise PaperError("too_large", f"{self._name}: more than the limit of {MAX_MEMBERS} files")
        if len(PurePosixPath(member).parts) > MAX_MEMBER_DEPTH:
            raise PaperError("too_large", f"{self._name}: folders nest beyond the limit of {MAX_MEMBER_DEPTH}")
        _check_size(f"{self._name}, unpacked", self._bytes, MAX_UNPACKED_BYTES)


def read_archive(path: Path, is_wanted: Callable[[str], bool] = is_pdf) -> dict[str, bytes]:
    """Regular files of an archive, by member name. Links and hidden files are passed over."""
    data = BytesIO(read_file(path))
    wanted: dict[str, bytes] = {}
    limits = MemberLimits(path.name)
    try:
        for name, size, read in _members(data, path.name):
            parts = PurePosixPath(name).parts
            if name.startswith("/") or ".." in parts:
                raise PaperError("unsafe_archive", f"{path.name}: the member {name} points outside the archive")
            limits.add(name, size)
            if read and parts and is_wanted(name) and not any(map(is_hidden, parts)):
                _check_size(f"{path.name}: {name}", size, _size_limit(name))
                wanted["/".join(parts)] = read()
    except _DAMAGE as error:
        cause = str(error).partition(":\n")[0]
        raise PaperError("unreadable_archive", f"{path.name}: not a whole, readable archive ({cause})") from error
    return dict(sorted(wanted.items()))


def _members(data: BytesIO, name: str) -> Iterator[_Member]:
    if name.lower().endswith(".zip"):
        return _zip_members(data)
    if data.getvalue().startswith(_GZIP) and not tarfile.is_tarfile(data):
        tex = gzip.GzipFile(fileobj=data).read(MAX_SOURCE_BYTES + 1)
        return iter([(f"{without_suffix(name)}.tex", len(tex), lambda: tex)])
    return _tar_members(data)


def _tar_members(data: BytesIO) -> Iterator[_Member]:
    with tarfile.open(fileobj=data) as archive:
        for member in archive:
            file = archive.extractfile(member) if member.isfile() else None
            yield member.name, member.size, file.read if file else None


def _zip_members(data: BytesIO) -> Iterator[_Member]:
    with zipfile.ZipFile(data) as archive:
        for member in archive.infolist():
            yield member.filename, member.file_size, None if member.is_dir() else partial(archive.read, member)


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    try:
        _check_size(path.name, path.stat().st_size, _size_limit(path.name))
        yield
    except OSError as error:
        raise PaperError("unreadable_file", f"{path.name}: {os.strerror(error.errno or 0)}") from error


def _size_limit(name: str) -> int:
    return MAX_PDF_BYTES if is_pdf(name) else MAX_ARCHIVE_BYTES if is_archive(name) else MAX_SOURCE_BYTES


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise PaperError("too_large", f"{what}: {size / MEGABYTE:.1f} MB is over the limit of {limit // MEGABYTE} MB")
