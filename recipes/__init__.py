"""Scripts that build the bundled data. Run one from the repository root, as in `python -m recipes.kb`."""
