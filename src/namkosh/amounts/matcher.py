"""The kernel that runs the grammar over a batch: lexing, number parsing, rules, ranges and the completeness check."""

from typing import Any, NamedTuple

import numpy as np

from namkosh.amounts.completeness import depends_on_next_lexeme, is_incomplete
from namkosh.amounts.lexemes import BARE, NO_PART, POINT, SCALE, encode_cues, encode_roles
from namkosh.amounts.lexer import MAX_LEXEMES_PER_TOKEN, LexerInput, is_number_like, lex_token
from namkosh.amounts.matches import INCOMPLETE
from namkosh.amounts.numbers import join_numbers
from namkosh.amounts.ranges import FORMS_CHANGE, UNRELATED, Operand, find_connector, is_fragment, relate_operands
from namkosh.amounts.rule_matching import (
    NO_RULE,
    NO_VALUE,
    GrammarTables,
    apply_rule,
    clear_match,
    find_longest_rule,
    set_upper_end,
)
from namkosh.core.array_types import StructuredArray, UInt8Array
from namkosh.kernels.hashing import find_row, mix_hash
from namkosh.kernels.jit import inline_kernel, kernel, unsigned_inline_kernel
from namkosh.morphology.lookup import TOKEN_SEPARATOR
from namkosh.text.batch import TokenArrays
from namkosh.text.characters import LETTER
from namkosh.text.normalization import WordArrays

BUFFER_TOO_SMALL = -1
N_SCRATCH_MATCHES = 3
"""The rows that `matches` needs after its last possible match."""

_MONTH = encode_roles("month")
_VAGUE = encode_roles("vague")
_WORD = encode_cues("word")
_NUMBER_LIKE = encode_cues("number_like")
_TOKEN_SEPARATOR_CODE, _DOT, _SPACE = map(ord, TOKEN_SEPARATOR + ". ")


class MatcherBuffers(NamedTuple):
    """Scratch arrays. `is_skippable`, `(n_words,)` and zeroed, caches the words that never start a run."""

    is_skippable: UInt8Array
    lexemes: StructuredArray
    joined_lexemes: StructuredArray
    number_state: StructuredArray


@inline_kernel
def _read_operand(grammar: GrammarTables, lexemes: StructuredArray, index: int, match: Any) -> Operand:
    """Fill `match` from the longest rule at `lexemes[index]`. If there is none, the operand is that lexeme alone."""
    rule_id, read_end = find_longest_rule(grammar, lexemes, index)
    if rule_id == NO_RULE:
        clear_match(match, NO_RULE)
        return Operand(index, index + 1, -1, NO_VALUE, is_fragment(lexemes, index, index + 1))
    start, end, number_index = apply_rule(grammar.steps, rule_id, lexemes, index, match)
    rule = grammar.rules[rule_id]
    can_be_fragment = rule["score"] > 0 and is_fragment(lexemes, start, read_end)
    return Operand(start, end, number_index, int(np.int64(rule["value_type"])), can_be_fragment)


@inline_kernel
def _finish_match(grammar: GrammarTables, lexemes: StructuredArray, start: int, end: int, match: Any) -> None:
    match["start_token"] = lexemes[start]["start_token"]
    match["end_token"] = lexemes[end - 1]["end_token"]
    match["suffix_id"] = lexemes[end - 1]["suffix_id"]
    match["score"] = grammar.rules[match["rule_id"]]["score"]
    match["follows_person"] = grammar.rules[match["rule_id"]]["follows_person"]


@inline_kernel
def _count_date_fields(match: Any) -> int:
    return int(match["major"] >= 0) + int(match["middle"] >= 0) + 2 * int(match["minor"] >= 0)


@inline_kernel
def _join_operands(
    grammar: GrammarTables, lexemes: StructuredArray, left: Operand, matches: StructuredArray, n_matches: int
) -> tuple[int, int, int]:
    """Join `left`, whose match is `matches[n_matches]`, with what follows it, if they form a range or a change.

    Returns:
        The new match count, and the start and end of the last match's lexemes. That match is `matches[count]`.
    """
    connector, right_start = find_connector(lexemes, left)
    if not connector or not lexemes[right_start]["roles"]:
        return n_matches, left.start, left.end
    high = matches[n_matches + 1]
    low = matches[n_matches + 2]
    matches[n_matches + 2] = matches[n_matches]
    right = _read_operand(grammar, lexemes, right_start, high)
    relation = relate_operands(lexemes, left, right, connector, low, high)
    if relation == UNRELATED:
        return n_matches, left.start, left.end
    if _count_date_fields(high) > _count_date_fields(low):
        low["rule_id"] = high["rule_id"]
    matches[n_matches] = matches[n_matches + 2]
    if relation == FORMS_CHANGE:
        _finish_match(grammar, lexemes, left.start, left.end, matches[n_matches])
        return n_matches + 1, right.start, right.end
    set_upper_end(matches[n_matches], high)
    return n_matches, left.start, right.end


@inline_kernel
def _match_run(
    grammar: GrammarTables, lexemes: StructuredArray, n_lexemes: int, matches: StructuredArray, n_matches: int
) -> int:
    """Append the matches of one run to `matches[:n_matches]`, and return their new count."""
    index = unread_start = 0
    open_end = -1  # The end of the previous match, if that is incomplete unless another starts there.
    while index < n_lexemes:
        left = _read_operand(grammar, lexemes, index, matches[n_matches])
        start, index = left.start, left.end
        if grammar.joins_ranges and (left.value_type != NO_VALUE or left.can_be_fragment):
            n_matches, start, index = _join_operands(grammar, lexemes, left, matches, n_matches)
        match = matches[n_matches]
        if match["rule_id"] == NO_RULE:
            if start == open_end:
                matches[n_matches - 1]["status"] = INCOMPLETE
            continue
        rule = grammar.rules[match["rule_id"]]
        if rule["score"]:  # A look-alike has no score.
            _finish_match(grammar, lexemes, start, index, match)
            if is_incomplete(lexemes, start, index, unread_start, rule["value_type"]):
                match["status"] = INCOMPLETE
            n_matches += 1
            open_end = index if depends_on_next_lexeme(lexemes, index, rule["value_type"]) else -1
        unread_start = index
    return n_matches


