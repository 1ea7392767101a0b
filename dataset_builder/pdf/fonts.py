"""What a font's name and descriptor say about the glyphs set in it."""

from __future__ import annotations

import re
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


@dataclass(frozen=True, slots=True)
class Font:
    name: str
    style: Style
    maths: bool
    extension: bool
    """It holds big operators and pieces of delimiters, often filed under the codes of letters."""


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
    return Font(name, style, extension or bool(_MATHS.search(name)), extension)
