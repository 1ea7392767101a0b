"""Typeset papers in four scripts with each producer, build them, and compare every label with the one it should be.

python -m benchmarks.scripts FOLDER [--set 1|2|3] [--only hi-xelatex ...] [--damage N] [--show]

FOLDER keeps the sources and PDFs, so a second run typesets nothing, and `torrone build FOLDER` can read it.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.chromium import open_browser
from benchmarks.scripts.papers import DAMAGES, Author, Paper, damaged, read_words, translated_words
from benchmarks.scripts.producers import Layout, print_with_chromium, print_with_tex
from dataset_builder.align.pages import align
from dataset_builder.errors import PaperError
from dataset_builder.pdf.printed import Print
from dataset_builder.pdf.reading import open_pdf, read_print
from dataset_builder.pipeline import page_result
from dataset_builder.readers.jats import read_jats
from dataset_builder.results import PageResult

_FONTS = {
    1: {"hi": "Noto Serif Devanagari", "zh": "AR PL SungtiL GB", "ru": "Noto Serif", "ar": "Amiri"},
    2: {"hi": "Lohit Devanagari", "zh": "WenQuanYi Micro Hei", "ru": "DejaVu Sans", "ar": "Scheherazade"},
    3: {"hi": "Annapurna SIL", "zh": "Noto Serif CJK SC", "ru": "Liberation Serif", "ar": "DejaVu Sans"},
}
_LAYOUTS = {1: {}, 2: {"columns": 2, "justified": False, "points": 10}, 3: {"columns": 2}}
_PAGES = 6


def jobs(number: int) -> Iterator[tuple[str, str, Layout]]:
    for language, font in _FONTS[number].items():
        for producer in ("chromium", "xelatex", "lualatex", *["pdflatex"] * (language == "ru")):
            yield language, producer, Layout(font, **_LAYOUTS[number])


def typeset(paper: Paper, layout: Layout, producer: str) -> bytes:
    if producer != "chromium":
        return print_with_tex(paper, layout, producer)
    with open_browser() as browser:
        return print_with_chromium(paper, layout, browser)


def results(paper: Paper, printed: Print) -> list[PageResult]:
    pages = align(read_jats(paper.jats(), "paper.xml")[0], printed, "paper.pdf")
    return [page_result(index, page, printed, printed.pages[index].size, None) for index, page in enumerate(pages)]


def verdict(result: PageResult, label: str, *, show: str | None) -> str:
    outcome = "rejected" if result.reason else "right" if result.markdown == label else "wrong"
    if show and outcome == "wrong":
        changes = Levenshtein.opcodes(label, result.markdown)
        spots = [(max(c.src_start - 8, 0), max(c.dest_start - 8, 0)) for c in changes if c.tag != "equal"]
        excerpts = (f"{label[a : a + 20]!r} became {result.markdown[b : b + 20]!r};" for a, b in spots[:3])
        print(f"{show} page {result.page}:", *excerpts)
    elif show and result.reason:
        print(
            f"{show} page {result.page}:",
            *(f"{m.reason.value} {m.source!r} {m.printed!r}" for m in result.mismatches[:3]),
        )
    return outcome


def measure(name: str, paper: Paper, printed: Print, options: argparse.Namespace) -> Counter[str]:
    labels = paper.labels()
    found = results(paper, printed)
    tally = Counter(verdict(*pair, show=name if options.show else None) for pair in zip(found, labels, strict=True))
    rng = random.Random(name)
    for kind in DAMAGES * options.damage:
        for before, after, label in zip(found, results(damaged(paper, kind, rng), printed), labels, strict=True):
            if before.markdown == label and not before.reason:
                shown = f"{name}, {kind}," if options.show and not after.reason else None
                tally[f"damaged, {verdict(after, label, show=shown)}"] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", type=int, choices=sorted(_FONTS), default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of the papers to take")
    parser.add_argument("--damage", type=int, default=0, help="rounds of each kind of damage to every page's source")
    parser.add_argument("--show", action="store_true", help="print why a page is rejected or wrong")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    tallies: dict[str, Counter[str]] = {}
    for language, producer, layout in jobs(options.set):
        name = f"{language}-{producer}-{options.set}"
        if not any(part in name for part in options.only):
            continue
        words = translated_words(language) if options.set == 3 else read_words(language, options.set)
        paper = Author(language, words, name).paper(_PAGES, 3 if language == "ru" else 4)
        pdf = options.folder / f"{name}.pdf"
        if not pdf.exists():
            pdf.with_suffix(".xml").write_bytes(paper.jats())
            pdf.write_bytes(typeset(paper, layout, producer))
        try:
            with open_pdf(pdf.read_bytes(), name) as opened:
                tallies[name] = measure(name, paper, read_print(opened), options)
        except PaperError as error:
            print(error)
            tallies[name] = Counter(rejected=_PAGES)
    tallies["all"] = sum(tallies.values(), Counter())
    columns = ["right", "wrong", "rejected"]
    columns += [f"damaged, {column}" for column in columns if options.damage]
    print(f"| Paper | {' | '.join(map(str.capitalize, columns))} |\n|---{'|---' * len(columns)}|")
    for name, tally in tallies.items():
        print(f"| {name} | {' | '.join(str(tally[column]) for column in columns)} |")


if __name__ == "__main__":
    main()
