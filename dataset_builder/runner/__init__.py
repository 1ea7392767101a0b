"""Decide what has to be built, and build each paper into a folder of its own."""
