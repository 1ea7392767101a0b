"""Parse DocTags into nested elements. Output that was cut short or badly nested keeps all its text.

docling-core's parser is not used, because it empties a block that is not closed, which is the part to save of a
failed page, and takes everything between `<` and `>` in code or a formula for a tag.
"""

import re
from dataclasses import dataclass, field

LISTS = ("ordered_list", "unordered_list")
PICTURES = ("picture", "chart")
TABLES = ("otsl", "document_index")
GROUPS = ("doctag", "group", "form", "key_value_region", "references")
_LEAVES = (
    *("text", "paragraph", "title", "caption", "footnote", "formula", "code", "list_item", "smiles", "page_header"),
    *("page_footer", "checkbox_selected", "checkbox_unselected"),
    *(f"section_header_level_{level}" for level in range(1, 7)),
)
_NAMES = "|".join((*LISTS, *PICTURES, *TABLES, *GROUPS, *_LEAVES, "inline"))
_TOKEN = re.compile(
    rf"<(?P<closes>/?)(?P<name>{_NAMES})>|<loc_(?P<place>\d{{1,4}})>|(?P<gap></?(?:key|value|link)_\d+>|<page_break>)"
)
_CUT_TAG = re.compile(r"</[a-z_0-9]*$|<(?:loc_?\d*)?$")
_GRID = 500
_DEEPEST = 32

Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Element:
    name: str
    content: list[Element | str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    closed: bool = False

    @property
    def text(self) -> str:
        """Without that of the elements inside it."""
        return "".join(part for part in self.content if isinstance(part, str))

    @property
    def children(self) -> list[Element]:
        return [part for part in self.content if isinstance(part, Element)]

    @property
    def box(self) -> Box | None:
        """Left, top, right and bottom as shares of the page, if they enclose anything."""
        if len(self.places) < 4:
            return None
        left, top, right, bottom = (min(place, _GRID) / _GRID for place in self.places[:4])
        return (left, top, right, bottom) if left < right and top < bottom else None


def parse_doctags(text: str) -> Element:
    text = _CUT_TAG.sub("", text)
    stack = [Element("doctag")]
    position = 0
    for token in _TOKEN.finditer(text):
        stack[-1].content.append(text[position : token.start()])
        position = token.end()
        if token["gap"]:
            stack[-1].content.append(" ")
        elif token["place"]:
            stack[-1].places.append(int(token["place"]))
        elif not token["closes"]:
            _open(stack, Element(token["name"]))
        elif depth := max((at for at, element in enumerate(stack) if element.name == token["name"]), default=0):
            stack[depth].closed = True
            del stack[depth:]
    stack[-1].content.append(text[position:])
    return stack[0]


def _open(stack: list[Element], element: Element) -> None:
    while len(stack) > _DEEPEST or not _can_hold(stack[-1].name, element.name):
        stack.pop()
    stack[-1].content.append(element)
    stack.append(element)


def _can_hold(outer: str, inner: str) -> bool:
    if outer in (*TABLES, *PICTURES, "code"):
        return inner in ("caption", "footnote") or (outer in PICTURES and inner in ("otsl", "smiles"))
    if outer == "list_item":
        return inner in (*LISTS, "inline")
    if outer == "inline":
        return inner in ("text", "formula", "code")
    return outer not in _LEAVES
