"""Read JATS, from NLM 2 to JATS 1.3."""

from dataset_builder.readers.jats.article import read_jats

__all__ = ["read_jats"]
