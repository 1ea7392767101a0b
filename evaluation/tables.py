"""TEDS, the tree edit distance similarity of tables, and the pairing of a page's tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from apted import APTED, Config
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from dataset_builder.document import Cell, Math, Table, Text
from dataset_builder.markup.spans import visible_cells

_WHOLE = 10**9
"""The cost of one edit. APTED is many times faster on integers."""
_MOST_NODE_PAIRS = 1_000_000
"""About two tables of 1,000 cells."""


class _Node(NamedTuple):
    kind: str
    """`table`, `row`, or a cell's spans."""
    text: str = ""
    children: tuple[_Node, ...] = ()


class _Costs(Config):  # type: ignore[misc]
    def delete(self, node: _Node) -> int:
        return _WHOLE

    insert = delete

    def rename(self, node1: _Node, node2: _Node) -> int:
        if node1.kind != node2.kind:
            return _WHOLE
        return round(_WHOLE * Levenshtein.normalized_distance(node1.text, node2.text))

    def cost_key(self, node: _Node) -> tuple[str, str]:
        return node.kind, node.text


def teds(predicted: Table, wanted: Table) -> float:
    """One minus the edit distance between the trees of table, rows and cells, over the larger tree's size."""
    one, other = _rows(predicted), _rows(wanted)
    return max(0.0, 1 - _distance(one, other) / _WHOLE / (1 + max(_size(one), _size(other))))


def tables_score(predicted: Sequence[Table], wanted: Sequence[Table]) -> float:
    """The mean TEDS, where the most alike tables are paired first and one without a partner scores 0."""
    texts = (
        [" ".join(cell.text for row in _rows(table) for cell in row.children) for table in tables]
        for tables in (predicted, wanted)
    )
    distances = cdist(*texts, scorer=Levenshtein.normalized_distance).astype(float)
    total = 0.0
    for _ in range(min(len(predicted), len(wanted))):
        one, other = divmod(int(np.argmin(distances)), len(wanted))
        total += teds(predicted[one], wanted[other])
        distances[one, :] = distances[:, other] = np.inf
    return total / max(len(predicted), len(wanted), 1)


def _distance(one: Sequence[_Node], other: Sequence[_Node]) -> int:
    """Between two tables' rows. Where they are too large to compare whole, an upper bound."""
    if one == other:
        return 0
    if not one or not other:
        return _WHOLE * (_size(one) + _size(other))
    if _size(one) * _size(other) <= _MOST_NODE_PAIRS:
        return int(
            APTED(_Node("table", "", tuple(one)), _Node("table", "", tuple(other)), _Costs()).compute_edit_distance()
        )
    # Both are cut after the same number of rows. That isolates the tail of a table that loops.
    shorter = min(len(one), len(other))
    cut = shorter if max(len(one), len(other)) > 2 * shorter else max(1, shorter // 2)
    return _distance(one[:cut], other[:cut]) + _distance(one[cut:], other[cut:])


def _size(rows: Sequence[_Node]) -> int:
    return sum(1 + len(row.children) for row in rows)


def _rows(table: Table) -> list[_Node]:
    return [_Node("row", "", tuple(_cell(cell) for _, cell in cells)) for cells in visible_cells(table)]


def _cell(cell: Cell) -> _Node:
    text = "".join(
        run.text if isinstance(run, Text) else run.tex for run in cell.content if isinstance(run, Text | Math)
    )
    return _Node(f"{cell.columns}x{cell.rows}", text)
