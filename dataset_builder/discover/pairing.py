"""Walk the inputs, name each paper, and find the PDFs that may be its print.

Paths are strings here, because a run may hold millions of them.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.discover import names
from dataset_builder.document import Metadata
from dataset_builder.errors import TorroneError

MAX_CANDIDATES = 32
"""The most PDFs that are compared by content when no name matches."""


@dataclass(slots=True)
class Paper:
    doc: str
    source: str | None
    """A source file or an archive. None for a PDF that has no source."""
    pdfs: tuple[str, ...] = ()
    """Where there are several, the content decides."""
    guessed: bool = False
    """No name ties the PDFs to the source, so it is no error if none fits."""
    parsed: str | None = None
    """For an article of a set, the file that holds its pickled `Document`."""

    @property
    def files(self) -> tuple[str, ...]:
        return (self.source, *self.pdfs) if self.source else self.pdfs


class Inputs:
    """The papers under some files and folders, in an order that depends only on their paths."""

    def __init__(self, inputs: Sequence[Path], pdfs: Path | None = None, skip: Path | None = None) -> None:
        self.papers: list[Paper] = []
        self._visited = {skip.resolve()} if skip else set()
        self._pdfs_by_stem: dict[str, list[str]] = defaultdict(list)
        self._pdfs_by_folder: dict[str, list[str]] = {}
        self._input_pdfs: dict[str, str] = {}
        self._other_pdfs: list[str] = []
        self._taken: set[str] = set()
        self._pdf_root = f"{pdfs.resolve()}/" if pdfs else None

        for path in [*inputs, *([pdfs] if pdfs else [])]:
            if not path.exists():
                raise TorroneError(f"{path}: no such file or folder")
        for root in sorted({path.resolve() for path in inputs if path.is_dir()}):
            for folder, files in self._walk(root):
                self._add_folder(folder, files, root)
        walked = set(self._visited)
        if pdfs:
            for folder, files in self._walk(pdfs.resolve()):
                self._other_pdfs += self._index_pdfs(folder, files)
        for path in sorted({path.parent.resolve() / path.name for path in inputs if not path.is_dir()}):
            if path.parent not in walked:
                self._add_file(path)
        self._pair([paper for paper in self.papers if not paper.pdfs])

    def articles(self, article_set: Paper, found: Sequence[tuple[Metadata, str]]) -> list[Paper]:
        """An article of a set is named by its id, and so is its PDF as a rule. `found` gives each one's `parsed`."""
        self._taken -= set(article_set.pdfs)
        papers = []
        for position, (metadata, parsed) in enumerate(found, 1):
            pmcid, doi = metadata.pmcid or "", metadata.doi or ""
            doc = pmcid or doi.replace("/", "_") or f"{article_set.doc}-{position}"
            stems = (doc, pmcid.removeprefix("PMC"), doi.replace("/", "_"), doi.rpartition("/")[2])
            named = next(filter(None, (self._pdfs_by_stem.get(stem.casefold()) for stem in stems)), ())
            pdfs = article_set.pdfs if len(found) == 1 and article_set.pdfs else tuple(named)
            papers.append(Paper(doc, article_set.source, pdfs, parsed=parsed))
            self._taken.update(pdfs)
        return papers

    def guess(self, papers: Iterable[Paper]) -> None:
        """Offer the papers that have no PDF those in their folder that no other paper has."""
        free: dict[str, tuple[str, ...]] = {}
        for paper in papers:
            if not paper.pdfs:
                if (folder := _folder(paper.files[0])) not in free:
                    free[folder] = tuple(pdf for pdf in self._pdfs_by_folder[folder] if pdf not in self._taken)
                if len(free[folder]) <= MAX_CANDIDATES:
                    paper.pdfs, paper.guessed = free[folder], True
                    self._taken.update(paper.pdfs)

    def lone_pdfs(self) -> list[Paper]:
        """The PDFs among the inputs that no source wants."""
        return [Paper(doc, None, (pdf,)) for pdf, doc in self._input_pdfs.items() if pdf not in self._taken]

    def spare_pdfs(self) -> list[str]:
        """The PDFs in the separate PDF folder that no source wants."""
        return [pdf for pdf in self._other_pdfs if pdf not in self._taken]

    def _walk(self, root: Path) -> Iterator[tuple[Path, list[str]]]:
        pending = [root]
        while pending:
            folder = pending.pop()
            # Links are followed, so a folder can be reached twice.
            if (real := folder.resolve()) not in self._visited:
                self._visited.add(real)
                folders, files = _list(folder)
                yield folder, files
                pending += (folder / name for name in reversed(folders))

    def _index_pdfs(self, folder: Path, files: Sequence[str]) -> list[str]:
        if str(folder) not in self._pdfs_by_folder:
            found = self._pdfs_by_folder[str(folder)] = [f"{folder}/{name}" for name in files if names.is_pdf(name)]
            for pdf in found:
                self._pdfs_by_stem[names.stem(pdf)].append(pdf)
        return self._pdfs_by_folder[str(folder)]

    def _add_folder(self, folder: Path, files: Sequence[str], root: Path) -> None:
        prefix = "" if folder == root else f"{folder.relative_to(root).as_posix()}/"
        pdfs = self._index_pdfs(folder, files)
        for pdf in pdfs:
            self._input_pdfs[pdf] = prefix + names.without_suffix(pdf.rpartition("/")[2])
        sources = [name for name in files if names.is_source(name)]
        if article := _only_article(folder.name, sources, len(pdfs)):
            self.papers.append(Paper(folder.name, f"{folder}/{article}", tuple(pdfs)))
            self._taken.update(pdfs)
        else:
            self.papers += (Paper(prefix + names.without_suffix(name), f"{folder}/{name}") for name in sources)
        # An archive named like a source beside it is that source's origin, such as its LaTeX.
        stems = set(map(names.stem, sources))
        for name in files:
            if names.is_archive(name) and names.stem(name) not in stems:
                self.papers.append(Paper(names.without_suffix(name), f"{folder}/{name}"))

    def _add_file(self, path: Path) -> None:
        if str(path.parent) not in self._pdfs_by_folder:
            self._index_pdfs(path.parent, _list(path.parent)[1])
        doc = path.parent.name if names.stem(path.name) in names.GENERIC_STEMS else names.without_suffix(path.name)
        if names.is_pdf(path.name):
            self._input_pdfs[str(path)] = doc
        else:
            self.papers.append(Paper(doc, str(path)))

    def _pair(self, papers: Sequence[Paper]) -> None:
        """First the PDFs that lie where they are expected, so that a namesake elsewhere cannot take them."""
        known = {_without_case(pdf): pdf for pdfs in self._pdfs_by_folder.values() for pdf in pdfs}
        for paper in papers:
            assert paper.source
            mirrored = [f"{self._pdf_root}{paper.doc}.pdf"] if self._pdf_root else []
            places = map(_without_case, [*mirrored, paper.source])
            paper.pdfs = tuple(known[place] for place in places if place in known)[:1]
            self._taken.update(paper.pdfs)
        unpaired = [paper for paper in papers if not paper.pdfs]
        for paper in unpaired:
            free = [pdf for pdf in self._pdfs_by_stem.get(names.stem(f"{paper.doc}.pdf"), ()) if pdf not in self._taken]
            ending = f"/{paper.doc.partition('/')[2]}.pdf".casefold()
            paper.pdfs = tuple([pdf for pdf in free if pdf.casefold().endswith(ending)] or free)[:MAX_CANDIDATES]
        self._taken.update(pdf for paper in unpaired for pdf in paper.pdfs)

        # A subfolder with one source, and PDFs that are named otherwise, is the folder of one paper.
        counts = Counter(_folder(paper.files[0]) for paper in self.papers)
        alone = [
            paper for paper in unpaired if not paper.pdfs and "/" in paper.doc and counts[_folder(paper.files[0])] == 1
        ]
        self.guess(alone)
        for paper in alone:
            if paper.pdfs:
                paper.doc = paper.doc.split("/")[-2]


def _only_article(folder: str, sources: Sequence[str], pdf_count: int) -> str | None:
    """The source of a folder that holds one paper."""
    main = names.main_sources(sources, folder)
    if len(main) != 1:
        return None
    if names.PMC_NAME.fullmatch(folder) or (names.stem(main[0]) == "fulltext" and pdf_count == 1):
        return main[0]
    named_for_it = names.stem(main[0]) in (folder.casefold(), *names.GENERIC_STEMS) or names.arxiv_id_in(folder)
    return main[0] if len(sources) == 1 and named_for_it else None


def _folder(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def _without_case(path: str) -> str:
    return f"{_folder(path)}/{names.stem(path)}"


def _list(folder: Path) -> tuple[list[str], list[str]]:
    """The visible folders and files, sorted. A broken link counts as a file, so that it is reported."""
    folders, files = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if names.is_hidden(entry.name):
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                elif entry.is_file() or entry.is_symlink():
                    files.append(entry.name)
    except OSError as error:
        raise TorroneError(f"{folder}: {error.strerror}") from error
    return sorted(folders), sorted(files)
