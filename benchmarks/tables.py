"""The command line of a benchmark that prints Markdown tables."""

import argparse
import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple


class Directories(NamedTuple):
    data: Path
    work: Path


type TableRows = Iterator[list[object]]
"""The header, and then the rows. A float is a proportion, and is printed as a percentage."""


def print_tables(description: str | None, tables: Mapping[str, Callable[[Directories], TableRows]]) -> None:
    """Parse the arguments, and print those of `tables` that they name."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", choices=list(tables), help="by default, all of them")
    parser.add_argument("--data", type=Path, required=True, help="the directory of public data")
    parser.add_argument("--work", type=Path, required=True, help="a directory for models")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("namkosh.training").setLevel(logging.INFO)
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.tables or tables:
        rows = tables[name](Directories(arguments.data, arguments.work))
        header = next(rows)
        print(f"\n## {name}\n\n{_format_row(header)}\n{'|---' * len(header)}|")
        for row in rows:
            print(_format_row(row), flush=True)


def _format_row(cells: list[object]) -> str:
    return f"| {' | '.join(f'{100 * cell:.1f}' if isinstance(cell, float) else str(cell) for cell in cells)} |"
