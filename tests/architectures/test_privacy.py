"""No kind that mines text from its training data may store an address or a long number."""

import pytest

import namkosh
from namkosh.core.annotation import Corpus, Example, Span

PRIVATE_TEXTS = ["zqtuli@zqmail.org", "https://zqsite.example/zqpage", "www.zqshop.in", "@zqhandle", "০১৯৫৫-৪৪৩৩২২"]


def make_examples(private_text):
    """Put `private_text` outside any span, next to a span, and inside one."""
    variant = private_text.replace("zq", "zqx").replace("০১", "০২")
    return [
        Example(f"লিখুন {private_text} ঠিকানায়"),
        Example(f"{private_text} জামাল {private_text}", (Span(len(private_text) + 1, len(private_text) + 6, "PER"),)),
        Example(f"লিখুন {variant} ঠিকানায়", (Span(6, 6 + len(variant), "PER"),)),
    ]


@pytest.mark.parametrize("kind", ["rules", "gazetteer", "hybrid", "hmm", "crf"])
def test_saved_model_holds_no_private_text(kind, pattern_corpus, tmp_path):
    private_examples = [example for text in PRIVATE_TEXTS for example in make_examples(text)]
    corpus = Corpus.from_examples([*pattern_corpus.examples, *private_examples * 10])
    namkosh.train(kind, corpus, dev=pattern_corpus, lang="bn", output=tmp_path / "model")
    content = b"".join(path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file())
    fragments = ["tuli", "mail.org", "site.example", "shop.in", "handle", "৪৪৩৩২২", "443322"]
    assert [fragment for fragment in fragments if fragment.encode() in content] == []
