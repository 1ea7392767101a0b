"""Read Markdown as people write it, and `.mmd` files in the dialect of the labels."""

from dataset_builder.readers.markdown.commonmark import read_markdown
from dataset_builder.readers.markdown.mmd import read_mmd

__all__ = ["read_markdown", "read_mmd"]
