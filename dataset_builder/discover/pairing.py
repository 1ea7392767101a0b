"""Walk the inputs, name each paper, and find the PDFs that may be its print."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from dataset_builder import names
from dataset_builder.discover.folders import Folder, list_folder, walk
from dataset_builder.discover.grades import Grade
from dataset_builder.discover.paper import Paper
from dataset_builder.discover.projects import take_projects
from dataset_builder.document import Metadata
from dataset_builder.errors import PaperError, TorroneError
from dataset_builder.latex.folders import project_files
from dataset_builder.readers import Readers

MAX_CANDIDATES = 32
"""The most PDFs that are compared by content when no name matches."""


class Inputs:
    """The papers under some files and folders, in an order that depends only on their paths."""

    def __init__(
        self, inputs: Sequence[Path], pdfs: Path | None = None, skip: Path | None = None, readers: Readers | None = None
    ) -> None:
        self.papers: list[Paper] = []
        self.readers = readers or Readers()
        self._pdfs_by_stem: dict[str, list[str]] = defaultdict(list)
        self._pdfs_by_folder: dict[str, list[str]] = {}
        self._input_pdfs: dict[str, str] = {}
        self._other_pdfs: list[str] = []
        self._taken: set[str] = set()
        self._figures: set[str] = set()
        self._main_files: dict[str, str] = {}
        self._pdf_root = f"{pdfs.resolve()}/" if pdfs else None
        self._wanting: dict[Grade, list[Paper]] = defaultdict(list)
        """The papers that have no PDF yet."""

        for path in [*inputs, *([pdfs] if pdfs else [])]:
            if not path.exists():
                raise TorroneError(f"{path}: no such file or folder")
        visited = {skip.resolve()} if skip else set()
        for root in sorted({path.resolve() for path in inputs if path.is_dir()}):
            self._add_tree({path: Folder.of(path, files, self.readers) for path, files in walk(root, visited)}, root)
        loose = sorted({(path.parent.resolve(), path.name) for path in inputs if not path.is_dir()})
        loose = [(folder, name) for folder, name in loose if folder not in visited]
        for folder, files in walk(pdfs.resolve(), visited) if pdfs else ():
            self._other_pdfs += self._index_pdfs(folder, files)
        for folder, given in groupby(loose, key=lambda path: path[0]):
            self._add_files(folder, [name for _, name in given])
        self._pair_all()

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
                    free[folder] = tuple(pdf for pdf in self._pdfs_by_folder.get(folder, ()) if pdf not in self._taken)
                if len(free[folder]) <= MAX_CANDIDATES:
                    paper.pdfs, paper.guessed = free[folder], True
                    self._taken.update(paper.pdfs)

    def lone_pdfs(self) -> list[Paper]:
        """The PDFs among the inputs that no source wants."""
        wanted = self._taken | self._figures
        return [Paper(doc, None, (pdf,)) for pdf, doc in self._input_pdfs.items() if pdf not in wanted]

    def spare_pdfs(self) -> list[str]:
        """The PDFs in the separate PDF folder that no source wants."""
        return [pdf for pdf in self._other_pdfs if pdf not in self._taken]

    def _index_pdfs(self, folder: Path, files: Sequence[str]) -> list[str]:
        if str(folder) not in self._pdfs_by_folder:
            found = self._pdfs_by_folder[str(folder)] = [f"{folder}/{name}" for name in files if names.is_pdf(name)]
            for pdf in found:
                self._pdfs_by_stem[names.stem(pdf)].append(pdf)
        return self._pdfs_by_folder[str(folder)]

    def _add_tree(self, tree: dict[Path, Folder], root: Path) -> None:
        for project, main in take_projects(tree, root).items():
            self._main_files[str(project)] = main
            self._add(Paper(project.name, str(project)), Grade.LATEX)
        siblings = defaultdict(list)
        for folder in tree.values():
            siblings[folder.path.parent].append(folder)
        for folder in tree.values():
            prefix = "" if folder.path == root else f"{folder.path.relative_to(root).as_posix()}/"
            for pdf in self._index_pdfs(folder.path, folder.files):
                self._input_pdfs[pdf] = prefix + names.without_suffix(pdf.rpartition("/")[2])
            sources = self._best(folder.sources)
            if Grade.OCR in folder.sources.values():
                around = [tree[folder.path.parent], *siblings[folder.path.parent]] if prefix else []
                self._add_scans(folder, sources, prefix, around)
            self._add_sources(folder, sources, prefix)

    def _add_sources(self, folder: Folder, sources: Mapping[str, Grade], prefix: str) -> None:
        pdfs = tuple(pdf for pdf in self._pdfs_by_folder[str(folder.path)] if pdf not in self._taken)
        printed = set(map(names.stem, pdfs))
        papers = [
            name
            for name, grade in sources.items()
            if grade.is_surely_a_paper or (self._stem(name) in printed and grade is not Grade.OTHER_XML)
        ]
        readable = [name for name in papers if sources[name] not in (Grade.LATEX, Grade.ARCHIVE)]
        if article := _only_article(folder.path.name, readable, len(pdfs)):
            self._add(Paper(folder.path.name, f"{folder.path}/{article}", pdfs), sources[article])
            papers = [name for name in papers if sources[name] is Grade.ARCHIVE]
        else:
            papers += (name for name in sources if not names.is_note(name))
        for name in sorted(set(papers)):
            doc = prefix + names.without_suffix(name, self.readers)
            if sources[name] is Grade.ARCHIVE:
                doc = names.without_suffix(name)
            self._add(Paper(doc, f"{folder.path}/{name}"), sources[name])

    def _add_scans(self, folder: Folder, sources: dict[str, Grade], prefix: str, around: Sequence[Folder] = ()) -> None:
        """A scan gives way to any real source of its PDF, and the XML around it, such as METS, leaves `sources`."""
        # It brings in the image libraries.
        from dataset_builder.discover.scans import find_scans, has_pages

        ocr_files = [f"{folder.path}/{name}" for name in folder.graded(Grade.OCR)]
        scans, home = find_scans(ocr_files, [f"{folder.path}/{name}" for name in folder.files]), folder.path
        # Libraries deliver a book as alto/ beside images/.
        if not any(map(has_pages, scans)) and len(around) <= MAX_CANDIDATES:
            near = [f"{each.path}/{name}" for each in around if not each.graded(Grade.OCR) for name in each.files]
            if any(map(has_pages, found := find_scans(ocr_files, [path for path in near if not names.is_pdf(path)]))):
                scans, home, prefix = found, home.parent, prefix.removesuffix(f"{home.name}/")
        for name in [name for name, grade in sources.items() if grade is Grade.OTHER_XML]:
            del sources[name]
        stems = set(map(self._stem, sources))
        is_own_folder = len(scans) == 1 and prefix and not any(each.is_surely_a_paper for each in sources.values())
        for scan in scans:
            has_images = has_pages(scan) and not scan.pdfs
            if has_images or stems.isdisjoint([scan.doc.casefold(), *map(names.stem, scan.pdfs)]):
                by_folder = not scan.doc or (is_own_folder and has_images)
                scan.doc = home.name if by_folder else prefix + scan.doc
                self._add(scan, None if has_pages(scan) else Grade.OCR)

    def _add_files(self, path: Path, given: Sequence[str]) -> None:
        """Files that were named one by one. Only a `.tex` and a scan bring others than their PDF with them."""
        folder = Folder.of(path, list_folder(path)[1], self.readers, given)
        self._index_pdfs(path, folder.files)
        sources = self._best(folder.sources)
        first = len(self.papers)
        if Grade.OCR in folder.sources.values():
            self._add_scans(folder, sources, "")
        in_scans = {file for scan in self.papers[first:] for file in scan.files}
        for name in given:
            doc = path.name if self._stem(name) in names.GENERIC_STEMS else names.without_suffix(name, self.readers)
            if names.is_pdf(name):
                self._input_pdfs[f"{path}/{name}"] = doc
            elif name in sources or (name not in folder.sources and f"{path}/{name}" not in in_scans):
                grade = sources.get(name, Grade.OWN)
                self._add(Paper(doc, f"{path}/{name}"), min(grade, Grade.ARCHIVE))

    def _add(self, paper: Paper, grade: Grade | None) -> None:
        assert paper.source
        self.papers.append(paper)
        self._taken.update(paper.pdfs)
        if grade and not paper.pdfs:
            self._wanting[grade].append(paper)
        if grade is Grade.LATEX and names.is_tex(paper.source):
            with suppress(PaperError):
                self._figures.update(map(str, project_files(Path(paper.source)).values()))

    def _best(self, sources: Mapping[str, Grade]) -> dict[str, Grade]:
        """One source for each name. An archive or a `.tex` beside LaTeXML's HTML is only where that came from."""
        best: dict[str, Grade] = {}
        for name, grade in sources.items():
            if grade is not Grade.OCR:
                best[self._stem(name)] = min(grade, best.get(self._stem(name), grade))
        return {name: grade for name, grade in sources.items() if best.get(self._stem(name)) is grade}

    def _stem(self, name: str) -> str:
        return names.stem(name, self.readers)

    def _place(self, path: str) -> str:
        return f"{_folder(path)}/{self._stem(path)}"

    def _pair_all(self) -> None:
        """The better sources choose first."""
        known = {self._place(pdf): pdf for pdfs in self._pdfs_by_folder.values() for pdf in pdfs}
        wanting = [(grade, paper) for grade, papers in sorted(self._wanting.items()) for paper in papers]
        # First the PDFs that lie where they are expected, so that a namesake elsewhere cannot take them.
        for grade, paper in wanting:
            mirrored = [f"{self._pdf_root}{paper.doc}.pdf"] if self._pdf_root else []
            places = map(self._place, [*mirrored, paper.files[0]]) if grade is not Grade.OTHER_XML else ()
            paper.pdfs = tuple(known[place] for place in places if place in known)[:1]
            self._taken.update(paper.pdfs)
        sure = [(grade, paper) for grade, paper in wanting if not paper.pdfs and grade.is_surely_a_paper]
        unsure = [(grade, paper) for grade, paper in wanting if not paper.pdfs and not grade.is_surely_a_paper]
        counts = Counter(_folder(paper.files[0]) for paper in self.papers)
        self._pair_by_name(sure, counts - Counter(_folder(paper.files[0]) for _, paper in unsure))
        for _, of_one_grade in groupby(unsure, key=lambda each: each[0]):
            self._pair_by_name(list(of_one_grade), counts)
        strays = {id(paper) for grade, paper in unsure if not paper.pdfs and _may_be_stray(paper, grade)}
        self.papers = [paper for paper in self.papers if id(paper) not in strays]

    def _pair_by_name(self, wanting: Sequence[tuple[Grade, Paper]], counts: Mapping[str, int]) -> None:
        """`counts` has the number of papers in each folder."""
        for grade, paper in wanting:
            stems = map(names.stem, (f"{paper.doc}.pdf", self._main_files.get(paper.files[0], "")))
            named = next(filter(None, map(self._pdfs_by_stem.get, stems)), ())
            free = [pdf for pdf in named if pdf not in self._taken]
            ending = f"/{paper.doc.partition('/')[2]}.pdf".casefold()
            paper.pdfs = tuple([pdf for pdf in free if pdf.casefold().endswith(ending)] or free)[:MAX_CANDIDATES]
            # LaTeX can do without, and its names are seldom unique.
            paper.guessed = grade is Grade.LATEX or _may_be_stray(paper, grade)
        self._taken.update(pdf for _, paper in wanting for pdf in paper.pdfs)

        # A subfolder with one source, and PDFs that are named otherwise, is the folder of one paper.
        alone = [
            paper
            for grade, paper in wanting
            if not paper.pdfs and "/" in paper.doc and counts[_folder(paper.files[0])] == 1
            if grade not in (Grade.LATEX, Grade.OTHER_XML)
            if not _may_be_stray(paper, grade) or len(self._pdfs_by_folder[_folder(paper.files[0])]) == 1
        ]
        self.guess(alone)
        for paper in alone:
            if paper.pdfs:
                paper.doc = paper.doc.split("/")[-2]


def _may_be_stray(paper: Paper, grade: Grade) -> bool:
    """Metadata or a folder's listing, unless a PDF proves otherwise."""
    return grade is Grade.OTHER_XML or (grade is Grade.HTML and names.stem(paper.files[0]) == "index")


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
