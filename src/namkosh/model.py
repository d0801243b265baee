"""The public `Model` class, and `load`."""

import copy
import datetime
import math
import os
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, compress, count, repeat, zip_longest
from operator import length_hint
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np

from namkosh.components.initials import InitialsTagger
from namkosh.components.serialization import BASE_MODEL_KEY, SavedModel, read_defaults
from namkosh.core.annotation import Example
from namkosh.core.array_types import BoolArray, HashArray
from namkosh.core.dates import parse_date
from namkosh.core.entity import Entity
from namkosh.core.garbage_collection import disable_gc
from namkosh.core.label_selection import LabelSelection, parse_labels
from namkosh.core.version import VERSION
from namkosh.coreference.canonicalizer import regroup_entities
from namkosh.errors import NamkoshError
from namkosh.io.files import PathLike
from namkosh.io.model_directory import BUNDLED_MODELS, EDITABLE_DIRECTORY, MANIFEST_FILENAME, find_model_directory
from namkosh.languages import LANGUAGE_CODES, get_language, read_language_table
from namkosh.languages.months import get_month_numbers
from namkosh.linking.knowledge_base import KnowledgeBase, open_kb
from namkosh.pipeline.pipeline import Pipeline
from namkosh.text import get_default_tokenizer
from namkosh.text.batch import LARGE_BATCH_CHARACTERS, Batch, Tokenizer, iter_batches
from namkosh.text.language_identification import NO_LANGUAGE, LanguageIdentifier
from namkosh.text.long_texts import MAX_CHUNK_CHARACTERS, iter_chunks
from namkosh.text.spans import Prediction
from namkosh.text.visual_order import find_suspect_texts, restore_logical_order

if TYPE_CHECKING:
    from namkosh.architectures.gazetteer.model import NameLists

AUTO = "auto"

_MAX_HASHTAG_LENGTH = 140
_NULL_TYPE_NAMES = ("NoneType", "NAType", "NaTType")

_loaded_bundled_models: WeakValueDictionary[PathLike, SavedModel] = WeakValueDictionary()
"""All the `Model` objects that exist at one time share the weights of a bundled model."""

type _BatchResult = tuple[list[list[Entity]], list[Pipeline | None]]
"""Each text's entities, and the pipeline of its language."""
type _Dates = Sequence[datetime.date | None] | None
"""Each text's own date, or None if no text has one."""
type DateLike = str | datetime.date | None


class _LoadOptions(NamedTuple):
    names: NameLists | None = None
    amounts: bool | None = None
    nested: bool = False
    kb: KnowledgeBase | None = None


