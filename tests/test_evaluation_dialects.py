import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.measures import PROTOCOLS, Settings
from evaluation.modalities import read_content
from evaluation.scoring import score_page


def tabular(columns, *rows):
    body = "".join(f"{row} \\\\\n" for row in rows)
    return f"\\begin{{table}}\n\\begin{{tabular}}{{{columns}}}\n{body}\\end{{tabular}}\n\\end{{table}}"


SIMPLE = tabular("l l", "Lake & \\(|k|<1\\)", "**North** & 5\\%")
SPANS = tabular("l l l", "\\multirow{2}{*}{a} & \\multicolumn{2}{c}{b}", "& c & d")
SAME = {
    "Let \\(x^{2}\\) be": ["Let $x^2$ be", "Let $ x ^ { 2 } $ be", "Let <math>x^2</math> be", "Let\r\n\\(x^2\\)\nbe"],
    "\\(x+1\\)": ["<math><mi>x</mi><mo>+</mo><mn>1</mn></math>"],
    "So\n\n\\[a-b \\tag{1}\\]\n\nholds": [
        "So\n$$\na\n- b \\tag{1}\n$$\nholds",
        "So $$a-b$$ (1)\n\nholds",
        "So\n\n$$a-b \\qquad (1)$$\n\nholds",
        "So\n\\begin{equation}\na-b\\tag{1}\n\\end{equation}\nholds",
    ],
    "_a_ **b**, **_c_**": ["*a* __b__, ***c***", "<i>a</i> <strong>b</strong>, <b><em>c</em></b>"],
    "the _n_th Movie**.** one": ["the *n*th Movie<b>.</b> one"],
    "m\\({}^{2}\\) H\\({}_{2}\\)O": ["m<sup>2</sup> H<sub>2</sub>O", "m$^2$ H$_2$O"],
    "# Title\n\n* a\n\n* b\n\n1. c": [
        "Title\n===\n- a\n    + b\n\n---\n1. c",
        "```markdown\n# Title\n- a\n- b\n1. c\n```",
    ],
    "1. Smith\n\n2. Jones": ["* 1. Smith\n\n* 2. Jones"],
    "From $5 to $10, or US$ 3 and R$ 4": ["From \\$5 to \\$10, or US\\$ 3 and R\\$ 4"],
    "See [12] & <unk> here": ["See \\[12\\] &amp; &lt;unk> [here](#page-1) ![](a.png)<!-- image -->"],
    "a\\({}^{1}\\)\n\nb\n\nFootnote 1: c": ["a[^1]\n\nb\n\n[^1]: c", "a\\({}^{1}\\)\n\nFootnote 1: c\n\nb"],
    "`$a$`\n\n```\n$b$ <table>\n```": ["`$a$`\n\n~~~sh\n$b$ <table>\n~~~"],
    f"Table 1: Rates\n\n{SIMPLE}": [
        "Table 1: Rates\n\n| Lake | $|k|<1$ |\n|:--|--:|\n| **North** | 5% |",
        "| | |\n|-|-|\n| Lake | $|k|<1$ |\n| **North** | 5% |\n\nTable 1: Rates",
        "<table><caption>Table 1: Rates</caption><thead><tr><th>Lake</th><th>$|k|<1$</th></tr></thead>\n\n"
        "<tr><td><b>North</b></td><td>5%</td></tr></table>",
        "\\begin{table}[h]\\centering\\caption{Table 1: Rates}\\begin{tabular}{|c|r|}\\toprule Lake & $|k|<1$ \\\\[2pt]"
        "\\hline \\textbf{North} & 5\\% \\\\ \\bottomrule\\end{tabular}\\end{table}",
    ],
    tabular("l", "7"): ["<table><tr><td>&#xFDD0;7&#xFDD1;"],
    "D\u00e9cay": ["De\u0301cay"],
    SPANS: ['<table><tr><td rowspan="2">a<td colspan="2">b<tr><td>c<td>d'],
}
PIECES = (
    *"$`*_|<>[]{}\\&#-!\n \x00\ud800\ufdd0\ufdd11a",
    *("$$", "\\(", "\\)", "\\[", "\\]", "\n\n", "```", "[^1]", "[^1]: ", "|-|-|\n", "\\tag{", "\\frac", "\\\\", "1. "),
    *("<table>", "</table>", "<tr>", "<td rowspan=3>", "<math>", "<mi>", "</math>", "<sup>", "<!--", "Footnote 1:"),
    *("\\begin{tabular}", "\\end{tabular}", "\\multirow{9}{*}{", "\\begin{align}", "\\end{align}", "\\caption{"),
    *("&#xFDD0;7&#xFDD1;", "&#xD800;", "[a](", "<http://a>"),
)


@pytest.mark.parametrize(("label", "other"), [(label, other) for label in SAME for other in (label, *SAME[label])])
def test_the_same_content_reads_the_same(label, other):
    assert read_content(other).groups["all"] == label


def test_groups_share_nothing():
    groups = read_content(f"Let \\(x\\) be\\({{}}^{{1}}\\)\n\n{SIMPLE}\n\n\\[y\\]").groups
    assert (groups["text"], groups["math"]) == ("Let be\\({}^{1}\\)", "x\ny")
    assert groups["tables"] == "Lake & \\(|k|<1\\) \\\\\n**North** & 5\\% \\\\"


def test_an_unclosed_formula_ends_with_its_paragraph():
    assert read_content("a $$b\n\nc $$d$$").formulas == ("d",)


@pytest.mark.parametrize("unit", ["[^", "\\(", "$a ", "> ", "- ", "**a *b ", "<table>", "\\begin{tabular}{l}a & "])
def test_a_flood_of_openers_is_scored(unit):
    assert score_page(unit * 2000, SIMPLE)["all", "edit_distance"] > 0.5


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(PROTOCOLS))
def test_any_output_scores_between_0_and_1_and_equals_itself(text, protocol):
    assert all(0 <= value <= 1 for value in score_page(text, SIMPLE, Settings(protocol=protocol)).values())
    assert score_page(text, text).get(("all", "edit_distance"), 0) == 0
