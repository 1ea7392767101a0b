"""Find the documents to convert, and read their pages."""