class Model(ABC):
    """A tagger, as returned by `namkosh.load`. It can be shared between threads and pickled to other processes.

    Attributes:
        name: The model's name and version.
        lang: The code of its language, or None for `auto`.
        kb: The knowledge base of the links, or None. `model.kb[entity.link]` is a `Record`.
        signature: A string that is the same in every process, and differs whenever the results could differ.
    """

    def __init__(
        self, tokenizer: Tokenizer, name: str, lang: str | None, kb: KnowledgeBase | None, signature: str
    ) -> None:
        self._tokenizer = tokenizer
        self.name = name
        self.lang = lang
        self.kb = kb
        self.signature = signature
        self._hidden_labels: set[str] = set()

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model returns."""
        return tuple(label for label in self.available_labels if label not in self._hidden_labels)

    @property
    def available_labels(self) -> tuple[str, ...]:
        """The labels that `select_labels` can choose from."""
        return tuple(dict.fromkeys(label for pipeline in self._get_pipelines() for label in pipeline.labels))

    @property
    def has_amounts(self) -> bool:
        """Whether the model finds amounts, dates and times, and so makes use of a text's date."""
        return any(pipeline.has_amounts for pipeline in self._get_pipelines())

    def select_labels(self, labels: LabelSelection) -> Self:
        """Return a model that shares this one's weights and returns only `labels`.

        Args:
            labels: `all`, or some of `available_labels`. A label's spans are the same in any selection.

        Raises:
            NamkoshError: If the model has no such label.
        """
        available_labels = self.available_labels
        hidden_labels = set(available_labels) - parse_labels(labels, available_labels)
        model = copy.copy(self)
        model._hidden_labels = hidden_labels
        model.signature = f"{self.signature}-{zlib.crc32(ascii(sorted(hidden_labels)).encode()):08x}"
        return model

    def tag(self, text: str, date: DateLike = None) -> list[Entity]:
        """Find the entities in one text.

        Args:
            text: A sentence or a document.
            date: The day on which it was written, as an ISO string or a `datetime.date`. Relative dates such as
                "yesterday", and dates with no year, are resolved against it.

        Returns:
            The entities, in text order.
        """
        if not isinstance(text, str):
            raise _make_type_error(text)
        dates = None if date is None else [parse_date(date, "date", get_month_numbers())]
        return self._predict_texts([text], None, dates)[0][0]

    def tag_many(
        self, texts: Iterable[str | None], dates: Iterable[DateLike] | DateLike = None
    ) -> Iterator[list[Entity]]:
        """Find the entities in many texts. This is much faster than calling `tag` for each.

        Args:
            texts: Any iterable of strings. It is read ahead by one batch and no further. A null (None, NaN or
                `pandas.NA`) has no entities.
            dates: A date or a null for each text, as for `tag`, or one date for all of them.

        Returns:
            An iterator with one list of entities for each text.
        """
        if isinstance(texts, str):
            raise TypeError("tag_many takes an iterable of strings: use tag for one string")
        if dates is not None:
            return self._tag_dated_texts(_pair_dates(texts, dates))
        batches = map(_replace_nulls, iter_batches(texts, length_hint, LARGE_BATCH_CHARACTERS))
        return chain.from_iterable(self._predict_without_gc(batch)[0] for batch in batches)

    def _tag_dated_texts(self, pairs: Iterable[tuple[Any, datetime.date | None]]) -> Iterator[list[Entity]]:
        for batch in iter_batches(pairs, lambda pair: length_hint(pair[0]), LARGE_BATCH_CHARACTERS):
            texts, dates = zip(*batch, strict=True)
            yield from self._predict_without_gc(_replace_nulls(list(texts)), dates)[0]

    def tag_batch(self, texts: Sequence[str], dates: _Dates = None) -> tuple[list[list[Entity]], list[str | None]]:
        """Return the entities and the language code of each of `texts`, which are tagged as one batch."""
        entities, pipelines = self._predict_without_gc(texts, dates)
        return entities, [pipeline.language.code if pipeline else None for pipeline in pipelines]

    def predict_examples(
        self, examples: Iterable[Example], dates: Iterable[datetime.date | None] | None = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each of `examples`. A pre-tokenized example is tagged as one sentence."""
        remaining_dates = None if dates is None else iter(dates)
        for batch in iter_batches(examples, lambda example: len(example.text)):
            batch_dates = None if remaining_dates is None else [next(remaining_dates) for _ in batch]
            is_sentence = np.array([example.tokens is not None for example in batch], np.bool_)
            batch_entities, pipelines = self._predict_texts(
                [example.text for example in batch], is_sentence, batch_dates
            )
            for example, entities, pipeline in zip(batch, batch_entities, pipelines, strict=True):
                if pipeline is None:
                    yield Prediction(example, None, self.name, entities)
                else:
                    yield Prediction(example, pipeline.language.code, pipeline.name, entities)

    def has_seen(self, texts: Sequence[str]) -> list[bool]:
        """Check texts for leakage from the training data.

        Args:
            texts: Sentences.

        Returns:
            Whether each was among the model's labelled training sentences.
        """
        return _find_fingerprints(texts, [pipeline.saved.text_fingerprints for pipeline in self._get_pipelines()])

    def has_seen_names(self, names: Sequence[str]) -> list[bool]:
        """Return whether each of `names` was an entity in the model's labelled training sentences."""
        return _find_fingerprints(names, [pipeline.saved.name_fingerprints for pipeline in self._get_pipelines()])

    @disable_gc()
    def _predict_without_gc(self, texts: Sequence[str], dates: _Dates = None) -> _BatchResult:
        return self._predict_texts(texts, None, dates)

    def _predict_texts(self, texts: Sequence[str], is_sentence: BoolArray | None, dates: _Dates) -> _BatchResult:
        """Tag `texts` as one batch. Every prediction method goes through here."""
        results, pipelines = self._predict_all_labels(texts, is_sentence, dates)
        if hidden_labels := self._hidden_labels:
            results = [[entity for entity in entities if entity.label not in hidden_labels] for entities in results]
        return results, pipelines

    def _predict_all_labels(self, texts: Sequence[str], is_sentence: BoolArray | None, dates: _Dates) -> _BatchResult:
        if texts and max(map(len, texts)) > MAX_CHUNK_CHARACTERS:
            return self._predict_long_texts(texts, is_sentence, dates)
        batch = self._tokenizer(texts, is_sentence)
        entities, pipelines = self._predict_batch(batch, dates)
        if batch.may_be_in_visual_order:
            for text_id in find_suspect_texts(batch):
                text = texts[text_id]
                if (logical_text := restore_logical_order(text)) != text:
                    flags = None if is_sentence is None else is_sentence[text_id : text_id + 1]
                    (logical_entities,), (pipelines[text_id],) = self._predict_batch(
                        self._tokenizer([logical_text], flags), dates and [dates[text_id]]
                    )
                    entities[text_id] = [
                        entity._replace(text=text[entity.start : entity.end]) for entity in logical_entities
                    ]
        if batch.has_line_breaks or "#" in batch.text:
            entities = list(map(_normalize_name_separators, texts, entities, strict=True))
        return entities, pipelines

    @disable_gc()
    def _predict_long_texts(self, texts: Sequence[str], is_sentence: BoolArray | None, dates: _Dates) -> _BatchResult:
        """Tag `texts` in chunks. A text's language is that of most of its characters."""
        entities: list[list[Entity]] = [[] for _ in texts]
        character_counts: list[Counter[Pipeline]] = [Counter() for _ in texts]
        chunks = ((text_id, *chunk) for text_id, text in enumerate(texts) for chunk in iter_chunks(text))
        for batch in iter_batches(chunks, lambda chunk: len(chunk[2])):
            text_ids, offsets, chunk_texts = zip(*batch, strict=True)
            flags = None if is_sentence is None else is_sentence[list(text_ids)]
            result = self._predict_all_labels(chunk_texts, flags, dates and [dates[text_id] for text_id in text_ids])
            for text_id, offset, chunk_text, chunk_entities, pipeline in zip(
                text_ids, offsets, chunk_texts, *result, strict=True
            ):
                entities[text_id] += [
                    Entity(entity.start + offset, entity.end + offset, *entity[2:]) for entity in chunk_entities
                ]
                if pipeline is not None:
                    character_counts[text_id][pipeline] += len(chunk_text)
        pipelines = [counts.most_common(1)[0][0] if counts else None for counts in character_counts]
        for text_id, text in enumerate(texts):
            if len(text) > MAX_CHUNK_CHARACTERS:
                entities[text_id] = self._regroup_entities(text, entities[text_id], pipelines[text_id])
        return entities, pipelines

    def _regroup_entities(self, text: str, entities: list[Entity], pipeline: Pipeline | None) -> list[Entity]:
        """Recompute the canonical names of a text that was tagged in parts. `pipeline` is that of its language."""
        table_sources = [pipeline.language.table_source] if pipeline else []
        if self.lang is None:
            table_sources += [code for code in BUNDLED_MODELS if code not in table_sources]
        return regroup_entities(text, entities, tuple(table_sources))

    @abstractmethod
    def _get_pipelines(self) -> Iterable[Pipeline]: ...

    @abstractmethod
    def _predict_batch(self, batch: Batch, dates: _Dates) -> _BatchResult: ...

    def __repr__(self) -> str:
        return f"<namkosh model {self.name}>"


class MonolingualModel(Model):
    """Tags every text with one pipeline."""

    def __init__(self, pipeline: Pipeline, kb: KnowledgeBase | None = None, signature: str = "") -> None:
        super().__init__(Tokenizer(pipeline.language), pipeline.name, pipeline.language.code, kb, signature)
        self._pipeline = pipeline
        self._hidden_labels = set(pipeline.optional_labels)

    def _get_pipelines(self) -> Iterable[Pipeline]:
        return [self._pipeline]

    def _predict_batch(self, batch: Batch, dates: _Dates) -> _BatchResult:
        entities = self._pipeline.predict_entities(batch, dates)
        return entities, [self._pipeline] * len(entities)


class MultilingualModel(Model):
    """Routes each sentence to the bundled model of its language, which is loaded on first use.

    Sentences in any other language go to `fallback_pipeline`, if there is one.
    """

    def __init__(
        self, options: _LoadOptions, pipelines: dict[str, Pipeline], fallback_pipeline: Pipeline | None, signature: str
    ) -> None:
        super().__init__(get_default_tokenizer(), f"{AUTO}@{VERSION}", None, options.kb, signature)
        self._identifier = LanguageIdentifier([get_language(code) for code in LANGUAGE_CODES], BUNDLED_MODELS)
        self._bundled_codes = {
            language_id: code for language_id, code in enumerate(self._identifier.codes) if code in BUNDLED_MODELS
        }
        self._options = options
        self._pipelines: dict[str, Pipeline] = {}
        for code, pipeline in pipelines.items():
            self._add_pipeline(code, pipeline)
        self._fallback_pipeline = fallback_pipeline

    def _add_pipeline(self, code: str, pipeline: Pipeline) -> None:
        self._hidden_labels.update(pipeline.optional_labels)
        self._pipelines[code] = pipeline

    def _get_pipeline(self, code: str) -> Pipeline:
        if code not in self._pipelines:
            self._add_pipeline(code, _load_pipeline(code, self._options))
        return self._pipelines[code]

    def _get_pipelines(self) -> Iterable[Pipeline]:
        return map(self._get_pipeline, BUNDLED_MODELS)

    def _predict_batch(self, batch: Batch, dates: _Dates) -> _BatchResult:
        sentence_language_ids, text_language_ids = self._identifier(batch)
        language_ids = set(sentence_language_ids.tolist())
        if len(language_ids) == 1 and (code := self._bundled_codes.get(sentence_language_ids.item(0))):
            sole_pipeline = self._get_pipeline(code)
            return sole_pipeline.predict_entities(batch, dates), [
                None if language_id == NO_LANGUAGE else sole_pipeline for language_id in text_language_ids.tolist()
            ]
        pipelines = {}
        results = []
        for language_id in language_ids:
            pipeline = self._fallback_pipeline
            if language_id in self._bundled_codes:
                pipeline = pipelines[language_id] = self._get_pipeline(self._bundled_codes[language_id])
            if pipeline is not None:
                is_mixed = len(language_ids) > 1
                language_batch = batch.select_sentences(sentence_language_ids == language_id) if is_mixed else batch
                results.append(pipeline.predict_entities(language_batch, dates))
        entities = _merge_results(results, len(text_language_ids))
        text_pipelines = list(map(pipelines.get, text_language_ids.tolist()))
        for text_id in _find_mixed_texts(results):
            start, end = batch.tokens.text_offsets[text_id : text_id + 2].tolist()
            text = batch.text[start : end - 1]
            entities[text_id] = self._regroup_entities(text, entities[text_id], text_pipelines[text_id])
        return entities, text_pipelines


def load(
    name: PathLike = AUTO,
    *,
    names: NameLists | None = None,
    amounts: bool | None = None,
    nested: bool = False,
    kb: PathLike | KnowledgeBase | bool | None = None,
    labels: LabelSelection | None = None,
) -> Model:
    """Load a bundled or trained model.

    Args:
        name: `bn`, `as`, `si`, `hi`, `brx`, `auto` for all five, or the directory of a trained model.
        names: Further names to find: a mapping from name to label, or the paths of lists.
        amounts: Whether to find amounts, dates and times. By default, bundled models and those fine-tuned from
            them do.
        nested: Whether to also return the names inside names.
        kb: The knowledge base for links: a path, an open `KnowledgeBase`, True for the bundled one, or False for
            none. By default, bundled models and those fine-tuned from them link.
        labels: `all`, or a list of the labels to return. By default, a bundled model leaves out GROUP, EVENT, WORK
            and PRODUCT, and a trained model returns all of its labels.

    Returns:
        The model.
    """
    if kb is None:
        kb = name == AUTO or read_defaults(name)[0] is not None
    options = _LoadOptions(names, amounts, nested, _resolve_kb(kb))
    return resolve_model(_load_model(name, options), labels)


def resolve_model(model: Model | PathLike, labels: LabelSelection | None = None) -> Model:
    """Return `model`, loaded if it is a name or a path, with the selection `labels` if there is one."""
    loaded_model = model if isinstance(model, Model) else load(model)
    return loaded_model if labels is None else loaded_model.select_labels(labels)


def _load_model(name: PathLike, options: _LoadOptions) -> Model:
    if name != AUTO:
        return MonolingualModel(_load_pipeline(name, options), options.kb, _compute_signature([name], options))
    signature = _compute_signature(BUNDLED_MODELS, options)
    if options.amounts:  # The default already finds them in every language that has a table.
        options = options._replace(amounts=None)
    if not options.names:
        return MultilingualModel(options, {}, None, signature)
    # Name lists are read now, so that an error in one is reported here and not halfway through a run.
    pipelines = {code: _load_pipeline(code, options) for code in BUNDLED_MODELS}
    names_pipeline = _build_names_pipeline(pipelines[BUNDLED_MODELS[0]], options)
    return MultilingualModel(options._replace(names=None), pipelines, names_pipeline, signature)


def _resolve_kb(kb: PathLike | KnowledgeBase | bool) -> KnowledgeBase | None:
    if isinstance(kb, bool):
        return open_kb() if kb else None
    return kb if isinstance(kb, KnowledgeBase) else open_kb(kb)


def _load_bundled_model(name: PathLike) -> SavedModel:
    """Load a bundled model with the corrections of its spans. A trained model keeps the spans that it was taught."""
    saved_model = _loaded_bundled_models.get(name)
    if saved_model is None:
        saved_model = SavedModel.load(name)
        saved_model = replace(saved_model, tagger=InitialsTagger(saved_model.tagger))
    return _loaded_bundled_models.setdefault(name, saved_model)


def _build_names_pipeline(pipeline: Pipeline, options: _LoadOptions) -> Pipeline:
    """Build a pipeline that finds only the user's names, for sentences in a language that has no model."""
    from namkosh.architectures.gazetteer.model import GazetteerTagger, add_name_lists

    empty_tagger = GazetteerTagger([], pipeline.language, pipeline.tagger.labels)
    tagger = add_name_lists(empty_tagger, options.names or {}, pipeline.language)
    return Pipeline(replace(pipeline.saved, tagger=tagger), AUTO, kb=options.kb)


def _load_pipeline(name: PathLike, options: _LoadOptions) -> Pipeline:
    is_bundled = name in BUNDLED_MODELS
    saved_model = _load_bundled_model(name) if is_bundled else SavedModel.load(name)
    _, optional_labels = read_defaults(name)
    if options.names:
        from namkosh.architectures.gazetteer.model import add_name_lists

        tagger = add_name_lists(saved_model.tagger, options.names, saved_model.language)
        optional_labels = optional_labels.difference(tagger.taggers["names"].labels)
        saved_model = replace(saved_model, tagger=tagger)
    if options.nested:
        from namkosh.pipeline.nested_entities import add_nested_entities

        saved_model = replace(saved_model, tagger=add_nested_entities(saved_model.tagger, saved_model.language))
    has_amounts = options.amounts
    if has_amounts is None:
        has_table = bool(read_language_table(saved_model.language.table_source, "amounts"))
        has_amounts = has_table and (is_bundled or BASE_MODEL_KEY in saved_model.metadata)
    return Pipeline(
        saved_model, find_model_directory(name).resolve().name, has_amounts, is_bundled, options.kb, optional_labels
    )


def _compute_signature(model_names: Iterable[PathLike], options: _LoadOptions) -> str:
    """Hash the options, the models' manifests and editable files, and the name lists."""
    inputs: list[object] = [options.amounts, options.nested, None if options.kb is None else options.kb.digest]
    paths = []
    for name in model_names:
        directory = find_model_directory(name)
        inputs.append(name in BUNDLED_MODELS)
        paths.append(directory / MANIFEST_FILENAME)
        if name not in BUNDLED_MODELS:
            paths += sorted(directory.rglob(EDITABLE_DIRECTORY))
    if isinstance(options.names, Mapping):
        inputs.append(list(options.names.items()))
    elif isinstance(options.names, str | os.PathLike):
        paths += [Path(options.names)] if options.names else []
    elif options.names:
        paths += map(Path, options.names)
    for path in paths:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        inputs += [(file.name, zlib.crc32(file.read_bytes())) for file in files if file.is_file()]
    return f"{VERSION}+{zlib.crc32(ascii(inputs).encode()):08x}"


def _make_type_error(value: object) -> TypeError:
    return TypeError(f"a text must be a string, not {type(value).__name__}")


def _pair_dates(
    texts: Iterable[Any], dates: Iterable[DateLike] | DateLike
) -> Iterator[tuple[Any, datetime.date | None]]:
    """Return each of `texts` with its parsed date. A difference in length is reported as soon as it is known."""
    if isinstance(dates, str) or not isinstance(dates, Iterable):
        return zip(texts, repeat(parse_date(dates, "dates", get_month_numbers())))
    hint = "Give one date, or None, for each text"
    if isinstance(texts, Sized) and isinstance(dates, Sized) and len(texts) != len(dates):
        raise NamkoshError("dates", f"there are {len(dates):,} dates for {len(texts):,} texts", hint)

    def iter_pairs() -> Iterator[tuple[Any, datetime.date | None]]:
        missing = object()
        for index, (text, value) in enumerate(zip_longest(texts, dates, fillvalue=missing)):
            if text is missing or value is missing:
                cause = f"`{'texts' if text is missing else 'dates'}` ends first, after {index:,} items"
                raise NamkoshError("dates", cause, hint)
            yield text, parse_date(value, f"dates[{index}]", get_month_numbers())

    return iter_pairs()


def _replace_nulls(values: list[Any]) -> list[str]:
    """Return `values` with an empty string for each null. Raise `TypeError` for any other value that is no string."""
    if all(issubclass(value_type, str) for value_type in set(map(type, values))):
        return values
    for value in values:
        is_nan = isinstance(value, float | np.floating) and math.isnan(value)
        if not (isinstance(value, str) or is_nan or type(value).__name__ in _NULL_TYPE_NAMES):
            raise _make_type_error(value)
    return [value if isinstance(value, str) else "" for value in values]


def _normalize_name_separators(text: str, entities: list[Entity]) -> list[Entity]:
    """Replace line breaks, and the underscores of hashtags, with spaces in the names of the entities of `text`."""
    if "\n" not in text and "#" not in text:
        return entities
    new_names = {}
    for index, entity in enumerate(entities):
        if "\n" in entity.name:
            new_names[entity.name] = " ".join(entity.name.split())
        elif (
            "_" in entity.name
            and "#" in text[max(entity.start - _MAX_HASHTAG_LENGTH, 0) : entity.start].rpartition(" ")[2]
        ):
            new_names[entity.name] = entity.name.replace("_", " ")
        else:
            continue
        entities[index] = entity._replace(name=new_names[entity.name])
    for index, entity in enumerate(entities if new_names else ()):
        if entity.canonical in new_names:
            entities[index] = entity._replace(canonical=new_names[entity.canonical])
    return entities


def _merge_results(results: list[list[list[Entity]]], n_texts: int) -> list[list[Entity]]:
    """Merge the entities that several pipelines found in the same `n_texts` texts, in text order."""
    if len(results) == 1:
        return results[0]
    if not results:
        return [[] for _ in range(n_texts)]
    return [sorted(chain(*entity_lists), key=_get_sort_key) for entity_lists in zip(*results, strict=True)]


def _find_mixed_texts(results: list[list[list[Entity]]]) -> list[int]:
    """Return the index of each text in which several pipelines found entities."""
    if len(results) < 2:
        return []
    counts = Counter(chain.from_iterable(compress(count(), pipeline_results) for pipeline_results in results))
    return [text_id for text_id, pipeline_count in counts.items() if pipeline_count > 1]


def _get_sort_key(entity: Entity) -> tuple[int, int]:
    return entity.start, -entity.end


def _find_fingerprints(texts: Sequence[str], known_fingerprints: list[HashArray]) -> list[bool]:
    from namkosh.corpus import compute_fingerprint

    fingerprints = np.fromiter(map(compute_fingerprint, texts), np.uint64)
    return np.isin(fingerprints, np.concatenate(known_fingerprints)).tolist()  # type: ignore[no-any-return]
