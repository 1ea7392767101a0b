"""Read a page that has no usable text layer with Tesseract, so that a source can be aligned to it."""
