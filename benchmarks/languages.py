"""What a language directory is worth on Tamil, and the scores of the bundled Bodo model."""

import namkosh
from benchmarks.accuracy import format_percent
from benchmarks.speed import BenchmarkContext, TableRows
from benchmarks.timing import REPOSITORY_ROOT
from namkosh.evaluation import Scores
from recipes.standoff import CORE_LABELS
from recipes.student import concatenate_sets, convert_to_corpus

TAMIL_DIRECTORY = REPOSITORY_ROOT / "examples" / "languages" / "ta"
FOLD_COUNT = 5


def measure_tamil(context: BenchmarkContext) -> TableRows:
    """Cross-validate the default `crf` on `ta-multiner`, without tables and with them."""
    path = context.sources.data_directory / "corpora/ta-multiner/ta.conll.gz"
    yield "`--lang`", *(f"Fold {number}" for number in range(1, FOLD_COUNT + 1)), "Mean"
    for name, lang in (("xx", "xx"), ("ta", TAMIL_DIRECTORY)):
        f1s = [scores.strict.f1 for scores in namkosh.cross_validate("crf", path, lang=lang, n_folds=FOLD_COUNT)]
        yield f"`{name}`", *map(format_percent, [*f1s, sum(f1s) / FOLD_COUNT])


def measure_bodo(context: BenchmarkContext) -> TableRows:
    """Score `brx` and `hi` on the model-labelled dev passages, and on the proper nouns of `pos/brx-news`."""
    corpus = convert_to_corpus(concatenate_sets(context.sources.read_labelled_dev_sets("brx")), CORE_LABELS)
    sentences = context.sources.read_bodo_pos_sentences()
    labels = ("PER", "LOC", "ORG")
    yield "Model", "Dev F1", *labels, "Proper nouns in a name", "Words in names that are proper nouns"
    for name in ("brx", "hi"):
        model = namkosh.load(name, amounts=False, labels=labels)
        f1s = _format_f1s(namkosh.evaluate(corpus, model=model), labels)
        yield f"`{name}`", *f1s, *map(format_percent, score_proper_nouns(model, sentences))


def score_proper_nouns(model: namkosh.Model, sentences: list[list[tuple[str, str]]]) -> tuple[float, float]:
    """Return the recall and precision with which the entities of `model` overlap the words tagged `N_NNP`."""
    texts = [" ".join(word for word, _ in sentence) for sentence in sentences]
    proper_count = covered_count = covered_proper_count = 0
    for sentence, entities in zip(sentences, model.tag_many(texts), strict=True):
        start = 0
        for word, tag in sentence:
            end = start + len(word)
            is_covered = any(entity.start < end and start < entity.end for entity in entities)
            proper_count += tag == "N_NNP"
            covered_count += is_covered
            covered_proper_count += is_covered and tag == "N_NNP"
            start = end + 1
    return covered_proper_count / proper_count, covered_proper_count / covered_count


def _format_f1s(scores: Scores, labels: tuple[str, ...]) -> list[str]:
    return [format_percent(f1) for f1 in (scores.strict.f1, *(scores.strict.labels[label].f1 for label in labels))]
