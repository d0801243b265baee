"""Latin spellings of whole names."""

import random
import unicodedata

import pytest

from namkosh import NamkoshError, romanize
from namkosh.romanization import romanize_many
from namkosh.romanization.romanizer import LEXICON_PATH, TRANSDUCER_PATH


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("চট্টগ্রাম", "Chattogram"),
        ("ভারত", "India"),
        ("भारत", "India"),
        ("भारत कुमार", "Bharat Kumar"),
        ("খুলনা বিশ্ববিদ্যালয়", "Khulna University"),
        ("মোঃ আনোয়ার হোসেন", "Md. Anwar Hossain"),
        ("এম এ করিম", "M A Karim"),
        ("ভারতীয় জনতা পার্টি", "Bharatiya Janata Party"),
        ("ডিএমপি", "DMP"),
        ("एनटीपीसी", "NTPC"),
        ("කේ.ඩී. පෙරේරා", "K.D. Perera"),
        ("මහනුවර", "Kandy"),
        ("অতুল শৰ্মা", "Atul Sarma"),
        ("অতুল শর্মা", "Atul Sharma"),
        ("রংপুর-৩", "Rangpur-3"),
        ("BRAC ব্যাংক (ঢাকা)", "BRAC Bank (Dhaka)"),
        ("Zoë O’Neil", "Zoë O’Neil"),
        ("", ""),
    ],
)
def test_established_spellings_initials_and_acronyms(name, expected):
    assert romanize(name) == expected


def test_lang_selects_assamese_spelling():
    assert romanize("চৌধুরী", lang="as") == "Choudhury"
    assert romanize("চৌধুরী", lang="bn") == "Chowdhury"


@pytest.mark.parametrize("name", ["বড়ুয়া সোনাতলী", "ශ්‍රියාණි කොස්තා", "फ़िरोज़ गढ़वी"])
def test_unicode_forms_give_same_spelling(name):
    forms = [unicodedata.normalize("NFD", name), name.replace("\u200d", ""), f"\ufeff{name}"]
    assert romanize_many(forms) == [romanize(name)] * 3


def test_arbitrary_letters_give_ascii_and_do_not_depend_on_batch():
    rng = random.Random(0)
    alphabets = ["কখগচটদনমরলসহািীুেো্ং", "कखगचटदनमरलसहािीुेो्ं", "කගචටදනමරලසහාිීුෙෝං"]
    names = ["".join(rng.choices(rng.choice(alphabets), k=rng.choice([1, 3, 7, 12, 150]))) for _ in range(600)]
    spellings = romanize_many(names)
    assert all(map(str.isascii, spellings))
    assert [*map(romanize, names[:60])] == spellings[:60]


def test_invalid_arguments_are_rejected():
    with pytest.raises(NamkoshError, match="expected a string, got None"):
        romanize(None)
    with pytest.raises(NamkoshError, match="expected a list of names"):
        romanize_many("ঢাকা")


def test_bundled_files_are_small():
    assert LEXICON_PATH.stat().st_size + TRANSDUCER_PATH.stat().st_size < 4_000_000


def test_well_known_organization_gets_its_english_name():
    assert romanize_many(["জাতীয় রাজস্ব বোর্ড", "सीमा सुरक्षा बल"]) == ["National Board of Revenue", "Border Security Force"]
