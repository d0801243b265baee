"""The options `date` and `labels`, in `Model` and in the interfaces that pass them on."""

import pickle
import random
from datetime import date
from weakref import WeakValueDictionary

import pytest

import namkosh
from namkosh.components.serialization import SavedModel
from namkosh.errors import NamkoshError

YESTERDAY = "গতকাল বৃষ্টি হয়েছে।"
TEXT = "রহিম বিশ্বকাপ দেখতে ঢাকা যান ।"
TAGS = ["B-PER", "B-EVENT", "O", "B-LOC", "O", "O"]


def get_labels(model):
    return [entity.label for entity in model.tag(TEXT)]


def get_values(results):
    return [[entity.value for entity in entities if entity.label == "DATE"] for entities in results]


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "gold.conll"
    rows = list(map("\t".join, zip(TEXT.split(), TAGS, strict=True)))
    generator = random.Random(0)
    path.write_text("\n\n".join("\n".join(generator.sample(rows[:-1], 5) + rows[-1:]) for _ in range(30)))
    return path


@pytest.fixture(scope="module")
def model_directory(corpus_path):
    directory = corpus_path.with_name("model")
    namkosh.train("gazetteer", corpus_path, lang="bn", output=directory)
    return directory


@pytest.fixture
def bundled_event_model(model_directory, monkeypatch):
    """Replace the bundled Bengali weights with ones that have the label EVENT."""
    saved_model = SavedModel.load(model_directory)
    monkeypatch.setattr("namkosh.model._loaded_bundled_models", WeakValueDictionary(bn=saved_model))
    return saved_model


@pytest.mark.usefixtures("bundled_event_model")
@pytest.mark.parametrize("name", ["bn", "auto"])
def test_bundled_model_returns_optional_labels_on_request(name):
    model = namkosh.load(name)
    full_model = namkosh.load(name, labels="all")
    assert get_labels(model) == ["PER", "LOC"]
    assert get_labels(full_model) == ["PER", "EVENT", "LOC"]
    assert model.tag(TEXT) == full_model.tag(TEXT)[::2]
    assert "EVENT" not in model.labels
    assert model.signature != full_model.signature


@pytest.mark.usefixtures("bundled_event_model")
def test_label_of_name_list_is_not_hidden():
    assert get_labels(namkosh.load("bn", names={"বিশ্বকাপ": "EVENT"})) == ["PER", "EVENT", "LOC"]


def test_trained_model_returns_all_labels_unless_selected(model_directory):
    model = namkosh.load(model_directory)
    assert get_labels(pickle.loads(pickle.dumps(model.select_labels("event, LOC")))) == ["EVENT", "LOC"]
    assert get_labels(model) == ["PER", "EVENT", "LOC"]
    assert namkosh.load(model_directory, labels=["PER"]).labels == ("PER",)


@pytest.mark.parametrize("labels", [["WORK"], [], "PER,WORK"])
def test_unknown_label_error_lists_model_labels(model_directory, labels):
    with pytest.raises(NamkoshError, match="EVENT"):
        namkosh.load(model_directory, labels=labels)


@pytest.mark.usefixtures("bundled_event_model")
def test_evaluation_scores_labels_of_gold_or_selection(corpus_path):
    def count_labels(scores):
        return [
            {span.label for example in scores.gold for span in example.spans},
            {span.label for spans in scores.predicted for span in spans},
        ]

    assert count_labels(namkosh.evaluate(corpus_path, "bn")) == [{"PER", "EVENT", "LOC"}] * 2
    assert count_labels(namkosh.evaluate(corpus_path, "bn", labels="EVENT")) == [{"EVENT"}] * 2


def test_tag_many_pairs_texts_with_dates():
    model = namkosh.load()
    texts = [YESTERDAY, YESTERDAY, None, "वह कल दिल्ली से आया था।"]
    dates = ["2024-03-01", None, "2024-03-01", date(2024, 1, 1)]
    assert get_values(model.tag_many(iter(texts), iter(dates))) == [["2024-02-29"], [], [], ["2023-12-31"]]
    assert get_values(model.tag_many(texts[:2], "2024-03-01")) == [["2024-02-29"]] * 2


@pytest.mark.parametrize(
    ("dates", "message"),
    [([None], "1 dates for 2 texts"), (iter([None] * 3), "`texts` ends first"), ([None, "soon"], r"dates\[1\]")],
)
def test_tag_many_rejects_bad_dates(dates, message):
    with pytest.raises(NamkoshError, match=message):
        list(namkosh.load("bn").tag_many([YESTERDAY] * 2, dates))


def test_long_text_is_resolved_in_every_chunk():
    text = f"{YESTERDAY}{' ' * 600_000}{YESTERDAY}"
    assert get_values([namkosh.load("bn").tag(text, date="2024-03-01")]) == [["2024-02-29"] * 2]


@pytest.mark.usefixtures("bundled_event_model")
def test_spacy_component_takes_date_and_labels():
    nlp = pytest.importorskip("spacy").blank("xx")
    nlp.add_pipe("namkosh", config={"model": "bn", "labels": ["DATE", "EVENT"], "date": "2024-03-01"})
    dated_doc = nlp.make_doc(YESTERDAY)
    dated_doc._.namkosh_date = date(2024, 1, 1)
    assert [doc.ents[0]._.value for doc in nlp.pipe([dated_doc, YESTERDAY])] == ["2023-12-31", "2024-02-29"]
    assert [span.label_ for span in nlp(TEXT).ents] == ["EVENT"]


@pytest.mark.usefixtures("bundled_event_model")
def test_http_request_takes_dates_and_labels():
    with pytest.importorskip("fastapi.testclient").TestClient(namkosh.create_app("bn")) as client:

        def get_field(name, **body):
            results = client.post("/v1/tag", json=body).json()["results"]
            return [[entity[name] for entity in result["entities"]] for result in results]

        assert get_field("value", texts=[YESTERDAY] * 2, dates=["2024-03-01", None]) == [["2024-02-29"], []]
        assert get_field("value", texts=[YESTERDAY], date="2024-01-01") == [["2023-12-31"]]
        assert get_field("label", texts=[TEXT], labels="all") == [["PER", "EVENT", "LOC"]]
        assert get_field("label", texts=[TEXT]) == [["PER", "LOC"]]
        for body in ({"dates": ["01/02/2024"]}, {"date": 5}, {"labels": ["SECRET"]}, {"labels": [1]}):
            response = client.post("/v1/tag", json={"texts": [TEXT], **body})
            assert response.status_code == 422
            assert "SECRET" not in response.text
