"""Shared fixtures: a small synthetic corpus, and a tiny encoder that splits every name into several subwords."""

import os
import random
import signal

import pytest

from namkosh.core.annotation import Corpus, Example, Span
from namkosh.languages import get_language

# A shell's background job ignores SIGINT, and so would the subprocesses that tests start in order to interrupt them.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Ray lowers its workers' priority, so they would starve beside the other test process.
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112

ENTITY_NAMES = {
    "PER": ["রহিম", "সালমা খাতুন", "করিম", "নীলা রায়", "জসিম উদ্দিন"],
    "LOC": ["রংপুর", "সিলেট", "নাটোর", "বগুড়া", "ভোলা"],
}
SENTENCE_TEMPLATES = [
    "PER কাল LOC যাবে ।",
    "আমরা যাব LOC ।",
    "আজ বৃষ্টি হল ।",
    "আজ PER এসেছে ।",
    "LOC থেকে PER ফিরল",
    "আজ বৃষ্টি হল আজ",
]
SENTENCE_TEMPLATES += ["আজ বৃষ্টি হল " * n_repeats + "আমরা যাব LOC ।" for n_repeats in range(3, 7)]


def make_corpus(n_sentences, seed):
    rng = random.Random(seed)
    examples = []
    for _ in range(n_sentences):
        text = ""
        spans = []
        for word in rng.choice(SENTENCE_TEMPLATES).split():
            if word in ENTITY_NAMES:
                name = rng.choice(ENTITY_NAMES[word])
                spans.append(Span(len(text), len(text) + len(name), word))
                word = name
            text += f"{word} "
        examples.append(Example(text.strip(), tuple(spans)))
    return Corpus.from_examples(examples)


@pytest.fixture(scope="session")
def training_context():
    from namkosh.training.context import TrainingContext

    return TrainingContext((make_corpus(150, 0),), make_corpus(30, 1), get_language("bn"))


@pytest.fixture(scope="session")
def raw_text_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "raw.txt"
    path.write_text("".join(f"{example.text}\n" for example in make_corpus(400, 2).examples), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def encoder_directory(tmp_path_factory):
    """Save an uncased BERT, whose own tokenizer would strip vowel signs."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    letters = [
        chr(code_point) for code_point in (*range(0x21, 0x7F), 0x964, *range(0x980, 0xA00), *range(0xD80, 0xE00))
    ]
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    subwords += sorted(
        {word for template in SENTENCE_TEMPLATES for word in template.split()} - {*ENTITY_NAMES, *subwords}
    )
    subwords += sorted({word[:2] for names in ENTITY_NAMES.values() for name in names for word in name.split()})
    directory = tmp_path_factory.mktemp("encoder")
    transformers.BertTokenizer({subword: index for index, subword in enumerate(subwords)}).save_pretrained(directory)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(subwords), max_position_embeddings=64, **sizes)
    model = transformers.BertModel(config)
    torch.nn.init.normal_(model.get_input_embeddings().weight)  # Words outweigh positions, as if pretrained.
    model.save_pretrained(directory)
    return directory
