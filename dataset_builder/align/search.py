"""Find what has no anchor among the free lines near its neighbours: formulas and short text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz.distance import Indel

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.placement import Placement, gaps_in
from dataset_builder.align.units import Stretch, Unit
from dataset_builder.document import Equation, Float, Footnote, Heading, ListItem, Picture, Table
from dataset_builder.folding import UNKNOWN, fold
from dataset_builder.pdf.lines import Line

_SELDOM_CODED = re.compile(rf"[{UNKNOWN}()\[\]{{}}|∑∏∫∬√]")
_NOT_PLAIN = re.compile(r"[^a-z0-9]")
_MOST_LINES = 1_500
"""A search looks no further than this, so that a paper of unmatched lines still takes linear time."""
_FAIR, _CLOSE = 0.66, 0.85
"""The similarity asked of lines right where a unit belongs, and of lines merely near it."""


def search_flows(evidence: Evidence, placement: Placement, *, body: bool) -> None:
    """Search for missing units, with or without those of the body."""
    for flow in placement.flows.values():
        for before, missing, after in list(gaps_in(flow)):
            wanted = [unit for unit in missing if unit.key and not isinstance(unit.block, Table | Picture)]
            if wanted and (body or not wanted[0].in_body):
                _fill(evidence, placement, before, wanted, after)


def _fill(
    evidence: Evidence, placement: Placement, before: Unit | None, missing: list[Unit], after: Unit | None
) -> None:
    """The longest unit is the surest, and each one that is found narrows the search for the rest."""
    placed: list[int] = []
    for index, unit in sorted(enumerate(missing), key=lambda pair: -len(pair[1].key)):
        rank = bisect_left(placed, index)
        previous = missing[placed[rank - 1]] if rank else before
        following = missing[placed[rank]] if rank < len(placed) else after
        for lines, needed in _places(placement, unit, previous, following):
            if isinstance(unit.block, Equation) and evidence.printed.has_scans:
                lines = [line for line in lines if not evidence.printed.pages[line.page].scan]
            if found := _find(evidence, unit, lines[:_MOST_LINES], needed):
                placement.place(unit, found, Stretch(0, len(unit.key), found[0].start, found[-1].stop))
                placed.insert(rank, index)
                break


def _places(
    placement: Placement, unit: Unit, before: Unit | None, after: Unit | None
) -> Iterator[tuple[list[Line], float]]:
    """Where to look, likeliest first, with the similarity that each place demands."""
    pages = placement.pages_between(before, after)
    if isinstance(unit.block, Footnote):
        page = _page_before(placement, unit)
        yield placement.free_on(page - 1, page + 1), _CLOSE
    elif unit.in_body or unit.is_reference:
        first = before.stretches[-1].end if before else 0
        end = after.stretches[0].first if after else len(placement.owner)
        yield placement.free_lines(first, min(end, first + 50 * _MOST_LINES)), _FAIR if before and after else _CLOSE
        if 0 < len(pages) < 5:
            yield placement.free_on(pages[0], pages[-1]), _CLOSE
    elif isinstance(unit.block, Heading):
        if unit.block.level == 1:
            yield placement.free_on(0, 1), _CLOSE
        elif after:
            end = after.stretches[0].first
            yield placement.free_lines(end - 2 * len(unit.key) - 300, end), _CLOSE
    elif isinstance(unit.flow, Float) and not pages:
        if unit.is_caption:
            page = _page_before(placement, unit)
            yield placement.free_on(page - 2, page + 4), 0.8
            if len(unit.key) > 8:
                last = len(placement.printed.pages) - 1
                yield placement.free_on(max(page + 5, last - 20), last), 0.9
    elif isinstance(unit.flow, Float) or len(unit.key) > 8:
        for page in dict.fromkeys((*pages[:1], *pages[-1:])):
            yield placement.free_on(page, page), 0.8


def _page_before(placement: Placement, unit: Unit) -> int:
    """The last page of the body text that comes before a unit in the source."""
    earlier = (placement.units[number] for number in range(unit.number - 1, -1, -1))
    return next((placement.last_page(other) for other in earlier if other.stretches and other.in_body), 0)


def _spellings(unit: Unit) -> set[str]:
    """The keys that a unit may print: with and without its number or marker."""
    block, key = unit.block, unit.key
    if isinstance(block, Equation):
        return {key, key + fold(f"({block.tag})" if block.tag else "")}
    plain = unit.own_words.replace(" ", "")
    marker = block.mark if isinstance(block, Footnote) else block.marker if isinstance(block, ListItem) else ""
    return {key, fold(marker) + key, plain if len(plain) > 3 else key}


def _find(evidence: Evidence, unit: Unit, lines: list[Line], needed: float) -> list[Line]:
    printed, spellings = evidence.printed, _spellings(unit)
    keys = list(map(printed.key_of, lines))
    if not unit.has_maths:
        return _best_window(
            spellings, lines, keys, needed, last=isinstance(unit.block, Heading) and unit.block.level > 1
        )
    coded = {_SELDOM_CODED.sub("", key) or key for key in spellings}
    if found := _best_window(coded, lines, [_SELDOM_CODED.sub("", key) for key in keys], needed, maths=True):
        return found
    # Where the symbol fonts are miscoded, only Latin letters and digits are left to go by.
    plain = {key for key in (_NOT_PLAIN.sub("", key) for key in spellings) if len(key) > 3}
    sure = (
        "".join(printed.key[g] for g in range(line.start, line.stop) if not evidence.is_doubtful(g)) for line in lines
    )
    return _best_window(plain, lines, [_NOT_PLAIN.sub("", key) for key in sure], _CLOSE, maths=True) if plain else []


def _best_window(
    spellings: set[str], lines: list[Line], keys: list[str], needed: float, *, maths: bool = False, last: bool = False
) -> list[Line]:
    """The consecutive lines most like one of the spellings, if alike enough. Of equals, the first or the `last`."""
    telling = [index for index, key in enumerate(keys) if key]
    text, ends = "".join(keys), [0, *accumulate(len(key) for key in keys if key)]
    if not maths:
        spellings = {wanted for wanted in spellings if _may_be_in(wanted, text)}
    windows = [
        (start, stop, wanted)
        for wanted in sorted(spellings)
        for start in range(len(telling))
        for nearest in [bisect_left(ends, ends[start] + len(wanted), start + 1)]
        for stop in range(max(nearest - 2, start + 1), min(nearest + 3, len(ends)))
        if abs(ends[stop] - ends[start] - len(wanted)) <= (1.01 - needed) * (ends[stop] - ends[start] + len(wanted))
    ]
    scored = []
    for start, stop, wanted in windows:
        score = Indel.normalized_similarity(
            wanted, text[ends[start] : ends[stop]], score_cutoff=0.4 if maths else needed
        )
        if score and lines[telling[stop - 1]].page - lines[telling[start]].page <= 1:
            scored.append((score - 1e-4 * (stop - start), start, stop, wanted))
    scored.sort(key=lambda item: (item[0], item[1] if last else -item[1]), reverse=True)
    if maths:
        # The print orders scripts and limits differently, so the symbols count for more than their order.
        scored = [
            (0.2 * score + 0.8 * _same_symbols(wanted, text[ends[start] : ends[stop]]), start, stop, wanted)
            for score, start, stop, wanted in scored[:24]
        ]
    score, start, stop, _ = max(scored, key=lambda item: item[0], default=(0.0, 0, 0, ""))
    return lines[telling[start] : telling[stop - 1] + 1] if score >= needed else []


def _may_be_in(key: str, text: str) -> bool:
    """A quick test that spares most searches for blocks that are printed nowhere."""
    samples = [key[start : start + 5] for start in range(0, len(key) - 4, max(len(key) // 12, 3))]
    return len(samples) < 4 or 4 * sum(sample in text for sample in samples) >= len(samples)


def _same_symbols(one: str, other: str) -> float:
    return Indel.normalized_similarity("".join(sorted(one)), "".join(sorted(other)))
