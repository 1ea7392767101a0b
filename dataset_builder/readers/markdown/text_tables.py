"""Turn pandoc's tables that are laid out in columns of text into HTML: simple, multiline and grid tables."""

import re
from itertools import pairwise

_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)")
_COLUMNS = re.compile(r" *+-{2,}+(?: ++-{2,}+)++ *+")
_RULE = re.compile(r" *+-{5,}+ *+")
_GRID_RULE = re.compile(r" {0,3}(?:\+[-=:]++)++\+ *+")
_MOST_HEADER_LINES = 6

_Pieces = list[list[str]]
"""The lines of one row, cut into columns."""


def with_html_tables(text: str) -> str:
    lines = text.split("\n")
    parts: list[str] = []
    index, fence = 0, ""
    while index < len(lines):
        if opener := _FENCE.match(lines[index]):
            fence = opener[1] if not fence else "" if opener[1].startswith(fence) else fence
        opens = not fence and (not index or not lines[index - 1].strip())
        html, index = (opens and (_grid(lines, index) or _dashed(lines, index))) or (lines[index], index + 1)
        if opens and html.startswith(": ") and _is_beside_table(parts[-2:-1], lines[index + 1 : index + 2]):
            html = f"Table{html}"  # a caption, which would read as a definition
        parts.append(html)
    return "\n".join(parts)


def _is_beside_table(before: list[str], after: list[str]) -> bool:
    return any(line.lstrip().startswith(("|", "+-", "<table>")) for line in before + after)


def _line(lines: list[str], index: int) -> str:
    return lines[index].expandtabs(4) if index < len(lines) else ""


def _grid(lines: list[str], start: int) -> tuple[str, int] | None:
    if not _GRID_RULE.fullmatch(lines[start]):
        return None
    end = start
    while _line(lines, end).lstrip().startswith(("+", "|")):
        end += 1
    rules = [index for index in range(start, end) if _GRID_RULE.fullmatch(lines[index])]
    rows: list[str] = []
    for top, bottom in pairwise(rules):
        pieces = [re.split(r"(?<!\\)\|", line.strip())[1:-1] for line in lines[top + 1 : bottom]]
        edges = [at for at, mark in enumerate(lines[top]) if mark == "+"]
        if len({len(cells) for cells in pieces}) > 1 or (pieces and len(pieces[0]) != len(edges) - 1):
            pieces = [[line[a + 1 : b] for a, b in pairwise(edges)] for line in lines[top + 1 : bottom]]
        rows.append(_row(pieces, "th" if "=" in lines[bottom] and not rows else "td"))
    return (f"<table>{''.join(rows)}</table>", end) if rows else None


def _dashed(lines: list[str], start: int) -> tuple[str, int] | None:
    """A multiline table has a rule above its header, blank lines between its rows, and a rule below."""
    framed = bool(_RULE.fullmatch(lines[start]))
    candidates = range(start, start + (_MOST_HEADER_LINES if framed else 2))
    dashes = next((index for index in candidates if _COLUMNS.fullmatch(_line(lines, index))), None)
    if dashes is None or not all(line.strip() for line in lines[start:dashes]):
        return None
    header = lines[start + framed : dashes]
    end = dashes + 1
    reach = 2 if framed or not header else 1
    while not _is_rule(_line(lines, end)) and any(line.strip() for line in lines[end : end + reach]):
        end += 1
    closed = _is_rule(_line(lines, end))
    if end == dashes + 1 or (not closed and (framed or not header)):
        return None
    body = "\n".join(lines[dashes + 1 : end]).expandtabs(4)
    rows = re.split(r"\n\s*\n", body) if framed or re.search(r"\n\s*\n", body) else body.split("\n")
    starts = [0, *[match.start() for match in re.finditer("-+", lines[dashes])][1:], None]

    def cut(row: list[str]) -> _Pieces:
        return [[line[left:right] for left, right in pairwise(starts)] for line in row]

    html = [_row(cut(header), "th")] if header else []
    html += (_row(cut(row.split("\n")), "td") for row in rows)
    return f"<table>{''.join(html)}</table>", end + closed


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) or _COLUMNS.fullmatch(line))


def _row(pieces: _Pieces, tag: str) -> str:
    cells = (" ".join(" ".join(column).split()) for column in zip(*pieces, strict=True))
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"
