"""Helpers for sequences of runs, shared by the readers, the aligner and the writer."""

from collections.abc import Iterable

from dataset_builder.document import Inline, Inlines, Math, Text

# Soft hyphen, zero-width space, word joiner, byte order mark. ZWJ and ZWNJ stay: they change how a word is spelled.
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"


def tidy(inlines: Iterable[Inline]) -> Inlines:
    """Collapse white space across runs, trim both ends, and merge neighbours that agree in every field."""
    runs: list[Inline] = []
    after_space = True
    for run in inlines:
        if not isinstance(run, Text):
            runs.append(run)
            after_space = False
            continue
        text = _collapse(run.text)
        if after_space:
            text = text.removeprefix(" ")
        if not text:
            continue
        after_space = text[-1] == " "
        last = runs[-1] if runs else None
        if isinstance(last, Text) and (last.style, last.generated, last.note) == (run.style, run.generated, run.note):
            runs[-1] = _reworded(last, last.text + text)
        else:
            runs.append(_reworded(run, text))
    if after_space and runs and isinstance(last := runs.pop(), Text) and last.text != " ":
        runs.append(_reworded(last, last.text[:-1]))
    return tuple(runs)


def plain_text(inlines: Iterable[Inline]) -> str:
    """The characters that the runs print. A formula gives its `visible` text."""
    return "".join(
        run.text if isinstance(run, Text) else run.visible if isinstance(run, Math) else "" for run in inlines
    )


def without_invisibles(text: str) -> str:
    """Drop the characters that only steer line breaking."""
    if not text.isascii():
        for character in _INVISIBLE:
            text = text.replace(character, "")
    return text


def _collapse(text: str) -> str:
    text = without_invisibles(text)
    words = " ".join(text.split())
    if not words:
        return " " if text else ""
    return f"{' ' if text[0].isspace() else ''}{words}{' ' if text[-1].isspace() else ''}"


def _reworded(run: Text, text: str) -> Text:
    return run if text == run.text else Text(text, run.style, run.generated, run.note)
