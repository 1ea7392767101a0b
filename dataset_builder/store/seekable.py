"""Write a JSON Lines file together with its seek map."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dataset_builder.store.layout import seek_map
from dataset_builder.store.records import encode


@contextmanager
def seekable_index(path: Path) -> Iterator[Callable[[object], None]]:
    """Gives a function that appends a row."""
    with path.open("wb") as rows, seek_map(path).open("wb") as offsets:

        def add(row: object) -> None:
            offsets.write(b", %d" % rows.tell() if rows.tell() else b"0")
            rows.write(encode(row))

        offsets.write(b"[")
        yield add
        offsets.write(b"]")
