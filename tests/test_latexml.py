"""Tiny pages in LaTeXML's HTML beside the markup that they must give."""

import re
from pathlib import Path

import pytest

from dataset_builder.document import (
    Document,
    Equation,
    FloatKind,
    Footnote,
    Metadata,
    Paragraph,
    Part,
    Picture,
    Text,
    Unreadable,
)
from dataset_builder.errors import PaperError
from dataset_builder.markup.parser import parse
from dataset_builder.markup.writer import write
from dataset_builder.readers.latexml import read_latexml
from dataset_builder.readers.latexml.page import MAX_DEPTH

EXAMPLE = Path(__file__).parents[1] / "examples" / "paper" / "page-breaks.html"


def expand(html: str) -> str:
    """`<p .a.b>` is short for `<p class="ltx_a ltx_b">`, and `$x$` for a formula."""
    html = re.sub(r"\$(.+?)\$", r'<math class="ltx_Math" alttext="\1"></math>', html)
    return re.sub(r"(<\w+) (\.[\w.-]+)", lambda m: f'{m[1]} class="{m[2].replace(".", " ltx_").strip()}"', html)


def page(body: str, head: str = "", around: str = "{}", charset: str = "utf-8") -> str:
    article = around.format(f"<article .document>{body}</article>")
    return expand(f'<!DOCTYPE html><html><head><meta charset="{charset}">{head}</head><body>{article}</body></html>')


def read(body: str) -> Document:
    return read_latexml(page(body).encode(), "paper.html")


def markup(body: str) -> list[str]:
    return write(read(body).blocks).split("\n\n")


def generated(document: Document) -> list[str]:
    runs = (run for block in document.blocks for run in getattr(block, "content", ()))
    return [run.text.strip() for run in runs if isinstance(run, Text) and run.generated]


def p(text: str) -> str:
    return f"<div .para><p .p>{text}</p></div>"


def note(mark: str, text: str, role: str = "footnote") -> str:
    sup = f"<sup .note_mark>{mark}</sup>"
    content = f"{sup}<span .note_type>{role}: </span><span .tag.tag_note>{mark}</span>{text}"
    return f"<span .note.role_{role}>{sup}<span .note_outer><span .note_content>{content}</span></span></span>"


def item(label: str, body: str) -> str:
    return f"<li .item><span .tag.tag_item>{label}</span> {body}</li>"


def row(*cells: str, tag: str = "", rowspan: int = 1) -> str:
    number = f'<td .eqn_cell.eqn_eqno rowspan="{rowspan}"><span .tag>({tag})</span></td>' if tag else ""
    content = "".join(f"<td .td.eqn_cell>{cell}</td>" for cell in cells)
    return f"<tr .equation.eqn_row><td .eqn_cell.eqn_center_padleft></td>{content}{number}</tr>"


def group(*rows: str, kind: str = "align") -> str:
    return f"<table .equationgroup.eqn_{kind}.eqn_table><tbody>{''.join(rows)}</tbody></table>"


def caption(label: str, text: str) -> str:
    return f"<figcaption .caption><span .tag>{label} </span>{text}</figcaption>"


def tabular(*cells: str) -> str:
    return f"<table .tabular><tr .tr>{''.join(f'<td .td>{cell}</td>' for cell in cells)}</tr></table>"


