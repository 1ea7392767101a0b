"""What Markdown and HTML have in common as people write them. The readers and the evaluation both stand on it."""
