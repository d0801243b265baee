import json
import random
from dataclasses import replace

import pytest

from namkosh.core.annotation import Example, Span, select_outermost_spans, sort_spans
from namkosh.corpus import FORMATS, read_corpus, save_examples
from namkosh.corpus.alignment import align_spans
from namkosh.corpus.tagged import join_words

WORDS = [
    *("রংপুর", "ශ්\u200dරී", "চট্\u200cটগ্রাম", "বগু\u09dcা", "ল’ৰা", "।", "🎉", "👩\u200d🚒", "❤\ufe0f", "𑀅"),
    *("<script>", "</PER>", "</ENAMEX>", "&amp;", "&xxe;", '"', "#", "#খবর", "O", "B-PER", "=", "\\n"),
]

LABELS = ["PER", "LOC", "OTHER", "WORK_OF-ART", "স্থান"]

TEXT_PRESERVING_FORMATS = ["jsonl", "doccano", "label-studio", "brat", "spacy", "enamex", "span-tag"]

TOKEN_PRESERVING_FORMATS = ["jsonl", "doccano", "label-studio", "spacy", "conll-nested"]

FLAT_FORMATS = ["conll", "iob1", "iob2", "iobe", "bioes", "bilou", "ioe1", "ioe2", "conllu", "hf", "word-tag"]

EMOJI_TEXT = "🎉 চলো\r\nরংপুর"


def generate_nested_spans(rng, tokens, depth=0):
    spans = []
    start = 0
    while start < len(tokens):
        end = min(start + rng.randint(1, 4), len(tokens))
        if rng.random() < 0.6:
            spans.append(Span(tokens[start][0], tokens[end - 1][1], rng.choice(LABELS)))
            spans += (
                generate_nested_spans(rng, tokens[start:end], depth + 1) if depth < 2 and rng.random() < 0.5 else []
            )
        start = end
    return spans


def generate_sentences(seed):
    rng = random.Random(seed)
    for _ in range(60):
        text, tokens = join_words(rng.choices(WORDS, k=rng.randint(1, 9)))
        yield Example(text, sort_spans(generate_nested_spans(rng, tokens)), tokens)


def generate_documents(seed):
    rng = random.Random(seed)
    for _ in range(60):
        text = rng.choice(["", " ", "\n"])
        tokens = []
        for word in rng.choices(WORDS, k=rng.randint(1, 9)):
            tokens.append((len(text), len(text) + len(word)))
            text += word + rng.choice([" ", " ", "", "  ", "\t", "\r\n", "\n\n", "\u2028"])
        yield Example(text, sort_spans(generate_nested_spans(rng, tokens)))


def round_trip(examples, format, directory):
    if format == "spacy":
        pytest.importorskip("spacy")
    path = directory / f"corpus{FORMATS[format].default_suffix}"
    save_examples(examples, path, format)
    return list(read_corpus(path).examples)


def test_every_writable_format_has_a_round_trip_test():
    writable_names = {name for name, file_format in FORMATS.items() if file_format.can_write_examples}
    assert writable_names == {*TEXT_PRESERVING_FORMATS, *TOKEN_PRESERVING_FORMATS, *FLAT_FORMATS, "io", "text"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format", TEXT_PRESERVING_FORMATS)
def test_round_trip_preserves_text_and_nested_spans(format, seed, tmp_path):
    examples = list(generate_documents(seed))
    assert [replace(example, tokens=None) for example in round_trip(examples, format, tmp_path)] == examples


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format", TOKEN_PRESERVING_FORMATS + FLAT_FORMATS)
def test_round_trip_preserves_tokens_and_spans(format, seed, tmp_path):
    examples = list(generate_sentences(seed))
    expected = (
        [replace(example, spans=select_outermost_spans(example.spans)) for example in examples]
        if format in FLAT_FORMATS
        else examples
    )
    assert round_trip(examples, format, tmp_path) == expected


@pytest.mark.parametrize("format", FLAT_FORMATS)
def test_tokenized_documents_align_with_their_text(format, tmp_path):
    examples = list(generate_documents(0))
    aligned_spans = align_spans(examples, round_trip(examples, format, tmp_path))
    for example, spans in zip(examples, aligned_spans, strict=True):
        expected = [
            (example.text[start:end].rstrip("\ufe0f"), label)
            for start, end, label in select_outermost_spans(example.spans)
        ]
        assert [(example.text[start:end].rstrip("\ufe0f"), label) for start, end, label in spans] == expected


def test_io_scheme_logs_merged_adjacent_entities(tmp_path, caplog):
    example = Example("ভোলা নাটোর", (Span(0, 4, "LOC"), Span(5, 10, "LOC")))
    assert round_trip([example], "io", tmp_path)[0].spans == (Span(0, 10, "LOC"),)
    assert "1 × boundary between neighbouring entities" in caplog.text


def test_each_format_uses_its_tools_offset_unit(tmp_path):
    for format in ("doccano", "label-studio", "brat"):
        save_examples([Example(EMOJI_TEXT, (Span(7, 12, "LOC"),))], tmp_path / format, format)
    assert json.loads((tmp_path / "doccano").read_bytes())["label"] == [[8, 13, "LOC"]]
    (result,) = json.loads((tmp_path / "label-studio").read_bytes())[0]["predictions"][0]["result"]
    assert result["value"] == {"start": 7, "end": 12, "text": "রংপুর", "labels": ["LOC"]}
    assert (tmp_path / "brat/0000001.ann").read_bytes().decode() == "T1\tLOC 7 12\tরংপুর\n"
    assert (tmp_path / "brat/0000001.txt").read_bytes().decode() == EMOJI_TEXT
