"""Word vectors: trained on raw text, or read from a user's file."""
