import pytest

from dataset_builder.document import FloatKind, Footnote, Metadata, Paragraph, Part, Picture, Table, Text, Unreadable
from dataset_builder.markup.writer import write
from dataset_builder.readers.jats import read_jats
from dataset_builder.readers.jats.vocabulary import BLOCKS, FLOATS

NAMESPACES = 'xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:mml="http://www.w3.org/1998/Math/MathML"'
NAME = "<name><surname>Ito</surname><given-names>A</given-names></name>"
X = "<mml:math><mml:mi>x</mml:mi></mml:math>"


def read(body="", meta="", back="", after=""):
    parts = f"<front><article-meta>{meta}</article-meta></front><body>{body}</body><back>{back}</back>{after}"
    (document,) = read_jats(f"<article {NAMESPACES}>{parts}</article>".encode(), "paper.xml")
    return document


def markup(document):
    return write(document.blocks).strip().split("\n\n")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<sec><label>1</label><title>Lakes</title><sec><title><bold>Ice</bold></title><p>a</p></sec></sec>",
            ["## 1 Lakes", "### Ice", "a"],
        ),
        ("<p><bold>a</bold> <italic>b</italic> CO<sub>2</sub></p>", [r"**a** _b_ CO\({}_{2}\)"]),
        ("<p>frog (\n  <italic>Rana</italic>\n  ), 5 m\n  <sup>2</sup>\n.</p>", [r"frog (_Rana_), 5 m\({}^{2}\)."]),
        (f"<p>a<disp-formula><label>(1)</label>{X},</disp-formula>b</p>", ["a", r"\[x, \tag{1}\]", "b"]),
        (
            f"<p><inline-formula><alternatives><tex-math>$\\hat x$</tex-math>{X}<inline-graphic/></alternatives>"
            "</inline-formula></p>",
            [r"\(\hat{x}\)"],
        ),
        ("<disp-formula><label>2</label><italic>E</italic> = 1</disp-formula>", ["_E_ = 1 (2)"]),
        ("<p>a<fig><label>Fig. 1</label><caption><p>Map.</p></caption></fig> b</p>", ["a b", "Fig. 1 Map."]),
        ("<disp-quote><p>a</p></disp-quote>", ["> a"]),
        ("<statement><label>Lemma 1.</label><p>a</p></statement>", ["**Lemma 1.** a"]),
        ("<def-list><def-item><term>pH</term><def><p>acidity</p></def></def-item></def-list>", ["**pH** acidity"]),
        ("<code>\nif a:\n  b\n</code>", ["```\nif a:\n  b\n```"]),
        ('<p><ext-link xlink:href="https://example.org"/></p>', ["https://example.org"]),
    ],
)
def test_body(body, expected):
    assert markup(read(body)) == expected


def test_lists():
    inner = '<list list-type="roman-lower"><list-item><p>c</p></list-item><list-item><p>d</p></list-item></list>'
    items = f"<list-item><p>a</p><p>b{inner}</p></list-item><list-item><label>•</label><p>e</p></list-item>"
    later = '<list list-type="order" continued-from="l"><list-item><p>f</p></list-item></list>'
    blocks = read(f'<list id="l" list-type="order">{items}</list>{later}').blocks
    assert [(getattr(block, "marker", None), block.depth, block.content[0].text) for block in blocks] == [
        ("1.", 0, "a"),
        (None, 1, "b"),
        ("i.", 1, "c"),
        ("ii.", 1, "d"),
        ("*", 0, "e"),
        ("3.", 0, "f"),
    ]


def test_a_figure_is_a_picture_then_its_caption():
    figure = "<fig><object-id>10.1/x</object-id><label>Fig. 1</label><caption><title>Map.</title><p>a</p><p>b</p>"
    picture, first, second = read(after=f"<floats-group>{figure}</caption><graphic/></fig></floats-group>").blocks
    assert isinstance(picture, Picture)
    assert [(run.text, run.generated) for run in first.content] == [("Fig. 1", True), (" Map. a", False)]
    assert first.caption and second.caption
    assert {(block.floating, block.part) for block in (picture, first, second)} == {(picture.floating, Part.BODY)}


def test_a_box_holds_its_floats_and_its_notes_follow_it():
    box = "<boxed-text><p>a<fn><p>n</p></fn></p><fig><graphic/></fig><p>b</p></boxed-text>"
    *inside, note = read(box).blocks
    assert [block.floating.kind for block in inside] == [FloatKind.BOX] * 3
    assert isinstance(note, Footnote) and note.floating is None


