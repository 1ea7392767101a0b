"""Place a document on its printed pages, and verify each page."""
