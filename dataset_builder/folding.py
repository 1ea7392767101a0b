"""Fold text to the keys by which source and print are compared. Labels never see a key."""

import unicodedata

from dataset_builder.writing_systems import TATWEEL, is_shaped

UNKNOWN = "\ufffd"
"""The key of a glyph whose font does not say which character it is."""

SPACING_ACCENTS = dict(
    zip("`´ˆ^˜~¯ˉ˘˙¨˚˝ˇ¸˛ˊˋ", "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c"
        "\u0327\u0328\u0301\u0300", strict=True)
)  # fmt: skip
"""Accents that TeX sets as glyphs of their own, with the combining mark of each."""

_ALIKE = {
    "-": "‐‑‒–—―−⁃˗",
    "'": "‘’‚‛′ʹʼʻ`´",
    "''": '"“”„‟″ʺ',
    ".": "·⋅∙•",
    "...": "⋯⋮⋱",
    "*": "∗⁎⋆★",
    "~": "∼˜",
    "^": "ˆ",
    "|": "∣",
    "||": "‖∥",
    "/": "∕⁄",
    "\\": "∖",
    ":": "∶",
    "<": "⟨〈〈‹",
    ">": "⟩〉〉›",
    "<<": "≪«",
    ">>": "≫»",
    "≤": "⩽≦",
    "≥": "⩾≧",
    "°": "◦∘º˚○",
    "δ": "∆",
    "i": "ı",
    "j": "ȷ\uf6be",
    "∅": "⌀",
    "▷": "⊳▹",
    "◁": "⊲◃",
    "□": "◻☐∎■◼",
    # TeX builds these from two glyphs.
    ":=": "≔",
    "~=": "≅",
    "-→": "⟶",
    "←-": "⟵",
    "=⇒": "⟹",
    "⇐=": "⟸",
    "⇐⇒": "⟺",
    "←→": "⟷",
    "": "¯ˉ˘˙¨˝ˇ¸˛‾" + TATWEEL,
}
_SPELLED = {variant: key for key, variants in _ALIKE.items() for variant in variants}


def is_unmapped(character: str) -> bool:
    return character == UNKNOWN or unicodedata.category(character) in ("Cc", "Co", "Cn", "Cs")


class _Keys(dict[int, str]):
    """A `str.translate` table that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in _SPELLED:
            key = _SPELLED[character]
        elif character.isspace() or unicodedata.category(character) == "Cf":
            key = ""
        elif character in "¼½¾":
            key = character  # symbol fonts reuse these codes, and one glyph must stay one key to be recoded
        elif is_unmapped(character):
            key = UNKNOWN
        elif is_shaped(character):
            key = "".join(unicodedata.normalize("NFKC", character).split())  # here a mark makes another word
        else:
            parts = unicodedata.normalize("NFKD", character).casefold()
            key = "".join(_SPELLED.get(c, c) for c in parts if not unicodedata.combining(c) and not c.isspace())
        self[code] = key
        return key


KEYS = _Keys()


def fold(text: str) -> str:
    """Drop white space, accents and case, and give look-alike characters one spelling."""
    if text.isascii() and text.isprintable():
        return text.lower().replace(" ", "").replace("`", "'").replace('"', "''")  # the same, five times as fast
    return text.translate(KEYS)
