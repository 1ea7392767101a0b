import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_builder.markup.tex import normalize_tex, numbered_rows, read_tex

WRAPPED = "\\documentclass[12pt]{minimal}\n\\usepackage{amsmath}\n\\begin{document}%s\\end{document}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x^2_i", "x_{i}^{2}"),
        ("{{x}_{1}}^{2}", "{x_{1}}^{2}"),
        ("^{14}C", "{}^{14}C"),
        ("f''(x)", r"f^{\prime\prime}(x)"),
        ("x'^2", r"x^{\prime 2}"),
        (r"a \le b \to c \ne d", r"a\leq b\rightarrow c\neq d"),
        (r"x\not\in A", r"x\notin A"),
        (r"\lvert x\rvert \lVert y\rVert", r"|x|\|y\|"),
        (r"a_1,\dots,a_n+\dots+b", r"a_{1},\ldots,a_{n}+\cdots+b"),
        ("α≤𝐱²", r"\alpha\leq\mathbf{x}^{2}"),
        ("30°", r"30^{\circ}"),
        (r"{\bf x}+{\rm d}t+\bm\mu", r"\mathbf{x}+\mathrm{d}t+\boldsymbol{\mu}"),
        (r"\mathrm{m s^{-1}}\mathrm{\Omega}", r"\mathrm{ms}^{-1}\Omega"),
        (r"R_{{{{\rm{v}}}}}", r"R_{\mathrm{v}}"),
        (r"\operatorname{sin}x+\operatorname{Tr}A", r"\sin x+\operatorname{Tr}A"),
        (r"{a \over b}+\dfrac12+{n \choose k}", r"\frac{a}{b}+\frac{1}{2}+\binom{n}{k}"),
        (r"\sqrt[3]x", r"\sqrt[3]{x}"),
        (r"\left(a\middle|b\right>", r"\left(a\middle|b\right\rangle"),
        ("1{,}000", "1{,}000"),
        (r"a\hskip 10ptb\hspace{2em}c", r"a\quad b\qquad c"),
        (r"\textcolor{red}{a}{\color{blue}b}", "ab"),
        (r"\mbox{if $x>0$ and \(y\)}", r"\text{if }x>0\text{ and }y"),
        (r"\text{H\"{a}ufig 5\%}", r"\text{Häufig 5\%}"),
        ("\\alpha%\nx+y_%\n{1} % why\n", r"\alpha x+y_{1}"),
        (r"\displaystyle a=b\label{eq:a}\nonumber", "a=b"),
        ("$$ a $$", "a"),
        (r"\[a\]", "a"),
        (WRAPPED % "$$a_1$$", "a_{1}"),
        (WRAPPED % "CO$_2$", r"\text{CO}{}_{2}"),
        ("\\begin{eqnarray}\na&=&b\n\\end{eqnarray}", "a=b"),
        (r"\begin{align*}a&=b\\[2pt](c)&=d\\\end{align*}", r"\begin{aligned}a&=b\\ (c)&=d\end{aligned}"),
        (r"\left(\begin{array}{*{20}c}a&b\\c&d\end{array}\right)", r"\begin{pmatrix}a&b\\ c&d\end{pmatrix}"),
        (r"\left\{\begin{array}[]{@{}ll}a&b\\c&d\end{array}\right.", r"\begin{cases}a&b\\ c&d\end{cases}"),
        (r"\begin{array}{l|r}a&b\\\hline c&d\end{array}", r"\begin{array}{l|r}a&b\\ \hline c&d\end{array}"),
    ],
)
def test_spelling(source, expected):
    math = read_tex(source).math
    assert (math.tex, math.fault) == (expected, None)
    assert normalize_tex(expected) == expected


def test_braces_are_never_swapped():
    assert normalize_tex(r"\lbrace x\rbrace") == r"\{x\}"
    assert normalize_tex(r"\left\lbrace x\right\rbrace") == r"\left\{x\right\}"
    assert read_tex(r"\lbrace x\rbrace").math.visible == "{x}"


def test_limits_are_kept_only_where_they_move_the_scripts():
    assert normalize_tex(r"\mathop{\sum}\limits_i x") == r"\sum\limits_{i}x"
    assert normalize_tex(r"\mathop{\sum}\limits_i x", display=True) == r"\sum_{i}x"
    assert normalize_tex(r"\underset{i}{\max}\int\limits_0", display=True) == r"\max_{i}\int\limits_{0}"


@pytest.mark.parametrize(
    ("source", "visible"),
    [
        (r"x^2_i\leq\sin\theta", "xi2≤sinθ"),
        (r"\frac{a}{b}\sqrt[3]{c}", "abc3"),
        (r"\hat{x}\phantom{y}\quad\text{a b}", "xab"),
        (r"\begin{bmatrix}1&2\\3&4\end{bmatrix}", "[1234]"),
        (r"\binom{n}{k}\pmod{7}", "(nk)(mod7)"),
        (r"\left.\mathbb{R}\right|\overset{a}{=}", "R|=a"),
    ],
)
def test_visible(source, visible):
    assert read_tex(source).math.visible == visible


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (r"\mymacro x", r"unknown command \mymacro"),
        (r"\def\a{b}", r"unknown command \def"),
        (r"\begin{tikzcd}a\end{tikzcd}", "unknown environment tikzcd"),
        (r"\begin{matrix}a\end{cases}", "unbalanced environment matrix"),
        ("{a", "unbalanced braces"),
        ("a}", "unbalanced }"),
        ("$50%$", "unbalanced $"),
        (r"\left(a", r"unbalanced \left"),
        (r"a\right)", r"unbalanced \right"),
        (r"\left x\right)", "x is not a delimiter"),
        (r"\frac{a}", "missing argument"),
        (r"\text{a&b}", "misplaced character '&'"),
        ("a\ue000", r"misplaced character '\ue000'"),
        pytest.param("{" * 500 + "}" * 500, "nested more than 80 deep", id="deep"),
        pytest.param("x" * 60_000, "longer than 50000 characters", id="long"),
    ],
)
def test_faults(source, fault):
    assert read_tex(source).math.fault == fault


def test_tags_leave_the_formula():
    equation = read_tex(r"a=b \tag{2a}")
    assert (equation.math.tex, equation.tag) == ("a=b", "2a")
    rows = numbered_rows(r"\begin{align}a&=b\\&=c\tag{1}\\[2pt]d&=e\tag{2}\end{align}")
    assert [(row.math.tex, row.tag) for row in rows] == [(r"\begin{aligned}a&=b\\ &=c\end{aligned}", "1"), ("d=e", "2")]


PIECES = [*"ax1{}{}^_&$'[]( \n%²é\\", r"\\", r"\(", r"\)", r"\text", r"\frac", r"\left(", r"\right)", r"\rm", r"\not"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_a_sound_formula_is_one_balanced_line_without_delimiters(source):
    math = read_tex(source).math
    if not math.fault:
        assert not re.search(r"\n|\\[()\[\]]|(?<!\\)[$%]", math.tex)
        again = read_tex(math.tex).math
        assert (again.fault, again.visible) == (None, math.visible)
