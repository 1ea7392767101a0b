"""Decoder steps that are cheap: a few tokens of each page at once, without padding, over a preallocated cache."""
