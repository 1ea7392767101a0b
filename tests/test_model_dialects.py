"""What models write, read as markup; and markup written as Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt
from test_markup_parser import SEEDED, TRICKY, blocks

from dataset_builder.document import Paragraph, Style, Text
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.markup.writer import write
from model.dialects import read_output
from model.dialects.repair import repair
from model.interface import Dialect
from model.markdown import to_markdown
from model.results import Figure

AT = "<loc_50><loc_100><loc_250><loc_400>"


def tag(name, text=""):
    return f"<{name}>{AT}{text}</{name}>"


def read(*parts):
    return read_output("<doctag>" + "\n".join(parts), Dialect.DOCTAGS)


@pytest.mark.parametrize(
    ("doctags", "markup"),
    [
        (tag("title", "Lakes"), "# Lakes"),
        (tag("section_header_level_1", "1 Scope"), "## 1 Scope"),
        (tag("section_header_level_1", "2.1. Decay"), "### 2.1. Decay"),
        (tag("section_header_level_1", "ABSTRACT"), "###### ABSTRACT"),
        (tag("text", "If $x _ { 1 }$ <b and c> 1, pay $5 or $6."), r"If \(x_{1}\) <b and c> 1, pay $5 or $6."),
        (
            tag("text", "See No Name , or Two . Then 1 . . . 5 and p = .5"),
            "See No Name, or Two. Then 1 . . . 5 and p = .5",
        ),
        (
            f"{tag('text', 'One case of dis-')}<text><loc_260><loc_50><loc_450><loc_90>agreement, and</text>"
            "<text><loc_260><loc_95><loc_450><loc_120>a line below</text>",
            "One case of disagreement, and\n\na line below",
        ),
        (tag("text", "# is *not* markup"), r"\# is \*not\* markup"),
        (tag("formula", r"a <b , \, c> \frac { 1 } { 2 } \quad ( 3 )"), r"\[a<b,\,c>\frac{1}{2} \tag{3}\]"),
        (tag("code", "<_Python_>if a <b> c:\n    go()"), "```\nif a <b> c:\n    go()\n```"),
        (tag("footnote", "$^{2}$At noon."), "Footnote 2: At noon."),
        (tag("footnote", "† Equal work."), "Footnote †: Equal work."),
        (tag("footnote", "2019 was dry."), "Footnote: 2019 was dry."),
        (f"<inline>{AT}<text>Take</text><formula>x</formula><code><_C_>f()</code></inline>", r"Take \(x\) `f()`"),
        (
            f"<unordered_list>{tag('list_item', '· one')}<ordered_list>{tag('list_item', '(a) two')}</ordered_list>"
            f"{tag('list_item', '[3] Ng')}</unordered_list>",
            "* one\n\n  (a) two\n\n* [3] Ng",
        ),
        (f"<text>{AT}Not closed{tag('text', 'Next')}stray</title>", "Not closed\n\nNext\n\nstray"),
        (f"<formula>{AT}\\frac {{ a }} {{ b", r"\[\frac{a}{b}\]"),
        (f"{tag('text', 'Whole')}<text><loc_3><loc_", "Whole"),
    ],
)
def test_doctags(doctags, markup):
    assert read(doctags).markup == markup


def test_a_table_keeps_its_spans_and_goes_after_the_text():
    cells = "<ched>Lake<ched>Rate<lcel><nl><ucel><ched>a<ched>b<nl><rhed>North<fcel>5%<ecel><nl>"
    assert read(tag("otsl", cells + tag("caption", "Table 1: Rates.")), tag("text", "Prose.")).markup.split("\n") == [
        *("Prose.", "", r"\begin{table}", r"\begin{tabular}{l l l}", r"\hline"),
        *(r"\multirow{2}{*}{Lake} & \multicolumn{2}{c}{Rate} \\", r"& a & b \\", r"\hline", r"North & 5\% & \\"),
        *(r"\hline", r"\end{tabular}", r"\end{table}", "Table 1: Rates."),
    ]


def test_a_table_that_is_ragged_and_cut_short_loses_no_cell():
    markup = read(f"<otsl>{AT}<lcel><fcel>one<nl><xcel>two<ucel><ucel><fcel>three<nl><fcel>fou").markup
    assert all(word in markup for word in ("one", "two", "three", "fou", r"\end{table}"))


def test_figures_have_a_box_and_a_place_and_running_heads_are_set_aside():
    picture = tag("picture", "<line_chart>" + tag("caption", "Figure 1: Flux."))
    reading = read(tag("page_header", "Journal"), picture, tag("text", "Prose."))
    assert reading.markup == "Prose.\n\nFigure 1: Flux."
    assert (reading.figures, reading.furniture) == ((Figure((0.1, 0.2, 0.5, 0.8), 6),), "Journal\n")


@SEEDED
@given(
    st.lists(
        st.sampled_from(["text", "otsl", "code", "list_item", "ordered_list", "inline", "formula", "page_header"]),
        max_size=9,
    )
)
def test_no_nesting_of_doctags_loses_a_word(names):
    doctags = "".join(f"<{'/' * (at % 3 == 2)}{name}>w{at}" for at, name in enumerate(names))
    reading = read(doctags)
    assert all(f"w{at}" in reading.markup + reading.furniture for at in range(len(names)))


def test_a_model_that_writes_markdown_is_read_too():
    assert read_output("*So* $x^2$\n\n- a", Dialect.MARKDOWN).markup == "_So_ \\(x^{2}\\)\n\n* a"


@SEEDED
@given(st.lists(blocks, max_size=5).map(write))
def test_repair_leaves_every_valid_label_unchanged(label):
    assert repair(label) == label


@SEEDED
@given(st.lists(st.sampled_from([*TRICKY, "\n", "\n\n", r"\left(", "word"]), max_size=14).map("".join))
def test_repair_loses_no_word(text):
    assert repair(text).count("word") == text.count("word")


@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        ("\n\nOne\n\n\n\nTwo \n", "One\n\nTwo"),
        (r"So \(x\) and \(\frac{a}{\left(b", r"So \(x\) and \(\frac{a}{\left(b\right.}\)"),
        ("\\[\\begin{matrix}a\\\\ b\\", r"\[\begin{matrix}a\\ b\end{matrix}\]"),
        ("\\[a\n+b\\]", r"\[a +b\]"),
        ("\\(a\nand \\(b\\)", "\\(a\\)\nand \\(b\\)"),
        ("```\nx\n\n\n\ny \\(", "```\nx\n\n\n\ny \\(\n```"),
        (
            "\\begin{table}\n\\begin{tabular}{l}\na \\\\",
            "\\begin{table}\n\\begin{tabular}{l}\na \\\\\n\\end{tabular}\n\\end{table}",
        ),
    ],
)
def test_repair_closes_what_is_open(broken, repaired):
    assert repair(broken) == repaired


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (r"## 1 _Flux_ \(F\) for $5\({}^{2}\)", r"## 1 *Flux* $F$ for \$5<sup>2</sup>"),
        (r"\[x \tag{1}\]", "$$\nx \\tag{1}\n$$"),
        ("1. a\n\n  * b\n\n    c\n\n(ii) d", "1. a\n\n   * b\n\n     c\n\n* (ii) d"),
        ("Footnote 1: Noon.", "<sup>1</sup> Noon."),
        ("[MISSING_PAGE_FAIL:3]", "[MISSING_PAGE_FAIL:3]"),
        (
            r"\begin{tabular}{l r}a|b & \(|x|\) \\ 5\% & \\ \end{tabular}",
            "| a\\|b | $\\vert{}x\\vert{}$ |\n| --- | --: |\n| 5% |  |",
        ),
        (
            r"\begin{tabular}{l l}\multirow{2}{*}{**a**} & <b> \\ & \(x\) \\ \end{tabular}",
            '<table>\n<tr><td rowspan="2"><b>a</b></td><td>&lt;b&gt;</td></tr>\n<tr><td>$x$</td></tr>\n</table>',
        ),
    ],
)
def test_markdown(markup, markdown):
    assert to_markdown(markup) == markdown


def test_markdown_links_saved_figures_where_they_stand():
    figure = Figure((0, 0, 1, 1), 6, "figures/a b/1-1.png")
    assert to_markdown("Prose.\n\nFigure 1.", [figure]) == "Prose.\n\n![](figures/a%20b/1-1.png)\n\nFigure 1."


_WORDS = st.lists(st.sampled_from([*TRICKY, *"$<|-+=!", "<b>", "&amp;", "[a](b)", "[a]: b"]), min_size=1, max_size=4)
_STYLES = st.sampled_from([0, 0, 1, 2, 3, 4]).map(Style)


@SEEDED
@given(st.lists(st.builds(Text, _WORDS.map("".join), _STYLES), min_size=1, max_size=5).map(tidy))
def test_markdown_renders_as_the_same_text(runs):
    text = plain_text(runs)
    rendered = MarkdownIt().render(to_markdown(write([Paragraph((Text("Say "), *runs))])))
    assert html.fromstring(rendered).text_content().split() == f"Say {text}".split()
