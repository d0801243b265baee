"""Word features. Training and tagging call the same extractors, once for each distinct word of a batch."""
