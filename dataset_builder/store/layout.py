"""Where things lie in a dataset."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import quote

from dataset_builder.errors import TorroneError
from dataset_builder.store.records import FORMAT, FORMAT_VERSION, Entry, Header, decode

HEADER = "dataset.json"
DOCUMENT_INDEX = "documents.jsonl"
PAGE_INDEX = "pages.jsonl"
DOCUMENTS = "documents"
ENTRY = "meta.json"
CONVERTED = "latex-"
"""Starts the name of each file that was made from a document's LaTeX."""

_MAX_NAME_BYTES = 200
_UNSAFE = re.compile(r'^\.|[%/\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]')


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def file_name(doc: str) -> str:
    """One harmless path component, which no other `doc` shares."""
    name = _UNSAFE.sub(lambda match: "%2E" if match[0] == "." else quote(match[0], "", errors="surrogatepass"), doc)
    if len(encoded := name.encode()) > _MAX_NAME_BYTES:
        return f"{encoded[: _MAX_NAME_BYTES - 17].decode(errors='ignore')}~{digest(doc)[:16]}"
    return name


def document_folder(doc: str) -> str:
    return f"{DOCUMENTS}/{digest(doc)[:2]}/{file_name(doc)}"


def image_name(page: int) -> str:
    return f"{page:02d}.png"


def label_name(page: int) -> str:
    return f"{page:02d}.mmd"


def seek_map(index: Path) -> Path:
    return index.with_suffix(".seek.map")


def document_folders(root: Path) -> list[str]:
    """Relative to the dataset, in the order of the indexes, which mixes neighbouring papers."""
    buckets = (root / DOCUMENTS).glob("[0-9a-f][0-9a-f]")
    return sorted(
        f"{DOCUMENTS}/{bucket.name}/{entry.name}"
        for bucket in buckets
        for entry in os.scandir(bucket)
        if entry.is_dir()
    )


def read_entry(folder: Path) -> Entry | None:
    """None if it is missing or damaged."""
    try:
        return decode((folder / ENTRY).read_bytes(), Entry)
    except FileNotFoundError, ValueError:
        return None


def read_header(root: Path) -> Header | None:
    """None if the folder is not a dataset."""
    try:
        data = (root / HEADER).read_bytes()
        fields = decode(data, dict)
        if fields.get("format") != FORMAT:
            return None
        if (version := fields.get("version")) != FORMAT_VERSION:
            raise TorroneError(f"{root}: the dataset has format version {version}; upgrade Torrone to use it")
        return decode(data, Header)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return None
