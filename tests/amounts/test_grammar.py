"""The grammar against independent arithmetic and calendars, on long and random input, and the tables' consistency."""

import random
from datetime import date
from decimal import Decimal
from itertools import pairwise

import pytest

from namkosh.amounts.extractor import get_amount_extractor
from namkosh.amounts.lexicon import build_lexicon
from namkosh.errors import NamkoshError
from namkosh.languages import read_language_table
from namkosh.text import get_default_tokenizer

LANGUAGES = ("bn", "as", "si", "hi")


def extract_values(lang, texts):
    return [amount.value for amount in get_amount_extractor(lang).extract_amounts(get_default_tokenizer()(texts))]


@pytest.mark.parametrize(
    ("lang", "scales", "unit"),
    [("bn", "কোটি লাখ হাজার শ", "টাকা"), ("as", "কোটি লাখ হাজাৰ শ", "টকা"), ("hi", "करोड़ लाख हज़ार सौ", "रुपये")],
)
def test_spelled_out_numbers_match_their_integers(lang, scales, unit):
    words = read_language_table(lang, "amounts")["numbers"]
    rng = random.Random(0)

    def spell_number(number):
        for scale, word in zip((10**7, 10**5, 1000, 100), scales.split(), strict=True):
            if number >= scale:
                return f"{spell_number(number // scale)} {word} {spell_number(number % scale)}"
        return words[str(number)].split()[0] if number else ""

    numbers = [*range(1, 200), *(rng.randrange(1, 10 ** rng.randint(3, 12)) for _ in range(2000))]
    assert extract_values(lang, [f"{spell_number(number)} {unit}" for number in numbers]) == numbers


def test_decimals_have_no_float_noise():
    rng = random.Random(1)
    texts = []
    expected = []
    for _ in range(3000):
        number = Decimal(rng.randrange(1, 10**6)).scaleb(-rng.randint(0, 4))
        word, scale = rng.choice([("", 1), ("হাজার", 10**3), ("লাখ", 10**5), ("লাখ কোটি", 10**12)])
        texts.append(f"{number:,f} {word} টাকা")
        expected.append(int(number * scale) if number * scale % 1 == 0 else float(number * scale))
    assert list(map(repr, extract_values("bn", texts))) == list(map(repr, expected))


def test_dates_agree_with_the_calendar():
    days = [(year, month, day) for year in (1900, 2000, 2023, 2024) for month in range(14) for day in range(33)]

    def format_date(*fields):
        try:
            return date(*fields).isoformat()
        except ValueError:
            return None

    for date_format in ("{2:02}/{1:02}/{0}", "{0}.{1}.{2}"):
        assert extract_values("si", [date_format.format(*day) for day in days]) == [format_date(*day) for day in days]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("৯" * 100_000 + " টাকা", [None]),
        ("এক " + "কোটি " * 100_000 + "টাকা", [None]),
        ("পাঁচ" * 100_000, []),
        ("৫ হাজার টাকা, " * 20_000, [5000] * 20_000),
    ],
    ids=["digits", "scales", "one token", "one run"],
)
def test_long_runs_do_not_overflow(text, expected):
    assert extract_values("bn", [text]) == expected


@pytest.mark.parametrize("lang", LANGUAGES)
def test_single_and_batched_calls_agree_on_random_text(lang):
    table = read_language_table(lang, "amounts")
    rng = random.Random(2)
    sections = [*(table[name] for name in table if name not in ("before", "after")), *table["after"].values()]
    words = [entry.split() for section in sections for entry in section.values()]
    words += [
        ["5", "12", "2020", "9.30", "1-2", "0", "1/2/2020", "-", ",", "%", "।", "x", "^", "10", "3/4", "(", ")", "."]
    ] * 100
    texts = [
        "".join(rng.choice(rng.choice(words)).replace("_", " ") + rng.choice(["", " ", " "]) for _ in range(9))
        for _ in range(1500)
    ]
    extractor = get_amount_extractor(lang)
    tokenize = get_default_tokenizer()
    batched_amounts = extractor.extract_amounts(tokenize(texts))
    assert len(batched_amounts) > 500
    assert all(left.start_token < left.end_token <= right.start_token for left, right in pairwise(batched_amounts))
    assert [amount[2:] for amount in batched_amounts] == [
        amount[2:] for text in texts for amount in extractor.extract_amounts(tokenize([text]))
    ]


def test_language_without_table_has_no_extractor():
    assert get_amount_extractor("xx") is None


def test_unknown_table_entry_is_named_in_error():
    with pytest.raises(NamkoshError, match=r"zz/amounts.toml: \[words\] cannot have the entry weakday"):
        build_lexicon("zz/amounts.toml", {"words": {"weakday": "x"}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("පැය 1610ට පැමිණියේය", "16:10"),
        ("පැය 1600 ට පැමිණියේය", "16:00"),
        ("පැය 0130 පිටත් විය", "01:30"),
        ("පැය 1800 දක්වා", "18:00"),
        ("පැය 1610ක් ගත විය", 1610),
        ("පැය 1143 ක සේවය", 1143),
        ("පැය 1000 ඉක්මවා", 1000),
        ("පැය 1675ට", 1675),
    ],
)
def test_four_digits_after_the_word_for_hour_are_a_time_unless_counted(text, expected):
    assert extract_values("si", [text]) == [expected]
