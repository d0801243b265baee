"""The top-level functions that the commands call: `tag_files`, `train` and `evaluate`."""
