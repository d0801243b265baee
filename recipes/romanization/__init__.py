"""The recipe of the bundled romanizer."""
