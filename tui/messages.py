"""The messages by which the parts of the TUI ask the app to do something."""

from dataclasses import dataclass, field
from typing import Any

from textual.message import Message

from workbench.core.result import Result

# Without keep_all, which a concordance sets so that the user can see the lines that are coded "no".
_SELECTING = (
    *("corpus", "query", "variant", "strategy", "word_list", "slot"),
    *("where", "coding", "keep", "coded", "variants_from", "unit", "hold"),
    *("rules", "bare_participles", "correct", "exclude", "include"),  # of the analyses of verbs
    *("early", "late", "min_late"),
)


@dataclass
class OpenForm(Message):
    """Open the form of a command, with these values filled in."""

    command: str
    values: dict[str, Any] = field(default_factory=dict)
    step: str | None = None  # the step that is being edited


@dataclass
class ShowResult(Message):
    title: str
    result: Result
    step: str | None = None  # its name in the open session


@dataclass
class ChooseAnalysis(Message):
    """Offer the analyses that take these values. `source` is SQL whose rows they could take."""

    values: dict[str, Any]
    source: str | None = None
    row: dict[str, Any] | None = None  # the row under the cursor
    attribute: str | None = None  # what the row's word is a value of, if the step says so
    step: str | None = None  # the step whose result is in view

    @classmethod
    def of_same_hits(
        cls, parameters: dict[str, Any], row: dict[str, Any] | None = None, step: str | None = None
    ) -> "ChooseAnalysis":
        """With those of a step's parameters that decide which hits count, and how."""
        values = {name: value for name, value in parameters.items() if name in _SELECTING}
        return cls(values, row=row, attribute=parameters.get("attribute"), step=step)


@dataclass
class SearchFor(Message):
    corpus: str
    query: str | None = None


class WorkspaceChanged(Message):
    """Corpora, sessions or tables were added, changed or removed."""
