"""The spaCy component, against `tag` and against spaCy's own retokenizer."""

import json
import random
import shutil
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest

import namkosh

spacy = pytest.importorskip("spacy")

from spacy.tokens import Doc, DocBin, Span  # noqa: E402
from spacy.training import Example  # noqa: E402

from namkosh.integrations.spacy import EXTENSION_FIELDS  # noqa: E402
from namkosh.integrations.spacy_tokens import (  # noqa: E402
    join_tokens,
    split_tokens,
)

ROOT = Path(__file__).parents[2]
NEWS = (ROOT / "examples/news.txt").read_text(encoding="utf-8").splitlines()
UNSPACED_TEXT = "😀সুমন|করিম  খুলনায়|গেল। ঢাকা-চট্টগ্রাম পথে\nভাড়া=৫০০টাকা।"
NESTED_TEXT = "সুমন রংপুর মেডিকেল কলেজে পড়ে।"
TEXTS = [*NEWS, UNSPACED_TEXT, "", " \n ", "দাম ৯০০০০০০০০০০০০০০০০০০০০ টাকা।", "দাম ৩ থেকে ৪ হাজার টাকা।"]


def make_pipeline(lang="xx", **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("namkosh", config=config)
    return nlp


def to_entities(spans):
    return [
        namkosh.Entity(
            span.start_char,
            span.end_char,
            span.text,
            span.label_,
            link=span.kb_id_ or None,
            **{field: span._.get(field) for field in EXTENSION_FIELDS},
        )
        for span in spans
    ]


@pytest.fixture(scope="module")
def expected():
    return list(namkosh.load().tag_many(TEXTS))


@pytest.fixture(scope="module")
def nlp():
    return make_pipeline()


@pytest.mark.parametrize("lang", ["bn", "si", "hi", "xx"])
def test_entities_match_tag(nlp, lang, expected):
    blank = spacy.blank(lang)
    component = nlp.get_pipe("namkosh")
    for docs in (list(component.pipe(blank.pipe(TEXTS))), [component(blank(text)) for text in TEXTS]):
        assert [doc.text for doc in docs] == TEXTS
        assert (
            [to_entities(doc.ents) for doc in docs] == [to_entities(doc.spans["namkosh"]) for doc in docs] == expected
        )
    assert len(docs[4]) > len(blank(UNSPACED_TEXT))
    assert any(span.kb_id_ for span in docs[0].ents)
    assert [(span._.low, span._.high) for span in docs[-1].ents] == [(3000, 4000)]


def test_pipe_is_lazy_keeps_contexts_and_runs_in_processes(nlp, expected):
    docs = nlp.pipe(((UNSPACED_TEXT, i) for i in count()), as_tuples=True)
    assert [(to_entities(doc.ents), i) for doc, i in islice(docs, 3)] == [(expected[4], i) for i in range(3)]
    assert [to_entities(doc.ents) for doc in nlp.pipe(TEXTS * 2, n_process=2, batch_size=3)] == expected * 2


def test_documents_survive_saving_and_joining(nlp, expected):
    saved = DocBin(docs=nlp.pipe(TEXTS), store_user_data=True).to_bytes()
    docs = list(DocBin(store_user_data=True).from_bytes(saved).get_docs(spacy.blank("xx").vocab))
    assert [to_entities(doc.ents) for doc in docs] == [to_entities(doc.spans["namkosh"]) for doc in docs] == expected
    joined = Doc.from_docs(docs[:2])
    assert [span._.value for span in joined.ents] == [entity.value for entity in expected[0] + expected[1]]


def test_nested_names_are_in_the_span_group():
    doc = make_pipeline("bn", model="bn", nested=True, spans_key="sc")(NESTED_TEXT)
    assert to_entities(doc.spans["sc"]) == namkosh.load("bn", nested=True).tag(NESTED_TEXT)
    assert [span.label_ for span in doc.spans["sc"]] == ["PER", "ORG", "LOC"]
    assert [span.label_ for span in doc.ents] == ["PER", "ORG"]


def test_expanding_keeps_the_tokens_and_every_entity(expected):
    nlp = make_pipeline(alignment="expand")
    doc = nlp(UNSPACED_TEXT)
    assert [token.text for token in doc] == [token.text for token in nlp.make_doc(UNSPACED_TEXT)]
    assert len(doc.ents) < len(doc.spans["namkosh"]) == len(expected[4])
    for span, entity in zip(doc.spans["namkosh"], expected[4], strict=True):
        assert span.start_char <= entity.start < entity.end <= span.end_char and span.label_ == entity.label


@pytest.mark.parametrize(("overwrite", "labels"), [(False, ["PER", "MINE"]), (True, ["PER", "ORG"])])
def test_earlier_entities_stay_unless_overwritten(overwrite, labels):
    nlp = make_pipeline("bn", model="bn", overwrite=overwrite)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "MINE", "pattern": "মেডিকেল"}])
    doc = nlp(NESTED_TEXT)
    assert [span.label_ for span in doc.ents] == labels
    assert [span.label_ for span in doc.spans["namkosh"]] == ["PER", "ORG"]


