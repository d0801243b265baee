"""Matching listed words and phrases in a batch: exactly, with a case suffix, or by transliteration."""
