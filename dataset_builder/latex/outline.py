"""What the text of `.tex` files says without running it: which are main files, and which other files they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import fsdecode

README_NAMES = ("00readme.json", "00readme.xxx")
"""The files in which an arXiv submission names its main file and its engine."""

_COMMENT = re.compile(rb"(\\.)|%[^\r\n]*")
_CLASS = re.compile(rb"\\document(?:class|style)\b\s*(?:\[[^\]]{0,2000}\]\s*)?(?:\{\s*([^{}\s]*))?")
_BODY = re.compile(rb"\\begin\s*\{document\}")
_PLAIN_END = re.compile(rb"^\\bye\b", re.MULTILINE)
_INPUT = re.compile(rb"\\(?:input|include|subfile)\b\s*(?:\{([^{}]*)\}|([^\s{}\\]+))")
_ARGUMENT = re.compile(rb"[{=]([^{}=]*)(?=[}=])")
_UPWARDS = re.compile(rb"[{,=]\s*(?:\./)?((?:\.\./)+)")
_DECLARED_MAIN = re.compile(rb'^(\S+)[ \t]+toplevelfile|\{(?=[^{}]*"toplevel")[^{}]*"filename"\s*:\s*"([^"]*)"', re.M)

_PART_CLASSES = (b"standalone", b"subfiles", b"beamer", b"letter", b"scrlttr2")
_SIDE_NAME = re.compile(
    r"(?<![a-z])(si|sm|supp|supp[lo][a-z]*|appendi[a-z]+|responses?|reply|rebuttal|cover[a-z]*|letter|highlights"
    r"|template|sample|old|diff|slides|poster)(?![a-z])"
)


@dataclass(frozen=True, slots=True)
class Outline:
    opens: bool
    """It has a `\\documentclass`, or is plain TeX."""
    has_body: bool
    is_part: bool
    """Its class is that of a figure, a chapter, slides or a letter."""
    inputs: tuple[str, ...]
    levels_up: int
    """How far above its folder its paths reach."""

    @classmethod
    def of(cls, tex: bytes) -> Outline:
        tex = uncommented(tex)
        opening, plain = _CLASS.search(tex), bool(_PLAIN_END.search(tex))
        return cls(
            opens=plain or opening is not None,
            has_body=plain or _BODY.search(tex) is not None,
            is_part=opening is not None and opening[1] in _PART_CLASSES,
            inputs=tuple(fsdecode(braced or bare).strip('" ') for braced, bare in _INPUT.findall(tex)),
            levels_up=max((len(steps) // 3 for steps in _UPWARDS.findall(tex)), default=0),
        )


def uncommented(tex: bytes) -> bytes:
    return _COMMENT.sub(rb"\1", tex)


def is_plain_tex(tex: bytes) -> bool:
    tex = uncommented(tex)
    return _PLAIN_END.search(tex) is not None and _CLASS.search(tex) is None


def mentioned_names(tex: bytes) -> set[str]:
    """Every word that could be a file's or folder's name, in lower case. A macro may join them into paths."""
    tex = uncommented(tex)
    arguments = [*_ARGUMENT.findall(tex), *(bare for _, bare in _INPUT.findall(tex))]
    return {word.strip('" \t\r\n') for word in re.split("[,/]", fsdecode(b",".join(arguments)).casefold())} - {""}


def names_of(path: str) -> set[str]:
    """Those by which a file may be mentioned."""
    return {posixpath.basename(path).casefold(), _stem(path).removesuffix("-eps-converted-to")}


def main_files(outlines: Mapping[str, Outline]) -> list[str]:
    """The files that make a whole document together with those that they input, and that no other file inputs."""
    readers = defaultdict(list)
    for path, outline in outlines.items():
        for name in outline.inputs:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            for each in {target, f"{target}.tex"} - {path}:
                readers[each].append(path)

    def with_readers(paths: Iterable[str]) -> set[str]:
        found = set(pending := list(paths))
        while pending:
            new = set(readers.get(pending.pop(), ())) - found
            found |= new
            pending += new
        return found

    opened = with_readers(path for path, outline in outlines.items() if outline.opens)
    whole = opened & with_readers(path for path, outline in outlines.items() if outline.has_body)
    return sorted(path for path in whole if path not in readers)


def is_side_document(path: str, outline: Outline) -> bool:
    """A supplement, a letter, a figure or the like, which goes with a paper."""
    return outline.is_part or _SIDE_NAME.search(_stem(path)) is not None


def declared_mains(readme: bytes) -> list[str]:
    return [fsdecode(old or new) for old, new in _DECLARED_MAIN.findall(readme)]


def is_named_as_main(path: str, project: str) -> bool:
    return _stem(path) in ("main", "ms", project.casefold())


def narrowed(paths: Sequence[str], *preferences: Callable[[str], bool]) -> list[str]:
    """Each preference in turn drops the paths that fail it, unless all do."""
    for preference in preferences:
        paths = [path for path in paths if preference(path)] or paths
    return list(paths)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].casefold()