def table_markup(*lines: str, columns: str = "l l") -> str:
    return "\n".join((r"\begin{table}", rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}", r"\end{table}"))


def line(number: str, text: str) -> str:
    return f"<div .listingline>\n<span .tag.tag_listingline>{number}</span>{text}\n</div>"


def test_unicode_is_kept() -> None:
    assert markup(p("Željko — „Größe“, Сёмкин, 5&nbsp;µm")) == ["Željko — „Größe“, Сёмкин, 5 µm"]


def test_the_space_between_inline_elements_is_kept() -> None:
    body = "<span .text.font_bold>a</span> <em .emph.font_italic>b</em>\n$x$ $y$<br .break><code .verbatim>c</code>"
    assert markup(p(body)) == [r"**a** _b_ \(x\) \(y\) `c`"]


def test_an_inner_font_undoes_an_outer_one() -> None:
    assert markup(p("<em .emph.font_italic>a <em .emph.font_upright>b</em></em>")) == ["_a_ b"]


@pytest.mark.parametrize(("outer", "hashes"), [("part", "###"), ("chapter", "####")])
def test_a_subsection_keeps_its_number(outer: str, hashes: str) -> None:
    title = "<h3 .title.title_subsection><span .tag.tag_subsection>2.1 </span>Decay</h3>"
    assert markup(f"<section .{outer}><section .subsection>{title}</section></section>") == [f"{hashes} 2.1 Decay"]


def test_author_year_citations_and_broken_references_are_generated_text() -> None:
    cite = '<cite .cite.citemacro_citet>Lee (<a .ref href="#bib.b1">2012</a>)</cite>'
    document = read(p(f"{cite} in <span .ref.missing_label.ref_self>LABEL:a</span>."))
    assert write(document.blocks) == "Lee (2012) in LABEL:a."
    assert generated(document) == ["Lee (2012)", "LABEL:a"]


def test_a_link_is_its_printed_text() -> None:
    document = read(p('<a .ref.url.font_typewriter href="http://x.org/#a">http://x.org/#a</a>'))
    assert document.blocks == (Paragraph((Text("http://x.org/#a"),)),)
    assert generated(document) == []


def test_a_repeated_mark_does_not_overwrite_the_earlier_note() -> None:
    document = read(p("a" + note("1", "First.")) + p("b" + note("1", "Second.")))
    assert write(document.blocks) == "a\\({}^{1}\\)\n\nFootnote 1: First.\n\nb\\({}^{1}\\)\n\nFootnote 1: Second."
    cited = [run.note for block in document.blocks if isinstance(block, Paragraph) for run in block.content[1:]]
    assert cited == [block.id for block in document.blocks if isinstance(block, Footnote)]
    assert len(set(cited)) == 2


def test_a_footnote_text_joins_its_mark() -> None:
    body = p("a" + note("2", "", "footnotemark")) + p("b" + note("2", "Late.", "footnotetext"))
    assert markup(body) == [r"a\({}^{2}\)", "Footnote 2: Late.", "b"]


def test_an_endnote_is_printed_in_its_list_alone() -> None:
    listed = "<nav .TOC.list_ent><ol .toclist><li .tocentry><span .tag>1 </span>Late.</li></ol></nav>"
    assert markup(p("a" + note("1", "Late.", "endnote")) + listed) == [r"a\({}^{1}\)", "1 Late."]


def test_stacked_lines_stay_in_their_paragraph() -> None:
    assert markup(p("a <span .inline-block><span .p>b</span><span .p>c</span></span> d")) == ["a b c d"]


def test_a_note_takes_no_font_from_its_place() -> None:
    assert markup(p(f"<span .text.font_bold>a{note('1', 'b')}</span>"))[1] == "Footnote 1: b"


def test_title_block() -> None:
    notes = "<span .author_notes>Equal.<span .contact.role_affiliation>Institute</span></span>"
    document = read(
        f"<h1 .title.title_document>On $x${note('†', 'Funded.', 'thanks')}</h1><div .authors>"
        f"<span .creator><span .personname>A<br .break>a@x.org</span>{notes}</span><span .author_before> and </span>"
        f"<span .creator><span .personname>B</span>{notes}</span></div><div .dates>(May 2020)</div>"
        "<div .abstract><h6 .title.title_abstract>Abstract</h6><p .p>Short.</p></div>"
        "<div .keywords><h6 .title.title_keywords>Keywords: </h6>one, two</div>"
    )
    assert [(write([block]), block.part) for block in document.blocks] == [
        (r"# On \(x\)\({}^{*}\)", Part.FRONT),
        ("Footnote *: Funded.", Part.BYLINE),
        (r"A\({}^{\dagger}\) and B\({}^{\dagger}\)", Part.BYLINE),
        ("a@x.org", Part.BYLINE),
        ("Institute", Part.BYLINE),
        ("Footnote †: Equal.", Part.BYLINE),
        ("May 2020", Part.BYLINE),
        ("###### Abstract", Part.FRONT),
        ("Short.", Part.FRONT),
        ("**Keywords:** one, two", Part.FRONT),
    ]
    assert document.metadata.title == "On x"


def test_theorem_proof_and_run_in_heading() -> None:
    head = "<h6 .title.runin.title_theorem><span .tag.tag_theorem>Lemma 1</span> (Name).</h6>"
    assert markup(
        f"<div .theorem>{head}{p('<span .text.font_italic>Let $x$ be.</span>')}</div>"
        f"<div .proof><h6 .title.runin.font_italic.title_proof>Proof.</h6>{p('Easy.∎')}</div>"
        f"<section .paragraph><h5 .title.title_paragraph>Setup</h5>{group(row('$a$'))}</section>"
        f"<blockquote .quote>{p('Said.')}</blockquote>"
    ) == [r"**Lemma 1 (Name).** _Let \(x\) be._", "**Proof.** Easy. □", "**Setup**", r"\[a\]", "> Said."]


def test_nested_and_description_lists() -> None:
    inner = f"<ul .itemize>{item('–', p('b'))}</ul>"
    assert markup(
        f"<ol .enumerate>{item('1.', p('a') + inner + p('c'))}{item('(ii)', inner)}{item('Step 3:', p('d'))}</ol>"
        f"<dl .description><dt .item><span .tag>Term</span></dt><dd .item>{p('e')}{p('f')}</dd></dl>"
    ) == ["1. a", "  * b", "  c", "(ii)", "  * b", "Step 3: d", "**Term** e", "  f"]


def test_bibliography_labels_are_kept_only_where_printed() -> None:
    entries = "".join(
        f"<li .bibitem><span .tag.tag_bibitem>{label}</span><span .bibblock>Lee.</span><span .bibblock>Title.</span>"
        "<span .bibblock.bib_cited>Cited by: §1</span></li>"
        for label in ("[AL11]", "Lee et al. (2012)")
    )
    document = read(f"<section .bibliography><ul .biblist>{entries}</ul></section>")
    assert write(document.blocks) == "* [AL11] Lee. Title.\n\n* Lee. Title."
    assert {block.part for block in document.blocks} == {Part.REFERENCES}


INTERTEXT = '<tr .eqn_row><td .eqn_cell style="white-space:normal;" colspan="5">and</td></tr>'


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (
            group(row("$a$", "$=b$", tag="1a"), INTERTEXT, row("$c$", "$=d$", tag="1b")),
            [r"\[a=b \tag{1a}\]", "and", r"\[c=d \tag{1b}\]"],
        ),
        (group(row("$a$", "$=b$"), row("", "$=c$", tag="1")), [r"\[\begin{aligned}a&=b\\ &=c\end{aligned} \tag{1}\]"]),
        (group(row("$a$", "$=b$"), row("$c$", "$=d$", tag="1")), [r"\[a=b\]", r"\[c=d \tag{1}\]"]),
        (group(row("$a$", "$=b$"), row("", "$=c$")), [r"\[a=b\]", r"\[=c\]"]),
        (group(row("$a$", tag="1", rowspan=2), row("$b$")), [r"\[\begin{gathered}a\\ b\end{gathered} \tag{1}\]"]),
        (group(row("$a$", r"$\sim$", "$b$"), kind="eqnarray"), [r"\[a\sim b\]"]),
        (group(row("$a$", "$=b$", "<span .text.markedasmath>5% off</span>")), [r"\[a=b\qquad\text{5\% off}\]"]),
    ],
)
def test_displayed_formulas(display: str, expected: list[str]) -> None:
    assert markup(f"<div .para><p .p>so</p>{display}<p .p>holds</p></div>") == ["so", *expected, "holds"]


