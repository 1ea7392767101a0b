"""Tiny trees beside the markup that they must give."""

import pytest

from dataset_builder.document import (
    Block,
    Cell,
    Equation,
    Footnote,
    Heading,
    Inline,
    Listing,
    ListItem,
    Math,
    Paragraph,
    Picture,
    Row,
    Style,
    Table,
    Text,
    Unreadable,
)
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.markup.scripts import script_tex
from dataset_builder.markup.tex import read_tex
from dataset_builder.markup.writer import write, write_with_spans

BOLD, ITALIC, CODE, RAISED, LOWERED = Style.BOLD, Style.ITALIC, Style.CODE, Style.RAISED, Style.LOWERED
X = Math("x", "x")


def words(text: str) -> tuple[Inline, ...]:
    return (Text(text),)


@pytest.mark.parametrize(
    ("runs", "markup"),
    [
        ([Text("a"), Text(" b ", BOLD), Text("c")], "a **b** c"),
        ([Text("a", BOLD), Text(" "), Text("b", BOLD, generated=True)], "**a b**"),
        ([Text("a"), Text(" ", ITALIC), Text("b")], "a b"),
        ([Text("Let ", ITALIC), X, Text(" be", ITALIC)], r"_Let \(x\) be_"),
        ([Text("Let ", ITALIC), X], r"_Let_ \(x\)"),
        ([Text("a", BOLD | ITALIC), Text(" b", ITALIC)], "_**a** b_"),
        ([Text("a ", BOLD), Text("b ", BOLD | ITALIC), Text("c", ITALIC)], "**a _b_** _c_"),
        ([Text("n", ITALIC), Text("th")], "_n_th"),
        ([Text("Δ"), Text("G", ITALIC)], "Δ_G_"),
        ([Text("un"), Text("believ", ITALIC), Text("able")], "un*believ*able"),
        ([Text("0.5", BOLD), Text("*")], "**0.5***"),
        ([Text(r"a_b *c* \d", CODE)], r"`a_b *c* \d`"),
        ([Text("`a`", CODE)], "`` `a` ``"),
        ([Text("CO"), Text("2", LOWERED | BOLD)], r"CO\({}_{2}\)"),
        ([Text("1", RAISED, generated=True, note="n"), Text(",2", RAISED)], r"\({}^{1,2}\)"),
        ([Text("a "), Unreadable("formula"), Math(""), Text(" b")], "a b"),
        ([Text("Željko — Сёмкин, 漢字")], "Željko — Сёмкин, 漢字"),
    ],
)
def test_runs(runs: list[Inline], markup: str) -> None:
    assert write([Paragraph(tuple(runs))]) == markup


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("snake_case and http://x.org/a_b_c", "snake_case and http://x.org/a_b_c"),
        ("2 * 3, p < 0.01**, it`s [1] #4 > 3", "2 * 3, p < 0.01**, it`s [1] #4 > 3"),
        ("_a_ and 2 * 3", r"\_a\_ and 2 * 3"),
        ("**a** *b* `c`", r"\*\*a\*\* \*b\* \`c\`"),
        (r"\(x\)", r"\textbackslash{}(x\textbackslash{})"),
        ("# of cases", r"\# of cases"),
        ("#1 seed", "#1 seed"),
        ("> 5 mm", r"\> 5 mm"),
        ("* p < 0.05", r"\* p < 0.05"),
        ("```", r"\```"),
        ("Footnote 2: see there", r"Footnote 2\: see there"),
        ("Footnote 2 says so", "Footnote 2 says so"),
        ("(a) Left panel", "(a) Left panel"),
    ],
)
def test_literal_text_is_escaped_only_where_it_would_be_misread(text: str, markup: str) -> None:
    assert write([Paragraph(words(text))]) == markup


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("2", "{}^{2}"),
        ("−1", "{}^{-1}"),
        ("th", r"{}^{\text{th}}"),
        ("a, b", "{}^{a,b}"),
        ("†", r"{}^{\dagger}"),
        ("αa", r"{}^{\alpha a}"),
        ("1–3", r"{}^{1\text{–}3}"),
        ("#", r"{}^{\#}"),
        ("′", r"{}^{\prime}"),
        ("}", r"{}^{\text{\}}}"),
    ],
)
def test_raised_text_is_sound_tex(text: str, tex: str) -> None:
    assert script_tex(text, RAISED) == tex
    assert read_tex(tex).math.fault is None


@pytest.mark.parametrize(
    ("block", "markup"),
    [
        (Heading(3, (Text("2.1 ", generated=True), Text("Decay", BOLD))), "### 2.1 Decay"),
        (Heading(2, (Text("The "), Text("best", BOLD))), "## The **best**"),
        (Paragraph(words("a"), depth=2, quoted=True), "    > a"),
        (ListItem("*", words("[1] Author"), depth=1), "  * [1] Author"),
        (ListItem("ii.", words("a")), "ii. a"),
        (Equation(Math("a\n+b"), "A.1"), r"\[a +b \tag{A.1}\]"),
        (Footnote("*", words("a")), "Footnote *: a"),
        (
            Listing(((Text("if ", BOLD), X), words(r"  a_b\n \(c"))),
            "```\nif \\(x\\)\n  a_b\\n \\textbackslash{}(c\n```",
        ),
        (Listing((words("```"),)), "````\n```\n````"),
    ],
)
def test_blocks(block: Block, markup: str) -> None:
    assert write([block]) == markup


def test_table_with_spans_rules_and_caption() -> None:
    rows = (
        Row((Cell(words("R&D"), 2, 2, "c|"), Cell((Text("5%", BOLD),))), ((1, 3),)),
        Row((Cell((), 2, 1, "c|"), Cell((X,))), ((3, 3),)),
    )
    table = Table(("l", "c|", "r"), rows, ((1, 3),))
    assert write([table, Paragraph(words("Table 1: A."), caption=True), Paragraph(words("Note."))]).split("\n") == [
        r"\begin{table}",
        r"\begin{tabular}{l c| r}",
        r"\hline",
        r"\multicolumn{2}{c|}{\multirow{2}{*}{R\&D}} & **5\%** \\",
        r"\cline{3-3}",
        r"\multicolumn{2}{c|}{} & \(x\) \\",
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
        "Table 1: A.",
        "",
        "Note.",
    ]


def test_a_cell_spans_no_more_rows_than_the_page_has() -> None:
    assert "multirow" not in write([Table(("l",), (Row((Cell(words("a"), rows=3),)),))])


def test_every_block_has_a_span() -> None:
    markup, spans = write_with_spans([Picture(), Paragraph(words("a")), Paragraph(words(" ")), Heading(2, words("b"))])
    assert markup == "a\n\n## b"
    assert spans == [(0, 0), (0, 1), (1, 1), (3, 7)]


def test_tidy_collapses_white_space_across_runs() -> None:
    runs = [Text(" a\u00a0\n"), Text(" b\u00ad\u200bc\u200cd\u2009"), Text(" ", BOLD), X, Text(" ")]
    assert tidy(runs) == (Text("a bc\u200cd "), X)


def test_tidy_keeps_generated_text_and_note_marks_apart() -> None:
    runs = (Text("a"), Text("1", generated=True), Text("2", generated=True, note="n"), X)
    assert tidy(runs) == runs
    assert plain_text(runs) == "a12x"
