"""Training a part-of-speech CRF, whose tags are features of other CRFs."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.context_features import POS_TAGGER_NAME, ContextFeatures
from namkosh.architectures.crf.fitting import build_word_features, fit_crf
from namkosh.architectures.crf.noun_chunks import map_word_classes
from namkosh.architectures.crf.pos_corpus import FORMAT_HINT, TaggedSentence, read_pos_corpus
from namkosh.architectures.crf.pos_tagger import find_pos_tagger
from namkosh.components.chain import ChainTagger
from namkosh.components.serialization import SavedModel
from namkosh.core.annotation import Corpus, Example, Span
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError
from namkosh.io.model_directory import MANIFEST_FILENAME
from namkosh.languages import Language
from namkosh.text.batch import Tokenizer
from namkosh.training.context import TrainingContext
from namkosh.training.data_splits import split_train_dev

logger = logging.getLogger(__name__)

MAX_POS_TAGS = 200
_POS_CONFIG = CrfConfig(vectors=False, clusters=(), window=1, margin=0, l2=0.5, iterations=60)


def build_pos_features(
    context: TrainingContext, source: Path, feature_names: Sequence[str] = (POS_TAGGER_NAME,)
) -> ContextFeatures:
    """Build features from a part-of-speech tagger.

    Args:
        context: The source of the language and seed.
        source: A tagged file or a directory of them to train on, or a model whose tagger is reused.
        feature_names: Any of `pos`, `chunk` and `verb`.
    """
    if (source / MANIFEST_FILENAME).is_file():
        tagger = find_pos_tagger(SavedModel.load(source), source)
    else:
        tagger = train_pos_tagger(source, context.language, context.seed)
    return ContextFeatures(feature_names, {POS_TAGGER_NAME: tagger}, map_word_classes(tagger.labels))


def train_pos_tagger(source: Path, language: Language, seed: int) -> ChainTagger:
    """Train a CRF on the corpus at `source`. It predicts a span of one token for each token."""
    sentences = read_pos_corpus(source)
    tag_count = len({tag for sentence in sentences for _, tag in sentence})
    if not 2 <= tag_count <= MAX_POS_TAGS:
        cause = f"the corpus has {tag_count:,} parts of speech, and a tagger needs 2 to {MAX_POS_TAGS}"
        raise NamkoshError(source, cause, FORMAT_HINT)
    corpus = Corpus.from_examples(_convert_to_examples(sentences, Tokenizer(language)), str(source))
    context = TrainingContext(*split_train_dev([corpus], None, seed), language, seed=seed)
    tag_set = TagSet("BIOES", ["O", *(f"S-{label}" for label in corpus.labels)])
    tagger = fit_crf(context, _POS_CONFIG, build_word_features(context, _POS_CONFIG), tag_set=tag_set)
    logger.info("Parts of speech: %.1f%% right on a held-out tenth of %s", 100 * context.compute_dev_f1(tagger), source)
    return tagger


def _convert_to_examples(sentences: Sequence[TaggedSentence], tokenizer: Tokenizer) -> Iterator[Example]:
    """Tokenize `sentences`, and give each token the tag of the corpus's word that it starts in."""
    texts = [" ".join(word for word, _ in sentence) for sentence in sentences]
    batch = tokenizer(texts, np.ones(len(texts), np.bool_))
    tokens = batch.tokens
    text_offsets = tokens.text_offsets[batch.get_text_ids(np.arange(batch.n_tokens, dtype=np.int32))]
    token_ranges = list(
        zip((tokens.starts - text_offsets).tolist(), (tokens.ends - text_offsets).tolist(), strict=True)
    )
    for text_id, ranges in zip(tokens.sentence_text_ids.tolist(), batch.group_by_sentence(token_ranges), strict=True):
        words, tags = zip(*sentences[text_id], strict=True)
        word_ends = list(accumulate(len(word) + 1 for word in words))
        spans = tuple(Span(start, end, tags[bisect_right(word_ends, start)]) for start, end in ranges)
        yield Example(texts[text_id], spans, tuple(ranges))
