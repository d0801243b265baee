"""The bundled models through the public API. All the sentences are model-written."""

import pickle
import socket
import textwrap
import unicodedata
import zlib

import numpy as np
import pytest

import namkosh
from namkosh.core.annotation import Example
from namkosh.io.model_directory import BUNDLED_MODELS, BUNDLED_MODELS_DIRECTORY
from namkosh.text.batch import Tokenizer
from namkosh.text.long_texts import MAX_CHUNK_CHARACTERS


@pytest.fixture(scope="module")
def auto_model():
    return namkosh.load("auto")


def format_names(entities):
    return " | ".join(f"{entity.text} {entity.label}" for entity in entities if entity.label in ("PER", "LOC", "ORG"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ওরা থাকে যশোর।কুমিল্লা বেশ দূর।", "যশোর LOC | কুমিল্লা LOC"),
        ("ওরা থাকে যশোর| আমরা থাকি পাবনা\u09f7", "যশোর LOC | পাবনা LOC"),
        ("আজ UNESCO-র team বরিশাল যাবে।", "UNESCO ORG | বরিশাল LOC"),
        ("জেলাঃ পাবনা, শুরু ৮ঃ৪৫। ডাঃ সেলিম রোগী দেখবেন।", "পাবনা LOC | সেলিম PER"),
        ("তারা\u200c আজ কুমি\u200c\u200cল্লা যাবে।", "কুমি\u200c\u200cল্লা LOC"),
        ("চমৎকার 😍😍কক্সবাজার🌊 ঘুরে এলাম", "কক্সবাজার LOC"),
        ("যশোর, পাবনা, ফেনী।", "যশোর LOC | পাবনা LOC | ফেনী LOC"),
        ("খুলনা মেডিকেল কলেজ কাল খুলবে।", "খুলনা মেডিকেল কলেজ ORG"),
        ("তিনি বললেন, আমার ভাই ভারতীয় খাবার ভালোবাসে।", ""),
        ("ছোৱালীজনী শিৱসাগৰলৈ গ’ল।", "শিৱসাগৰলৈ LOC"),
        ("සුනිල් ප්\u200dරනාන්දු ශ්\u200dරී ලංකාවට ආවා.", "සුනිල් ප්\u200dරනාන්දු PER | ශ්\u200dරී ලංකාවට LOC"),
        ("සුනිල් ප්රනාන්දු ශ්රී ලංකාවට ආවා.", "සුනිල් ප්රනාන්දු PER | ශ්රී ලංකාවට LOC"),
        ("श्री मोहन वर्मा कल लखनऊ गए।", "मोहन वर्मा PER | लखनऊ LOC"),
        ("আমি খুলনায় যাব। We go to Galle. මම ගාල්ලට යනවා.", "খুলনায় LOC | ගාල්ලට LOC"),
    ],
)
def test_names_are_found(auto_model, text, expected):
    entities = auto_model.tag(text)
    assert format_names(entities) == expected
    assert all(text[entity.start : entity.end] == entity.text for entity in entities)


def test_auto_matches_the_monolingual_models_in_any_batch(auto_model, request):
    lines = (request.config.rootpath / "examples" / "news.txt").read_text(encoding="utf-8").splitlines()
    monolingual_results = [namkosh.load(code).tag(line) for code, line in zip(BUNDLED_MODELS, lines, strict=False)]
    assert all({"PER", "LOC", "ORG"} < {entity.label for entity in entities} for entities in monolingual_results)
    assert list(auto_model.tag_many([*lines, "", "none"])) == [*monolingual_results, [], []]
    assert pickle.loads(pickle.dumps(auto_model)).tag(lines[2]) == monolingual_results[2]


