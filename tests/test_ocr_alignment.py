import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
import pytest
from typesetting import Page, pdf_of, prose

from benchmarks.rasterise import DPI, scanned
from dataset_builder.align.misreadings import Kind, Pair, reads_as_formula, reads_as_word
from dataset_builder.align.pages import align
from dataset_builder.document import Document, Heading, Paragraph, Text
from dataset_builder.errors import PaperError
from dataset_builder.markup.writer import write
from dataset_builder.ocr.blots import find_blots
from dataset_builder.ocr.need import hides_its_text
from dataset_builder.ocr.pages import recognise
from dataset_builder.ocr.tesseract import Tesseract
from dataset_builder.pdf.reading import open_pdf, read_print
from dataset_builder.pipeline import build_pages, choose_pdf
from dataset_builder.readers.markdown import read_mmd
from dataset_builder.results import Reason

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")

FIRST = f"""\
## 2 Rivers

{prose(1, 40)} The gauge rose by 47 mm near _Málaga_ [3, 4].

\\[y=2x+b-c \\tag{{1}}\\]

* {prose(2, 12)}

The **last** reading was taken when the water had long been calm, and its sedi-"""
SECOND = f"""\
ment had settled on the bed. {prose(3, 40)}

\\begin{{table}}
\\begin{{tabular}}{{l l}}
Station & Depth \\\\
North & 125 \\\\
South & 308 \\\\
\\end{{tabular}}
\\end{{table}}
Table 1: Depths at both stations."""
SOURCE = FIRST.removesuffix("-") + SECOND
SMALL = "/CropBox[0 430 612 792]"


def typeset():
    first = Page(SMALL).line(("B", "2 Rivers"), size=12).skip()
    first.paragraph(f"{prose(1, 40)} The gauge rose by 47 mm near Málaga [3, 4].")
    first.put(260, first.y, ("I", "y"), " = 2", ("I", "x"), " + ", ("I", "b"), " – ", ("I", "c")).line("(1)", x=470)
    first.skip().line(f"•  {prose(2, 12)}").skip()
    first.line("The last reading was taken when the water had long been calm, and its sedi-")
    second = Page(SMALL).paragraph(f"ment had settled on the bed. {prose(3, 40)}")
    second.line("Table 1: Depths at both stations.", x=100).skip()
    second.row("Station", "Depth").row("North", "125").row("South", "308")
    return first, second


def scan_of(*pages):
    random = np.random.default_rng(0)
    first, *rest = (scanned(page, random) for page in pdfium.PdfDocument(pdf_of(*pages)))
    file = BytesIO()
    first.save(file, "PDF", save_all=True, append_images=rest, resolution=DPI)
    return file.getvalue()


def saved(pdf):
    file = BytesIO()
    pdf.save(file)
    return file.getvalue()


def layered(*layers):
    """One page, with the first pages of these PDFs drawn over each other."""
    pdf = pdfium.PdfDocument.new()
    page = pdf.new_page(612, 362)
    for layer in layers:
        page.insert_obj(pdfium.PdfDocument(layer).page_as_xobject(0, pdf).as_pageobject())
    page.gen_content()
    return saved(pdf)


def document(markup=SOURCE):
    return read_mmd(markup.encode(), "a.mmd")


@pytest.fixture(scope="module")
def printed():
    with open_pdf(scan_of(*typeset()), "a.pdf") as pdf:
        return read_print(pdf).with_scans(recognise(pdf, [0, 1], Tesseract("a", "a.pdf")))


def labels(source, printed):
    pages = align(source, printed, "a.pdf")
    return [None if page.faults else write([piece.block for piece in page.pieces]) for page in pages]


@needs_tesseract
def test_a_scan_gets_the_markup_of_its_source(printed):
    assert labels(document(), printed) == [FIRST, SECOND]


