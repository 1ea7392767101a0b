import pytest
from building import EXAMPLE
from typesetting import Page, pdf_of, prose

from dataset_builder.document import FloatKind, Footnote, Math, Paragraph, Part, Picture, Text, Unreadable
from dataset_builder.errors import PaperError
from dataset_builder.markup.writer import write
from dataset_builder.pipeline import build_pages
from dataset_builder.readers.html import read_html
from dataset_builder.readers.latexml import read_latexml
from dataset_builder.readers.markdown import read_markdown, read_mmd


def tabular(columns, *rows):
    body = "".join(f"{row} \\\\\n" for row in rows)
    return f"\\begin{{table}}\n\\begin{{tabular}}{{{columns}}}\n{body}\\end{{tabular}}\n\\end{{table}}"


LAKES = tabular("l l", "Lake & \\(k\\)", "**North** shore & 4")
SQUARE = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"
MARKDOWN = {
    "# T\n\n## A\n\n### B": ["# T\n## A\n### B", "---\ntitle: T\n---\n# A {#a .b}\n## B", "% T\n\nA\n=\nB\n-"],
    "## A\n\n## B": ["# A\n\n# B", "### A\n\\newpage\n\n::: note\n### B\n:::"],
    "Let \\(x^{2}\\) cost $5 or $10": ["Let $x^2$ cost $5 or $10", "Let $`x^2`$ cost \\$5 or \\$10"],
    "So\n\n\\[a-b \\tag{1}\\]": [
        "So\n$$\na\n- b \\tag{1}\n$$",
        "So $$a-b$$ {#eq:a} (1)",
        "So\n```math\na-b\\tag{1}\n```",
    ],
    "> So\n\n\\[a>b\\]": ["> So\n> $$\n> a > b\n> $$"],
    "H\\({}_{2}\\)O, m\\({}^{2}\\), gone, caps": [
        "H~2~O, m^2^, ~~gone~~, [caps]{.smallcaps}",
        "H<sub>2</sub>O, m<sup>2</sup>, <del>gone</del>, [caps][1]\n\n[1]: http://a.b\n<!-- $x$ -->",
    ],
    "a\\({}^{1}\\)\n\nFootnote 1: n o\n\nb": ["a[^x]\n\nb\n\n[^x]: n\n\n    o", "a^[n o]\n\nb"],
    "* a\n\n  3. b\n\n  4. c\n\n  d": ["- a\n\n  3. b\n  4. c\n\n  d"],
    "**term** text": ["term\n: text", "term\n\n:   text"],
    "`$a$`\n\n```\n$b$ <table>\n  c\n```": ["`$a$`\n\n~~~sh\n$b$ <table>\n  c\n~~~"],
    "```\necho $a$b\n```": ["    echo $a$b"],
    f"{LAKES}\nTable 1: Rates": [
        "Table 1: Rates\n\n| Lake | $k$ |\n|:--|:--|\n| **North** shore | 4 |",
        "Lake             $k$\n---------------  ---\n**North** shore  4\n\nTable 1: Rates",
        "-------------\nLake      $k$\n--------- ---\n**North** 4\nshore\n\n-------------\n\n: Table 1: Rates",
        "+---------+---+\n|Lake     |$k$|\n+=========+===+\n|**North**| 4 |\n|shore    |   |\n+---------+---+\n\n"
        "Table: Table 1: Rates",
        "<table>\n<caption>Table 1: Rates</caption>\n\n    <tr><th>Lake<th>$k$\n<tr><td>**North** shore<td>4</table>",
        "\\begin{tabular}{ll}Lake & $k$\\\\ \\textbf{North} shore & 4\\end{tabular}\n\nTable 1: Rates",
    ],
    "a\n\nb": ["a\n\n---\n\nb", "---\n\na\n\n---\n\nb"],
    "## References\n\n* 1. Ice.": ["## References\n\n1. Ice."],
}
HTML = {
    "# T\n\n## A\n\nb c": [
        "<title>x</title><nav><h1>Site</h1></nav><h1>T</h1><script>x</script><h3>A<a class=headerlink>¶</a></h3>"
        "<div>b<br>c<span hidden>x</span><!-- x --></div><div role=navigation>x</div>"
    ],
    "So \\(x^{2}\\).": [
        f"So {SQUARE}.",
        f"So <span class=katex><span class=katex-mathml>{SQUARE}</span><span class=katex-html>x2</span></span>.",
        f"So <mjx-container><svg></svg><mjx-assistive-mml>{SQUARE}</mjx-assistive-mml></mjx-container>.",
        "So <span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>.",
        "So <span class='math inline'>\\(x^2\\)</span>.",
        "So <img class=math alt='x^2'>.",
        "<script src=mathjax.js></script>So \\(x^2\\).",
    ],
    "a\n\n\\[x^{2} \\tag{3}\\]\n\nb": [
        "<p>a<span class='math display'>\\[x^2\\tag{3}\\]</span>b",
        f"a<table><tr><td>{SQUARE.replace('<math', '<math display=block')}<td>(3)</table>b",
        "<script src=katex.js></script><p>a $$x^2\n\n\\tag{3}$$ b",
    ],
    "From $a$ on": ["From $a$ on"],
    "b. x\n\n  * y\n\ne. z": ["<ol type=a start=2><li>x<ul><li><p>y</ul><li value=5>z</ol>"],
    tabular("l l l", "\\multirow{2}{*}{a} & \\multicolumn{2}{c}{b}", "& c & d e", "f & g & h"): [
        "<table><tfoot><tr><td>f<td>g<td>h</tfoot><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td><p>d<p>e</table>"
    ],
    "## A\n\nb": ["<table><tr><td><h2>A</h2><td>b</table>"],
    "```\nif a:\n    b\n```": ["<pre>\n<span class=linenos>1</span><b>if</b> a:<br>\tb\n</pre>"],
    "a\\({}^{1}\\)\n\nFootnote 1: n": [
        "<p>a<sup><a href='#fn:x'>1</a></sup><ol><li id='fn:x'>n <a class=footnote-backref href=#r>↩</a></ol>"
    ],
}


