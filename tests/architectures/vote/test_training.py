import pytest

import namkosh
from namkosh import NamkoshError


def test_vote_copies_its_models_and_does_not_overwrite_them(training_context, tmp_path):
    corpus = training_context.corpora[0]
    options = {"dev": training_context.dev, "lang": "bn"}
    model_directories = [tmp_path / name for name in "abc"]
    for directory in model_directories:
        namkosh.train("crf", corpus, output=directory, **options)
    options["models"] = model_directories
    with pytest.raises(NamkoshError, match="would change the input"):
        namkosh.train("vote", corpus, output=model_directories[0], **options)
    with pytest.raises(NamkoshError, match=r"weights=1,2.*expected 3 positive weights.*got 2"):
        namkosh.train("vote", corpus, output=tmp_path / "vote", weights="1,2", **options)
    namkosh.train("vote", corpus, output=tmp_path / "vote", **options)
    for directory in model_directories:
        directory.rename(directory.with_suffix(".moved"))
    entities = namkosh.load(tmp_path / "vote").tag("রহিম কাল ভোলা যাবে।")
    assert [entity.text for entity in entities] == ["রহিম", "ভোলা"]
