"""The exception that Namkosh raises for invalid input, and the guard for optional dependencies."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_PYTHON_3_14_ONLY_PACKAGES = frozenset({"onnxruntime", "ray"})
"""Packages with no build for Python 3.15 or later, where the extras leave them out."""


class NamkoshError(Exception):
    """Invalid input, reported with its location, its cause and a hint for fixing it.

    Attributes:
        location: The file and line, option or parameter that is invalid.
        cause: What is wrong, with the offending value.
        hint: What to do next.
    """

    def __init__(self, location: object, cause: str, hint: str) -> None:
        super().__init__(str(location), cause, hint)
        self.location = str(location)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}. {self.hint}."


@contextmanager
def require_extra(extra: str, task: str) -> Iterator[None]:
    """Convert a `ModuleNotFoundError` in the block into a `NamkoshError` that says how to install the package.

    Args:
        extra: The name of the extra that provides the imported packages.
        task: The feature that needs them, used as the error's location.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        install_command = f'pip install ".[{extra}]" in Namkosh\'s source directory'
        major, minor = sys.version_info[:2]
        if package in _PYTHON_3_14_ONLY_PACKAGES and (major, minor) > (3, 14):
            cause = f"this needs the package '{package}', which has no build for Python {major}.{minor}"
            raise NamkoshError(task, cause, f"Use Python 3.14, and run {install_command}") from error
        raise NamkoshError(task, f"the package '{package}' is not installed", f"Run {install_command}") from error
