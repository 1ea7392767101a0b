"""A small dataset with kept and rejected pages, for the tests of reports and of evaluation."""

from dataclasses import replace
from pathlib import Path

from building import paper, save_papers

from dataset_builder.build import build
from dataset_builder.store import layout
from dataset_builder.store.index import index_dataset
from dataset_builder.store.writer import open_store


def build_mixed(folder: Path) -> Path:
    """`long` has 24 kept pages, `whole` has 2, the second of `gap`'s 3 is blank, and `broken` fails."""
    papers = save_papers(folder / "papers", "whole", "broken")
    (papers / "broken.pdf").write_bytes(b"no PDF")
    paper("long", pages=24, paragraphs=1).save(papers, "long")
    gap = paper("gap")
    replace(gap, pages=(gap.pages[0], (), gap.pages[1])).save(papers, "gap")
    build([papers], folder / "dataset", workers=1, split="test")
    return folder / "dataset"


def change_entry(dataset: Path, doc: str, number: int, title: str = "", **changes: object) -> None:
    """Change the recorded result of one page."""
    with open_store(dataset) as store:
        entry = layout.read_entry(store.folder(doc))
        pages = tuple(replace(page, **changes) if page.page == number else page for page in entry.pages)
        document = replace(entry.document, title=title, kept=sum(page.reason is None for page in pages))
        store.rewrite(replace(entry, document=document, pages=pages))
    index_dataset(dataset)
