"""Readers of the user's own: passed in Python, or installed with an entry point."""

import os
import shutil
import subprocess
import sys

import pytest
from building import EXAMPLE, documents, outcomes, paper, torrone, write_files, zipped

from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.document import Document, Heading, Paragraph, Text
from dataset_builder.errors import TorroneError
from dataset_builder.source import source_markup

DOCBOOK = EXAMPLE.parent / "docbook"


def lines(source):
    return "\n".join([source.title, *(text for page in source.pages for text in page)]).encode()


def read_lines(data, name):
    title, *texts = data.decode().splitlines()
    return Document((Heading(1, (Text(title),)), *(Paragraph((Text(text),)) for text in texts)))


class LinesReader:
    version = 1

    def read(self, data, name):
        return read_lines(data, name)


@pytest.fixture
def inputs(tmp_path):
    one, two = paper(1), paper(2)
    files = {"a.lines.XML": lines(one), "a.html": b"", "a.pdf": one.pdf()}
    return write_files(tmp_path / "in", {**files, "b.zip": zipped({"b.lines.xml": lines(two), "b.pdf": two.pdf()})})


@pytest.mark.parametrize("reader", [read_lines, LinesReader, LinesReader(), lambda *given: [read_lines(*given)]])
def test_a_reader_works_in_the_workers(inputs, tmp_path, reader):
    assert build(inputs, tmp_path / "out", workers=2, readers={".lines.xml": reader}).totals.kept == 4
    assert {doc: row["source_kind"] for doc, row in documents(tmp_path / "out").items()} == dict.fromkeys(
        "ab", "lines.xml"
    )
    assert source_markup(inputs / "a.lines.XML", readers={"lines.xml": reader}).startswith(f"# {paper(1).title}\n")


def test_a_changed_reader_builds_its_papers_again(inputs, tmp_path):
    paper(3).save(inputs, "c")
    reader = LinesReader()
    reused = [build(inputs, tmp_path / "out", readers={"lines.xml": reader}).reused for _ in range(2)]
    reader.version = 2
    reused.append(build(inputs, tmp_path / "out", readers={"lines.xml": reader}).reused)
    assert reused == [0, 3, 1]


@pytest.mark.parametrize(
    ("reader", "cause"), [(lambda data, name: 1 / 0, "ZeroDivisionError"), (lambda data, name: "text", "a Document")]
)
def test_a_readers_fault_is_named_as_its_own(inputs, tmp_path, reader, cause):
    failed = build(inputs, tmp_path / "out", readers={".lines.xml": reader}).failed[0]
    assert failed.reason == "reader_failed"
    assert failed.message.startswith("a.lines.XML: the reader for .lines.xml failed")
    assert cause in failed.message


def test_what_is_no_reader_is_refused(inputs, tmp_path):
    with pytest.raises(TorroneError, match="a function or a class"):
        build(inputs, tmp_path / "out", readers={".lines": None})


def test_the_example_is_installed_and_used(tmp_path):
    assert len((DOCBOOK / "torrone_docbook.py").read_text().splitlines()) < 60
    package = shutil.copytree(DOCBOOK, tmp_path / "package")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site", package], check=True)
    installed = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert torrone("markup", DOCBOOK / "sample.dbk", env=installed).stdout == (
        "# Light in Northern Lakes\n\n## Decay\n\nThe flux \\(F\\) falls _fast_ with **depth**:\n\n\\[F=e^{z}\\]\n\n"
        "1. Lower the disc.\n\n2. Run `fit`.\n\n```\nfor z in depths:\n    fit(z)\n```\n"
    )

    source = paper("a")
    body = "".join(f"<para>{text}</para>" for page in source.pages for text in page)
    files = {"a.dbk": f"<article><title>{source.title}</title>{body}</article>".encode(), "cut.docbook": b"<article>"}
    write_files(tmp_path / "in", {**files, "a.pdf": source.pdf(), "cut.pdf": b""})
    torrone("build", tmp_path / "in", "-o", tmp_path / "out", "--workers", 2, env=installed)
    assert outcomes(tmp_path / "out") == {"a": "built", "cut": "malformed_xml"}
    assert Dataset(tmp_path / "out")[1].markdown.strip() == "\n\n".join(source.pages[1])
