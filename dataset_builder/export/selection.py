"""The pairs to export, streamed with the record of their document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import msgspec

from dataset_builder.dataset import Dataset, Pair
from dataset_builder.store.records import DocumentRecord, Status
from dataset_builder.terminal import OnProgress

NO_LICENCE = "unknown"


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """A pair must pass all of them. An empty sequence lets everything through."""

    splits: Sequence[str] = ()
    licences: Sequence[str] = ()
    """`CC-BY` takes every version of that licence, and no other licence such as CC-BY-NC."""
    source_kinds: Sequence[str] = ()
    ocr_labels: bool = True
    min_score: float = 0.0
    """For both `label_on_page` and `page_in_label`."""
    max_from_pdf: float = 1.0

    def __post_init__(self) -> None:
        for name in ("splits", "licences", "source_kinds"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))

    def take_document(self, document: DocumentRecord) -> bool:
        licence = licence_name(document.licence).casefold()
        names = (licence, re.sub(r"-\d\.\d(-\w+)?$", "", licence))
        return (not self.licences or any(licence_name(each).casefold() in names for each in self.licences)) and (
            not self.source_kinds or document.source_kind in self.source_kinds
        )

    def take_pair(self, pair: Pair) -> bool:
        if (self.splits and pair.split not in self.splits) or (pair.ocr_label and not self.ocr_labels):
            return False
        if pair.scores is None:
            return self.min_score == 0 and self.max_from_pdf == 1
        score = min(pair.scores.label_on_page, pair.scores.page_in_label)
        return score >= self.min_score and pair.scores.from_pdf <= self.max_from_pdf


@dataclass(frozen=True, slots=True)
class Item:
    pair: Pair
    document: DocumentRecord

    def fields(self) -> dict[str, object]:
        """What every format records beside the image and the label."""
        pair, document = self.pair, self.document
        return {
            "doc": pair.doc,
            "page": pair.page,
            "title": document.title,
            "doi": document.doi,
            "licence": document.licence,
            "source_kind": document.source_kind,
            "ocr_label": pair.ocr_label,
            "scores": msgspec.to_builtins(pair.scores),
            "blocks": msgspec.to_builtins(pair.blocks),
        }


class Selection:
    def __init__(self, dataset: Dataset, filters: Filters, progress: OnProgress | None) -> None:
        self.dataset = dataset
        self._filters = filters
        self._progress = progress
        self.count = 0
        """The items given so far."""

    def __iter__(self) -> Iterator[Item]:
        """Split by split, with a document's pages together."""
        for doc, pairs in groupby(filter(self._filters.take_pair, self._pairs()), key=lambda pair: pair.doc):
            known = self.dataset.header is not None
            document = self.dataset.document(doc) if known else DocumentRecord(doc=doc, status=Status.BUILT)
            if self._filters.take_document(document):
                for pair in pairs:
                    self.count += 1
                    yield Item(pair, document)

    def by_split(self) -> Iterator[tuple[str, Iterator[Item]]]:
        return groupby(self, key=lambda item: item.pair.split)

    def _pairs(self) -> Iterator[Pair]:
        for done, pair in enumerate(self.dataset, 1):
            yield pair
            if self._progress:
                self._progress(done, len(self.dataset))


def licence_name(licence: str | None) -> str:
    """One spelling for a Creative Commons licence, whether it is given by name or by address."""
    if not licence:
        return NO_LICENCE
    if url := re.search(r"creativecommons\.org/(?:licenses|publicdomain)/([a-z-]+)(?:/(\d\.\d))?", licence.lower()):
        kind = {"zero": "CC0", "mark": "CC-PDM"}.get(url[1], f"CC-{url[1].upper()}")
        return f"{kind}-{url[2]}" if url[2] else kind
    if re.fullmatch(r"cc[ _-]?(0|by)([ _-](nc|nd|sa))*([ _-]\d\.\d)?", licence.lower()):
        return re.sub(r"^CC-?BY", "CC-BY", re.sub(r"[ _]", "-", licence.upper())).replace("CC-0", "CC0")
    return licence
