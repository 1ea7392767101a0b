"""Running text: page breaks, furniture, and the differences that take the printed form."""

import pytest

from dataset_builder.document import Document, Footnote, Heading, ListItem, Math, Paragraph, Part, Style, Text
from dataset_builder.errors import PaperError
from dataset_builder.markup.parser import parse
from dataset_builder.pipeline import build_pages, choose_pdf
from dataset_builder.results import Reason
from tests.typesetting import OPENING, Page, build, outcomes, pdf_of, prose

A, B, C = (prose(seed) for seed in "abc")
LEAD, TAIL = prose("lead", 8)[:-1], prose("tail", 7).lower()


def between(*runs):
    return Paragraph((Text(f"{LEAD} "), *runs, Text(f" {TAIL}")))


def printed_between(*runs):
    return Page().paragraph(A).line(f"{LEAD} ", *runs, f" {TAIL}")


def test_a_blank_page_shifts_no_label():
    pages = Page().paragraph(A), Page(), Page().paragraph(B)
    assert [(result.page, result.reason or result.markdown) for result in build([A, B], *pages)] == [
        (2, A),
        (3, Reason.BLANK),
        (4, B),
    ]


def test_emphasis_is_closed_and_reopened_at_a_page_break():
    source = f"{A} _{LEAD} {TAIL}_ {B}"
    first, second = build([source], Page().paragraph(f"{A} {LEAD}"), Page().paragraph(f"{TAIL} {B}"))
    assert (first.markdown, second.markdown) == (f"{A} _{LEAD}_", f"_{TAIL}_ {B}")
    assert [(block.continued, block.continues) for block in first.blocks + second.blocks] == [
        (False, True),
        (True, False),
    ]


def test_hyphens_are_joined_at_a_line_end_and_kept_at_a_page_end():
    first = Page().paragraph(A).line(f"{LEAD} sedi-").line("mentation in a well-").line(f"known {LEAD.lower()} under-")
    second = Page().paragraph(f"current {TAIL}")
    source = f"{LEAD} sedimentation in a well-known {LEAD.lower()} undercurrent {TAIL}"
    assert outcomes([A, source], first, second) == [
        f"{A}\n\n{LEAD} sedimentation in a well-known {LEAD.lower()} under-",
        f"current {TAIL}",
    ]


def test_an_item_cut_by_a_page_break_goes_on_without_its_marker():
    first = Page().line("(b)", x=60).skip(-12).paragraph(A, x=80)
    source = [ListItem("2.", (Text(f"{A} {B}"),))]
    assert outcomes(source, first, Page().paragraph(B, x=80)) == [f"(b) {A}", B]


def test_labels_keep_the_sources_unicode():
    page = printed_between("Erdos and Zeljko")
    assert outcomes([A, between(Text("Erdős and Željko"))], page) == [f"{A}\n\n{LEAD} Erdős and Željko {TAIL}"]


@pytest.mark.parametrize(
    ("source", "runs", "label"),
    [
        ("(Alder et al., 2017)", ["[12]"], "[12]"),
        ("LABEL:fig_one", ["3"], "3"),
        ("[4, 5, 6]", ["[4–6]"], "[4–6]"),
        ("[7]", [("R", "7", 4)], r"\({}^{7}\)"),
    ],
)
def test_citations_and_references_take_the_printed_form(source, runs, label):
    [result] = build([A, between(Text(source, generated=True))], printed_between(*runs))
    assert result.markdown == f"{A}\n\n{LEAD} {label} {TAIL}"
    assert result.reason is None and 0 <= result.scores.from_pdf < 0.02


def test_headings_take_their_printed_number_and_case():
    source = [A, Heading(3, (Text("2.1 ", generated=True), Text("Tidal flats"))), B]
    page = Page().paragraph(A).line(("B", "II.1   TIDAL FLATS")).skip().paragraph(B)
    assert outcomes(source, page) == [f"{A}\n\n### II.1 TIDAL FLATS\n\n{B}"]


def test_a_heading_that_runs_in_is_bold():
    page = Page().paragraph(A).line(("B", "Tidal flats. "), f"{LEAD} {TAIL}")
    assert outcomes([A, "### Tidal flats", f"{LEAD} {TAIL}"], page) == [f"{A}\n\n**Tidal flats.** {LEAD} {TAIL}"]


def test_footnotes_with_one_mark_each_follow_their_own_paragraph():
    source, pages, labels = [], [], []
    for name in ("first", "second"):
        cited, other, note = prose(name, 12), prose(f"{name} other"), prose(f"{name} note", 10)
        mark = Text("1", Style.RAISED, generated=True, note=name)
        source += [Paragraph((Text(cited), mark)), Footnote("1", (Text(note),), name), other]
        pages.append(
            Page().line(cited, ("R", "*", 4)).skip().paragraph(other).put(72, 600, ("R", "*", 3), note, size=8)
        )
        labels.append(f"{cited}\\({{}}^{{*}}\\)\n\nFootnote *: {note}\n\n{other}")
    assert outcomes(source, *pages) == labels


