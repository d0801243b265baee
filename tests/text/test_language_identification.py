import pytest

from namkosh.io.model_directory import BUNDLED_MODELS
from namkosh.languages import LANGUAGE_CODES, Language, get_language
from namkosh.text import get_default_tokenizer
from namkosh.text.language_identification import LanguageIdentifier


@pytest.mark.parametrize(
    ("text", "expected_text_code", "expected_sentence_codes"),
    [
        ("আমরা কাল বাড়ি যাব।", "bn", ["bn"]),
        ("ছোৱালীজনী ঘৰলৈ আহিল।", "as", ["as"]),
        ("মই আজি ঘরত আছিলো আরু পঢ়িছিলো।", "as", ["as"]),
        ("අපි හෙට ගෙදර යනවා.", "si", ["si"]),
        ("हम कल घर जा रहे हैं।", "hi", ["hi"]),
        ("তেওঁ ঘৰলৈ গ’ল। ভাল কথা।", "as", ["as", "as"]),
        ("তিনি ঘরে গেলেন। ভাল কথা।", "bn", ["bn", "bn"]),
        ("তিনি ঘরে গেলেন এবং গান করেন। তেওঁ ঘৰলৈ গ’ল।", "bn", ["bn", "as"]),
        ("আমরা কাল বাড়ি যাব। අපි යනවා. We go. हम जाते हैं।", "bn", ["bn", "si", None, "hi"]),
        ("আমরা যাব। 12/11/2023", "bn", ["bn", "bn"]),
        ("Avgiv Kvj evwo hve|", None, [None]),
        ("12/11/2023 🎉", None, [None]),
        ("मी घरी जात आहे आणि ते येत आहेत.", "", [""]),
        ("", None, []),
    ],
)
def test_languages_are_identified(text, expected_text_code, expected_sentence_codes):
    identifier = LanguageIdentifier(list(map(get_language, LANGUAGE_CODES)), BUNDLED_MODELS)
    sentence_language_ids, text_language_ids = identifier(get_default_tokenizer()(["ঘৰৰ পৰা", text]))
    codes = [*identifier.codes, None]
    assert codes[text_language_ids[1]] == expected_text_code
    assert [codes[language_id] for language_id in sentence_language_ids[1:]] == expected_sentence_codes


def test_any_number_of_languages_can_be_added():
    words = [f"टिम{'क' * length}" for length in range(1, 41)]
    new_languages = [Language(word, word, "Devanagari", common_words=(word,)) for word in words]
    identifier = LanguageIdentifier([*map(get_language, LANGUAGE_CODES), *new_languages], BUNDLED_MODELS)
    texts = [*(f"{word} {word} {word}" for word in words), "हम कल घर जा रहे हैं।", "ছোৱালীজনী ঘৰলৈ আহিল।"]
    language_ids = identifier(get_default_tokenizer()(texts)).text_language_ids
    assert [identifier.codes[language_id] for language_id in language_ids] == [*words, "hi", "as"]
