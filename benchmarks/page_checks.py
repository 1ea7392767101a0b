"""Try the checks on a model's output against a dataset's labels, whole and with faults planted in them.

python -m benchmarks.page_checks DATASET
"""

import argparse
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, groupby, islice
from pathlib import Path

from dataset_builder.dataset import Dataset
from dataset_builder.pdf.reading import open_pdf
from model.coverage import coverage
from model.dialects.repair import repair
from model.repetition import LoopWatch
from model.settings import DEFAULT_MODEL


def tokens_until_stopped(pieces: Iterable[str], peaks: Iterable[float]) -> int | None:
    watch = LoopWatch()
    return next((count for count, step in enumerate(zip(pieces, peaks, strict=False), 1) if watch.add(*step)), None)


def is_stopped_in_time(pieces: Sequence[str], period: int, rng: random.Random) -> bool:
    """Repeat a stretch of the label for ever. Time counts from its first round, and the logits give no help."""
    start = rng.randrange(len(pieces) - period + 1)
    looping = chain(pieces[:start], islice(cycle(pieces[start : start + period]), max(400, 4 * period)))
    stopped = tokens_until_stopped(looping, iter(lambda: rng.uniform(0, 40), None))
    return stopped is not None and stopped > start


def check_loops(name: str, labels: Sequence[Sequence[str]], rounds: int, rng: random.Random) -> None:
    # Constant logits are the worst case: the variance signal then says "loop" all the time.
    flagged = sum(tokens_until_stopped(pieces, cycle([20.0])) is not None for pieces in labels)
    periods = list(range(1, 301)) * rounds
    stopped = sum(
        is_stopped_in_time(rng.choice([each for each in labels if len(each) >= period]), period, rng)
        for period in periods
    )
    print(f"loops, {name}: {flagged} of {len(labels)} labels flagged; {stopped} of {len(periods)} stopped in time")


def labels_and_text_layers(dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    for doc, pairs in groupby(dataset, key=lambda pair: pair.doc):
        with open_pdf(dataset.pdf(doc), doc) as pdf:
            for pair in pairs:
                yield f"{doc}-{pair.page}", pair.markdown, pdf[pair.page - 1].get_textpage().get_text_bounded()


def check_coverage(dataset: Dataset) -> None:
    pages = list(labels_and_text_layers(dataset))
    alarms = [name for name, label, text_layer in pages if coverage(label, text_layer).is_poor]
    halves = sum(coverage(label[: len(label) // 2], text_layer).is_poor for _, label, text_layer in pages)
    print(f"text layer: {len(alarms)} of {len(pages)} labels flagged {alarms}; {halves} flagged when cut in half")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="whose tokenizer to use")
    parser.add_argument("--rounds", type=int, default=3, help="loops planted for each period from 1 to 300")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    from tokenizers import Tokenizer

    from model.families.checkpoint import find_checkpoint

    dataset, rng = Dataset(options.dataset), random.Random(options.seed)
    labels = [pair.markdown for pair in dataset]
    print(f"repair: {sum(repair(label) != label for label in labels)} of {len(labels)} labels changed")
    check_coverage(dataset)
    tokenizer = Tokenizer.from_file(str(find_checkpoint(options.model) / "tokenizer.json"))
    pieces = [[tokenizer.decode([token]) for token in tokenizer.encode(label).ids] for label in labels]
    check_loops(options.model, pieces, options.rounds, rng)
    check_loops("a token for each character", labels, options.rounds, rng)


if __name__ == "__main__":
    main()
