"""Finding papers: names, pairing, the layouts of PubMed Central, archives and supplied metadata."""

import json
import os
import tarfile
import zipfile
from pathlib import Path

import pytest
from building import documents, outcomes, paper, save_papers, tar, write_files, zipped

from dataset_builder import files
from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.discover.metadata import SuppliedMetadata
from dataset_builder.discover.pairing import Inputs
from dataset_builder.document import Metadata
from dataset_builder.errors import PaperError, TorroneError


def pairing(root: Path, names: str, inputs: str = ".", pdfs: str | None = None) -> dict[str, list[str]]:
    write_files(root, dict.fromkeys(names.split(","), b""))
    found = Inputs([root / name for name in inputs.split(",")], root / pdfs if pdfs else None)
    return {each.doc: [os.path.relpath(file, root) for file in each.files] for each in found.papers + found.lone_pdfs()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("2308.13418v1.html,2308.13418v1.pdf", {"2308.13418v1": ["2308.13418v1.html", "2308.13418v1.pdf"]}),
        ("My Paper.HTML,my paper.Pdf", {"My Paper": ["My Paper.HTML", "my paper.Pdf"]}),
        ("a/x.xml,a/x.pdf,b/x.xml,b/x.pdf", {"a/x": ["a/x.xml", "a/x.pdf"], "b/x": ["b/x.xml", "b/x.pdf"]}),
        ("a/x.xml,b/x.xml,b/x.pdf", {"a/x": ["a/x.xml"], "b/x": ["b/x.xml", "b/x.pdf"]}),
        ("html/x.html,pdf/x.pdf", {"html/x": ["html/x.html", "pdf/x.pdf"]}),
        ("h/1/x.html,p/1/x.pdf,p/2/x.pdf", {"h/1/x": ["h/1/x.html", "p/1/x.pdf"], "p/2/x": ["p/2/x.pdf"]}),
        ("a.html,b.pdf,notes.txt,._a.pdf,.git/c.xml", {"a": ["a.html"], "b": ["b.pdf"]}),
        ("x.html,x.pdf,x.tar.gz", {"x": ["x.html", "x.pdf"]}),
        ("oa/08/PMC7.tar.gz", {"PMC7": ["oa/08/PMC7.tar.gz"]}),
        ("PMC7.1/PMC7.1.xml,PMC7.1/PMC7.1.pdf,PMC7.1/s1.xml", {"PMC7.1": ["PMC7.1/PMC7.1.xml", "PMC7.1/PMC7.1.pdf"]}),
        (
            "q/PMC7/fulltext.xml,q/PMC7/fulltext.pdf,q/PMC8/fulltext.xml",
            {"PMC7": ["q/PMC7/fulltext.xml", "q/PMC7/fulltext.pdf"], "PMC8": ["q/PMC8/fulltext.xml"]},
        ),
        ("PMC7/a.nxml,PMC7/main.pdf,PMC7/s1.pdf", {"PMC7": ["PMC7/a.nxml", "PMC7/main.pdf", "PMC7/s1.pdf"]}),
        ("2301.00001/index.html,2301.00001.pdf", {"2301.00001": ["2301.00001/index.html", "2301.00001.pdf"]}),
        ("2301.00001/ms.html,2301.00001/ms.pdf", {"2301.00001": ["2301.00001/ms.html", "2301.00001/ms.pdf"]}),
        ("smith/article.xml,smith/final.pdf", {"smith": ["smith/article.xml", "smith/final.pdf"]}),
    ],
)
def test_pairing_in_one_tree(tmp_path, names, expected):
    assert pairing(tmp_path, names) == expected


def test_pdfs_in_another_folder_are_found_mirrored_or_flat(tmp_path):
    found = pairing(tmp_path, "s/a/x.html,s/b/x.html,s/b/y.html,p/a/x.pdf,p/b/x.pdf,p/y.PDF", "s", "p")
    assert {doc: paths[1:] for doc, paths in found.items()} == {
        "a/x": ["p/a/x.pdf"],
        "b/x": ["p/b/x.pdf"],
        "b/y": ["p/y.PDF"],
    }


def test_a_file_as_input_finds_the_pdf_beside_it_and_nothing_else(tmp_path):
    assert pairing(tmp_path, "d/x.html,d/x.pdf,d/y.html,d/y.pdf", "d/x.html") == {"x": ["d/x.html", "d/x.pdf"]}


