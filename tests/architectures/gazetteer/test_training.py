import namkosh


def test_listed_words_that_the_data_contradicts_are_dropped(pattern_corpus, tag_mentions, tmp_path):
    (tmp_path / "LOC.txt").write_text("কাল\nKhulna\n", encoding="utf-8")
    model = namkosh.train(
        "gazetteer", pattern_corpus, lang="bn", output=tmp_path / "model", lists=[tmp_path / "LOC.txt"]
    )
    assert tag_mentions(model, "কাল খুলনায় ও নাটোরে") == [("খুলনায়", "LOC"), ("নাটোরে", "LOC")]
