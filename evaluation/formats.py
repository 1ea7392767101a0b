"""An evaluation as a table for the terminal, JSON, CSV or LaTeX."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from io import StringIO

from dataset_builder.markup.syntax import escape_latex
from dataset_builder.terminal import counted, printable
from evaluation.evaluate import Evaluation, SystemResult
from evaluation.measures import GROUPS, MEASURES, METRICS, Measure
from evaluation.significance import Difference, Estimate, Interval

TITLES = {
    "edit_distance": "Edit distance",
    "bleu": "BLEU",
    "meteor": "METEOR",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "formula": "Formulas",
    "teds": "TEDS",
    "missing": "Missing",
    "empty": "Empty",
    "looping": "Looping",
}
OTHER_MEASURES = tuple(measure for measure in MEASURES if measure[0] not in GROUPS)
_ABSENT = "-"


def figure(measure: Measure, value: float, sign: str = "") -> str:
    """As in the paper: edit distance as a fraction, and the rest in percent."""
    return f"{value:{sign}.3f}" if measure[1] == "edit_distance" else f"{100 * value:{sign}.1f}"


def bounds(measure: Measure, interval: Interval | None) -> str:
    return f"[{figure(measure, interval[0])}, {figure(measure, interval[1])}]" if interval else ""


def scope(evaluation: Evaluation) -> str:
    """What was scored, in words."""
    scored = counted(len(evaluation.systems[0].pages), evaluation.unit)
    return f"{scored} of {counted(evaluation.documents, 'document')}" if evaluation.unit == "page" else scored


def as_table(evaluation: Evaluation) -> str:
    def estimate_lines(measure: Measure, estimate: Estimate) -> list[str]:
        return [figure(measure, estimate.mean), bounds(measure, estimate.interval)]

    def difference_lines(measure: Measure, difference: Difference) -> list[str]:
        p_value = "" if difference.p_value is None else f"p={difference.p_value:.3f}"
        return [figure(measure, difference.mean, "+"), bounds(measure, difference.interval), p_value]

    parts: list[str] = []
    for system in evaluation.systems:
        counts = {measure: f"{estimate.count:,}" for measure, estimate in system.scores.items()}
        cells = {measure: estimate_lines(measure, each) for measure, each in system.scores.items()}
        parts += printable(system.name), _grids(cells, counts, f"{evaluation.unit.title()}s")
    for system in evaluation.systems[1:]:
        cells = {measure: difference_lines(measure, each) for measure, each in system.against_first.items()}
        parts += printable(f"{system.name} minus {evaluation.systems[0].name}"), _grids(cells, {}, "")
    legend = f"{scope(evaluation)}. In percent, but for edit distance. In brackets, 95% intervals."
    return "\n\n".join([*parts, f"{legend}\n{evaluation.signature}"])


def _grids(cells: Mapping[Measure, Sequence[str]], counts: Mapping[Measure, str], count_title: str) -> str:
    """The six metrics by group, and below them the other measures. A cell has several lines."""

    def lines(title: str, measures: Sequence[Measure], count: str = "") -> Iterator[list[str]]:
        columns = [[title], *(cells.get(measure, [_ABSENT]) for measure in measures), [count]]
        for line in range(max(map(len, columns))):
            if any(row := [column[line] if line < len(column) else "" for column in columns]):
                yield row

    six = [["", *(TITLES[metric] for metric in METRICS), count_title]]
    for group in GROUPS:
        six += lines(group, [(group, metric) for metric in METRICS], counts.get((group, METRICS[0]), ""))
    others = [["", *(TITLES[metric] for _, metric in OTHER_MEASURES), ""], *lines("", OTHER_MEASURES)]
    widths = [max(len(row[column]) for row in six + others if column < len(row)) for column in range(len(six[0]))]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=False)]).rstrip()
        for first, *rest in (*six, [""], *others)
    )


def as_json(evaluation: Evaluation) -> str:
    """One system's results stand at the top level, and those of several under `systems`."""
    systems = {system.name: _system_fields(system) for system in evaluation.systems}
    fields = {"systems": systems} if len(systems) > 1 else systems[evaluation.systems[0].name]
    shared = {"documents": evaluation.documents, "left_out": evaluation.left_out, "signature": evaluation.signature}
    return json.dumps({**fields, **shared}, indent=2, allow_nan=False)


def _system_fields(system: SystemResult) -> dict[str, object]:
    def nested[Value](
        values: Mapping[Measure, Value], part: Callable[[Value], object], absent: object = None
    ) -> dict[str, object]:
        groups: dict[str, dict[str, object]] = {}
        for group, metric in MEASURES:
            groups.setdefault(group, {})[metric] = part(values[group, metric]) if (group, metric) in values else absent
        return dict(groups)

    return {
        **nested(system.scores, lambda estimate: estimate.mean),
        "intervals": nested(system.scores, lambda estimate: estimate.interval),
        "counts": nested(system.scores, lambda estimate: estimate.count, 0),
        **({"against_first": nested(system.against_first, asdict)} if system.against_first else {}),
        "missing": system.missing,
        "unmatched": system.unmatched,
    }


def as_csv(evaluation: Evaluation) -> str:
    """A row for each system and measure."""
    writer = csv.writer(text := StringIO(), lineterminator="\n")
    scored, compared = ("mean", "low", "high", "count"), ("difference", "difference_low", "difference_high", "p_value")
    writer.writerow(("system", "group", "metric", *scored, *compared, "signature"))
    for system in evaluation.systems:
        for measure, estimate in system.scores.items():
            score = (estimate.mean, *(estimate.interval or ("", "")), estimate.count)
            gap = system.against_first.get(measure)
            test = (gap.mean, *(gap.interval or ("", "")), gap.p_value) if gap else ("",) * len(compared)
            writer.writerow((printable(system.name), *measure, *score, *test, evaluation.signature))
    return text.getvalue().rstrip("\n")


def as_latex(evaluation: Evaluation) -> str:
    """Two tabulars that need no package. Each interval stands small beside its figure, with a star if p < 0.05."""

    def cell(system: SystemResult, measure: Measure) -> str:
        if not (estimate := system.scores.get(measure)):
            return "--"
        low, high = (figure(measure, end) for end in estimate.interval) if estimate.interval else ("", "")
        gap = system.against_first.get(measure)
        star = "*" if gap and gap.p_value is not None and gap.p_value < 0.05 else ""
        return f"${figure(measure, estimate.mean)}_{{{low}}}^{{{high}}}${star}"

    def tabular(labels: Sequence[str], metrics: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        head, *body = (" & ".join(row) + r" \\" for row in ([*labels, *(TITLES[each] for each in metrics)], *rows))
        opening = rf"\begin{{tabular}}{{{'l' * len(labels)}{'r' * len(metrics)}}}"
        return [opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]

    named = [(escape_latex(printable(system.name)), system) for system in evaluation.systems]
    six = [
        [name, group, *(cell(system, (group, metric)) for metric in METRICS)]
        for name, system in named
        for group in GROUPS
    ]
    others = [[name, *(cell(system, measure) for measure in OTHER_MEASURES)] for name, system in named]
    return "\n".join(
        [
            f"% {scope(evaluation)}; {evaluation.signature}",
            *tabular(("System", "Group"), METRICS, six),
            "",
            *tabular(("System",), [metric for _, metric in OTHER_MEASURES], others),
        ]
    )


FORMATS: dict[str, Callable[[Evaluation], str]] = {"table": as_table, "json": as_json, "csv": as_csv, "latex": as_latex}
