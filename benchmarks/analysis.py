"""The tables of docs/benchmarks/analysis.md.

python -m benchmarks.analysis --data DIR --work DIR [TABLE ...]
"""

from collections import Counter
from typing import NamedTuple

from benchmarks.tables import Directories, TableRows, print_tables
from namkosh import analysis
from namkosh.analysis.clauses import BUNDLED_PARSERS
from namkosh.components.serialization import SavedModel
from namkosh.core.annotation import Example
from namkosh.corpus.tagged import join_words
from namkosh.text.batch import Tokenizer
from namkosh.text.spans import convert_to_example_spans, tokenize_examples

UNIVERSAL_TAGS = {"NVB": "NOUN", "J_NOUN": "NOUN", "J_POSS": "PRON", "NNP_TITLE": "NOUN"}
"""The Universal tag that each of the bundled tagger's other tags is scored as."""
WORD_CLASSES = {"NOUN": "noun", "PROPN": "name", "PRON": "pronoun", "ADJ": "adjective", "VERB": "verb", "AUX": "verb"}
"""The distinctions that the phrase patterns depend on."""


class TreebankSentence(NamedTuple):
    """A sentence as its words joined by spaces, with the range, Universal tag and dependency relation of each."""

    text: str
    ranges: tuple[tuple[int, int], ...]
    tags: list[str]
    relations: list[str]

    def contains_relation(self, phrase: analysis.Phrase, relation: str) -> bool:
        starts = (start for (start, _), name in zip(self.ranges, self.relations, strict=True) if name == relation)
        return any(phrase.start <= start < phrase.end for start in starts)


def read_treebank(directories: Directories) -> list[TreebankSentence]:
    sentences = []
    for block in (directories.data / "pos/si-ud/si_stb-ud-test.conllu").read_text("utf-8").strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if line.split("\t")[0].isdecimal()]
        text, ranges = join_words([row[1] for row in rows])
        sentences.append(TreebankSentence(text, tuple(ranges), [row[3] for row in rows], [row[7] for row in rows]))
    return sentences


def measure_pos_tags(directories: Directories) -> TableRows:
    """Score the bundled Sinhala tagger. A treebank word gets the tag of its first token."""
    sentences = read_treebank(directories)
    saved_model = SavedModel.load(BUNDLED_PARSERS["si"])
    examples = [Example(sentence.text) for sentence in sentences]
    batch = tokenize_examples(examples, Tokenizer(saved_model.language))
    token_spans = saved_model.tagger.predict_spans(batch)
    predictions = convert_to_example_spans(examples, batch, token_spans, saved_model.tagger.labels)
    pairs = []
    for sentence, spans in zip(sentences, predictions, strict=True):
        tags_by_start = {span.start: UNIVERSAL_TAGS.get(span.label, span.label) for span in spans}
        pairs += [
            (tag, tags_by_start.get(start)) for (start, _), tag in zip(sentence.ranges, sentence.tags, strict=True)
        ]

    yield ["Gold tag", "Words", "Accuracy", "Most frequent error"]
    yield ["All", len(pairs), sum(gold == predicted for gold, predicted in pairs) / len(pairs), ""]
    class_matches = sum(WORD_CLASSES.get(gold) == WORD_CLASSES.get(predicted or "") for gold, predicted in pairs)
    yield ["All, by word class", len(pairs), class_matches / len(pairs), ""]
    for tag, count in Counter(gold for gold, _ in pairs).most_common():
        errors = Counter(predicted for gold, predicted in pairs if gold == tag != predicted)
        frequent_error = "".join(f"{name} ({error_count})" for name, error_count in errors.most_common(1))
        yield [tag, count, 1 - errors.total() / count, frequent_error]


def count_roles(sentences: list[TreebankSentence], clauses: list[analysis.Clause]) -> list[object]:
    """Count the clauses with two noun phrases, and those whose subject and object contain the gold ones."""
    counts: Counter[str] = Counter()
    for sentence, clause in zip(sentences, clauses, strict=True):
        if clause.subject and clause.object:
            has_subject = sentence.contains_relation(clause.subject, "nsubj")
            has_object = sentence.contains_relation(clause.object, "obj")
            counts.update(answered=1, subject=int(has_subject), object=int(has_object))
            counts.update(both=int(has_subject and has_object))
    return [counts[name] for name in ("answered", "subject", "object", "both")]


def measure_clauses(directories: Directories) -> TableRows:
    yield ["Tags", "`names`", "Sentences answered", "Subject correct", "Object correct", "Both correct"]
    sentences = read_treebank(directories)
    gold_subjects = ["nsubj" in sentence.relations for sentence in sentences]
    gold_objects = ["obj" in sentence.relations for sentence in sentences]
    transitive_count = sum(map(all, zip(gold_subjects, gold_objects, strict=True)))
    yield ["In the treebank", "", len(sentences), sum(gold_subjects), sum(gold_objects), transitive_count]
    for names in (True, False):
        parser = analysis.load_parser("si", names=names)
        clauses = [parser.parse(sentence.text)[0] for sentence in sentences]
        yield ["Bundled tagger", names, *count_roles(sentences, clauses)]
        clauses = []
        for sentence in sentences:
            words = [sentence.text[start:end] for start, end in sentence.ranges]
            clauses.append(analysis.parse_tagged(list(zip(words, sentence.tags, strict=True)), names=names))
        yield ["Gold", names, *count_roles(sentences, clauses)]


def measure_classifier(directories: Directories) -> TableRows:
    yield ["Corpus", "Accuracy", "Majority class"]
    for name, lang in (("bn-rifat", "bn"), ("si-multiner", "si")):
        paths = (directories.data / f"splits/{name}/{split}.conll" for split in ("train", "dev", "test"))
        train, dev, test = map(analysis.statements_of, paths)
        classifier = analysis.train_classifier(
            train, dev=dev, lang=lang, output=directories.work / f"{name}-statements"
        )
        texts, labels = zip(*test, strict=True)
        verdicts = classifier.classify_many(texts)
        correct_count = sum(verdict.label == label for verdict, label in zip(verdicts, labels, strict=True))
        majority_label = Counter(label for _, label in train).most_common(1)[0][0]
        yield [name, correct_count / len(test), labels.count(majority_label) / len(test)]


TABLES = {"pos": measure_pos_tags, "clauses": measure_clauses, "statements": measure_classifier}

if __name__ == "__main__":
    print_tables(__doc__, TABLES)
