"""Finding LaTeX projects, scans, Markdown and plain HTML, and leaving stray files alone."""

import os
from io import BytesIO

import pypdfium2 as pdfium
import pytest
from building import documents, outcomes, paper, rows, write_files
from latex_projects import tex
from PIL import Image

from benchmarks.synthetic import SyntheticPaper
from dataset_builder import pipeline
from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.discover.pairing import Inputs
from dataset_builder.errors import PaperError
from dataset_builder.export import Filters, export
from dataset_builder.report.dataset_report import write_report

CONTENT = {
    "tex": tex("x"),
    "part": b"\\section{Part}",
    "up": tex(r"\includegraphics{../figs/plot}"),
    "plot": tex(r"\includegraphics{plot}"),
    "figure": tex("x").replace(b"article", b"standalone"),
    "html": b"<html><p>Plain</p>",
    "ltx": b'<article class="ltx_document">',
    "hocr": b"<div class='ocr_page'>",
    "xml": b"<mets/>",
    "jats": b"<article>",
    "alto": b"<alto>",
    "json": b'{"title": "Metadata"}',
    "textract": b'{"Blocks": []}',
}


def found(root, names, inputs="."):
    """`names` lists files, each with its kind of content after a colon unless its suffix says that."""
    kinds = {name.partition(":")[0]: name.replace(":", ".").rpartition(".")[2] for name in names.split()}
    write_files(root := root / "in", {name: CONTENT.get(kind, b"") for name, kind in kinds.items()})
    papers = Inputs([root / name for name in inputs.split()])
    return {
        each.doc: " ".join(os.path.relpath(file, root) for file in each.files)
        for each in papers.papers + papers.lone_pdfs()
    }


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a.tex b.tex:part figs/c.pdf figs/c.tex:figure README.md", {"in": "."}),
        ("x/a.tex x/SI.tex x/plot.pdf x.pdf y/b.tex", {"x": "x x.pdf", "y": "y"}),
        ("x/text/a.tex:up x/figs/plot.pdf x/reply/response.tex y/b.tex", {"x": "x", "y": "y"}),
        ("x/a.tex:up y/b.tex figs/plot.png", {"x": "x", "y": "y"}),
        ("x/main.tex x/notes.tex x/v1/main.tex x/arxiv.zip", {"x": "x"}),
        ("a.tex:plot plot.pdf b.tex b.pdf", {"a": "a.tex", "b": "b.tex b.pdf"}),
        ("main.tex x/main.tex y.tar.gz", {"main": "main.tex", "x": "x", "y": "y.tar.gz"}),
        ("sample/sample.tex x/a.tex", {"sample": "sample", "x": "x"}),
        (
            "2301.00001.gz 2301.00001.pdf 2301.00002v1 b.tex.gz b.synctex.gz data.csv.gz",
            {"2301.00001": "2301.00001.gz 2301.00001.pdf", "2301.00002v1": "2301.00002v1", "b": "b.tex.gz"},
        ),
        ("x/a.tex x/figs/b.xml x/figs/b.pdf", {"x": "x"}),
        ("PMC7/a.nxml PMC7/b.pdf PMC7/proof.tex", {"PMC7": "PMC7/a.nxml PMC7/b.pdf"}),
    ],
)
def test_latex_projects(tmp_path, names, expected):
    assert found(tmp_path, names) == expected


def test_a_pdf_elsewhere_may_have_the_main_files_name(tmp_path):
    assert found(tmp_path, "x/a.tex pdf/a.pdf") == {"x": "x pdf/a.pdf"}


def test_a_project_never_reaches_above_the_input(tmp_path):
    assert found(tmp_path, "x/a.tex:up figs/plot.pdf", "x") == {"x": "x"}