def test_images_of_formulas_and_tables_are_unreadable():
    formula = Unreadable("formula")
    assert read("<disp-formula><label>1</label><graphic/></disp-formula>").blocks == (Paragraph((formula,)),)
    assert read("<p>a <inline-graphic/></p>").blocks == (Paragraph((Text("a "), formula)),)
    assert read("<p>a<inline-graphic><alt-text>Logo</alt-text></inline-graphic></p>").blocks == (
        Paragraph((Text("a"),)),
    )
    (table,) = read("<table-wrap><graphic/></table-wrap>").blocks
    assert (table.content, table.floating.kind) == ((Unreadable("table"),), FloatKind.TABLE)


def test_a_cited_note_follows_its_first_citation():
    mark = '<xref ref-type="fn" rid="n">1</xref>'
    notes = '<fn-group><fn id="n"><label>1</label><p>cited</p></fn><fn><p>uncited</p></fn></fn-group>'
    document = read(f"<p>a{mark}</p><p>b{mark}</p>", back=notes)
    assert markup(document) == [r"a\({}^{1}\)", "Footnote 1: cited", r"b\({}^{1}\)", "uncited"]
    citing, note, _, uncited = document.blocks
    assert citing.content[1].generated and citing.content[1].note == note.id
    assert uncited.part is Part.BACK


def test_a_note_does_not_repeat_its_mark():
    document = read('<p>a<xref rid="n">†</xref></p>', back='<fn-group><fn id="n"><p>†Dead.</p></fn></fn-group>')
    assert markup(document)[1] == "Footnote †: Dead."


def test_front_matter():
    document = read(
        meta=f"""<article-id pub-id-type="pmc">12</article-id><article-id pub-id-type="doi">10.1/a</article-id>
        <title-group><article-title>On <italic>ice</italic></article-title><alt-title>Ice</alt-title></title-group>
        <contrib-group><contrib>{NAME}<xref ref-type="aff">1</xref><xref ref-type="corresp">2</xref></contrib>
        <contrib><collab>The Lake Group</collab></contrib></contrib-group>
        <aff><label>1</label><institution>Lab</institution><country>Peru</country></aff>
        <history><date date-type="received"><day>02</day><month>3</month><year>2020</year></date></history>
        <permissions><license xlink:href="https://example.org/by"><license-p>Open.</license-p></license></permissions>
        <abstract><sec><title>Aim</title><p>Melt.</p></sec></abstract>
        <trans-abstract><title>Resumen</title><p>Hielo.</p></trans-abstract>
        <kwd-group><kwd>ice</kwd><kwd>lake</kwd></kwd-group>"""
    )
    assert list(zip(markup(document), (block.part for block in document.blocks), strict=True)) == [
        ("# On _ice_", Part.FRONT),
        (r"A Ito\({}^{1,2}\), The Lake Group", Part.BYLINE),
        (r"\({}^{1}\)Lab, Peru", Part.BYLINE),
        ("Received 2 March 2020", Part.BYLINE),
        ("Open.", Part.FRONT),
        ("###### Abstract", Part.FRONT),
        ("**Aim** Melt.", Part.FRONT),
        ("###### Resumen", Part.FRONT),
        ("Hielo.", Part.FRONT),
        ("ice, lake", Part.FRONT),
    ]
    assert document.metadata == Metadata("On ice", "10.1/a", "https://example.org/by", pmcid="PMC12")


def test_parts_of_the_back_matter():
    back = "<ack><p>a</p></ack><app-group><app><p>b</p></app></app-group>"
    back += "<ref-list><ref><note><p>c</p></note></ref></ref-list>"
    review = "<sub-article><body><p>d</p><app><p>e</p></app></body></sub-article>"
    document = read(back=back, after=review)
    assert markup(document) == ["a", "b", "## References", "* c", "d", "e"]
    assert [block.part.name for block in document.blocks] == [
        "BACK",
        "BODY",
        "REFERENCES",
        "REFERENCES",
        "BACK",
        "BACK",
    ]


FIELDED = (
    f"<element-citation><person-group>{NAME}{NAME}<etal/></person-group><article-title>Why ice?</article-title>"
    "<source>Lakes</source><year>2020</year><volume>3</volume><issue>1</issue><fpage>4</fpage><lpage>9</lpage>"
    '<pub-id pub-id-type="pmid">7</pub-id><pub-id pub-id-type="doi">10.1/a</pub-id></element-citation>'
)
MIXED = f"<mixed-citation>{NAME}{NAME}\n (<year>2020</year>\n) <source>Lakes</source> .</mixed-citation>"


