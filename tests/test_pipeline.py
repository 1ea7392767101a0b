"""Whole pages: the example paper, boxes, images, and PDFs that cannot be used."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageOps

from dataset_builder.errors import PaperError
from dataset_builder.markup.parser import parse
from dataset_builder.pdf.fonts import describe_font
from dataset_builder.pdf.render import encode_png
from dataset_builder.pipeline import build_pages
from dataset_builder.readers.latexml import read_latexml
from tests.typesetting import Page, build, pdf_of, prose

EXAMPLE = Path(__file__).parents[1] / "examples" / "paper" / "page-breaks"
A = prose("a")


@pytest.fixture(scope="module")
def example():
    document = read_latexml(EXAMPLE.with_suffix(".html").read_bytes(), "example")
    return list(build_pages(document, EXAMPLE.with_suffix(".pdf").read_bytes(), "example"))


def test_the_examples_pages_break_where_the_print_does(example):
    assert [result.reason for result in example] == [None] * 3
    first, second, third = (result.markdown for result in example)
    assert first.startswith("# Finding Page Breaks by Alignment\n\nThe Torrone authors\n\n###### Abstract\n\n")
    assert first.endswith("exactly once in the source and exactly once in the")
    assert second.startswith("print. An anchor is almost always a true match.\\({}^{2}\\) Each one")
    assert "as faithfully as a right\n\nFigure 1: Both texts" in second
    assert "words in all. □\n\n" in second
    assert second.endswith(
        "\\end{table}\nTable 1: The cost of Equation 1 with and without anchors, for \\(m=n\\) and \\(g=50\\)."
    )
    assert third.startswith("one. Aligning the whole paper")
    assert "An example paper" not in first + second + third


def test_blocks_span_the_whole_label_in_order(example):
    for result in example:
        texts = [result.markdown[slice(*block.span)] for block in result.blocks]
        assert "".join(texts).replace("\n", "") == result.markdown.replace("\n", "")
    kinds = {block.kind for result in example for block in result.blocks}
    assert kinds == {
        "title",
        "heading",
        "paragraph",
        "list_item",
        "formula",
        "table",
        "figure",
        "caption",
        "footnote",
        "reference",
    }


def test_images_equal_pdfiums_rendering(example):
    for result, page in zip(example, pdfium.PdfDocument(EXAMPLE.with_suffix(".pdf")), strict=True):
        assert (
            Image.open(BytesIO(result.image)).convert("RGB").tobytes() == page.render(scale=96 / 72).to_pil().tobytes()
        )


@pytest.mark.parametrize("dpi", [96, 150])
@pytest.mark.parametrize("extra", ["", "/Rotate 90", "/Rotate 180", "/Rotate 270/CropBox[40 300 600 760]"])
def test_boxes_fit_the_ink_on_rotated_and_cropped_pages(extra, dpi):
    [result] = build([A], Page(extra).paragraph(A), dpi=dpi)
    image = Image.open(BytesIO(result.image))
    assert (result.markdown, result.size) == (A, image.size)
    assert result.blocks[0].box == pytest.approx(ImageOps.invert(image.convert("L")).getbbox(), abs=dpi / 30)


@pytest.mark.parametrize("coloured", [False, True])
def test_png_is_lossless_and_the_same_every_time(coloured):
    pixels = np.random.default_rng(0).integers(0, 4, (37, 23, 1), np.uint8).repeat(3, axis=2) * 80
    pixels[1, 1, 0] += coloured
    image = Image.open(BytesIO(encode_png(pixels)))
    assert image.mode == ("RGB" if coloured else "L")
    assert np.array_equal(image.convert("RGB"), pixels)
    assert len({encode_png(pixels.copy()) for _ in range(200)}) == 1


@pytest.mark.parametrize(
    ("pdf", "reason"),
    [
        (b"", "unreadable_pdf"),
        (b"<html></html>", "unreadable_pdf"),
        (pdf_of(Page().paragraph(A))[:-120], "unreadable_pdf"),
        (pdf_of(Page()), "no_text_layer"),
        (pdf_of(Page("/MediaBox[0 0 14000 14000]")), "too_large"),
    ],
    ids=["empty", "no PDF", "truncated", "only pictures", "huge"],
)
def test_an_unusable_pdf_is_refused_by_name(pdf, reason):
    with pytest.raises(PaperError, match=r"^paper\.pdf: ") as error:
        next(build_pages(parse(A), pdf, "paper.pdf"))
    assert error.value.reason == reason


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("ABCDEF+CMBX10", 1),
        ("CMTI10", 2),
        ("CMTT9", 4),
        ("MinionPro-BoldIt", 3),
        ("Arial,Bold", 1),
        ("Avenir-Medium", 0),
    ],
)
def test_a_fonts_name_gives_its_style(name, style):
    assert describe_font(name, 0).style == style


def test_tex_fonts_without_a_unicode_map_are_read_by_position():
    assert "hxk1".translate(describe_font("CMSY10", -14).meanings) == "⟨§‖∞"
    assert "x\x0f`".translate(describe_font("CMMI10", -14).meanings) == "xϵℓ"


@pytest.mark.parametrize(("ground", "label"), [(0.96, A), (0.2, f"{A}\n\nOpen access")])
def test_white_text_counts_only_on_a_dark_ground(ground, label):
    page = Page().paragraph(A).draw(f"q {ground} g 72 450 80 30 re f 1 g").put(80, 330, "Open access").draw("Q")
    [result] = build_pages(parse(A), pdf_of(page), "paper.pdf")
    assert (result.reason, result.markdown) == (None, label)
