"""The transducer, without the lexicon."""

import random

import pytest

from namkosh.romanization.romanizer import TRANSDUCER_PATH
from namkosh.romanization.transducer import LANGUAGES, Transducer

REGULAR_NAMES = {
    "bn": "তালতলাপুর taltalapur বেলগাছি belgachi কাশিনগর kashinagar মনিরপুর manirpur সুলতানগঞ্জ sultanganj",
    "as": "বালিগুরি baliguri নলগুরি nalguri বেলবারী belbari কুমারগাঁও kumargaon মালিপথার malipathar",
    "hi": "रामलालपुर ramlalpur सोहनगंज sohanganj किशनबाग kishanbagh मोतीनगर motinagar कमलाकांत kamlakant",
    "si": "මල්ගම malgama රන්වල ranwala පිටිගොඩ pitigoda සිරිවත්ත siriwatta නිමල්පුර nimalpura",
}


def test_bundled_transducer_spells_most_regular_names():
    transducer = Transducer.load(TRANSDUCER_PATH)
    is_correct = []
    for lang, pairs in REGULAR_NAMES.items():
        words = pairs.split()[::2]
        spellings = transducer.transliterate_words(words, [LANGUAGES.index(lang)] * len(words))
        is_correct += map(str.__eq__, spellings, pairs.split()[1::2], strict=True)
    assert sum(is_correct) >= 0.7 * len(is_correct)


def test_trained_and_saved_transducer_reproduces_context_rule(tmp_path):
    pytest.importorskip("torch")
    from recipes.romanization.training import AlignedWord, train_transducer

    def spell_letters(word):
        """Give each consonant an `a`, except at the end of the word."""
        return [
            {"क": "k", "म": "m", "ल": "l"}[letter] + ("a" if index < len(word) else "")
            for index, letter in enumerate(word, 1)
        ]

    rng = random.Random(0)
    words = [*dict.fromkeys("".join(rng.choices("कमल", k=rng.randint(2, 8))) for _ in range(600))]
    examples = [AlignedWord(word, spell_letters(word), "hi", "newspaper", 1) for word in words[30:]]
    train_transducer(examples, n_steps=40).save(tmp_path / "transducer.safetensors")
    spellings = Transducer.load(tmp_path / "transducer.safetensors").transliterate_words(words[:30], [3] * 30)
    assert spellings == ["".join(spell_letters(word)) for word in words[:30]]
