"""The `gazetteer` kind, and the name lists that users add to any model."""
