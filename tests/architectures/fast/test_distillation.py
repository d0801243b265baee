from dataclasses import replace

import numpy as np

from namkosh.architectures.fast.config import FastConfig
from namkosh.architectures.fast.distillation import Teacher, select_sentences
from namkosh.architectures.fast.training import build_word_features
from namkosh.decoding.tagset import TagSet


def test_selected_sentences_are_distinct_prefer_names_and_exclude_dev(training_context, tmp_path):
    with_names = [f"আমরা যাব {stem}পুর ।" for stem in ("মির", "লাল", "নাজির", "দুর্গা")]
    without_names = [f"আজ বৃষ্টি হল {'আজ ' * count}হল ।" for count in range(30)]
    raw_lines = without_names + with_names * 2 + [training_context.dev.examples[0].text]
    (tmp_path / "raw.txt").write_text("\n".join(raw_lines), encoding="utf-8")
    features = build_word_features(training_context, FastConfig())
    context = replace(training_context, raw_paths=(tmp_path / "raw.txt",))
    assert sorted(select_sentences(context, features, 10_000)) == sorted(without_names + with_names)
    small_selection = select_sentences(context, features, 60)
    assert set(with_names) <= set(small_selection)
    assert len(small_selection) < 10


def test_cached_labels_are_not_recomputed(training_context, teacher_directory, tmp_path, monkeypatch):
    tag_set = TagSet.from_labels("BIOES", training_context.labels)
    teacher = Teacher(str(teacher_directory), tag_set, training_context.tokenizer)
    sentences = ["আমরা যাব ভোলা ।", "আজ করিম এসেছে"]
    probabilities = teacher.label_sentences(sentences, tmp_path)
    monkeypatch.setattr(teacher, "_compute_probabilities", None)
    assert (teacher.label_sentences(sentences[::-1], tmp_path) == np.roll(probabilities, 3, 0)).all()
    assert probabilities.argmax(1).astype(bool).tolist() == [False, False, True, False, False, True, False]
