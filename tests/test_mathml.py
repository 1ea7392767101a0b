import pytest
from lxml import etree, html

from dataset_builder.readers.formula import read_equations, read_formula

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"


def mathml(content):
    return etree.fromstring(f'<math xmlns="http://www.w3.org/1998/Math/MathML">{content}</math>')


def table(attributes=""):
    rows = "".join(f"<mtr><mtd><mi>{a}</mi></mtd><mtd><mi>{b}</mi></mtd></mtr>" for a, b in ("ab", "cd"))
    return f"<mtable {attributes}>{rows}</mtable>"


@pytest.mark.parametrize(
    ("content", "tex", "visible"),
    [
        ("<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup><mo>≤</mo><mi>α</mi>", r"x_{i}^{2}\leq\alpha", "xi2≤α"),
        ("<msup><mi>f</mi><mo>′</mo></msup>", r"f^{\prime}", "f′"),
        ("<msup><mn>5</mn><mo>°</mo></msup>", r"5^{\circ}", "5∘"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C", "614C"),
        ("<mmultiscripts><mi>R</mi><mi>i</mi><none/><none/><mi>j</mi></mmultiscripts>", "R_{i}{}^{j}", "Rij"),
        (f"<msqrt>{HALF}</msqrt><mroot><mi>x</mi><mn>3</mn></mroot>", r"\sqrt{\frac{1}{2}}\sqrt[3]{x}", "12x3"),
        ('<mo>(</mo><mfrac linethickness="0"><mi>n</mi><mi>k</mi></mfrac><mo>)</mo>', r"\binom{n}{k}", "(nk)"),
        ("<mover><mi>x</mi><mo>^</mo></mover><mover><mi>v</mi><mo>→</mo></mover>", r"\hat{x}\vec{v}", "xv"),
        ("<mover><mrow><mi>a</mi><mi>b</mi></mrow><mo>¯</mo></mover>", r"\overline{ab}", "ab"),
        ("<munder><munder><mi>a</mi><mo>⏟</mo></munder><mi>n</mi></munder>", r"\underbrace{a}_{n}", "an"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>", r"\sum_{i}^{n}", "∑in"),
        ("<munder><mtext>lim</mtext><mi>n</mi></munder>", r"\lim_{n}", "limn"),
        ("<mover><mo>→</mo><mi>k</mi></mover>", r"\xrightarrow{k}", "→k"),
        ("<mfenced><mi>a</mi><mi>b</mi></mfenced>", "(a,b)", "(a,b)"),
        ("<mfenced><mi>a</mi><mo>−</mo><mi>b</mi></mfenced>", "(a-b)", "(a-b)"),
        (f'<mfenced open="{{" close="}}">{HALF}</mfenced>', r"\left\{\frac{1}{2}\right\}", "{12}"),
        (f'<mo stretchy="false">(</mo>{HALF}<mo stretchy="false">)</mo>', r"(\frac{1}{2})", "(12)"),
        (f"<mo>[</mo>{table()}<mo>]</mo>", r"\begin{bmatrix}a&b\\ c&d\end{bmatrix}", "[abcd]"),
        ("<mo>{</mo>" + table('columnalign="left"'), r"\begin{cases}a&b\\ c&d\end{cases}", "{abcd"),
        (table('columnalign="right left"'), r"\begin{aligned}a&b\\ c&d\end{aligned}", "abcd"),
        ('<mstyle mathvariant="bold"><mi>x</mi><mi>β</mi></mstyle>', r"\mathbf{x}\boldsymbol{\beta}", "xβ"),
        ('<mi>ℝ</mi><mi mathvariant="script">L</mi><mi>𝐀</mi>', r"\mathbb{R}\mathcal{L}\mathbf{A}", "RLA"),
        ("<mi>sin</mi><mo>&#x2061;</mo><mi>x</mi><mo>&#x2062;</mo><mi>kg</mi>", r"\sin x\mathrm{kg}", "sinxkg"),
        ("<mi>Var</mi><mo>&#x2061;</mo><mi>X</mi>", r"\operatorname{Var}X", "VarX"),
        ('<mtext>if 5% </mtext><mi>x</mi><mspace width="1em"/><mi>y</mi>', r"\text{if 5\% }x\quad y", "if5%xy"),
        ("<mi>a</mi><mphantom><mi>b</mi></mphantom><!-- note --><mi>c</mi>", r"a\ c", "ac"),
        ('<menclose notation="box"><mi>x</mi></menclose>', r"\boxed{x}", "x"),
        ('<semantics><mi>x</mi><annotation encoding="MathType-MTEF">junk</annotation></semantics>', "x", "x"),
    ],
)
def test_conversion(content, tex, visible):
    math = read_formula(mathml(content), None, display=True)
    assert (math.tex, math.visible, math.fault) == (tex, visible, None)


def test_html_parser_elements_have_no_namespace():
    element = html.fromstring("<p><math><msub><mi>x</mi><mn>1</mn></msub></math></p>")[0]
    assert read_formula(element, None).tex == "x_{1}"


def test_sound_tex_is_preferred():
    assert read_formula(mathml("<mi>a</mi><mi>b</mi>"), r"a\,b").tex == r"a\,b"
    annotated = r'<semantics><mi>a</mi><annotation encoding="application/x-tex">\hat a</annotation></semantics>'
    assert read_formula(mathml(annotated), None).tex == r"\hat{a}"


@pytest.mark.parametrize(
    ("content", "tex", "expected"),
    [
        ('<mi mathvariant="normal">Å</mi>', r"\mathrm{\SIUnitSymbolAngstrom}", r"\text{Å}"),
        ('<mn>5</mn><mi mathvariant="normal">%</mi>', r"5\mathrm{\char 37}", r"5\%"),
        ("<mn>1</mn><mtext>–</mtext><mn>2</mn>", "12", r"1\text{–}2"),
    ],
)
def test_mathml_stands_in_for_unfit_tex(content, tex, expected):
    math = read_formula(mathml(content), tex)
    assert (math.tex, math.fault) == (expected, None)


@pytest.mark.parametrize(
    ("content", "tex", "fault"),
    [
        (r"<merror><mtext>\M</mtext></merror>", r"\M", r"unknown command \M"),
        ("<merror><mi>x</mi></merror>", "x", "MathML marks an error"),
        ("<mfrac><mn>1</mn></mfrac>", None, "mfrac has 1 children, not 2"),
        ("<apply><plus/></apply>", None, "unknown MathML element apply"),
        ("<mi><mglyph/></mi>", None, "markup inside mi"),
        pytest.param("<mrow>" * 70 + "</mrow>" * 70, None, "MathML nested more than 60 deep", id="deep"),
    ],
)
def test_faults(content, tex, fault):
    assert read_formula(mathml(content), tex).fault == fault


def test_labelled_rows_become_equations():
    row = "<mlabeledtr><mtd><mtext>({})</mtext></mtd><mtd><mi>{}</mi></mtd></mlabeledtr>"
    rows = read_equations(mathml(f"<mtable>{row.format(1, 'a')}{row.format(2, 'b')}</mtable>"), None)
    assert [(row.math.tex, row.tag) for row in rows] == [("a", "1"), ("b", "2")]
