"""Hugging Face token classifiers as taggers."""

import json
import sys

import pytest
import torch
import transformers

import namkosh
from namkosh import NamkoshError
from namkosh.architectures.transformer.token_classifier import load_token_classifier

TEXT = "p q r s t"


@pytest.fixture
def save_classifier(encoder_directory, tmp_path):
    """Return a function that saves a classifier which gives each subword of `subword_tags` its tag, and others `O`."""

    def save(subword_tags, outside_tag="O", model_class=transformers.BertForTokenClassification):
        class_names = [outside_tag, *sorted(set(subword_tags.values()))]
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder_directory)
        config = transformers.AutoConfig.from_pretrained(
            encoder_directory, num_hidden_layers=0, id2label=dict(enumerate(class_names))
        )
        model = model_class(config).requires_grad_(False)
        for parameter_name, parameter in model.named_parameters():
            parameter.fill_(1 if parameter_name.endswith("LayerNorm.weight") else 0)
        # Embeddings are one-hot class ids, which the head amplifies.
        class_ids = torch.zeros(config.vocab_size, dtype=torch.int64)
        for subword, tag in subword_tags.items():
            class_ids[tokenizer.convert_tokens_to_ids(subword)] = class_names.index(tag)
        model.get_input_embeddings().weight.copy_(torch.eye(config.hidden_size)[class_ids])
        model.classifier.weight.copy_(2 * torch.eye(len(class_names), config.hidden_size))
        model.save_pretrained(tmp_path / "classifier")
        tokenizer.save_pretrained(tmp_path / "classifier")
        return tmp_path / "classifier"

    return save


def predict_entities(directory, context, text=TEXT, label_mapping=None):
    tagger = load_token_classifier(str(directory), label_mapping or {}).tagger
    span_rows = tagger.predict_spans(context.tokenizer([text])).to_rows()
    return [(start, end, tagger.labels[label_id]) for start, end, label_id, _ in span_rows]


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-LOC",
        "I-PER I-PER B-PER O I-LOC",
        "B-PER E-PER S-PER O S-LOC",
        "B-PER L-PER U-PER O U-LOC",
        "PER-B PER-I PER-B O LOC-B",
    ],
)
def test_every_tag_scheme_gives_the_same_spans(save_classifier, training_context, tags):
    subword_tags = {word: tag for word, tag in zip(TEXT.split(), tags.split(), strict=True) if tag != "O"}
    entities = predict_entities(save_classifier(subword_tags), training_context)
    assert entities == [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]


def test_labels_without_prefixes_form_runs_within_a_sentence(save_classifier, training_context):
    directory = save_classifier({"p": "PER", "q": "PER", "r": "LOC"})
    assert predict_entities(directory, training_context) == [(0, 2, "PER"), (2, 3, "LOC")]


def test_mapping_renames_merges_and_drops_labels(save_classifier, training_context):
    directory = save_classifier({"p": "B-CITY", "q": "B-COUNTRY", "r": "B-MISC", "s": "B-PER"})
    label_mapping = {"CITY": "LOC", "COUNTRY": "LOC", "MISC": "O"}
    entities = predict_entities(directory, training_context, label_mapping=label_mapping)
    assert entities == [(0, 1, "LOC"), (1, 2, "LOC"), (3, 4, "PER")]
    digests = {load_token_classifier(str(directory), mapping).digest for mapping in ({}, {}, label_mapping)}
    assert len(digests) == 2


def test_placeholder_classes_need_a_mapping(save_classifier, training_context):
    directory = save_classifier({"q": "LABEL_1", "r": "LABEL_2"}, outside_tag="LABEL_0")
    with pytest.raises(NamkoshError, match="--map LABEL_0=TAG"):
        predict_entities(directory, training_context)
    label_mapping = {"LABEL_0": "O", "LABEL_1": "B-ORG", "LABEL_2": "I-ORG"}
    assert predict_entities(directory, training_context, label_mapping=label_mapping) == [(1, 3, "ORG")]


def test_sentence_longer_than_the_model_is_tagged_to_its_end(save_classifier, training_context):
    entities = predict_entities(save_classifier({"p": "B-PER"}), training_context, "s " * 300 + "p")
    assert entities == [(300, 301, "PER")]


def test_models_without_a_token_head_are_rejected(save_classifier, encoder_directory):
    with pytest.raises(NamkoshError, match=r"weights lack classifier"):
        load_token_classifier(str(encoder_directory), {})
    directory = save_classifier({"p": "B-PER"}, model_class=transformers.BertForSequenceClassification)
    with pytest.raises(NamkoshError, match="expected a token classifier"):
        load_token_classifier(str(directory), {})


def test_remote_code_is_not_run(save_classifier, training_context, tmp_path):
    directory = save_classifier({"p": "B-PER"})
    (directory / "custom.py").write_text(f"open({str(tmp_path / 'executed')!r}, 'w')\n")
    config = json.loads((directory / "config.json").read_text())
    auto_map = {"AutoModelForTokenClassification": "custom.Model"}
    (directory / "config.json").write_text(json.dumps(config | {"auto_map": auto_map}))
    assert predict_entities(directory, training_context) == [(0, 1, "PER")]
    assert not (tmp_path / "executed").exists()


def test_fast_student_learns_from_a_token_classifier(
    save_classifier, training_context, raw_text_path, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    # The teacher knows names by their first subwords, and one place that the gold corpus lacks.
    person_tags = dict.fromkeys(["রহ", "সা", "কর", "নী", "জস"], "B-PERSON")
    surname_tags = dict.fromkeys(["খা", "রা", "উদ"], "I-PERSON")
    place_tags = dict.fromkeys(["রং", "সি", "না", "বগ", "ভো", "z"], "B-GPE")
    teacher = save_classifier(person_tags | surname_tags | place_tags | {"y": "B-MISC"})
    extra_path = tmp_path / "extra.txt"
    extra_path.write_text("".join(f"{'আজ ' * count}{word} হল\n" for count in range(20) for word in "zy"), "utf-8")
    options = {"lang": "bn", "raw": [raw_text_path, extra_path], "teacher": teacher, "output": tmp_path / "model"}
    label_mapping = {"PERSON": "PER", "GPE": "LOC"}
    with pytest.raises(NamkoshError, match="labels are LOC MISC PER"):
        namkosh.train("fast", training_context.corpora[0], mapping=label_mapping, **options)
    options |= {"mapping": label_mapping | {"MISC": "O"}, "epochs": 4, "learning_rate": 0.01}
    student = namkosh.train("fast", training_context.corpora[0], **options)
    assert [(entity.text, entity.label) for entity in student.tag("আজ z হল")] == [("z", "LOC")]
    assert student.tag("আজ y হল") == []
