"""Read the Markdown of any converter into the document tree."""
