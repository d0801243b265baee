"""Finding and loading a Hugging Face model and its tokenizer, without running any code that comes with them."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import transformers
from huggingface_hub import try_to_load_from_cache
from tokenizers import Tokenizer

from namkosh.architectures.transformer.subwords import ASSAMESE_LETTERS, SubwordTokenizer
from namkosh.errors import NamkoshError
from namkosh.text.batch import Batch

logger = logging.getLogger(__name__)

HUB_PREFIX = "hf:"
MAX_SPECIAL_SUBWORDS = 4
"""The maximum number of special subwords before, between and after the sentence and the context of a window."""
_HUB_NAME = re.compile(r"([A-Za-z0-9][A-Za-z0-9_.-]*/)?[A-Za-z0-9][A-Za-z0-9_.-]*")
_STRIP_LATIN_ACCENTS: list[dict[str, Any]] = [
    {"type": "NFD"},
    {"type": "Replace", "pattern": {"Regex": "[\u0300-\u036f]"}, "content": ""},
]


class PretrainedModel(NamedTuple):
    model: Any
    """A `transformers.PreTrainedModel`."""
    tokenizer: Any
    """A `transformers` tokenizer with a `tokenizers` backend."""

    @property
    def max_text_subwords(self) -> int:
        """The number of ordinary subwords that the model reads at once. RoBERTa's family reserves two positions."""
        position_count = getattr(self.model.config, "max_position_embeddings", 514) - 2
        return int(min(self.tokenizer.model_max_length, position_count)) - MAX_SPECIAL_SUBWORDS


def load_pretrained(name: str, location: str, auto_class: Any = transformers.AutoModel) -> PretrainedModel:
    """Load an encoder and its tokenizer.

    Args:
        name: A directory, the name of a model in the Hugging Face cache, or `hf:OWNER/NAME`. Only the last is ever
            downloaded.
        location: The option that gave `name`, for error messages.
        auto_class: The `transformers` class that selects the model's head.
    """
    hub_name = name.removeprefix(HUB_PREFIX)
    can_download = name.startswith(HUB_PREFIX) and _HUB_NAME.fullmatch(hub_name)
    directory = _find_local_directory(name)
    if directory is None and not can_download:
        hint = f"Check the path, or write {HUB_PREFIX}OWNER/NAME to download from Hugging Face"
        raise NamkoshError(location, "there is no such directory, and no such model has been downloaded", hint)
    if directory:
        if not (directory / "config.json").is_file():
            hint = "Name the directory that `save_pretrained` wrote"
            raise NamkoshError(location, "the directory has no config.json", hint)
        try:
            return _load_from_source(directory, location, auto_class)
        except NamkoshError:
            if not can_download:  # Otherwise an interrupted download can still be completed.
                raise
    logger.info("Downloading %s from Hugging Face", hub_name)
    return _load_from_source(hub_name, location, auto_class)


def _find_local_directory(name: str) -> Path | None:
    if (directory := Path(name).expanduser()).is_dir():
        return directory
    hub_name = name.removeprefix(HUB_PREFIX)
    config_path = try_to_load_from_cache(hub_name, "config.json") if _HUB_NAME.fullmatch(hub_name) else None
    return Path(config_path).parent if isinstance(config_path, str) else None


def _load_from_source(source: Path | str, location: str, auto_class: Any) -> PretrainedModel:
    """Load from a directory, without network access, or from the hub if `source` is a string."""
    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": isinstance(source, Path)}
    try:
        with _silence_transformers():
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
            model, loading_info = auto_class.from_pretrained(
                source, dtype="float32", weights_only=True, output_loading_info=True, **options
            )
    except Exception as error:  # The loaders raise many types, including plain `Exception`.
        first_sentence = re.split(r"\.\s|\n", str(error).strip())[0].rstrip(".")
        hint = "Check the name and the files. Code that comes with an encoder is never run"
        raise NamkoshError(location, f"cannot load the encoder ({first_sentence})", hint) from None
    if missing_keys := sorted(key for key in loading_info["missing_keys"] if "pooler" not in key):
        hint = "Copy the model again, with its own config.json"
        raise NamkoshError(location, f"the model's weights lack {missing_keys[0]}", hint)
    if model.config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
        cause = f"the {model.config.model_type} model is not an encoder with a tokenizer.json"
        raise NamkoshError(location, cause, "Use a model of BERT's family")
    embedding_count = len(model.get_input_embeddings().weight)
    if not len(tokenizer.all_special_ids) < len(tokenizer) <= embedding_count:
        cause = f"the tokenizer has {len(tokenizer):,} subwords and the model has {embedding_count:,} embeddings"
        raise NamkoshError(location, cause, "Save the model and its own tokenizer in one directory")
    return PretrainedModel(model, tokenizer)


@contextmanager
def _silence_transformers() -> Iterator[None]:
    """Suppress progress bars, and the report that a pretraining head was not used."""
    transformers_logging: Any = transformers.logging
    verbosity = transformers_logging.get_verbosity()
    had_progress_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_progress_bars:
            transformers_logging.enable_progress_bar()


def build_subword_tokenizer(pretrained_tokenizer: Any, window_size: int, batch: Batch) -> SubwordTokenizer:
    """Adapt a tokenizer for fine-tuning on `batch`.

    It keeps vowel signs, and it preserves ৰ and ৱ if `batch` then has fewer subwords.
    """
    definition = json.loads(pretrained_tokenizer.backend_tokenizer.to_str())
    normalizer = {"type": "Sequence", "normalizers": _preserve_vowel_signs(definition["normalizer"])}
    backend = Tokenizer.from_str(json.dumps(definition | {"normalizer": normalizer}))
    folding = wrap_tokenizer(backend, pretrained_tokenizer.unk_token_id, window_size)
    preserving = replace(folding, preserved_letters=ASSAMESE_LETTERS)
    return min(folding, preserving, key=lambda tokenizer: len(tokenizer.encode_tokens(batch)[0]))


def wrap_tokenizer(backend: Tokenizer, unknown_id: int | None, window_size: int) -> SubwordTokenizer:
    """Turn off the truncation and padding of `backend`, and find the special subwords that it adds to a text."""
    backend.no_truncation()
    backend.no_padding()
    sample = backend.encode("a")
    text_positions = [position for position, sequence_id in enumerate(sample.sequence_ids) if sequence_id is not None]
    return SubwordTokenizer(
        tokenizer=backend,
        prefix_ids=sample.ids[: text_positions[0]],
        suffix_ids=sample.ids[text_positions[-1] + 1 :],
        unknown_id=unknown_id or 0,
        window_size=window_size,
        preserved_letters="",
    )


def _preserve_vowel_signs(normalizer: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Return the steps of `normalizer`, with accent stripping limited to Latin so that it spares Indic signs."""
    match normalizer:
        case None:
            return []
        case {"type": "Sequence"}:
            return [step for child in normalizer["normalizers"] for step in _preserve_vowel_signs(child)]
        case {"type": "StripAccents"}:
            return _STRIP_LATIN_ACCENTS
        case {"type": "BertNormalizer", "strip_accents": True} | {"strip_accents": None, "lowercase": True}:
            return [normalizer | {"strip_accents": False}, *_STRIP_LATIN_ACCENTS]
    return [normalizer]