def test_visible_text_covers_every_cell() -> None:
    (equation,) = read(group(row("$a$", "$=b$", tag="1", rowspan=2), row("$c$", "$=d$"))).blocks
    assert isinstance(equation, Equation)
    assert equation.math.visible == "a=bc=d"


def test_tex_is_taken_from_an_annotation_and_is_not_text() -> None:
    annotations = '<annotation-xml><ci>y</ci></annotation-xml><annotation encoding="application/x-tex">y^2</annotation>'
    assert markup(p(f"<math><semantics><mi>y</mi>{annotations}</semantics></math>")) == [r"\(y^{2}\)"]


def test_table_float_is_table_caption_notes_then_footnotes() -> None:
    lines = "<table .tabular><tr .tr><td .td>x</td></tr><tr .tr><td .td>y</td></tr></table>"
    body = (
        "<table .tabular><tr .tr><th .td.align_center.border_t.border_r rowspan=2>A</th>"
        f"<td .td.align_right.border_tt>b{note('1', 'Cell.')}</td></tr>"
        f"<tr .tr><td .td.border_t>{lines}</td></tr></table>"
    )
    document = read(f"<figure .table>{caption('Table 1:', 'T')}{body}<ul .itemize>{item('a', p('N.'))}</ul></figure>")
    rows = r"\hline", r"\multirow{2}{*}{A} & b\({}^{1}\) \\", r"\cline{2-2}", r"& x y \\"
    assert write(document.blocks).split("\n\n") == [
        table_markup(*rows, columns="c| r") + "\nTable 1: T",
        r"\({}^{a}\) N.",
        "Footnote 1: Cell.",
    ]
    assert [block.floating and block.floating.kind for block in document.blocks] == [FloatKind.TABLE] * 3 + [None]


