"""The `namkosh` component for spaCy, which finds this module through an entry point.

spaCy imports it whenever a pipeline is created, so the tagger is imported only on first use.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup

from namkosh.core.entity import Entity
from namkosh.core.garbage_collection import disable_gc
from namkosh.errors import NamkoshError
from namkosh.integrations.spacy_tokens import join_tokens, split_tokens

if TYPE_CHECKING:
    from namkosh.model import Model

EXTENSION_FIELDS = tuple(name for name in Entity._fields if name not in ("start", "end", "text", "label", "link"))
"""The fields of `Entity` that a spaCy span has no attribute for."""

DATE_EXTENSION = "namkosh_date"
"""The extension of `Doc` that holds its own date."""

_DEFAULT_CONFIG = {
    "model": "auto",
    "nested": False,
    "kb": None,
    "amounts": None,
    "labels": None,
    "date": None,
    "alignment": "split",
    "overwrite": False,
    "spans_key": "namkosh",
    "prefix": "",
}
_BATCH_TOKENS = 50_000
_MAX_SERIALIZABLE_INTEGER = 2**63 - 1


class NamkoshComponent:
    """Sets `doc.ents`, a span group that also has nested names, and a span extension for each of `EXTENSION_FIELDS`."""

    def __init__(
        self,
        name: str,
        load_options: dict[str, Any],
        alignment: str,
        overwrite: bool,
        spans_key: str,
        prefix: str,
        date: str | None = None,
    ) -> None:
        if alignment not in ("split", "expand"):
            raise NamkoshError(name, f"there is no alignment '{alignment}'", "Use split or expand")
        self.name = name
        self._load_options = load_options
        self._alignment_mode = "strict" if alignment == "split" else "expand"
        self._overwrite = overwrite
        self._spans_key = spans_key
        self._default_date = date
        if not Doc.has_extension(DATE_EXTENSION):
            Doc.set_extension(DATE_EXTENSION, default=None)
        self._extensions = [(prefix + field, Entity._fields.index(field)) for field in EXTENSION_FIELDS]
        for extension, _ in self._extensions:
            if not Span.has_extension(extension):
                Span.set_extension(extension, default=None)
            elif any(Span.get_extension(extension)[1:]):
                cause = f"other code already computes the extension Span._.{extension}"
                raise NamkoshError(name, cause, 'Add a prefix to the config, such as {"prefix": "namkosh_"}')

    @cached_property
    def model(self) -> Model:
        """The model, loaded on first use, as a saved pipeline's copies replace the paths in its config."""
        from namkosh.model import load

        return load(**self._load_options)

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's labels. spaCy also reads them before `from_disk`, when the config's paths may not exist."""
        try:
            return self.model.labels
        except NamkoshError:
            return ()

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one document."""
        text = doc.text  # spaCy computes it at each access.
        return self._set_annotations(doc, text, self.model.tag(text, self._get_date(doc)))

    def _get_date(self, doc: Doc) -> Any:
        """Return the date of `doc`. Reading `Doc._` would also store the default in `user_data`."""
        date = doc.user_data.get(("._.", DATE_EXTENSION, None, None))
        return self._default_date if date is None else date

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Annotate `docs` in batches of about `_BATCH_TOKENS` tokens. `batch_size` is ignored."""
        from namkosh.text.batch import iter_batches

        for batch in iter_batches(docs, len, _BATCH_TOKENS):
            with disable_gc():
                texts = list(join_tokens(batch))
                dates = list(map(self._get_date, batch))
                has_dates = any(date is not None for date in dates)
                entity_lists = self.model.tag_many(texts, dates if has_dates else None)
                annotated_docs = list(map(self._set_annotations, batch, texts, entity_lists, strict=True))
            yield from annotated_docs

    def score(self, examples: Iterable[Any], **_: Any) -> Any:
        """Return spaCy's entity scores for `examples`."""
        return get_ner_prf(examples)

    def _set_annotations(self, doc: Doc, text: str, entities: Sequence[Entity]) -> Doc:
        spans = _create_spans(doc, entities, self._alignment_mode)
        if any(span is None for span in spans):
            doc = split_tokens(doc, text, (offset for entity in entities for offset in (entity.start, entity.end)))
            spans = _create_spans(doc, entities, "strict")
        doc.set_ents(_add_disjoint_spans([] if self._overwrite else list(doc.ents), spans))
        self._set_extensions(doc, spans, entities)
        attributes = {"scores": [entity.score for entity in entities]}
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, attrs=attributes, spans=spans)
        return doc

    def _set_extensions(self, doc: Doc, spans: Sequence[Span], entities: Sequence[Entity]) -> None:
        """Write the extensions under the keys that `Span._` uses, which is several times as fast as setting each."""
        user_data = doc.user_data
        # Spans with the same boundaries share their extensions. In reverse, the one in `doc.ents` is written last.
        for span, entity in zip(reversed(spans), reversed(entities), strict=True):
            start = span.start_char
            end = span.end_char
            for extension, field_index in self._extensions:
                value = entity[field_index]
                if type(value) is int and abs(value) > _MAX_SERIALIZABLE_INTEGER:
                    value = float(value)
                user_data["._.", extension, start, end] = value

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy a trained model and a knowledge base into the pipeline's directory, so that it loads anywhere."""
        from namkosh.io.files import write_atomically
        from namkosh.io.model_directory import BUNDLED_MODELS
        from namkosh.linking.knowledge_base import SHIPPED_KB
        from namkosh.model import AUTO

        _ = self.model  # Reports a wrong path as such.
        model_name = self._load_options["name"]
        kb = self._load_options["kb"]
        with write_atomically(Path(path)) as directory:
            directory.mkdir()
            if model_name not in (AUTO, *BUNDLED_MODELS):
                shutil.copytree(model_name, directory / "model")
            if kb and kb not in (True, SHIPPED_KB):
                shutil.copyfile(kb, directory / "kb")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> NamkoshComponent:
        """Use the copies that `to_disk` made in `path`."""
        for option, saved_path in (("name", Path(path, "model")), ("kb", Path(path, "kb"))):
            if saved_path.exists():
                self._load_options[option] = saved_path.resolve()
                vars(self).pop("model", None)
        return self


