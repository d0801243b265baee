"""Building word features and fitting a CRF on them, for the `crf` kind and for every other user of a CRF."""

from collections.abc import Sequence

import numpy as np

from namkosh.architectures.crf.config import CrfConfig
from namkosh.architectures.crf.model import LinearEmissionModel, TokenFeatures
from namkosh.architectures.crf.objective import CrfObjective, DesignMatrix, minimize_objective, quantize_weights
from namkosh.components.chain import ChainTagger
from namkosh.decoding.tagset import TagSet
from namkosh.features.clusters import WordClusters
from namkosh.features.vectors import WordVectors
from namkosh.features.words import FeatureTemplate, LexiconFeatures, WordFeatures
from namkosh.training.context import TrainingContext
from namkosh.training.embeddings.vectors import load_or_train_vectors

VECTOR_NORM = 1.2
"""The length of a word vector in training. Longer vectors need smaller weights, so the L2 penalty binds them less."""
_MAX_CLUSTERED_WORDS = 30_000


def fit_crf(
    context: TrainingContext,
    config: CrfConfig,
    word_features: WordFeatures,
    token_features: Sequence[TokenFeatures] = (),
    tag_set: TagSet | None = None,
) -> ChainTagger:
    """Fit a CRF on `context.batch`.

    Args:
        context: The training data.
        config: The source of `scheme`, `vectors`, `l2`, `margin` and `iterations`.
        word_features: The features of a word alone. Several CRFs may share them.
        token_features: Features that depend on a token's sentence, such as another tagger's tags.
        tag_set: The tags to predict. By default, those of `config.scheme` for `context.labels`.
    """
    tag_set = tag_set or TagSet.from_labels(config.scheme, context.labels)
    word_hashes, word_vectors = word_features.extract_features(context.batch.words)
    vector_norm = VECTOR_NORM if config.vectors else 0.0
    token_hashes = [extractor.extract_features(context.batch) for extractor in token_features]
    design = DesignMatrix(
        context.batch, word_hashes, word_features.window_radii, word_vectors * vector_norm, token_hashes
    )
    objective = CrfObjective(design, tag_set, context.compute_allowed_tags(tag_set), config.l2, config.margin)
    parameters = minimize_objective(objective, config.iterations)
    emission_model = LinearEmissionModel(
        word_features, quantize_weights(design, parameters, vector_norm), token_features
    )
    return ChainTagger(tag_set, emission_model, parameters.transitions, parameters.boundary_transitions)


def build_word_features(context: TrainingContext, config: CrfConfig) -> WordFeatures:
    """Build the word features that `config` selects, reading or training word vectors if they are needed."""
    templates = _build_spelling_templates(config)
    lexicon_switches = {"designation": config.designations, "action_verb": config.verbs}
    lexicons = {
        name: words for name, words in context.language.lexicons.items() if lexicon_switches.get(name, config.clues)
    }
    if lexicons:
        templates.append(FeatureTemplate("clue", 0, config.window))

    vectors = None
    clusters = None
    if config.vectors or config.clusters:
        vectors = load_or_train_vectors(context, config.embedding, config.vector_file)
    if vectors and config.clusters:
        clusters = _cluster_vectors(vectors, config.clusters, context.seed)
        templates += [FeatureTemplate("cluster", index, config.window) for index in range(len(config.clusters))]
    return WordFeatures(
        templates, LexiconFeatures.from_lexicons(lexicons, context.language.suffixes), vectors, clusters
    )


def _build_spelling_templates(config: CrfConfig) -> list[FeatureTemplate]:
    """Return the templates that need only a word's characters. Neighbours see long prefixes and short suffixes."""
    adjacent_radius = min(config.window, 1)
    templates = [FeatureTemplate("bias"), FeatureTemplate("word", 0, config.window)]
    for length in range(1, config.prefixes + 1):
        templates.append(FeatureTemplate("prefix", length, adjacent_radius if length >= 3 else 0))
    for length in range(1, config.suffixes + 1):
        templates.append(FeatureTemplate("suffix", length, adjacent_radius if length <= 3 else 0))
    if config.stems:
        templates += [FeatureTemplate("stem", removed_length) for removed_length in range(config.stems + 1)]
    if config.digits:
        templates += [FeatureTemplate("shape", 0, config.window), FeatureTemplate("digits", 0, adjacent_radius)]
    if config.length:
        templates.append(FeatureTemplate("length"))
    return templates


def _cluster_vectors(vectors: WordVectors, cluster_counts: Sequence[int], seed: int) -> WordClusters:
    """Run k-means on the most frequent words' vectors, once for each of `cluster_counts`."""
    from sklearn.cluster import KMeans

    vocabulary_vectors = vectors.get_vocabulary_vectors()
    frequent_vectors = np.unique(vocabulary_vectors[:_MAX_CLUSTERED_WORDS], axis=0)
    centroids = [
        KMeans(min(count, len(frequent_vectors)), max_iter=30, random_state=seed).fit(frequent_vectors).cluster_centers_
        for count in cluster_counts
    ]
    return WordClusters.from_centroids(centroids, vocabulary_vectors)
