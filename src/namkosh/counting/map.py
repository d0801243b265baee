"""Maps of the mentioned places, as inline SVG. The outlines are Natural Earth's, built by recipes/world_map.py."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from namkosh.evaluation.html import Html, render_element

OUTLINES_PATH = Path(__file__).with_name("outlines.npz")
UNITS_PER_DEGREE = 50
MAX_MARKERS = 400

_WIDTH = 520
_HEIGHT = 290
_MARGIN = 36
_MIN_SPAN_DEGREES = 2.5
_MAX_LABELS = 14
_MIN_RADIUS = 1.5
_MAX_RADIUS = 15
_LABEL_HEIGHT = 15
_LABEL_LETTER_WIDTH = 7.5
_DETAIL_SHARE = 0.6
"""The share of the mentions of local places that the detail map is sized to hold."""
_MIN_DETAIL_ZOOM = 3
_LARGE_AREA_TYPES = ("country", "continent", "sea", "ocean")

type _Points = NDArray[np.float64]
"""(n, 2) Longitudes and latitudes, or x and y."""


class MapPlace(NamedTuple):
    """One marker. `anchor` is the id of its row in the page, if it has one."""

    name: str
    longitude: float
    latitude: float
    mention_count: int
    type: str | None
    anchor: str | None


class _View(NamedTuple):
    """An equirectangular projection."""

    centre: _Points
    scale: _Points
    """Pixels per degree of longitude and of latitude."""

    def project_points(self, points: _Points) -> _Points:
        pixels: _Points = (points - self.centre) * self.scale * (1, -1) + (_WIDTH / 2, _HEIGHT / 2)
        return pixels


def render_maps(places: Sequence[MapPlace]) -> list[Html]:
    """Render `places`, which are most mentioned first, and then the area that has most local ones if it is small."""
    overview = _fit_view(_get_points(places))
    maps = [_render_map(places, overview, "Map of the places")]
    if local_places := [place for place in places if place.type not in _LARGE_AREA_TYPES]:
        detail = _fit_view(_select_dense_points(local_places))
        if detail.scale[1] >= _MIN_DETAIL_ZOOM * overview.scale[1]:
            maps.append(_render_map(local_places, detail, "Map of the most mentioned area"))
    return maps


def _get_points(places: Sequence[MapPlace]) -> _Points:
    return np.array([(place.longitude, place.latitude) for place in places], np.float64)


def _select_dense_points(places: Sequence[MapPlace]) -> _Points:
    """Return the points in the smallest circle, around one of the top places, with `_DETAIL_SHARE` of the mentions."""
    points = _get_points(places)
    weights = np.array([place.mention_count for place in places])
    best_radius = math.inf
    best_points = points
    for centre in points[:_MAX_LABELS]:
        distances = np.hypot(*(points - centre).T)
        order = np.argsort(distances)
        radius = distances[order[np.searchsorted(weights[order].cumsum(), _DETAIL_SHARE * weights.sum())]]
        if radius < best_radius:
            best_radius = radius
            best_points = points[distances <= max(radius, _MIN_SPAN_DEGREES)]
    return best_points


def _fit_view(points: _Points) -> _View:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    aspect = np.array([math.cos(math.radians(min(abs(centre[1]), 60))), 1])
    spans = np.maximum(np.ptp(points, axis=0), _MIN_SPAN_DEGREES) * aspect
    return _View(centre, aspect * np.min(np.array([_WIDTH - _MARGIN, _HEIGHT - _MARGIN]) / spans))


@cache
def _load_rings() -> list[_Points]:
    with np.load(OUTLINES_PATH) as arrays:
        return np.split(arrays["steps"].cumsum(axis=1).T / UNITS_PER_DEGREE, arrays["ring_ends"][:-1])


def _iter_ring_paths(view: _View) -> Iterator[str]:
    """Yield the SVG path of each visible ring, clamped to just outside the view and rounded to half pixels."""
    for ring in _load_rings():
        pixels = np.rint(2 * view.project_points(ring).clip(-2, (_WIDTH + 2, _HEIGHT + 2))) / 2
        if np.ptp(pixels, axis=0).all():
            steps = np.diff(pixels, axis=0)
            moves = " ".join([f"{x:g} {y:g}" for x, y in steps[steps.any(axis=1)].tolist()])
            yield f"M{pixels[0, 0]:g} {pixels[0, 1]:g}l{moves}z"


def _render_map(places: Sequence[MapPlace], view: _View, title: str) -> Html:
    pixels = view.project_points(_get_points(places)).round(1).tolist()
    visible = [
        (place, x, y) for place, (x, y) in zip(places, pixels, strict=True) if 0 <= x <= _WIDTH and 0 <= y <= _HEIGHT
    ]
    max_count = visible[0][0].mention_count
    markers = []
    circles: list[tuple[tuple[float, float], float]] = []
    labels: list[Html] = []
    label_boxes: list[tuple[float, float, float]] = []
    for place, x, y in visible[:MAX_MARKERS]:
        radius = round(max(_MAX_RADIUS * math.sqrt(place.mention_count / max_count), _MIN_RADIUS), 1)
        tooltip = render_element("title", f"{place.name}: {place.mention_count:,}")
        marker = render_element("circle", tooltip, cx=x, cy=y, r=radius)
        markers.append(render_element("a", marker, href=f"#{place.anchor}", tabindex=-1) if place.anchor else marker)
        # A marker inside a larger one has no label, which would seem to name the larger.
        if len(labels) == _MAX_LABELS or any(math.dist((x, y), centre) < size for centre, size in circles):
            continue
        circles.append(((x, y), radius))
        width = _LABEL_LETTER_WIDTH * len(place.name)
        for left in (x + radius + 2, x - radius - 2 - width):
            if _is_label_free(left, y, width, label_boxes):
                label_boxes.append((left, y, width))
                anchor_x, alignment = (left, "start") if left > x else (left + width, "end")
                labels.append(
                    render_element("text", place.name, x=round(anchor_x), y=round(y + 4), text_anchor=alignment)
                )
                break
    land = render_element("path", d="".join(_iter_ring_paths(view)))
    view_box = f"0 0 {_WIDTH} {_HEIGHT}"
    return render_element("svg", land, *markers, *labels, viewBox=view_box, role="img", aria_label=title, class_="map")


def _is_label_free(left: float, y: float, width: float, boxes: Sequence[tuple[float, float, float]]) -> bool:
    """Return whether a label is inside the map and clear of `boxes`, each of which is a left, a y and a width."""
    is_inside = 0 <= left <= _WIDTH - width and _LABEL_HEIGHT / 2 <= y <= _HEIGHT - _LABEL_HEIGHT / 2
    return is_inside and not any(
        abs(y - other_y) < _LABEL_HEIGHT and other_left - width < left < other_left + other_width
        for other_left, other_y, other_width in boxes
    )
