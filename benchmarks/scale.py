"""Measure how a build's time, memory and disk use grow. Run it on an idle machine.

python -m benchmarks.scale CORPUS [--only workers tenfold book rerun]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.synthetic import SyntheticPaper

NOUGAT_PAPERS = 1_700_000
NOUGAT_PAGES = 16_000_000
"""Nougat's arXiv papers, and their pages: it kept 7.5 million, which was 47%."""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    parent_megabytes: float
    largest_megabytes: float
    """Of any one process."""
    pages: int
    kept: int
    disk_bytes: int

    @property
    def cpu_per_page(self) -> float:
        return self.cpu_seconds / self.pages


def measure(title: str, inputs: Path, output: Path, workers: int = 2) -> Run:
    arguments = ["build", str(inputs), "-o", str(output), "--workers", str(workers)]
    began = time.monotonic()
    command = [sys.executable, "-m", "dataset_builder.cli", *arguments]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    parent_bytes = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.NoSuchProcess):
            parent_bytes = max(parent_bytes, process.memory_info().rss)
        time.sleep(0.02)
    seconds, usage = time.monotonic() - began, ended[2]
    if ended[1]:
        sys.exit(f"{title}: the build of {inputs} did not succeed")
    # Copies of a paper are built like any other but left out of the indexes, so the documents are counted.
    documents = [json.loads(entry.read_bytes())["document"] for entry in output.glob("documents/*/*/meta.json")]
    run = Run(
        seconds,
        usage.ru_utime + usage.ru_stime,
        parent_bytes / 2**20,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        sum(document["pages"] for document in documents),
        sum(document["kept"] for document in documents),
        sum(path.stat().st_blocks * 512 for path in output.rglob("*")),
    )
    print(
        f"| {title} | {run.pages:,} | {run.kept:,} | {run.seconds:.1f} | {1000 * run.cpu_per_page:.1f} "
        f"| {run.parent_megabytes:.0f} | {run.largest_megabytes:.0f} |",
        flush=True,
    )
    return run


def workers(corpus: Path, scratch: Path) -> str:
    one = measure("Corpus, 1 worker", corpus, scratch / "one", workers=1)
    two = measure("Corpus, 2 workers", corpus, scratch / "two")
    hours = two.cpu_per_page * NOUGAT_PAGES / 3600
    return (
        f"Two workers are {one.seconds / two.seconds:.2f} times as fast as one.\n"
        f"A PDF page takes {two.disk_bytes / two.pages / 1000:.0f} kB of disk. For {NOUGAT_PAPERS:,} papers with "
        f"{NOUGAT_PAGES:,} pages: {hours:.0f} core-hours, {hours / 64:.1f} hours on 64 cores, "
        f"{two.disk_bytes / two.pages * NOUGAT_PAGES / 1e12:.1f} TB."
    )


def tenfold(corpus: Path, scratch: Path) -> str:
    for copy in range(10):
        shutil.copytree(corpus, scratch / "in" / str(copy))
    once = measure("Corpus", corpus, scratch / "once")
    ten = measure("Corpus, 10 copies", scratch / "in", scratch / "ten")
    return f"A page of the tenfold corpus takes {ten.cpu_per_page / once.cpu_per_page:.2f} times the usual."


def book(corpus: Path, scratch: Path) -> str:
    for number in range(50):
        SyntheticPaper.generate(number, pages=20, paragraphs=7).save(scratch / "papers", str(number))
    SyntheticPaper.generate("book", pages=1000, paragraphs=7).save(scratch / "book", "book")
    usual = measure("50 generated papers", scratch / "papers", scratch / "usual")
    long = measure("One generated book", scratch / "book", scratch / "long")
    return (
        f"A page of the book takes {long.cpu_per_page / usual.cpu_per_page:.2f} times that of the same prose in papers."
    )


def rerun(corpus: Path, scratch: Path) -> str:
    for number in range(10_000):
        SyntheticPaper.generate(number, pages=1).save(scratch / "in", f"{number % 100}/{number}")
    measure("10,000 one-page papers", scratch / "in", scratch / "out")
    again = measure("The same again", scratch / "in", scratch / "out")
    return f"Rerunning a finished build of 10,000 documents takes {again.seconds:.1f} s."


def main() -> None:
    experiments = {experiment.__name__: experiment for experiment in (workers, tenfold, book, rerun)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=experiments, default=list(experiments))
    options = parser.parse_args()
    print("| Build | Pages | Kept | Seconds | CPU ms a page | Parent MB | Largest process MB |\n|---|" + "---:|" * 6)
    findings = []
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            findings.append(experiments[name](options.corpus, Path(scratch)))
    print("", *findings, sep="\n")


if __name__ == "__main__":
    main()
