"""spaCy's DocBin. The outermost spans are `doc.ents`; where spans nest, all are also in `doc.spans["sc"]`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from namkosh.core.annotation import Example, SourceLocation, Span, select_outermost_spans, sort_spans
from namkosh.corpus.diagnostics import DiagnosticCounter
from namkosh.corpus.formats.text import replace_lone_surrogates
from namkosh.corpus.source import Source
from namkosh.corpus.tagged import get_sentence_tokens, to_token_spans
from namkosh.errors import NamkoshError, require_extra
from namkosh.io.files import write_bytes

_SPAN_GROUP = "sc"
_FIELDS_KEY = "namkosh_fields"


def read_docbin(source: Source) -> Iterator[Example]:
    """Yield an example for each `Doc`. A `Doc` of one sentence keeps its tokens."""
    with require_extra("spacy", source.name):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    with source.open_binary() as file:
        data = file.read()
    try:
        docs = list(DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab()))
    except ValueError, KeyError, TypeError:
        raise NamkoshError(source.name, "the file is not a spaCy DocBin", "Save it again with DocBin.to_disk") from None
    for doc_number, doc in enumerate(docs, 1):
        location = SourceLocation(source.name, doc_number)
        spacy_spans = (*doc.ents, *doc.spans.get(_SPAN_GROUP, ()))
        spans = sort_spans(
            Span(span.start_char, span.end_char, span.label_) for span in spacy_spans if span.label_ and len(span)
        )
        for group_name in doc.spans.keys() - {_SPAN_GROUP}:
            source.options.losses.add(f"span group '{group_name}'", location)
        for attribute in ("TAG", "POS", "LEMMA", "DEP", "ENT_KB_ID"):
            if len(doc) and doc.has_annotation(attribute):
                source.options.losses.add(f"document's {attribute} layer", location)
        tokens = None
        if len(doc) and doc.has_annotation("SENT_START") and len(list(doc.sents)) == 1:
            tokens = tuple((token.idx, token.idx + len(token)) for token in doc if token.text.strip())
        yield Example(doc.text, spans, tokens, location, json.loads(doc.user_data.get(_FIELDS_KEY, "{}")))


def save_docbin(examples: Iterable[Example], path: Path, losses: DiagnosticCounter) -> None:
    """Write a DocBin with a `Doc` for each example."""
    with require_extra("spacy", str(path)):
        from spacy.tokens import Doc, DocBin
        from spacy.tokens import Span as SpacySpan
        from spacy.vocab import Vocab
    vocab = Vocab()
    doc_bin = DocBin(store_user_data=True)
    for example in examples:
        text = replace_lone_surrogates(example, losses)
        sentences = get_sentence_tokens(example)
        tokens = _add_gap_tokens([token for sentence in sentences for token in sentence], text)
        sentence_starts = {sentence[0][0] for sentence in sentences[1:]} | {0}
        next_starts = [start for start, _ in tokens[1:]] + [len(text)]
        doc = Doc(
            vocab,
            words=[text[start:end] for start, end in tokens],
            spaces=[end < next_start for (_, end), next_start in zip(tokens, next_starts, strict=False)],
            sent_starts=[start in sentence_starts for start, _ in tokens],
        )
        token_spans = to_token_spans(example.spans, tokens)
        doc.ents = [SpacySpan(doc, *span) for span in select_outermost_spans(token_spans)]
        if len(doc.ents) < len(token_spans):
            doc.spans[_SPAN_GROUP] = [SpacySpan(doc, *span) for span in token_spans]
        if example.fields:
            doc.user_data[_FIELDS_KEY] = json.dumps(dict(example.fields))
        doc_bin.add(doc)
    with write_bytes(path) as file:
        file.write(doc_bin.to_bytes())


def _add_gap_tokens(tokens: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Add a token for each gap between `tokens`, since spaCy stores only one trailing space per token."""
    all_tokens: list[tuple[int, int]] = []
    offset = 0
    for start, end in (*tokens, (len(text), len(text))):
        if all_tokens and offset < start and text[offset] == " ":
            offset += 1
        all_tokens += [token for token in ((offset, start), (start, end)) if token[0] < token[1]]
        offset = end
    return all_tokens
