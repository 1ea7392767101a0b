"""Readers turn a source file into a `Document`. docs/own-source.md shows how to add one from outside."""

import hashlib
import inspect
import marshal
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dataset_builder.document import Document
from dataset_builder.errors import PaperError, TorroneError

ENTRY_POINTS = "torrone.readers"

Read = Callable[[bytes, str], Document | Iterable[Document]]
"""Takes a file's bytes, and its name for messages."""


@dataclass(frozen=True)
class Reader:
    kind: str
    suffixes: tuple[str, ...]
    target: str | Read | type
    """A function or a class, or its `module:name`, which is imported on first use."""

    def load(self) -> Any:
        return resolve_name(self.target) if isinstance(self.target, str) else self.target

    def read(self, data: bytes, name: str) -> list[Document]:
        loaded = self.load()
        reader = loaded() if isinstance(loaded, type) else loaded
        found = getattr(reader, "read", reader)(data, name)
        return list(found) if isinstance(found, Iterable) else [found]


class OwnReader(Reader):
    """One that the user supplies."""

    def read(self, data: bytes, name: str) -> list[Document]:
        try:
            documents = super().read(data, name)
            if not all(isinstance(document, Document) for document in documents):
                raise TypeError("it must return a Document")
        except PaperError, MemoryError, RecursionError:
            raise
        except Exception as error:
            message = f"{name}: the reader for {self.suffixes[0]} failed ({type(error).__name__}: {error})"
            raise PaperError("reader_failed", message) from error
        return documents

    @cached_property
    def version(self) -> str:
        """Changes with the file that defines it, and with its attribute `version`."""
        try:
            loaded = self.load()
        except Exception:  # Each of its papers will fail with the cause.
            return "unloadable"
        defined = loaded.func if isinstance(loaded, partial) else loaded
        defined = defined if inspect.isroutine(defined) or isinstance(defined, type) else type(defined)
        code = marshal.dumps(defined.__code__.co_code) if hasattr(defined, "__code__") else b""
        with suppress(OSError, TypeError):
            # A notebook's cell has source and no file.
            code = inspect.getsource(defined).encode()
            code = Path(inspect.getfile(defined)).read_bytes()
        return hashlib.sha256(f"{defined.__qualname__} {getattr(loaded, 'version', '')} ".encode() + code).hexdigest()[
            :16
        ]


LATEXML = Reader("latexml", (), f"{__name__}.latexml:read_latexml")
JATS = Reader("jats", (".xml", ".nxml"), f"{__name__}.jats:read_jats")
MMD = Reader("mmd", (".mmd",), f"{__name__}.markdown:read_mmd")
MARKDOWN = Reader("markdown", (".md", ".markdown"), f"{__name__}.markdown:read_markdown")
HTML = Reader("html", (".html", ".htm", ".xhtml"), f"{__name__}.html:read_html")
_BUILT_IN = (HTML, JATS, MARKDOWN, MMD)

SOURCE_SUFFIXES = tuple(suffix for reader in _BUILT_IN for suffix in reader.suffixes)

_LATEXML_PAGE = re.compile(rb"<\w+\s[^<>]{0,500}\bltx_document\b")


class Readers:
    """The built-in readers, those of installed packages, and those given by suffix. The later ones prevail."""

    def __init__(self, given: Mapping[str, Read | type] | None = None) -> None:
        # This takes longer to import than all else that `--help` needs.
        from importlib.metadata import entry_points

        targets: dict[str, str | Read | type] = {
            _suffix(point.name): f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)
        }
        for suffix, reader in (given or {}).items():
            if not callable(getattr(reader, "read", reader)) or _suffix(suffix) in (".", ".pdf"):
                raise TorroneError(f"the reader for '{suffix}': expected a source's suffix with a function or a class")
            targets[_suffix(suffix)] = reader
        longest_first = sorted(targets, key=lambda suffix: (-len(suffix), suffix))
        self.own = tuple(OwnReader(suffix[1:], (suffix,), targets[suffix]) for suffix in longest_first)

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (*SOURCE_SUFFIXES, ".tex", *(reader.suffixes[0] for reader in self.own))

    def own_for(self, name: str) -> Reader | None:
        return _by_suffix(self.own, name)

    def find(self, name: str, data: bytes = b"") -> Reader | None:
        """With the file's `data`, LaTeXML's HTML is told from other HTML."""
        reader = self.own_for(name) or _by_suffix(_BUILT_IN, name)
        return LATEXML if reader is HTML and _LATEXML_PAGE.search(data) else reader


def _suffix(name: str) -> str:
    return "." + name.lower().removeprefix(".")


def _by_suffix(readers: Iterable[Reader], name: str) -> Reader | None:
    return next((reader for reader in readers if name.lower().endswith(reader.suffixes)), None)