def test_a_table_made_of_spans_inside_a_figure() -> None:
    rows = "<span .tr><span .td.colspan.colspan_2>a</span></span><span .tr><span .td>b</span><span .td>c</span></span>"
    figure = (
        f"<figure .figure><p .p><span .text><span .tabular>{rows}</span></span></p>{caption('Fig. 1', 'F')}</figure>"
    )
    assert markup(figure) == [table_markup(r"\multicolumn{2}{c}{a} \\", r"b & c \\") + "\nFig. 1 F"]


def test_tables_side_by_side_keep_their_own_captions() -> None:
    body = tabular(tabular("a", "b"), tabular("c", "d")) + caption("Table 1:", "L") + caption("Table 2:", "R")
    assert markup(f"<figure .table>{body}</figure>") == [
        table_markup(r"a & b \\") + "\nTable 1: L",
        table_markup(r"c & d \\") + "\nTable 2: R",
    ]


def test_a_rotated_table_precedes_its_caption() -> None:
    figure = f"<figure>{caption('Table 1:', 'T')}{tabular('a', 'b')}</figure>"
    rotated = f"<div .table.transformed_outer><div .transformed_inner>{figure}</div></div>"
    assert markup(rotated) == [table_markup(r"a & b \\") + "\nTable 1: T"]


def test_a_table_that_is_an_image_is_unreadable() -> None:
    document = read(f"<figure .table>{caption('Table 1:', 'T')}<img .graphics></figure>")
    assert document.blocks[0] == Paragraph((Unreadable("table"),))


def test_subfigures_share_a_float_and_drawings_hold_no_text() -> None:
    drawing = "<svg .picture><g><foreignObject><span .text>axis</span></foreignObject></g></svg>"
    panels = f"<figure .figure.figure_panel>{drawing}{caption('(a)', 'One')}</figure>{tabular('<img>', '(b) Two')}"
    both = caption("Figure 1:", "Both")
    document = read(f"<figure .figure>{both}<div .flex_figure>{panels}</div>{both}</figure><figure .figure></figure>")
    assert [write([block]) for block in document.blocks] == ["", "(a) One", "(b) Two", "Figure 1: Both", ""]
    assert isinstance(document.blocks[0], Picture)
    assert [block.floating and block.floating.serial for block in document.blocks] == [1, 1, 1, 1, 2]


def test_numbered_figures_in_one_float_are_separate_figures() -> None:
    document = read(f"<figure .figure><img>{caption('Figure 1:', 'A')}<img>{caption('Figure 2:', 'B')}</figure>")
    assert [write([block]) for block in document.blocks] == ["", "Figure 1: A", "", "Figure 2: B"]
    first, caption_one, second, caption_two = (block.floating for block in document.blocks)
    assert first == caption_one != second == caption_two


@pytest.mark.parametrize("indent", ["&nbsp;" * 5, "&nbsp;<span .rule>&nbsp;</span>&nbsp;"])
def test_an_algorithm_keeps_its_indentation(indent: str) -> None:
    lines = line("1:", "<span .text.font_bold>for</span> $i$") + line("2:", f"{indent}stop")
    figure = f"<figure .float.algorithm><div .listing>{lines}</div>{caption('Algorithm 1', 'A')}</figure>"
    assert markup(figure) == ["Algorithm 1 A", "```\n1: for \\(i\\)\n2:   stop\n```"]


def test_code_keeps_its_spaces() -> None:
    lines = line("9", "if a:") + line("10", "<span .text.lst_space>&nbsp;&nbsp;&nbsp;</span>b")
    listing = f"<div .listing.lstlisting><div .listing_data><a>⬇</a></div>{lines}</div>"
    assert markup(f"<figure .float.lstlisting>{caption('Listing 1:', 'C')}{listing}</figure><pre>\na\n  b\n</pre>") == [
        "Listing 1: C",
        "```\n 9 if a:\n10    b\n```",
        "```\na\n  b\n```",
    ]


