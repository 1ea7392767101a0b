"""Close what a model left open. Nothing is removed or reworded, and valid markup comes back unchanged."""

import re
from collections.abc import Iterator

from dataset_builder.markup.syntax import FENCE, find_marks

_TEX_TOKEN = re.compile(r"\\(?:begin|end)\{[A-Za-z*]+\}|\\[A-Za-z]+|\\.|[{}]")
_CUT_COMMAND = re.compile(r"(?<!\\)((?:\\\\)*+)\\(?:(?:begin|end)\{[A-Za-z*]*|left|right)?$")
_ESCAPE = re.compile(r"\\.")
_CLOSERS = {r"\(": r"\)", r"\[": r"\]"}
_TABLE_START = re.compile(r"\s*\\begin\{tab(?:le|ular)\}")


def repair(markup: str) -> str:
    return "\n\n".join(_repaired_blocks(markup)).rstrip()


def close_tex(tex: str) -> str:
    r"""A formula that was cut short, with its open groups, `\left`s and environments closed."""
    tex = _CUT_COMMAND.sub(r"\1", tex)
    closers: list[str] = []
    for token in _TEX_TOKEN.findall(tex):
        if token in ("{", r"\left") or token.startswith(r"\begin{"):
            closers.append({"{": "}", r"\left": r"\right."}.get(token) or token.replace("begin", "end", 1))
        elif closers and closers[-1].removesuffix(".") == token:
            closers.pop()
    return tex + "".join(reversed(closers))


def _repaired_blocks(markup: str) -> Iterator[str]:
    lines = iter(markup.split("\n"))
    block: list[str] = []
    for line in lines:
        fence = FENCE.match(line.strip())
        if line.strip() and not fence:
            block.append(line)
            continue
        if block:
            yield _closed(block)
            block = []
        if fence:
            yield "\n".join(_listing(line, fence[1], lines))
    if block:
        yield _closed(block)


def _listing(first: str, fence: str, lines: Iterator[str]) -> Iterator[str]:
    yield first
    for line in lines:
        yield line
        if line.strip().startswith(fence) and not line.strip().strip("`"):
            return
    yield fence


def _closed(block: list[str]) -> str:
    lines = list(_with_whole_formulas(block))
    if any(map(_TABLE_START.match, lines)):
        text = "\n".join(lines)
        for name in ("tabular", "table"):
            lines += [rf"\end{{{name}}}"] * (text.count(rf"\begin{{{name}}}") - text.count(rf"\end{{{name}}}"))
    return "\n".join(lines)


def _with_whole_formulas(lines: list[str]) -> Iterator[str]:
    """A formula over several lines is joined, and one that never ends is closed at the end of its line."""
    while lines:
        line, *lines = lines
        while opener := _open_formula(line):
            closer = _CLOSERS[opener[0]]
            # The next delimiter of its kind either closes it or opens another.
            rest = "\n".join(lines)
            ahead = next((match for match in _ESCAPE.finditer(rest) if match[0] in (opener[0], closer)), None)
            if ahead and ahead[0] == closer:
                count = rest.count("\n", 0, ahead.start()) + 1
                line, lines = " ".join([line, *lines[:count]]), lines[count:]
            else:
                line = line[: opener.end()] + close_tex(line[opener.end() :]) + closer
        yield line


def _open_formula(line: str) -> re.Match[str] | None:
    """The first opener outside whole formulas and code."""
    position = 0
    for start, end in [*((mark.start, mark.end) for mark in find_marks(line)), (len(line), len(line))]:
        for match in _ESCAPE.finditer(line, position, start):
            if match[0] in _CLOSERS:
                return match
        position = end
    return None
