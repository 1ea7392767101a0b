"""Display formulas, tables and figures: placed on their own, and verified."""

from dataclasses import replace

import pytest

from dataset_builder.document import (
    Cell,
    Equation,
    Float,
    FloatKind,
    Footnote,
    Math,
    Paragraph,
    Picture,
    Row,
    Table,
    Text,
    Unreadable,
)
from dataset_builder.results import BlockKind, Reason
from tests.typesetting import Page, build, outcomes, prose

A, B, C = (prose(seed) for seed in "abc")
ROWS = [("Lake", "Depth", "Rate"), ("North", "12.5", "0.41"), ("South", "", "0.38"), ("Upper", "7.25", "0.41")]
TABLE, FIGURE = Float(FloatKind.TABLE, 1), Float(FloatKind.FIGURE, 2)
TABLE_CAPTION = Paragraph((Text("Table 1: Fitted rates of the lakes."),), caption=True, floating=TABLE)
FIGURE_CAPTION = Paragraph((Text("Figure 1: Hatching of the lake bed."),), caption=True, floating=FIGURE)
EQUATION = Equation(Math("F=ma+25", "F=ma+25"), "1")


def equation_page(*runs):
    page = Page().paragraph(A)
    return page.put(520, page.y, "(2.4)").line(*runs, x=260).skip().paragraph(B)


def table(rows):
    cells = [tuple(Cell((Text(text),) if text else ()) for text in row) for row in rows]
    return Table(("l", "c", "c"), tuple(Row(row, header=not index) for index, row in enumerate(cells)), floating=TABLE)


def set_table(page, rows, caption="Table 1: Fitted rates of the lakes."):
    page.line(caption, x=100).skip().rule().row(*rows[0]).rule()
    for row in rows[1:]:
        page.row(*row)
    return page.rule().skip(25)


def tabular(rows, caption="Table 1: Fitted rates of the lakes."):
    head, *body = (" & ".join(row).replace("&  &", "& &") + r" \\" for row in rows)
    inside = [r"\begin{tabular}{l c c}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", *inside, r"\end{table}", caption])


def test_an_equation_takes_its_printed_number():
    assert outcomes([A, EQUATION, B], equation_page(("I", "F = ma"), " + 25")) == [
        f"{A}\n\n\\[F=ma+25 \\tag{{2.4}}\\]\n\n{B}"
    ]


def test_an_equation_with_other_numbers_rejects_its_page():
    assert outcomes([A, EQUATION, B], equation_page(("I", "F = ma"), " + 26")) == [Reason.FORMULA_DIFFERS]


def test_an_equation_that_the_source_lacks_rejects_its_page():
    assert outcomes([A, B], equation_page(("I", "F = ma"), " + 25")) == [Reason.NOT_IN_SOURCE]


def test_an_equation_on_the_wrong_page_rejects_both():
    d = prose("d")
    pages = equation_page(("I", "F = ma"), " + 25"), Page().paragraph(C).paragraph(d)
    assert outcomes([A, B, C, EQUATION, d], *pages) == [Reason.NOT_IN_SOURCE, Reason.NOT_PRINTED]


def test_a_formula_that_is_only_an_image_rejects_its_page():
    pages = Page().paragraph(A).paragraph(B), Page().paragraph(C)
    assert outcomes([A, Paragraph((Unreadable("formula"),)), B, C], *pages) == [Reason.IMAGE_ONLY, C]


def test_a_table_follows_the_running_text_with_its_printed_rules():
    pages = Page().paragraph(A), set_table(Page(), ROWS).paragraph(B)
    assert outcomes([table(ROWS), TABLE_CAPTION, A, B], *pages) == [A, f"{B}\n\n{tabular(ROWS)}"]


def test_a_table_drawn_column_by_column_is_read_by_rows():
    page = Page().paragraph(A).line("Table 1: Fitted rates of the lakes.", x=100)
    for column in range(3):
        for index, row in enumerate(ROWS):
            page.put(100 + 110 * column, 200 + 16 * index, row[column])
    assert outcomes([A, table(ROWS), TABLE_CAPTION], page) == [f"{A}\n\n" + tabular(ROWS).replace("\\hline\n", "")]


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS[:3], ("Upper", "7.26", "0.41")],
        [*ROWS[:3], ("Upper", "-7.25", "0.41")],
        [*ROWS[:2], ("South", "0.38", ""), ROWS[3]],
        [ROWS[0], ROWS[2], ROWS[1], ROWS[3]],
        [*ROWS[:2], ROWS[3]],
        ROWS[:3],
        [*ROWS, ("Lower", "3.10", "0.29")],
    ],
    ids=["value", "sign", "column", "order", "inner row", "last row", "extra row"],
)
def test_a_table_that_differs_from_the_print_rejects_its_page(rows):
    assert outcomes([A, table(rows), TABLE_CAPTION], set_table(Page(), ROWS).paragraph(A)) == [Reason.TABLE_DIFFERS]


