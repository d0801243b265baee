"""Training the `fast` kind from a teacher or from another model."""

import pytest

import namkosh
from namkosh import NamkoshError
from namkosh.core.annotation import Corpus, Example, Span

QUICK_OPTIONS = {"lang": "bn", "epochs": 2, "learning_rate": 0.01}


def test_student_learns_names_that_only_its_teacher_knows(training_context, teacher_directory, raw_text_path, tmp_path):
    dev = training_context.dev
    mislabelled = Corpus.from_examples([Example("আমরা যাব কাল ।", (Span(0, 4, "PER"), Span(9, 12, "LOC")))])
    options = QUICK_OPTIONS | {"dev": Corpus.from_examples(dev.examples[:2]), "raw": raw_text_path, "epochs": 6}
    baseline = namkosh.train("fast", mislabelled, output=tmp_path / "model", **options)
    student = namkosh.train("fast", mislabelled, output=tmp_path / "model", teacher=teacher_directory, **options)
    assert namkosh.evaluate(dev, model=baseline).strict.f1 < 0.5
    assert namkosh.evaluate(dev, model=student).strict.f1 > 0.9


def test_init_copies_all_weights_and_can_add_a_label(training_context, tmp_path):
    dev = training_context.dev
    initial = namkosh.train("fast", training_context.corpora[0], dev=dev, output=tmp_path / "initial", **QUICK_OPTIONS)
    options = {"dev": dev, "init": tmp_path / "initial", "output": tmp_path / "model", "lang": "bn", "epochs": 2}
    text = "আজ বৃষ্টি হল। জসিম উদ্দিন কাল নাটোর যাবে।"
    unchanged = namkosh.train("fast", Corpus(dev.examples[:3], training_context.labels), learning_rate=1e-12, **options)
    assert unchanged.tag(text) == initial.tag(text)
    weather_corpus = Corpus.from_examples([Example("আজ বৃষ্টি হল", (Span(3, 9, "SKY"),))] * 5)
    extended = namkosh.train("fast", weather_corpus, dev, learning_rate=0.003, **options)
    assert [entity.label for entity in extended.tag(text)] == ["SKY", "PER", "LOC"]


def test_failed_training_keeps_the_previous_model(training_context, teacher_directory, raw_text_path, tmp_path):
    corpus = training_context.corpora[0]
    output_directory = tmp_path / "model"
    model_name = namkosh.train("fast", corpus, output=output_directory, **QUICK_OPTIONS).name
    location_corpus = Corpus.from_examples(
        Example(example.text, tuple(span for span in example.spans if span.label == "LOC"))
        for example in corpus.examples
    )
    label_mismatch = "the teacher's labels are LOC PER, but the corpus's are LOC"
    for train_corpus, options, message in [
        (location_corpus, {"teacher": teacher_directory, "raw": raw_text_path}, label_mismatch),
        (corpus, {"teacher": teacher_directory}, "no text to label"),
        (corpus, {"init": teacher_directory}, "not a `fast` model"),
        (corpus, {"init": output_directory}, "input"),
        (corpus, {"learning_rate": 1e30}, "NaN"),
    ]:
        with pytest.raises(NamkoshError, match=message):
            namkosh.train("fast", train_corpus, output=output_directory, **QUICK_OPTIONS | options)
    assert namkosh.load(output_directory).name == model_name


def test_personal_data_is_not_stored(training_context, tmp_path):
    text = "লিখুন rina@example.org অথবা www.example.org/rina বা ফোন 01712345678"
    corpus = Corpus.from_examples([*training_context.examples, *(Example(f"{text} {'আজ ' * n}") for n in range(5))])
    namkosh.train("fast", corpus, dev=training_context.dev, output=tmp_path, **QUICK_OPTIONS)
    stored_bytes = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "লিখুন".encode() in stored_bytes
    assert b"example.org" not in stored_bytes
    assert b"01712345678" not in stored_bytes


def test_adapted_model_returns_an_optional_label_by_default_only_if_its_corpus_marks_it(tmp_path):
    corpus = Corpus.from_examples(
        Example(f"{name} फोरबो {index}", (Span(0, len(name), "EVENT"),))
        for index, name in enumerate(["बैसागु", "दुर्गा"] * 10)
    )
    namkosh.train("fast", corpus, lang="brx", init="brx", output=tmp_path / "model", epochs=1)
    assert set(namkosh.load(tmp_path / "model").labels) == {"PER", "LOC", "ORG", "EVENT"}
    assert "GROUP" in namkosh.load(tmp_path / "model", labels="all").labels


def test_adapted_bundled_model_keeps_its_labels_amounts_and_links(tmp_path):
    diseases = ["ডেঙ্গু", "কলেরা", "যক্ষ্মা", "টাইফয়েড", "ম্যালেরিয়া"]
    templates = ["তার {} হয়েছে।", "রংপুরে {} ছড়াচ্ছে।", "চিকিৎসক বললেন এটা {} নয়।", "গত বছর {} কমেছে।"]
    corpus = Corpus.from_examples(
        Example(template.format(disease), (Span(template.index("{"), template.index("{") + len(disease), "DISEASE"),))
        for disease in diseases
        for template in templates
    )
    model = namkosh.train("fast", corpus, lang="bn", init="bn", output=tmp_path / "model", epochs=3)
    text = "সালমা খাতুন খুলনায় পাঁচশো টাকা পাঠালেন। সেখানে কলেরা ছড়াচ্ছে।"
    expected = [(entity.text, entity.label, entity.value, entity.link) for entity in namkosh.load("bn").tag(text)]
    assert [label for _, label, _, _ in expected] == ["PER", "LOC", "CUR"]
    actual = [(entity.text, entity.label, entity.value, entity.link) for entity in model.tag(text)]
    assert actual == [*expected, ("কলেরা", "DISEASE", None, None)]
