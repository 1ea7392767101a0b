"""A CommonMark parser with GitHub's and pandoc's additions."""

import re
from collections.abc import Callable
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from dataset_builder.readers.loose.roles import CAPTION

MAX_NESTING = 60

_ATTRIBUTE = r"""(?:[#.][\w:.-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s}]*+)|-|=\w++)"""
_ATTRIBUTES = rf"\{{ *+{_ATTRIBUTE}(?: ++{_ATTRIBUTE})*+ *+\}}"
_KEY = r"-?@\w(?:\w|[:./-](?=\w))*+"
_SCRIPT = r"((?:[^\s~^\[\\]|\\ ){1,40})"
_DIV_FENCE = re.compile(rf":{{3,}}+ *+(?:{_ATTRIBUTES}|[\w-]++)? *+:*+ *+")
_OPTIONAL_CAPTION = '<figcaption class="alt-text">', "</figcaption>"
"""Pandoc prints an image's description as its caption, and other programs do not."""
_LAYOUT_COMMANDS = re.compile(
    r"(?:\\(?:newpage|clearpage|pagebreak|tableofcontents|maketitle|appendix|centering|noindent|(?:big|med|small)skip"
    r"|[vh]space\*?\{[^}]*+\}|(?:begin|end)\{(?:table\*?|center)\}(?:\[\w*+!?\])?) *+)++"
)


def _generated(match: re.Match[str]) -> str:
    return f'<span class="citation">{escape(match[0])}</span>'


# Each is tried only at a character that ends a stretch of plain text for the parser.
_PHRASES: tuple[tuple[str, Callable[[re.Match[str]], str]], ...] = (
    (rf"\[(?:[^\[\]@]{{0,80}}[ ;])?{_KEY}[^\[\]]{{0,400}}\](?![(\[])", _generated),
    (rf"(?<![\w/]){_KEY}", _generated),
    (r"\\(?:eq|auto|[Cc])?ref\{[^{}]{1,80}\}|\\cite[pt]?(?:\[[^\]]{0,80}\])?\{[^{}]{1,400}\}", _generated),
    (rf"{_ATTRIBUTES}|\\label\{{[^{{}}]{{1,80}}\}}", lambda _: ""),
    (r"\\caption\{((?:[^{}]|\{[^{}]*+\}){0,2000}+)\}", lambda match: f"Table: {MARKDOWN.renderInline(match[1])}"),
    (rf"\[([^\[\]]{{1,2000}})\]{_ATTRIBUTES}", lambda match: MARKDOWN.renderInline(match[1])),
    (rf"\^{_SCRIPT}\^", lambda match: f"<sup>{MARKDOWN.renderInline(match[1])}</sup>"),
    (rf"(?<!~)~{_SCRIPT}~(?!~)", lambda match: f"<sub>{MARKDOWN.renderInline(match[1])}</sub>"),
    # The footnote plugin would search to the end of the paragraph for each of these.
    (r"\[\^(?![^\]\s]{1,100}\])", lambda match: match[0]),
    (r"\\ ", lambda _: " "),
)
_COMPILED = [(re.compile(pattern), render) for pattern, render in _PHRASES]


def _phrase(state: StateInline, silent: bool) -> bool:
    for pattern, render in _COMPILED if state.src[state.pos] in "[@-\\{^~" else ():
        if match := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                state.push("html_inline", "", 0).content = render(match)
            state.pos = match.end()
            return True
    return False


def _unprinted_line(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """The fence of a div, or LaTeX that only steers the layout."""
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    if not (_DIV_FENCE.fullmatch(text) or _LAYOUT_COMMANDS.fullmatch(text)):
        return False
    if not silent:
        state.line = line + 1
    return True


def _blocks(state: StateCore) -> None:
    """Mark the title, make a figure of an image that stands alone, and read a fence of maths as a formula."""
    tokens = state.tokens
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and tokens[index + 1].content.endswith("{.title}"):
            token.attrSet("class", "title")
        elif token.type == "fence" and token.info.strip() in ("math", "{math}"):
            token.type, token.content = "html_block", f'<div class="math">{escape(token.content)}</div>'
        elif token.type == "fence" and token.info.strip().startswith("{="):
            token.type, token.content = "html_block", token.content if "html" in token.info else ""
        elif token.type == "paragraph_open" and (caption := _caption(tokens[index : index + 5])):
            token.tag = tokens[index + 2].tag = "figure"
            opening, closing = (Token("html_inline", "", 0, content=tag) for tag in _OPTIONAL_CAPTION)
            tokens[index + 1].children = [*(tokens[index + 1].children or ()), opening, *caption, closing]


def _caption(tokens: list[Token]) -> list[Token]:
    """The description of a paragraph's only image, unless the next paragraph is its caption."""
    shown = [child for child in tokens[1].children or () if child.content.strip() or child.type == "image"]
    if len(shown) != 1 or shown[0].type != "image":
        return []
    following = tokens[4].content if len(tokens) > 4 and tokens[3].tag == "p" else ""
    return [] if CAPTION.match(re.sub("[*_]", "", following[:60])) else shown[0].children or []


MARKDOWN: MarkdownIt = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
MARKDOWN.use(footnote_plugin).use(deflist_plugin)
MARKDOWN.inline.ruler.before("escape", "pandoc_phrase", _phrase)
MARKDOWN.block.ruler.after("fence", "unprinted_line", _unprinted_line, {"alt": ["paragraph"]})
MARKDOWN.core.ruler.push("pandoc_blocks", _blocks)
