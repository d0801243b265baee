"""Resolution of relative and partial dates against the date of their text. docs/dates.md describes the rules."""
