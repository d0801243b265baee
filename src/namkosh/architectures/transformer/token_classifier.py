"""A Hugging Face token classifier as a tagger, for use as a teacher. It runs in PyTorch and needs no ONNX Runtime."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from namkosh.architectures.transformer.model import WindowBatcher
from namkosh.architectures.transformer.pretrained import PretrainedModel, load_pretrained, wrap_tokenizer
from namkosh.architectures.transformer.subwords import ASSAMESE_LETTERS, MIN_WINDOW_SIZE
from namkosh.architectures.transformer.torch_module import TorchEmissionModel
from namkosh.components.chain import ChainTagger
from namkosh.components.softmax import build_softmax_tagger
from namkosh.core.array_types import Float32Array
from namkosh.decoding.tagset import TagSet
from namkosh.errors import NamkoshError
from namkosh.tag_schemes.schemes import OUTSIDE
from namkosh.tag_schemes.validation import TagErrorKind, normalize_tag
from namkosh.text.batch import Batch
from namkosh.training.neural.tensors import DEVICE

_MAX_WINDOW_SIZE = 192
_MIN_PROBABILITY = 1e-12
_START_PREFIXES = ("B", "S", "U")


class TokenClassifier(NamedTuple):
    tagger: ChainTagger
    """Its tags are BIOES over the mapped labels. It cannot be saved."""
    digest: str
    """A hash of the weights, the tokenizer and the mapped tags, for caching the tagger's predictions."""


class _ProbabilityNetwork(nn.Module):
    """Maps `(n_windows, n_subwords)` ids to the probability of each class at each subword."""

    def __init__(self, classifier: Any) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, input_ids: Tensor) -> Tensor:
        probabilities: Tensor = self.classifier(input_ids=input_ids).logits.float().softmax(-1)
        return probabilities


@dataclass(frozen=True)
class _BioesEmissionModel(TorchEmissionModel[_ProbabilityNetwork]):
    """Converts the classes of any tag scheme to BIOES emissions."""

    tag_set: TagSet
    class_tags: Sequence[str]
    """The mapped tag of each class: `O`, or a label with the prefix `B-` or `I-`."""

    def compute_emissions(self, batch: Batch) -> tuple[Float32Array, None]:
        """Return log-probabilities of shape `(n_tokens, len(tag_set))`.

        An `I-` tag starts an entity if the previous token has another label, as in conlleval. That reads IOB1, IOB2 and
        IO models alike.
        """
        class_probabilities, _ = super().compute_emissions(batch)

        def sum_classes(tag: str) -> Float32Array:
            return np.asarray(class_probabilities[:, np.equal(self.class_tags, tag)].sum(1))

        tag_probabilities = {OUTSIDE: sum_classes(OUTSIDE)}
        for label in self.tag_set.labels:
            begin_probabilities = sum_classes(f"B-{label}")
            inside_probabilities = sum_classes(f"I-{label}")
            previous_probabilities = np.roll(begin_probabilities + inside_probabilities, 1)
            previous_probabilities[batch.tokens.sentence_offsets[:-1]] = 0
            start_probabilities = begin_probabilities + inside_probabilities * (1 - previous_probabilities)
            tag_probabilities |= dict.fromkeys((f"B-{label}", f"S-{label}"), start_probabilities)
            tag_probabilities |= dict.fromkeys((f"I-{label}", f"E-{label}"), inside_probabilities)
        probabilities = np.stack([tag_probabilities[tag] for tag in self.tag_set.tags], 1)
        return np.log(np.maximum(probabilities, _MIN_PROBABILITY), dtype=np.float32), None


def load_token_classifier(name: str, label_mapping: Mapping[str, str]) -> TokenClassifier:
    """Load a `*ForTokenClassification` model. No code that comes with it is run.

    Args:
        name: A directory that `save_pretrained` wrote, or `hf:OWNER/NAME`.
        label_mapping: New names for its labels, as `--map` gives them. `O` drops a label. A key may also be a whole
            class name, with a whole tag as its value, as in `LABEL_1=B-PER`.
    """
    location = f"--teacher {name}"
    pretrained = load_pretrained(name, location, transformers.AutoModelForTokenClassification)
    config = pretrained.model.config
    # The head of a sequence classifier can have the same weight names.
    if config.architectures and not any("TokenClassification" in class_name for class_name in config.architectures):
        cause = f"expected a token classifier, got a {config.architectures[0]}"
        raise NamkoshError(location, cause, "Name a model that was fine-tuned for named entities")
    class_names = [config.id2label[class_id] for class_id in range(config.num_labels)]
    class_tags = [_map_class(class_name, label_mapping, location) for class_name in class_names]
    labels = sorted({tag[2:] for tag in class_tags if tag != OUTSIDE})
    if OUTSIDE not in class_tags or not labels:
        cause = f"expected the tag O and at least one label, got the tags {' '.join(class_tags)}"
        raise NamkoshError(location, cause, "Name the class for other words with --map CLASS=O")
    if pretrained.max_text_subwords < MIN_WINDOW_SIZE:
        cause = f"the model reads {pretrained.max_text_subwords} subwords, and a sentence needs {MIN_WINDOW_SIZE}"
        raise NamkoshError(location, cause, "Use another model")

    # The model was fine-tuned with its tokenizer as it is, so its normalizer stays and no letter is folded.
    window_size = min(_MAX_WINDOW_SIZE, pretrained.max_text_subwords)
    tokenizer = wrap_tokenizer(pretrained.tokenizer.backend_tokenizer, pretrained.tokenizer.unk_token_id, window_size)
    batcher = WindowBatcher(replace(tokenizer, preserved_letters=ASSAMESE_LETTERS))
    digest = _compute_digest(pretrained, class_tags)
    network = _ProbabilityNetwork(pretrained.model).to(DEVICE).eval()
    tag_set = TagSet.from_labels("BIOES", labels)
    emission_model = _BioesEmissionModel(network, batcher, len(class_tags), tag_set, class_tags)
    return TokenClassifier(build_softmax_tagger(tag_set, emission_model), digest)


def _map_class(class_name: str, label_mapping: Mapping[str, str], location: str) -> str:
    """Return `O`, `B-LABEL` or `I-LABEL` for the class `class_name`."""
    is_renamed = class_name in label_mapping
    tag, error_kind = normalize_tag(label_mapping.get(class_name, class_name))
    is_placeholder = class_name.startswith("LABEL_") and not is_renamed
    if error_kind == TagErrorKind.UNKNOWN or is_placeholder:
        hint = f"Write its tag in id2label in config.json, or give it with --map {class_name}=TAG"
        raise NamkoshError(location, f"the class {class_name!r} is not a tag such as O or B-PER", hint)
    if tag == OUTSIDE:
        return OUTSIDE
    prefix, label = tag.split("-", 1)
    if not is_renamed:
        label = label_mapping.get(label, label)
    if label == OUTSIDE:
        return OUTSIDE
    return f"B-{label}" if prefix in _START_PREFIXES else f"I-{label}"


def _compute_digest(pretrained: PretrainedModel, class_tags: Sequence[str]) -> str:
    digest = hashlib.sha256(ascii(class_tags).encode())
    digest.update(pretrained.tokenizer.backend_tokenizer.to_str().encode())
    for weight in pretrained.model.state_dict().values():
        digest.update(weight.contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()[:16]
