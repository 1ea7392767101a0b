"""Time `torrone report` on a large dataset, made by repeating the documents of a small one, and time its viewer.

python -m benchmarks.report_scale DATASET SCRATCH [--pages 100000] [--workers N]
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from benchmarks.chromium import open_browser
from dataset_builder.dataset import Dataset
from dataset_builder.report.dataset_report import write_report
from dataset_builder.store import layout
from dataset_builder.store.records import encode

_SHOWN = "before => document.querySelector('#count').value != before && !document.querySelector('article:empty')"


def repeat_dataset(small: Dataset, target: Path, pages: int) -> None:
    """Only the files that a report reads. Indexing would drop the copies as duplicates."""
    originals = [small.root / layout.document_folder(each.doc) for each in small.documents() if each.pages]
    target.mkdir()
    shutil.copy(small.root / layout.HEADER, target)
    (target / "train.jsonl").touch()
    with (target / layout.DOCUMENT_INDEX).open("wb") as index:
        for number, original in enumerate(cycle(originals)):
            entry = layout.read_entry(original)
            assert entry and entry.document.pdf
            pdf = replace(entry.document.pdf, path=os.path.relpath(small.root / entry.document.pdf.path, target))
            document = replace(entry.document, doc=f"copy{number}-{entry.document.doc}", pdf=pdf)
            folder = target / layout.document_folder(document.doc)
            shutil.copytree(original, folder, ignore=shutil.ignore_patterns(layout.ENTRY), copy_function=os.link)
            (folder / layout.ENTRY).write_bytes(encode(replace(entry, document=document)))
            index.write(encode(document))
            if (pages := pages - document.pages) <= 0:
                break


def print_sizes(report: Path) -> None:
    sizes = dict.fromkeys(("catalogue and viewer", "cards", "images of rejected pages", "linked images"), 0)
    for path in filter(Path.is_file, report.rglob("*")):
        status = path.stat()
        if path.suffix == ".png":
            sizes["linked images" if status.st_nlink > 1 else "images of rejected pages"] += status.st_size
        else:
            sizes["cards" if path.parent.name.isdecimal() else "catalogue and viewer"] += status.st_size
    for kind, size in sizes.items():
        print(f"{kind}: {size / 1e6:,.1f} MB")


def time_viewer(index: Path) -> None:
    with open_browser() as browser:
        page = browser.new_page()
        steps: dict[str, Callable[[], object]] = {
            "open": lambda: page.goto(index.resolve().as_uri()),
            "filter by status": lambda: page.select_option("[name=status]", "rejected"),
            "filter by reason": lambda: page.select_option("[name=reason]", index=1),
            "next ten": lambda: page.click("#next"),
            "filter by document": lambda: page.fill("[name=document]", "copy1"),
        }
        for name, step in steps.items():
            before = page.evaluate("document.querySelector('#count')?.value")
            start = time.perf_counter()
            step()
            page.wait_for_function(_SHOWN, arg=before)
            print(f"{name}: {time.perf_counter() - start:.2f} s ({page.inner_text('#count')})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("scratch", type=Path, help="a folder on the dataset's file system; it is left as it was")
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        large = Path(scratch, "large")
        repeat_dataset(Dataset(arguments.dataset), large, arguments.pages)
        start = os.times()
        report = write_report(large, workers=arguments.workers)
        end = os.times()
        cpu, wall = sum(end[:4]) - sum(start[:4]), end.elapsed - start.elapsed
        print(f"{report.pages:,} pages: {cpu:.0f} CPU-seconds, {wall:.0f} s, {len(report.warnings)} warnings")
        print_sizes(report.index.parent)
        time_viewer(report.index)


if __name__ == "__main__":
    main()