def test_unknown_elements_keep_their_text_and_undefined_macros_do_not() -> None:
    document = read(p(r"<span .ERROR.undefined>\mine</span>a <span .novel>b</span><span .text.phantom>c</span>"))
    assert write(document.blocks) == "a b"
    assert document.unknown == {r"\mine": 1, "ltx_novel": 1}


@pytest.mark.parametrize(
    "name", ["note", "authors", "item", "equation", "tabular", "listing", "table", "title", "bibitem", "dates", "ref"]
)
def test_an_element_without_its_usual_parts_keeps_its_text(name: str) -> None:
    assert "kept" in write(read(f"<div .{name}></div><div .{name}>kept</div>").blocks)


@pytest.mark.parametrize(
    ("head", "around", "metadata"),
    [
        (
            '<base href="/html/2101.00001v2/">',
            '<nav .page_navbar>Contents</nav><a id="license-tr">License: CC BY 4.0</a>{}<footer>Report</footer>',
            Metadata(arxiv_id="2101.00001v2", licence="CC BY 4.0"),
        ),
        (
            '<meta name="citation_doi" content="10.1000/x1">',
            '{}<a class="ar5iv-text-button" href="https://arxiv.org/abs/hep-th/9901001">View original</a>',
            Metadata(arxiv_id="hep-th/9901001", doi="10.1000/x1"),
        ),
        ("", "{}", Metadata()),
    ],
)
def test_site_wrapping_gives_metadata_and_no_text(head: str, around: str, metadata: Metadata) -> None:
    document = read_latexml(page(p("See arXiv:1706.03762.<button>Report</button>"), head, around).encode(), "a.html")
    assert write(document.blocks) == "See arXiv:1706.03762."
    assert document.metadata == metadata


@pytest.mark.parametrize(
    ("charset", "codec"), [("utf-8", "utf-8-sig"), ("utf-16", "utf-16"), ("windows-1252", "cp1252"), ("utf-8", "utf-8")]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends_do_not_matter(charset: str, codec: str, newline: str) -> None:
    html = page(p("Größe\n–") + "<pre>\na\n  b</pre>", charset=charset).replace("\n", newline)
    assert write(read_latexml(html.encode(codec), "a.html").blocks) == "Größe –\n\n```\na\n  b\n```"


def test_a_page_that_declares_no_encoding_is_utf8() -> None:
    assert write(read_latexml(expand(f"<article .document>{p('Größe –')}</article>").encode(), "a").blocks) == "Größe –"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty_source"),
        (b" \n<!-- -->", "empty_source"),
        (b"<html><body><p>ltx_document</p></body></html>", "not_latexml"),
        (b"%PDF-1.5\x00\xff", "not_latexml"),
        (page(p("é")).encode("latin-1"), "unreadable_source"),
        (expand("<article .document>é</article>").encode("latin-1"), "unreadable_source"),
        (page("<span>" * (MAX_DEPTH + 1)).encode(), "too_deep"),
        (page("<svg>" + "<g>" * 3000).encode(), "too_deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_fails_with_a_reason(data: bytes, reason: str) -> None:
    with pytest.raises(PaperError, match=r"^bad\.html ") as error:
        read_latexml(data, "bad.html")
    assert error.value.reason == reason


@pytest.mark.parametrize("name", ["text", "note", "figure", "item", "tabular", "authors", "listing", "equation"])
def test_nesting_up_to_the_limit_is_read(name: str) -> None:
    assert "deep" in write(read(f"<span .{name}>" * MAX_DEPTH + "deep").blocks)


def test_a_deep_drawing_does_not_hide_what_follows() -> None:
    assert markup(f"<svg>{'<g>' * 500}{'</g>' * 500}</svg>{p('after')}") == ["after"]


def test_the_example_paper() -> None:
    document = read_latexml(EXAMPLE.read_bytes(), EXAMPLE.name)
    text = write(document.blocks)
    assert document.unknown == {}
    assert text.startswith("# Finding Page Breaks by Alignment\n\nThe Torrone authors\n\n###### Abstract\n\n")
    assert r"& & \multicolumn{2}{c}{Cells (millions)} \\" in text
    assert write(parse(text).blocks) == text
