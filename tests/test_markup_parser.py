"""Parsing what was written gives the same tree, and any text at all can be parsed.

Two trees that print alike write alike, so trees are compared in this normal form:

* White space is collapsed and has no style, and it does not matter where one run ends and the next begins.
* Raised or lowered text is the formula that it writes, without emphasis.
* An item with a marker other than `*` is a paragraph that starts with the marker.
* A heading that is bold throughout is not bold.
"""

import time
import timeit
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_builder.document import (
    Block,
    Cell,
    Equation,
    Footnote,
    Heading,
    Inline,
    Inlines,
    Listing,
    ListItem,
    Math,
    Paragraph,
    Row,
    Style,
    Table,
    Text,
)
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.markup.parser import parse
from dataset_builder.markup.scripts import script_tex
from dataset_builder.markup.writer import write

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
SCRIPTS = Style.RAISED | Style.LOWERED
TRICKY = [*"aab1é  *_`\\#>&%{}~^:.()[]†", "**", "```", "1. ", "(a) ", "Footnote 1: ", r"\(", r"\)", r"\[", r"\]"]
TRICKY += [r"\textbackslash{}", r"\hline", r"\\", r"\begin{table}", r"\end{tabular}", r"\multirow{2}{*}{a}"]

texts = st.lists(st.sampled_from(TRICKY), min_size=1, max_size=4).map("".join)
formulas = st.sampled_from(["x", "a_{1}*b_{2}", r"\begin{matrix}a&b\\(c)&d\end{matrix}", "{}^{2}", r"\{`\}"]).map(Math)
styles = st.sampled_from([0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 8, 9, 16]).map(Style)
runs = st.lists(st.builds(Text, texts, styles, st.booleans()) | formulas, min_size=1, max_size=6).map(tidy)
contents = runs.filter(bool)
depths = st.integers(0, 2)


@st.composite
def tables(draw: st.DrawFn) -> Table:
    columns = tuple(draw(st.lists(st.sampled_from(["l", "c|", "|r"]), min_size=2, max_size=3)))
    rules = st.sampled_from([(), ((1, len(columns)),), ((2, 2),), ((1, 1), (2, 2))])
    rows = []
    for rows_left in range(draw(st.integers(1, 2)), 0, -1):
        span = draw(st.integers(1, len(columns)))
        first = Cell(draw(runs), span, draw(st.integers(1, rows_left)), "c|" if span > 1 else None)
        rows.append(Row((first, *(Cell(draw(st.just(()) | runs)) for _ in columns[span:])), draw(rules)))
    return Table(columns, tuple(rows), draw(rules))


listing_lines = st.tuples(texts.map(Text), formulas) | st.tuples(texts.map(lambda text: Text(f"{text}`")))
blocks = st.one_of(
    st.builds(Paragraph, contents, depths, st.booleans(), st.booleans()),
    st.builds(Heading, st.integers(1, 6), contents),
    st.builds(ListItem, st.sampled_from(["*", "1.", "(a)", "ii.", "Step 1:"]), contents, depths),
    st.builds(Equation, formulas, st.sampled_from([None, "1", "*", "A_{1}"])),
    st.builds(Footnote, st.sampled_from(["1", "*", "†", ""]), contents),
    st.builds(Listing, st.lists(listing_lines, min_size=1, max_size=3).map(tuple)),
    tables(),
)


def characters(content: Inlines) -> Inlines:
    found: list[Inline] = []
    for run in tidy(
        Text(run.text, Style(_script(run) or run.style)) if isinstance(run, Text) else run for run in content
    ):
        if not isinstance(run, Text):
            found.append(run)
        elif _script(run) and run.text.strip():
            found += [Text(" ")] * run.text.startswith(" ")
            found.append(Math(script_tex(run.text.strip(), run.style)))
            found += [Text(" ")] * run.text.endswith(" ")
        else:
            found += (Text(character, Style.PLAIN if character == " " else run.style) for character in run.text)
    return tuple(found)


def _script(run: Text) -> Style:
    return run.style & SCRIPTS


def normal_form(block: Block) -> object:
    match block:
        case ListItem() if block.marker != "*":
            return Paragraph(characters((Text(f"{block.marker} "), *block.content)), block.depth)
        case Heading():
            content = characters(block.content)
            return block.level, [
                replace(run, style=run.style & ~Style.BOLD) if isinstance(run, Text) else run for run in content
            ]
        case Paragraph() | ListItem() | Footnote():
            return replace(block, content=characters(block.content))
        case Table():
            rows = [
                replace(row, cells=tuple(replace(cell, content=characters(cell.content)) for cell in row.cells))
                for row in block.rows
            ]
            return replace(block, rows=tuple(rows))
        case _:
            return block


@SEEDED
@given(st.lists(blocks, max_size=3))
def test_parsing_what_was_written_gives_the_same_tree(written: list[Block]) -> None:
    markup = write(written)
    parsed = parse(markup).blocks
    assert [normal_form(block) for block in parsed] == [normal_form(block) for block in written]
    assert write(parsed) == markup


@SEEDED
@given(st.lists(st.sampled_from([*TRICKY, "\n", "\n\n", r"\begin{tabular}", r"\tag{", r"\cline{1-"])).map("".join))
def test_malformed_markup_is_read_without_losing_words(markup: str) -> None:
    document = parse(f"{markup}\n\nlast words")
    assert "last words" in write(document.blocks)


def test_a_page_is_read_as_its_blocks() -> None:
    lines = "## 1 A", r"_Let \(x\) be_\({}^{\dagger}\)", "Footnote †: b", "  (a) c", r"\[y \tag{2}\]"
    markup = "\r\n\r\n".join(lines)
    assert parse(f"\ufeff{markup}").blocks == (
        Heading(2, (Text("1 A"),)),
        Paragraph((Text("Let ", Style.ITALIC), Math("x"), Text(" be", Style.ITALIC), Text("†", Style.RAISED))),
        Footnote("†", (Text("b"),)),
        ListItem("(a)", (Text("c"),), depth=1),
        Equation(Math("y"), "2"),
    )


def test_a_table_on_one_line_as_nougat_writes_it() -> None:
    table, caption = parse(
        r"\begin{table}\begin{tabular}{|l|p{2cm}|} \hline a & b \\ c & d \end{tabular}\end{table} T"
    ).blocks
    assert isinstance(table, Table)
    assert table.columns == ("|l|", "l|")
    assert [[plain_text(cell.content) for cell in row.cells] for row in table.rows] == [["a", "b"], ["c", "d"]]
    assert table.rows[0].rules_above == ((1, 2),)
    assert caption == Paragraph((Text("T"),))


@pytest.mark.parametrize("start", ["", r"\begin{tabular}{l}"])
@pytest.mark.parametrize("unit", [r"\(", r"\[ ", "**a ", "_a ", "` ``", "{", r"\hline a", "a\n", "\\begin{tabular}\n"])
def test_parsing_takes_linear_time(start: str, unit: str) -> None:
    def seconds(repeats: int) -> float:
        # timeit turns off the garbage collector, whose time depends on what other tests have loaded.
        return timeit.timeit(lambda: parse(start + unit * repeats), timer=time.process_time, number=1)

    assert seconds(10_000) < 30 * seconds(1_000) + 0.1
