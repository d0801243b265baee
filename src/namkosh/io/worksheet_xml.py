"""The properties of a worksheet that calamine does not report, read from the workbook's XML."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384

_READ_BYTES = 1 << 20
_OVERLAP_BYTES = 64
_TRUE_VALUES = ("1", "true")
_CELL_REFERENCE = re.compile(r"([A-Za-z]{1,3})([0-9]+)")
# Without one of these a sheet has nothing hidden, no formula and a small range, and its XML need not be parsed.
_NOTABLE_MARKUP = [
    re.compile(pattern)
    for pattern in (rb"hidden=[\"'][1t]", rb"</f>", rb":f>", rb" r='", rb' r="(?:[A-Za-z]{2}|[A-Za-z]?[0-9]{7})')
]


@dataclass
class SheetProperties:
    """What `read_sheet_properties` returns.

    Attributes:
        hidden_columns: Zero-based indices.
        hidden_rows: One-based numbers. It is empty if a filter is active, as a filter is a view of all the rows.
        unevaluated_formulas: The text of each formula with no saved result, by zero-based row and column.
        empty_cell_count: The number of empty cells between A1 and the last value, or 0 if the range is small.
    """

    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    unevaluated_formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    empty_cell_count: int = 0


def find_sheet_members(archive: ZipFile) -> dict[str, str]:
    """Return the archive member of each sheet by its title, for transitional or Strict Open XML."""
    workbook_member = next(
        (member for kind, member in _read_relationships(archive, "").values() if kind == "officeDocument"),
        "xl/workbook.xml",
    )
    relationships = _read_relationships(archive, workbook_member)
    members = {}
    for sheet in ElementTree.fromstring(archive.read(workbook_member)).iterfind("{*}sheets/{*}sheet"):
        relationship_id = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), "")
        if relationship_id in relationships:
            members[sheet.get("name", "")] = relationships[relationship_id][1]
    return members


def _read_relationships(archive: ZipFile, member: str) -> dict[str, tuple[str, str]]:
    """Return the kind and the target member of each relationship of `member`, by its id."""
    directory, name = posixpath.split(member)
    members = {other.lower(): other for other in archive.namelist()}  # Names of parts are case-insensitive.
    relationships_member = members.get(posixpath.join(directory, "_rels", f"{name}.rels").lower())
    if not relationships_member:
        return {}
    relationships = {}
    for element in ElementTree.fromstring(archive.read(relationships_member)):
        target = posixpath.normpath(posixpath.join(directory, element.get("Target", ""))).lstrip("/")
        kind = element.get("Type", "").rpartition("/")[2]
        relationships[element.get("Id", "")] = kind, members.get(target.lower(), target)
    return relationships


def read_sheet_properties(archive: ZipFile, member: str) -> SheetProperties:
    """Read the hidden columns and rows, the unevaluated formulas and the extent of the sheet stored in `member`."""
    if not _has_notable_markup(archive, member):
        return SheetProperties()
    scanner = _SheetScanner()
    with archive.open(member) as file:
        for _, element in ElementTree.iterparse(file):
            scanner.scan_element(element)
    table_members = [target for kind, target in _read_relationships(archive, member).values() if kind == "table"]
    if scanner.has_filter or any(b"filterColumn" in archive.read(table) for table in table_members):
        scanner.properties.hidden_rows.clear()
    scanner.properties.empty_cell_count = scanner.row_count * scanner.column_count - scanner.value_count
    return scanner.properties


def _has_notable_markup(archive: ZipFile, member: str) -> bool:
    window = b""
    with archive.open(member) as file:
        while data := file.read(_READ_BYTES):
            window = window[-_OVERLAP_BYTES:] + data
            if any(pattern.search(window) for pattern in _NOTABLE_MARKUP):
                return True
    return False


class _SheetScanner:
    def __init__(self) -> None:
        self.properties = SheetProperties()
        self.has_filter = False
        self.row_count = 0
        self.column_count = 0
        self.value_count = 0
        self._row_number = 0

    def scan_element(self, element: ElementTree.Element) -> None:
        tag = element.tag.rpartition("}")[2]
        if tag == "row":
            self._scan_row(element)
            element.clear()
        elif tag == "col" and element.get("hidden") in _TRUE_VALUES:
            last_column = min(int(element.attrib["max"]), MAX_SHEET_COLUMNS)
            self.properties.hidden_columns.update(range(max(int(element.attrib["min"]), 1) - 1, last_column))
        elif tag == "filterColumn" and len(element):
            self.has_filter = True

    def _scan_row(self, row: ElementTree.Element) -> None:
        self._row_number = int(row.get("r", self._row_number + 1))
        if row.get("hidden") in _TRUE_VALUES:
            self.properties.hidden_rows.add(self._row_number)
        column_number = 0
        for cell in row:
            reference = _CELL_REFERENCE.fullmatch(cell.get("r", ""))
            column_number = _parse_column_letters(reference[1]) if reference else column_number + 1
            if not len(cell):
                continue
            row_number = int(reference[2]) if reference else self._row_number
            self.value_count += 1
            self.row_count = max(self.row_count, row_number)
            self.column_count = max(self.column_count, column_number)
            if cell[0].tag.endswith("}f") and cell[0].text and cell.get("t", "n") == "n" and not cell.findtext("{*}v"):
                self.properties.unevaluated_formulas[row_number - 1, column_number - 1] = f"={cell[0].text}"


def _parse_column_letters(letters: str) -> int:
    column_number = 0
    for letter in letters.upper():
        column_number = 26 * column_number + ord(letter) - ord("A") + 1
    return column_number
