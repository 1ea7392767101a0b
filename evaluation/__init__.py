"""Score a converter's output against references, by text, maths and tables."""
