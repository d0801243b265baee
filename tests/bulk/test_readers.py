import textwrap

PARAGRAPH = "গত সপ্তাহে বাজারে গিয়ে তিনি নতুন ঘরের জন্য মোট আড়াই হাজার টাকা খরচ করে অনেক জিনিস কিনেছিলেন বলে জানান।"


def test_wrapped_text_is_reported_and_can_be_read_by_paragraph(tmp_path, model, tag_to_records, caplog):
    wrapped = textwrap.fill(PARAGRAPH, PARAGRAPH.index("হাজার") + 1)
    assert "আড়াই\nহাজার" in wrapped
    (tmp_path / "a.txt").write_text(f"{wrapped}\n\n{wrapped}\n")
    assert len(tag_to_records(tmp_path / "a.txt")) == 2 * len(wrapped.splitlines()) + 1
    assert "--from paragraphs" in caplog.text
    records = tag_to_records(tmp_path / "a.txt", format="paragraphs")
    assert [record["text"] for record in records] == [wrapped, wrapped]
    assert [entity["value"] for entity in records[1]["entities"] if entity["label"] == "CUR"] == [2500]


def test_one_paragraph_per_line_is_not_reported_as_wrapped(tmp_path, tag_to_records, caplog):
    (tmp_path / "a.txt").write_text(f"{PARAGRAPH}\n" * 10)
    assert len(tag_to_records(tmp_path / "a.txt")) == 10
    assert not caplog.messages
