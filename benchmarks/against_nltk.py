"""Compare the `nougat` protocol's figures and speed with plain NLTK's, on pages of datasets with seeded damage.

python -m benchmarks.against_nltk DATASET... [--pages 200] [--timed 3] [--pypy pypy3]

NLTK's edit distance takes over an hour on 200 pages. With --pypy, the same code gives the distances in minutes.
"""

import argparse
import inspect
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from benchmarks.plain_nltk import damaged, nltk_metrics
from dataset_builder.dataset import Dataset
from evaluation.measures import GROUPS, METRICS, Settings
from evaluation.metrics import stem
from evaluation.modalities import nougat_groups, read_content
from evaluation.scoring import score_groups, score_page

NOUGAT = Settings(protocol="nougat")
TOLERANCE = 1e-9
_Pair = tuple[str, str]

distance = import_module("nltk.metrics.distance")
# NLTK refuses strings as long as a page unless it is told to expect them.
distance.MAX_DISTANCE_INPUT_LEN = sys.maxsize  # type: ignore[attr-defined]


def six_metrics(prediction: str, reference: str) -> dict[tuple[str, str], float]:
    return score_groups(nougat_groups(prediction), nougat_groups(reference), NOUGAT)


def six_fair_metrics(prediction: str, reference: str) -> dict[tuple[str, str], float]:
    return score_groups(read_content(prediction).groups, read_content(reference).groups, Settings())


def counted_groups(prediction: str, reference: str) -> dict[str, _Pair]:
    predicted, wanted = nougat_groups(prediction), nougat_groups(reference)
    return {
        each: (predicted[each], wanted[each]) for each in GROUPS if min(len(predicted[each]), len(wanted[each])) >= 4
    }


def plain_nltk(prediction: str, reference: str) -> list[dict[str, float]]:
    return [nltk_metrics(*pair) for pair in counted_groups(prediction, reference).values()]


def print_speed(name: str, score: Callable[[str, str], object], pages: Sequence[_Pair]) -> None:
    stem.cache_clear()
    start = time.process_time()
    for page in pages:
        score(*page)
    speed, length = len(pages) / (time.process_time() - start), sum(len(page[1]) for page in pages) / len(pages)
    print(f"{name}: {speed:.3g} pages per CPU-second ({len(pages)} pages of {length:,.0f} characters)", flush=True)


def distances_by_pypy(pypy: str, pairs: Sequence[_Pair]) -> dict[_Pair, int]:
    """NLTK's module, without the imports that edit distance does not need."""
    program = re.sub(r"(?m)^from nltk\b.*$", "", inspect.getsource(distance)).partition("if __name__")[0]
    program += "import json, sys\nMAX_DISTANCE_INPUT_LEN = sys.maxsize\n"
    program += "print([edit_distance(*pair) for pair in json.load(sys.stdin)])"
    output = subprocess.check_output([pypy, "-c", program], input=json.dumps(pairs), text=True)
    return dict(zip(pairs, json.loads(output), strict=True))


def largest_differences(pages: Sequence[_Pair], pypy: str | None) -> dict[str, float]:
    pairs = list({pair for page in pages for pair in counted_groups(*page).values()})
    known = distances_by_pypy(pypy, pairs) if pypy else {pair: distance.edit_distance(*pair) for pair in pairs}
    largest, compared = dict.fromkeys(METRICS, 0.0), 0
    for page in pages:
        ours = six_metrics(*page)
        for group, pair in counted_groups(*page).items():
            compared += 1
            for metric, value in nltk_metrics(*pair, lambda one, other: known[one, other]).items():
                largest[metric] = max(largest[metric], abs(ours[group, metric] - value))
    print(f"Largest difference from NLTK on {len(pages)} pages, {compared} pairs of texts in all groups:")
    return largest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--timed", type=int, default=3, help="pages of typical length on which to time plain NLTK")
    parser.add_argument("--pypy", help="a PyPy interpreter")
    parser.add_argument("--speed-only", action="store_true")
    arguments = parser.parse_args()
    labels = sorted(pair.markdown for path in arguments.datasets for pair in Dataset(path))
    pages = [
        (damaged(label, seed), label) for seed, label in enumerate(random.Random(0).sample(labels, arguments.pages))
    ]
    print_speed("Six metrics, four groups, nougat protocol", six_metrics, pages)
    print_speed("Six metrics, four groups, fair protocol", six_fair_metrics, pages)
    print_speed("Every measure, fair protocol", score_page, pages)
    mean_length = sum(len(reference) for _, reference in pages) / len(pages)
    typical = sorted(pages, key=lambda page: abs(len(page[1]) - mean_length))[: arguments.timed]
    print_speed("Plain NLTK, six metrics, four groups", plain_nltk, typical)
    if not arguments.speed_only:
        largest = largest_differences(pages, arguments.pypy)
        print(", ".join(f"{metric} {value:.1e}" for metric, value in largest.items()))
        sys.exit(max(largest.values()) > TOLERANCE)


if __name__ == "__main__":
    main()
