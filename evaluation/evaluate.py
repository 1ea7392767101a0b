"""Score systems against references, and compare them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from dataset_builder.errors import TorroneError
from dataset_builder.processes.batches import spread
from dataset_builder.terminal import OnProgress
from evaluation.inputs import Item, Texts, listed, read_nougat_results, read_texts
from evaluation.matching import LOOPING, match
from evaluation.measures import BASELINE_MAX_FROM_PDF, Measure, Settings
from evaluation.metrics import synonyms
from evaluation.scoring import score_page
from evaluation.significance import Difference, Estimate, Tally, compare, estimate

Source = str | PathLike[str] | Texts
"""A dataset or one of its indexes, JSON Lines, a folder of files, or texts in memory."""

_PAGES_PER_BATCH = 32


@dataclass(frozen=True, slots=True)
class ScoredPage:
    reference: Item
    prediction: Item | None
    scores: dict[Measure, float]


@dataclass(frozen=True, slots=True)
class SystemResult:
    name: str
    scores: dict[Measure, Estimate]
    """Without the measures that apply to no page, such as TEDS where there is no table."""
    against_first: dict[Measure, Difference]
    """Empty for the first system."""
    pages: Sequence[ScoredPage]
    unmatched: Sequence[str]
    """Predictions that have no reference."""

    @property
    def missing(self) -> list[str]:
        """References that have no prediction."""
        return [page.reference.name for page in self.pages if page.prediction is None]


@dataclass(frozen=True, slots=True)
class Evaluation:
    systems: Sequence[SystemResult]
    signature: str
    unit: str
    """`page` or `document`."""
    documents: int
    left_out: dict[str, list[str]]
    """References that are not scored, by cause."""

    def warnings(self) -> Iterator[str]:
        for cause, names in self.left_out.items():
            yield f"References left out, since {cause} ({len(names):,}): {listed(names)}"
        for system in self.systems:
            if missing := system.missing:
                yield f"{system.name}: references without a prediction ({len(missing):,}): {listed(missing)}"
            if unmatched := system.unmatched:
                yield f"{system.name}: predictions without a reference ({len(unmatched):,}): {listed(unmatched)}"
        if self.documents == 1:
            yield "One document gives no intervals and no test."


def evaluate(
    predictions: Source | Sequence[Source],
    references: Source | None = None,
    settings: Settings | None = None,
    *,
    split: str | None = None,
    baseline: bool = False,
    pdfs: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: OnProgress | None = None,
) -> Evaluation:
    """Score one system or several. Without references, `predictions` is a file of Nougat's results.

    `split` chooses among a dataset's references. `baseline` adds the text layer of the dataset's PDFs as a last system,
    and `pdfs` is where they lie if they have moved. By default every core is used.
    """
    settings = settings or Settings()
    synonyms(settings.wordnet)
    sources = [predictions] if isinstance(predictions, str | PathLike | Texts) else list(predictions)
    systems, wanted = _read_sides(sources, references, split, Path(pdfs) if pdfs else None)
    if baseline:
        from evaluation.baseline import text_layer

        systems.append(text_layer(wanted, workers, progress))
    if len(names := [system.name for system in systems]) > len(set(names)) or not names:
        raise TorroneError(f"expected one or more systems, each named once, and got: {listed(names) or 'none'}")
    if (max_from_pdf := settings.max_from_pdf) is None:
        max_from_pdf = BASELINE_MAX_FROM_PDF if baseline else 1.0
    matched = match(systems, wanted, max_from_pdf)
    docs = [item.doc for item in matched.references]
    results: list[SystemResult] = []
    tallies = []
    for name, predicted, unmatched in zip(names, matched.predictions, matched.unmatched, strict=True):
        pairs = list(zip(matched.references, predicted, strict=True))
        scores = spread(partial(_score, settings), pairs, workers, progress, _PAGES_PER_BATCH)
        tallies.append(tally := Tally.of(docs, scores))
        pages = [ScoredPage(*pair, each) for pair, each in zip(pairs, scores, strict=True)]
        against_first = compare(tally, tallies[0], settings) if results else {}
        results.append(SystemResult(name, estimate(tally, settings), against_first, pages, unmatched))
    signature = settings.signature(matched.unit, max_from_pdf)
    return Evaluation(results, signature, matched.unit, len(set(docs)), matched.left_out)


def _read_sides(
    sources: Sequence[Source], references: Source | None, split: str | None, pdfs: Path | None
) -> tuple[list[Texts], Texts]:
    if references is not None:
        wanted = references if isinstance(references, Texts) else read_texts(Path(references), split=split, pdfs=pdfs)
        return [source if isinstance(source, Texts) else read_texts(Path(source)) for source in sources], wanted
    if len(sources) != 1 or isinstance(sources[0], Texts) or split:
        raise TorroneError("references are needed, except for one file of Nougat's results, which has no splits")
    predicted, wanted = read_nougat_results(Path(sources[0]))
    return [predicted], wanted


def _score(settings: Settings, pair: tuple[Item, Item | None]) -> dict[Measure, float]:
    reference, prediction = pair
    if prediction is None:
        return score_page(None, reference.markup, settings)
    return score_page(prediction.markup, reference.markup, settings, reported_loop=prediction.status == LOOPING)
