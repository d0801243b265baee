"""The stages that turn a tagger's spans and the grammar's matches into entities."""
