"""What a session file holds: steps, their recorded results, and the data that an export adds."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from workbench.core.errors import WorkbenchError
from workbench.core.figure_style import FIRST_FIGURE, FigureStyle, restyled
from workbench.core.wording import unknown
from workbench.engine.context import STEP

FORMAT = 2
NEXT_RESULT = "the next result"


def digest_of(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


class _Entry(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")


class Outcome(_Entry):
    """What a step gave when it was recorded."""

    version: str
    asked: str  # a digest of the analysis and its parameters, which shows later edits
    inputs: dict[str, str]  # the fingerprints of the corpora, models, codings and steps it read
    tables: dict[str, str]  # the digest of each table

    @property
    def fingerprint(self) -> str:
        """What a later step records among its inputs when it uses this result."""
        return digest_of(self.asked, self.inputs)

    def comparable_tables(self, later: "Outcome") -> dict[str, str]:
        """The later outcome's tables, without those that only a later version makes."""
        if self.version == later.version or self.asked != later.asked:
            return later.tables
        return {name: digest for name, digest in later.tables.items() if name in self.tables}

    def differs_from(self, later: "Outcome") -> bool:
        return self.comparable_tables(later) != self.tables


class _Commented(_Entry):
    _commented_text: str = ""

    @property
    def commented_text(self) -> str:
        """Its section of the file as it was read, if that has comments."""
        return self._commented_text

    @commented_text.setter
    def commented_text(self, text: str) -> None:
        self._commented_text = text


class StepEntry(_Commented):
    name: str
    analysis: str
    note: str = ""
    # The result that the note was written for, unless that is the recorded one: a digest of its
    # tables, or NEXT_RESULT if the step was waiting to be run.
    note_written_for: str = ""
    first_recorded_by: str = ""  # an earlier version, whose defaults the step has kept
    in_report: bool | None = None  # None leaves it to `reported_steps`
    parameters: dict[str, Any] = {}
    figures: dict[str, FigureStyle] = {}  # by the figure's name. They are no part of `asked`
    result: Outcome | None = None

    @property
    def asked(self) -> str:
        return digest_of(self.analysis, self.parameters)

    @property
    def title(self) -> str:
        """The title that the user gave to its first figure, or else to another one."""
        styles = [self.figures.get(FIRST_FIGURE), *self.figures.values()]
        return next((style.title for style in styles if style and style.title), "")

    def note_is_old_for(self, outcome: Outcome | None) -> bool:
        """Whether the note was written for other tables than these."""
        if not (self.note and self.result and outcome) or self.note_written_for == NEXT_RESULT:
            return False
        written_for = self.note_written_for or digest_of(self.result.tables)
        return written_for != digest_of(self.result.comparable_tables(outcome))

    def replace_result(self, outcome: Outcome) -> None:
        """Record another result. If that makes the note old, remember what it was written for."""
        if self.result and self.note_is_old_for(outcome):
            self.note_written_for = self.note_written_for or digest_of(self.result.tables)
        else:
            self.note_written_for = ""
        self.result = outcome

    def restyle(self, figure: str, settings: Mapping[str, Any]) -> None:
        """Change how a figure looks. A setting of None goes back to the default."""
        self.figures = restyled(self.figures, figure, settings)


class SharedCoding(_Entry):
    """A coding in an exported session: CSV of its codes, without the words that they are on."""

    corpus: str
    name: str
    anchor: str
    codes: str


class SharedTable(_Entry):
    """One of the user's own tables in an exported session."""

    name: str
    origins: dict[str, list[str]] = {}  # for each column of positions, the corpora they are from
    parquet: str  # in Base64. Unlike CSV, Parquet keeps the types of the columns


class SharedQuery(_Entry):
    """A saved query in an exported session."""

    name: str
    statement: str  # CREATE VIEW ...


class SessionFile(_Commented):
    format: int = FORMAT
    title: str = ""
    steps: list[StepEntry] = []
    codings: list[SharedCoding] = []
    queries: list[SharedQuery] = []
    tables: list[SharedTable] = []

    def counts(self) -> dict[str, int]:
        """The number of steps, codings, tables and saved queries."""
        return {
            name: len(getattr(self, name)) for name in ("steps", "codings", "tables", "queries")
        }

    def take_study(self, other: "SessionFile") -> None:
        """Take another session's title, steps and comments."""
        self.title, self.steps, self.commented_text = other.title, other.steps, other.commented_text

    def step(self, name: str) -> StepEntry:
        for step in self.steps:
            if step.name == name:
                return step
        raise WorkbenchError(unknown("step", name, [step.name for step in self.steps]))

    def restate(
        self, parameters: Mapping[str, dict[str, Any]], new_names: Mapping[str, str] | None = None
    ) -> None:
        """Give steps other parameters that mean the same, and perhaps other names.

        Both mappings have the steps' present names as keys. The recorded digests are rewritten
        to match, so that no step becomes edited or stale, and none stops being so.
        """
        new_names = new_names or {}
        new_keys = {STEP + old: STEP + new for old, new in new_names.items()}
        new_fingerprints: dict[str, str] = {}
        for step in self.steps:
            asked_before = step.asked
            step.parameters = parameters.get(step.name, step.parameters)
            step.name = new_names.get(step.name, step.name)
            if step.result is None:
                continue
            fingerprint_before = step.result.fingerprint
            if step.result.asked == asked_before:
                step.result.asked = step.asked
            step.result.inputs = {
                new_keys.get(key, key): new_fingerprints.get(fingerprint, fingerprint)
                for key, fingerprint in step.result.inputs.items()
            }
            new_fingerprints[fingerprint_before] = step.result.fingerprint