@pytest.mark.parametrize(("label", "text"), [(label, text) for label in MARKDOWN for text in MARKDOWN[label]])
def test_markdown(label, text):
    assert write(read_markdown(text.encode(), "a.md").blocks) == label


@pytest.mark.parametrize(("label", "text"), [(label, text) for label in HTML for text in HTML[label]])
def test_html(label, text):
    assert write(read_html(text.encode(), "a.html").blocks) == label


@pytest.mark.parametrize(
    "source",
    [
        "![Ice on $x$](a.png){width=50%}",
        "![photo](a.png)\n\n*Figure 1:* Ice on $x$",
        "<figure><figcaption>Ice on $x$</figcaption><img src=a.png></figure>",
    ],
)
def test_a_picture_and_its_caption_are_a_float(source):
    picture, caption, after = read_markdown(f"{source}\n\nFigure 1 shows it.".encode(), "a.md").blocks
    assert isinstance(picture, Picture)
    assert (picture.floating.kind, caption.floating, after.floating) == (FloatKind.FIGURE, picture.floating, None)
    assert caption.caption and write([caption]).endswith("Ice on \\(x\\)")


@pytest.mark.parametrize("caption", ["Figure 1: Ice on the northern lake", ""])
def test_an_images_description_may_be_printed_or_not(caption):
    source = f"# Ice\n\n{prose(1)}\n\n![Ice on the northern lake](a.png)\n\n# Snow\n\n{prose(2)}"
    page = Page().line(("B", "1 Ice"), size=14).paragraph(prose(1)).picture(200).paragraph(caption, x=200)
    page.line(("B", "2 Snow"), size=14).paragraph(prose(2))
    (result,) = build_pages(read_markdown(source.encode(), "a.md"), pdf_of(page), "a.pdf")
    label = f"## 1 Ice\n\n{prose(1)}\n\n## 2 Snow\n\n{prose(2)}\n\n{caption}".strip()
    assert (result.reason, result.markdown) == (None, label)


def test_front_matter_and_citations():
    text = "---\ntitle: 'Ice: *notes*'\nauthor:\n- name: Lab\nabstract: Cold.\ndoi: 10.1234/ice\n---\nAs [@a, p. 3]."
    document = read_markdown(text.encode(), "a.md")
    assert (document.metadata.title, document.metadata.doi) == ("Ice: notes", "10.1234/ice")
    assert [block.part for block in document.blocks] == [Part.FRONT, Part.BYLINE, Part.FRONT, Part.FRONT, Part.BODY]
    assert [run.text for run in document.blocks[-1].content if run.generated] == ["[@a, p. 3]"]


def test_a_formula_without_its_source_is_unreadable():
    (paragraph,) = read_html(b"So <mjx-container><svg></svg></mjx-container>", "a.html").blocks
    assert paragraph.content[1] == Unreadable("formula")


def test_mmd_gains_what_the_aligner_needs():
    text = f"So \\(\\alpha\\) \\(\\mine\\)\\({{}}^{{1}}\\)\n\nFootnote 1: n\n\n{LAKES}\nRates\n\nFigure 2: Ice"
    paragraph, note, table, caption, figure = read_mmd(text.encode(), "a.mmd").blocks
    formulas = [run for run in paragraph.content if isinstance(run, Math)]
    assert (formulas[0].visible, formulas[0].fault, bool(formulas[1].fault)) == ("α", None, True)
    assert isinstance(note, Footnote) and paragraph.content[-1].note == note.id
    assert table.floating == caption.floating != figure.floating
    assert (table.floating.kind, figure.floating.kind) == (FloatKind.TABLE, FloatKind.FIGURE)


def test_latexml_goes_to_its_own_reader():
    data = (EXAMPLE / "page-breaks.html").read_bytes()
    assert read_html(data, "a.html") == read_latexml(data, "a.html")


@pytest.mark.parametrize("read", [read_markdown, read_mmd, read_html])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_ends(read, encoding):
    assert read("Café\r\n".encode(encoding), "a").blocks == (Paragraph((Text("Café"),)),)


def test_html_may_declare_its_encoding():
    assert write(read_html("<meta charset=ISO-8859-1>Café – x".encode("cp1252"), "a").blocks) == "Café – x"


@pytest.mark.parametrize(
    ("read", "data", "reason"),
    [
        (read_markdown, b"Caf\xe9", "unreadable_source"),
        (read_html, b"<meta charset=utf\0-8>a", "unreadable_source"),
        (read_markdown, b"---\ntitle: a: b\n---\nc", "unreadable_source"),
        (read_markdown, b">" * 500 + b" a", "too_deep"),
        (read_markdown, b"*a " * 500 + b"b* " * 500, "too_deep"),
        (read_mmd, b" \n", "empty_source"),
        (read_html, b"<div>" * 500 + b"a", "too_deep"),
        (read_html, b"<script>a</script>", "empty_source"),
        (read_html, b"%PDF-1.5\x00\xff", "unreadable_source"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name(read, data, reason):
    with pytest.raises(PaperError, match="paper") as caught:
        read(data, "paper")
    assert caught.value.reason == reason
