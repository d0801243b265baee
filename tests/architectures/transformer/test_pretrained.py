import io
import json
import shutil

import pytest
import sentencepiece
import transformers

from namkosh import NamkoshError
from namkosh.architectures.transformer import pretrained
from namkosh.architectures.transformer.pretrained import build_subword_tokenizer, load_pretrained


@pytest.mark.parametrize("name", ["models/bert", "bert", "./bert", "/no/such/bert", "hf:../bert", "a--b/..c", ""])
def test_mistyped_directory_is_never_downloaded(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pretrained, "_load_from_source", lambda *_: pytest.fail("a loader was called"))
    with pytest.raises(NamkoshError, match=r"no such directory|no config\.json"):
        load_pretrained(name, "encoder")


def test_remote_code_is_not_run(encoder_directory, tmp_path):
    directory = shutil.copytree(encoder_directory, tmp_path / "encoder")
    (directory / "custom.py").write_text(f"open({str(tmp_path / 'executed')!r}, 'w')\n")
    auto_map = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (directory / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": auto_map}))
    with pytest.raises(NamkoshError, match="cannot load the encoder"):
        load_pretrained(str(directory), "encoder")
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("filename", ["model.safetensors", "tokenizer.json", "config.json"])
def test_truncated_file_is_reported(encoder_directory, tmp_path, filename):
    directory = shutil.copytree(encoder_directory, tmp_path / "encoder")
    (directory / filename).write_bytes((encoder_directory / filename).read_bytes()[:100])
    with pytest.raises(NamkoshError, match="cannot load the encoder"):
        load_pretrained(str(directory), "encoder")


def test_missing_weights_are_not_randomly_initialized(encoder_directory, tmp_path):
    directory = shutil.copytree(encoder_directory, tmp_path / "encoder")
    config = json.loads((directory / "config.json").read_text())
    (directory / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(NamkoshError, match=r"weights lack encoder\.layer\.1"):
        load_pretrained(str(directory), "encoder")


def test_encoder_with_only_a_sentencepiece_model_loads(training_context, tmp_path):
    model_file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(example.text for example in training_context.examples),
        model_writer=model_file,
        vocab_size=60,
        hard_vocab_limit=False,
        pad_id=0,
        unk_id=1,
        bos_id=-1,
        eos_id=-1,
        control_symbols=["[CLS]", "[SEP]", "[MASK]"],
        minloglevel=2,
    )
    (tmp_path / "spiece.model").write_bytes(model_file.getvalue())
    sizes = {"embedding_size": 8, "hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.AlbertModel(transformers.AlbertConfig(vocab_size=60, **sizes)).save_pretrained(tmp_path)

    text = "রহিম কাল সিলেট যাবে"
    batch = training_context.tokenizer([text])
    tokenizer = build_subword_tokenizer(load_pretrained(str(tmp_path), "encoder").tokenizer, 64, batch)
    processor = sentencepiece.SentencePieceProcessor(model_proto=model_file.getvalue())
    expected = [processor.piece_to_id("[CLS]"), *processor.encode(text), processor.piece_to_id("[SEP]")]
    assert tokenizer.build_windows(batch)[0].input_ids.tolist() == expected
