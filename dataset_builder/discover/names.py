"""What a file's name says about it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from dataset_builder.readers import SOURCE_SUFFIXES

ARCHIVE_SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".zip")
_SUFFIXES = (*ARCHIVE_SUFFIXES, *SOURCE_SUFFIXES, ".pdf")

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


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def without_suffix(name: str) -> str:
    """Only a known suffix goes, since identifiers hold dots."""
    lowered = name.lower()
    return next((name[: -len(suffix)] for suffix in _SUFFIXES if lowered.endswith(suffix)), name)


def without_mark(doc: str) -> str:
    """The name that a document would have if no other source had it."""
    return re.sub(r"~[0-9a-f]{8}$", "", doc)


def stem(path: str) -> str:
    """The name by which a source and its PDF are paired."""
    return without_suffix(path.rpartition("/")[2]).casefold()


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