def test_a_table_that_is_not_found_is_not_dropped_from_a_kept_page():
    page = Page().line("Table 1: Fitted rates of the lakes.", x=100).picture().paragraph(A)
    assert outcomes([A, table(ROWS), TABLE_CAPTION], page) == [Reason.TABLE_DIFFERS]


def test_a_table_never_comes_from_the_text_layer():
    assert isinstance(outcomes([A], set_table(Page(), ROWS).paragraph(A))[0], Reason)


@pytest.mark.parametrize("repeats_header", [True, False])
def test_a_table_over_two_pages_is_split_by_row(repeats_header):
    rest = [ROWS[0]] * repeats_header + ROWS[2:]
    pages = set_table(Page().paragraph(A), ROWS[:2]), set_table(Page(), rest, "Table 1 (continued)").paragraph(B)
    assert outcomes([A, table(ROWS), TABLE_CAPTION, B], *pages) == [
        f"{A}\n\n{tabular(ROWS[:2])}",
        f"{B}\n\n{tabular(rest, 'Table 1 (continued)')}",
    ]


def figure_page():
    page = Page().picture().put(280, 150, ("H", "depth in metres")).put(135, 200, ("H", "0.5"), size=7)
    return page.line("Figure 1: Hatching of the lake bed.", x=200).skip(25).paragraph(A)


def test_a_figure_has_its_pictures_box_and_none_of_its_text():
    [result] = build([A, Picture(floating=FIGURE), FIGURE_CAPTION], figure_page())
    assert (result.reason, result.markdown) == (None, f"{A}\n\nFigure 1: Hatching of the lake bed.")
    assert [block.kind for block in result.blocks] == [BlockKind.PARAGRAPH, BlockKind.FIGURE, BlockKind.CAPTION]
    assert result.blocks[1].box == pytest.approx([value * 96 / 72 for value in (135, 90, 450, 210)], abs=2)


def test_a_figure_that_the_source_lacks_rejects_its_page():
    assert outcomes([A], figure_page()) == [Reason.NOT_IN_SOURCE]


def test_a_caption_of_another_table_rejects_the_page():
    other = Float(FloatKind.TABLE, 3)
    rows = [("Site", "Year", "Count"), ("Ford", "2001", "17"), ("Weir", "2002", "23")]
    second = "Table 2: Counts of herons at two sites."
    source = [A, table(ROWS), replace(TABLE_CAPTION, content=(Text(second),))]
    source += [replace(table(rows), floating=other), replace(TABLE_CAPTION, floating=other)]
    assert outcomes(source, set_table(set_table(Page(), ROWS), rows, second).paragraph(A)) == [Reason.ORDER_UNCLEAR]


def test_a_rejection_names_what_did_not_match():
    [result] = build([A, EQUATION, B], equation_page(("I", "F = ma"), " + 26"))
    [mismatch] = result.mismatches
    assert (mismatch.source, result.image) == ("F=ma+25", None)
    assert "F = ma + 26" in mismatch.printed
    assert mismatch.boxes and result.scores.label_on_page < 1 and result.scores.page_in_label < 1


def test_the_rest_of_a_footnote_comes_before_the_floats():
    first, rest = prose("note", 12), prose("rest of it", 12)
    source = [A, Footnote("1", (Text(f"{first} {rest}"),)), B, table(ROWS), TABLE_CAPTION]
    pages = (
        Page().paragraph(A).put(72, 600, ("R", "1", 3), first),
        set_table(Page(), ROWS).paragraph(B).put(72, 600, rest),
    )
    assert outcomes(source, *pages) == [f"{A}\n\nFootnote 1: {first}", f"{B}\n\n{rest}\n\n{tabular(ROWS)}"]


def test_a_caption_that_touches_a_table_does_not_cost_it_its_top_rule():
    page = Page().paragraph(prose("before")).line("Table 1: Depth of each channel at the mouth of the river", x=96)
    page.draw(f"95 {792 - page.y + 10} 330 0.4 re f").row("Channel", "Depth").row("Oxbow", "12")
    rows = [Row((Cell((Text(name),)), Cell((Text(depth),)))) for name, depth in (("Channel", "Depth"), ("Oxbow", "12"))]
    floating = Float(FloatKind.TABLE, 1)
    table = Table(("l", "l"), (Row(rows[0].cells, ((1, 2),)), rows[1]), floating=floating)
    text = Text("Table 1: Depth of each channel at the mouth of the river")
    (label,) = outcomes([prose("before"), table, Paragraph((text,), caption=True, floating=floating)], page)
    assert "\\hline\nChannel" in label
