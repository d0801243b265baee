"""The `hmm` kind: a name-class hidden Markov model with back-off."""
