"""From labelled text sets to the training data of a shipped `fast` model."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from namkosh.architectures.fast.dataset import LabelledBatch
from namkosh.architectures.fast.kernels import NON_ENTITY_FLAGS
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.decoding.tagset import TagSet
from namkosh.text.batch import Batch, Tokenizer
from namkosh.training.neural.batching import expand_ranges
from recipes.standoff import LABELS, SPAN_DTYPE, SpanArray, TextSet, select_best_spans

TAG_SET = TagSet.from_labels("BIOES", sorted(LABELS))
_PASSAGE_CHARACTERS = (0, 300, 1000, 2500)
"""Consecutive lines are joined until they reach one of these lengths, since users bring paragraphs and articles."""
_MIN_OMISSION_PROBABILITY = 0.7
_UNMARKED_TAG_WEIGHT = 0.2
"""If a label that a set does not mark cost nothing there, the student would learn to give it to ordinary words."""


def join_lines(text_set: TextSet, seed: int = 0) -> TextSet:
    """Join runs of consecutive texts into passages, with a blank line between them."""
    rng = random.Random(seed)
    passages = [""]
    passage_indices = np.zeros(len(text_set.texts), np.int32)
    offsets = np.zeros(len(text_set.texts), np.int32)
    min_length = 0
    for index, text in enumerate(text_set.texts):
        if len(passages[-1]) > min_length:
            passages.append("")
            min_length = rng.choice(_PASSAGE_CHARACTERS)
        passage_indices[index] = len(passages) - 1
        offsets[index] = len(passages[-1])
        passages[-1] += f"{text}\n\n"
    spans = text_set.spans.copy()
    spans["start"] += offsets[spans["text"]]
    spans["end"] += offsets[spans["text"]]
    spans["text"] = passage_indices[spans["text"]]
    return replace(text_set, texts=passages, spans=spans)


def concatenate_sets(text_sets: Sequence[TextSet]) -> TextSet:
    """Return one set with the texts and spans of all `text_sets`, under the first one's name."""
    texts = []
    span_arrays = [np.empty(0, SPAN_DTYPE)]
    for text_set in text_sets:
        spans = text_set.spans.copy()
        spans["text"] += len(texts)
        span_arrays.append(spans)
        texts += text_set.texts
    return replace(text_sets[0], texts=texts, spans=np.concatenate(span_arrays))


def add_omitted_spans(text_set: TextSet, teacher_spans: SpanArray) -> TextSet:
    """Return `text_set` with the teacher's probable spans that overlap none of its own."""
    is_covered = [np.zeros(len(text), np.bool_) for text in text_set.texts]
    for text_index, start, end, _, _ in text_set.spans.tolist():
        is_covered[text_index][start:end] = True
    spans = select_best_spans(teacher_spans, _MIN_OMISSION_PROBABILITY)
    is_omitted = [not is_covered[text_index][start:end].any() for text_index, start, end, _, _ in spans.tolist()]
    return replace(text_set, spans=np.concatenate([text_set.spans, spans[np.array(is_omitted, np.bool_)]]))


def convert_to_corpus(text_set: TextSet, labels: tuple[str, ...]) -> Corpus:
    """Return `text_set` as a corpus that marks `labels`."""
    spans_by_text = [[] for _ in text_set.texts]
    for text_index, start, end, label, _ in text_set.spans.tolist():
        if LABELS[label] in labels:
            spans_by_text[text_index].append(Span(start, end, LABELS[label]))
    examples = tuple(Example(text, tuple(spans)) for text, spans in zip(text_set.texts, spans_by_text, strict=True))
    return Corpus(examples, labels, text_set.name)


def build_training_data(text_sets: Sequence[TextSet], repeats: Sequence[float], tokenizer: Tokenizer) -> LabelledBatch:
    """Tokenize `text_sets`, each of which is seen `repeats` times an epoch.

    Outside a set's spans, any label that the set does not mark is allowed beside `O`.
    """
    text_sets, repeats = zip(
        *sorted(zip(text_sets, repeats, strict=True), key=lambda pair: len(pair[0].marked_labels)), strict=True
    )
    combined = concatenate_sets(text_sets)
    batch = tokenizer(combined.texts)
    targets = compute_tag_probabilities(batch, combined.spans)
    partial_text_count = 0
    for text_set in text_sets:
        if text_set.marked_labels != LABELS:
            text_range = [partial_text_count, partial_text_count + len(text_set.texts)]
            rows = targets[slice(*batch.tokens.starts.searchsorted(batch.tokens.text_offsets[text_range]))]
            allowed_tags = TAG_SET.get_compatible_tags(np.zeros(1, np.int32), text_set.marked_labels)[0]
            rows[rows[:, 0] == 1, 1:] = _UNMARKED_TAG_WEIGHT * allowed_tags[1:]
            partial_text_count += len(text_set.texts)
    text_repeats = np.repeat(np.array(repeats, np.float32), [len(text_set.texts) for text_set in text_sets])
    return LabelledBatch(batch, targets, partial_text_count, text_repeats)


def compute_tag_probabilities(batch: Batch, spans: SpanArray) -> np.ndarray:
    """Return the `(n_tokens, n_tags)` marginals of `TAG_SET` that the probabilities of `spans` add up to."""
    tokens = batch.tokens
    text_offsets = tokens.text_offsets[spans["text"]]
    start_tokens = tokens.ends.searchsorted(text_offsets + spans["start"], "right")
    end_tokens = tokens.starts.searchsorted(text_offsets + spans["end"])

    # The network cannot give a span that leaves its sentence or holds a sentence terminator.
    barrier_counts = np.append(0, (batch.words.flags[tokens.word_ids] & NON_ENTITY_FLAGS != 0).cumsum())
    is_valid = (start_tokens < end_tokens) & (barrier_counts[start_tokens] == barrier_counts[end_tokens])
    is_valid &= tokens.sentence_offsets.searchsorted(start_tokens, "right") == tokens.sentence_offsets.searchsorted(
        end_tokens
    )
    spans = spans[is_valid]
    start_tokens = start_tokens[is_valid]
    lengths = end_tokens[is_valid] - start_tokens

    # Spans with different starts are scored independently, so their sum on a token can exceed 1.
    span_tokens = expand_ranges(start_tokens, lengths)
    probabilities = spans["probability"].astype(np.float64)
    totals = np.bincount(span_tokens, probabilities.repeat(lengths), batch.n_tokens)
    probabilities /= np.maximum(np.maximum.reduceat(totals[span_tokens], lengths.cumsum() - lengths), 1)

    is_first = span_tokens == start_tokens.repeat(lengths)
    is_last = span_tokens == (start_tokens + lengths - 1).repeat(lengths)
    tag_ids = np.array([[TAG_SET.tags.index(f"{prefix}-{label}") for prefix in "IEBS"] for label in LABELS])
    cells = span_tokens * len(TAG_SET) + tag_ids[spans["label"].repeat(lengths), np.where(is_first, 2, 0) + is_last]
    distinct_cells, cell_ids = np.unique(cells, return_inverse=True)
    targets = np.zeros((batch.n_tokens, len(TAG_SET)), np.float16)
    targets.reshape(-1)[distinct_cells] = np.bincount(cell_ids, probabilities.repeat(lengths))
    targets[:, 0] = np.maximum(1 - np.bincount(span_tokens, probabilities.repeat(lengths), batch.n_tokens), 0)
    return targets
