import codecs

import pytest

from dataset_builder.document import Paragraph, Text
from dataset_builder.errors import PaperError
from dataset_builder.readers.jats import read_jats


def article(text, prologue=""):
    return f"{prologue}<article><body><p>{text}</p></body></article>"


def read(source):
    (document,) = read_jats(source if isinstance(source, bytes) else source.encode(), "paper.xml")
    return document


def refusal(source):
    with pytest.raises(PaperError, match=r"paper\.xml") as caught:
        read(source)
    return caught.value.reason


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + article("café noir").encode(),
        article("café\r\nnoir", '<?xml version="1.0"?>\r\n').encode(),
        article("café noir", '<?xml version="1.0" encoding="ISO-8859-1"?>').encode("latin-1"),
        article("café noir", '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        article("caf&eacute;&nbsp;noir").encode(),
        article("caf&eacute; noir", '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS" "absent.dtd">').encode(),
        article("&drink; noir", '<!DOCTYPE article [<!ENTITY drink "caf&eacute;">]>').encode(),
        article("caf<!-- &odd; -->é <?page 2?>noir").encode(),
    ],
)
def test_spellings_of_one_text(data):
    assert read(data).blocks == (Paragraph((Text("café noir"),)),)


def test_entities():
    document = read(article("&agr; &LT; <![CDATA[&nbsp;]]> &mystery;"))
    assert document.blocks == (Paragraph((Text("α < &nbsp; \ufffd"),)),)
    assert document.unknown == {"&mystery;": 1}


def test_external_entities_are_refused(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("private")
    assert refusal(article("&x;", f'<!DOCTYPE article [<!ENTITY x SYSTEM "{other.as_uri()}">]>')) == "unsafe_xml"


def test_a_dtd_is_never_read(tmp_path):
    dtd = tmp_path / "article.dtd"
    dtd.write_text("<!ENTITY broken")
    assert read(article("a", f'<!DOCTYPE article SYSTEM "{dtd.as_uri()}">')).blocks == (Paragraph((Text("a"),)),)


def test_a_declared_image_is_no_threat():
    prologue = '<!DOCTYPE article [<!ENTITY gr1 SYSTEM "gr1.png" NDATA png>]>'
    assert read(article("a", prologue)).blocks == (Paragraph((Text("a"),)),)


def test_entity_bombs_are_refused():
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    assert refusal(article("&e9;", f"<!DOCTYPE article [{entities}]>")) == "unsafe_xml"


@pytest.mark.parametrize("depth", [110, 5000])
def test_deep_nesting_is_refused(depth):
    assert refusal(article("<bold>" * depth + "</bold>" * depth)) == "too_deep"


@pytest.mark.parametrize("source", ["", "%PDF-1.7", "<article><body></article>"])
def test_malformed_xml(source):
    assert refusal(source) == "malformed_xml"


@pytest.mark.parametrize("source", ["<TEI><body/></TEI>", "<article><para>a</para></article>", "<pmc-articleset/>"])
def test_other_xml(source):
    assert refusal(source) == "not_jats"


def test_an_article_set_gives_a_document_for_each():
    documents = read_jats(f"<pmc-articleset>{article('a')}{article('b')}</pmc-articleset>".encode(), "set.xml")
    assert [document.blocks for document in documents] == [(Paragraph((Text(text),)),) for text in "ab"]
