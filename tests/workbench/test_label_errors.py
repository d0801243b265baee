from namkosh.core.entity import Entity
from namkosh.text.spans import Prediction
from namkosh.workbench import rank_labels


class StubLocationModel:
    labels = ("LOC", "DATE")

    def predict_examples(self, examples):
        for example in examples:
            word = example.text.split()[0]
            score = {"ভোলা": 0.99, "নাটোর": 0.9, "যশোর": 0.6}.get(word)
            entities = [Entity(0, len(word), word, "LOC", score, word)] if score else []
            yield Prediction(example, "bn", "stub", entities)

    def has_seen(self, texts):
        return [False] * len(texts)


def test_most_confident_disagreements_rank_first(write_file):
    source = write_file("a.conll", "যশোর O\n\nনাটোর B-GPE\n\nভোলা O\n\nযাব B-GPE\n\nরাজু B-PER\n")
    suspects = rank_labels(source, model=StubLocationModel(), mapping={"GPE": "LOC"})
    assert [(suspect.problem.line, suspect.weight) for suspect in suspects] == [(5, 0.99), (1, 0.6), (7, 0.5)]
