"""The layout of Nougat's trainer: indexes with seek maps, and the images under `arxiv/` beside them."""

import shutil
from pathlib import Path

from dataset_builder.dataset import NOUGAT_IMAGES
from dataset_builder.export.selection import Selection
from dataset_builder.store import layout
from dataset_builder.store.seekable import seekable_index


def write(selection: Selection, folder: Path) -> None:
    for split, items in selection.by_split():
        with seekable_index(folder / f"{split}.jsonl") as add:
            for item in items:
                pair = item.pair
                image = f"{layout.file_name(pair.doc)}/{layout.image_name(pair.page)}"
                copy = folder / NOUGAT_IMAGES / image
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(pair.image, copy)
                copy.with_name(layout.label_name(pair.page)).write_bytes(pair.markdown.encode())
                add({"image": image, "markdown": pair.markdown, "meta": pair.blocks, "ocr_label": pair.ocr_label})
