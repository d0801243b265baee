import pytest

from namkosh.text.visual_order import restore_logical_order


@pytest.mark.parametrize(
    ("visual_text", "expected"),
    [
        ("িতিন চট্টগ্রােম েগেলন", "তিনি চট্টগ্রামে গেলেন"),
        ("েপ্রম েভালা", "প্রেম ভোলা".replace("\u09cb", "\u09c7\u09be")),
        ("वह िबहार से िस्थत", "वह बिहार से स्थित"),
        ("ෙහට ෙප්\u200dරම මහනුවෙර්", "හෙට ප්\u200dරෙම මහනුවර\u0dd9\u0dca"),
        ("আমি ও তুমি িদনাজপুর বেল", "আমি ও তুমি দিনাজপুর বেল"),
    ],
)
def test_vowel_signs_are_moved_after_their_clusters(visual_text, expected):
    assert restore_logical_order(visual_text) == expected


@pytest.mark.parametrize("text", ["বেল ও তেল", "চেলসি ের কোচ", "दिल्ली में", "ে"])
def test_logical_order_is_unchanged(text):
    assert restore_logical_order(text) == text
