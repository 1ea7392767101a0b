"""The markup dialect: its writer, its parser and its spelling of TeX."""

PROMPT = "Convert this page to Markdown, with formulas and tables in LaTeX."
"""What an image-text model is asked, in training and in use, when it is to write this dialect."""
