"""Put the glyphs of a page with right-to-left text in reading order.

Positions change too: afterwards each glyph lies right of the one that is read before it, as the rest of the program
expects. A page that reads from right to left is mirrored for that, which also puts its columns and cells in order.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from dataset_builder.pdf.lines import WIDE_GAP
from dataset_builder.pdf.shapes import SPACE, Drawn, Shape
from dataset_builder.pdf.textlayer import SLANTED
from dataset_builder.writing_systems import runs_leftward

_Run = list[Drawn]
_LONG_ROW = 60
_OPENING, _CLOSING = "([{«‹", ")]}»›"
_MIRRORED = str.maketrans(_OPENING + _CLOSING, _CLOSING + _OPENING)
STOPS = tuple(".,:;!?%،٪")
_NUMBER = re.compile(r"[\W\d]*\d[^\w=+<>]*")


def reads_leftward(glyphs: list[Drawn]) -> bool:
    """Whether most of the letters belong to a right-to-left script."""
    letters = [character for glyph in glyphs for character in glyph.text if character.isalpha()]
    return 2 * sum(map(runs_leftward, letters)) > len(letters)


def in_reading_order(glyphs: list[Drawn], leftward: set[int], mirror_width: int | None) -> Iterator[Drawn]:
    """`leftward` holds the `id` of each right-to-left glyph. `mirror_width` is the page's, if it is to be mirrored."""
    rows, mirrored = list(_rows(glyphs)), mirror_width is not None
    _face_brackets(rows)
    for row in rows:
        mixed = any(id(glyph) in leftward for glyph in row)
        if not (mixed or mirrored):
            yield from row
            continue
        stretches = _parted(row, WIDE_GAP)
        if not mixed and max(map(len, stretches)) > _LONG_ROW / 3:
            # The mirror hides how the lines of a left-to-right paragraph are indented.
            stretches = [row]
            _doubt(row if len(row) > _LONG_ROW else [])
        for one, other in pairwise(stretches if mixed else ()):
            # A phrase in Latin letters may be stretched that far, and must not be copied backwards.
            facing = [max(one, key=_middle), min(other, key=_middle)]
            _doubt(facing if leftward.isdisjoint(map(id, facing)) else [])
        for stretch in stretches[::-1] if mirrored else stretches:
            ordered = _ordered(stretch, leftward, mirrored=mirrored)
            yield from ordered if mirror_width is None else _mirror(ordered, mirror_width)


def _middle(glyph: Drawn) -> float:
    return (glyph.left + glyph.right) / 2


def _extent(run: _Run) -> tuple[float, float]:
    return min(glyph.left for glyph in run), max(glyph.right for glyph in run)


def _text(run: _Run) -> str:
    return "".join(glyph.text for glyph in run)


def _doubt(run: _Run) -> None:
    for glyph in run:
        glyph.unsure = True


def _rows(glyphs: list[Drawn]) -> Iterator[_Run]:
    """Glyphs that are drawn one after another on one baseline, in whichever direction."""
    row: _Run = []
    main = glyphs[0]
    for glyph in glyphs:
        if row and (glyph.turn != main.turn or abs(glyph.base - main.base) > 0.8 * max(glyph.size, main.size)):
            yield row
            row = []
        main = glyph if not row or glyph.size > main.size else main
        row.append(glyph)
    yield row


def _face_brackets(rows: list[_Run]) -> None:
    """Name brackets as they look, which is away from the space beside them. PDFs name them by look or by role."""
    votes: Counter[Shape] = Counter()
    for word in (sorted(word, key=_middle) for row in rows for word in _parted(row, SPACE)):
        letters = [index for index, glyph in enumerate(word) if glyph.text[0].isalnum()]
        for index, glyph in enumerate(word) if letters else ():
            votes[glyph.shapes[0]] += (index < letters[0]) - (index > letters[-1])
    for glyph in (glyph for row in rows for glyph in row if glyph.text in _OPENING + _CLOSING):
        if votes[glyph.shapes[0]] * (1 if glyph.text in _OPENING else -1) < 0:
            _turn_round(glyph)


def _turn_round(glyph: Drawn) -> None:
    glyph.shapes = tuple(shape._replace(text=shape.text.translate(_MIRRORED)) for shape in glyph.shapes)


def _parted(run: _Run, ems: float) -> list[_Run]:
    """From left to right, the parts that gaps of this width make. Each keeps the order of its glyphs."""
    parts: list[list[int]] = []
    reach = 0.0
    for index, glyph in sorted(enumerate(run), key=lambda pair: pair[1].left):
        if not parts or glyph.left - reach > ems * glyph.size:
            parts.append([])
            reach = glyph.right
        parts[-1].append(index)
        reach = max(reach, glyph.right)
    return [[run[index] for index in sorted(part)] for part in parts]


