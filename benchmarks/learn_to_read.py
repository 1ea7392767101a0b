"""Teach `tiny` to read from scratch, on small pages of random words that `torrone build` has paired.

python -m benchmarks.learn_to_read FOLDER [--plot FILE.png]

FOLDER keeps all work, so a second run goes on. The plot needs matplotlib.
"""

import argparse
import random
import string
import textwrap
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.synthetic import SyntheticPaper
from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from evaluation.evaluate import evaluate
from evaluation.inputs import Item, Texts, read_texts
from model.convert import convert
from model.settings import Checks
from model.training.config import read_settings
from model.training.train import train
from model.training.validation import DECIDING_SCORE
from tests.typesetting import Page, pdf_of

CONFIG = Path(__file__).parents[1] / "examples" / "training" / "tiny.toml"
VOCABULARY, WORDS_ON_A_PAGE, PAGES_OF_A_DOCUMENT = 5000, 8, 100


def vocabularies() -> tuple[list[str], list[str]]:
    """Two that share no word. A word is 3 to 6 random letters."""
    rng, words = random.Random(0), {}
    while len(words) < 2 * VOCABULARY:
        words["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 6)))] = None
    return list(words)[:VOCABULARY], list(words)[VOCABULARY:]


def write_document(folder: Path, name: str, words: Sequence[str], pages: int = PAGES_OF_A_DOCUMENT) -> None:
    """LaTeXML's HTML beside a PDF, whose pages each have one paragraph in lines of up to 13 letters of Courier."""
    rng = random.Random(name)
    texts = [" ".join(rng.choices(words, k=WORDS_ON_A_PAGE)) for _ in range(pages)]
    sheets = [Page("/CropBox[56 568 196 730]") for _ in texts]
    for sheet, text in zip(sheets, texts, strict=True):
        for line in textwrap.wrap(text, 13):
            sheet.line(("C", line), size=14)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.pdf").write_bytes(pdf_of(*sheets))
    (folder / f"{name}.html").write_bytes(SyntheticPaper("", (tuple(texts),)).html())


def dataset(folder: Path, name: str, split: str, words: Sequence[str], documents: int) -> Path:
    if not (folder / name / f"{split}.jsonl").exists():
        for number in range(documents):
            write_document(sources := folder / "sources" / name, f"{name}-{number}", words)
        build(sources, folder / name, split=split, workers=1)
    return folder / name


def distances(run: Path, pages: Path) -> tuple[float, float]:
    """With each page's own image, and with the image of another page in its place."""
    convert([pages], output := run.parent / f"{pages.name}-read", model=run, checks=Checks(max_tokens=128))
    read = list(read_texts(output / "predictions.jsonl").items)
    random.Random(0).shuffle(read)
    # The model sees nothing but the image, so handing on the images is handing on what it wrote.
    others = [Item(item.doc, item.page, other.markup) for item, other in zip(read, read[1:] + read[:1], strict=True)]
    own, shuffled = evaluate([Texts("own", read), Texts("shuffled", others)], pages).systems
    return own.scores["all", "edit_distance"].mean, shuffled.scores["all", "edit_distance"].mean


def plot(history: Sequence[dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.8), dpi=100, layout="constrained")
    curves = (("loss", "Training loss", ""), (DECIDING_SCORE, "Edit distance on unseen pages", "o"))
    for axes, (name, title, marker) in zip(figure.subplots(1, 2), curves, strict=True):
        axes.plot(*zip(*((row["step"], row[name]) for row in history if name in row), strict=True), marker=marker)
        axes.set(title=title, xlabel="Step", xlim=0, ylim=0)
        axes.grid(alpha=0.3)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    folder, (known, unknown) = options.folder, vocabularies()
    training = dataset(folder, "train", "train", known, 250)
    validation = dataset(folder, "validation", "validation", known, 1)
    tests = [dataset(folder, "known-words", "test", known, 3), dataset(folder, "new-words", "test", unknown, 3)]
    began = time.process_time(), time.monotonic()

    def report(line: str) -> None:
        cpu, wall = (time.process_time() - began[0]) / 60, (time.monotonic() - began[1]) / 60
        print(f"{cpu:5.1f} min of CPU, {wall:5.1f} by the clock: {line}", flush=True)

    summary = train([training], folder / "run", read_settings(CONFIG), validation=[validation], report=report)
    for pages in tests:
        own, shuffled = distances(folder / "run", pages)
        print(f"{pages.name}, {len(Dataset(pages))} pages: edit distance {own:.3f}; on shuffled images {shuffled:.3f}")
    if options.plot:
        plot(summary.history, options.plot)


if __name__ == "__main__":
    main()
