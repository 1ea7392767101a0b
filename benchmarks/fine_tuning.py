"""Fine-tune the default model on pages with maths, and score it before and after on pages of other papers.

python -m benchmarks.fine_tuning DATASET FOLDER [--epochs N]

The papers that have maths are put in the order of a hash of their names, and the first five are held out. Pages are
rendered from the PDFs, as `torrone convert paper.pdf` renders them. FOLDER keeps all work, so a second run goes on.
"""

import argparse
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from dataset_builder.dataset import Dataset, Pair
from dataset_builder.store.layout import digest, file_name
from evaluation.evaluate import evaluate
from evaluation.formats import FORMATS
from evaluation.inputs import Item, Texts, read_texts
from model.convert import convert
from model.inputs.files import read_page
from model.settings import DEFAULT_MODEL, Checks
from model.training.config import read_settings
from model.training.train import train

CONFIG = Path(__file__).parents[1] / "examples" / "training" / "lora-cpu.toml"
HELD_OUT_PAPERS, TRAINING_PAGES, SCORED_PAGES, DPI, MAX_TOKENS = 5, 28, 10, 144, 2500
LONGEST_SCORED = 4500
"""In characters, to bound the time on a CPU."""
_INLINE_FORMULA = re.compile(r"\\\((?!\{\}[\^_])")


def choose(dataset: Dataset) -> tuple[list[Pair], list[Pair]]:
    """The pages to train on, with at least 3 inline formulas, and those to score, with at least 8."""
    formulas = {pair: len(_INLINE_FORMULA.findall(pair.markdown)) for pair in dataset}
    shuffled = sorted(formulas, key=lambda pair: digest(f"{pair.doc}/{pair.page}"))
    scorable = [pair for pair in shuffled if formulas[pair] >= 8 and len(pair.markdown) <= LONGEST_SCORED]
    held_out = sorted({pair.doc for pair in scorable}, key=digest)[:HELD_OUT_PAPERS]
    richest_first = sorted(shuffled, key=lambda pair: -formulas[pair])
    training = _in_turn(pair for pair in richest_first if formulas[pair] >= 3 and pair.doc not in held_out)
    return training[:TRAINING_PAGES], _in_turn(pair for pair in scorable if pair.doc in held_out)[:SCORED_PAGES]


def _in_turn(pairs: Iterable[Pair]) -> list[Pair]:
    """The first page of each paper, then the second, and so on."""
    papers = defaultdict(list)
    for pair in pairs:
        papers[pair.doc].append(pair)
    return [pair for turn in zip_longest(*(papers[doc] for doc in sorted(papers, key=digest))) for pair in turn if pair]


def render(dataset: Dataset, pairs: Sequence[Pair], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for pair in pairs:
        name, pdf = f"{file_name(pair.doc)}-{pair.page}", folder.parent / "paper.pdf"
        if not (label := folder / f"{name}.mmd").exists():
            pdf.write_bytes(dataset.pdf(pair.doc))
            read_page(pdf, pair.doc, pair.page, DPI).image.save(folder / f"{name}.png", compress_level=1)
            label.write_text(pair.markdown, encoding="utf-8")
    return folder


def predictions(name: str, model: str | Path, pages: Path) -> Texts:
    output = pages.parent / name
    convert([pages], output, model=model, checks=Checks(max_tokens=MAX_TOKENS))
    rows = read_texts(output / "predictions.jsonl").items
    print(f"{name}: {dict(Counter(row.status for row in rows))}")
    named = ((*row.doc.rpartition("-"), row) for row in rows)
    return Texts(name, [Item(doc, int(page), row.markup, row.status) for doc, _, page, row in named])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=float, help="in all; more than before extend the run")
    options = parser.parse_args()
    dataset, run = Dataset(options.dataset), options.folder / "run"
    training, scored = choose(dataset)
    for name, pairs in (("Training", training), ("Scoring", scored)):
        print(f"{name}: {dict(Counter(pair.doc for pair in pairs))}")
    pages, began = render(dataset, training, options.folder / "train"), time.process_time()
    settings = read_settings(CONFIG) | ({"epochs": options.epochs} if options.epochs else {})
    train([pages], run, settings, report=lambda line: print(line, flush=True))
    print(f"{(time.process_time() - began) / 60:.1f} minutes of CPU time")
    pages = render(dataset, scored, options.folder / "test")
    systems = [predictions("before", DEFAULT_MODEL, pages), predictions("after", run, pages)]
    print(FORMATS["table"](evaluate(systems, pages)))


if __name__ == "__main__":
    main()
