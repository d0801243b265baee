"""The tagger for networks without a CRF layer."""

import numpy as np

from namkosh.components.chain import ChainTagger, EmissionModel
from namkosh.decoding.tagset import TagSet


def build_softmax_tagger(tag_set: TagSet, emission_model: EmissionModel) -> ChainTagger:
    """Return a tagger whose transition scores are zero, so that only the scheme's constraints apply in decoding."""
    transitions = np.zeros((len(tag_set), len(tag_set)), np.float32)
    boundary_transitions = np.zeros((2, len(tag_set)), np.float32)
    return ChainTagger(tag_set, emission_model, transitions, boundary_transitions)
