"""`torrone convert` and `torrone serve` as users meet them, on a tiny real network."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import requests
from building import paper, rows, write_files
from click.testing import CliRunner
from models import page_image, save_nougat_that_writes

from dataset_builder.cli import main

LABEL = "# Lakes\n\nFlux \\(F\\)."
INSTALLED = Path(sysconfig.get_path("scripts"), "torrone")
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A user's folder, which has a `model.py` of its own."""
    folder = tmp_path_factory.mktemp("home")
    save_nougat_that_writes(LABEL, folder / "run")
    page_image("Lakes").save(folder / "scan.png")
    return write_files(folder, {"model.py": b"raise SystemExit('not this one')", "paper.pdf": paper("a").pdf()})


def installed(home, *arguments, **environment):
    command, variables = [INSTALLED, *arguments], ENVIRONMENT | environment
    result = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True, check=False)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def test_convert_writes_what_it_can_and_names_the_pages_that_failed(home):
    result = installed(home, "convert", "paper.pdf", "scan.png", "-o", "out", "-m", "run", "-p", "1")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines() == [
        "Failed: paper.pdf, page 1: the output lacks much of the PDF's text layer",
        "2 pages: 1 incomplete, 1 ok",
    ]
    assert (home / "out/scan.mmd").read_text() == f"{LABEL}\n"
    assert (home / "out/paper.mmd").read_text() == f"{LABEL}\n\n[MISSING_PAGE_FAIL:1]\n"
    assert [row["status"] for row in rows(home / "out/predictions.jsonl")] == ["incomplete", "ok"]


def test_without_a_folder_results_go_to_standard_output(home, monkeypatch):
    monkeypatch.chdir(home)
    arguments = ["convert", "scan.png", "paper.pdf", "-m", "run", "-p", "1", "--no-text-check", "--format"]
    result = CliRunner().invoke(main, [*arguments, "markdown"])
    assert (result.exit_code, result.stdout) == (0, "# Lakes\n\nFlux $F$.\n\n# Lakes\n\nFlux $F$.\n")
    lines = CliRunner().invoke(main, [*arguments, "jsonl"]).stdout.splitlines()
    assert [json.loads(line)["doc"] for line in lines] == ["scan", "paper"]


def test_serve_answers_and_stops(home):
    command = [INSTALLED, "serve", "-m", "run", "--port", "0"]
    with subprocess.Popen(command, cwd=home, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            with requests.Session() as session, (home / "scan.png").open("rb") as file:
                session.trust_env = False
                assert session.post(f"{address}/predict/", files={"file": file}, timeout=120).json() == LABEL
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()


def test_without_the_network_the_message_says_what_to_do(home, tmp_path):
    result = installed(home, "convert", "scan.png", "-o", tmp_path / "out", HF_HUB_CACHE=str(tmp_path / "cache"))
    assert result.returncode == 2
    assert "hf download ibm-granite/granite-docling-258M --local-dir" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("arguments", "extra"), [(["convert", "scan.png"], "model"), (["serve"], "serve")])
def test_without_the_extra_the_message_says_what_to_do(home, arguments, extra):
    absent = "import sys; sys.modules.update(torch=None, transformers=None, fastapi=None)"
    command = [sys.executable, "-P", "-c", f"{absent}; from dataset_builder.cli import main; main()", *arguments]
    result = subprocess.run(command, cwd=home, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert (result.returncode, f"pip install '.[{extra}]'" in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("command", ["convert", "serve"])
def test_help_imports_nothing_heavy(home, command):
    result = installed(home, command, "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "model.settings" in imported
    assert not imported & {"torch", "transformers", "numpy", "fastapi"}
