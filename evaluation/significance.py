"""Means with bootstrap intervals, and a paired test. Pages of one paper go together, so documents are resampled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluation.measures import MEASURES, Measure, Settings

Interval = tuple[float, float]
_Array = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float
    interval: Interval | None
    """95%. None if one document has all the pages that count."""
    count: int
    """Of the pages, or whole documents, that the measure applies to."""


@dataclass(frozen=True, slots=True)
class Difference:
    mean: float
    """The system's score minus the first system's."""
    interval: Interval | None
    p_value: float | None
    """Two-sided."""


@dataclass(frozen=True, slots=True)
class Tally:
    """For each document and measure, the sum of the scores and their number."""

    sums: _Array
    counts: _Array

    @classmethod
    def of(cls, docs: Sequence[str], scores: Sequence[Mapping[Measure, float]]) -> Tally:
        rows = {doc: row for row, doc in enumerate(sorted(set(docs)))}
        values = np.array([[page.get(measure, np.nan) for measure in MEASURES] for page in scores])
        sums, counts = np.zeros((2, len(rows), len(MEASURES)))
        np.add.at(sums, [rows[doc] for doc in docs], np.nan_to_num(values))
        np.add.at(counts, [rows[doc] for doc in docs], ~np.isnan(values))
        return cls(sums, counts)

    @property
    def means(self) -> _Array:
        return _ratio(self.sums.sum(axis=0), self.counts.sum(axis=0))

    @property
    def documents(self) -> NDArray[np.intp]:
        """How many have each measure."""
        return np.asarray(np.count_nonzero(self.counts, axis=0))


def estimate(tally: Tally, settings: Settings) -> dict[Measure, Estimate]:
    """Without the measures that apply to no page."""
    resampled = _resampled_means(tally, settings)
    return {
        measure: Estimate(
            float(tally.means[column]),
            _interval(resampled[:, column]) if tally.documents[column] > 1 else None,
            int(tally.counts[:, column].sum()),
        )
        for column, measure in enumerate(MEASURES)
        if tally.documents[column]
    }


def compare(tally: Tally, first: Tally, settings: Settings) -> dict[Measure, Difference]:
    """The interval is from the same resamples of both. The test swaps the systems on random documents."""
    observed = tally.means - first.means
    resampled = _resampled_means(tally, settings) - _resampled_means(first, settings)
    # A swap that leaves a system without pages gives NaN, and counts against significance.
    milder = np.abs(list(_swapped_differences(tally, first, settings))) < np.abs(observed) - 1e-12
    p_values = (1 + np.count_nonzero(~milder, axis=0)) / (1 + settings.resamples)
    documents = np.minimum(tally.documents, first.documents)
    return {
        measure: Difference(float(observed[column]), _interval(resampled[:, column]), float(p_values[column]))
        if documents[column] > 1
        else Difference(float(observed[column]), None, None)
        for column, measure in enumerate(MEASURES)
        if documents[column]
    }


def _resampled_means(tally: Tally, settings: Settings) -> _Array:
    random, size = np.random.default_rng(settings.seed), len(tally.sums)
    weights = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(settings.resamples))
    return np.array([_ratio(each @ tally.sums, each @ tally.counts) for each in weights])


def _swapped_differences(one: Tally, other: Tally, settings: Settings) -> Iterator[_Array]:
    random = np.random.default_rng(settings.seed)
    for _ in range(settings.resamples):
        swap = random.integers(2, size=len(one.sums)).astype(float)
        left, right = (
            _ratio(mine @ one.sums + (1 - mine) @ other.sums, mine @ one.counts + (1 - mine) @ other.counts)
            for mine in (swap, 1 - swap)
        )
        yield left - right


def _ratio(sums: _Array, counts: _Array) -> _Array:
    return np.asarray(np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0))


def _interval(values: _Array) -> Interval | None:
    if not (values := values[~np.isnan(values)]).size:
        return None
    low, high = np.percentile(values, (2.5, 97.5))
    return float(low), float(high)
