"""An HTML report of each system's worst pages, with the differences marked."""

import re
from os import PathLike
from pathlib import Path

from markupsafe import Markup
from PIL import Image
from rapidfuzz.distance import Indel

from dataset_builder.report.cards import card, image_column, label_column, notice_column
from dataset_builder.report.sheet import Mark, Sheet
from dataset_builder.report.site import INDEX, Catalogue, Overview, Site, open_site
from evaluation.evaluate import Evaluation, ScoredPage, SystemResult
from evaluation.formats import OTHER_MEASURES, TITLES, bounds, figure, scope
from evaluation.measures import FAILURES, FORMULA, GROUPS, METRICS, TEDS, Measure
from evaluation.modalities import read_content

_RANKED_BY = ("all", "edit_distance")
_LONGEST_SHOWN = 200_000
_WORD = re.compile(r"\w+|\S")


def write_report(evaluation: Evaluation, output: str | PathLike[str], worst: int = 100) -> Path:
    """Write into a new or empty folder, or over an earlier report. Returns the file to open."""
    chosen = [sorted(system.pages, key=_badness, reverse=True)[:worst] for system in evaluation.systems]
    with open_site(Path(output)) as site:
        for group, (system, pages) in enumerate(zip(evaluation.systems, chosen, strict=True)):
            site.add_cards(group, [_card(system, page, _image(site, group, n, page)) for n, page in enumerate(pages)])
        filters = {
            "system": [system.name for system, pages in zip(evaluation.systems, chosen, strict=True) for _ in pages],
            "status": [_status(page) for pages in chosen for page in pages],
            "document": [page.reference.doc for pages in chosen for page in pages],
        }
        summary = f"The worst {len(chosen[0]):,} of {scope(evaluation)}, by edit distance. {evaluation.signature}"
        counts, warnings = [len(pages) for pages in chosen], list(evaluation.warnings())
        site.finish(Catalogue("Evaluation", summary, _overviews(evaluation), counts, filters, warnings))
    return Path(output) / INDEX


def _badness(page: ScoredPage) -> float:
    """A page that the protocol skips is shown first if the converter failed on it."""
    return page.scores.get(_RANKED_BY, float(_status(page) in FAILURES))


def _status(page: ScoredPage) -> str:
    return next((failure for failure in FAILURES if page.scores["failures", failure]), "converted")


def _overviews(evaluation: Evaluation) -> list[Overview]:
    def cell(system: SystemResult, measure: Measure) -> str:
        estimate = system.scores.get(measure)
        return f"{figure(measure, estimate.mean)} {bounds(measure, estimate.interval)}" if estimate else ""

    six = [
        [system.name, group, *(cell(system, (group, metric)) for metric in METRICS)]
        for system in evaluation.systems
        for group in GROUPS
    ]
    others = [[system.name, *(cell(system, measure) for measure in OTHER_MEASURES)] for system in evaluation.systems]
    return [
        Overview("Scores, with 95% intervals", ["System", "Group", *(TITLES[each] for each in METRICS)], six, "system"),
        Overview("Structure and failures", ["System", *(TITLES[each] for _, each in OTHER_MEASURES)], others, "system"),
    ]


def _image(site: Site, group: int, number: int, page: ScoredPage) -> list[Markup]:
    """The image's column, if the references have images."""
    if (path := page.reference.image) is None:
        return []
    try:
        with Image.open(path) as image:
            return [image_column(site.add_image(group, number, path), image.size)]
    except OSError:
        return [notice_column(f"No image: {path.name} is missing from the dataset, or damaged.")]


def _card(system: SystemResult, page: ScoredPage, image: list[Markup]) -> str:
    texts = [(item.markup if item else "")[:_LONGEST_SHOWN] for item in (page.reference, page.prediction)]
    rendered = _compared(*(Sheet().add_markup(read_content(text).groups["all"]) for text in texts))
    verbatim = _compared(*(Sheet().add_verbatim(text) for text in texts))
    headings = (
        heading + (f", first {_LONGEST_SHOWN:,} characters" if len(text) == _LONGEST_SHOWN else "")
        for heading, text in zip(("Reference", f"Prediction of {system.name}"), texts, strict=True)
    )
    facts = " · ".join(
        f"{TITLES[measure[1]]} {figure(measure, page.scores[measure])}"
        for measure in (_RANKED_BY, ("all", "f1"), FORMULA, TEDS)
        if measure in page.scores
    )
    reference, status = page.reference, _status(page)
    title = reference.doc if reference.page is None else f"{reference.doc}, page {reference.page}"
    return card(
        title,
        status,
        facts,
        [*image, *map(label_column, headings, rendered, verbatim, strict=True)],
        failed=status in FAILURES,
    )


def _compared(reference: Sheet, prediction: Sheet) -> tuple[Markup, Markup]:
    """Each with the words marked that the other lacks."""
    wanted, predicted = (list(_WORD.finditer(sheet.text)) for sheet in (reference, prediction))
    missed, wrong = [], []
    for edit in Indel.opcodes([word[0] for word in wanted], [word[0] for word in predicted]):
        if edit.tag == "delete":
            missed.append(Mark(wanted[edit.src_start].start(), wanted[edit.src_end - 1].end(), "missed"))
        elif edit.tag == "insert":
            wrong.append(Mark(predicted[edit.dest_start].start(), predicted[edit.dest_end - 1].end(), "wrong"))
    return reference.html(missed), prediction.html(wrong)
