"""Convert a project to HTML with LaTeXML."""

import re
import shutil
from pathlib import Path

from dataset_builder.errors import PaperError
from dataset_builder.latex.project import Project
from dataset_builder.latex.sandbox import Sandbox

_GUARD = Path(__file__).with_name("TorroneGuard.pm")
_PRELOADED = Path(__file__).with_name("torrone.sty.ltxml")
_STALLING = ("expl3.sty", "expl3.pool", "xparse.sty", "l3keys2e.sty", "lipsum.sty")
"""LaTeXML would interpret these for minutes. They get empty bindings."""

# The deadline is ours: a run that reaches LaTeXML's own can leave half a document.
_OPTIONS = (
    "--format=html5",
    "--nodefaultresources",
    "--nographicimages",
    "--nocomments",
    "--timestamp=0",
    "--timeout=0",
)
_RESULT, _LOG = "torrone-result.html", "torrone.log"
_ERROR = re.compile(r"^(Error|Fatal):[^:\n]*:\S* ?(.*)(?:\n\tat ([^;\n]+); line (\d+))?", re.MULTILINE)


def convert(project: Project, bibliography: bytes | None, sandbox: Sandbox) -> bytes:
    """The project's own `.sty` files hold its macros, so they are interpreted, unless that proves fatal."""
    main = project.copy_to(sandbox.project, bibliography)
    for file in (_GUARD, _PRELOADED):
        shutil.copy(file, sandbox.fixed)
    for name in _STALLING:
        (sandbox.fixed / f"{name}.ltxml").write_text("1;\n")
    settings = {"PERL5LIB": str(sandbox.fixed), "PERL5OPT": f"-M{_GUARD.stem}"}
    has_styles = any(path.endswith(".sty") for path in project.files)
    for styles in ["localrawstyles"] * has_styles + ["norawstyles"]:
        options = f"{styles},{'bibtex' if bibliography is None else 'nobibtex'}"
        preloads = (f"--preload=[{options}]latexml.sty", f"--preload={_PRELOADED.stem}")
        paths = (f"--path={folder}" for folder in (sandbox.fixed, *main.parents[1 : project.main.count("/") + 1]))
        command = ["latexmlc", *_OPTIONS, *preloads, *paths, f"--log={_LOG}", f"--dest={_RESULT}", main.name]
        status, output = sandbox.run(command, main.parent, settings)
        if status == 0 and (html := sandbox.read(main.with_name(_RESULT))):
            return html
    log = sandbox.without_paths(sandbox.read(main.with_name(_LOG)) or b"")
    cause = _cause(log) or output.strip().partition("\n")[0][:300] or f"exit status {status}"
    raise PaperError("latexml_failed", f"{project.name}: LaTeXML failed: {cause}")


def _cause(log: str) -> str:
    """The first error, and the one that ended the run."""
    errors = list(_ERROR.finditer(log))
    told = errors[:1] + [error for error in errors[1:] if error[1] == "Fatal"][:1]
    return "; then ".join((f"{error[3]}:{error[4]}: " if error[3] else "") + error[2][:300] for error in told)
