"""Turn each article set into one paper for each of its articles."""

from __future__ import annotations

import pickle
from contextlib import suppress
from functools import partial
from pathlib import Path

from dataset_builder.discover.pairing import Inputs, Paper
from dataset_builder.document import Metadata
from dataset_builder.errors import PaperError
from dataset_builder.runner.isolation import Limits, run_isolated
from dataset_builder.source import Source

_HEAD_BYTES = 4096


def expand_sets(inputs: Inputs, scratch: Path, limits: Limits) -> list[Paper]:
    """All papers that have a source. A set is parsed once, and its articles wait in the scratch folder."""
    papers, articles = [], []
    for serial, paper in enumerate(inputs.papers):
        found: list[tuple[Metadata, str]] = []
        if paper.source and _is_set(paper.source):
            path = Path(paper.source)
            # A set that cannot be read stays one paper, whose job records the reason.
            with suppress(PaperError):
                found = run_isolated(partial(_unpack, path, f"{scratch}/set-{serial}"), path.name, limits)
        if found:
            articles += inputs.articles(paper, found)
        else:
            papers.append(paper)
    inputs.guess(articles)
    return papers + articles


def _is_set(source: str) -> bool:
    if source.lower().endswith((".xml", ".nxml")):
        with suppress(OSError), Path(source).open("rb") as file:
            return b"<pmc-articleset" in file.read(_HEAD_BYTES)
    return False


def _unpack(path: Path, prefix: str) -> list[tuple[Metadata, str]]:
    articles = []
    for position, document in enumerate(Source(path).documents()):
        Path(parsed := f"{prefix}-{position}").write_bytes(pickle.dumps(document))
        articles.append((document.metadata, parsed))
    return articles
