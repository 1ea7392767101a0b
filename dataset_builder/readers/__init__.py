"""Readers turn a source file into a `Document`."""
