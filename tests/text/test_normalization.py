import unicodedata

import pytest

from namkosh.text import key
from namkosh.text.normalization import normalize_words


@pytest.mark.parametrize(
    "spellings",
    [
        ("পা\u09dcা", "পাড\u09bcা"),
        ("নো\u09dfাখালী", "ন\u09c7\u09beয\u09bcাখালী", "ন\u09be\u09c7\u09dfাখালী"),
        ("আলো", "\u0985\u09beলো"),
        ("කොට", "ක\u0dd9\u0dcfට"),
        ("රෝද", "ර\u0dd9\u0dcf\u0dcaද", "ර\u0dd9\u0dca\u0dcfද"),
        ("ආවා", "අ\u0dcfවා"),
        ("জগৎ", "জগত্\u200d"),
        ("ප්\u200dරධාන", "ප්රධාන"),
        ("খুলনা", "খুল\u200c\u200bনা\u00ad"),
        ("মোঃ", "মো.", "মো:"),
        ("ড.", "ড°"),
        ("পাবনা", "পাাবনাাা"),
        ("ভোলা", "ভ\u09c7\u09be\u09c7\u09beলা"),
        ("दिल्ली", "दििल््लीी"),
        ("මාතර", "මාාතර"),
        ("৮ঃ৪৫", "8:45", "८:४५"),
        ("ক’লা", "ক'লা", "ক\u02bcলা"),
        ("।", "|", "\u09f7"),
        ("Dhaka", "DHAKA", "ｄｈａｋａ"),
        ("\u095bमीन", "ज\u093cमीन"),
    ],
)
def test_spellings_of_one_word_share_a_key(spellings):
    words = normalize_words(spellings)
    assert len(set(words.decode_keys())) == len(set(words.hashes)) == 1


def test_different_words_keep_different_keys():
    words = ["মুল", "মল", "মূল", "মালা", "এ", "এ.", "යන", "යෙන", "জল", "জ্বল", "মমতা", "মতা", "११", "१"]
    assert len(set(map(key, words))) == len(words)


@pytest.mark.parametrize("block", [range(0x900, 0xA00), range(0xD80, 0xE00), range(0xC0, 0x130), range(0x400, 0x460)])
def test_canonically_equivalent_spellings_share_a_key(block):
    letters = [f"ক{chr(code_point)}ক" for code_point in block]
    decomposed = [unicodedata.normalize("NFD", letter) for letter in letters]
    assert normalize_words(letters).decode_keys() == normalize_words(decomposed).decode_keys()


def test_stored_hash_function_is_unchanged():
    state = 0xCBF29CE484222325
    for letter in "ঢাকা":
        state = (state ^ ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 32
    assert normalize_words(["ঢাকা"]).hashes.tolist() == [state]
