"""Inference over a linear chain of tags: Viterbi decoding and forward-backward."""
