"""The block of YAML, or pandoc's lines that start with `%`, at the head of a file."""

import re

import yaml

from dataset_builder.errors import PaperError

MAX_FRONT_MATTER = 100_000
"""In characters."""

_YAML = re.compile(r"\s*+---[ \t]*+\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*+$", re.DOTALL | re.MULTILINE)
_PERCENT_LINES = re.compile(r"(?:%.*\n(?: +\S.*\n)*){1,3}")

Fields = dict[str, object]


def split_front_matter(text: str, name: str) -> tuple[Fields, str]:
    if lines := _PERCENT_LINES.match(text):
        values = re.split(r"^%", lines[0], flags=re.MULTILINE)[1:]
        return dict(zip(("title", "author", "date"), values, strict=False)), text[lines.end() :]
    if not (block := _YAML.match(text)):
        return {}, text
    if len(block[1]) > MAX_FRONT_MATTER:
        raise PaperError("too_large", f"{name}: its front matter is over {MAX_FRONT_MATTER:,} characters long")
    try:
        # This loader makes nothing but strings, lists and mappings.
        fields = yaml.load(block[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = getattr(error, "problem", None) or "it cannot be parsed"
        raise PaperError("unreadable_source", f"{name}: its front matter is not valid YAML: {cause}") from error
    # Text between two rules is no front matter.
    return (fields, text[block.end() :]) if isinstance(fields, dict) else ({}, text)


def title_block(fields: Fields) -> str:
    """The Markdown of what a template prints from the fields."""
    parts = []
    if title := " ".join(_text(fields.get("title")).split()):
        parts.append(f"# {title} {{.title}}")
    printed = (
        ("subtitle", _text(fields.get("subtitle"))),
        ("author", _text(fields.get("author") or fields.get("authors"))),
        ("author", _text(fields.get("date"))),
        ("abstract", (abstract := _text(fields.get("abstract"))) and f"###### Abstract\n\n{abstract}"),
    )
    parts += (f'<div class="{role}">\n\n{text.strip()}\n\n</div>' for role, text in printed if text.strip())
    return "".join(f"{part}\n\n" for part in parts)


def _text(value: object) -> str:
    """A string, or a list of names."""
    items = value[:1000] if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return "\n\n".join(dict.fromkeys(name for name in names if isinstance(name, str)))
