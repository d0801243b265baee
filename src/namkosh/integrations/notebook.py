"""Highlighted results for Jupyter and other notebooks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import cast

from namkosh.core.descriptions import describe_entity, get_label_hue
from namkosh.core.entity import Entity
from namkosh.errors import NamkoshError
from namkosh.integrations.segments import split_segments

# Styles are inline, as notebooks strip style sheets. Backgrounds are translucent, to suit light and dark themes.
_TEXT_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;font-size:1.15em;line-height:2.3;margin:0 0 .5em"
_MARK_STYLE = "color:inherit;background:hsla({hue},75%,52%,.25);border-radius:.3em;padding:{padding}em .3em"
_CAPTION_STYLE = "font:600 .65em system-ui,sans-serif;margin-left:.5em;opacity:.8;user-select:none"


@dataclass(frozen=True, repr=False)
class Highlights:
    """The result of `show`. A notebook displays it in colour, and anything else as text with brackets."""

    results: Sequence[tuple[str, Sequence[Entity]]]

    @property
    def html(self) -> str:
        """A fragment for any page. Markup in the text is escaped."""
        paragraphs = (_render_text(text, entities, as_html=True) for text, entities in self.results)
        return "\n".join(f'<div style="{_TEXT_STYLE}">{paragraph}</div>' for paragraph in paragraphs)

    def _repr_html_(self) -> str:
        # MathJax would otherwise typeset the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html.replace("$", "<span>$</span>")}</div>'

    def __repr__(self) -> str:
        return "\n".join(_render_text(text, entities, as_html=False) for text, entities in self.results)


def show(texts: str | Iterable[str], entities: Iterable[Entity] | Iterable[Iterable[Entity]]) -> Highlights:
    """Highlight entities in a notebook.

    Args:
        texts: One text, or several. A null, as in a data frame's column, is an empty text.
        entities: The result of `tag` for one text, or of `tag_many` for several.

    Returns:
        An object that a notebook displays in colour. Its `html` attribute is a fragment for any page.

    Raises:
        NamkoshError: If `entities` are not those of `texts`.
    """
    if isinstance(texts, str):
        text_list = [texts]
        entity_lists: list[object] = [list(entities)]
    else:
        text_list = [text if isinstance(text, str) else "" for text in texts]
        entity_lists = list(entities)
    if len(text_list) != len(entity_lists) or not all(map(_are_entities_of, text_list, entity_lists, strict=True)):
        hint = "Pass a string with its result from tag, or a list of strings with their results from tag_many"
        raise NamkoshError("show", "`entities` are not those of `texts`", hint)
    return Highlights(list(zip(text_list, cast(list[list[Entity]], entity_lists), strict=True)))


def _are_entities_of(text: str, entities: object) -> bool:
    return isinstance(entities, Sequence) and all(
        isinstance(entity, Entity) and text[entity.start : entity.end] == entity.text for entity in entities
    )


def _render_text(text: str, entities: Sequence[Entity], as_html: bool) -> str:
    """Mark `entities` in `text`. One that crosses the end of another is drawn in two parts, and captioned last."""
    parts: list[str] = []
    open_entities: list[Entity] = []
    for segment in split_segments(text, entities):
        for entity in segment.entities[len(open_entities) :]:
            parts.append(_render_start_tag(entity, len(open_entities)) if as_html else "[")
            open_entities.append(entity)
        parts.append(escape(segment.text) if as_html else segment.text)
        while any(entity.end == segment.end for entity in open_entities):
            entity = open_entities.pop()
            caption = describe_entity(entity) if entity.end == segment.end else "…"
            html_caption = f'<span style="{_CAPTION_STYLE}">{escape(caption)}</span></mark>'
            parts.append(html_caption if as_html else f" {caption}]")
    return "".join(parts).encode(errors="replace").decode()  # A notebook cannot save a lone surrogate.


def _render_start_tag(entity: Entity, depth: int) -> str:
    tooltip = " · ".join(filter(None, (entity.name, entity.label, entity.subtype, f"score {entity.score:.2f}")))
    style = _MARK_STYLE.format(hue=get_label_hue(entity.label), padding=0.05 if depth else 0.25)
    return f'<mark title="{escape(tooltip).replace("$", "&#36;")}" style="{style}">'
