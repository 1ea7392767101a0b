"""Every measure of one page, under either protocol."""

from collections.abc import Mapping

from evaluation.formulas import formula_score
from evaluation.loops import is_looping
from evaluation.measures import FORMULA, GROUPS, TEDS, Measure, Settings
from evaluation.metrics import six_metrics
from evaluation.modalities import nougat_groups, read_content
from evaluation.tables import tables_score

_SHORTEST_FOR_NOUGAT = 4


def score_page(
    prediction: str | None, reference: str, settings: Settings | None = None, *, reported_loop: bool = False
) -> dict[Measure, float]:
    """The measures that apply to this page. None is a missing prediction.

    `reported_loop` is for a converter that says it looped, having cut the repeats from its output.
    """
    settings = settings or Settings()
    predicted, wanted = read_content(prediction or ""), read_content(reference)
    if settings.protocol == "nougat":
        scores = score_groups(nougat_groups(prediction or ""), nougat_groups(reference), settings)
    else:
        scores = score_groups(predicted.groups, wanted.groups, settings)
    if predicted.formulas or wanted.formulas:
        scores[FORMULA] = formula_score(predicted.formulas, wanted.formulas)
    if predicted.tables or wanted.tables:
        scores[TEDS] = tables_score(predicted.tables, wanted.tables)
    text, wanted_text = predicted.groups["all"], wanted.groups["all"]
    scores["failures", "missing"] = float(prediction is None)
    scores["failures", "empty"] = float(prediction is not None and not text and bool(wanted_text))
    scores["failures", "looping"] = float(reported_loop or is_looping(text, wanted_text))
    return scores


def score_groups(predicted: Mapping[str, str], wanted: Mapping[str, str], settings: Settings) -> dict[Measure, float]:
    """The six metrics of each group that the protocol counts."""
    fair = settings.protocol == "fair"
    scores = {}
    for group in GROUPS:
        one, other = predicted[group], wanted[group]
        if (one or other) if fair else min(len(one), len(other)) >= _SHORTEST_FOR_NOUGAT:
            for metric, value in six_metrics(one, other, fair=fair, use_wordnet=settings.wordnet).items():
                scores[group, metric] = value
    return scores
