"""The data and options that every trainer receives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from namkosh.components.base import Tagger
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.core.array_types import BoolArray, Int32Array
from namkosh.corpus import read_examples
from namkosh.decoding.tagset import TagSet
from namkosh.evaluation import compute_strict_f1
from namkosh.languages import Language
from namkosh.text.batch import Batch, Tokenizer, iter_batches
from namkosh.text.spans import align_gold_spans, convert_to_example_spans, tokenize_examples


@dataclass(frozen=True)
class TrainingContext:
    """The inputs of one training run, other than the kind's config.

    Attributes:
        corpora: The training corpora. Each records which labels it annotates.
        dev: Held-out data, for early stopping and model selection.
        language: The language table.
        raw_paths: Files of unlabelled text, from `--raw`.
        seed: The seed of every random choice.
        checkpoint_directory: Where a long run may keep the state that it needs to resume. It is removed once the
            model is saved.
        label_mapping: The renames of `--map`. The corpora already have them, and a teacher's labels need them too.
    """

    corpora: tuple[Corpus, ...]
    dev: Corpus
    language: Language
    raw_paths: tuple[Path, ...] = ()
    seed: int = 0
    checkpoint_directory: Path | None = None
    label_mapping: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        """The examples of all training corpora, in order."""
        return tuple(chain.from_iterable(corpus.examples for corpus in self.corpora))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The sorted labels of all training corpora."""
        return tuple(sorted({label for corpus in self.corpora for label in corpus.labels}))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.language)

    @cached_property
    def batch(self) -> Batch:
        """All training examples, tokenized as one batch."""
        return tokenize_examples(self.examples, self.tokenizer)

    def encode_gold_tags(self, tag_set: TagSet) -> Int32Array:
        """Return the gold tag id of each token of `batch`. Shape: `(n_tokens,)`."""
        return tag_set.encode_spans(align_gold_spans(self.examples, self.batch, tag_set.labels), self.batch.n_tokens)

    def compute_allowed_tags(self, tag_set: TagSet) -> BoolArray:
        """Return which tags agree with the gold annotation of `batch`. Shape: `(n_tokens, n_tags)`.

        A token outside every span may also have any label that its corpus does not annotate.
        """
        example_ends = np.cumsum([len(corpus.examples) for corpus in self.corpora])
        tokens = self.batch.tokens
        token_ends = tokens.starts.searchsorted(tokens.text_offsets[example_ends[:-1]])
        tags_by_corpus = np.split(self.encode_gold_tags(tag_set), token_ends)
        return np.concatenate(
            [
                tag_set.get_compatible_tags(gold_tags, corpus.labels)
                for gold_tags, corpus in zip(tags_by_corpus, self.corpora, strict=True)
            ]
        )

    def iter_raw_batches(self) -> Iterator[Batch]:
        """Read and tokenize `raw_paths`. Each call reads the files again."""
        texts = (example.text for path in self.raw_paths for example in read_examples(path))
        return map(self.tokenizer, iter_batches(texts, len))

    def predict_spans(self, tagger: Tagger, examples: Sequence[Example]) -> list[tuple[Span, ...]]:
        """Return the spans that `tagger` predicts for each of `examples`."""
        predictions = []
        for batch_examples in iter_batches(examples, lambda example: len(example.text)):
            batch = tokenize_examples(batch_examples, self.tokenizer)
            predictions += convert_to_example_spans(batch_examples, batch, tagger.predict_spans(batch), tagger.labels)
        return predictions

    def compute_dev_f1(self, tagger: Tagger) -> float:
        """Return the strict F1 of `tagger` on `dev`, over the labels that `dev` annotates."""
        predictions = [
            [span for span in spans if span.label in self.dev.labels]
            for spans in self.predict_spans(tagger, self.dev.examples)
        ]
        return compute_strict_f1(self.dev.examples, predictions)
