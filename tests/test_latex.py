"""From a LaTeX project to pairs: its main file, its engine, its PDF, what is kept, and what goes wrong."""

import gzip
import shutil

import pytest
from building import EXAMPLE, contents, documents, outcomes, paper, tar, torrone, write_files, zipped
from latex_projects import needs, run_latexml, run_tex, tex, tex_of, text_of

from benchmarks.synthetic import SyntheticPaper
from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.errors import PaperError
from dataset_builder.export import export
from dataset_builder.latex import conversion, latexml
from dataset_builder.latex.project import Project
from dataset_builder.runner import recipe

pytestmark = needs("pdflatex", "latexmlc")

WHOLE = tex("x")
BIB = b"@book{lakes, author={Ada Quill}, title={Northern Lakes}, year=1990, publisher={Shore}}"
BBL = rb"\begin{thebibliography}{1}\bibitem{lakes} Shipped entry.\end{thebibliography}"
CITING = r"See \cite{lakes}.\bibliographystyle{plain}\bibliography{refs}"
EPS = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 90 30\n/Helvetica 12 selectfont 5 5 moveto (Drawn) show\n"


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"a.tex": b"\\input{pre}\\begin{document}", "pre.tex": b"\\documentclass{article}"}, "a.tex"),
        ({"arxiv.tex": b"\\def\\long{}\\input body", "body.tex": WHOLE}, "arxiv.tex"),
        ({"a.tex": b"% \\documentclass{article}\n% \\begin{document}", "b.TEX": b"5\\% " + WHOLE}, "b.TEX"),
        ({"a.tex": WHOLE.replace(b"article", b"standalone"), "b/c.tex": WHOLE, "SI.tex": WHOLE}, "b/c.tex"),
        ({"a.tex": WHOLE, "main.tex": WHOLE, "drafts/main.tex": WHOLE}, "main.tex"),
        ({"a.tex": WHOLE, "b.tex": WHOLE, "b.bbl": b""}, "b.tex"),
        ({"a.tex": WHOLE, "main.tex": WHOLE, "00README.XXX": b"a.tex toplevelfile\n"}, "a.tex"),
        ({"a.tex": WHOLE, "b.tex": WHOLE, "00README.json": b'[{"filename": "b.tex", "usage": "toplevel"}]'}, "b.tex"),
        ({"a.tex": b"Plain\n\\bye\n", "macros.tex": b"\\def\\a{}"}, "a.tex"),
    ],
)
def test_the_main_file(files, main):
    assert Project.of("p", files, "p").main == main


def test_two_equal_main_files_are_named():
    with pytest.raises(PaperError, match=r"p.zip: a.tex and b.tex are each a whole document"):
        Project.of("p.zip", {"a.tex": WHOLE, "b.tex": WHOLE}, "p")


def test_figures_and_other_documents_are_not_its_print():
    files = dict.fromkeys(["d/a.pdf", "d/plot.pdf", "d/final.pdf", "d/SI.pdf", "d/figs/b.pdf", "out/a.pdf"], b"")
    project = Project.of("p", {"d/a.tex": tex(r"\includegraphics[scale=2]{plot}"), "d/SI.tex": WHOLE, **files}, "p")
    assert project.prints() == ["d/a.pdf", "d/final.pdf", "out/a.pdf"]


