"""Training of the transducer's network on aligned words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from namkosh.romanization.transducer import (
    HISTORY_LENGTH,
    LANGUAGES,
    N_LETTER_SLOTS,
    N_LETTERS,
    Transducer,
    TransducerWeights,
    compute_letter_slots,
)

WIDTH = 256
HIDDEN_WIDTH = 192
BATCH_SIZE = 1024
LEARNING_RATE = 6e-3
_MIN_CHUNK_COUNT = 6
_STYLES = ("general", "newspaper", "foreign")
"""Each has an embedding. The exported network blends the last two, since a name's origin is not known at run time."""
_FOREIGN_SHARE = 0.2


class AlignedWord(NamedTuple):
    """A training example."""

    word: str
    chunks: list[str]
    language: str
    style: str
    weight: float


class _Network(nn.Module):
    def __init__(self, n_rows: int, n_chunks: int) -> None:
        super().__init__()
        self.embeddings = nn.EmbeddingBag(n_rows, WIDTH, mode="sum")
        nn.init.normal_(self.embeddings.weight, std=0.05)
        self.hidden = nn.Linear(WIDTH, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, n_chunks)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        inputs = nn.functional.dropout(self.embeddings(rows).relu(), 0.1, self.training)
        return self.output(self.hidden(inputs).relu())


def train_transducer(examples: Sequence[AlignedWord], n_steps: int, seed: int = 0) -> Transducer:
    """Train on letters drawn from `examples` in proportion to their weights, with the true chunks as history."""
    chunk_counts = Counter(chunk for example in examples for chunk in example.chunks)
    chunks = ["", *sorted(chunk for chunk, count in chunk_counts.items() if chunk and count >= _MIN_CHUNK_COUNT)]
    chunk_ids = {chunk: index for index, chunk in enumerate(chunks)}
    examples = [example for example in examples if all(chunk in chunk_ids for chunk in example.chunks)]
    lengths = [len(example.word) for example in examples]

    slots = compute_letter_slots([example.word for example in examples])
    known_letters = np.unique(slots)
    letter_ids = np.zeros(N_LETTERS, np.int32)
    letter_ids[known_letters] = np.arange(len(known_letters))
    targets = np.array([chunk_ids[chunk] for example in examples for chunk in example.chunks])
    positions = np.concatenate([np.arange(length) for length in lengths])
    history = [np.where(positions >= lag, np.roll(targets, lag), 0) for lag in range(HISTORY_LENGTH, 0, -1)]
    language_ids = np.repeat([LANGUAGES.index(example.language) for example in examples], lengths)
    style_ids = np.repeat([_STYLES.index(example.style) for example in examples], lengths)
    table_sizes = (
        [len(known_letters)] * N_LETTER_SLOTS + [len(chunks)] * HISTORY_LENGTH + [len(LANGUAGES), len(_STYLES)]
    )
    table_starts = np.cumsum([0, *table_sizes], dtype=np.int32)
    rows = np.column_stack([letter_ids[slots], *history, language_ids, style_ids]).astype(np.int32) + table_starts[:-1]
    weights = np.repeat([example.weight for example in examples], lengths)
    batches = np.random.default_rng(seed).choice(len(rows), (n_steps, BATCH_SIZE), p=weights / weights.sum())

    torch.manual_seed(seed)
    network = _Network(int(table_starts[-1]), len(chunks))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=n_steps, pct_start=0.05)
    for batch in batches:
        logits = network(torch.from_numpy(rows[batch]))
        loss = nn.functional.cross_entropy(logits, torch.from_numpy(targets[batch]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return Transducer(_export_weights(network, letter_ids, table_starts), chunks)


def _export_weights(network: _Network, letter_ids: np.ndarray, table_starts: np.ndarray) -> TransducerWeights:
    parameters = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    *tables, languages, (_, newspaper, foreign) = np.split(parameters["embeddings.weight"], table_starts[1:-1])
    return TransducerWeights(
        letter_ids,
        letter_embeddings=np.stack(tables[:N_LETTER_SLOTS]),
        chunk_embeddings=np.stack(tables[N_LETTER_SLOTS:]),
        language_embeddings=languages + (1 - _FOREIGN_SHARE) * newspaper + _FOREIGN_SHARE * foreign,
        hidden_weights=parameters["hidden.weight"].T.copy(),
        hidden_bias=parameters["hidden.bias"],
        output_weights=parameters["output.weight"].T.copy(),
        output_bias=parameters["output.bias"],
    )
