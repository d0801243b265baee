import numpy as np

from namkosh.architectures.nested.dataset import TrainingDataset
from namkosh.corpus import read_corpus, save_examples
from namkosh.languages import get_language
from namkosh.training.context import TrainingContext


def test_brat_jsonl_and_conll_give_the_same_spans(train_corpus, tmp_path):
    format_spans = []
    for filename, format_name in (("brat", "brat"), ("a.jsonl", "jsonl"), ("a.conll", "conll-nested")):
        save_examples(train_corpus.examples, tmp_path / filename, format_name)
        context = TrainingContext((read_corpus(tmp_path / filename),), train_corpus, get_language("xx"))
        dataset = TrainingDataset(context, None, needs_head_words=False)
        format_spans.append(dataset.build_batch(np.arange(150)).spans.tolist())
    assert format_spans[0] == format_spans[1] == format_spans[2]
    assert len(format_spans[0]) == sum(len(example.spans) for example in train_corpus.examples)


def test_unpredictable_spans_are_counted_by_reason(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("aa bb cc dd eeee\nff gg")
    spans = ["X 0 5\taa bb", "Y 0 2\taa", "Y 3 5\tbb", "X 3 8\tbb cc", "X 0 11\taa bb cc dd", "Y 12 14\tee"]
    spans.append("X 0 2;6 8\taa cc")
    (tmp_path / "a.ann").write_text("".join(f"T{number}\t{span}\n" for number, span in enumerate(spans, 1)))
    corpus = read_corpus(tmp_path)
    TrainingDataset(TrainingContext((corpus,), corpus, get_language("xx")), 3, needs_head_words=True)
    assert "cannot predict 4 of the 6" in caplog.text
    for reason in ("entity in separate", "with a boundary inside", "longer than 3", "crossing another", "with no head"):
        assert f"1 × {reason}" in caplog.text
    assert "a.ann:6" in caplog.text
