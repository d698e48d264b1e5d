"""Errors that a user can act on. Front ends show their text and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

LISTED = 25


class WorkbenchError(Exception):
    """One or two lines that name the cause and the way out."""


class QueryError(WorkbenchError):
    """A fault at a known column (counted from 1) of a query."""

    def __init__(self, reason: str, column: int) -> None:
        super().__init__(reason, column)
        self.reason = reason
        self.column = column

    def __str__(self) -> str:
        return f"Query, column {self.column}: {self.reason}"


class FileError(WorkbenchError):
    """A fault in a user's file, at a line (counted from 1) if it is known."""

    def __init__(self, file: object, line: int | None, reason: str) -> None:
        super().__init__(str(file), line, reason)
        self.file = str(file)
        self.line = line
        self.reason = reason

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.reason}"


class Cancelled(WorkbenchError):
    """The user stopped the work."""

    def __str__(self) -> str:
        return "Cancelled."


def some_of(items: Iterable[object], most: int = 10) -> str:
    """The first few, for a message."""
    first = list(map(str, islice(items, most + 1)))
    return ", ".join(first[:most]) + ", ..." * (len(first) > most)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that does not exist, listing those that do."""
    names = list(known)
    if not names:
        return f"There is no {kind} '{name}', nor any other."
    near = get_close_matches(name, names, n=1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    return f"There is no {kind} '{name}'.{hint} Choose from: {some_of(names, LISTED)}."
