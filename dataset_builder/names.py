"""What a file's name says about it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from dataset_builder.readers import SOURCE_SUFFIXES, Readers

ARCHIVE_SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".zip")
_SUFFIXES = (*ARCHIVE_SUFFIXES, *SOURCE_SUFFIXES, ".tex.gz", ".gz", ".tex", ".pdf")
_OTHER_GZIP = re.compile(r"\.(?!tex\.gz)[a-z][a-z0-9]{0,7}\.gz$")
_NOTES = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|changelog|changes|contributing|authors|todo)(?:[._-][a-z]{2})?"
)

DATASET_LOCK = ".torrone-lock"

PMC_NAME = re.compile(r"(?P<id>PMC\d+)(?:\.(?P<version>\d+))?", re.IGNORECASE)
ARXIV_NAME = re.compile(
    r"(?:arxiv[:._-]?)?"
    r"(?:(?P<new>\d\d(?:0[1-9]|1[0-2])\.\d{4,5})"
    r"|(?P<archive>(?:[a-z]+-[a-z]+|math|cs|physics|nlin))(?:\.[a-z]{2})?[/_]?(?P<old>\d\d(?:0[1-9]|1[0-2])\d{3}))"
    r"(?:v(?P<version>\d+))?",
    re.IGNORECASE,
)

GENERIC_STEMS = ("fulltext", "index")
"""Names that download tools give to every paper, each in a folder of its own."""


def is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def is_tex(name: str) -> bool:
    return name.lower().endswith(".tex")


def is_note(name: str) -> bool:
    """A file that tells about its folder."""
    return _NOTES.fullmatch(stem(name)) is not None


def is_archive(name: str) -> bool:
    """arXiv gives a source as `<id>.gz`, or under its bare id. That is a tar file or one `.tex`, gzipped."""
    name = name.lower()
    if name.endswith(".gz") and not _OTHER_GZIP.search(name):
        return True
    return name.endswith(ARCHIVE_SUFFIXES) or ARXIV_NAME.fullmatch(name) is not None


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def without_suffix(name: str, readers: Readers | None = None) -> str:
    """Only a known suffix goes, since identifiers hold dots."""
    lowered = name.lower()
    own = readers.own_for(name) if readers else None
    suffixes = own.suffixes if own else _SUFFIXES
    return next((name[: -len(suffix)] for suffix in suffixes if lowered.endswith(suffix)), name)


def without_mark(doc: str) -> str:
    """The name that a document would have if no other source had it."""
    return re.sub(r"~[0-9a-f]{8}$", "", doc)


def stem(path: str, readers: Readers | None = None) -> str:
    """The name by which a source and its PDF are paired."""
    return without_suffix(path.rpartition("/")[2], readers).casefold()


def arxiv_id_in(name: str) -> tuple[str, str | None] | None:
    """The arXiv id and the version that a name, or the end of a path, spells."""
    parts = PurePosixPath(name).parts
    match = ARXIV_NAME.fullmatch("/".join(parts[-2:])) or ARXIV_NAME.fullmatch("".join(parts[-1:]))
    if match is None:
        return None
    return match["new"] or f"{match['archive'].lower()}/{match['old']}", match["version"]


def main_sources(sources: Sequence[str], package: str) -> list[str]:
    """Of the sources in one paper's package, those that may be the article. The others are supplements."""
    own_names = (package.casefold(), *GENERIC_STEMS)
    return (
        [source for source in sources if source.lower().endswith(".nxml")]
        or [source for source in sources if stem(source) in own_names and source.lower().endswith(".xml")]
        or [source for source in sources if stem(source) in own_names]
        or list(sources)
    )
