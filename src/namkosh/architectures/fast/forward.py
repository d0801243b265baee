"""The kernel that runs all the stages of the `fast` network over a batch. See `model.py`."""

from typing import NamedTuple

from namkosh.architectures.fast.kernels import CandidateArrays, EncodingScratch, FastTokenLayers, encode_candidates
from namkosh.architectures.fast.projection import (
    FastWordLayers,
    FastWordProjections,
    ProjectionScratch,
    project_rare_words,
)
from namkosh.architectures.fast.refinement import RefinementLayers, RefinementScratch, find_neighbor, score_candidates
from namkosh.core.array_types import Float32Array, HashArray, Int32Array
from namkosh.features.sparse_layers import NO_ROW
from namkosh.kernels.jit import inline_kernel, kernel
from namkosh.text.batch import TokenArrays
from namkosh.text.normalization import WordArrays

_BLOCK_TOKENS = 1024
"""Texts go through the network in blocks of about this size, so that their hidden vectors stay in the cache."""


class FastLayers(NamedTuple):
    """Everything that the kernel reads from a model."""

    common_index: HashArray
    """A hash index of the words whose projections are precomputed."""
    word: FastWordLayers
    token: FastTokenLayers
    refinement: RefinementLayers


class FastScratch(NamedTuple):
    """The working memory of all the stages, and the outputs `candidates.tokens`, `scores` and `run_offsets`."""

    projection: ProjectionScratch
    projections: FastWordProjections
    encoding: EncodingScratch
    candidates: CandidateArrays
    refinement: RefinementScratch
    scores: Float32Array
    """`(n_candidates, padded n_tags)`"""
    run_offsets: Int32Array
    """`(n_candidates + 1,)` as in `CandidateEmissions`."""


@inline_kernel
def _find_block_end(tokens: TokenArrays, first_sentence: int) -> int:
    """Return the sentence after the block that starts at `first_sentence`. A block has whole texts, for pooling."""
    text_ids = tokens.sentence_text_ids
    token_limit = tokens.sentence_offsets[first_sentence] + _BLOCK_TOKENS
    sentence = first_sentence + 1
    while sentence < len(text_ids) and (
        tokens.sentence_offsets[sentence] < token_limit or text_ids[sentence] == text_ids[sentence - 1]
    ):
        sentence += 1
    return sentence


@kernel
def run_network(
    tokens: TokenArrays, words: WordArrays, layers: FastLayers, rare_code_points: Int32Array, scratch: FastScratch
) -> tuple[int, int]:
    """Fill the outputs in `scratch`, and return the number of candidates and of runs of adjacent candidates.

    `rare_code_points` is working memory of the length of `words.code_points`.
    """
    project_rare_words(
        words, layers.common_index, layers.word, rare_code_points, scratch.projection, scratch.projections
    )
    candidate_tokens, sentences, hidden = scratch.candidates
    count = run_count = first_sentence = 0
    while first_sentence < len(tokens.sentence_text_ids):
        end_sentence = _find_block_end(tokens, first_sentence)
        block = CandidateArrays(candidate_tokens[count:], sentences, hidden)
        sentence_range = first_sentence, end_sentence
        block_count = encode_candidates(
            scratch.projections, words.flags, tokens, sentence_range, layers.token, scratch.encoding, block
        )
        block = CandidateArrays(block.tokens[:block_count], sentences[:block_count], hidden[:block_count])
        score_candidates(block, tokens, words, layers.refinement, scratch.refinement, scratch.scores[count:])
        for row in range(block_count):
            if find_neighbor(block, row, -1) == NO_ROW:
                scratch.run_offsets[run_count] = count + row
                run_count += 1
        count += block_count
        first_sentence = end_sentence
    scratch.run_offsets[run_count] = count
    return count, run_count