@pytest.mark.parametrize(
    ("ref", "expected"),
    [
        (f"<label>1.</label>{FIELDED}", "* 1. Ito A, Ito A, et al. Why ice? Lakes. 2020;3(1):4–9. 10.1/a"),
        (MIXED, "* Ito A, Ito A (2020) Lakes."),
        (MIXED + FIELDED, "* Ito A, Ito A (2020) Lakes."),
        (f"<citation-alternatives>{FIELDED}{MIXED}</citation-alternatives>", "* Ito A, Ito A (2020) Lakes."),
        (
            f"<nlm-citation>{NAME}<year>1999</year><source>Ice</source><publisher-name>Pan</publisher-name>"
            "<publisher-loc>Oslo</publisher-loc></nlm-citation>",
            "* Ito A. 1999. Ice. Oslo: Pan.",
        ),
    ],
)
def test_references(ref, expected):
    assert markup(read(back=f"<ref-list><ref>{ref}</ref></ref-list>")) == ["## References", expected]


def test_unknown_elements_keep_their_text_and_are_counted():
    document = read("<p>a <odd>b</odd></p><odd><p>c</p></odd>")
    assert (markup(document), document.unknown) == (["a b", "c"], {"odd": 2})


@pytest.mark.parametrize("tag", sorted(BLOCKS | FLOATS))
def test_any_block_can_stand_in_a_paragraph_or_a_title(tag):
    written = markup(read(f"<sec><title>a<{tag}/></title><p>b<{tag}/></p></sec>"))
    assert written[:2] == ["## a", "b"]


def grid(table):
    return [
        [("".join(run.text for run in cell.content), cell.columns, cell.rows) for cell in row.cells]
        for row in table.rows
    ]


def rules(table):
    return [*(row.rules_above for row in table.rows), table.rules_below]


def test_xhtml_table_with_spans_caption_and_notes():
    table, caption, note = read(
        """<table-wrap><label>Table 1</label><alternatives><graphic/><table>
        <thead><tr><th colspan="2">h</th></tr></thead><tfoot><tr><td>f</td></tr></tfoot>
        <tbody><tr><td rowspan="2">a</td><td align="right">1<break/>2</td></tr><tr><td><p>3</p></td></tr></tbody>
        </table></alternatives><table-wrap-foot><fn><label>a</label><p>note</p></fn></table-wrap-foot></table-wrap>"""
    ).blocks
    assert isinstance(table, Table) and table.columns == ("l", "r")
    assert grid(table) == [
        [("h", 2, 1)],
        [("a", 1, 2), ("1 2", 1, 1)],
        [("", 1, 1), ("3", 1, 1)],
        [("f", 1, 1), ("", 1, 1)],
    ]
    assert [row.header for row in table.rows] == [True, False, False, False]
    assert rules(table) == [((1, 2),), ((1, 2),), (), (), ((1, 2),)]
    assert (caption.caption, note.caption, note.floating) == (True, False, table.floating)


@pytest.mark.parametrize(
    ("attributes", "style", "columns", "expected"),
    [
        ('border="1"', "", ("|l|", "l|"), [((1, 2),)] * 3),
        ('frame="void" rules="none"', "", ("l", "l"), [()] * 3),
        ('frame="below"', "", ("l", "l"), [(), (), ((1, 2),)]),
        ("", "border-top:none;border-bottom:solid 0.5pt", ("l", "l"), [(), ((1, 1),), ()]),
    ],
)
def test_table_rules(attributes, style, columns, expected):
    rows = f'<tr><td style="{style}">a</td><td>b</td></tr><tr><td>c</td><td>d</td></tr>'
    (table,) = read(f"<table-wrap><table {attributes}>{rows}</table></table-wrap>").blocks
    assert (table.columns, rules(table)) == (columns, expected)


def test_oasis_table():
    (table,) = read(
        """<table-wrap><table xmlns="urn:oasis" frame="topbot"><tgroup cols="3">
        <colspec colname="a"/><colspec colname="b" align="center"/><colspec colname="c" align="right"/>
        <thead><row><entry namest="b" nameend="c" rowsep="1">h</entry></row></thead>
        <tbody><row><entry morerows="1">x</entry><entry>1</entry><entry>2</entry></row>
        <row><entry colname="c">3</entry></row></tbody></tgroup></table></table-wrap>"""
    ).blocks
    assert grid(table) == [
        [("", 1, 1), ("h", 2, 1)],
        [("x", 1, 2), ("1", 1, 1), ("2", 1, 1)],
        [("", 1, 1), ("", 1, 1), ("3", 1, 1)],
    ]
    assert (table.columns, rules(table)) == (("l", "c", "r"), [((1, 3),), ((2, 3),), (), ((1, 3),)])
