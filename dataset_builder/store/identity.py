"""Which paper a document is, and so its split, and whether the dataset already has it."""

import hashlib
import re
from dataclasses import dataclass, replace
from itertools import accumulate

from dataset_builder.document import Metadata
from dataset_builder.errors import TorroneError
from dataset_builder.names import PMC_NAME, arxiv_id_in, without_mark
from dataset_builder.store.layout import digest
from dataset_builder.store.records import SPLITS, Entry, Status

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_ARXIV_DOI = "10.48550/"
_MIN_TITLE_WORDS = 4
"""Shorter titles, such as "Editorial", do not tell papers apart."""


@dataclass(frozen=True, slots=True)
class SplitRule:
    shares: tuple[float, ...]

    @classmethod
    def parse(cls, text: str) -> SplitRule:
        """From `90/5/5`, or from the name of the one split that takes everything."""
        if text in SPLITS:
            return cls(tuple(100.0 * (split == text) for split in SPLITS))
        if re.fullmatch(r"\d*\.?\d+(/\d*\.?\d+){2}", text):
            shares = [float(share) for share in text.split("/")]
            if sum(shares):
                return cls(tuple(round(100 * share / sum(shares), 4) for share in shares))
        raise TorroneError(f"split '{text}': expected three shares such as 90/5/5, or one of {', '.join(SPLITS)}")

    def __str__(self) -> str:
        return "/".join(f"{share:g}" for share in self.shares)

    def split_of(self, identity: str) -> str:
        point = int(digest(identity)[:12], 16) / 16**12 * sum(self.shares)
        return next(split for split, end in zip(SPLITS, accumulate(self.shares), strict=True) if point < end)


def describe(entry: Entry, supplied: Metadata, rule: SplitRule) -> Entry:
    """Fill in the metadata and the split. Neither needs the pages to be built again."""
    found, doc = entry.found, without_mark(entry.document.doc)
    doi = _DOI.search(found.doi or supplied.doi or "")
    arxiv_names = (found.arxiv_id, supplied.arxiv_id, doc, doi[0] if doi and doi[0].startswith(_ARXIV_DOI) else None)
    arxiv = [named for name in arxiv_names if name and (named := arxiv_id_in(name))]
    version = next((f"v{version}" for number, version in arxiv if version and number == arxiv[0][0]), "")
    pmc = PMC_NAME.fullmatch(doc)
    document = replace(
        entry.document,
        title=found.title or supplied.title,
        doi=doi[0] if doi else None,
        licence=found.licence or supplied.licence,
        arxiv_id=arxiv[0][0] + version if arxiv else None,
        pmcid=found.pmcid or supplied.pmcid or (pmc["id"].upper() if pmc else None),
    )
    entry = replace(entry, document=document)
    if document.status is not Status.BUILT:
        return entry
    title = re.findall(r"\w+", (found.title or "").casefold())
    fallback = f"title {' '.join(title)}" if len(title) >= _MIN_TITLE_WORDS else f"text {entry.text_sha256}"
    identity = next(iter(_identifiers(entry)), fallback)
    return replace(entry, document=replace(document, split=rule.split_of(identity)), split_rule=str(rule))


class Duplicates:
    """Remembers the papers seen so far. Numbered versions of a paper are no duplicates while they share a split."""

    def __init__(self) -> None:
        self._holders: dict[bytes, tuple[tuple[str, str | None, str | None], ...]] = {}

    def check(self, entry: Entry) -> str | None:
        """Why a built document repeats an earlier one. If it does not, it is remembered."""
        document, version = entry.document, _version(entry)
        content = [f"text {entry.text_sha256}"]
        if document.pdf:
            content.append(f"PDF {document.pdf.sha256} {document.pdf.member}")
        keys = {hashlib.sha256(ascii(key).encode()).digest()[:12]: key for key in _identifiers(entry) + content}
        for short, key in keys.items():
            for doc, split, other_version in self._holders.get(short, ()):
                another_version = version != other_version and (version or other_version)
                if key in content or not another_version or split != document.split:
                    return f"it has the same {key.partition(' ')[0].replace('_', ' ')} as {doc}"
        holder = ((document.doc, document.split, version),)
        for short in keys:
            self._holders[short] = self._holders[short] + holder if short in self._holders else holder
        return None


def _identifiers(entry: Entry) -> list[str]:
    """The one that decides the split comes first."""
    document = entry.document
    arxiv = arxiv_id_in(document.arxiv_id or "")
    known = {"arXiv_id": arxiv[0] if arxiv else None, "DOI": document.doi, "PMCID": document.pmcid}
    return [f"{kind} {value.lower()}" for kind, value in known.items() if value]


def _version(entry: Entry) -> str | None:
    if arxiv := arxiv_id_in(entry.document.arxiv_id or ""):
        return arxiv[1]
    pmc = PMC_NAME.fullmatch(without_mark(entry.document.doc))
    return pmc["version"] if pmc else None
