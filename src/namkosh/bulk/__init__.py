"""Bulk tagging: input is read in chunks, each is processed anywhere, and the results are written in order."""
