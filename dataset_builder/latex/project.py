"""A LaTeX project in memory: its files, and which of them is the main one."""

import codecs
import errno
import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import fsencode
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.latex import outline
from dataset_builder.latex.outline import Outline
from dataset_builder.names import is_pdf, is_tex

_CODE = re.compile(r"\.(ltxml|latexml|p[lm]|lu[ac]|fmt|base|mem|cnf|xslt?|rng|model)$|latexmkrc$", re.IGNORECASE)
"""What a program could take for its own code, format or settings."""

_TEXT = (".tex", ".sty", ".cls", ".bib", ".bbl")
_ODD = re.compile(r"^-|[^A-Za-z0-9_.+-]")


@dataclass(frozen=True)
class Project:
    name: str
    """For messages."""
    files: Mapping[str, bytes]
    main: str

    @classmethod
    def of(cls, name: str, files: Mapping[str, bytes], stem: str) -> Project:
        """Finds the main file. `stem` is the name of the folder or archive."""
        outlines = {path: Outline.of(data) for path, data in files.items() if is_tex(path)}
        mains = outline.main_files(outlines)
        if not mains:
            cause = "no .tex file has a \\documentclass and a \\begin{document} (in UTF-8, and not a link elsewhere)"
            raise PaperError("no_main_file", f"{name}: {cause}")
        declared = {posixpath.basename(path) for path in outline.declared_mains(_readme(files))}
        top = min(path.count("/") for path in mains)
        mains = outline.narrowed(
            mains,
            lambda path: posixpath.basename(path) in declared,
            lambda path: not outline.is_side_document(path, outlines[path]),
            lambda path: path.count("/") == top,
            lambda path: outline.is_named_as_main(path, stem),
            lambda path: _beside(path, ".bbl") in files,
            lambda path: _beside(path, ".pdf") in files,
            lambda path: outline.is_named_as_main(path, "paper") or outline.is_named_as_main(path, "manuscript"),
        )
        if len(mains) > 1:
            message = f"{' and '.join(mains[:3])} are each a whole document; name the paper's main.tex"
            raise PaperError("several_papers", f"{name}: {message}")
        return cls(name, files, mains[0])

    @cached_property
    def digest(self) -> str:
        """PDFs that may be its print are left out, so that adding one converts nothing again."""
        prints = set(self.prints())
        hashed = hashlib.sha256(fsencode(self.main))
        for path in sorted(self.files.keys() - prints):
            hashed.update(b"\0" + fsencode(path) + b"\0" + hashlib.sha256(self.files[path]).digest())
        return hashed.hexdigest()

    @property
    def readme(self) -> bytes:
        return _readme(self.files)

    def prints(self) -> list[str]:
        """The PDFs that may be the paper as its authors typeset it: no figure, and no other document's print."""
        texts = [data for path, data in self.files.items() if path.lower().endswith(_TEXT[:3])]
        graphics = b" ".join(re.findall(rb"\\include(?:graphics|pdf)[^{}]{0,300}\{[^{}]*\}", b"\n".join(texts)))
        figures, mentioned = outline.mentioned_names(graphics), set().union(*map(outline.mentioned_names, texts))
        own = posixpath.basename(_beside(self.main, ".pdf")).casefold()

        def may_be_print(path: str) -> bool:
            if posixpath.basename(path).casefold() == own:
                return figures.isdisjoint(outline.names_of(path))
            near = self.main.startswith(path[: path.rfind("/") + 1])
            return near and mentioned.isdisjoint(outline.names_of(path)) and _beside(path, ".tex") not in self.files

        return [path for path in self.files if is_pdf(path) and may_be_print(path)]

    @property
    def bibliography(self) -> bytes | None:
        """The `.bbl` that came with it. One that belongs to no `.tex` was left by a main file of another name."""
        folder = posixpath.dirname(self.main)
        near = [path for path in self.files if path.endswith(".bbl") and posixpath.dirname(path) == folder]
        orphans = [path for path in near if _beside(path, ".tex") not in self.files]
        usable = len(orphans) == 1 and not any(path.endswith(".bib") for path in self.files)
        return self.files.get(_beside(self.main, ".bbl"), self.files[orphans[0]] if usable else None)

    def copy_to(self, folder: Path, bibliography: bytes | None) -> Path:
        """Write it without its code, and return the main file. That gets a path which no program can misread."""
        parents = self.main.split("/")[:-1]
        for path, data in self.files.items():
            if not _CODE.search(path):
                parts = path.split("/")
                for depth, parent in enumerate(parents):
                    if path.startswith("/".join(parents[: depth + 1]) + "/"):
                        parts[depth] = _plain(parent)
                self._write(folder.joinpath(*parts), data)
        stem = posixpath.splitext(posixpath.basename(self.main))[0]
        main = folder.joinpath(*map(_plain, parents), f"{_plain(stem)}.tex")
        self._write(main, self.files[self.main])
        if bibliography is not None:
            self._write(main.with_suffix(".bbl"), bibliography)
        return main

    def _write(self, path: Path, data: bytes) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data.removeprefix(codecs.BOM_UTF8) if path.suffix.lower() in _TEXT else data)
        except OSError as error:
            # A full disk is not the paper's fault, but a file where it also has a folder is.
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise PaperError("unreadable_source", f"{self.name}: cannot copy {path.name} ({error.strerror})") from error


def _readme(files: Mapping[str, bytes]) -> bytes:
    return b"\n".join(data for path, data in files.items() if posixpath.basename(path).lower() in outline.README_NAMES)


def _beside(path: str, suffix: str) -> str:
    return posixpath.splitext(path)[0] + suffix


def _plain(name: str) -> str:
    return _ODD.sub("_", name)
