"""The names that a definition file gives to lists of labels."""

import re

from workbench.core.errors import WorkbenchError
from workbench.query.trees.labels import split_labels

MAX_LIST_LENGTH = 1_000_000  # characters
_MAX_DEPTH = 50
_DEFINITION = re.compile(r"(?<!\S)([^\s:|]+):\s*(\S+)")


class Definitions:
    """A query uses a name as it is. One definition uses another as `$name`."""

    def __init__(self) -> None:
        self._written: dict[str, str] = {}
        self._expanded: dict[str, str] = {}

    def add(self, text: str) -> None:
        """Read the text of a file. Of two definitions of a name, the first counts."""
        for name, labels in _DEFINITION.findall(text):
            self._written.setdefault(name, labels)

    def expanded(self, labels: str) -> str:
        return self._replaced(labels, "", ())

    def _replaced(self, labels: str, mark: str, inside: tuple[str, ...]) -> str:
        """The list, with its definition in place of each name that has `mark` before it."""
        parts, length = [], 0
        for part in split_labels(labels):
            name = part.removeprefix(mark)
            # In the definition of `not`, $not is a word that an editor has emended.
            is_name = part.startswith(mark) and name in self._written and name not in inside
            parts.append(self._meaning(name, inside) if is_name else part)
            length += len(parts[-1])
            if length > MAX_LIST_LENGTH:
                raise WorkbenchError(
                    f"A list of labels may have up to {MAX_LIST_LENGTH:,} characters."
                )
        return "|".join(parts)

    def _meaning(self, name: str, inside: tuple[str, ...]) -> str:
        if len(inside) == _MAX_DEPTH:
            raise WorkbenchError(f"Definitions may be nested up to {_MAX_DEPTH} deep.")
        if name not in self._expanded:
            self._expanded[name] = self._replaced(self._written[name], "$", (*inside, name))
        return self._expanded[name]
