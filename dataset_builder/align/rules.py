"""Give a table the horizontal rules that its page draws. Most XML says nothing about them."""

from dataclasses import replace

import numpy as np

from dataset_builder.align.tables import PrintedTable
from dataset_builder.document import Rule, Table
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.ink import window
from dataset_builder.pdf.printed import Print

_CLEAR = 3
"""Rows of text must be this many pixels apart before the lack of a rule between them can be seen."""


def with_printed_rules(table: Table, part: PrintedTable, printed: Print) -> tuple[Table, Rect]:
    """The table with each rule that the page plainly adds or lacks put right, and its box with the outer rules."""
    lines = part.lines
    turn, reach = lines[0].turn, 1.2 * lines[0].size
    text = union(line.frame for line in lines)
    area = Rect(text.left, int(text.top - reach), text.right, text.bottom + reach)
    edges = np.rot90(window(printed.pages[part.page].graphics.mask, area.turned(-turn)), -turn)
    if abs(len(edges) - area.height) > 3 or not edges.size:
        return table, text.turned(-turn)  # cut off by the edge of the page
    cover = np.count_nonzero(edges, axis=1) / edges.shape[1]
    # A caption that touches the table hides the rule between them, since ink under text is not kept.
    near = (line.frame for line in printed.pages[part.page].lines if line.turn == turn)
    touching = [frame for frame in near if frame.gap_x(text) < 0 and -_CLEAR < frame.gap_y(text) < _CLEAR]
    whole = ((1, len(table.columns)),)
    drawn = []

    def checked(rules: tuple[Rule, ...], top: float, bottom: float) -> tuple[Rule, ...]:
        first = max(int(top - area.top), 0)
        between = cover[first : max(int(bottom - area.top) + 1, 0)]
        # A rule has two edges, one on each side. The border of a shaded row has one.
        full = (between > 0.95).nonzero()[0]
        if (np.diff(full) <= 3).any():
            drawn.extend((full + first + area.top).tolist())
            return rules or whole
        hidden = any(frame.top < bottom and frame.bottom > top for frame in touching)
        return () if len(between) > _CLEAR + 2 and between.max() < 0.08 and not hidden else rules

    rows, above = [], area.top
    for row, found in zip(table.rows, part.rows, strict=True):
        frames = [
            line.frame for cell, own in zip(row.cells, found.cells, strict=True) if cell.rows == 1 for line in own
        ]
        if frames:
            band = union(frames)
            row = replace(row, rules_above=checked(row.rules_above, above, band.top))
            above = band.bottom
        rows.append(row)
    below = checked(table.rules_below, above, area.bottom)
    box = Rect(text.left, min([text.top, *drawn]), text.right, max([text.bottom, *drawn]))
    return replace(table, rows=tuple(rows), rules_below=below), box.turned(-turn)
