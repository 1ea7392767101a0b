"""Read titles, identifiers and licences that the user supplies for sources that lack them."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TextIO

from dataset_builder.document import Metadata
from dataset_builder.errors import TorroneError
from dataset_builder.names import arxiv_id_in, without_suffix

_KEYS = ("doc", "id", "arxiv_id", "pmcid")
_FIELDS = tuple(field.name for field in fields(Metadata))


class SuppliedMetadata:
    """The rows of a JSON Lines or CSV file that concern some documents. The file may be far larger."""

    def __init__(self, path: Path | None = None, docs: Iterable[str] = ()) -> None:
        self._rows: dict[str, Metadata] = {}
        if path is None:
            return
        wanted = {key for doc in docs for key in _keys_of(doc)}
        for line, row in _rows(path):
            key = next((without_suffix(row[name]) for name in _KEYS if name in row), None)
            if key is None:
                raise TorroneError(f"{path}, line {line}: the row names no paper; give it one of {', '.join(_KEYS)}")
            if (key := _keys_of(key)[0]) in wanted:
                metadata = Metadata(**{name: row.get(name) for name in _FIELDS})
                if self._rows.setdefault(key, metadata) != metadata:
                    raise TorroneError(f"{path}, line {line}: an earlier row says something else about {key}")

    def __len__(self) -> int:
        return len(self._rows)

    def get(self, doc: str) -> Metadata:
        return next((self._rows[key] for key in _keys_of(doc) if key in self._rows), Metadata())


def _keys_of(doc: str) -> list[str]:
    """From the most exact to the least."""
    if arxiv := arxiv_id_in(doc):
        return [f"{arxiv[0]}v{arxiv[1]}", arxiv[0]] if arxiv[1] else [arxiv[0]]
    return [doc.casefold(), doc.rpartition("/")[2].casefold()]


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    read = _csv_rows if path.suffix.lower() in (".csv", ".tsv") else _json_rows
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for line, row in read(file, path):
                values = {_column(name): " ".join(str(value).split()) for name, value in row if value is not None}
                if filled := {name: value for name, value in values.items() if value}:
                    yield line, filled
    except OSError as error:
        raise TorroneError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TorroneError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except csv.Error as error:
        raise TorroneError(f"{path}: not valid CSV ({error})") from error


def _column(name: str) -> str:
    return "_".join(name.lower().replace("license", "licence").split())


def _json_rows(file: TextIO, path: Path) -> Iterator[tuple[int, Iterable[tuple[str, object]]]]:
    for line, text in enumerate(file, 1):
        if text.strip():
            try:
                # As a float, the arXiv id 2301.00010 would lose its last digit.
                row = json.loads(text, parse_float=str)
            except json.JSONDecodeError as error:
                raise TorroneError(f"{path}, line {line}: not a line of JSON ({error.msg})") from error
            except (RecursionError, ValueError) as error:
                raise TorroneError(f"{path}, line {line}: it nests too deeply, or a number is too long") from error
            if not isinstance(row, dict):
                raise TorroneError(f"{path}, line {line}: expected one JSON object on each line")
            yield line, row.items()


def _csv_rows(file: TextIO, path: Path) -> Iterator[tuple[int, Iterable[tuple[str, object]]]]:
    for header_line, text in enumerate(file, 1):
        delimiter = max(",;\t", key=text.count)
        header = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        if set(map(_column, header)) & set(_KEYS):
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            for cells in reader:
                line = header_line + reader.line_num
                if any(cells[len(header) :]):
                    raise TorroneError(f"{path}, line {line}: more cells than columns; quote cells with '{delimiter}'")
                yield line, zip(header, cells, strict=False)
            return
    raise TorroneError(f"{path}: no header row with one of the columns {', '.join(_KEYS)}")