@pytest.mark.parametrize("filler", ["আজ বৃষ্টি হল ", "৭ ", "ক", "a-", "🎉", ". ", "ক.", "\u200c"])
def test_long_line_is_tagged_to_its_end(auto_model, filler):
    text = filler * (300_000 // len(filler)) + " আমরা যাব বরিশাল।"
    last_entity = auto_model.tag(text)[-1]
    assert (last_entity.text, last_entity.end) == ("বরিশাল", len(text) - 1)


def test_tag_many_is_lazy_and_rejects_non_strings(auto_model):
    assert format_names(next(auto_model.tag_many(iter(lambda: "আমরা যাব বরিশাল।", None)))) == "বরিশাল LOC"
    for invalid_texts in ("one string", [7], [b"bytes"]):
        with pytest.raises(TypeError):
            list(auto_model.tag_many(invalid_texts))


def test_names_and_amounts_options():
    text = "সে জলতরঙ্গে ৫০ টাকা দিল।"
    assert [entity.label for entity in namkosh.load("auto", names={"জলতরঙ্গ": "BAND"}).tag(text)] == ["BAND", "CUR"]
    assert "CUR" not in [entity.label for entity in namkosh.load("bn", amounts=False).tag(text)]


@pytest.mark.parametrize("code", BUNDLED_MODELS)
def test_model_needs_no_network(code, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    amount_labels = () if code == "brx" else ("CUR", "PCT", "QTY", "DATE", "TIME")
    assert set(namkosh.load(code).labels) == {"PER", "LOC", "ORG", *amount_labels}


def test_bundled_files_fit_in_a_wheel_of_95_mb():
    files = (path for path in BUNDLED_MODELS_DIRECTORY.rglob("*") if path.is_file())
    assert sum(len(zlib.compress(path.read_bytes(), 1)) for path in files) < 85_000_000


def test_nulls_have_no_entities_in_tag_many_and_are_named_by_tag(auto_model):
    nulls = [None, float("nan"), np.float32("nan"), pytest.importorskip("pandas").NA]
    *null_results, entities = auto_model.tag_many([*nulls, "আমরা যাব বরিশাল।"])
    assert null_results == [[], [], [], []]
    assert format_names(entities) == "বরিশাল LOC"
    for null in nulls:
        with pytest.raises(TypeError, match=f"a text must be a string, not {type(null).__name__}"):
            auto_model.tag(null)


def test_long_text_is_tagged_in_bounded_chunks(auto_model, monkeypatch):
    sentence = "আমরা কাল বরিশাল যাব। "
    n_sentences = 2 * MAX_CHUNK_CHARACTERS // len(sentence) + 100
    batch_sizes = []
    tokenize = Tokenizer.__call__

    def record_batch_size(tokenizer, texts, *args):
        batch_sizes.append(sum(map(len, texts)))
        return tokenize(tokenizer, texts, *args)

    monkeypatch.setattr(Tokenizer, "__call__", record_batch_size)
    first, second = auto_model.predict_examples([Example("මම ගාල්ලට යනවා."), Example(sentence * n_sentences)])
    assert max(batch_sizes) < 1.1 * MAX_CHUNK_CHARACTERS
    assert (first.lang, format_names(first.entities)) == ("si", "ගාල්ලට LOC")
    assert second.lang == "bn"
    offsets = [(entity.start, entity.end) for entity in second.entities if entity.label == "LOC"]
    assert offsets == [(start + 9, start + 15) for start in range(0, n_sentences * len(sentence), len(sentence))]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [50, 60, 70, 80])
def test_hard_wrapping_changes_no_entity(auto_model, request, width, newline):
    for line in (request.config.rootpath / "examples" / "news.txt").read_text(encoding="utf-8").splitlines():
        paragraph = f"{line} {line} {line}"
        wrapped_paragraph = newline.join(textwrap.wrap(paragraph, width, break_on_hyphens=False))
        entities = auto_model.tag(wrapped_paragraph)
        assert [entity[3:] for entity in entities] == [entity[3:] for entity in auto_model.tag(paragraph)]
        assert all(wrapped_paragraph[entity.start : entity.end] == entity.text for entity in entities)


def test_amount_continues_after_a_short_line(auto_model):
    (entity,) = auto_model.tag("ভাড়া দেড়\nলাখ টাকা")
    assert (entity.text, entity.value) == ("দেড়\nলাখ টাকা", 150_000)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("সালমা খাতুন\tআবদুল করিম\tনীলা রায়", ["সালমা খাতুন", "আবদুল করিম", "নীলা রায়"]),
        ("সালমা খাতুন\nআবদুল করিম\nনীলা রায়", ["সালমা খাতুন", "আবদুল করিম", "নীলা রায়"]),
        ("পুরস্কার পেলেন সালমা খাতুন\nআবদুল করিম এ কথা জানান।", ["সালমা খাতুন", "আবদুল করিম"]),
        ("আজ #তামিম_ইকবাল ভালো খেলেছেন।", ["তামিম ইকবাল"]),
        (unicodedata.normalize("NFD", "සුනිල්\ufeff ආවා."), ["සුනිල්"]),
    ],
)
def test_layout_separates_or_joins_names(auto_model, text, expected):
    assert [entity.name for entity in auto_model.tag(text) if entity.label == "PER"] == expected


def test_text_in_glyph_order_is_tagged_as_in_logical_order(auto_model):
    logical_text = "তিনি বরিশালে যাবেন।"
    visual_text = "িতিন বিরশােল যােবন।"
    _, (entity,) = auto_model.tag_many(["আজ বৃষ্টি হল।", visual_text])
    assert [entity] == [expected._replace(text="বিরশােল") for expected in auto_model.tag(logical_text)]


def test_listed_names_are_found_in_sentences_without_a_model():
    model = namkosh.load("auto", names={"Rajshahi": "LOC"})
    predictions = model.predict_examples(map(Example, ["amra aj Rajshahi jacchi", "আমরা যাব বরিশাল। Rajshahi is far."]))
    assert [(prediction.lang, format_names(prediction.entities)) for prediction in predictions] == [
        (None, "Rajshahi LOC"),
        ("bn", "বরিশাল LOC | Rajshahi LOC"),
    ]
