"""CommonMark with pipe tables and footnotes, adjusted so that it also reads labels."""

import re
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote import footnote_plugin

from dataset_builder.markup.syntax import Kind, find_marks

_NOTE_MARK = re.compile(r"\[\^([^\]\s]{1,20})\]")
_DELIMITER_RUN = re.compile(r"\*{3,}|_{2,}")
_TAGS = {Kind.BOLD: "strong", Kind.ITALIC: "em"}


def _note_mark(state: StateInline, silent: bool) -> bool:
    """The plugin's own rule searches to the end of the paragraph for each `[^`, which stalls on a loop of them."""
    if not (mark := _NOTE_MARK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("footnote_ref", "", 0).content = mark[1]
    state.pos = mark.end()
    return True


def _label_emphasis(state: StateInline, silent: bool) -> bool:
    """Labels emphasise parts of words and punctuation, as in `_n_th` and `Movie**.**`, which CommonMark does not."""
    if silent or state.src[state.pos] not in "*_" or state.pos not in (delimiters := _delimiters(state.src)):
        return False
    state.pos, tag, side = delimiters[state.pos]
    state.push(f"{tag}_{side}", tag, 0)
    return True


@lru_cache(maxsize=4)
def _delimiters(text: str) -> dict[int, tuple[int, str, str]]:
    """By its start, each delimiter's end, tag and side. `*a*`, `__a__` and `***a***` are left to CommonMark."""
    in_runs = {run.start() + offset for run in _DELIMITER_RUN.finditer(text) for offset in range(len(run[0]))}
    marks = find_marks(text)
    delimiters = {}
    for kind, tag in _TAGS.items():
        of_kind = [mark for mark in marks if mark.kind is kind and text[mark.start : mark.end] != "*"]
        for opener, closer in zip(of_kind[::2], of_kind[1::2], strict=True):
            if in_runs.isdisjoint((opener.start, closer.start)):
                delimiters[opener.start] = opener.end, tag, "open"
                delimiters[closer.start] = closer.end, tag, "close"
    return delimiters


# These rules would swallow text: labels indent nested paragraphs, and a reference may start with `[1]:`.
MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["code", "reference", "html_block"])
MARKDOWN.use(footnote_plugin, inline=False, move_to_end=False)
MARKDOWN.inline.ruler.at("footnote_ref", _note_mark)
MARKDOWN.inline.ruler.before("emphasis", "label_emphasis", _label_emphasis)