def test_the_best_source_of_a_paper_is_used(tmp_path):
    best_first = ["a.xml:jats", "a.htm:ltx", "a.tex", "a.tar.gz", "a.mmd", "a.md", "a.html", "a.hocr"]
    for start, best in enumerate(best_first):
        names = " ".join([*best_first[start:], "a.pdf", "a.json", "b.html:ltx"])
        assert found(tmp_path / str(start), names)["a"] == f"{best.partition(':')[0]} a.pdf"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("README.md index.html meta.json sitemap.xml LICENSE.md a.pdf", {"a": "a.pdf"}),
        ("x/README.md x/a.pdf", {"x/a": "x/a.pdf"}),
        ("x/a.xml:jats x/b.pdf x/index.html x/README.md", {"x": "x/a.xml x/b.pdf"}),
        ("h/a.html:ltx m/a.md p/a.pdf", {"h/a": "h/a.html p/a.pdf", "m/a": "m/a.md"}),
        (
            "m/a.markdown p/a.pdf README.md README.pdf",
            {"m/a": "m/a.markdown p/a.pdf", "README": "README.md README.pdf"},
        ),
        ("x/index.html x/a.pdf x/a.hocr x/a.xml", {"x/a": "x/a.hocr x/a.pdf"}),
        ("h/a.html:ltx p/a.pdf p/a.xml p/index.html", {"h/a": "h/a.html p/a.pdf"}),
        (
            "x/index.html x/a.pdf y/index.html y/a.pdf y/b.pdf",
            {"x": "x/index.html x/a.pdf", "y/a": "y/a.pdf", "y/b": "y/b.pdf"},
        ),
        ("h/a.hocr m/a.md p/a.pdf", {"h/a": "h/a.hocr", "m/a": "m/a.md p/a.pdf"}),
        ("a.hocr a.md p/a.pdf", {"a": "a.md p/a.pdf"}),
        ("x/draft.md x/final.pdf", {"x": "x/draft.md x/final.pdf"}),
    ],
)
def test_stray_files_take_no_pdf(tmp_path, names, expected):
    assert found(tmp_path, names) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("x/page.json:textract x/page.jpg x/meta.json", {"x": "x/page.json x/page.jpg"}),
        ("b_1.hocr b_2.hocr b_1.png b_2.png b_3.png logo.png", {"b": "b_1.hocr b_2.hocr b_1.png b_2.png b_3.png"}),
        ("b-p1.html:hocr b-p2.html:hocr b.pdf", {"b": "b-p1.html b-p2.html b.pdf"}),
        ("r2020.xml:alto r2020_1.tif r2020_2.tif", {"r2020": "r2020.xml r2020_1.tif r2020_2.tif"}),
        ("a1.json:textract a1.pdf a2.json:textract a2.pdf", {"a1": "a1.json a1.pdf", "a2": "a2.json a2.pdf"}),
        ("a.alto.xml:alto a.hocr a.jpg a.tif", {"a": "a.alto.xml a.tif"}),
        ("x/ocr.hocr x/1.png x/2.png", {"x": "x/ocr.hocr x/1.png x/2.png"}),
        ("x/alto/01.xml:alto x/images/01.tif x/mets.xml", {"x": "x/alto/01.xml x/images/01.tif"}),
        ("ocr/a.hocr pdf/a.pdf", {"ocr/a": "ocr/a.hocr pdf/a.pdf"}),
    ],
)
def test_scans(tmp_path, names, expected):
    assert found(tmp_path, names) == expected


def test_named_files_make_the_same_papers(tmp_path):
    names = "a.tex a.html:ltx a.pdf b_1.hocr b_1.png b_2.hocr b_2.png"
    expected = {"a": "a.html a.pdf", "b": "b_1.hocr b_2.hocr b_1.png b_2.png"}
    assert found(tmp_path, names, names.replace(":ltx", "")) == expected


def markdown(source):
    return "\n\n".join([f"# {source.title}", *(text for page in source.pages for text in page)]).encode()