@inline_kernel
def _write_unknown_word(lexeme: Any, token: int, roles: int, cues: int) -> None:
    lexeme["number_part"] = NO_PART
    lexeme["roles"] = roles
    lexeme["cues"] = cues
    lexeme["suffix_id"] = 0
    lexeme["start_token"] = token
    lexeme["end_token"] = token + 1


@inline_kernel
def _can_start_run(lexeme: Any, openers: tuple[int, int]) -> bool:
    if NO_PART < lexeme["number_part"] <= POINT:
        return True
    return bool((lexeme["roles"] & openers[0]) | (lexeme["cues"] & openers[1]))


@unsigned_inline_kernel
def _lex_next_run(
    token: int,
    sentence_start: int,
    token_limit: int,
    openers: tuple[int, int],
    source: LexerInput,
    words: WordArrays,
    buffers: MatcherBuffers,
) -> tuple[int, int]:
    """Lex the next run from `token` on, and return its length, which may be `BUFFER_TOO_SMALL`, and the next token.

    An ordinary word ends the run, unless it follows a scale, where it may be a number word that the table lacks.
    """
    lexemes = buffers.lexemes
    n_lexemes = sentinel_cues = 0
    while token < token_limit:
        if not n_lexemes:
            while token < token_limit and buffers.is_skippable[source.word_ids[token]]:
                token += 1
            if token == token_limit:
                break
        if n_lexemes + MAX_LEXEMES_PER_TOKEN + 4 > len(lexemes):
            return BUFFER_TOO_SMALL, token
        new_count, next_token, has_looked_ahead = lex_token(token, token_limit, source, lexemes, n_lexemes)
        if n_lexemes and next_token == token:
            cues = _WORD if words.flags[source.word_ids[token]] & LETTER else 0
            if not (cues and lexemes[n_lexemes - 1]["number_part"] == SCALE):
                sentinel_cues = cues
                token += 1
                break
            _write_unknown_word(
                lexemes[n_lexemes], token, BARE, cues | _NUMBER_LIKE if is_number_like(token, source) else cues
            )
            n_lexemes += 1
        elif n_lexemes:
            n_lexemes = new_count
        elif new_count and _can_start_run(lexemes[0], openers):
            if lexemes[0]["number_part"] == SCALE and token > sentence_start and is_number_like(token - 1, source):
                lexemes[0]["roles"] |= _VAGUE
            n_lexemes = new_count
        else:
            buffers.is_skippable[source.word_ids[token]] = not has_looked_ahead
        token = max(next_token, token + 1)
    _write_unknown_word(lexemes[n_lexemes], token, 0, sentinel_cues)
    return n_lexemes, token


@inline_kernel
def _ends_with_month_abbreviation(
    end_token: int, tokens: TokenArrays, words: WordArrays, grammar: GrammarTables
) -> bool:
    """Return whether the sentence that ends at `end_token` was ended by the dot of a month, as in 9 नवं. 2021."""
    end = tokens.ends[end_token - 1]
    if end_token < 2 or tokens.code_points[end - 1] != _DOT or end_token == len(tokens.starts):
        return False
    gap = tokens.starts[end_token] - end
    if gap > 1 or (gap == 1 and tokens.code_points[end] != _SPACE):
        return False
    phrase_hash = mix_hash(words.hashes[tokens.word_ids[end_token - 2]], np.int64(_TOKEN_SEPARATOR_CODE))
    row = find_row(grammar.hash_index, mix_hash(phrase_hash, np.int64(_DOT)))
    return 0 < row < len(grammar.entries) and bool(grammar.entries[row]["roles"] & _MONTH)


@kernel
def match_grammar(
    tokens: TokenArrays, words: WordArrays, grammar: GrammarTables, buffers: MatcherBuffers, matches: StructuredArray
) -> int:
    """Fill `matches` and return their count, or `BUFFER_TOO_SMALL` if a run does not fit in `buffers.lexemes`.

    A run is the sequence of lexemes between two ordinary words.
    """
    source = LexerInput(
        tokens.starts,
        tokens.ends,
        tokens.word_ids,
        words.code_points,
        words.offsets,
        grammar.hash_index,
        grammar.entries,
    )
    n_matches = token = 0
    for sentence in range(len(tokens.sentence_offsets) - 1):
        token_limit = tokens.sentence_offsets[sentence + 1]
        if _ends_with_month_abbreviation(token_limit, tokens, words, grammar):
            continue
        first_match = n_matches
        sentence_start = token
        while token < token_limit:
            n_lexemes, token = _lex_next_run(
                token, sentence_start, token_limit, grammar.run_openers, source, words, buffers
            )
            if n_lexemes == BUFFER_TOO_SMALL:
                return BUFFER_TOO_SMALL
            n_lexemes = join_numbers(buffers.lexemes, n_lexemes, buffers.number_state[0], buffers.joined_lexemes)
            n_matches = _match_run(grammar, buffers.joined_lexemes, n_lexemes, matches, n_matches)
        for match_index in range(first_match, n_matches):
            match = matches[match_index]
            match["start"] = tokens.starts[match["start_token"]]
            match["end"] = tokens.ends[match["end_token"] - 1]
            match["text_offset"] = tokens.text_offsets[tokens.sentence_text_ids[sentence]]
    return n_matches
