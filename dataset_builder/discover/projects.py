"""Find the LaTeX projects in a tree of folders, and where each one ends."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from dataset_builder import names
from dataset_builder.discover.folders import Folder
from dataset_builder.discover.grades import Grade, head_of
from dataset_builder.files import MAX_SOURCE_BYTES
from dataset_builder.latex import outline
from dataset_builder.latex.outline import Outline


def take_projects(tree: dict[Path, Folder], root: Path) -> dict[Path, str]:
    """Remove from the tree each folder that is one project, and return these with their main files.

    Of the other `.tex` files only the main ones stay sources. They lie among other papers, so each is a paper itself.
    """
    outlines = {
        f"{folder.path}/{name}": Outline.of(head_of(f"{folder.path}/{name}", MAX_SOURCE_BYTES))
        for folder in tree.values()
        for name in folder.graded(Grade.LATEX)
    }
    if not outlines:
        return {}
    mains = _mains(outlines, tree)
    sides = {main for found in mains.values() for main in found if outline.is_side_document(main, outlines[main])}
    levels_up = Counter[Path]()
    for file, each in outlines.items():
        levels_up[Path(file).parent] = max(levels_up[Path(file).parent], each.levels_up)
    for folder in tree.values():
        for name in folder.graded(Grade.LATEX):
            if f"{folder.path}/{name}" not in mains.get(folder.path, ()):
                del folder.sources[name]
    papers, others = _count_papers(tree, sides)

    projects = {}
    for path, (main, *more) in mains.items():
        # Drafts and the zipped submission lie around a main.tex. In an input folder they may be other papers.
        is_plainly_one = path != root and not others[path] and outline.is_named_as_main(main, path.name)
        if not more and (papers[path] == (main not in sides) or is_plainly_one):
            above = [parent for parent in path.parents[: levels_up[path]] if parent in tree]
            top = [path, *(parent for parent in above if papers[parent] == papers[path])][-1]
            projects[top] = main
    for path in [path for path in tree if not projects.keys().isdisjoint((path, *path.parents))]:
        del tree[path]
    return {path: main for path, main in sorted(projects.items()) if projects.keys().isdisjoint(path.parents)}


def _mains(outlines: Mapping[str, Outline], tree: Mapping[Path, Folder]) -> dict[Path, list[str]]:
    """By folder, the main files that are papers, and no supplements, figures or earlier versions of one."""
    found = defaultdict(list)
    for main in outline.main_files(outlines):
        found[Path(main).parent].append(main)
    mains: dict[Path, list[str]] = {}
    for path in filter(found.__contains__, tree):
        readmes = (f"{path}/{name}" for name in tree[path].files if name.lower() in outline.README_NAMES)
        declared = {f"{path}/{name}" for readme in readmes for name in outline.declared_mains(head_of(readme))}
        best = outline.narrowed(
            found[path],
            declared.__contains__,
            lambda main: not outline.is_side_document(main, outlines[main]),
            lambda main: outline.is_named_as_main(main, Path(main).parent.name),
        )
        is_below_a_paper = any(parent in mains for parent in path.parents)
        if not (is_below_a_paper and outline.is_side_document(best[0], outlines[best[0]])):
            mains[path] = best
    # Drawings count only where there is nothing else.
    wholes = {path: best for path, best in mains.items() if not all(outlines[main].is_part for main in best)}
    return wholes or mains


def _count_papers(tree: dict[Path, Folder], sides: set[str]) -> tuple[Counter[Path], Counter[Path]]:
    """In and below each folder: all papers, and those that are neither LaTeX nor an archive."""
    papers, others = Counter[Path](), Counter[Path]()
    for path, folder in reversed(tree.items()):
        printed = folder.printed_stems()
        for name, grade in folder.sources.items():
            if grade.is_surely_a_paper or grade is Grade.OCR or (grade < Grade.OCR and names.stem(name) in printed):
                papers[path] += f"{path}/{name}" not in sides
                others[path] += grade not in (Grade.LATEX, Grade.ARCHIVE)
        papers[path.parent] += papers[path]
        others[path.parent] += others[path]
    return papers, others
