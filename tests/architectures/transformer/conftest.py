import pytest

from namkosh.architectures.transformer.pretrained import build_subword_tokenizer, load_pretrained


@pytest.fixture(scope="session")
def subword_tokenizer(training_context, encoder_directory):
    pretrained = load_pretrained(str(encoder_directory), "encoder")
    return build_subword_tokenizer(pretrained.tokenizer, pretrained.max_text_subwords, training_context.batch)


@pytest.fixture(scope="session")
def encode_text(training_context, subword_tokenizer):
    """Return a function from a text to its subword ids."""
    return lambda text: subword_tokenizer.encode_tokens(training_context.tokenizer([text]))[0].tolist()
