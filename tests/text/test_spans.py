from namkosh.core.annotation import Example, Span
from namkosh.text import get_default_tokenizer
from namkosh.text.spans import TokenSpans, align_gold_spans, expand_to_tokens, tokenize_examples


def test_gold_spans_lose_attached_punctuation_and_predictions_regain_it():
    text = "‘খুলনা’, আল-আমিন খুলনা-পাবনা"
    example = Example(text, (Span(0, 8, "LOC"), Span(9, 16, "PER")), tokens=((0, 8), (9, 16), (17, 28)))
    batch = tokenize_examples([example], get_default_tokenizer())
    gold_rows = align_gold_spans([example], batch, ["LOC", "PER"]).to_rows()
    assert [batch.get_token_texts()[start:end] for start, end, _, _ in gold_rows] == [["খুলনা"], ["আল", "-", "আমিন"]]
    predicted_spans = [Span(1, 6, "LOC"), Span(17, 22, "LOC"), Span(23, 28, "LOC")]
    assert expand_to_tokens(example, predicted_spans) == (Span(0, 8, "LOC"), Span(17, 28, "LOC"))
    assert expand_to_tokens(example, [Span(9, 22, "PER"), Span(23, 28, "LOC")]) == (Span(9, 28, "PER"),)
    nested_spans = [Span(9, 28, "ORG"), Span(17, 22, "LOC")]
    assert expand_to_tokens(example, nested_spans) == (Span(9, 28, "ORG"), Span(17, 28, "LOC"))


def test_token_spans_concatenate_sort_and_select():
    inner_spans = TokenSpans.from_rows([(4, 5, 2, 0.5), (1, 2, 0, 0.25)])
    outer_spans = TokenSpans.from_rows([(1, 3, 1, 1.0), (4, 5, 1, 0.75)])
    spans = TokenSpans.concatenate([inner_spans, outer_spans]).sort()
    assert spans.to_rows() == [(1, 3, 1, 1.0), (1, 2, 0, 0.25), (4, 5, 2, 0.5), (4, 5, 1, 0.75)]
    assert spans.select(spans.scores > 0.5).to_rows() == outer_spans.to_rows()
    assert TokenSpans.concatenate([]).n_spans == 0
