"""What a document is built from, so that a later run can tell whether it is out of date."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from dataset_builder.discover.paper import Paper
from dataset_builder.errors import PaperError
from dataset_builder.files import hash_file
from dataset_builder.latex.folders import hash_project
from dataset_builder.names import is_tex
from dataset_builder.store.records import InputFile, Recipe

_PAGE_MAKERS = (
    *(f"{module}.py" for module in ("document", "folding", "images", "pipeline", "results", "writing_systems")),
    *(f"{package}/**/*" for package in ("align", "latex", "markup", "ocr", "pdf", "readers", "scans")),
)


@cache
def builder_version() -> str:
    """A hash of the code that makes pages. It changes with a patch, and not with a release that leaves them alone."""
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _PAGE_MAKERS for file in package.glob(pattern))
    code = b"".join(file.read_bytes() for file in files if file.suffix in (".py", ".pm", ".ltxml", ".txt"))
    return hashlib.sha256(code).hexdigest()[:16]


def try_hash(path: str) -> str | None:
    try:
        return hash_project(Path(path)) if is_tex(path) or Path(path).is_dir() else hash_file(Path(path))
    except PaperError:
        return None


def recipe_of(paper: Paper, root: Path, dpi: int, hash_of: Callable[[str], str | None] = try_hash) -> Recipe:
    files = tuple(InputFile(os.path.relpath(path, root), hash_of(path)) for path in paper.files)
    return Recipe(builder_version() + paper.reader_version, dpi, files)
