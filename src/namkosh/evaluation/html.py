"""Self-contained HTML pages with tables and SVG charts. Every string is escaped unless it is already `Html`."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from namkosh.io.files import PathLike, write_text

FONTS_DIRECTORY = Path(__file__).parents[1] / "fonts"

_STYLESHEET_PATH = Path(__file__).with_name("report.css")
_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:"
# Each font's letters, and its CSS unicode-range. The scripts share the danda, the joiners and the dotted circle.
_FONTS = {
    "devanagari": (re.compile("[\u0900-\u0963\u0966-\u097f]"), "U+900-97F"),
    "sinhala": (re.compile("[\u0d80-\u0dff]"), "U+D80-DFF"),
    "bengali": (re.compile("[\u0980-\u09ff]"), "U+964-965, U+980-9FF"),
}
_BAR_HEIGHT = 18
_BAR_GAP = 8
_MAX_BAR_WIDTH = 420
_LABEL_WIDTH = 170
_CAPTION_WIDTH = 130


class Html(str):
    """Markup that is safe to insert into a page without escaping."""


class Table(NamedTuple):
    """A table for an HTML page or for the terminal."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def format_cell(value: object) -> str:
    """Format an integer with thousands separators, None as a dash, and any other `value` with `str`."""
    if isinstance(value, int):
        return f"{value:,}"
    return "–" if value is None else str(value)


def format_percent(fraction: float) -> str:
    """Format `fraction`, from 0 to 1, as a percentage with two decimals and no sign."""
    return f"{100 * fraction:.2f}"


def render_element(tag: str, *children: object, **attributes: object) -> Html:
    """Render an element. In an attribute's name, `_` becomes `-` and a trailing one is dropped, as in `class_`."""
    rendered_attributes = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for name, value in attributes.items()
    )
    content = "".join(child if isinstance(child, Html) else escape(format_cell(child)) for child in children)
    return Html(f"<{tag}{rendered_attributes}>{content}</{tag}>")


def render_section(title: str, *children: object) -> Html:
    """Render `children` under the heading `title`."""
    return render_element("section", render_element("h2", title), *children)


def render_table_section(table: Table, *footer: object) -> Html:
    """Render `table` under its title, followed by `footer`."""
    header_row = render_element("tr", *(render_element("th", name) for name in table.header))
    rows = (render_element("tr", *(render_element("td", cell) for cell in row)) for row in table.rows)
    scroll_container = render_element("div", render_element("table", header_row, *rows), class_="scroll")
    return render_section(table.title, scroll_container, *footer)


def render_bar_chart(title: str, bars: Mapping[str, Sequence[int]], series: Sequence[str] = ()) -> Html:
    """Render horizontal `bars`: one for each key, with its fraction of the total, or one for each of two `series`."""
    max_value = max((value for values in bars.values() for value in values), default=0) or 1
    total = sum(values[0] for values in bars.values()) or 1
    shapes = []
    y = 0
    for name, values in bars.items():
        label_y = y + _BAR_HEIGHT * len(values) // 2 + 4
        shapes.append(render_element("text", name, x=_LABEL_WIDTH - 8, y=label_y, text_anchor="end"))
        for index, value in enumerate(values):
            width = round(_MAX_BAR_WIDTH * value / max_value, 1)
            caption = f"{value:,}" if series else f"{value:,} ({value / total:.1%})"
            style = f"series-{index}"
            shapes.append(
                render_element("rect", x=_LABEL_WIDTH, y=y, width=width, height=_BAR_HEIGHT - 2, class_=style)
            )
            shapes.append(render_element("text", caption, x=_LABEL_WIDTH + width + 6, y=y + _BAR_HEIGHT - 5))
            y += _BAR_HEIGHT
        y += _BAR_GAP
    legend = (render_element("span", f"■ {name} ", class_=f"series-{index}") for index, name in enumerate(series))
    view_box = f"0 0 {_LABEL_WIDTH + _MAX_BAR_WIDTH + _CAPTION_WIDTH} {y}"
    chart = render_element("svg", *shapes, viewBox=view_box, role="img", aria_label=title)
    return render_section(title, render_element("p", *legend), chart)


def render_html_page(title: str, parts: Iterable[Html], extra_css: str = "") -> str:
    """Render `parts` as one page that embeds its stylesheet and the fonts of the scripts that it uses."""
    body = "\n".join([render_element("h1", title), *parts])
    stylesheet = "".join(_iter_font_faces(body)) + _STYLESHEET_PATH.read_text(encoding="utf-8") + extra_css
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{render_element('title', title)}\n<style>\n{stylesheet}</style>\n<body>\n{body}\n</body>\n</html>\n"
    )


def write_html_page(path: PathLike, title: str, parts: Iterable[Html]) -> None:
    """Write `render_html_page(title, parts)` to `path`."""
    page = render_html_page(title, parts)
    with write_text(Path(path)) as file:
        file.write(page)


def _iter_font_faces(text: str) -> Iterator[str]:
    """Yield a CSS rule with the embedded font of each script that occurs in `text`."""
    for script, (letter_pattern, unicode_range) in _FONTS.items():
        if letter_pattern.search(text):
            font_data = b64encode((FONTS_DIRECTORY / f"{script}.woff2").read_bytes()).decode()
            yield (
                f"@font-face {{ font-family: Scripts; unicode-range: {unicode_range}, U+200C-200D, U+25CC; "
                f"src: url(data:font/woff2;base64,{font_data}); }}\n"
            )
