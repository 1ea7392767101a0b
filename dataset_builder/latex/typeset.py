"""Typeset a project with TeX Live, as often as its references need."""

import re
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.latex.outline import is_plain_tex
from dataset_builder.latex.project import Project
from dataset_builder.latex.sandbox import TEX_LIVE, Sandbox

_MOST_PASSES = 5
_OPTIONS = ("-no-shell-escape", "-no-parse-first-line", "-interaction=batchmode", "-file-line-error")
_GHOSTSCRIPT = ("gs", "-q", "-P-", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-dAutoRotatePages=/None", "-sDEVICE=pdfwrite")
_LISTS = (".aux", ".toc", ".lof", ".lot", ".bbl")
"""What one pass leaves for the next."""

_USE_CONVERTED = (
    r"\makeatletter\AtBeginDocument{\ifdefined\Gin@extensions\edef\Gin@extensions{\Gin@extensions,.eps}"
    r"\RequirePackage{epstopdf-base}\fi}\makeatother"
)
"""What pdfLaTeX does by itself only if it has a shell. Without it, an EPS figure is left blank with no error."""

_DECLARED_ENGINE = re.compile(rb'^%\s*!\s*TeX\s+(?:TS-)?program\s*=\s*(\w+)|"compiler"\s*:\s*"(\w+)', re.I | re.M)
_ENGINES = {b"xelatex": "xelatex", b"lualatex": "xelatex", b"latex": "latex"}
"""LuaTeX is never run, since it executes a document's Lua. XeTeX sets most of what is written for it."""

_START = r"^(?:! *|\*\*\* (?=\(job aborted, no legal)|(?:\./)?(?P<place>[^\s:()][^\n:()]*\.\w+:\d+): +)"
_ERROR = re.compile(_START + r"(?P<text>.+)", re.MULTILINE)
_CONTEXT = re.compile(r"^l\.\d+ (.*\S)", re.MULTILINE)
_STOPPED = re.compile(_START + r"(Emergency stop|==> Fatal error|TeX capacity)|^\(That makes 100 errors", re.MULTILINE)
_ENDED = re.compile(r"^(Output written on|No pages of output)", re.MULTILINE)
_WANTS_UNICODE = re.compile(r"(?<![\w\\])(xe|lua)(la)?tex\b|CTeX fontset", re.IGNORECASE)
_WANTS_DVI = re.compile(r"graphics extension: \.e?ps|\\c@lor@to@ps|\\pst@|pstricks|pst-", re.IGNORECASE)
_UNCONVERTED = re.compile(r"File `([^'\n]+)-eps-converted-to\.pdf' not found")


@dataclass(frozen=True, slots=True)
class Typeset:
    pdf: bytes
    bibliography: bytes | None
    error: str | None
    """The first that TeX recovered from."""


def typeset(project: Project, sandbox: Sandbox) -> Typeset:
    return _Job(project, sandbox).finish()


class _Job:
    def __init__(self, project: Project, sandbox: Sandbox) -> None:
        self._project, self._sandbox = project, sandbox
        self._main = project.copy_to(sandbox.project, project.bibliography)
        self._engine = _engine(project)
        self._log = ""
        self._bibtex_error: str | None = None
        # Paths may start at the main file, or in any folder above it.
        search = ".:" + "".join("../" * levels + ":" for levels in range(1, project.main.count("/") + 1))
        self._settings = dict.fromkeys(("TEXINPUTS", "BIBINPUTS", "BSTINPUTS"), search)

    def finish(self) -> Typeset:
        self._first_pass()
        self._check()
        self._run_bibtex()
        for _ in range(_MOST_PASSES - 1):
            before = self._lists()
            self._pass()
            self._check()
            if self._lists() == before:
                break
        output = self._make_pdf()
        if not (pdf := self._read(".pdf")):
            raise self._failure(output.strip().rpartition("\n")[2] or "it prints no page")
        return Typeset(pdf, self._read(".bbl"), next(iter(_errors(self._log)), self._bibtex_error))

    def _first_pass(self) -> None:
        """Where the project does not name its engine, the errors of pdfLaTeX do."""
        self._pass(afresh=True)
        if self._engine != "pdflatex":
            return
        # Some packages explain themselves before the error. An undefined \XeTeX is only a logo.
        errors = " ".join(
            self._log[max(error.start() - 200 * ("Emergency" in error["text"]), 0) : error.end() + 200]
            for error in _ERROR.finditer(self._log)
        )
        if _WANTS_UNICODE.search(errors):
            self._engine = "xelatex"
        elif _WANTS_DVI.search(errors):
            self._engine = "latex"
        elif _UNCONVERTED.search(errors):
            self._convert_figures()
        else:
            return
        self._pass(afresh=True)

    def _pass(self, afresh: bool = False) -> None:
        for suffix in (".pdf", ".dvi", ".xdv", ".log", *([".aux", ".toc", ".out"] if afresh else [])):
            if (stale := self._main.with_suffix(suffix)).is_file():
                stale.unlink()
        start = ["-no-pdf", self._main.name] if self._engine == "xelatex" else [self._main.name]
        if self._engine == "pdflatex" and any(path.lower().endswith(".eps") for path in self._project.files):
            start = [f"-jobname={self._main.stem}", rf"{_USE_CONVERTED}\input{{{self._main.name}}}"]
        status, output = self._run(self._engine, *_OPTIONS, *start)
        self._log = self._sandbox.without_paths(self._read(".log") or b"")
        # At a file that it may not open, TeX exits on the spot, and can leave half a PDF.
        if status not in (0, 1) or not (_ENDED.search(self._log) or _STOPPED.search(self._log)):
            self._log = ""
            raise self._failure(output.strip().rpartition("\n")[2] or f"exit status {status}")

    def _check(self) -> None:
        """TeX recovers from most errors, and what it then prints is checked against the source like any page."""
        if _STOPPED.search(self._log):
            raise self._failure("it stopped")

    def _convert_figures(self) -> None:
        """What epstopdf would do through the shell."""
        for figure in sorted(self._sandbox.project.rglob("*.[eE][pP][sS]")):
            converted = figure.with_name(f"{figure.stem}-eps-converted-to.pdf")
            if figure.is_file() and not converted.exists():
                # Ghostscript reads options and pipes out of file names, so it gets names of ours.
                source = self._main.with_name("torrone-figure.eps")
                source.write_bytes(figure.read_bytes())
                self._run(*_GHOSTSCRIPT, "-dEPSCrop", "-o", "torrone-figure.pdf", source.name)
                if source.with_suffix(".pdf").is_file():
                    source.with_suffix(".pdf").rename(converted)

    def _run_bibtex(self) -> None:
        """A `.bbl` that came with the project stands, as on arXiv."""
        for aux in sorted(self._main.parent.glob("*.aux")):
            wanted = re.fullmatch(r"\w[\w.+-]*", aux.name) and b"\\bibdata" in (self._sandbox.read(aux) or b"")
            if wanted and not (bbl := aux.with_suffix(".bbl")).exists():
                status, output = self._run("bibtex", "-terse", aux.name)
                if status > 1 and not self._bibtex_error:
                    self._bibtex_error = "bibtex: " + output.strip().partition("\n")[0]
                # An empty list is an error for LaTeX.
                if status > 1 and bbl.is_file() and not re.search(rb"\\bibitem|\\entry", bbl.read_bytes()):
                    bbl.unlink()

    def _make_pdf(self) -> str:
        stem = self._main.stem
        if self._engine == "xelatex" and self._read(".xdv"):
            return self._run("xdvipdfmx", "-q", "-E", "-o", f"{stem}.pdf", f"{stem}.xdv")[1]
        if self._engine == "latex" and self._read(".dvi"):
            status, output = self._run("dvips", "-q", "-R2", "-o", "torrone.ps", f"{stem}.dvi")
            return output if status else self._run(*_GHOSTSCRIPT, "-o", f"{stem}.pdf", "torrone.ps")[1]
        return ""

    def _failure(self, otherwise: str) -> PaperError:
        errors = _errors(self._log)
        cause = "; then ".join(dict.fromkeys(errors[:1] + errors[-1:])) or otherwise
        if re.search(r"\.(sty|cls|def|ldf)' not found|not loadable", cause):
            cause += f" Add the file to the project, or install more of TeX Live: sudo apt install {TEX_LIVE}"
        elif re.search(r"`(\.\.)?/|Permission denied", cause):
            cause += " (Only the project's own files can be read: give the folder that holds them all.)"
        elif _WANTS_UNICODE.search(cause) or "\\directlua" in cause:
            cause += " LuaTeX is never run: put the paper's PDF beside it."
        return PaperError("typesetting_failed", f"{self._project.name}: {self._engine} failed: {cause}")

    def _lists(self) -> dict[Path, bytes | None]:
        return {path: self._sandbox.read(path) for path in self._main.parent.rglob("*") if path.suffix in _LISTS}

    def _run(self, *command: str) -> tuple[int, str]:
        return self._sandbox.run(command, self._main.parent, self._settings)

    def _read(self, suffix: str) -> bytes | None:
        return self._sandbox.read(self._main.with_suffix(suffix))


def _engine(project: Project) -> str:
    tex = project.files[project.main]
    if is_plain_tex(tex):
        return "pdftex"
    declared = _DECLARED_ENGINE.search(project.readme + b"\n" + tex[:2000])
    return _ENGINES.get((declared[1] or declared[2]).lower(), "pdflatex") if declared else "pdflatex"


def _errors(log: str) -> list[str]:
    """Each with its place and the text that TeX had reached. That it then gave up is no error of its own."""
    errors = []
    for error in _ERROR.finditer(log):
        text = error["text"].strip()[:300]
        if "capacity" in text or not _STOPPED.match(error[0]):
            context = _CONTEXT.search(log, error.end(), error.end() + 1000) if "Undefined" in text else None
            errors.append(
                " ".join(filter(None, (error["place"] and f"{error['place']}:", text, context and context[1])))
            )
    return errors