def _ordered(stretch: _Run, leftward: set[int], *, mirrored: bool) -> _Run:
    drawn_at = {id(glyph): index for index, glyph in enumerate(stretch)}
    seen = sorted(stretch, key=_middle)
    runs = [(own, list(run)) for own, run in groupby(seen, lambda glyph: id(glyph) in leftward)]
    mixed = len(runs) > 1 or runs[0][0]
    rightward_base = not mirrored and not reads_leftward(stretch)
    groups: list[_Run] = []
    for index, (own, run) in enumerate(runs):
        if own:
            groups += [_flipped(run)] if rightward_base else [[glyph] for glyph in run]
            continue
        run.sort(key=lambda glyph: drawn_at[id(glyph)])
        words = list(map(_left_to_right, _parted(run, SPACE)))
        if rightward_base or (not mixed and len(stretch) > _LONG_ROW / 3 and not _text(words[0]).startswith(STOPS)):
            groups.append([glyph for word in words for glyph in word])
        else:
            touches = index + 1 < len(runs) and runs[index + 1][1][0].left - _extent(run)[1] < SPACE * run[0].size
            found = list(_islands(words, touches_next=touches))
            _doubt(run if len(words) > 1 and (mixed or len(found) > 1) else [])
            groups += found
    if mixed and not mirrored:
        # Between two directions, nothing on the page says to which of them a number or a sign belongs.
        _doubt([glyph for own, run in runs[1:-1] if not own and not any(map(str.isalpha, _text(run))) for glyph in run])
    return [glyph for group in groups for glyph in group] if rightward_base else _reversed(groups)


def _left_to_right(word: _Run) -> _Run:
    """Glyphs on top of each other, as in a fraction, keep the order of drawing. Only that tells them apart."""
    if all(abs(glyph.base - word[0].base) < 0.1 * glyph.size for glyph in word):
        return sorted(word, key=_middle)
    left, right = _extent([glyph for glyph in word if glyph.text[0].isalnum()] or word)
    return sorted(word, key=lambda glyph: left if left <= _middle(glyph) <= right else _middle(glyph))


def _islands(words: list[_Run], *, touches_next: bool) -> Iterator[_Run]:
    """Split what lies amid right-to-left text into the runs that read from left to right, and lone punctuation."""
    phrases = [words[0]]
    numbers = all(_NUMBER.fullmatch(_text(word)) for word in words)
    for before, word in pairwise(words):
        if _text(word).startswith(STOPS) or (numbers and not _text(before).endswith(STOPS)):
            phrases.append(word)
        else:
            phrases[-1] = phrases[-1] + word
    for phrase in phrases:
        head: _Run = []
        tail: _Run = []
        while len(phrase) > 1 and _is_loose(phrase, 0, stops=True):
            head.append(phrase.pop(0))
        while len(phrase) > 1 and _is_loose(phrase, -1, stops=touches_next and phrase is phrases[-1]):
            tail.insert(0, phrase.pop())
        for part in (*([glyph] for glyph in head), phrase, *([glyph] for glyph in tail)):
            if len(part) == 1:
                _turn_round(part[0])
            yield part


def _is_loose(phrase: _Run, end: int, *, stops: bool) -> bool:
    """Whether the glyph at one end of a phrase is punctuation of the text around it."""
    own, text = phrase[end].text, _text(phrase)
    if len(own) == 1 and own in _OPENING + _CLOSING:
        outward = own in (_OPENING if end else _CLOSING)
        return outward or text.count(own) > text.count(own.translate(_MIRRORED))
    return stops and own in STOPS


def _flipped(run: _Run) -> _Run:
    return _reversed([[glyph] for glyph in run])


def _reversed(groups: list[_Run]) -> _Run:
    """The groups in the opposite order, within the room that they take together."""
    ends = sum(_extent([glyph for group in groups for glyph in group]))
    return [glyph for group in reversed(groups) for glyph in _moved(group, ends - sum(_extent(group)))]


def _moved(run: _Run, step: float) -> _Run:
    return [replace(glyph, left=glyph.left + step, right=glyph.right + step) for glyph in run]


def _mirror(run: _Run, width: int) -> _Run:
    """The run in the place that it has on the mirrored page. Sideways text then runs the other way."""
    turn = run[0].turn
    across, down = {1: (0, -width), 2: (-width, 0), 3: (0, width)}.get(turn, (width, 0))
    moved = _moved(run, across - sum(_extent(run)))
    for glyph in moved:
        glyph.base, glyph.turn = glyph.base + down, turn if turn == SLANTED else -turn % 4
    return moved
