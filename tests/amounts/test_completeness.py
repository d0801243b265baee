"""A part of an expression never has a value."""

import pytest

from namkosh.amounts.extractor import get_amount_extractor
from namkosh.text import get_default_tokenizer


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("hi", "चार सौ तिरसट रुपये"),
        ("hi", "तिर्सठ हज़ार रुपये"),
        ("hi", "दो लाख तिरसट हज़ार रुपये"),
        ("hi", "6 × 8 फुट"),
        ("hi", "2^10 मीटर"),
        ("hi", "3e+6 किलोमीटर"),
        ("hi", "चार और दो तिहाई किलो"),
        ("hi", "तापमान - 12 डिग्री"),
        ("hi", "2018 / 07"),
        ("bn", "তিনশ চুয়াল্লিস টাকা"),
        ("bn", "৩/৪ কেজি"),
        ("bn", "৯-৪ হাজার টাকা"),
        ("as", "চয়ত্ৰিছ হাজাৰ টকা"),
        ("si", "පහෙන් තුනක්"),
        ("si", "සංචාරකයන් 312 486ක්"),
    ],
)
def test_partly_read_expression_has_no_value(lang, text):
    amounts = get_amount_extractor(lang).extract_amounts(get_default_tokenizer()([text]))
    assert amounts
    assert {(amount.value, amount.low, amount.high) for amount in amounts} == {(None, None, None)}
