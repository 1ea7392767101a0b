"""Conversations for fine-tuning a vision-language model, in TRL's form: `images` beside `messages`."""

from pathlib import Path

from dataset_builder.export.hub import BOOLEAN, IMAGE, INTEGER, STRING, image_cell, list_of, write_hub_dataset
from dataset_builder.export.selection import Item, Selection
from dataset_builder.markup import PROMPT

_FEATURES = {
    "images": list_of(IMAGE),
    "messages": list_of({"role": STRING, "content": list_of({"type": STRING, "text": STRING})}),
    "doc": STRING,
    "page": INTEGER,
    "ocr_label": BOOLEAN,
}


def write(selection: Selection, folder: Path) -> None:
    write_hub_dataset(selection, folder, _FEATURES, _row)


def _row(item: Item) -> dict[str, object]:
    messages = [
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]},
        {"role": "assistant", "content": [{"type": "text", "text": item.pair.markdown}]},
    ]
    about = {"doc": item.pair.doc, "page": item.pair.page, "ocr_label": item.pair.ocr_label}
    return {"images": [image_cell(item)], "messages": messages, **about}
