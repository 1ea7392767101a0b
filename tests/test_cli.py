"""The command as users meet it: output, exit codes and messages."""

import json
import os
import pty
import subprocess
import sys
from dataclasses import replace

import pytest
from building import EXAMPLE, TORRONE, outcomes, paper, save_papers, torrone, write_files

from dataset_builder.cli import COMMANDS
from dataset_builder.dataset import Dataset
from dataset_builder.results import ADVICE, Reason


@pytest.mark.parametrize("arguments", [[], ["build"], ["index"], ["markup"], ["export"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", *TORRONE[1:], *arguments, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "joblib", "lxml", "pypdfium2", "pyarrow", "rich", "torch"}
    assert all(name in result.stdout for name in arguments or COMMANDS)


def test_the_example_builds(tmp_path):
    result = torrone("build", EXAMPLE, "-o", tmp_path / "out")
    assert result.returncode == 0, result.stdout
    dataset = Dataset(tmp_path / "out")
    assert result.stdout.startswith(f"Kept {len(dataset)} of ")
    assert dataset[0].markdown.startswith("# ")


def test_markup_prints_a_source(tmp_path):
    source = paper("a", pages=1, paragraphs=1)
    result = torrone("markup", write_files(tmp_path, {"a b.HTML": source.html()}) / "a b.HTML")
    assert (result.returncode, result.stdout) == (0, f"# {source.title}\n\n{source.pages[0][0]}\n")
    result = torrone("markup", write_files(tmp_path, {"cut.xml": b"<article><body>"}) / "cut.xml")
    assert (result.returncode, result.stdout) == (1, "")
    assert "cut.xml" in result.stderr


def test_bad_input_fails_alone_and_yields_no_pair(tmp_path):
    inputs = save_papers(tmp_path / "in", "good", "truncated", "encrypted", "empty", "cut", "other")
    bad = {
        "truncated.pdf": paper("truncated").pdf()[:1500],
        "encrypted.pdf": paper("encrypted").pdf(encrypted=True),
        "empty.pdf": b"",
        "cut.xml": b"<article><body>",
        "other.pdf": paper("another paper").pdf(),
    }
    result = torrone("build", write_files(inputs, bad), "-o", tmp_path / "out")
    assert result.returncode == 1
    assert "Failed inputs: 5" in result.stdout
    assert all(name in result.stdout for name in bad)
    reasons = outcomes(tmp_path / "out")
    assert reasons == {
        "good": "built",
        "truncated": "unreadable_pdf",
        "encrypted": "encrypted_pdf",
        "empty": "unreadable_pdf",
        "cut": "malformed_xml",
        "other": "wrong_pdf",
    }
    assert {pair.doc for pair in Dataset(tmp_path / "out")} == {"good"}
    assert {path.parent.name for path in (tmp_path / "out").rglob("*.png")} == {"good"}


def test_the_summary_gives_reasons_advice_and_missing_partners(tmp_path):
    source = paper("a")
    replace(source, pages=(*source.pages, ())).save(tmp_path / "in", "a")
    write_files(tmp_path, {"in/alone.html": b"", "in/print.pdf": b"", "pdfs/spare.pdf": b"", "m.csv": b"doc\nnobody"})
    result = torrone("build", "in", "-o", "out", "--pdfs", "pdfs", "--metadata", "m.csv", cwd=tmp_path)
    assert result.returncode == 0
    assert "Kept 2 of 3 pages (66.7%) from 1 document\n" in result.stdout
    assert f"1  blank  {ADVICE[Reason.BLANK]}" in result.stdout
    assert all(text in result.stdout for text in ("without a partner: 3", "alone.html", "print.pdf", "spare.pdf"))
    assert "no row of m.csv" in result.stderr


def test_sources_without_any_pdf_are_an_error(tmp_path):
    result = torrone("build", write_files(tmp_path / "in", {"a.html": b""}), "-o", tmp_path / "out")
    assert result.returncode == 1
    assert "--pdfs" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build missing -o out", "missing"),
        ("build empty -o out", "found no source"),
        ("build in -o in", "not a dataset"),
        ("build in -o in/a.pdf", "not a dataset"),
        ("build in -o out --split 90/10", "90/5/5"),
        ("build in -o out --shard 5/4", "I/N"),
        ("build in -o out --workers 0", "--workers"),
        ("index in", "not a dataset"),
        ("export in --format coco -o out", "not a dataset"),
        ("bild", "No such command"),
    ],
)
def test_wrong_usage(tmp_path, arguments, message):
    save_papers(tmp_path / "in", "a")
    (tmp_path / "empty").mkdir()
    result = torrone(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.html", "a.pdf", "empty", "in"]


def test_odd_file_names_stay_text(tmp_path):
    names = ["two\nlines [bold]", os.fsdecode(b"caf\xe9")]
    for number, name in enumerate(names):
        paper(number).save(tmp_path / "in", name)
    result = torrone("build", write_files(tmp_path / "in", {"\x1b[2Jx.html": b""}), "-o", tmp_path / "out")
    assert "\x1b" not in result.stdout
    assert "\\x1b[2Jx.html" in result.stdout
    assert {pair.doc for pair in Dataset(tmp_path / "out") if pair.image.is_file()} == set(names)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    terminal, stderr = pty.openpty()
    command = [*TORRONE, "build", save_papers(tmp_path / "in", "a", "b"), "-o", tmp_path / "out"]
    subprocess.run(command, stderr=stderr, check=True, env={**os.environ, "TERM": "xterm"})
    assert b"0/2" in os.read(terminal, 100_000)
    assert json.loads((tmp_path / "out/dataset.json").read_text())["totals"]["kept"] == 4
    os.close(terminal)
    os.close(stderr)
