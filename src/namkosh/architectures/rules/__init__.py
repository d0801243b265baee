"""The `rules` kind: editable dictionaries of the words in and around names."""
