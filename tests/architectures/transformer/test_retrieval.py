from dataclasses import replace

from namkosh.architectures.transformer.config import TransformerConfig
from namkosh.architectures.transformer.retrieval import PassageIndex
from namkosh.architectures.transformer.training import build_torch_model


def test_context_is_the_sentences_that_share_rare_words(training_context, subword_tokenizer, encode_text):
    tokenize = training_context.tokenizer
    texts = ["রহিম একজন গায়ক", "আজ বৃষ্টি হল", "রহিম কাল নাটোর যাবে", "রহিম একজন গায়ক", "নাটোর থেকে রহিম ফিরল"]
    passages = PassageIndex.from_batches([tokenize(texts[:2]), tokenize(texts[2:])], subword_tokenizer)
    contexts = passages.retrieve_contexts(tokenize([texts[2], "অচেনা"]), 99)
    assert [context.tolist() for context in contexts] == [encode_text(texts[4]) + encode_text(texts[0]), []]


def test_sentences_with_personal_data_are_not_stored(training_context, encoder_directory, encode_text, tmp_path):
    lines = ["লিখুন rina@example.org ঠিকানায়", "রহিম একজন গায়ক", "ফোন ০১৭১২-৩৪৫৬৭৮", "দেখুন https://example.org/a"]
    (tmp_path / "raw.txt").write_text("\n\n".join(lines), encoding="utf-8")
    context = replace(training_context, raw_paths=(tmp_path / "raw.txt",))
    model = build_torch_model(context, TransformerConfig(encoder=str(encoder_directory), context=8), output_width=9)
    assert model.batcher.passages.subword_ids.tolist() == encode_text(lines[1])
