"""Find the papers among the user's files, and the PDF of each."""
