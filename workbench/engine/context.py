"""What an analysis works with. The context records everything that a result depends on."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.rows import FrameRows, Rows
from workbench.core.step import DEFAULT_SEED
from workbench.core.wording import unknown
from workbench.engine.origins import (
    OriginTracer,
    check_own_positions,
    corpora_of_hits,
    positions_of,
)
from workbench.engine.sql_scope import SqlScope, codings_in_table
from workbench.neural.files import model_files
from workbench.query.coding import Coding
from workbench.store.console import Console
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import Folder, Opened
from workbench.store.lines import check_analysis
from workbench.store.sql_rules import words_in

STEP = "step:"  # how a parameter refers to an earlier step


class EarlierSteps(Protocol):
    """The steps of the open session that come before this one."""

    def names(self) -> list[str]: ...

    def result(self, name: str) -> Result: ...

    def fingerprint(self, name: str) -> str: ...


@dataclass
class Context:
    folder: Folder
    # False for a session's steps. They may come from anyone, so they must not touch files.
    trusted: bool = True
    steps: EarlierSteps | None = None
    group: tuple[str, object] | None = None  # the field or code, and its value, for this run
    seed: int = DEFAULT_SEED  # of everything random in this step's SQL
    inputs: dict[str, str] = field(default_factory=dict)  # what was read, with its fingerprint
    notes: list[str] = field(default_factory=list)
    period_ends: dict[int, int] = field(default_factory=dict)  # by first year, for the figures
    analysis: str | None = None  # the name of the analysis that is running
    # Cuts a corpus into runs, where the step uses the attributes of regions as fields.
    cut_into_runs: Callable[[StoredCorpus], StoredCorpus] | None = None

    def note(self, text: str) -> None:
        """Tell the user what was left out or chosen for them, and why."""
        if text not in self.notes:
            self.notes.append(text)

    def fingerprint(self, key: str) -> str:
        """Today's fingerprint of an input, such as `corpus:sotu` or `coding:sotu/sense`."""
        kind, _, name = key.partition(":")
        folder = self.folder
        match kind:
            case "corpus":
                return folder.corpus(name).fingerprint
            case "model":
                return folder.model(name).fingerprint
            case "coding":
                corpus, _, coding = name.partition("/")
                return Coding(folder.notes, folder.corpus(corpus), coding).fingerprint
            case "table":
                return FrameRows(folder.notes.table(name)).digest()
            case "query":
                return _digest(folder.notes.contents().queries.get(name, ""))
            case "codings":  # which codings SQL sees under this name
                return _digest(repr(codings_in_table(folder, name)))
            case "volatile":  # the clock or the catalogue, which are never known to be unchanged
                return secrets.token_hex(8)
            case "weights":  # a language model's folder; one from the hub stays as it was fetched
                return model_files(name, trusted=self.trusted, fetch=False).fingerprint
            case "step" if self.steps:
                return self.steps.fingerprint(name)
        raise WorkbenchError(f"'{key}' is not something that a step can depend on.")

    def depend_on(self, key: str) -> None:
        """Record an input that the result depends on."""
        self.inputs[key] = self.fingerprint(key)

    def corpus(self, name: str) -> StoredCorpus:
        corpus = self.folder.corpus(name)
        check_analysis(self.analysis, corpus)
        self.inputs[f"corpus:{corpus.name}"] = corpus.fingerprint
        return self.cut_into_runs(corpus) if self.cut_into_runs else corpus

    def model(self, name: str, reader: type[Opened]) -> Opened:
        model = self.folder.open("model", name, reader)
        self.inputs[f"model:{model.name}"] = model.fingerprint
        for corpus in self.folder.changed_sources(model):
            self.note(
                f"The model '{model.name}' is stale: '{corpus}' has changed since it was built."
            )
        return model

    def coding(self, corpus: StoredCorpus, name: str) -> Coding:
        coding = Coding(self.folder.notes, corpus, name)
        if coding.anchor is None:
            known = self.folder.notes.contents().codings_of(corpus.name)
            raise WorkbenchError(unknown(f"coding of {corpus.name} called", name, known))
        self.inputs[f"coding:{corpus.name}/{name}"] = coding.fingerprint
        return coding

    def step(self, reference: str) -> Result:
        """The result of an earlier step, given as NAME or step:NAME."""
        name = reference.strip().removeprefix(STEP)
        if self.steps is None:
            raise WorkbenchError(f"To use the step '{name}', give its session with --session NAME.")
        if name not in self.steps.names():
            raise WorkbenchError(unknown("earlier step", name, self.steps.names()))
        result = self.steps.result(name)
        self.depend_on(STEP + name)
        return result

    def step_names(self) -> list[str]:
        """The earlier steps of the open session."""
        return self.steps.names() if self.steps else []

    def sql(self, text: str) -> Rows:
        """Run a user's SQL. It can only select if a session holds it."""
        console = Console(SqlScope(self), text, confined=not self.trusted, seed=self.seed)
        rows = console.run()
        if console.changed_tables:
            OriginTracer(self).store_origins(text, console.changed_tables)
        return rows

    def holds(
        self, condition: str, table: str, frame: pl.DataFrame, corpus: StoredCorpus | None = None
    ) -> pl.Series:
        """Test an SQL condition on each row of a frame: true, false or null. It can only select.

        `corpus` is the corpus whose positions the frame holds, if it holds any.
        """
        if not condition.strip():
            raise WorkbenchError("The condition is empty. Write one such as year >= 1900.")
        text = (
            f"SELECT _row, CAST((\n{condition}\n) AS BOOLEAN) AS holds FROM {table} ORDER BY _row"
        )
        console = Console(SqlScope(self), text, confined=True, seed=self.seed)
        found = console.run({table: frame.with_row_index("_row")}).frame()
        if corpus and words_in(condition) & {"select", "from"}:
            tracer = OriginTracer(self, {table: positions_of(corpus.name)})
            origins = tracer.of_sql(f"SELECT cpos FROM {table} WHERE (\n{condition}\n)")
            check_own_positions(self.folder, corpus, corpora_of_hits(origins))
        if found.columns != ["_row", "holds"] or found.height != frame.height:
            raise WorkbenchError(f"'{condition}' is not a condition on one row of the {table}.")
        return found["holds"]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
