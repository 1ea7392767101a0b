"""Line up a block's key with what OCR read for it, key by key."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from dataset_builder.align.misreadings import Kind, cost

Step = tuple[int, int]
"""A key's position in the source and a glyph's in the block. Either is -1 where the other has no partner."""

_SOLID = 8
_MARGIN = 3
"""An exact match of _SOLID keys needs no second look, but for this many at each end."""
_LARGEST_PUZZLE = 40_000
"""The product of the lengths of two differing stretches, past which they are not lined up."""


def line_up(key: str, kinds: Sequence[Kind], shown: str) -> list[Step]:
    steps: list[Step] = []
    start = first = 0
    for a, b, size in Indel.opcodes(key, shown).as_matching_blocks():
        if size >= _SOLID:
            steps += _cheapest(key, kinds, range(start, a + _MARGIN), shown, range(first, b + _MARGIN))
            start, first = a + size - _MARGIN, b + size - _MARGIN
            steps += zip(range(a + _MARGIN, start), range(b + _MARGIN, first), strict=True)
    return steps + _cheapest(key, kinds, range(start, len(key)), shown, range(first, len(shown)))


def _cheapest(key: str, kinds: Sequence[Kind], keys: range, shown: str, glyphs: range) -> list[Step]:
    if key[keys.start : keys.stop] == shown[glyphs.start : glyphs.stop]:
        return list(zip(keys, glyphs, strict=True))
    if len(keys) * len(glyphs) > _LARGEST_PUZZLE:
        return [*((at, -1) for at in keys), *((-1, position) for position in glyphs)]
    # Each cell holds its cost, and how many keys and glyphs its last step took.
    table: list[list[tuple[float, int, int]]] = []
    for row, at in enumerate(range(keys.start - 1, keys.stop)):
        beside = next((kind for kind in kinds[max(at, 0) : at + 2] if kind is not Kind.PLAIN), Kind.PLAIN)
        dropped = cost(key[at], kinds[at], "") if row else 0.0
        cells = [(table[-1][0][0] + dropped, 1, 0) if row else (0.0, 0, 0)]
        for column, position in enumerate(glyphs):
            best = cells[-1][0] + cost("", beside, shown[position]), 0, 1
            if row:
                paired = table[-1][column][0] + cost(key[at], kinds[at], shown[position])
                best = min(best, (table[-1][column + 1][0] + dropped, 1, 0), (paired, 1, 1))
            cells.append(best)
        table.append(cells)
    steps, row, column = [], len(keys), len(glyphs)
    while row or column:
        _, down, across = table[row][column]
        row, column = row - down, column - across
        steps.append((keys[row] if down else -1, glyphs[column] if across else -1))
    return steps[::-1]
