"""The report's timeline: the documents' dates or, without any, the years that the texts mention."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.bulk.summary import format_count
from namkosh.counting.collection import NO_DATE
from namkosh.counting.table import CountTable
from namkosh.evaluation.html import Html, render_element, render_section

_MAX_PERIODS = 120
_MAX_MENTIONED_YEARS = 80
_PERIOD_NAMES = {"D": "day", "M": "month", "Y": "year"}
_UNIX_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
_MAX_TICKS = 9
_BAR_HEIGHT = 100
_MIN_BAR_HEIGHT = 3


class _Series(NamedTuple):
    name: str
    counts: Sequence[int]
    css_class: str


def render_timeline(table: CountTable, referent_ids: Sequence[int], css_classes: Sequence[str]) -> Html:
    """Render the timeline, with a series for each of `referent_ids`, which `table` has already described."""
    day_counts = {day: count for day, count in table.collection.day_counts.items() if day != NO_DATE}
    if not day_counts:
        return _render_mentioned_years(table)
    days = np.array(list(day_counts))
    unit = next((unit for unit in "DM" if np.ptp(_convert_days(days, unit)) < _MAX_PERIODS), "Y")
    periods = _convert_days(days, unit)
    first_period = periods.min()
    period_count = periods.max() - first_period + 1

    def select_periods(documents: NDArray[np.void]) -> NDArray[np.integer]:
        """Return each document's period. Those without a date get one past the last."""
        return np.where(documents["day"] == NO_DATE, period_count, _convert_days(documents["day"], unit) - first_period)

    document_counts = np.bincount(periods - first_period, list(day_counts.values())).astype(int).tolist()
    series = [_Series("All documents", document_counts, "total")]
    rows = table.totals.count_referents(np.isin(np.arange(len(table.referents)), referent_ids), select_periods)
    for referent_id, css_class in zip(referent_ids, css_classes, strict=True):
        referent_rows = rows[rows["referent_id"] == referent_id]
        counts = np.bincount(referent_rows["group_id"], referent_rows["documents"], period_count + 1)[:-1]
        series.append(_Series(table.descriptions[referent_id].latin, counts.astype(int).tolist(), css_class))
    note = f"Documents in each {_PERIOD_NAMES[unit]}. Each row has its own scale, whose maximum is on its right."
    if undated_count := table.collection.day_counts[NO_DATE]:
        note += f" Not shown: {format_count(undated_count, 'document')} without a date."
    period_names = (first_period + np.arange(period_count)).astype(f"datetime64[{unit}]").astype(str).tolist()
    return _render_chart(note, series, period_names)


def _convert_days(days: NDArray[np.integer], unit: str) -> NDArray[np.int64]:
    """Return the number of days, months or years from 1970 to each of the ordinals `days`."""
    return (days - _UNIX_EPOCH_ORDINAL).astype("datetime64[D]").astype(f"datetime64[{unit}]").astype(np.int64)


def _render_mentioned_years(table: CountTable) -> Html:
    note = "The documents have no dates. Name their column with --date-column to see each name over time."
    year_counts = table.collection.year_counts
    if not year_counts:
        return render_section("Timeline", render_element("p", note))
    first_year = max(
        sorted(year_counts),
        key=lambda start: sum(year_counts[start + offset] for offset in range(_MAX_MENTIONED_YEARS)),
    )
    years = range(first_year, max(year for year in year_counts if year < first_year + _MAX_MENTIONED_YEARS) + 1)
    counts = [year_counts[year] for year in years]
    note += " These are the years that the texts mention"
    other_count = year_counts.total() - sum(counts)
    note += f", apart from {format_count(other_count, 'mention')} of other years." if other_count else "."
    return _render_chart(note, [_Series("Mentions", counts, "total")], [*map(str, years)])


def _render_chart(note: str, series: Sequence[_Series], period_names: Sequence[str]) -> Html:
    cells = []
    for name, counts, css_class in series:
        max_count = max(counts)
        bars = []
        for index, count in enumerate(counts):
            if count:
                height = max(round(_BAR_HEIGHT * count / max_count), _MIN_BAR_HEIGHT)
                tooltip = render_element("title", f"{period_names[index]}: {count:,}")
                bars.append(
                    render_element("rect", tooltip, x=index + 0.08, y=_BAR_HEIGHT - height, width=0.84, height=height)
                )
        view_box = f"0 0 {len(counts)} {_BAR_HEIGHT}"
        chart = render_element(
            "svg", *bars, viewBox=view_box, preserveAspectRatio="none", role="img", aria_label=name, class_=css_class
        )
        cells += [render_element("bdi", name), chart, render_element("small", max_count)]
    period_count = len(period_names)
    ticks = (
        render_element("small", period_names[index], style=f"left: {(index + 0.5) / period_count:.2%}")
        for index in range(0, period_count, math.ceil(period_count / _MAX_TICKS))
    )
    axis = render_element("div", *ticks, class_="axis")
    return render_section("Timeline", render_element("div", *cells, axis, class_="timeline"), render_element("p", note))
