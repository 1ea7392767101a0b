"""Convert held-out pages as `torrone convert` does, and score them as `torrone evaluate` does."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from accelerate import PartialState  # type: ignore[import-untyped]
from accelerate.utils import gather_object  # type: ignore[import-untyped]

from dataset_builder.errors import TorroneError
from evaluation.scoring import score_page
from model.inputs.files import Scan
from model.interface import PageModel
from model.pages import Page, convert_pages
from model.results import Status
from model.settings import Checks
from model.training.sources import Sample, Source

DECIDING_SCORE = "all/edit_distance"


def choose_pages(sources: Sequence[Source], count: int, seed: int, report: Callable[[str], None]) -> list[Sample]:
    """The same pages every time."""
    starts = np.cumsum([0, *map(len, sources)])
    chosen: list[Sample] = []
    for number in np.random.default_rng([seed, 3]).permutation(starts[-1]):
        if len(chosen) == count:
            break
        source = int(np.searchsorted(starts, number, side="right")) - 1
        try:
            sample = sources[source][int(number - starts[source])]
            sample.image()
        except TorroneError as error:
            report(f"Left out of validation: {error}")
        else:
            chosen.append(sample)
    return chosen


def validate(model: PageModel, samples: Sequence[Sample], max_tokens: int) -> dict[str, float]:
    """The mean of each measure, such as `math/bleu`. The processes of a run share the pages."""
    state = PartialState()
    mine = samples[state.process_index :: state.num_processes]
    pages = (Page("validation", number, Scan(sample.image())) for number, sample in enumerate(mine, 1))
    scored = [
        score_page(written.markdown, mine[page.number - 1].label, reported_loop=written.status is Status.LOOPING)
        for page, written in convert_pages(model, pages, Checks(max_tokens=max_tokens))
    ]
    values = defaultdict(list)
    for scores in gather_object(scored):
        for measure, value in scores.items():
            values["/".join(measure)].append(value)
    # Blank pages that were read as blank have no distance.
    return {DECIDING_SCORE: 0.0} | {name: fmean(each) for name, each in values.items()}
