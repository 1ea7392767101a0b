"""A project's HTML and PDF, each made at most once."""

import hashlib
import shutil
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.latex import latexml
from dataset_builder.latex.project import Project
from dataset_builder.latex.sandbox import Sandbox, open_sandbox
from dataset_builder.latex.typeset import typeset
from dataset_builder.store.layout import CONVERTED

_MAKERS = ("project.py", "typeset.py", "latexml.py", "TorroneGuard.pm", "torrone.sty.ltxml")
_YEAR_2000 = 946_684_800
_DAY = 86_400


class Conversion:
    """Keeps its results in `folder`, and takes over those in `earlier` that were made from the same files."""

    def __init__(self, project: Project, seconds: float, folder: Path, earlier: Path | None = None) -> None:
        self._project = project
        self._deadline = time.monotonic() + seconds
        code = b"".join(Path(__file__).with_name(name).read_bytes() for name in _MAKERS)
        self._stem = folder / (CONVERTED + hashlib.sha256(project.digest.encode() + code).hexdigest()[:16])
        for file in earlier.glob(f"{self._stem.name}.*") if earlier else ():
            shutil.copyfile(file, self._unfinished).replace(folder / file.name)

    def pdf(self) -> Path:
        if not self._file("pdf").exists():
            with self._sandbox() as sandbox:
                result = typeset(self._project, sandbox)
            self._keep("bbl", None if self._project.bibliography else result.bibliography)
            self._keep("txt", result.error.encode() if result.error else None)
            self._keep("pdf", result.pdf)
        return self._file("pdf")

    @property
    def error(self) -> str | None:
        """The first that TeX recovered from."""
        return self._file("txt").read_bytes().decode() if self._file("txt").exists() else None

    def html(self) -> bytes:
        if not self._file("html").exists():
            bibliography = self._bibliography()
            with self._sandbox() as sandbox:
                self._keep("html", latexml.convert(self._project, bibliography, sandbox))
        return self._file("html").read_bytes()

    def _bibliography(self) -> bytes | None:
        """BibTeX's has the printed order and wording. Failing that, LaTeXML reads the `.bib` in its own way."""
        if self._project.bibliography is None and any(path.endswith(".bib") for path in self._project.files):
            with suppress(PaperError):
                self.pdf()
        return self._file("bbl").read_bytes() if self._file("bbl").exists() else self._project.bibliography

    def _sandbox(self) -> AbstractContextManager[Sandbox]:
        # \today must be the same in every build, and not the same in every paper.
        today = _YEAR_2000 + int(self._project.digest, 16) % 9000 * _DAY
        settings = {"SOURCE_DATE_EPOCH": str(today), "FORCE_SOURCE_DATE": "1"}
        return open_sandbox(self._project.name, self._deadline, settings)

    def _keep(self, suffix: str, data: bytes | None) -> None:
        if data is not None:
            self._unfinished.write_bytes(data)
            self._unfinished.replace(self._file(suffix))

    def _file(self, suffix: str) -> Path:
        return self._stem.with_suffix(f".{suffix}")

    @property
    def _unfinished(self) -> Path:
        return self._stem.with_name("unfinished")
