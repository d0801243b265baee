import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from namkosh.text import get_default_tokenizer, segment


def format_segmentation(text):
    return " ¶ ".join(" ".join(text[start:end] for start, end in sentence) for sentence in segment(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("বাড়ি খুলনা।বগুড়া কাছে।", "বাড়ি খুলনা । ¶ বগুড়া কাছে ।"),
        ("বাড়ি খুলনা| অফিস পাবনা\u09f7", "বাড়ি খুলনা | ¶ অফিস পাবনা \u09f7"),
        ("मैं आया।तुम गए?!हाँ", "मैं आया । ¶ तुम गए ? ! ¶ हाँ"),
        ("মেঘ স্টোর্স প্রা. লি. খুলেছে। ভালো।", "মেঘ স্টোর্স প্রা. লি. খুলেছে । ¶ ভালো ।"),
        ("এ.কে.এম. সেলিম এলেন", "এ. কে. এম. সেলিম এলেন"),
        ("প্রকল্প ব্যব. সেলিম এলেন।", "প্রকল্প ব্যব . সেলিম এলেন ।"),
        ("আমরা যাব খুলনা. তুমি থাকো.", "আমরা যাব খুলনা . ¶ তুমি থাকো ."),
        ("ප.ව. 4.15ට දුම්රිය ගියා. ඔහු ආවේ ය. ඩී.එම්. නිමල්", "ප. ව. 4.15ට දුම්රිය ගියා . ¶ ඔහු ආවේ ය . ¶ ඩී. එම්. නිමල්"),
        ("කි.මී 5 ක් රු.200යි", "කි. මී 5 ක් රු. 200යි"),
        ("डॉ॰ राम और Dr. A. Roy", "डॉ॰ राम और Dr. A. Roy"),
        ("ড° বৰা আহিল", "ড° বৰা আহিল"),
        ("২,৪০,০০০.২৫ টাকা, ১২/১১/২০২৩ ও ১০-১২", "২,৪০,০০০.২৫ টাকা , ১২/১১/২০২৩ ও ১০-১২"),
        ("2021. 03. 05 දින", "2021 . 03 . 05 දින"),
        ("আজ WHO-র report", "আজ WHO - র report"),
        ("থানাঃ পাবনা, সময় ৮ঃ৪৫", "থানা ঃ পাবনা , সময় ৮ঃ৪৫"),
        ("থানাঃপাবনা মোঃসেলিম ডা: রুমা", "থানা ঃ পাবনা মোঃ সেলিম ডা: রুমা"),
        ("অতঃপর নি:শব্দ পুনঃ दुःख अतः", "অতঃপর নি:শব্দ পুনঃ दुःख अतः"),
        ("ප්\u200dරධාන ක්\u200dරීඩා", "ප්\u200dරධාන ක්\u200dරීඩා"),
        ("\ufeffতারা\u200c খুল\u200c\u200cনা জগত্\u200d", "তারা খুল\u200c\u200cনা জগত্\u200d"),
        ("বাহ 👍🏽👨\u200d👩\u200d👧খুলনা❤\ufe0f", "বাহ 👍🏽👨\u200d👩\u200d👧 খুলনা ❤\ufe0f"),
        ("ক’লা ক'লা ক\u02bcলা ভিডিঅ’ ‘নদী’", "ক’লা ক'লা ক\u02bcলা ভিডিঅ’ ‘ নদী ’"),
        ("“যাব।” বলল সে\nশিরোনাম\r\nখবর", "“ যাব । ” ¶ বলল সে ¶ শিরোনাম ¶ খবর"),
        ("দেখুন https://a.example/ঢাকা?x=1। বা ab@mail.example.", "দেখুন https://a.example/ঢাকা?x=1 । ¶ বা ab@mail.example ."),
        ("www.gov.example/a, ঠিক", "www.gov.example/a , ঠিক"),
        ("ক\ud800খ\x00গ", "ক \ud800 খ গ"),
        (" \u200c\n", ""),
        ("নাম\tজেলা \t রুমা\tপাবনা", "নাম ¶ জেলা ¶ রুমা ¶ পাবনা"),
        ("#শুভ_নববর্ষ_১৪৩১ my_file #_ক #খ_", "# শুভ নববর্ষ ১৪৩১ my _ file # _ ক # খ _"),
        ("නිමල්\ufeff නිමල්\u200b නිමල්\u200d", "නිමල් නිමල් නිමල්\u200d"),
        ("ගාල්ල\u0dd9\u0dca\u200d ගාල්ල\u0dda\u200d", "ගාල්ල\u0dd9\u0dca ගාල්ල\u0dda"),
    ],
)  # fmt: skip
def test_text_is_split_into_tokens_and_sentences(text, expected):
    assert format_segmentation(text) == expected


DIFFICULT_TEXTS = st.text("কমডাোত্ঃ।.:,-/'’@ aZ1৫\n\u200d\u200c🎉\ufe0fපෙ°#_\t\ud800", max_size=30) | st.text(max_size=10)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(DIFFICULT_TEXTS, max_size=4))
def test_tokens_cover_every_letter_in_order_in_any_batch(texts):
    batch = get_default_tokenizer()(texts)
    tokens = batch.tokens
    offsets = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
    sentences_by_text = [[] for _ in texts]
    for text_id, sentence in zip(tokens.sentence_text_ids, batch.group_by_sentence(offsets), strict=True):
        text_offset = tokens.text_offsets[text_id]
        sentences_by_text[text_id].append([(start - text_offset, end - text_offset) for start, end in sentence])
    assert sentences_by_text == list(map(segment, texts))
    for text, sentences in zip(texts, sentences_by_text, strict=True):
        token_offsets = list(itertools.chain(*sentences))
        boundaries = [0, *itertools.chain(*token_offsets), len(text)]
        assert boundaries == sorted(boundaries)
        assert all(sentences)
        assert all(start < end for start, end in token_offsets)
        gaps = "".join(text[start:end] for start, end in itertools.batched(boundaries, 2, strict=True))
        assert not any(character.isalnum() for character in gaps)
    token_texts = batch.get_token_texts()
    assert len(set(token_texts)) == batch.words.n_words == len(set(zip(token_texts, tokens.word_ids, strict=True)))
