"""The recipe of the bundled knowledge base."""
