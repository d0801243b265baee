"""The self-contained page that `namkosh count --report` writes. It has no script: its rows are `details` elements."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from namkosh.bulk.records import escape_surrogates
from namkosh.bulk.summary import format_count
from namkosh.core.descriptions import describe_label, describe_link, get_label_hue, get_link_url
from namkosh.counting.chunk_counter import Excerpt
from namkosh.counting.map import MAX_MARKERS, MapPlace, render_maps
from namkosh.counting.table import CountTable
from namkosh.counting.timeline import render_timeline
from namkosh.evaluation.html import Html, Table, render_element, render_html_page, render_section, render_table_section
from namkosh.text import segment

_STYLESHEET_PATH = Path(__file__).with_name("report.css")
_VISIBLE_ROWS = 8
_ROWS_PER_LABEL = 100
_BARE_NAME_ROWS = 30
_MAX_EXAMPLES = 5
_MAX_SPELLINGS = 8
_TIMELINE_REFERENTS = 6
_MAX_GROUPS = 60
_ROWS_PER_GROUP = 5
_PAIR_ROWS = 30
_MAX_TITLE_FILES = 3
_HEADINGS = {"PER": "People", "LOC": "Places", "ORG": "Organisations"}
_MAP_NOTE = (
    f"Each map has up to {MAX_MARKERS} places, sized by mentions. "
    "Outlines: Natural Earth, whose borders show control on the ground, not legal claims."
)
_BARE_NAME_NOTE = (
    "First names and surnames whose documents do not give the full name. "
    "Each row counts a word, which may be several people."
)


def render_report(table: CountTable) -> str:
    """Return the page for `table`, whose collection must have excerpts."""
    report = _Report(table)
    files = list(dict.fromkeys(Path(file).name for file in table.collection.ids_by_file))
    source = ", ".join(files) if 0 < len(files) <= _MAX_TITLE_FILES else format_count(len(files), "file")
    stylesheet = _STYLESHEET_PATH.read_text(encoding="utf-8") + report.make_label_css()
    return escape_surrogates(render_html_page(f"Names in {source}", report.iter_parts(), stylesheet))


class _Report:
    def __init__(self, table: CountTable) -> None:
        self._table = table
        rows = table.totals.count_referents(
            np.ones_like(table.is_bare), lambda documents: np.zeros(len(documents), int)
        )
        rows = rows[np.lexsort((-rows["documents"], -rows["mentions"]))]
        is_bare = table.is_bare[rows["referent_id"]]
        self._mention_count = int(rows["mentions"].sum())
        self._rows = rows[~is_bare]
        self._bare_rows = rows[is_bare][: 0 if table.options.bare_names == "omit" else _BARE_NAME_ROWS]
        labels = np.array(
            [table.referents[referent_id].label for referent_id in self._rows["referent_id"].tolist()], object
        )
        self._rows_by_label = {
            label: self._rows[labels == label][:_ROWS_PER_LABEL]
            for label in dict.fromkeys([*_HEADINGS, *labels])
            if label in labels
        }
        all_labels = dict.fromkeys(referent.label for referent in table.referents)
        self._css_classes = {label: f"label-{index}" for index, label in enumerate(all_labels)}
        shown_ids = np.concatenate([self._bare_rows, *self._rows_by_label.values()])["referent_id"].tolist()
        table.describe_referents(shown_ids)
        self._variants = list(table.collection.ids_by_variant)
        self._variant_ids: dict[int, list[int]] = {referent_id: [] for referent_id in shown_ids}
        for variant_id in np.flatnonzero(np.isin(table.referent_ids, shown_ids)).tolist():
            self._variant_ids[table.referent_ids.item(variant_id)].append(variant_id)

    def make_label_css(self) -> str:
        return "".join(f".{name} {{ --hue: {get_label_hue(label)}; }}\n" for label, name in self._css_classes.items())

    def iter_parts(self) -> Iterator[Html]:
        table = self._table
        documents = format_count(table.collection.day_counts.total(), "document")
        mentions = format_count(self._mention_count, "mention")
        if not self._mention_count:
            yield render_element("p", f"No names were found in {documents}.")
            return
        names = format_count(len(self._rows), "name")
        yield render_element("p", f"{documents}, {names} and {mentions}. Open a row to read its sentences.")
        sections = (
            render_section(_HEADINGS.get(label) or describe_label(label).capitalize(), self._render_ranking(rows))
            for label, rows in self._rows_by_label.items()
        )
        yield render_element("div", *sections, class_="columns")
        yield self._render_map_section()
        top_ids = self._rows["referent_id"][:_TIMELINE_REFERENTS].tolist()
        yield render_timeline(table, top_ids, [self._css_classes[table.referents[index].label] for index in top_ids])
        if table.options.pairs or table.options.by is not None:
            yield self._render_table_rows()
        if len(self._bare_rows):
            note = render_element("p", _BARE_NAME_NOTE)
            yield render_section("Bare names", note, self._render_ranking(self._bare_rows))

    def _render_ranking(self, rows: NDArray[np.void]) -> Html:
        max_count = int(rows["mentions"][0])
        items = [
            self._render_row(referent_id, mention_count, document_count, max_count)
            for referent_id, mention_count, document_count in rows[["referent_id", "mentions", "documents"]].tolist()
        ]
        if hidden_items := items[_VISIBLE_ROWS:]:
            summary = render_element("summary", f"The next {len(hidden_items)}")
            items[_VISIBLE_ROWS:] = [render_element("details", summary, *hidden_items, class_="more")]
        return render_element("div", *items)

    def _render_row(self, referent_id: int, mention_count: int, document_count: int, max_count: int) -> Html:
        description = self._table.descriptions[referent_id]
        names = [render_element("bdi", description.latin, class_="latin")]
        if description.name != description.latin:
            names.append(render_element("bdi", description.name, class_="native"))
        summary = render_element(
            "summary",
            render_element("span", *names),
            render_element("span", mention_count, class_="count", title="Mentions"),
            style=f"--share: {100 * mention_count / max_count:.1f}%",
        )
        facts: list[object] = [
            f"{format_count(mention_count, 'mention')} in {format_count(document_count, 'document')}"
        ]
        if link := description.link:
            url = get_link_url(link)
            facts.append(f" · {description.type} · " if description.type else " · ")
            facts.append(render_element("a", describe_link(link), href=url, rel="noreferrer") if url else link)
        variant_counts = self._table.collection.variant_mention_counts
        variant_ids = sorted(self._variant_ids[referent_id], key=variant_counts.__getitem__, reverse=True)
        body = [render_element("p", *facts), *self._render_spellings(variant_ids), *self._render_examples(variant_ids)]
        content = render_element("div", *body, id=f"referent-{referent_id}")
        return render_element("details", summary, content, class_=f"referent {self._css_classes[description.label]}")

    def _render_spellings(self, variant_ids: Sequence[int]) -> Iterator[Html]:
        counts: Counter[str] = Counter()
        for variant_id in variant_ids:
            name = " ".join(unicodedata.normalize("NFC", self._variants[variant_id][3]).split())
            counts[name] += self._table.collection.variant_mention_counts[variant_id]
        if len(counts) > 1:
            spellings = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(_MAX_SPELLINGS))
            other_count = len(counts) - _MAX_SPELLINGS
            yield render_element(
                "p", f"Written as {spellings}", f" and {other_count:,} more" if other_count > 0 else ""
            )

    def _render_examples(self, variant_ids: Sequence[int]) -> Iterator[Html]:
        """Yield distinct sentences, taking the variants in turn so that a reader can check what was merged."""
        excerpt_lists = [self._table.collection.excerpts[variant_id] for variant_id in variant_ids]
        excerpts = filter(None, chain.from_iterable(zip_longest(*excerpt_lists)))
        examples: dict[str, Html] = {}
        for excerpt in islice(excerpts, 3 * _MAX_EXAMPLES):
            before, mention, after = _cut_sentence(excerpt)
            citation = " · ".join(map(str, filter(None, (excerpt.date, excerpt.location))))
            sentence = render_element("bdi", before, render_element("mark", mention), after)
            examples.setdefault(
                before + mention + after, render_element("blockquote", sentence, render_element("cite", citation))
            )
        return islice(examples.values(), _MAX_EXAMPLES)

    def _render_map_section(self) -> Html:
        table = self._table
        rows = [row for row in self._rows[["referent_id", "mentions"]].tolist() if table.referents[row[0]].link]
        table.describe_referents(referent_id for referent_id, _ in rows)
        places = []
        for referent_id, mention_count in rows:
            _, _, latin, _, latitude, longitude, record_type = table.descriptions[referent_id]
            if latitude is not None and longitude is not None:
                anchor = f"referent-{referent_id}" if referent_id in self._variant_ids else None
                places.append(MapPlace(latin, longitude, latitude, mention_count, record_type, anchor))
        if not places:
            return render_section("Map", render_element("p", "No name is linked to a place with coordinates."))
        maps = render_element("div", *render_maps(places), class_="maps")
        return render_section("Map", maps, render_element("p", _MAP_NOTE))

    def _render_table_rows(self) -> Html:
        """Render the top rows of the table of groups or pairs."""
        table = self._table
        rows = table.select_top_rows(_PAIR_ROWS if table.options.by is None else _ROWS_PER_GROUP)
        rows = rows[rows["group_id"] < _MAX_GROUPS]
        names = list(table.columns)
        shown_names = {"latin": "Name", "other_latin": "With", "mentions": "Mentions", "documents": "Documents"}
        headings = {name: heading for name, heading in shown_names.items() if name in names}
        title = "Pairs" if table.options.pairs else "Names"
        if table.options.by is not None:
            headings = {names[0]: table.options.by} | headings
            title += f" by {table.options.by}"
        cells = [
            [row[names.index(name)] for name in headings] for batch in table.iter_row_batches(rows) for row in batch
        ]
        has_more_groups = len(table.groups) > _MAX_GROUPS
        footer = [render_element("p", f"The first {_MAX_GROUPS} of {len(table.groups):,}.")] if has_more_groups else []
        return render_table_section(Table(title, list(headings.values()), cells), *footer)


def _cut_sentence(excerpt: Excerpt) -> tuple[str, str, str]:
    """Return the mention of `excerpt`, between the rest of its sentence. An ellipsis marks a sentence that is cut."""
    text = excerpt.text
    sentences = segment(text)
    first_tokens = next((tokens for tokens in sentences if tokens[-1][1] > excerpt.start), [(0, 0)])
    last_tokens = next((tokens for tokens in sentences if tokens[-1][1] >= excerpt.end), [(0, len(text))])
    before = text[first_tokens[0][0] : excerpt.start]
    after = text[excerpt.end : last_tokens[-1][1]]
    if excerpt.is_cut_before and first_tokens is sentences[0]:
        before = f"… {before.partition(' ')[2]}"
    if excerpt.is_cut_after and last_tokens is sentences[-1]:
        after = f"{after.rpartition(' ')[0]} …"
    return before, text[excerpt.start : excerpt.end], after
