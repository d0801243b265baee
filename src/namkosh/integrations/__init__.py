"""Adapters for other tools. Each module needs only its own library."""
