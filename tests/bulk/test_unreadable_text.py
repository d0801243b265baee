import pytest

from namkosh.bulk.unreadable_text import diagnose_text

BENGALI = "আমরা কাল খুলনায় যাব।"
BIJOY = "wZwb MZKvj XvKv †_‡K G‡m‡Qb|"


@pytest.mark.parametrize(
    ("text", "language_code", "problem", "explanation"),
    [
        ("The minister went to Sylhet on Monday.", None, "in none of the languages", "English"),
        ("ami kal Dhaka theke jabo", None, "in none of the languages", "romanized"),
        (BIJOY, None, "in none of the languages", "legacy font"),
        ("uu wo fld<U hkjd'", None, "in none of the languages", "legacy font"),
        ("Hkkjr ljdkj us fnYyh esa", None, "in none of the languages", "legacy font"),
        ("அவர் சென்னை சென்றார்", None, "in none of the languages", "Tamil script"),
        ("???? ??? ??????", None, "in none of the languages", "ANSI"),
        (BENGALI.encode().decode("latin-1"), "bn", "not in Bengali", "mojibake"),
        (BENGALI, "si", "not in Sinhala", "Bengali script"),
        (f"{BENGALI} {BIJOY}", "bn", "only partly readable", "legacy font"),
        (f"He said that they would all come later. {BENGALI}", "bn", "only partly readable", "English"),
    ],
)
def test_unreadable_text_gets_its_true_cause(text, language_code, problem, explanation):
    diagnosis = diagnose_text(text, language_code)
    assert diagnosis.problem == problem
    assert explanation in diagnosis.explanation


@pytest.mark.parametrize(
    ("text", "language_code"),
    [
        ("", None),
        ("12.5 %", "bn"),
        (BENGALI, "as"),
        ("Any text at all", "xx"),
        ("সংস্থাটি (World Health Organization) জানায়, YouTube ও iPhone WhatsApp চলে।", "bn"),
        ("দেখুন https://example.org/aB3vk?q=jK #bdNews @xYz", "bn"),
    ],
)
def test_ordinary_text_has_no_diagnosis(text, language_code):
    assert diagnose_text(text, language_code) is None


def test_run_counts_each_cause_with_its_first_location(tmp_path, tag_to_records, caplog):
    (tmp_path / "a.txt").write_text(f"{BENGALI}\n{BENGALI} {BIJOY}\nGood morning\nGood night\n")
    tag_to_records(tmp_path / "a.txt")
    partial_message, latin_message = caplog.messages
    assert partial_message.startswith(f"1 text was only partly readable, first at {tmp_path}/a.txt:2. ")
    assert latin_message.startswith(f"2 texts were in none of the languages, first at {tmp_path}/a.txt:3. ")
    assert ("Bijoy" in partial_message, "Bijoy" in latin_message) == (True, False)
