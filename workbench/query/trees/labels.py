"""Patterns of labels and words, such as `NP-OB*|\\*T*`."""

import re
from typing import NamedTuple

from workbench.core.errors import WorkbenchError

_ALTERNATIVE = re.compile(r"(?:\\.|[^|])+")
_PIECE = re.compile(r"\\(?P<escaped>.)|\[(?P<set>[^\]]+)\]|(?P<other>.)")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Alternative(NamedTuple):
    """All that matches starts with `prefix`, and goes on as the regular expression `rest`."""

    prefix: str
    rest: str

    @property
    def regex(self) -> str:
        return _literal(self.prefix) + self.rest


def split_labels(labels: str) -> list[str]:
    return _ALTERNATIVE.findall(labels)


def alternatives(labels: str) -> list[Alternative]:
    """`*` is any text, `.` any character, `[ab]` one of those, and `\\` makes the next literal."""
    return [_translated(text) for text in split_labels(labels)]


def regex_of(choices: list[Alternative]) -> str:
    return f"^(?:{'|'.join(choice.regex for choice in choices)})$"


def _translated(text: str) -> Alternative:
    prefix = rest = ""
    for piece in _PIECE.finditer(text):
        if piece["other"] == "[":
            raise WorkbenchError(f"In '{text}', a [ is never closed. Write \\[ to find a bracket.")
        if piece["set"]:
            rest += _one_of(piece["set"])
        elif piece["other"] == "*":
            rest = rest.removesuffix(".*") + ".*"
        elif piece["other"] == ".":
            rest += "."
        elif rest:
            rest += _literal(piece["escaped"] or piece["other"])
        else:
            prefix += piece["escaped"] or piece["other"]
    return Alternative(prefix, rest)


def _one_of(members: str) -> str:
    """CorpusSearch has no ranges, and its `[^ab]` means any other lower-case letter."""
    if members.startswith("^"):
        members = "".join(letter for letter in _LETTERS if letter not in members) or " "
    members = members.replace("\\", "") or "\\"
    return f"[{_literal(members)}]"


def _literal(text: str) -> str:
    """Escaped for Polars, which reads `\\<` and the like as commands."""
    return re.sub(r"[\\.+*?()|\[\]{}^$#&~-]", lambda found: "\\" + found[0], text)