@needs_tesseract
@pytest.mark.parametrize(
    ("old", "new", "page"),
    [
        ("gauge rose", "rose", 0),
        ("gauge rose", "old gauge rose", 0),
        ("gauge rose", "gauge fell", 0),
        ("gauge rose", "gauges rose", 0),
        ("47 mm", "41 mm", 0),
        ("[3, 4]", "(Smith 2003)", 0),
        ("## 2 Rivers", "## Rivers", 0),
        (f"* {prose(2, 12)}\n\n", "", 0),
        ("\\[y=2x+b-c \\tag{1}\\]\n\n", "", 0),
        ("b-c", "b-c+f(z)", 0),
        ("\\tag{1}", "\\tag{2}", 0),
        (" \\tag{1}", "", 0),
        ("308", "309", 1),
        ("South & 308 \\\\\n", "", 1),
        ("on the bed.", "on the bed at last.", 1),
    ],
)
def test_a_source_that_differs_rejects_that_page_alone(printed, old, new, page):
    assert old in SOURCE
    expected = [FIRST, SECOND]
    expected[page] = None
    assert labels(document(SOURCE.replace(old, new)), printed) == expected


@needs_tesseract
def test_words_lost_at_a_page_break_reject_both_pages(printed):
    assert labels(document(SOURCE.replace("its sediment", "its very fine sediment")), printed)[0] is None
    assert labels(document(SOURCE.replace("sediment had", "sediquament had")), printed) == [None, None]


@needs_tesseract
def test_citations_lose_the_brackets_that_are_not_printed(printed):
    source = document()
    heading, paragraph, *rest = source.blocks
    cited = Paragraph((*paragraph.content[:-1], Text(" "), Text("[3], [4]", generated=True), Text(".")))
    assert labels(replace(source, blocks=(heading, cited, *rest)), printed) == [FIRST, SECOND]


@needs_tesseract
def test_labels_and_citations_take_the_style_of_the_print():
    text = prose(8, 30)
    page = Page(SMALL).line(("B", "3. Lakes"), size=12).skip().paragraph(f"As Fig. 2 and others [10–12] show, {text}")
    heading = Heading(2, (Text("3", generated=True), Text(" Lakes")))
    runs = ("As ", "Figure 2", " and others ", "[10,11,12]", f" show, {text}")
    paragraph = Paragraph(tuple(Text(run, generated=bool(index % 2)) for index, run in enumerate(runs)))
    (result,) = build_pages(Document((heading, paragraph)), scan_of(page), "a.pdf")
    assert (result.reason, result.markdown) == (None, f"## 3. Lakes\n\nAs Fig. 2 and others [10–12] show, {text}")


@needs_tesseract
def test_only_the_scanned_page_of_a_pdf_is_recognised():
    first, second = typeset()
    mixed = pdfium.PdfDocument(pdf_of(first))
    mixed.import_pages(pdfium.PdfDocument(scan_of(second)))
    source = document(SOURCE.replace("## 2 ", "## "))
    one, two = build_pages(source, saved(mixed), "a.pdf")
    assert (one.reason, one.markdown[:11], one.markdown[-5:]) == (None, "## 2 Rivers", "sedi-")
    assert (two.reason, two.markdown, two.scores.from_pdf) == (None, SECOND, 0)
    assert two.blocks[0].box[:2] == pytest.approx((96, 109), abs=9)


@needs_tesseract
def test_an_invisible_layer_of_earlier_ocr_never_enters_the_label():
    text = prose(4, 50)
    earlier = Page(SMALL).draw("3 Tr").paragraph(f"{text} Thc cnd.")
    pdf = layered(scan_of(Page(SMALL).paragraph(f"{text} The end.")), pdf_of(earlier))
    (page,) = build_pages(document(f"{text} The end."), pdf, "a.pdf")
    assert (page.reason, page.markdown) == (None, f"{text} The end.")


