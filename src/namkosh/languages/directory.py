"""A user's language directory: its files are read once, validated, and kept in memory so that a model can save them."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from namkosh.errors import NamkoshError

LANGUAGE_FILENAME = "language.toml"
SUFFIX_TABLE_FILENAME = "names.safetensors"
MAX_FILE_BYTES = 16 << 20


@dataclass(frozen=True)
class LanguageDirectory:
    """The contents of a language directory. Equal contents are equal cache keys, wherever they were read from."""

    files: tuple[tuple[str, bytes], ...] = field(repr=False)
    """The name and content of each file."""
    path: Path = field(compare=False)
    """Only for error messages: it may no longer exist."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read and validate the tables in the directory `path`. Hidden files and other file types are ignored."""
        from namkosh.languages.schema import TABLE_SCHEMAS, TABLES_HINT, suggest_name, validate_table

        if not (path / LANGUAGE_FILENAME).is_file():
            raise NamkoshError(path / LANGUAGE_FILENAME, "a language directory must have this file", TABLES_HINT)
        table_paths = sorted(path.glob("[!.]*.toml", case_sensitive=False))
        filenames = [f"{name}.toml" for name in TABLE_SCHEMAS]
        for table_path in table_paths:
            if table_path.name not in filenames:
                raise NamkoshError(table_path, "no table has this name", suggest_name(table_path.name, filenames))
        file_paths = [*table_paths, *path.glob(SUFFIX_TABLE_FILENAME)]
        directory = cls(tuple((file_path.name, _read_file(file_path)) for file_path in file_paths), path)
        for table_path in table_paths:
            validate_table(table_path, directory.parse_table(table_path.stem))
        return directory

    def save(self, path: Path) -> None:
        """Write the files to the new directory `path`."""
        path.mkdir()
        for filename, content in self.files:
            (path / filename).write_bytes(content)

    def get_file(self, filename: str) -> bytes | None:
        """Return the content of the file `filename`, or None if the directory does not have it."""
        return dict(self.files).get(filename)

    def parse_table(self, name: str) -> dict[str, Any]:
        """Return the table `name`, without `.toml`, or an empty one if the directory does not have it."""
        filename = f"{name}.toml"
        try:
            return tomllib.loads((self.get_file(filename) or b"").decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise NamkoshError(self.path / filename, "the file is not UTF-8", "Save it as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            location = f"{self.path / filename}, line {error.lineno}"
            raise NamkoshError(location, f"invalid TOML ({error.msg})", "Correct the syntax") from None


def _read_file(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            cause = f"the file has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}"
            raise NamkoshError(path, cause, "Give long lists of names to --names instead")
        return path.read_bytes()
    except OSError as error:
        raise NamkoshError(path, f"cannot read the file ({error.strerror})", "Check its permissions") from None
