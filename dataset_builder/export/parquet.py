"""Parquet for `datasets`: a row for each page."""

from pathlib import Path

from dataset_builder.export.hub import BOOLEAN, FLOAT, IMAGE, INTEGER, STRING, image_cell, list_of, write_hub_dataset
from dataset_builder.export.selection import Item, Selection

_FEATURES = {
    "image": IMAGE,
    "markdown": STRING,
    "doc": STRING,
    "page": INTEGER,
    "title": STRING,
    "doi": STRING,
    "licence": STRING,
    "source_kind": STRING,
    "ocr_label": BOOLEAN,
    "scores": {"label_on_page": FLOAT, "page_in_label": FLOAT, "from_pdf": FLOAT},
    "blocks": list_of(
        {
            "kind": STRING,
            "box": list_of(INTEGER),
            "span": list_of(INTEGER),
            "parts": list_of(list_of(INTEGER)),
            "continued": BOOLEAN,
            "continues": BOOLEAN,
        }
    ),
}


def write(selection: Selection, folder: Path) -> None:
    write_hub_dataset(selection, folder, _FEATURES, _row)


def _row(item: Item) -> dict[str, object]:
    return {"image": image_cell(item), "markdown": item.pair.markdown, **item.fields()}