def test_the_example_builds_from_its_latex(tmp_path):
    shutil.copy(EXAMPLE / "page-breaks.tex", write_files(tmp_path, {"in/README.md": b"# Notes"}) / "in")
    result = torrone("build", tmp_path / "in", "-o", tmp_path / "out")
    assert result.returncode == 0, result.stdout
    build(EXAMPLE, tmp_path / "ready")
    assert [pair.markdown for pair in Dataset(tmp_path / "out")] == [
        pair.markdown for pair in Dataset(tmp_path / "ready")
    ]
    assert result.stdout.startswith("Kept 3 of 3 pages")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Every form of project, in `in`, and the dataset `out`."""
    root = tmp_path_factory.mktemp("latex")
    one, two, three, four = (paper(number, pages=1) for number in range(4))
    stalling = r"\usepackage{macros}\input{../shared/more}"
    inputs = {
        "lakes/text/lakes 2.tex": b"\xef\xbb\xbf"
        + tex_of(one, stalling, rf"\own{{macro}}\more {CITING}").replace(b"\n", b"\r\n"),
        "lakes/text/macros.sty": rb"\RequirePackage{expl3,xparse}\ExplSyntaxOn\tl_new:N\l_own_tl\ExplSyntaxOff"
        rb"\NewDocumentCommand\own{O{Own} m}{#1 #2. }",
        "lakes/text/refs.bib": BIB,
        "lakes/text/unused.pdf": SyntheticPaper("Figure", ((),)).pdf(),
        "lakes/text/related.pdf": paper("related").pdf(),
        "lakes/shared/more.tex": rb"\newcommand\more{From above. }",
        "2301.00001v2.tar.gz": tar({"ms.tex": tex_of(two, ending=CITING), "ms.bbl": BBL, "README.md": b"# Notes"}),
        "2301.00002.gz": gzip.compress(tex_of(three)),
        "2301.00002.pdf": three.pdf(),
        "zipped.zip": zipped({"p/main.tex": tex_of(four), "p/final.pdf": four.pdf()}),
    }
    assert not build(write_files(root / "in", inputs), root / "out", split="train").failed
    return root


def test_every_form_of_project_builds(built):
    records = documents(built / "out")
    assert {doc: (row["source"]["member"], row["typeset"], row["kept"]) for doc, row in records.items()} == {
        "lakes": ("text/lakes 2.tex", True, 1),
        "2301.00001v2": ("ms.tex", True, 1),
        "2301.00002": ("2301.00002.tex", False, 1),
        "zipped": ("p/main.tex", False, 1),
    }
    assert {(row["source_kind"], row["message"]) for row in records.values()} == {("latex", None)}
    labels = {pair.doc: pair.markdown for pair in Dataset(built / "out")}
    assert "Own macro. From above. See [1]." in labels["lakes"]
    assert labels["lakes"].rstrip().endswith("* [1] Ada Quill. _Northern Lakes_. Shore, 1990.")
    assert labels["2301.00001v2"].rstrip().endswith("* [1] Shipped entry.")
    assert not list((built / "in").rglob("*.aux"))


def test_nothing_is_converted_twice(built, tmp_path, monkeypatch):
    root = shutil.copytree(built, tmp_path / "moved")
    monkeypatch.setattr(latexml, "convert", None)
    monkeypatch.setattr(conversion, "typeset", None)
    assert build(root / "in", root / "out", split="train").reused == 4
    monkeypatch.setattr(recipe, "builder_version", lambda: "newer")
    summary = build(root / "in", root / "out", dpi=72)
    assert (summary.reused, summary.totals.kept) == (0, 4)
    (root / "in/lakes/shared/more.tex").write_text("changed")
    assert [each.doc for each in build(root / "in", root / "out", dpi=72).failed] == ["lakes"]


def test_a_typeset_pdf_is_the_same_each_time_and_stays_with_the_dataset(built, tmp_path):
    dataset = Dataset(shutil.copytree(built / "out", tmp_path / "elsewhere/out"))
    assert paper(0).title in text_of(dataset.pdf("lakes"))
    assert export(Dataset(built / "out"), "benchmark", tmp_path / "pages") == 4
    root = shutil.copytree(built, tmp_path / "copy")
    next((root / "out").glob("documents/*/lakes/*.pdf")).unlink()
    assert build(root / "in", root / "out", split="train").reused == 3
    assert contents(root / "out") == contents(built / "out")


def test_a_pdf_in_the_folder_is_used_and_found_after_a_move(tmp_path):
    source = paper("a", pages=1)
    write_files(tmp_path / "in/a", {"main.tex": tex_of(source), "a v2.pdf": source.pdf(), "talk.pdf": paper(9).pdf()})
    build(tmp_path / "in", tmp_path / "out")
    assert build((tmp_path / "in").rename(tmp_path / "new"), tmp_path / "out").reused == 1
    assert Dataset(tmp_path / "out").pdf("a") == source.pdf()


def test_markup_takes_latex(tmp_path):
    write_files(tmp_path, {"a.tex": tex(r"\section{One}\input{part}"), "part.tex": rb"A \emph{b} $x^2$."})
    result = torrone("markup", "a.tex", cwd=tmp_path)
    assert result.stdout == "## 1 One\n\nA _b_ \\(x^{2}\\).\n"


def test_an_error_that_tex_recovers_from_is_reported(tmp_path):
    write_files(tmp_path, {"a.tex": tex_of(paper("a", pages=1), ending=r"\nosuch")})
    result = torrone("build", tmp_path / "a.tex", "-o", tmp_path / "out")
    assert result.returncode == 0
    assert "Typeset in spite of errors: 1\n  a: a.tex:9: Undefined control sequence. \\nosuch\n" in result.stdout


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (tex("x", r"\usepackage{nosuch}"), r"File `nosuch.sty' not found\. .*apt install"),
        (tex(r"\first \input{gone}"), r"main.tex:4: Undefined control sequence. \\first; then .*`gone.tex' not found"),
        (rb"\documentclass{article}\begin{document}x", r"no legal \\end found"),
        (tex(""), "prints no page"),
    ],
)
def test_a_failure_gives_the_first_error(source, message):
    with pytest.raises(PaperError, match=message):
        run_tex({"main.tex": source})


def test_a_failure_of_latexml_gives_the_first_error():
    with pytest.raises(PaperError, match=r"LaTeXML failed: main.tex:4: .*\\first.*; then \w"):
        run_latexml({"main.tex": tex(r"\first\def\a{\hbox{\a}}\a")})


def test_a_missing_program_is_named_and_tried_again(tmp_path, monkeypatch):
    inputs, which = write_files(tmp_path / "in", {"a.tex": tex_of(paper("a", pages=1))}), shutil.which
    for missing, package in (("pdflatex", "texlive-latex-extra"), ("latexmlc", "latexml")):
        monkeypatch.setattr(shutil, "which", lambda name, missing=missing: None if name == missing else which(name))
        (failed,) = build(inputs, tmp_path / "out").failed
        assert f"needs {missing}," in failed.message
        assert f"apt install {package}" in failed.message
    # The second try has left its PDF.
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "pdflatex" else which(name))
    build(inputs, tmp_path / "out")
    assert outcomes(tmp_path / "out") == {"in": "built"}
    # Beside another paper it is no longer the whole folder.
    build(write_files(inputs, {"b.xml": b""}), tmp_path / "out")
    assert set(outcomes(tmp_path / "out")) == {"a", "b"}


@needs("xelatex")
def test_xelatex_is_used_where_a_package_asks_for_it():
    for preamble in (r"\usepackage{fontspec}", r"\usepackage{iftex}\RequireXeTeX"):
        assert text_of(run_tex({"main.tex": tex(r"\ifdefined\XeTeXversion Xe\fi", preamble)}).pdf) == "Xe 1"


def test_a_figure_that_was_converted_from_eps_is_used():
    figures = {"a.eps": EPS, "a-eps-converted-to.pdf": run_tex({"a.tex": tex("Converted")}).pdf}
    assert "Converted" in text_of(
        run_tex({"main.tex": tex(r"\includegraphics{a}", r"\usepackage{graphicx}"), **figures}).pdf
    )


@needs("gs")
@pytest.mark.parametrize(("name", "file"), [("f/a", "f/a.eps"), ("a.eps", "a.eps"), ("a.ps", "a.ps")])
def test_postscript_figures_are_drawn(name, file):
    result = run_tex({"main.tex": tex(rf"x \includegraphics{{{name}}}", r"\usepackage{graphicx}"), file: EPS})
    assert (text_of(result.pdf), result.error) == ("x Drawn 1", None)
