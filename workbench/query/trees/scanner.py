"""Reading the text of a tree query from left to right."""

import re

from workbench.core.errors import QueryError, WorkbenchError
from workbench.query.trees.text import without_comments

MAX_LENGTH = 2_000_000
_SPACE = re.compile(r"\s*")


class Scanner:
    """What a word is depends on where it stands: `ELSE` and `1:` may also be labels."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise WorkbenchError(f"A tree query may have up to {MAX_LENGTH:,} characters.")
        self.text = without_comments(text)
        self._position = 0
        self._move_to(0)

    def _move_to(self, position: int) -> None:
        space = _SPACE.match(self.text, position)
        self._position = space.end() if space else position

    def is_at_end(self) -> bool:
        return self._position == len(self.text)

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self._position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self._move_to(found.end())
        return found

    def require(self, pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        words = self.text[self._position : self._position + 40].split()
        instead = f"not '{words[0]}'" if words else "but the query ends here"
        raise self.fault(f"expected {expected}, {instead}.")

    def fault(self, reason: str, position: int | None = None) -> QueryError:
        at = self._position if position is None else position
        if "\n" not in self.text.strip():
            return QueryError(reason, at + 1)
        return _FaultInLine(reason, at + 1, self.text)


class _FaultInLine(QueryError):
    """`column` still counts from the start of the text, so that an editor can mark the place."""

    def __init__(self, reason: str, column: int, text: str = "") -> None:
        super().__init__(reason, column)
        before = text[: column - 1]
        # The lines that `self_contained` put in are not in the user's file.
        before = re.sub(r"(?s)(define\s*:\s*)\{\n.*?(?<=\n)\}", r"\1", before)
        self._line = before.count("\n") + 1
        self._column_in_line = len(before) - before.rfind("\n")

    def __str__(self) -> str:
        return f"Query, line {self._line}, column {self._column_in_line}: {self.reason}"
