"""Time every command and its Python function, on a small input and on one ten times the usual size.

    python -m benchmarks.timings [--seed N] [--only build report …]

The papers are generated from the seed, with formulas and tables in the texts that are scored. The model is `tiny`, and
writes 64 tokens a page, so that what is timed is the work around the network. A command is timed with its imports, and
a function without them.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import requests
from starlette.testclient import TestClient

from benchmarks.synthetic import SyntheticPaper
from dataset_builder.build import build
from dataset_builder.dataset import Dataset
from dataset_builder.export import FORMATS, export
from dataset_builder.report.dataset_report import write_report
from dataset_builder.source import source_markup
from dataset_builder.store.index import index_dataset
from evaluation.evaluate import evaluate
from model.convert import convert
from model.families.loading import load_model
from model.families.presets import PRESETS, new_nougat
from model.inputs.files import read_page
from model.server import create_app
from model.settings import Checks
from model.training.augment import draw_sheet
from model.training.learn_tokenizer import learn_tokenizer
from model.training.train import train

TORRONE = (sys.executable, "-m", "dataset_builder.cli")
SIZES = {"small": (1, 2, 2), "large": (100, 20, 200)}
"""A folder's papers, the pages of each, and the pages of a single document."""
CHECKS, CHECK_OPTIONS = Checks(max_tokens=64), ("--max-tokens", "64")
Timed = Callable[[], object]


def torrone(*arguments: object) -> None:
    result = subprocess.run([*TORRONE, *map(str, arguments)], capture_output=True, text=True, check=False)
    # Pages fail, as the model has random weights.
    if result.returncode > 1 or "Error" in result.stderr:
        sys.exit(result.stderr)


def write_texts(dataset: Path, folder: Path, rng: random.Random) -> None:
    """Each label gains formulas, one in five a table, and the prediction loses one word in twenty."""
    with (folder / "wanted.jsonl").open("w") as wanted, (folder / "read.jsonl").open("w") as read:
        for pair in Dataset(dataset):
            text = pair.markdown + "".join(rf" \(x_{{{rng.randrange(99)}}}+\alpha\)" for _ in range(8))
            if rng.random() < 0.2:
                cells = (" & ".join(f"{rng.random():.2f}" for _ in range(6)) + r" \\" for _ in range(15))
                text += "\n".join(["\n", r"\begin{tabular}{l c c c c c}", *cells, r"\end{tabular}"])
            damaged = " ".join(word for word in text.split(" ") if "\\" in word or rng.random() > 0.05)
            for file, markdown in ((wanted, text), (read, damaged)):
                print(json.dumps({"doc": pair.doc, "page": pair.page, "markdown": markdown}), file=file)


@contextmanager
def server(model: Path) -> Iterator[str]:
    command = [*TORRONE, "serve", "-m", model, "--port", "0", *CHECK_OPTIONS]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


def jobs(folder: Path, size: str, seed: int) -> Iterator[tuple[str, Timed, Timed]]:
    """Each job's name, its command and its function."""
    count, pages, document_pages = SIZES[size]
    papers, dataset, model, html, pdf = (folder / name for name in ("papers", "data", "model", "one.html", "one.pdf"))
    for number in range(count):
        SyntheticPaper.generate(f"{seed}/{number}", pages, 6).save(papers, str(number))
    SyntheticPaper.generate(seed, document_pages, 6).save(folder, "one")
    build(papers, dataset, split="train")
    write_texts(dataset, folder, random.Random(seed))
    new_nougat(PRESETS["tiny"]).save(model)
    # The labels are too long for `tiny`, which spells byte by byte.
    learn_tokenizer(dataset, tokens := folder / "tokens", tokens=2000)

    def new() -> str:
        return mkdtemp(dir=folder)

    yield "markup", lambda: torrone("markup", html), lambda: source_markup(html)
    yield "build", lambda: torrone("build", papers, "-o", new()), lambda: build(papers, new())
    again = partial(torrone, "build", papers, "-o", dataset, "--split", "train")
    yield "build, up to date", again, lambda: build(papers, dataset, split="train")
    yield "index", lambda: torrone("index", dataset), lambda: index_dataset(dataset)
    yield "report", lambda: torrone("report", dataset, "-o", new()), lambda: write_report(dataset, new())
    for name in FORMATS:
        command = partial(torrone, "export", dataset, "--format", name, "-o", new())
        yield f"export {name}", command, partial(export, dataset, name, new())
    sides = folder / "read.jsonl", folder / "wanted.jsonl"
    yield "evaluate", lambda: torrone("evaluate", *sides), lambda: evaluate(*sides)
    baseline = partial(torrone, "evaluate", dataset, "--baseline")
    yield "evaluate --baseline", baseline, lambda: evaluate([], dataset, baseline=True)
    command = partial(torrone, "convert", pdf, "-m", model, "-o", new(), *CHECK_OPTIONS)
    yield "convert", command, lambda: convert(pdf, new(), model=model, checks=CHECKS)
    upload, app = {"file": ("one.pdf", pdf.read_bytes())}, create_app(load_model(model), checks=CHECKS)
    with server(model) as address, requests.Session() as session, TestClient(app) as client:
        session.trust_env = False
        posts = (
            partial(session.post, f"{address}/predict/", files=upload),
            partial(client.post, "/predict/", files=upload),
        )
        yield "serve, a request", lambda: posts[0]().raise_for_status(), lambda: posts[1]().raise_for_status()
    yield "tokenizer", lambda: torrone("tokenizer", dataset, "-o", new()), lambda: learn_tokenizer(dataset, new())
    options = ("--preset", "tiny", "--tokenizer", tokens, "--max-steps", 1)
    settings = {"preset": "tiny", "tokenizer": str(tokens), "max_steps": 1}
    yield (
        "train, one step",
        lambda: torrone("train", dataset, "-o", new(), *options),
        lambda: train(dataset, new(), settings),
    )
    sheet = folder / "sheet.png"
    yield (
        "augment",
        lambda: torrone("augment", pdf, "-o", sheet),
        lambda: draw_sheet(read_page(pdf, "", 1, 96).image, 0).save(sheet),
    )


def seconds(run: Timed) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""])
    options = parser.parse_args()
    print(f"--help: {min(seconds(partial(torrone, '--help')) for _ in range(5)):.3f} s")
    table: dict[str, list[float]] = {}
    for size in SIZES:
        with TemporaryDirectory() as folder:
            for name, command, function in jobs(Path(folder), size, options.seed):
                if name.startswith(tuple(options.only)):
                    table.setdefault(name, []).extend((seconds(command), seconds(function)))
    for name, times in table.items():
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in times)} |")


if __name__ == "__main__":
    main()
