"""Read one source on its own, without a PDF."""

import tempfile
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path

from dataset_builder import names
from dataset_builder.discover.grades import Grade, grade_of
from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.files import read_archive, read_file
from dataset_builder.latex.conversion import Conversion
from dataset_builder.latex.folders import project_files
from dataset_builder.latex.project import Project
from dataset_builder.markup.writer import write
from dataset_builder.processes.isolation import DEFAULT_LIMITS, Limits, run_isolated
from dataset_builder.readers import LATEXML, Read, Readers


class Source:
    """A source file, the archive of one paper, or the folder of a LaTeX project."""

    def __init__(self, path: Path, readers: Readers) -> None:
        self._path, self._readers = path, readers
        self.packed: dict[str, bytes] = {}
        """An archive's sources and PDFs."""
        self.member: str | None = None
        """The source in an archive, or the main file in a folder."""
        self.project: Project | None = None
        is_own = readers.own_for(path.name) is not None
        if path.is_dir():
            self.project = Project.of(path.name, _read_project(path), path.name)
            self.member = self.project.main
        elif names.is_tex(path.name) and not is_own:
            self.project = Project(path.name, _read_project(path), path.name)
        elif names.is_archive(path.name) and not is_own:
            self.packed = read_archive(path, lambda name: name.lower().endswith((".pdf", *readers.suffixes)))
            self.member = _article_member(self.packed, path.name, readers)
            if self.member is None:
                self.packed = read_archive(path, lambda name: True)
                self.project = Project.of(path.name, self.packed, names.without_suffix(path.name))
                self.member = self.project.main
        elif not readers.find(path.name):
            kinds = ", ".join(readers.suffixes)
            raise PaperError("unsupported_source", f"{path.name}: not a source that can be read ({kinds})")
        self.name = f"{path.name}: {self.member}" if self.member else path.name

    def read(self) -> tuple[str, list[Document]]:
        """Its kind and its document, or several for an article set. It is not for LaTeX."""
        data = self.packed[self.member] if self.member else read_file(self._path)
        reader = self._readers.find(self.name, data)
        assert reader
        return reader.kind, reader.read(data, self.name)


def source_markup(
    path: str | PathLike[str],
    *,
    readers: Mapping[str, Read | type] | None = None,
    timeout: float = DEFAULT_LIMITS.seconds,
) -> str:
    """`timeout` is for LaTeX, which is converted anew each time."""
    source = Source(Path(path).absolute(), Readers(readers))
    if source.project:
        with tempfile.TemporaryDirectory() as folder:
            limits = Limits(timeout, DEFAULT_LIMITS.megabytes)
            html = run_isolated(Conversion(source.project, limits.for_programs, Path(folder)).html, source.name, limits)
        documents = LATEXML.read(html, source.name)
    else:
        documents = source.read()[1]
    return "\n\n".join(write(document.blocks).rstrip("\n") for document in documents)


def _read_project(path: Path) -> dict[str, bytes]:
    return {name: read_file(file) for name, file in project_files(path).items()}


def _article_member(packed: Mapping[str, bytes], archive: str, readers: Readers) -> str | None:
    """None if its best source is LaTeX."""
    graded = ((name, grade_of(name, partial(packed.__getitem__, name), readers)) for name in packed)
    grades = {name: grade for name, grade in graded if grade}
    sources = [name for name, grade in grades.items() if grade < Grade.LATEX]
    if not sources and Grade.LATEX in grades.values():
        return None
    if not sources and Grade.OCR in grades.values():
        raise PaperError("unsupported_source", f"{archive}: it holds a scan; unpack it into a folder")
    sources = sources or [name for name in grades if not names.is_note(name)]
    sources = names.main_sources(sources, names.without_suffix(archive))
    printed = {names.stem(name) for name in packed if names.is_pdf(name)}
    sources = [name for name in sources if names.stem(name, readers) in printed] or sources
    if not sources:
        raise PaperError("unsupported_source", f"{archive}: it holds no source ({', '.join(readers.suffixes)})")
    if len({names.without_suffix(name, readers).casefold() for name in sources}) > 1:
        raise PaperError("several_papers", f"{archive}: it holds {len(sources)} sources; unpack it into a folder")
    return min(sources, key=grades.__getitem__)