def test_furniture_is_left_out():
    texts = [prose(seed, 120) for seed in range(4)]
    pages = [Page().paragraph(text) for text in texts]
    for number, page in enumerate(pages, 2):
        page.put(72, 40, "Letters on Estuaries, volume 9").put(300, 750, str(number))
        page.put(24, 500, "Preprint, not peer reviewed", turned=True)
        for line in range(8):
            page.put(48, 90 + 12 * line, str(8 * number + line), size=7)
    assert outcomes(texts, *pages) == texts


def test_two_columns_are_read_in_turn_however_they_are_drawn():
    page = Page().paragraph(C, x=320, width=48)
    page.y = 90
    page.paragraph(A, width=48).paragraph(B, width=48)
    assert outcomes([A, B, C], page) == [f"{A}\n\n{B}\n\n{C}"]


def test_unprinted_source_is_left_out():
    assert outcomes([A, "addbibresource main.bib", B, C], Page().paragraph(A).paragraph(B)) == [f"{A}\n\n{B}"]


def test_text_that_is_white_or_clipped_away_is_left_out():
    page = Page().paragraph(A).draw("q 1 g").put(72, 400, prose("white", 10)).draw("Q q 0 0 5 5 re W n")
    page.put(72, 92, prose("clipped", 12)).draw("Q")
    assert outcomes([A], page) == [A]


def test_a_symbol_under_another_code_keeps_the_sources_symbol():
    page = printed_between("n ", ("H", "5"), " 37")
    assert outcomes([A, between(Text("n = 37"))], page) == [f"{A}\n\n{LEAD} n = 37 {TAIL}"]


def test_a_bibliography_that_the_source_lacks_comes_from_the_print():
    entries = [f"[{n}] {prose(n, 22)} Estuary Letters, {1990 + n}." for n in (1, 2, 3)]
    page = Page().paragraph(A).line(("B", "References"), size=14).skip()
    for entry in entries:
        page.paragraph(entry, hang=16).skip(-8)
    [result] = build([A], page)
    assert result.markdown == "\n\n".join([A, "## References", *(f"* {entry}" for entry in entries)])
    assert result.reason is None and result.scores.from_pdf > 0.5


def test_references_take_the_printed_wording_and_order():
    titles = [prose(seed, 10) for seed in ("x", "y")]
    source = [ListItem("*", (Text(f"Alder A. {title} 2001."),), part=Part.REFERENCES) for title in titles]
    printed = [f"{n}. A. Alder (2001) {title}" for n, title in enumerate(reversed(titles), 1)]
    page = Page().paragraph(A).paragraph(printed[0]).paragraph(printed[1])
    assert outcomes([A, *source], page) == [f"{A}\n\n* {printed[0]}\n\n* {printed[1]}"]


def test_the_byline_reads_as_printed():
    source = (
        Heading(1, (Text("Notes on the Tidal Flats"),), part=Part.FRONT),
        Paragraph((Text("The Torrone authors, unprinted identifier 77"),), part=Part.BYLINE),
        *parse(A).blocks,
    )
    page = Page().line("Notes on the Tidal Flats", size=18).line("The Torrone authors").skip(20).paragraph(A)
    # The mark is drawn last, as some typesetters do.
    page.put(155, 108, "1", size=7)
    [result] = build_pages(Document(source), pdf_of(page), "test.pdf")
    assert result.markdown == f"# Notes on the Tidal Flats\n\nThe Torrone authors\\({{}}^{{1}}\\)\n\n{A}"


def test_a_page_is_not_kept_by_copying_its_text_layer():
    assert outcomes([A, C], Page().paragraph(A), Page().paragraph(B), Page().paragraph(C)) == [
        A,
        Reason.NOT_IN_SOURCE,
        C,
    ]


def test_text_moved_in_the_source_never_joins_the_wrong_paragraph():
    line = prose("moved", 12)
    page = Page().paragraph(A).paragraph(B).line(line).paragraph(C)
    assert outcomes([f"{A} {line}", B, C], page)[0] in (Reason.ORDER_UNCLEAR, Reason.TEXT_DIFFERS)


@pytest.mark.parametrize(
    ("formula", "runs", "outcome"),
    [
        (Math("x_{i}^{2}=12", "xi2=12"), [("I", "x"), ("R", "2", 4), ("I", "i", -2), " = 12"], None),
        (Math("x=12", "x=12"), [("I", "x"), " = 13"], Reason.FORMULA_DIFFERS),
        (Math("x=12", "x=12"), [("I", "x"), " = 21"], Reason.FORMULA_DIFFERS),
        (Math("x=1", "x=1"), [("I", "x"), " = 12"], Reason.FORMULA_DIFFERS),
        (Math("x+y", "x+y"), [("I", "x"), " - ", ("I", "y")], Reason.FORMULA_DIFFERS),
        (Math(r"\private x", "x", "unknown command"), [("I", "x")], Reason.BAD_FORMULA),
    ],
)
def test_inline_formulas_are_checked_symbol_by_symbol(formula, runs, outcome):
    assert outcomes([A, between(formula)], printed_between(*runs)) == [
        outcome or f"{A}\n\n{LEAD} \\({formula.tex}\\) {TAIL}"
    ]