def _add_disjoint_spans(kept_spans: list[Span], spans: Sequence[Span]) -> list[Span]:
    """Append to `kept_spans` each of `spans` that overlaps none before it, and return the list."""
    if not kept_spans and all(first.end <= second.start for first, second in pairwise(spans)):
        return list(spans)
    covered_tokens = {index for span in kept_spans for index in range(span.start, span.end)}
    for span in spans:
        if covered_tokens.isdisjoint(token_indices := range(span.start, span.end)):
            covered_tokens.update(token_indices)
            kept_spans.append(span)
    return kept_spans


def _create_spans(doc: Doc, entities: Sequence[Entity], alignment_mode: str) -> list[Span]:
    return [
        doc.char_span(entity.start, entity.end, entity.label, entity.link or "", alignment_mode=alignment_mode)
        for entity in entities
    ]


def make_component(  # noqa: PLR0913 - The parameters are the documented config keys.
    nlp: Language,
    name: str,
    model: str,
    nested: bool,
    kb: str | bool | None,
    amounts: bool | None,
    labels: str | list[str] | None,
    date: str | None,
    alignment: str,
    overwrite: bool,
    spans_key: str,
    prefix: str,
) -> NamkoshComponent:
    """Create the component from its config."""
    load_options = {"name": model, "nested": nested, "kb": kb, "amounts": amounts, "labels": labels}
    return NamkoshComponent(name, load_options, alignment, overwrite, spans_key, prefix, date)


Language.factory(
    "namkosh",
    default_config=_DEFAULT_CONFIG,
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type", "token.ent_kb_id"],
    retokenizes=True,
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
    func=make_component,
)
