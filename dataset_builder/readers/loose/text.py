"""Turn a source's bytes into text."""

import codecs
import re

from dataset_builder.errors import PaperError

_LINE_BREAK = re.compile("\r\n?")


def decoded(data: bytes, name: str, declared: str | None = None) -> str:
    """UTF-8, unless a byte order mark or the file itself says otherwise. An encoding is never guessed."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if marked else "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else declared or "utf-8"
    try:
        text = data.decode(encoding)
    except ValueError, LookupError:
        raise PaperError("unreadable_source", f"{name} is not {encoding!r} text. Save it as UTF-8.") from None
    if "\0" in text:
        raise PaperError("unreadable_source", f"{name} is not text. Save it as UTF-8.")
    if not text.strip():
        raise PaperError("empty_source", f"{name} is empty.")
    return _LINE_BREAK.sub("\n", text)
