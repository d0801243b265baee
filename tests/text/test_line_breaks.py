import textwrap

import pytest

from namkosh.text.line_breaks import unwrap_lines

PARAGRAPH = (
    "জেলা শহরের নতুন সেতুটি গতকাল সকালে খুলে দেওয়া হয়েছে বলে জানান প্রকৌশলী মো. আবদুল করিম। তিনি বলেন, সেতুটি তৈরি করতে "
    "তিন বছর সময় লেগেছে এবং এতে দুই পারের মানুষের যাতায়াত সহজ হবে। স্থানীয় ব্যবসায়ীরা আশা করছেন যে এখন বাজারে পণ্য "
    "আনতে খরচ অনেক কমে যাবে এবং কৃষকেরা ভালো দাম পাবেন।"
)


@pytest.mark.parametrize("width", range(30, 130, 7))
def test_wrapped_paragraph_is_restored(width):
    assert unwrap_lines(textwrap.fill(PARAGRAPH, width)) == PARAGRAPH


@pytest.mark.parametrize("headline", ["সেতু খুলে দিলেন সালমা খাতুন", "নতুন সেতু " * 8 + "খুলল"])
@pytest.mark.parametrize("width", [70, 1000])
def test_headline_stays_apart_from_its_paragraph(headline, width):
    assert unwrap_lines(f"{headline}\n{textwrap.fill(PARAGRAPH, width)}") == f"{headline}\n{PARAGRAPH}"


@pytest.mark.parametrize(
    "text",
    [
        "রহিম\nরহমান",
        "পাবনা\nকলেজ রোড\nনাটোর",
        "উপস্থিত ছিলেন:\nমো. আবদুল করিম\nমোছা. সালমা খাতুন\nনীলা রায় চৌধুরী\nসভা দুপুরে শেষ হয়।",
        "পাবনা বিজ্ঞান ও প্রযুক্তি বিশ্ববিদ্যালয়\nযশোর বিজ্ঞান ও প্রযুক্তি বিশ্ববিদ্যালয়\nখুলনা প্রকৌশল ও প্রযুক্তি বিশ্ববিদ্যালয়",
        "পাবনা\n\nকলেজ খুলেছে।",
        "নাম\tপাবনা\nকলেজ\tনাটোর",
        f"১. {PARAGRAPH[:68]}\n২. {PARAGRAPH[90:150]}।",
        "नई दिल्ली\nमोहन वर्मा ने कहा।",
        "සුනිල් පෙරේරා\nනිමල් සිල්වා\nකමල් ප්‍රනාන්දු",
        "\n \n",
    ],
)
def test_lists_rows_and_paragraphs_stay_apart(text):
    assert unwrap_lines(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "সে রাজশাহী\nকলেজে পড়ে",
        "মুঠ তিনি\nকোটি টকা",
        "कुल ढाई\nहज़ार रुपये",
        "ඔහු කොළඹ\nවිශ්වවිද්‍යාලයට ගියා.",
        "সভায় ছিলেন আবদুর\nরহমান।",
        "সভায় ছিলেন মো.\nকরিম।",
        "আজ ছুটি। কাল সালমা\nবেগম আসবেন।",
        "ඔහු ශ්\u200dරී\nජයවර්ධනපුරයට ගියා.",
        "তারা পাবনা,\nনাটোর ও বগুড়া যাবে।",
    ],
)
def test_short_line_is_joined_to_a_continuation_word(text):
    assert unwrap_lines(text) == text.replace("\n", " ")
