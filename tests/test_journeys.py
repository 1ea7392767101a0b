"""The scripts of examples/journeys, and the README's first command, run as a user runs them."""

import csv
import os
import re
import shutil
import subprocess
import sysconfig
import venv

from building import EXAMPLE, documents, outcomes, paper, rows, save_papers, tar, torrone, write_files
from latex_projects import needs, tex_of
from models import save_nougat_that_writes

from dataset_builder.dataset import Dataset

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
PATH = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"


def journey(name, *arguments, examples=EXAMPLE.parent, **variables):
    environment = os.environ | {"PATH": PATH, "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"} | variables
    command = [examples / "journeys" / f"{name}.sh", *map(str, arguments)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    return result


def test_the_readmes_first_command_builds_the_example_and_nothing_else(tmp_path):
    [folder] = re.findall(r"torrone build (\S+) -o out", (EXAMPLE.parents[1] / "README.md").read_text())
    assert torrone("build", EXAMPLE.parents[1] / folder, "-o", tmp_path).returncode == 0
    assert outcomes(tmp_path) == {"page-breaks": "built"}


@needs("pdflatex", "latexmlc")
def test_a_dataset_team(tmp_path):
    free, closed = paper("free"), paper("closed")
    files = {
        "PMC1.tar.gz": tar({"PMC1/a.nxml": free.jats(licence=CC_BY), "PMC1/a.pdf": free.pdf()}),
        "PMC2.tar.gz": tar({"PMC2/a.nxml": closed.jats(licence="All rights reserved"), "PMC2/a.pdf": closed.pdf()}),
        "PMC3.tar.gz": tar({"PMC3/a.nxml": free.jats()})[:200],
        "2301.00002.tar.gz": tar({"main.tex": tex_of(paper("latex", pages=1))}),
        "cut.pdf": paper("cut").pdf()[:900],
    }
    papers = write_files(save_papers(tmp_path / "my papers", "2301.00001v1", "cut"), files)
    (metadata := tmp_path / "licences.csv").write_text("id,license\n2301.00001,CC0\n2301.00002,CC BY 4.0\n")
    options = ("--metadata", metadata, "--split", "train")
    result = journey("dataset_team", papers, tmp_path, *options, HF_HOME=str(tmp_path / "cache"))
    failed = {doc: outcome for doc, outcome in outcomes(tmp_path / "dataset").items() if outcome != "built"}
    assert failed == {"PMC3": "unreadable_archive", "cut": "unreadable_pdf"}
    assert (tmp_path / "dataset/report/index.html").is_file()
    with (tmp_path / "hub/credits.csv").open() as credits:
        assert {row["doc"] for row in csv.DictReader(credits)} == {"2301.00001v1", "2301.00002", "PMC1"}
    assert result.stdout.splitlines()[-1].startswith("train: 5 pairs; the first has an image of (")


def test_a_trainer(tmp_path):
    for number in range(16):
        source = paper(number, pages=1, paragraphs=1)
        text = f"<article><title>{source.title}</title><para>{source.pages[0][0]}</para></article>"
        write_files(tmp_path / "papers", {f"{number}.dbk": text.encode(), f"{number}.pdf": source.pdf()})
    (config := tmp_path / "run.toml").write_text('preset = "tiny"\nbatch_size = 2\n')
    # The reader is built in a copy, and installed outside the tests' own environment.
    examples = shutil.copytree(EXAMPLE.parent, tmp_path / "examples")
    venv.create(tmp_path / "venv", with_pip=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    variables = {"PATH": f"{tmp_path / 'venv/bin'}{os.pathsep}{PATH}", "PYTHONPATH": str(site)}
    result = journey("trainer", tmp_path / "papers", tmp_path, 2, "--config", config, examples=examples, **variables)
    assert {row["source_kind"] for row in documents(tmp_path / "dataset").values()} == {"dbk"}
    assert "Going on from step 2" in result.stderr and "4 steps. The model is in" in result.stderr
    tested = sorted(pair.doc for pair in Dataset(tmp_path / "dataset", "test"))
    assert [row["doc"] for row in rows(tmp_path / "converted/predictions.jsonl")] == tested != []
    assert "unit:page" in result.stdout


def test_a_benchmarker(tmp_path):
    papers = save_papers(tmp_path / "papers", "a", "b-2", "c/d")
    result = journey("benchmarker", papers, tmp_path, "-m", save_nougat_that_writes("Lakes", tmp_path / "run"))
    model, outside, text_layer = map(float, re.findall(r"^all +(\d\.\d+) .*\n +\[", result.stdout, re.MULTILINE))
    assert model > 0.9 and outside < 0.1 and text_layer < 0.1
    assert "6 pages of 3 documents" in result.stdout and "p=" in result.stdout
    assert "Warning" not in result.stderr
