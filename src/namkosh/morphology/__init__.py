"""Name morphology: case suffixes, and the subtypes that a name's own words indicate."""