def test_markdown_and_plain_html_build_and_give_way_to_a_better_source(tmp_path):
    one, two, three = (paper(number) for number in range(3))
    html = two.html().replace(b"ltx_", b"")
    files = {"a.md": markdown(one), "b.html": html, "c.mmd": markdown(three), "README.md": b"# Papers"}
    inputs = write_files(tmp_path, {**files, "a.pdf": one.pdf(), "b.pdf": two.pdf(), "c.pdf": three.pdf()})

    def kinds():
        assert build(inputs, inputs / "out").totals.kept == 6
        return {doc: row["source_kind"] for doc, row in documents(inputs / "out").items()}

    assert kinds() == {"a": "markdown", "b": "html", "c": "mmd"}
    (inputs / "a.xml").write_bytes(one.jats())
    assert kinds() == {"a": "jats", "b": "html", "c": "mmd"}


def test_a_listing_beside_a_scanned_pdf_is_no_failure(tmp_path, monkeypatch):
    def refuse(*arguments, dpi):
        raise PaperError("wrong_pdf", "as OCR would find")

    monkeypatch.setattr(pipeline, "build_pages", refuse)
    files = {"x/index.html": CONTENT["html"], "x/scan.pdf": SyntheticPaper("Stamp", ((),)).pdf()}
    build(write_files(tmp_path / "in", files), tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"x": "no_pdf"}


def scanned(source, confidences):
    """A PNG and an hOCR file for each page, from the PDF's own words."""
    files = {}
    for number, (page, confidence) in enumerate(zip(pdfium.PdfDocument(source.pdf()), confidences, strict=True), 1):
        image, text, lines = page.render(scale=2).to_pil(), page.get_textpage(), ""
        image.save(png := BytesIO(), "PNG", dpi=(144, 144))
        for left, bottom, right, top in map(text.get_rect, range(text.count_rects())):
            box = f"bbox {2 * left:.0f} {image.height - 2 * top:.0f} {2 * right:.0f} {image.height - 2 * bottom:.0f}"
            words = text.get_text_bounded(left, bottom, right, top)
            word = f"<span class='ocrx_word' title='{box}; x_wconf {confidence}'>{words}</span>"
            lines += f"<span class='ocr_line' title='{box}'>{word}</span>"
        hocr = f"<div class='ocr_page' title='bbox 0 0 {image.width} {image.height}'>{lines}</div>"
        files |= {f"book/{number}.png": png.getvalue(), f"book/{number}.hocr": hocr.encode()}
    return files


def test_a_scans_pairs_are_marked_everywhere(tmp_path):
    inputs, out = write_files(tmp_path / "in", scanned(paper("book"), [96, 20])), tmp_path / "out"
    paper("a", pages=1).save(inputs, "a")
    build(inputs, out, split="train")
    assert outcomes(out) == {"a": "built", "book": "built"}
    marks = {("a", False), ("book", True)}
    for index in ("documents", "pages", "train"):
        assert {(row["doc"], row["ocr_label"]) for row in rows(out / f"{index}.jsonl")} == marks
    assert sorted((pair.doc, pair.ocr_label) for pair in Dataset(out)) == sorted(marks)

    export(Dataset(out), "nougat", tmp_path / "nougat")
    assert {(pair.doc, pair.ocr_label) for pair in Dataset(tmp_path / "nougat")} == marks
    assert export(Dataset(out), "coco", tmp_path / "coco", Filters(ocr_labels=False)) == 1
    export(Dataset(out), "benchmark", tmp_path / "benchmark")
    drawn = pdfium.PdfDocument(tmp_path / "benchmark/pdfs/book-1.pdf")[0].render(scale=96 / 72).to_pil()
    assert drawn.convert("L").tobytes() == Image.open(Dataset(out).image("book", 1)).convert("L").tobytes()
    report = write_report(out)
    assert (report.pages, report.warnings) == (3, ())

    assert build(inputs, out, split="train").reused == 2
    write_files(inputs, {"book/2.hocr": scanned(paper("book"), [96, 96])["book/2.hocr"]})
    summary = build(inputs, out, split="train")
    assert (summary.reused, summary.totals.kept) == (1, 3)
