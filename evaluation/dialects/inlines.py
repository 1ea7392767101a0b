"""Turn the inline tokens of Markdown, with any HTML among them, into runs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from markdown_it.token import Token

from dataset_builder.document import Inline, Style, Text
from dataset_builder.markup.syntax import BACKSLASH
from dataset_builder.readers.loose.formulas import with_islands
from dataset_builder.readers.loose.islands import Island

_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]*)")
_STYLES = {
    "b": Style.BOLD,
    "strong": Style.BOLD,
    "i": Style.ITALIC,
    "em": Style.ITALIC,
    "code": Style.CODE,
    "tt": Style.CODE,
    "sup": Style.RAISED,
    "sub": Style.LOWERED,
}
_UNSEEN_TAGS = {"a", "del", "font", "img", "ins", "mark", "s", "small", "span", "u"}
_SPACING_TAGS = {"body", "br", "center", "div", "figcaption", "figure", "hr", "html", "li", "ol", "p", "ul"}


def read_runs(tokens: Iterable[Token], islands: Sequence[Island]) -> Iterator[Inline | Island]:
    """Inline formulas become runs. Displayed ones and tables are left for the caller, who knows where they stand."""
    style = Style.PLAIN
    for token in tokens:
        match token.type:
            case "text":
                yield from with_islands(token.content.replace(BACKSLASH, "\\"), style, islands)
            case "code_inline":
                yield from with_islands(token.content, style | Style.CODE, islands)
            case "softbreak" | "hardbreak":
                yield Text(" ", style)
            case "strong_open" | "em_open":
                style |= _STYLES[token.tag]
            case "strong_close" | "em_close":
                style &= ~_STYLES[token.tag]
            case "footnote_ref":
                yield Text(token.content, Style.RAISED)
            case "html_inline" if tag := _TAG.match(token.content):
                name = tag[2].lower()
                if name in _STYLES:
                    style = style & ~_STYLES[name] if tag[1] else style | _STYLES[name]
                elif name not in _UNSEEN_TAGS:
                    # What only looks like a tag, such as <unk>, is the paper's text.
                    yield from with_islands(" " if name in _SPACING_TAGS else token.content, style, islands)
