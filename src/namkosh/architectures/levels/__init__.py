"""The `levels` kind: a cascade of one CRF for each level of tags. It has no component of its own."""
