"""The pipeline of one language, from a batch to `Entity` objects.

| Stage | Output |
|---|---|
| `remove_joined_suffixes` | The batch that the tagger sees |
| `Tagger.predict_spans` | `TokenSpans` |
| `AmountExtractor.find_matches` | `MATCH_DTYPE` |
| `trim_spans` | `TRIMMED_SPAN_DTYPE` |
| `resolve_overlaps` | `SELECTION_DTYPE` |
| `analyze_names` | `MENTION_DTYPE` |
| `Linker.link_mentions` | A link for each mention |
| `build_entities` | Each text's entities |
| `Canonicalizer.assign_names` | The entities whose canonical name is another's |
| `UnitResolver.resolve_units` | One text's revised entities |
| `resolve_dates` | The revised entities of each text that has a date |

Each stage reads the outputs of earlier ones and writes only its own. A stage that needs a whole text's entities, with
their names and links, goes at the end.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise, repeat

import numpy as np

from namkosh.amounts.extractor import AMOUNT_LABELS, get_amount_extractor
from namkosh.amounts.matches import MATCH_DTYPE
from namkosh.components.serialization import SavedModel
from namkosh.core.array_types import StructuredArray
from namkosh.core.entity import Entity
from namkosh.coreference.canonicalizer import NO_ENTRY_ROWS, Canonicalizer
from namkosh.coreference.lexicon import encode_suffix_edits
from namkosh.errors import NamkoshError
from namkosh.languages import read_language_table
from namkosh.linking.knowledge_base import KnowledgeBase
from namkosh.linking.linker import Linker
from namkosh.morphology.analyzer import get_name_analyzer
from namkosh.morphology.mentions import MENTION_DTYPE, NOT_A_NAME
from namkosh.morphology.records import make_row_decoder
from namkosh.pipeline.date_resolution import get_date_lexicon, resolve_dates
from namkosh.pipeline.joined_suffixes import remove_joined_suffixes
from namkosh.pipeline.mention_detection import detect_mentions
from namkosh.pipeline.span_trimming import NO_TRIMMING
from namkosh.pipeline.unit_resolution import UnitResolver
from namkosh.text.batch import Batch
from namkosh.text.spans import TokenSpans

_NO_MATCHES = np.empty(0, MATCH_DTYPE)
_NO_LINKS = repeat(None)
_decode_mentions = make_row_decoder(
    MENTION_DTYPE, "score start end text_offset label_id suffix_id subtype_id match_index"
)


class Pipeline:
    """A tagger with the amount grammar, name analyzer and linker of its language."""

    def __init__(
        self,
        saved: SavedModel,
        name: str,
        has_amounts: bool = False,
        is_bundled: bool = False,
        kb: KnowledgeBase | None = None,
        optional_labels: frozenset[str] = frozenset(),
    ) -> None:
        """Assemble the stages.

        Args:
            saved: The tagger and its language.
            name: The model's name, to which its version and digest are appended.
            has_amounts: Whether to find amounts, dates and times.
            is_bundled: Whether to trim spans. A trained model keeps the boundaries that its corpus taught it.
            kb: The knowledge base to link names to, if any.
            optional_labels: The labels that a model returns only on request.
        """
        self.saved = saved
        self.tagger = saved.tagger
        self.language = saved.language
        self.name = f"{name}@{saved.metadata['version']}+{saved.digest}"
        self.labels = self._name_labels = self.tagger.labels
        self._analyzer = get_name_analyzer(self.language.table_source)
        self._name_tables = self._analyzer.build_tables(self._name_labels, optional_labels)
        self._final_mark = self._analyzer.final_mark if is_bundled else NO_TRIMMING
        self._linker = None if kb is None else Linker(kb, self.language, self._name_labels)
        self._splits_joined_suffixes = is_bundled and self._analyzer.splits_joined_suffixes
        self._unit_resolver = UnitResolver(read_language_table(self.language.table_source, "units"), kb)
        self.has_amounts = has_amounts
        self.optional_labels = optional_labels.intersection(self._name_labels)
        suffix_edits = encode_suffix_edits(self._analyzer.suffixes)
        self._canonicalizer = Canonicalizer((self.language.table_source,), self._name_labels, suffix_edits)
        self._extractor = None
        if has_amounts:
            self._extractor = get_amount_extractor(self.language.table_source)
            if self._extractor is None:
                cause = f"amounts=True, but there is no table of amounts for '{self.language.code}'"
                raise NamkoshError(name, cause, "Leave amounts out")
            self.labels = tuple(dict.fromkeys(self._name_labels + AMOUNT_LABELS))

    def predict_entities(self, batch: Batch, dates: Sequence[date | None] | None = None) -> list[list[Entity]]:
        """Return each text's entities, in text order. They overlap only where the tagger's own spans nest.

        Relative dates are resolved against `dates`, which has an item for each text.
        """
        extractor = self._extractor
        tagged_batch = remove_joined_suffixes(batch, self._name_tables) if self._splits_joined_suffixes else batch
        spans = self.tagger.predict_spans(tagged_batch)
        matches = extractor.find_matches(batch) if extractor else _NO_MATCHES
        if len(spans.start_tokens) or len(matches):
            results = self._assemble_entities(batch, spans, matches)
        else:
            results = [[] for _ in range(batch.n_texts)]
        if dates and extractor and (lexicon := get_date_lexicon(self.language.table_source)):
            matches = extractor.select_dates_and_periods(matches)
            return resolve_dates(batch, matches, results, dates, lexicon, self._unit_resolver.identify_country)
        return results

    def _assemble_entities(self, batch: Batch, spans: TokenSpans, matches: StructuredArray) -> list[list[Entity]]:
        extractor = self._extractor
        mentions, text_ends = detect_mentions(batch, spans, matches, self._name_tables, self._final_mark)

        links: Iterable[str | None] = _NO_LINKS
        entry_rows = NO_ENTRY_ROWS
        if self._linker and not self._linker.linkable_label_ids.isdisjoint(spans.label_ids.tolist()):
            entry_rows = self._linker.find_entry_rows(batch, mentions, text_ends)
            links = self._linker.get_ids(entry_rows)
        amounts = extractor.build_entities(batch.text, matches) if extractor and len(matches) else ()
        entities = self._build_entities(batch.text, mentions, links, amounts)
        if len(spans.start_tokens):
            self._canonicalizer.assign_names(entities, mentions, text_ends, entry_rows, batch.tokens.code_points)
        results = [entities]
        if len(text_ends) > 1:
            results = [entities[start:end] for start, end in pairwise([0, *text_ends.tolist()])]
        if amounts and (candidate_indices := self._unit_resolver.find_candidates(amounts)):
            self._resolve_units(batch, matches, candidate_indices, results)
        return results

    def _resolve_units(
        self, batch: Batch, matches: StructuredArray, match_indices: list[int], results: list[list[Entity]]
    ) -> None:
        """Replace the entities in `results` of each text that holds one of `matches[match_indices]`."""
        if len(results) == 1:
            results[0] = self._unit_resolver.resolve_units(batch.text, 0, len(batch.text), results[0])
            return
        offsets = batch.tokens.text_offsets
        text_ids = np.unique(offsets.searchsorted(matches["text_offset"][match_indices]))
        for text_id, start, end in np.column_stack([text_ids, offsets[text_ids], offsets[text_ids + 1]]).tolist():
            results[text_id] = self._unit_resolver.resolve_units(batch.text, start, end, results[text_id])

    def _build_entities(
        self, source: str, mentions: StructuredArray, links: Iterable[str | None], amounts: Sequence[Entity]
    ) -> list[Entity]:
        """Return the entity of each mention. `source` is the batch's text, and `amounts` has an entity per match."""
        labels = self._name_labels
        removable_suffixes = self._analyzer.removable_suffixes
        subtypes = self._analyzer.subtypes
        create_tuple = tuple.__new__  # Half the cost of calling `Entity`.
        entities = []
        for row, link in zip(_decode_mentions(mentions.tobytes()), links):  # noqa: B905
            score, start, end, offset, label_id, suffix_id, subtype_id, match_index = row
            if label_id == NOT_A_NAME:
                entities.append(amounts[match_index])
                continue
            name = text = source[start:end]
            if suffix_id and (name := text.removesuffix(removable_suffixes[suffix_id])) == text:
                name = self._analyzer.strip_suffix(text, suffix_id)
            start -= offset
            end -= offset
            label = labels[label_id]
            fields = start, end, text, label, score, name, subtypes[subtype_id], None, None, link, None, None, name
            entities.append(create_tuple(Entity, fields))
        return entities
