"""Counting of the referents that a collection of documents names, and the report on them."""
