"""What a font's name and descriptor say about the glyphs set in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dataset_builder.document import Style

_SUBSET_PREFIX = re.compile(r"^[A-Z]{6}\+")
# Families name their weight and slant in words, in a suffix, or in TeX's two-letter codes.
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi)|-Medi(?!um)|[-.,](?:Bd|BI?\b)|^(?:CM|SF|EC)(?:SS)?(?:B|SX|RB)|Lin\w+[TO][BZ]I?$"
)
_ITALIC = re.compile(
    r"(?i:ital|obli|slant)|[-.,]B?I\b|It(?:\b|\d|[A-Z])|^(?:CM|SF|EC)(?:BX|SS)?(?:TI|SL|BI|SI|I\d)|Lin\w+[TO][BZ]?I$"
)
_MONOSPACED = re.compile(r"(?i:mono(?!type)|courier|consol|menlo|typewriter)|MonL|^(?:CM|SF|EC)I?TT|^t[1x]x?tt")
_MATHS = re.compile(r"(?i:math)|^(?:CM(?:MI|B?SY)|MS[AB]M|EU[FSR][MB]|rsfs|R?MT(?:MI|SY)|r?[tp]x(?:mi|sy))|TXMI")
_EXTENSION = re.compile(r"(?i:extension)|^(?:CMEX|EUEX|MTEX|LMEX|(?:new)?[tp]xex|esint|LINE|LCIRCLE|XY)")
_TEX_SYMBOLS = re.compile(r"^(?:CMB?SY|LMMathSymbols|(?:n|new)?[tp]xb?sy\d*$|MTSY)")
_TEX_ITALIC = re.compile(r"^(?:CMMI|LMMathItalic|r?[tp]xb?mi\d*$)")

# Without a Unicode map, a glyph whose name pdfium does not know comes out as its position in TeX's encoding.
# These are the positions that cannot be a true code in such a font.
_SYMBOL_POSITIONS = str.maketrans(
    "\x01\x03\x04\x06\x07\x08\x0c\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f"
    "0123456789?abcdefghijklmnopqrstuvwxyz",
    "·∗÷±∓⊕⊙∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻′∞∈∋△▽\u0338\u200b∀∃⊥⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕∖≀√⨿∇∫⊔⊓⊑⊒§†‡",
)
_ITALIC_POSITIONS = str.maketrans(
    "\x0b\x0c\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f!\"#$%&':;=?@[]`",
    "αβδϵζηθικλμνξπρστυϕχωεϑϖϱςφ.,/⋆∂♭♯ℓ",
)


@dataclass(frozen=True, slots=True)
class Font:
    name: str
    style: Style
    maths: bool
    extension: bool
    """It holds big operators and pieces of delimiters, often filed under the codes of letters."""
    meanings: Mapping[int, int]
    """The true characters of the codes that this font misuses."""


RECOGNISED = Font("", Style.PLAIN, maths=False, extension=False, meanings={})
"""The font of all that OCR has read."""


def describe_font(name: str, italic_angle: int) -> Font:
    name = _SUBSET_PREFIX.sub("", name)
    extension = bool(_EXTENSION.search(name))
    style = Style.PLAIN
    if _BOLD.search(name):
        style |= Style.BOLD
    if _ITALIC.search(name) or abs(italic_angle) > 5:
        style |= Style.ITALIC
    if _MONOSPACED.search(name):
        style |= Style.CODE
    meanings = _SYMBOL_POSITIONS if _TEX_SYMBOLS.search(name) else _ITALIC_POSITIONS if _TEX_ITALIC.search(name) else {}
    if name.startswith("CMSY"):
        meanings = meanings | str.maketrans("<=", "ℜℑ")
    return Font(name, style, extension or bool(_MATHS.search(name)), extension, meanings)