@pytest.mark.parametrize("runs", [[("I", "k")], [("I", "x"), " = 4"], ["H", ("R", "2", -2)]])
def test_a_formula_never_comes_from_the_text_layer(runs):
    assert outcomes([A, f"{LEAD} {TAIL}"], printed_between(*runs)) == [Reason.NOT_IN_SOURCE]


def test_a_formula_over_a_page_break_rejects_both_pages():
    first, second = Page().paragraph(A).line(f"{LEAD} a + b +"), Page().line(f"c + d {TAIL}").skip().paragraph(B)
    assert outcomes([A, between(Math("a+b+c+d", "a+b+c+d")), B], first, second) == [Reason.FORMULA_SPLIT] * 2


def test_another_papers_pdf_yields_nothing():
    with pytest.raises(PaperError, match=r"other\.pdf: only \d+% of the PDF's text") as error:
        next(
            build_pages(parse("The quick brown fox jumps over the lazy dog."), pdf_of(Page().paragraph(A)), "other.pdf")
        )
    assert error.value.reason == "wrong_pdf"


def test_the_articles_pdf_is_chosen_by_its_content():
    candidates = {
        "a supplement.pdf": pdf_of(Page().paragraph(OPENING).paragraph(A[:80])),
        "broken.pdf": b"%PDF-1.4",
        "main.pdf": pdf_of(Page().paragraph(A).paragraph(B)),
    }
    assert choose_pdf(parse(f"{A}\n\n{B}"), candidates) == "main.pdf"


def test_an_underscore_drawn_as_a_rule_is_kept():
    page = Page().paragraph(A)
    baseline = 792 - page.y
    page.line(f"{LEAD}").put(72, page.y, ("C", "max")).put(96, page.y, ("C", "depth"), f" {TAIL}")
    page.draw(f"90.5 {baseline - 12} 5 0.5 re f")
    label = f"{LEAD} `max_depth` {TAIL}"
    assert outcomes([A, label], page) == [f"{A}\n\n{label}"]


def test_a_line_set_as_outlines_rejects_its_page():
    page = Page().paragraph(A).skip(-10)
    page.draw(" ".join(f"{x} {792 - page.y} 1 7 re f" for x in range(72, 200, 3))).skip(30).paragraph(B)
    assert outcomes([A, B], page) == [Reason.NOT_IN_SOURCE]


def test_a_label_is_not_taken_for_the_unprinted_end_of_the_last_reference():
    titles = [prose(seed, 10) for seed in ("x", "y")]
    source = [ListItem("*", (Text(f"{title} 2001. PMID 12342."),), part=Part.REFERENCES) for title in titles]
    page = Page().paragraph(A)
    for number, title in enumerate(titles, 1):
        page.put(72, page.y, f"{number}.").line(f"{title} 2001.", x=100)
    assert outcomes([A, *source], page) == [f"{A}\n\n* 1. {titles[0]} 2001.\n\n* 2. {titles[1]} 2001."]


def test_copied_text_keeps_a_space_that_is_printed_before_a_comma():
    source = between(Text("[9]", generated=True))
    assert outcomes([A, source], printed_between("(Oak , 2001, p. 3)")) == [f"{A}\n\n{LEAD} (Oak , 2001, p. 3) {TAIL}"]


def test_the_room_of_an_icon_before_a_comma_is_no_space():
    page = Page().paragraph(A).put(72, 200, f"{LEAD} (Oak")
    page.operators[-1] = page.operators[-1].replace("0 Ts ET", f"[-750 (, 2001\\) {TAIL})] TJ ET")
    assert outcomes([A, between(Text("[9]", generated=True))], page) == [f"{A}\n\n{LEAD} (Oak, 2001) {TAIL}"]


def test_sections_that_start_at_one_height_on_two_pages_are_no_running_heads():
    pages = [
        Page().line(first, size=size).skip(40 - 1.2 * size).line(number, x=72).skip(-12).line(title, x=100).skip(14)
        for first, size, number, title in (("On Rivers", 16, "1", "Upland streams"), (TAIL, 10, "2", "Tidal marshes"))
    ]
    source = f"# On Rivers\n\n## 1 Upland streams\n\n{A}\n\n{TAIL}\n\n## 2 Tidal marshes\n\n{B}"
    results = build_pages(parse(source), pdf_of(pages[0].paragraph(A), pages[1].paragraph(B)), "test.pdf")
    assert "\n\n".join(result.markdown for result in results) == source
