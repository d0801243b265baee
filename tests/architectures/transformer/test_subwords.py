from dataclasses import replace

import numpy as np
import pytest

from namkosh.architectures.transformer.subwords import normalize_spellings


@pytest.mark.parametrize("window_size", [32, 45, 58])
def test_windows_score_each_token_once_with_context(training_context, subword_tokenizer, window_size):
    rng = np.random.default_rng(window_size)
    texts = [" ".join("ক" * length for length in rng.integers(1, max_length, 150)) for max_length in (3, 9, 40)]
    batch = training_context.tokenizer(texts)
    tokenizer = replace(subword_tokenizer, window_size=window_size)
    subword_ids, offsets = tokenizer.encode_tokens(batch)
    token_count = 0
    for window in tokenizer.build_windows(batch):
        assert window.first_token == token_count
        assert len(window.input_ids) <= window_size + 2
        for token, position in enumerate(window.token_positions, window.first_token):
            expected = subword_ids[offsets[token] : offsets[token + 1]].tolist()
            assert window.input_ids[position : position + len(expected)].tolist() == expected
        token_count += len(window.token_positions)
        if token_count < 150:
            assert len(window.input_ids) - window.token_positions[-1] > window_size // 4
    assert token_count == batch.n_tokens


@pytest.mark.parametrize(
    ("conventional", "typed"),
    [
        ("বগুড\u09bcা", "বগু\u09dcা"),
        ("ভোলা", "ভ\u09c7\u09beলা"),
        ("আসাম", "\u0985\u09beসাম"),
        ("বিদ্যুৎ", "বিদ্যুত্\u200d"),
        ("চট্টগ্রাম", "চট্\u200c\u200cটগ্রাম"),
        ("ශ්\u200dරී", "ශ්රී"),
        ("দুঃখ", "দুঃখ"),
        ("উত্তর", "উত্তর"),
        ("UNICEF", "UNI\u00adCEF"),
        ("গুৱাহাটীৰ", "গুৱাহাটীৰ"),
    ],
)
def test_spelling_variants_normalize_to_the_conventional_one(training_context, conventional, typed):
    for word in (conventional, typed):
        assert normalize_spellings(training_context.tokenizer([word]), "ৰৱ") == [conventional]


def test_uncased_tokenizer_keeps_vowel_signs_and_strips_latin_accents(encode_text):
    assert encode_text("কুল") != encode_text("কল")
    assert encode_text("Café") == encode_text("cafe")
