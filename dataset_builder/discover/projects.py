"""Find the LaTeX projects in a tree of folders, and where each one ends."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from dataset_builder.discover import names
from dataset_builder.discover.files import MAX_SOURCE_BYTES
from dataset_builder.discover.folders import Folder
from dataset_builder.discover.grades import Grade, head_of
from dataset_builder.latex import outline
from dataset_builder.latex.outline import Outline


def take_projects(tree: dict[Path, Folder], root: Path) -> list[Path]:
    """Remove from the tree each folder that is one project, and return these.

    Of the other `.tex` files only the main ones stay sources. They lie among other papers, so each is a paper itself.
    """
    outlines = {
        f"{folder.path}/{name}": Outline.of(head_of(f"{folder.path}/{name}", MAX_SOURCE_BYTES))
        for folder in tree.values()
        for name in folder.graded(Grade.LATEX)
    }
    if not outlines:
        return []
    mains = _papers(outlines, tree)
    levels_up: Counter[Path] = Counter()
    for path, each in outlines.items():
        levels_up[Path(path).parent] = max(levels_up[Path(path).parent], each.levels_up)
    papers, loose = Counter[Path](), Counter[Path]()
    for folder in reversed(tree.values()):
        for name in folder.graded(Grade.LATEX):
            if f"{folder.path}/{name}" not in mains.get(folder.path, ()):
                del folder.sources[name]
        printed = folder.printed_stems()
        for name, grade in folder.sources.items():
            if grade.is_surely_a_paper or grade is Grade.OCR or names.stem(name) in printed:
                papers[folder.path] += 1
                loose[folder.path] += grade not in (Grade.LATEX, Grade.ARCHIVE)
        for counts in (papers, loose):
            counts[folder.path.parent] += counts[folder.path] if folder.path != root else 0

    projects: dict[Path, None] = {}
    for path in tree:
        if len(mains.get(path, ())) == 1 and not any(parent in projects for parent in path.parents):
            # Drafts and the zipped submission lie around a main.tex. In an input folder they may be other papers.
            is_plainly_one = path != root and not loose[path] and outline.is_named_as_main(mains[path][0], path.name)
            if papers[path] == 1 or is_plainly_one:
                top = path
                for parent in path.parents[: levels_up[path]]:
                    top = parent if parent in tree and papers[parent] == papers[path] else top
                projects[top] = None
    for path in [path for path in tree if path in projects or any(parent in projects for parent in path.parents)]:
        del tree[path]
    return list(projects)


def _papers(outlines: Mapping[str, Outline], tree: Mapping[Path, Folder]) -> dict[Path, list[str]]:
    """By folder, the main files that are papers, and no supplements, figures or earlier versions of one."""
    found = defaultdict(list)
    for path in outline.main_files(outlines):
        found[Path(path).parent].append(path)
    mains: dict[Path, list[str]] = {}
    for path, folder in tree.items():
        if paths := found.get(path):
            readmes = (f"{path}/{name}" for name in folder.files if name.lower() in outline.README_NAMES)
            declared = {f"{path}/{name}" for readme in readmes for name in outline.declared_mains(head_of(readme))}
            paths = outline.narrowed(
                paths, declared.__contains__, lambda main: outline.is_named_as_main(main, Path(main).parent.name)
            )
            mains[path] = [main for main in paths if not outline.is_side_document(main, outlines[main])]
    # Where no paper lies in its folder, above it or in a folder beside it, a side document is all there is.
    near = {each for path, paths in mains.items() if paths for each in (path, path.parent)}
    for path, paths in mains.items():
        if not paths and not any(mains.get(parent) for parent in path.parents):
            paths += (main for main in found[path] if not (outlines[main].is_part and path.parent in near))
    return mains
