"""COCO annotations of the blocks' boxes, for layout detection."""

import json
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from PIL import Image

from dataset_builder.export.selection import Item, Selection
from dataset_builder.results import BlockKind
from dataset_builder.store.layout import file_name

_CATEGORIES = {kind: number for number, kind in enumerate(BlockKind, 1)}


def write(selection: Selection, folder: Path) -> None:
    (folder / "annotations").mkdir()
    for split, items in selection.by_split():
        (folder / split).mkdir()
        _write_split(items, folder / split, folder / "annotations" / f"{split}.json")


def _write_split(items: Iterable[Item], images: Path, path: Path) -> None:
    """The file is one JSON object. Its two long lists are written piece by piece, the second by way of a spool."""
    categories = [{"id": number, "name": kind, "supercategory": "block"} for kind, number in _CATEGORIES.items()]
    annotation_ids = count(1)
    with path.open("w", encoding="ascii") as file, TemporaryFile("w+", dir=path.parent) as spool:
        file.write(f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n"images": [')
        for image_id, item in enumerate(items, 1):
            pair = item.pair
            name = f"{file_name(pair.doc)}-{pair.page}.png"
            shutil.copyfile(pair.image, images / name)
            with Image.open(pair.image) as image:
                record = {"id": image_id, "file_name": name, "width": image.width, "height": image.height}
            file.write(_element(image_id, {**record, "doc": pair.doc, "page": pair.page, "ocr_label": pair.ocr_label}))
            for number, block in enumerate(pair.blocks):
                # One box around a paragraph that changes column would cover its neighbours.
                for left, top, right, bottom in block.parts or (block.box,):
                    annotation = {
                        "id": (annotation_id := next(annotation_ids)),
                        "image_id": image_id,
                        "category_id": _CATEGORIES[block.kind],
                        "bbox": [left, top, right - left, bottom - top],
                        "area": (right - left) * (bottom - top),
                        "segmentation": [[left, top, right, top, right, bottom, left, bottom]],
                        "iscrowd": 0,
                        "block": number,
                        "text": pair.markdown[slice(*block.span)],
                    }
                    spool.write(_element(annotation_id, annotation))
        file.write('\n],\n"annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        file.write("\n]}\n")


def _element(number: int, value: object) -> str:
    return f"{',' if number > 1 else ''}\n{json.dumps(value)}"
