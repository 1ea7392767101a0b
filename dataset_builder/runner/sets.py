"""Turn each article set into one paper for each of its articles."""

import pickle
from contextlib import suppress
from functools import partial
from pathlib import Path

from dataset_builder.discover.grades import head_of
from dataset_builder.discover.pairing import Inputs
from dataset_builder.discover.paper import Paper
from dataset_builder.document import Metadata
from dataset_builder.errors import PaperError
from dataset_builder.processes.isolation import Limits, run_isolated
from dataset_builder.readers import JATS, Readers
from dataset_builder.source import Source


def expand_sets(inputs: Inputs, scratch: Path, limits: Limits) -> list[Paper]:
    """All papers that have a source. A set is parsed once, and its articles wait in the scratch folder."""
    papers, articles = [], []
    for serial, paper in enumerate(inputs.papers):
        found: list[tuple[Metadata, str]] = []
        if paper.source and inputs.readers.find(paper.source) is JATS and b"<pmc-articleset" in head_of(paper.source):
            path = Path(paper.source)
            # A set that cannot be read stays one paper, whose job records the reason.
            with suppress(PaperError):
                unpack = partial(_unpack, path, inputs.readers, f"{scratch}/set-{serial}")
                found = run_isolated(unpack, path.name, limits)
        if found:
            articles += inputs.articles(paper, found)
        else:
            papers.append(paper)
    inputs.guess(articles)
    return papers + articles


def _unpack(path: Path, readers: Readers, prefix: str) -> list[tuple[Metadata, str]]:
    articles = []
    for position, document in enumerate(Source(path, readers).read()[1]):
        Path(parsed := f"{prefix}-{position}").write_bytes(pickle.dumps(document))
        articles.append((document.metadata, parsed))
    return articles
