"""Render Markdown as HTML, which the HTML reader then reads along with any that the author wrote."""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

from dataset_builder.document import Document
from dataset_builder.errors import PaperError
from dataset_builder.readers.html.page import document_of, parse
from dataset_builder.readers.loose.islands import PLACEHOLDER, Island, Kind, lift_islands
from dataset_builder.readers.loose.text import decoded
from dataset_builder.readers.markdown.front import split_front_matter, title_block
from dataset_builder.readers.markdown.pandoc import MARKDOWN, MAX_NESTING
from dataset_builder.readers.markdown.text_tables import with_html_tables

_BETWEEN_TAGS = re.compile(r"(?<=>)(?:[^<]|<(?![/A-Za-z!]))++")
_QUOTE_MARKS = re.compile(r"\n[ \t]*+(?:>[ \t]*+)*+")
_WHOLE_QUOTE = re.compile(r"[^\n]*+(?:\n[ \t]*+>[^\n]*+)++")


def read_markdown(data: bytes, name: str) -> Document:
    """CommonMark with GitHub's and pandoc's additions. `name` is used in the message of a `PaperError`."""
    fields, body = split_front_matter(decoded(data, name), name)
    text, islands = lift_islands(title_block(fields) + with_html_tables(body))
    environment: dict[str, Any] = {}
    try:
        tokens = MARKDOWN.parse(text, environment)
    except RecursionError:
        tokens = None
    # At its limit the parser drops what is left.
    if tokens is None or any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise PaperError("too_deep", f"{name} nests lists, quotations or notes more than {MAX_NESTING // 2} deep.")
    html = _with_tables(MARKDOWN.renderer.render(tokens, MARKDOWN.options, environment), islands)
    stated = {"doi": fields.get("doi"), "dc.rights": fields.get("license") or fields.get("licence")}
    head = "".join(f'<meta name="{key}" content="{escape(v)}">' for key, v in stated.items() if isinstance(v, str))
    return document_of(parse(f"{head}<body>{html}", name), list(map(_unwrapped, islands)), name)


def _with_tables(html: str, islands: Sequence[Island]) -> str:
    """Put the HTML tables back, with the Markdown in their cells rendered."""
    parts = re.split(r"(<pre>.*?(?:</pre>|\Z))", html, flags=re.DOTALL)

    def table(match: re.Match[str]) -> str:
        if int(match[1]) >= len(islands) or (island := islands[int(match[1])]).kind is not Kind.HTML_TABLE:
            return match[0]
        cells = _BETWEEN_TAGS.sub(lambda text: MARKDOWN.renderInline(text[0]), island.content)
        return f"<table>{cells}</table>"

    parts[::2] = (PLACEHOLDER.sub(table, part) for part in parts[::2])
    return "".join(parts)


def _unwrapped(island: Island) -> Island:
    """Without the marks of a quotation around it, or the backticks of GitHub's $`x`$."""
    if island.kind is Kind.INLINE:
        return replace(island, content=island.content.strip("`"))
    quoted = _WHOLE_QUOTE.fullmatch(island.written)
    return replace(island, content=_QUOTE_MARKS.sub("\n", island.content)) if quoted else island
