"""Time `torrone build` against a plain render loop, side by side in one run.

    python -m benchmarks.build_speed CORPUS [--repeats N]

The loop renders every page with pypdfium2 at 96 dpi and saves it with Pillow's PNG defaults. It is timed without
its start-up. The build is timed as a whole command, with its imports and its workers. Each figure is a median.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pypdfium2 as pdfium
from PIL import Image, ImageChops


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    """The largest process's peak."""


def render(pdf: Path, page: int) -> Image.Image:
    return pdfium.PdfDocument(pdf)[page - 1].render(scale=96 / 72).to_pil()


def render_loop(corpus: Path) -> tuple[float, dict[tuple[str, int], int]]:
    """The CPU seconds, and each page's size in bytes."""
    sizes = {}
    start = time.process_time()
    for pdf in sorted(corpus.glob("*.pdf")):
        for number, page in enumerate(pdfium.PdfDocument(pdf), 1):
            page.render(scale=96 / 72).to_pil().save(png := BytesIO(), "png")
            sizes[pdf.stem, number] = png.tell()
    return time.process_time() - start, sizes


def build(corpus: Path, dataset: Path, workers: int) -> Run:
    command = [sys.executable, "-m", "dataset_builder.cli", "build", corpus, "-o", dataset, "--workers", str(workers)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"the build ended with status {process.returncode}")
    return Run(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare_images(corpus: Path, dataset: Path, sizes: dict[tuple[str, int], int]) -> str:
    splits = (dataset / f"{split}.jsonl" for split in ("train", "validation", "test"))
    rows = [json.loads(line) for split in splits for line in split.read_bytes().splitlines()]
    pairs = [((dataset / row["image"]).stat().st_size, sizes[row["doc"], row["page"]]) for row in rows]
    equal = 0
    for row in rows:
        with Image.open(dataset / row["image"]) as image:
            reference = render(corpus / f"{row['doc']}.pdf", row["page"])
            equal += ImageChops.difference(image.convert("RGB"), reference.convert("RGB")).getbbox() is None
    ratio = sum(ours for ours, _ in pairs) / sum(theirs for _, theirs in pairs)
    larger = sum(ours > theirs for ours, theirs in pairs)
    return f"{ratio:.2f} of the loop's bytes; {larger} of {len(rows)} larger; {equal} equal in every pixel"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    loops: list[float] = []
    runs: dict[int, list[Run]] = {1: [], 2: []}
    with TemporaryDirectory() as scratch:
        # The builds come first: a child's peak memory counts what its parent held when it was started.
        for repeat in range(arguments.repeats):
            for workers, found in runs.items():
                found.append(build(arguments.corpus, Path(scratch, f"{workers}-{repeat}"), workers))
        for _ in range(arguments.repeats):
            seconds, sizes = render_loop(arguments.corpus)
            loops.append(seconds)
        images = compare_images(arguments.corpus, Path(scratch, "1-0"), sizes)
    loop = median(loops)
    print(f"render loop: {1000 * loop / len(sizes):.1f} CPU ms a page, {len(sizes)} pages")
    typical = {workers: Run(*map(median, zip(*found, strict=True))) for workers, found in runs.items()}
    for workers, run in typical.items():
        print(
            f"{workers} worker(s): {1000 * run.cpu / len(sizes):.1f} CPU ms a page, {run.cpu / loop:.2f} of the loop's;"
            f" {run.wall:.2f} s; largest process {run.megabytes:.0f} MB"
        )
    print(f"two workers over one: {typical[1].wall / typical[2].wall:.2f} times the speed")
    print(f"images: {images}")


if __name__ == "__main__":
    main()
