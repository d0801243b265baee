"""Coreference of names within one text, which gives `Entity.canonical`."""