@pytest.mark.parametrize("position", [{"first": True}, {"last": True}])
def test_sentences_are_found_before_or_after_tokens_are_split(position):
    nlp = make_pipeline("bn", model="bn")
    nlp.add_pipe("sentencizer", **position)
    assert [span.text.strip() for span in nlp(f"{UNSPACED_TEXT} {NESTED_TEXT}").sents] == [
        UNSPACED_TEXT[:24],
        UNSPACED_TEXT[25:],
        NESTED_TEXT,
    ]


@pytest.mark.parametrize("seed", range(20))
def test_split_tokens_matches_spacys_retokenizer(seed):
    rng = random.Random(seed)
    vocab = spacy.blank("xx").vocab
    words = ["".join(rng.choices("abc", k=3)) for _ in range(6)]
    doc = Doc(
        vocab,
        words,
        [rng.random() < 0.5 for _ in words],
        heads=[1, 1, 1, 5, 5, 5],
        pos=["NOUN", "VERB"] * 3,
        deps=["a", "ROOT", "b", "c", "d", "ROOT"],
        ents=["B-X", "I-X", "O", "B-Y", "O", "O"],
        morphs=["Case=Loc"] * 6,
    )
    doc.spans["existing"] = [doc[2:5]]
    doc.cats = {"news": 1.0}
    doc.tensor = np.eye(6, dtype=np.float32)
    token = rng.choice(doc)
    split_doc = split_tokens(doc, doc.text, [token.idx, token.idx + 1, token.idx + 3])
    assert (split_doc.text, split_doc.spans["existing"][0].text, split_doc.cats) == (doc.text, doc[2:5].text, doc.cats)
    assert split_doc.tensor.shape == (7, 6)
    with doc.retokenize() as retokenizer:
        heads = [(token, 0) if token.head == token else token.head, (token, 0)]
        attrs = {"DEP": [token.dep_, "dep"], "POS": [token.pos] * 2, "MORPH": ["Case=Loc"] * 2}
        retokenizer.split(token, [token.text[:1], token.text[1:]], heads, attrs)

    def describe_tokens(doc):
        return [
            (
                token.text_with_ws,
                token.head.i,
                token.dep_,
                token.pos_,
                str(token.morph),
                token.ent_iob_,
                token.is_sent_start,
            )
            for token in doc
        ]

    assert describe_tokens(split_doc) == describe_tokens(doc)


def test_saved_pipeline_includes_its_model_and_loads_without_an_import(tmp_path):
    input_directory = tmp_path / "inputs"
    shutil.copytree(ROOT / "src/namkosh/models/hi", input_directory / "model")
    (input_directory / "people.csv").write_text("id,name\nstaff-7,अनीता शर्मा\n", encoding="utf-8")
    namkosh.build_kb([input_directory / "people.csv"], input_directory / "people.kb")
    nlp = make_pipeline("hi", model=str(input_directory / "model"), kb=str(input_directory / "people.kb"))
    expected_spans = [[span.text, span.kb_id_, span._.score] for span in nlp(NEWS[3]).ents]
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(input_directory)
    script = """if True:
        import json, sys, spacy
        spacy.blank("xx")
        assert "numba" not in sys.modules
        spacy.load(sys.argv[1]).to_disk(sys.argv[1])
        doc = spacy.load(sys.argv[1])(sys.argv[2])
        print(json.dumps([[span.text, span.kb_id_, span._.score] for span in doc.ents]))
    """
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "saved", NEWS[3]], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == expected_spans and expected_spans[0][1] == "staff-7"


def test_nlp_evaluate_scores_the_component(nlp):
    gold = {"entities": [(0, 4, "PER"), (5, 10, "LOC")]}
    assert nlp.evaluate([Example.from_dict(nlp.make_doc(NESTED_TEXT), gold)])["ents_f"] == pytest.approx(0.5)


def test_bad_config_is_refused_with_its_cause():
    with pytest.raises(namkosh.NamkoshError, match="no such model"):
        make_pipeline(model="bengali")("লেখা")
    with pytest.raises(namkosh.NamkoshError, match="split or expand"):
        make_pipeline(alignment="strict")
    Span.set_extension("their_unit", getter=len)
    with pytest.raises(namkosh.NamkoshError, match="prefix"):
        make_pipeline(prefix="their_")


def test_joined_tokens_equal_the_text_in_any_vocabulary():
    texts = ["", " ঢাকা,  ঢাকা \n", "ঢাকা nan 😀", "", "দিল্লি "]
    docs = [*spacy.blank("bn").pipe(texts[:3]), spacy.blank("xx")(""), spacy.blank("hi")(texts[4])]
    assert list(join_tokens(docs)) == texts
