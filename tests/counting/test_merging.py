import unicodedata

import pytest


@pytest.fixture
def count_names(count_texts):
    def count_names(texts, **options):
        return [(row["name"], row["mentions"], row["documents"]) for row in count_texts(texts, **options)]

    return count_names


@pytest.mark.parametrize(
    ("lang", "label", "common", "rare"),
    [
        ("bn", "PER", "সুমিত রায়", unicodedata.normalize("NFC", "সুমীত রায়")),
        ("bn", "ORG", "জন কল্যাণ সমিতি", "জনকল্যান সমিতি"),
        ("bn", "ORG", "নদী রক্ষা জোট", "নদী রক্ষা জোটের"),
        ("as", "PER", "হৰেন বৰা", "হরেন বরা"),
        ("si", "ORG", "ධීවර බැංකුව", "ධීවර බැංකු"),
        ("si", "ORG", "තේ පර්යේෂණ මණ්ඩලය", "ශ්‍රී ලංකා තේ පර්යේෂණ මණ්ඩලය"),
        ("si", "PER", "නිමල් ගුණසේකර", "නිමල් ගුනසේකර"),
        ("hi", "PER", "आनंद फ़ारूक़ी", "आनन्द फारूकी"),
    ],
)
def test_variants_merge_under_the_commonest_spelling(count_names, lang, label, common, rare):
    texts = [f"[{label} {rare}] [{label} {common}]", f"[{label} {common}]"]
    assert count_names(texts, lang=lang) == [(common, 3, 2)]


@pytest.mark.parametrize(
    ("lang", "short_form", "full_name"),
    [("bn", "দুদক", "দুর্নীতি দমন কমিশন"), ("hi", "भाजपा", "भारतीय जनता पार्टी"), ("si", "JVP", "ජනතා විමුක්ති පෙරමුණ")],
)
def test_well_known_short_form_takes_the_full_name(count_names, lang, short_form, full_name):
    texts = [f"[ORG {short_form}]", f"[ORG {short_form}]", f"[ORG {full_name}]"]
    assert count_names(texts, lang=lang) == [(full_name, 3, 3)]


def test_acronym_follows_its_definitions_only_if_they_agree(count_names):
    texts = ["[ORG নরজো~নদী রক্ষা জোট]", "[ORG নরজো]", "[ORG নরজো]"]
    assert count_names(texts) == [("নদী রক্ষা জোট", 3, 3)]
    assert ("নরজো", 2, 2) in count_names([*texts, "[ORG নরজো~নগর রক্ষা জোট]"])


def test_generic_word_does_not_follow_one_documents_expansion(count_names):
    assert len(count_names(["[ORG কলেজ~মেঘনা কলেজ]", "[ORG কলেজ]"])) == 2


def test_bare_name_is_never_merged_across_documents(count_texts):
    texts = ["[PER সুমিত রায়] [PER সুমিত~সুমিত রায়]", "[PER সুমিত] [PER সুমীত]", "[PER সুমিত]"]
    rows = [(row["name"], row["mentions"], row["source"]) for row in count_texts(texts)]
    assert rows == [("সুমিত রায়", 2, None), ("সুমিত", 2, "texts:2"), ("সুমিত", 1, "texts:3")]
    assert [row["mentions"] for row in count_texts(texts, bare_names="merge")] == [3, 2]
    assert [row["name"] for row in count_texts(texts, bare_names="omit")] == ["সুমিত রায়"]


def test_names_with_one_link_merge(count_texts):
    [row] = count_texts(["[LOC আমেরিকা~~us] [LOC যুক্তরাষ্ট্র~~us]", "[LOC যুক্তরাষ্ট্র~~us]", "[LOC যুক্তরাষ্ট্র]"])
    assert row == {
        "label": "LOC",
        "name": "যুক্তরাষ্ট্র",
        "latin": "United States",
        "link": "us",
        "latitude": 37.2,
        "longitude": -95.7,
        "mentions": 4,
        "documents": 3,
        "type": "country",
        "source": None,
    }


def test_one_name_keeps_two_links_only_for_separate_places(count_texts):
    texts = ["[LOC ঢাকা~~city]"] * 3 + ["[LOC ঢাকা~~division]", "[LOC ঢাকা বিভাগ~~division]"]
    texts += ["[LOC মিরপুর~~mirpur-1]", "[LOC মিরপুর~~mirpur-2]"]
    mentions = {row["link"]: row["mentions"] for row in count_texts(texts)}
    assert mentions == {"city": 4, "division": 1, "mirpur-1": 1, "mirpur-2": 1}


def test_rare_link_is_not_given_to_the_unlinked_mentions(count_texts):
    rows = count_texts(["[LOC মিরপুর~~mirpur-1]", *["[LOC মিরপুর]"] * 9])
    assert [(row["link"], row["mentions"]) for row in rows] == [(None, 9), ("mirpur-1", 1)]


@pytest.mark.parametrize(("other_label", "other_count", "row_count"), [("LOC", 1, 1), ("LOC", 3, 2), ("WORK", 1, 2)])
def test_only_a_rare_confusion_of_labels_is_corrected(count_texts, other_label, other_count, row_count):
    rows = count_texts(["[ORG মেঘনা কলেজ]"] * 4 + [f"[{other_label} মেঘনা কলেজ]"] * other_count)
    assert (len(rows), rows[0]["label"]) == (row_count, "ORG")


def test_partial_name_follows_its_documents_expansion(count_names):
    texts = ["[PER সুমিত কুমার রায়] [PER সুমিত কুমার~সুমিত কুমার রায়]", "[PER সুমিত কুমার]"]
    assert count_names(texts) == [("সুমিত কুমার রায়", 3, 2)]
    assert len(count_names([text.replace("PER", "ORG") for text in texts])) == 2


def test_rare_longer_name_does_not_name_the_row(count_names):
    text = "[PER লতা সুমিত রায়]" + " [PER সুমিত রায়~লতা সুমিত রায়]" * 5
    assert count_names([text, "[PER সুমিত রায়]"]) == [("সুমিত রায়", 7, 2)]


def test_frequent_names_with_one_latin_spelling_merge(count_names):
    assert count_names(["[PER আব্দুল্লাহ খান]"] * 6 + ["[PER মোহাম্মদ খান]"] * 6 + ["[PER মোহাম্মাদ খান]"] * 5) == [
        ("মোহাম্মদ খান", 11, 11),
        ("আব্দুল্লাহ খান", 6, 6),
    ]


def test_area_is_told_from_its_town_in_latin(count_texts):
    rows = count_texts(["[LOC ঢাকা~~city] [LOC ঢাকা বিভাগ~~division]"])
    assert [row["latin"] for row in rows] == ["Dhaka", "Dhaka Division"]
