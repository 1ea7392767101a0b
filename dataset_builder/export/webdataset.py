"""WebDataset: tar files in which a sample is a run of members with one key."""

import tarfile
from io import BytesIO
from pathlib import Path

from dataset_builder.export.selection import Item, Selection
from dataset_builder.store.layout import file_name
from dataset_builder.store.records import encode

SHARD_BYTES = 1024 * 2**20


def write(selection: Selection, folder: Path) -> None:
    for split, items in selection.by_split():
        # The inner loop draws from the same iterator, so each turn of the outer one begins a shard.
        for shard, first in enumerate(items):
            with tarfile.open(folder / f"{split}-{shard:06d}.tar", "w") as archive:
                _add(archive, first)
                while archive.offset < SHARD_BYTES and (item := next(items, None)):
                    _add(archive, item)


def _add(archive: tarfile.TarFile, item: Item) -> None:
    pair = item.pair
    # A key ends at its first dot. Underscores are escaped first, so that no two names become one.
    key = f"{file_name(pair.doc).replace('_', '%5F').replace('.', '_')}-{pair.page:04d}"
    members = {"png": pair.image.read_bytes(), "txt": pair.markdown.encode(), "json": encode(item.fields())}
    for suffix, data in members.items():
        member = tarfile.TarInfo(f"{key}.{suffix}")
        member.size = len(data)
        archive.addfile(member, BytesIO(data))
