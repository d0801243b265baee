"""The sentence classifier in PyTorch."""

from torch import Tensor, nn

from namkosh.core.array_types import Int32Array
from namkosh.training.neural.layers import run_rnn
from namkosh.training.neural.tensors import to_tensor

EMBEDDING_WIDTH = 50
HIDDEN_LAYER_WIDTH = 256
DROPOUT = 0.5


class SentenceClassifierNetwork(nn.Module):
    """Word embeddings, an LSTM, and two dense layers over its last state."""

    def __init__(self, vocabulary_size: int, state_width: int, label_count: int) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(vocabulary_size, EMBEDDING_WIDTH)
        self.lstm = nn.LSTM(EMBEDDING_WIDTH, state_width)
        self.hidden_layer = nn.Linear(state_width, HIDDEN_LAYER_WIDTH)
        self.output_layer = nn.Linear(HIDDEN_LAYER_WIDTH, label_count)
        # The paper's figure is Keras code, so use its initialization: small embeddings and a forget-gate bias of 1.
        nn.init.uniform_(self.word_embeddings.weight, -0.05, 0.05)
        nn.init.ones_(self.lstm.get_parameter("bias_ih_l0")[state_width : 2 * state_width])

    def forward(self, embedding_rows: Int32Array, lengths: Int32Array) -> Tensor:
        """Return `(n_sentences, n_labels)` logits for the `(n_tokens,)` `embedding_rows` of sentences of `lengths`."""
        states = run_rnn(self.lstm, self.word_embeddings(to_tensor(embedding_rows)), lengths)
        hidden = self.hidden_layer(states[to_tensor(lengths.cumsum() - 1)]).relu()
        logits: Tensor = self.output_layer(nn.functional.dropout(hidden, DROPOUT, self.training))
        return logits
