"""Terminal output of tables and JSON."""

import json
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from namkosh.evaluation.html import Table

_UNLIMITED_WIDTH = 10_000


def print_json(value: object) -> None:
    """Print `value` as indented JSON."""
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(table: Table) -> None:
    """Print `table`. Cells are never parsed as markup, and never truncated to the terminal's width."""
    import rich.table
    from rich import box
    from rich.console import Console
    from rich.text import Text

    from namkosh.evaluation.html import format_cell

    rich_table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        rich_table.add_column(Text(name), justify="right" if index else "left")
    for row in table.rows:
        rich_table.add_row(*(Text(format_cell(cell)) for cell in row))
    Console(file=sys.stdout, width=_UNLIMITED_WIDTH).print(Text(table.title, "bold"), rich_table, "")
