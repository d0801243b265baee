"""The `crf` kind: a linear-chain CRF, and the part-of-speech tagger and stacking that other kinds build on it."""
