"""Align scanned papers through Tesseract, then damage their sources and count the pages that get a wrong label.

    python -m benchmarks.scanned_papers FOLDER... [--rounds N] [--seed S] [--show]

A folder holds what `benchmarks/rasterise.py` makes. The damage and its outcomes are those of `benchmarks.mutations`,
and single words and digits are damaged as well, since it is there that OCR must be forgiven.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import mutations
from benchmarks.corpus import papers
from benchmarks.mutations import Blocks, first_difference, is_running_text, label, other_digit, spliced
from dataset_builder.align.pages import align
from dataset_builder.document import Block, Document, Equation, Text
from dataset_builder.markup.tex import read_tex
from dataset_builder.ocr.pages import recognise
from dataset_builder.ocr.tesseract import Tesseract
from dataset_builder.pdf.printed import Print
from dataset_builder.pdf.reading import open_pdf, read_print

_WORD = re.compile(r"(?<= )[a-z]+(?= )")
_DIGIT = re.compile(r"\d")


def runs_with(pattern: re.Pattern[str], block: Block) -> list[int]:
    runs = enumerate(block.content) if is_running_text(block) else ()
    return [index for index, run in runs if isinstance(run, Text) and not run.style and pattern.search(run.text)]


def rewriting(pattern: re.Pattern[str], new: Callable[[str, str], str]) -> tuple[Callable, mutations.Mutation]:
    """`new` gets a match of the pattern and another word of its run."""

    def mutate(blocks: Blocks, index: int, rng: random.Random) -> None:
        block = blocks[index]
        run = block.content[at := rng.choice(runs_with(pattern, block))]
        match = rng.choice(list(pattern.finditer(run.text)))
        other = rng.choice(sorted({"not", *_WORD.findall(run.text)} - {match[0]}) or ["all"])
        text = run.text[: match.start()] + new(match[0], other) + run.text[match.end() :]
        blocks[index] = replace(block, content=spliced(block.content, at, replace(run, text=text)))

    return partial(runs_with, pattern), mutate


def add_term(blocks: Blocks, index: int, _: random.Random) -> None:
    blocks[index] = replace(blocks[index], math=read_tex(blocks[index].math.tex + "+g(x,y)", display=True).math)


MUTATIONS = {
    "drop a word": rewriting(_WORD, lambda *_: ""),
    "add a word": rewriting(_WORD, lambda word, other: f"{word} {other}"),
    "change a word": rewriting(_WORD, lambda _, other: other),
    "change a word's ending": rewriting(_WORD, lambda word, _: word[:-1] if word[1:].endswith("s") else f"{word}s"),
    "change a digit in prose": rewriting(_DIGIT, lambda digit, _: other_digit(digit, digit)),
    "drop a paragraph": (is_running_text, mutations.drop_block),
    "add a term to a display formula": (partial(mutations.is_a, Equation), add_term),
    **mutations.MUTATIONS,
}


def read_scan(pdf: Path) -> Print:
    with open_pdf(pdf.read_bytes(), pdf.name) as opened:
        return read_print(opened).with_scans(recognise(opened, range(len(opened)), Tesseract("a", pdf.name)))


def try_paper(name: str, document: Document, printed: Print, arguments: argparse.Namespace) -> Counter[tuple[str, str]]:
    pages = align(document, printed, name)
    labels = list(map(label, pages))
    print(f"{name}: {sum(text is not None for text in labels)} of {len(labels)} pages kept")
    pages_of: dict[int, set[int]] = defaultdict(set)
    for number, page in enumerate(pages):
        for unit in (piece.unit for piece in page.pieces if piece.unit and labels[number]):
            pages_of[id(unit.block)].add(number)
    tally: Counter[tuple[str, str]] = Counter()
    for kind, (applies, mutate) in MUTATIONS.items():
        rng = random.Random(f"{arguments.seed} {name} {kind}")
        targets = [i for i, block in enumerate(document.blocks) if len(pages_of[id(block)]) == 1 and applies(block)]
        for index in rng.sample(targets, min(arguments.rounds, len(targets))):
            blocks = list(document.blocks)
            mutate(blocks, index, rng)
            after = map(label, align(replace(document, blocks=tuple(blocks)), printed, name))
            changed = [(old, new) for old, new in zip(labels, after, strict=True) if old and new != old]
            wrong = [(old, new) for old, new in changed if new]
            tally[kind, "wrong" if wrong else "rejected" if changed else "right"] += 1
            for old, new in wrong if arguments.show else ():
                print(f"  {kind}: {first_difference(old, new)}")
    return tally


def print_table(tally: Counter[tuple[str, str]]) -> None:
    print("\n| Damage | Rejected | Label unchanged | Wrong label |\n|---|---|---|---|")
    for kind in MUTATIONS:
        print(f"| {kind} | {tally[kind, 'rejected']} | {tally[kind, 'right']} | {tally[kind, 'wrong']} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3, help="mutations of each kind in each paper")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print how each wrong label differs")
    arguments = parser.parse_args()
    tallies = (try_paper(pdf.stem, document, read_scan(pdf), arguments) for pdf, document in papers(arguments.folders))
    print_table(sum(tallies, Counter()))


if __name__ == "__main__":
    main()
