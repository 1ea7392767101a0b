"""Find the title, the abstract, the references and the captions in a format that does not mark them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from dataset_builder.document import (
    Block,
    Float,
    FloatKind,
    Footnote,
    Heading,
    Listing,
    ListItem,
    Paragraph,
    Part,
    Picture,
    Style,
    Table,
    Text,
)
from dataset_builder.folding import fold
from dataset_builder.markup.inlines import plain_text, tidy

ABSTRACT_LEVEL = 6
BIBLIOGRAPHY_TITLE = re.compile(
    r"(?:[\divx]{1,4}\.?|notesand|список)?"
    r"(?:references|referencias|referenzen|bibliogra\w{2,5}|literatur[ae]?|workscited|литератур[аы]"
    r"|参考文献|(?:ال)?(?:مراجع|مصادر)|संदर्भ|सन्दर्भ|हवाले)"
    r"(?:andnotes|cited|citada|verzeichnis|bibliograficas)?[.:]?"
)
"""As a key."""
_ABSTRACT_TITLE = re.compile(r"(?:abstract|resum(?:e|en|o)|zusammenfassung|аннотация|摘要)[.:]?")
_LABEL = r"([^\W\d]{1,12})\.?\s*[A-Z]?(?:\d+(?:\.\d+)*[a-z]?|(?<=\s)[IVX]+)"
CAPTION = re.compile(rf"{_LABEL}(?:\s*[:|—–：]|\.(?!\d)|\s+-\s|$)")
_BARE_CAPTION = re.compile(r"(?:[Tt]able)?: +")
"""Pandoc's, whose label the typesetter supplies."""
_FIGURE_WORDS = ("fig", "abb", "рис", "图", "圖")
_TABLE_WORDS = ("tab", "таб", "表")
_KINDS = {Picture: FloatKind.FIGURE, Table: FloatKind.TABLE, Listing: FloatKind.LISTING}


def with_roles(blocks: Sequence[Block]) -> tuple[Block, ...]:
    return tuple(_in_parts(_with_captions(list(blocks))))


def title_of(blocks: Sequence[Block]) -> str | None:
    content = next((block.content for block in blocks if isinstance(block, Heading) and block.level == 1), ())
    words = (run for run in content if not (isinstance(run, Text) and run.generated and run.style & Style.RAISED))
    return plain_text(tidy(words)) or None


def _is_labelled(block: Block) -> bool:
    """Whether a paragraph opens as a caption does, with `Figure 2:` and not `Figure 2 shows`."""
    if not isinstance(block, Paragraph) or not block.content:
        return False
    lead = block.content[0]
    bold = isinstance(lead, Text) and lead.style & Style.BOLD and re.match(_LABEL, lead.text)
    return bool(bold or CAPTION.match(plain_text(block.content[:6])))


def _with_captions(blocks: list[Block]) -> list[Block]:
    """Make a float of each caption and the picture, table or listing beside it."""
    serials = count(1 + max((block.floating.serial for block in blocks if block.floating), default=0))
    for index, block in enumerate(blocks):
        if block.floating or not isinstance(block, Paragraph):
            continue
        lead = block.content[0] if block.content else None
        bare = _BARE_CAPTION.match(lead.text) if isinstance(lead, Text) else None
        if not (bare or block.caption or _is_labelled(block)):
            continue
        word = "table" if bare or block.caption else plain_text(block.content[:3]).casefold()
        kinds = (Table,) if word.startswith(_TABLE_WORDS) else (Picture,) if word.startswith(_FIGURE_WORDS) else _KINDS
        beside = (at for at in (index - 1, index + 1) if 0 <= at < len(blocks) and not blocks[at].floating)
        at = next((at for at in beside if type(blocks[at]) in kinds), None)
        if at is None:
            if word.startswith(_FIGURE_WORDS):
                blocks[index] = replace(block, caption=True, floating=Float(FloatKind.FIGURE, next(serials)))
            continue
        if isinstance(blocks[at], Listing) and not word.startswith(("listing", "algorithm")):
            continue
        floating = Float(_KINDS[type(blocks[at])], next(serials))
        content = block.content
        if bare and isinstance(lead, Text):
            content = tidy((replace(lead, text=lead.text[bare.end() :]), *content[1:]))
        first = min(at, index)
        blocks[first : first + 2] = (
            replace(blocks[at], floating=floating),
            Paragraph(content, caption=True, part=block.part, floating=floating),
        )
    return blocks


def _in_parts(blocks: list[Block]) -> Iterator[Block]:
    part, level = Part.BODY, 0
    for block in blocks:
        if isinstance(block, Heading) and not block.floating:
            key = fold(plain_text(block.content))
            if _ABSTRACT_TITLE.fullmatch(key):
                # A source that marks its abstract also says where that ends.
                part = Part.BODY if block.part is Part.FRONT else Part.FRONT
                block = replace(block, level=ABSTRACT_LEVEL)
            elif BIBLIOGRAPHY_TITLE.fullmatch(key):
                part, level = Part.REFERENCES, block.level
            elif part is not Part.REFERENCES or block.level <= level:
                part = Part.BODY
            if block.level == 1:
                block = replace(block, part=Part.FRONT)
        if block.part is Part.BODY and not block.floating and not isinstance(block, Footnote):
            block = replace(block, part=part)
        yield _as_reference(block) if block.part is Part.REFERENCES else block


def _as_reference(block: Block) -> Block:
    if isinstance(block, ListItem) and block.marker != "*":
        return ListItem("*", (Text(f"{block.marker} ", generated=True), *block.content), part=block.part)
    return ListItem("*", block.content, part=block.part) if isinstance(block, Paragraph) and not block.depth else block