def test_overlapping_inputs_and_link_loops_give_each_paper_once(tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/loop").symlink_to(tmp_path)
    assert pairing(tmp_path, "d/x.html,d/x.pdf", "d/x.html,d,.") == {"d/x": ["d/x.html", "d/x.pdf"]}


def test_pmc_layouts_build_without_renaming(tmp_path):
    supplement = paper("supplement").pdf()
    one, two, three, four, five = (paper(number) for number in range(5))
    inputs = {
        "PMC1.2/PMC1.2.xml": one.jats(),
        "PMC1.2/PMC1.2.pdf": one.pdf(),
        "PMC2.tar.gz": tar({"PMC2/a.nxml": two.jats(), "PMC2/a.pdf": supplement, "PMC2/main.pdf": two.pdf()}),
        "PMC3.zip": zipped({"x.xml": three.jats(), "x.pdf": three.pdf(), "manifest.xml": b"<manifest/>"}),
        "PMC4/b.nxml": four.jats(),
        "PMC4/a.pdf": supplement,
        "PMC4/z.pdf": four.pdf(),
        "PMC5.1/PMC5.1.xml": five.jats(),
        "PMC6.tar.gz": tar({"PMC6/a.nxml": five.jats()}),
        "PMC7.tar.gz": tar({"PMC7/a.nxml": five.jats(), "PMC7/s1.pdf": supplement, "PMC7/s2.pdf": one.pdf()}),
    }
    build(write_files(tmp_path / "in", inputs), tmp_path / "out")
    built = dict.fromkeys(["PMC1.2", "PMC2", "PMC3", "PMC4"], "built")
    assert outcomes(tmp_path / "out") == {**built, "PMC5.1": "no_pdf", "PMC6": "no_pdf", "PMC7": "wrong_pdf"}
    dataset = Dataset(tmp_path / "out")
    assert [dataset.pdf(doc) for doc in built] == [one.pdf(), two.pdf(), three.pdf(), four.pdf()]
    assert dataset.document("PMC2").source.member == "PMC2/a.nxml"
    assert dataset.document("PMC2").pmcid == "PMC2"


def test_articles_of_a_set_are_named_by_their_ids(tmp_path):
    one, two, three, four = (paper(number) for number in range(4))
    articles = one.jats(pmcid="11") + two.jats(doi="10.1234/two") + three.jats(pmcid="PMC33") + four.jats(pmcid="44")
    inputs = {
        "efetch.xml": b"<pmc-articleset>" + articles + b"</pmc-articleset>",
        "pdf/PMC11.pdf": one.pdf(),
        "two.pdf": two.pdf(),
        "download (3).pdf": three.pdf(),
        "single.xml": b"<pmc-articleset>" + paper(5).jats(pmcid="55") + b"</pmc-articleset>",
        "pdf/single.pdf": paper(5).pdf(),
        "broken.xml": b"<pmc-articleset><article>",
        "broken.pdf": four.pdf(),
    }
    summary = build(write_files(tmp_path / "in", inputs), tmp_path / "out")
    assert [each.doc for each in summary.failed] == ["broken"]
    assert [each.doc for each in summary.unpaired] == ["PMC44"]
    assert {pair.doc for pair in Dataset(tmp_path / "out")} == {"PMC11", "10.1234_two", "PMC33", "PMC55"}
    assert build(tmp_path / "in", tmp_path / "out").reused == 6


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("up.tar.gz", tar({"../outside.xml": b""}), "unsafe_archive"),
        ("up.zip", zipped({"a/../../outside.xml": b""}), "unsafe_archive"),
        ("deep.zip", zipped({"d/" * 20 + "a.xml": b""}), "too_large"),
        ("many.zip", zipped(dict.fromkeys("abcdef", b"")), "too_large"),
        ("bomb.tar.gz", tar({"movie.mp4": bytes(200_000)}), "too_large"),
        ("bomb.zip", zipped({"a.xml": bytes(200_000)}), "too_large"),
        ("cut.tar.gz", tar({"a.xml": paper(1, 9).jats()})[:-900], "unreadable_archive"),
        (
            "zstd.zip",
            zipped({"a.xml": b"<a/>"}, zipfile.ZIP_ZSTANDARD).replace(b"\xb5\x2f", b"??"),
            "unreadable_archive",
        ),
        ("empty.zip", b"", "unreadable_archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_archives_are_refused(tmp_path, monkeypatch, name, data, reason):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(files, "MAX_MEMBERS", 5)
    with pytest.raises(PaperError, match=name) as raised:
        files.read_archive(write_files(tmp_path / "in", {name: data}) / name, lambda _: True)
    assert raised.value.reason == reason
    assert [path.name for path in tmp_path.rglob("*")] == ["in", name]


def test_links_in_an_archive_are_not_followed(tmp_path):
    (tmp_path / "private.xml").write_text("<article/>")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("a.xml")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.xml")
        archive.addfile(link)
    assert files.read_archive(tmp_path / "a.tar") == {}


def test_unusable_inputs_fail_alone_with_their_reason(tmp_path):
    inputs = save_papers(tmp_path / "in", "good", "huge", "gone")
    os.truncate(inputs / "huge.pdf", files.MAX_PDF_BYTES + 1)
    (inputs / "gone.pdf").unlink()
    (inputs / "gone.pdf").symlink_to("nowhere")
    two = {f"{name}.{suffix}": b"" for name in "ab" for suffix in ("xml", "pdf")}
    write_files(inputs, {"latex.tar.gz": tar({"main.tex": b""}), "two.zip": zipped(two)})
    build([inputs, write_files(tmp_path, {"notes.docx": b""}) / "notes.docx"], tmp_path / "out")
    assert outcomes(tmp_path / "out") == {
        "good": "built",
        "huge": "too_large",
        "gone": "unreadable_file",
        "latex": "no_main_file",
        "two": "several_papers",
        "notes.docx": "unsupported_source",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.jsonl", '{"id": "2301.00010", "title": "A, b", "license": "CC0", "doi": null}\n\n{"id": "other"}\n'),
        ("m.json", '{"id": 2301.00010, "title": "A,\\n  b", "licence": "CC0"}'),
        ("m.csv", 'doc,title,licence\n2301.00010v2,"A, b",CC0\n'),
        ("m.CSV", "\ufeffMy papers\r\n\r\nDoc; Title; License\r\n2301.00010v2.pdf; A, b; CC0\r\n;;\r\n"),
        ("m.tsv", "id\ttitle\tlicence\narXiv:2301.00010\tA, b\tCC0\n"),
    ],
)
def test_metadata_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    supplied = SuppliedMetadata(tmp_path / name, ["2301/2301.00010v2"])
    assert supplied.get("2301/2301.00010v2") == Metadata(title="A, b", licence="CC0")
    assert len(supplied) == 1


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("m.jsonl", b'{"doc": "a"}\n{"doc":', "m.jsonl, line 2: not a line of JSON"),
        ("m.jsonl", b'[{"doc": "a"}]', "line 1: expected one JSON object"),
        ("m.jsonl", b'{"title": "T"}', "line 1: the row names no paper"),
        ("m.csv", b"name,title\na,T", "no header row"),
        ("m.csv", b"doc,title\na,T\na,U", "line 3: an earlier row says something else"),
        ("m.csv", b"doc,title\na,T, and U", "line 2: more cells than columns"),
        ("m.csv", b"doc,title\na,\xe9", "not UTF-8"),
    ],
)
def test_bad_metadata_names_the_line_and_the_cause(tmp_path, name, data, message):
    with pytest.raises(TorroneError, match=message):
        SuppliedMetadata(write_files(tmp_path, {name: data}) / name, ["a"])


def test_metadata_fills_only_what_the_source_lacks_and_rebuilds_nothing(tmp_path):
    inputs = save_papers(tmp_path / "in", "a")
    build(inputs, tmp_path / "out")
    row = {"doc": "a", "title": "Other", "doi": "https://doi.org/10.1234/a", "licence": "CC0"}
    (tmp_path / "m.jsonl").write_text(json.dumps(row))
    assert build(inputs, tmp_path / "out", metadata=tmp_path / "m.jsonl").reused == 1
    record = documents(tmp_path / "out")["a"]
    assert (record["title"], record["doi"], record["licence"]) == (paper("a").title, "10.1234/a", "CC0")
