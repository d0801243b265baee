"""Operations on the tokens of spaCy documents: joining them into texts, and splitting them at entity boundaries."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc, Span, SpanGroup

_INHERITED_ATTRIBUTES = ["TAG", "POS", "MORPH", "ENT_TYPE", "ENT_KB_ID", "ENT_ID"]
# `_context` is private, but `nlp.pipe(as_tuples=True)` loses the caller's context without it.
_SHARED_PROPERTIES = ("cats", "user_data", "user_hooks", "user_span_hooks", "user_token_hooks", "_context")
_IOB_INSIDE = 1
_IOB_BEGIN = 3


def join_tokens(docs: Iterable[Doc]) -> Iterator[str]:
    """Yield each `doc.text`. This decodes each distinct word once, where spaCy builds an object for every token."""
    for vocabulary, group in groupby(docs, lambda doc: doc.vocab):
        arrays = [doc.to_array([ORTH, SPACY]) for doc in group]
        hashes, spaces = np.concatenate(arrays).T
        distinct_hashes, word_ids = np.unique(hashes, return_inverse=True)
        words = [vocabulary.strings[word_hash] for word_hash in distinct_hashes.tolist()]
        tokens = np.array([words, [f"{word} " for word in words]], object)[spaces, word_ids].tolist()
        for start, end in pairwise([0, *accumulate(map(len, arrays))]):
            yield "".join(tokens[start:end])


def split_tokens(doc: Doc, text: str, boundaries: Iterable[int]) -> Doc:
    """Return a copy of `doc`, with all its annotation, in which a token starts or ends at each of `boundaries`.

    The parts of a token inherit its tags, and depend on the first part. spaCy's retokenizer does not serve: each split
    costs a pass over the document, resets the sentences and leaves span groups at their old indices.
    """
    starts, lengths, spaces = doc.to_array(["IDX", "LENGTH", "SPACY"]).astype(np.int64).T
    offsets = np.array(sorted(set(boundaries)), np.int64)
    containing_tokens = starts.searchsorted(offsets, "right") - 1
    new_starts = np.union1d(starts, offsets[offsets < (starts + lengths)[containing_tokens]])
    parents = starts.searchsorted(new_starts, "right") - 1
    is_first_part = new_starts == starts[parents]
    is_last_part = np.append(is_first_part[1:], True)
    has_space = (is_last_part & (spaces[parents] == 1)).tolist()
    new_offsets = [*new_starts.tolist(), len(text)]
    words = [
        text[start : end - 1 if space else end]
        for (start, end), space in zip(pairwise(new_offsets), has_space, strict=True)
    ]
    new_doc = Doc(doc.vocab, words=words, spaces=has_space)
    _copy_token_attributes(doc, new_doc, parents, is_first_part, is_first_part & is_last_part)
    for key, group in doc.spans.items():
        spans = [_copy_span(span, new_doc, new_offsets) for span in group]
        new_doc.spans[key] = SpanGroup(new_doc, name=group.name, attrs=group.attrs, spans=spans)
    if len(doc.tensor):
        new_doc.tensor = doc.tensor[parents]
    for name in _SHARED_PROPERTIES:
        setattr(new_doc, name, getattr(doc, name))
    return new_doc


def _copy_token_attributes(
    doc: Doc, new_doc: Doc, parents: NDArray[Any], is_first_part: NDArray[np.bool], is_whole: NDArray[np.bool]
) -> None:
    """Copy each attribute from token `parents[i]` of `doc` to token `i` of `new_doc`. Shapes: `(len(new_doc),)`."""
    columns = dict(zip(_INHERITED_ATTRIBUTES, doc.to_array(_INHERITED_ATTRIBUTES)[parents].T, strict=True))
    for name in ("LEMMA", "NORM"):
        columns[name] = np.where(is_whole, doc.to_array(name)[parents], new_doc.to_array(name))
    iob_codes = doc.to_array("ENT_IOB")[parents]
    columns["ENT_IOB"] = np.where(~is_first_part & (iob_codes == _IOB_BEGIN), _IOB_INSIDE, iob_codes)
    if doc.has_annotation("DEP"):
        head_offsets = np.where(is_first_part, doc.to_array("HEAD").view(np.int64)[parents], 0)
        columns["HEAD"] = np.flatnonzero(is_first_part)[parents + head_offsets] - np.arange(len(new_doc))
        columns["DEP"] = np.where(is_first_part, doc.to_array("DEP")[parents], np.uint64(doc.vocab.strings.add("dep")))
    else:
        not_sentence_start = -1 if doc.has_annotation("SENT_START", require_complete=True) else 0
        sentence_starts = doc.to_array("SENT_START").view(np.int64)[parents]
        columns["SENT_START"] = np.where(is_first_part, sentence_starts, not_sentence_start)
    new_doc.from_array(list(columns), np.stack([column.astype(np.uint64) for column in columns.values()], axis=1))


def _copy_span(span: Span, new_doc: Doc, token_offsets: list[int]) -> Span:
    start = bisect_left(token_offsets, span.start_char)
    end = bisect_left(token_offsets, span.end_char)
    return Span(new_doc, start, end, span.label, kb_id=span.kb_id, span_id=span.id)
