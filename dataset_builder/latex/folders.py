"""List the files of a LaTeX project that lies on disk."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.files import MemberLimits, hash_file, read_file
from dataset_builder.latex.outline import mentioned_names, names_of
from dataset_builder.names import DATASET_LOCK, is_archive, is_hidden, is_tex, stem
from dataset_builder.store.layout import digest


def project_files(source: Path) -> dict[str, Path]:
    """A folder's project is all that it holds. That of a `.tex` file is what it names, of all that lies beside it."""
    root = source if source.is_dir() else source.parent
    limits = MemberLimits(source.name)
    found = {}
    try:
        for path in _files(root, root) if source.is_dir() else _named_files(source):
            name = path.relative_to(root).as_posix()
            limits.add(name, path.stat().st_size)
            found[name] = path
    except OSError as error:
        raise PaperError("unreadable_file", f"{error.filename}: {error.strerror}") from error
    return dict(sorted(found.items()))


def hash_project(source: Path) -> str:
    return digest("\0".join(f"{name}\0{hash_file(path)}" for name, path in project_files(source).items()))


def _named_files(main: Path) -> Iterator[Path]:
    yield main
    beside = _by_name(main.parent, main.parent.stat().st_mtime_ns)
    taken, unread = {main}, [main]
    while unread:
        names = mentioned_names(read_file(unread.pop())) | {stem(main.name)}
        named = {path for name in names for path in beside.get(name, ())} - taken
        taken |= named
        for path in (file for each in named for file in _files(each, main.parent)):
            yield path
            if is_tex(path.name) or path.suffix in (".sty", ".cls"):
                unread.append(path)


@lru_cache(maxsize=4)
def _by_name(folder: Path, changed: int) -> dict[str, list[Path]]:
    """Kept until the folder changes, since it may hold thousands of papers."""
    found = defaultdict(list)
    for path in _visible(folder):
        for name in names_of(path.name) if not is_archive(path.name) else ():
            found[name].append(path)
    return found


def _files(start: Path, root: Path) -> Iterator[Path]:
    """Regular files only. A link is followed if it leads to a file of the project. Datasets are passed over."""
    pending, real_root = [start], root.resolve()
    while pending:
        path = pending.pop()
        if path.is_file():
            if not path.is_symlink() or _is_visible_in(path.resolve(), real_root):
                yield path
        elif path == root or (path.is_dir() and not path.is_symlink() and not (path / DATASET_LOCK).exists()):
            pending += _visible(path)


def _is_visible_in(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and not any(map(is_hidden, path.relative_to(root).parts))


def _visible(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in os.scandir(folder) if not is_hidden(entry.name)]
