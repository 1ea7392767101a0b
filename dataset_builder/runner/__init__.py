"""Decide what has to be built, and build it in processes that may hang or die."""
