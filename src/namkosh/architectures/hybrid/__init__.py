"""The `hybrid` kind: a cascade of a learned tagger, rules and a gazetteer. It has no component of its own."""