def test_text_under_a_scan_is_hidden_and_text_over_a_background_is_not():
    text, image = pdf_of(Page().paragraph(prose(4))), scan_of(Page())
    for below, hidden in ((True, True), (False, False)):
        pdf = pdfium.PdfDocument(text)
        page, other = pdf[0], pdfium.PdfDocument(image)[0]
        picture = pdfium.PdfImage.new(pdf)
        picture.set_bitmap(other.render(scale=0.2))
        picture.set_matrix(pdfium.PdfMatrix().scale(612, 792))
        if below:
            page.insert_obj(picture)
        else:
            raw.FPDFPage_InsertObjectAtIndex(page, picture, 0)
            picture._detach_finalizer()
        assert hides_its_text(page) is hidden


@needs_tesseract
def test_a_text_layer_of_nonsense_is_replaced():
    text = prose(5, 50)
    codes = " ".join(f"<{code:02x}> <{0x400 + code:04x}>" for code in range(33, 127))
    cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 94 beginbfchar {codes} endbfchar endcmap"
    pdf = pdf_of(Page(SMALL).paragraph(text)).replace(b"/Times-Roman", b"/Times-Roman/ToUnicode 9 0 R")
    pdf = pdf.replace(
        b"xref\n0", f"9 0 obj\n<</Length {len(cmap)}>>\nstream\n{cmap}\nendstream\nendobj\nxref\n0".encode()
    )
    assert "alder" not in pdfium.PdfDocument(pdf)[0].get_textpage().get_text_range()
    (page,) = build_pages(document(text), pdf, "a.pdf")
    assert (page.reason, page.markdown) == (None, text)


def test_tesseract_is_asked_for_only_where_it_is_needed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    source = document(prose(6))
    with pytest.raises(PaperError, match=r"a\.pdf.*apt install tesseract-ocr"):
        next(build_pages(source, scan_of(Page(SMALL).paragraph(prose(6))), "a.pdf"))
    pages = build_pages(source, pdf_of(Page().paragraph(prose(6)), Page().picture(400), Page()), "a.pdf")
    assert [page.reason for page in pages] == [None, Reason.NO_TEXT, Reason.BLANK]
    pages = build_pages(
        document(f"{prose(6)}\n\n{prose(7)}"), pdf_of(Page().paragraph(prose(6)), Page().picture()), "a"
    )
    assert [page.reason for page in pages] == [None, Reason.NO_TEXT]


def test_a_scan_is_chosen_over_a_supplement():
    candidates = {"scan.pdf": scan_of(Page(SMALL)), "supplement.pdf": pdf_of(Page().paragraph("Raw counts. " * 40))}
    assert choose_pdf(document(), candidates) == "scan.pdf"


@pytest.mark.parametrize(
    ("source", "shown", "confidence", "right"),
    [
        ("field", "fie1d", 0.95, True),
        ("field", "fieid", 0.95, True),
        ("field", "fiald", 0.95, False),
        ("field", "fiald", 0.6, True),
        ("field", "yield", 0.6, False),
        ("0.38", "0.33", 0.2, False),
    ],
)
def test_which_misreadings_are_forgiven(source, shown, confidence, right):
    pairs = [Pair(one, Kind.PLAIN, other, confidence) for one, other in zip(source, shown, strict=True)]
    assert reads_as_word(pairs, {"field", "yield"}) is right


def test_a_formula_may_be_garbled_but_hides_no_word():
    assert reads_as_formula("p(θ,α|d)", [("p(@,a|d)", 0.2)], {"where"})
    assert not reads_as_formula("p(θ,α|d)", [("where", 0.95), ("p(@)", 0.2)], {"where"})


def test_blots_join_through_corners_and_leave_out_dust():
    ink = np.zeros((20, 30), bool)
    ink[2:12, 2:4] = ink[2:12, 8:10] = ink[12:14, 4:8] = ink[5:9, 20:24] = ink[18, 28] = True
    assert find_blots(ink).round().tolist() == [[6, 8], [22, 6]]
