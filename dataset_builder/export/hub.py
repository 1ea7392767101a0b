"""Parquet files and a dataset card, laid out as the `datasets` library and the Hugging Face Hub expect."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_builder.export.selection import Item, Selection, licence_name

SHARD_BYTES = 500 * 2**20
_ROW_GROUP = 100
"""What the Hub advises for images, and all that is ever in memory."""

IMAGE = {"_type": "Image"}
STRING = {"dtype": "string", "_type": "Value"}
INTEGER = {"dtype": "int32", "_type": "Value"}
FLOAT = {"dtype": "float64", "_type": "Value"}
BOOLEAN = {"dtype": "bool", "_type": "Value"}


def list_of(feature: Mapping[str, Any]) -> dict[str, Any]:
    return {"feature": feature, "_type": "List"}


def image_cell(item: Item) -> dict[str, object]:
    return {"bytes": item.pair.image.read_bytes(), "path": item.pair.image.name}


def write_hub_dataset(
    selection: Selection, folder: Path, features: Mapping[str, Any], row_of: Callable[[Item], Mapping[str, object]]
) -> None:
    """`features` declares the columns in the notation of `datasets`."""
    schema = pa.schema(
        [(name, _arrow_type(feature)) for name, feature in features.items()],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    (folder / "data").mkdir()
    with (folder / "credits.csv").open("w", encoding="utf-8", errors="replace", newline="") as credits:
        card = _Card(csv.writer(credits).writerow)
        for split, items in selection.by_split():
            _write_split(map(row_of, map(card.count, items)), schema, folder / "data", split)
    (folder / "README.md").write_text(card.text(), encoding="utf-8", errors="replace")


def _arrow_type(feature: Mapping[str, Any]) -> pa.DataType:
    match feature.get("_type"):
        case "Image":
            return pa.struct([("bytes", pa.binary()), ("path", pa.string())])
        case "Value":
            return pa.type_for_alias(feature["dtype"])
        case "List":
            return pa.list_(_arrow_type(feature["feature"]))
    return pa.struct([(name, _arrow_type(inner)) for name, inner in feature.items()])


def _write_split(rows: Iterator[Mapping[str, object]], schema: pa.Schema, folder: Path, split: str) -> None:
    shards: list[Path] = []
    group = list(islice(rows, _ROW_GROUP))
    while group:
        shards.append(folder / f"{split}-{len(shards):05d}")
        with shards[-1].open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            while group:
                writer.write_table(pa.Table.from_pylist(group, schema))
                group = list(islice(rows, _ROW_GROUP))
                if file.tell() >= SHARD_BYTES:
                    break
    for shard in shards:
        shard.rename(f"{shard}-of-{len(shards):05d}.parquet")


class _Card:
    def __init__(self, write_credit: Callable[[list[str]], object]) -> None:
        self._write_credit = write_credit
        self._pages: dict[str, Counter[str]] = {"Split": Counter(), "Licence": Counter(), "Source": Counter()}
        self._documents: dict[str, Counter[str]] = {heading: Counter() for heading in self._pages}
        self._last_doc: str | None = None
        write_credit(["doc", "title", "doi", "arxiv_id", "pmcid", "licence"])

    def count(self, item: Item) -> Item:
        record = item.document
        is_new, self._last_doc = record.doc != self._last_doc, record.doc
        values = (
            item.pair.split,
            licence_name(record.licence),
            (record.source_kind or "unknown") + " (OCR labels)" * record.ocr_label,
        )
        for heading, value in zip(self._pages, values, strict=True):
            self._pages[heading][value] += 1
            self._documents[heading][value] += is_new
        if is_new:
            cells = (record.doc, record.title, record.doi, record.arxiv_id, record.pmcid, record.licence)
            # A spreadsheet would run a cell that starts like a formula.
            self._write_credit([re.sub(r"^(?=[=+\-@\t\r])", "'", cell or "") for cell in cells])
        return item

    def text(self) -> str:
        lines = ["---", "task_categories:", "- image-to-text", "license: other", "configs:", "- config_name: default"]
        lines.append("  data_files:")
        for split in self._pages["Split"]:
            lines += [f"  - split: {json.dumps(split)}", f"    path: {json.dumps(f'data/{split}-*')}"]
        lines += ["---", "", "# Pages of scientific papers, with their markup", ""]
        pages, documents = self._pages["Split"].total(), self._documents["Split"].total()
        lines.append(f"Built with Torrone. Pages: {pages:,}. Papers: {documents:,}.")
        for heading, counts in self._pages.items():
            lines += ["", f"| {heading} | Papers | Pages |", "|---|---:|---:|"]
            lines += (
                f"| {_literal(value)} | {self._documents[heading][value]:,} | {count:,} |"
                for value, count in counts.most_common()
            )
        lines += [
            "",
            "## Credits",
            "",
            "Each page is the work of its paper's authors and stays under that paper's licence.",
            "[credits.csv](credits.csv) lists every paper with its title, identifiers and licence.",
            "Where the licence is `unknown`, none was recorded: check it before you share those pages.",
        ]
        return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    """A paper's words in a Markdown table, where they must not become a link, a tag or a new cell."""
    return "`" + re.sub(r"[`|\s\x00-\x1f]+", " ", text)[:200] + "`"
