"""Damage the sources of real papers, and count the pages that then get a wrong label.

    python -m benchmarks.mutations CORPUS... [--rounds N] [--seed S] [--show]

A page is damaged if it was kept and prints a block that the mutation touched, or if its result changed at all.
It comes out right only if its label equals, character for character, the label from the undamaged source.
"""

import argparse
import difflib
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.corpus import papers
from dataset_builder.align.pages import AlignedPage, align
from dataset_builder.document import Block, Document, Equation, Footnote, Math, Paragraph, Part, Table, Text
from dataset_builder.markup.writer import write
from dataset_builder.pdf.reading import open_pdf, read_print

Blocks = list[Block]
Mutation = Callable[[Blocks, int, random.Random], None]
"""Damages the block at an index, in place."""
_LINE = re.compile(r"(?<= )\S.{55,}?(?= )")


def is_running_text(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.part is Part.BODY and not block.floating


def lines_in(block: Block) -> list[int]:
    runs = enumerate(block.content) if is_running_text(block) else ()
    return [index for index, run in runs if isinstance(run, Text) and not run.generated and _LINE.search(run.text)]


def formulas_in(block: Block) -> list[int]:
    runs = enumerate(block.content) if is_running_text(block) else ()
    return [index for index, run in runs if isinstance(run, Math) and run.visible]


def numbers_in(block: Block) -> list[tuple[int, int]]:
    rows = enumerate(block.rows) if isinstance(block, Table) else ()
    cells = ((r, c, cell.content) for r, row in rows for c, cell in enumerate(row.cells))
    return [
        (r, c)
        for r, c, runs in cells
        if runs and isinstance(runs[0], Text) and not runs[0].generated and re.search(r"\d", runs[0].text)
    ]


def has_digit(block: Block) -> bool:
    return isinstance(block, Equation) and bool(re.search(r"\d", block.math.visible))


def spliced(items: tuple, index: int, *new: object) -> tuple:
    return (*items[:index], *new, *items[index + 1 :])


def other_digit(text: str, digit: str) -> str:
    return text.replace(digit, str((int(digit) + 1) % 10), 1)


def take_line(blocks: Blocks, index: int, rng: random.Random) -> str:
    block = blocks[index]
    at = rng.choice(lines_in(block))
    run = block.content[at]
    line = rng.choice(list(_LINE.finditer(run.text)))
    shorter = replace(run, text=run.text[: line.start()] + run.text[line.end() + 1 :])
    blocks[index] = replace(block, content=spliced(block.content, at, shorter))
    return line[0]


def drop_line(blocks: Blocks, index: int, rng: random.Random) -> None:
    take_line(blocks, index, rng)


def move_line(blocks: Blocks, index: int, rng: random.Random) -> None:
    line = take_line(blocks, index, rng)
    target = elsewhere(blocks, index, rng)
    blocks[target] = replace(blocks[target], content=(*blocks[target].content, Text(f" {line}")))


def elsewhere(blocks: Blocks, index: int, rng: random.Random) -> int:
    """A paragraph of running text up to a few pages away."""
    others = sorted((i for i, block in enumerate(blocks) if is_running_text(block)), key=lambda i: abs(i - index))
    return rng.choice(others[2:16] or others)


def drop_block(blocks: Blocks, index: int, _: random.Random) -> None:
    del blocks[index]


def move_block(blocks: Blocks, index: int, rng: random.Random) -> None:
    block = blocks.pop(index)
    blocks.insert(elsewhere(blocks, index, rng) + 1, block)


def drop_inline_formula(blocks: Blocks, index: int, rng: random.Random) -> None:
    block = blocks[index]
    blocks[index] = replace(block, content=spliced(block.content, rng.choice(formulas_in(block))))


def change_formula(blocks: Blocks, index: int, rng: random.Random) -> None:
    math = blocks[index].math
    digit = rng.choice(re.findall(r"\d", math.visible))
    blocks[index] = replace(blocks[index], math=Math(other_digit(math.tex, digit), other_digit(math.visible, digit)))


def drop_row(blocks: Blocks, index: int, rng: random.Random) -> None:
    table = blocks[index]
    filled = [at for at, row in enumerate(table.rows) if any(cell.content for cell in row.cells)]
    blocks[index] = replace(table, rows=spliced(table.rows, rng.choice(filled)))


def move_row(blocks: Blocks, index: int, rng: random.Random) -> None:
    rows = list(blocks[index].rows)
    source, target = rng.sample(range(len(rows)), 2)
    rows.insert(target, rows.pop(source))
    blocks[index] = replace(blocks[index], rows=tuple(rows))


def change_cell(blocks: Blocks, index: int, rng: random.Random) -> None:
    table = blocks[index]
    r, c = rng.choice(numbers_in(table))
    row, cell = table.rows[r], table.rows[r].cells[c]
    run = cell.content[0]
    run = replace(run, text=other_digit(run.text, rng.choice(re.findall(r"\d", run.text))))
    row = replace(row, cells=spliced(row.cells, c, replace(cell, content=spliced(cell.content, 0, run))))
    blocks[index] = replace(table, rows=spliced(table.rows, r, row))


def is_caption(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.caption


def swap_captions(blocks: Blocks, index: int, rng: random.Random) -> None:
    own = blocks[index]
    if others := [i for i, block in enumerate(blocks) if is_caption(block) and block.floating != own.floating]:
        other = rng.choice(others)
        blocks[index], blocks[other] = (
            replace(own, content=blocks[other].content),
            replace(blocks[other], content=own.content),
        )


def is_a(kind: type, block: Block) -> bool:
    return isinstance(block, kind)


def has_rows(block: Block) -> bool:
    return isinstance(block, Table) and len(block.rows) > 2


MUTATIONS: dict[str, tuple[Callable[[Block], object], Mutation]] = {
    "drop a line": (lines_in, drop_line),
    "move a line": (lines_in, move_line),
    "drop a display formula": (partial(is_a, Equation), drop_block),
    "move a display formula": (partial(is_a, Equation), move_block),
    "change a formula's digit": (has_digit, change_formula),
    "drop an inline formula": (formulas_in, drop_inline_formula),
    "drop a table": (partial(is_a, Table), drop_block),
    "drop a table row": (has_rows, drop_row),
    "move a table row": (has_rows, move_row),
    "change a cell's value": (numbers_in, change_cell),
    "drop a caption": (is_caption, drop_block),
    "swap two captions": (is_caption, swap_captions),
    "drop a footnote": (partial(is_a, Footnote), drop_block),
    "move a footnote": (partial(is_a, Footnote), move_block),
}


def label(page: AlignedPage) -> str | None:
    return None if page.faults else write([piece.block for piece in page.pieces])


def try_paper(pdf: Path, document: Document, arguments: argparse.Namespace, tally: dict[str, Counter[str]]) -> None:
    with open_pdf(pdf.read_bytes(), pdf.name) as opened:
        printed = read_print(opened)
    pages = align(document, printed, pdf.name)
    labels = list(map(label, pages))
    pages_of: dict[int, set[int]] = defaultdict(set)
    for number, page in enumerate(pages):
        for piece in page.pieces if labels[number] else ():
            if piece.unit:
                pages_of[id(piece.unit.block)].add(number)
    for name, (applies, mutate) in MUTATIONS.items():
        rng = random.Random(f"{arguments.seed} {pdf.stem} {name}")
        targets = [index for index, block in enumerate(document.blocks) if id(block) in pages_of and applies(block)]
        for index in rng.sample(targets, min(arguments.rounds, len(targets))):
            blocks = list(document.blocks)
            mutate(blocks, index, rng)
            after = list(map(label, align(replace(document, blocks=tuple(blocks)), printed, pdf.name)))
            for number, (old, new) in enumerate(zip(labels, after, strict=True)):
                if old is None or (new == old and number not in pages_of[id(document.blocks[index])]):
                    continue
                outcome = "rejected" if new is None else "right" if new == old else "wrong"
                tally[name][outcome] += 1
                if new and outcome == "wrong" and arguments.show:
                    print(f"{name}: {pdf.stem} page {number + 1}: {first_difference(old, new)}")


def first_difference(old: str, new: str) -> str:
    a, b = old.split(" "), new.split(" ")
    _, i, j, k, m = next(op for op in difflib.SequenceMatcher(None, a, b).get_opcodes() if op[0] != "equal")
    return f"{' '.join(a[max(i - 2, 0) : j + 2])[:110]!r} became {' '.join(b[max(k - 2, 0) : m + 2])[:110]!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3, help="mutations of each kind in each paper")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print how each wrong label differs")
    arguments = parser.parse_args()
    tally: dict[str, Counter[str]] = {name: Counter() for name in MUTATIONS}
    for pdf, document in papers(arguments.corpus):
        try_paper(pdf, document, arguments, tally)
    tally["all"] = total = sum(tally.values(), Counter())
    print("| Mutation | Damaged pages | Rejected | Right | Wrong |\n|---|---|---|---|---|")
    for name, counts in tally.items():
        print(f"| {name} | {counts.total()} | {counts['rejected']} | {counts['right']} | {counts['wrong']} |")
    print(f"\nRejected or right: {1 - total['wrong'] / total.total():.2%}")


if __name__ == "__main__":
    main()
