"""What an analysis returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure
from workbench.core.finding import Finding
from workbench.core.rows import FrameRows, Rows
from workbench.core.wording import unknown

Row = dict[str, Any]
# Takes a row and the column that was picked in it (or None), and gives the hits that it counts.
LineSource = Callable[[Row, str | None], "Result"]


@dataclass
class Provenance:
    """All that is needed to compute a result again."""

    analysis: str
    parameters: dict[str, Any]
    inputs: dict[str, str]  # the fingerprint of each input, such as "corpus:sotu" or "step:hits"
    version: str


@dataclass
class Result:
    """A finding, named tables (the first is the main one), figures, notes and provenance."""

    contents: Mapping[str, pl.DataFrame | Rows]
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    line_sources: Mapping[str, LineSource] = field(default_factory=dict)  # by table
    provenance: Provenance | None = None
    failure: str | None = None  # the message, if the tables report a failure; the exit status is 1
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the finding, where no table has it
    # The finding is only computed when it is read, so that a search or a pipe does not wait for it.
    find: Callable[[], Finding] = Finding

    @property
    def finding(self) -> str:
        """The result in a sentence or two. It is empty for a command that is no analysis."""
        return str(self.find())

    @property
    def first_table(self) -> str:
        """The name of the table that a reader wants first. It need not be the main one."""
        name = self.find().table
        return name if name in self.contents else self.names[0]

    @property
    def figures_in_order(self) -> list[Figure]:
        """The figures, beginning with the one that shows the finding."""
        return sorted(self.figures, key=lambda figure: figure.name != self.find().figure)

    def first_columns(self, table: str) -> list[str]:
        """The columns of a table that a reader wants first. If none are named, all are wanted."""
        return list(self.find().columns.get(table, ()))

    @property
    def names(self) -> list[str]:
        """The names of the tables."""
        return list(self.contents)

    @property
    def table(self) -> pl.DataFrame:
        """The main table."""
        return self.rows().frame()

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """All tables, by their names."""
        return {name: self[name] for name in self.contents}

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self.rows(name).frame()

    def __len__(self) -> int:
        return len(self.rows())

    def rows(self, name: str | None = None) -> Rows:
        """A table (by default the main one), to be read in pages."""
        name = name or self.names[0]
        if name not in self.contents:
            raise WorkbenchError(unknown("table", name, self.contents))
        content = self.contents[name]
        return content if isinstance(content, Rows) else FrameRows(content)

    def lines(self, row: int, table: str | None = None, column: str | None = None) -> "Result":
        """The concordance of the hits that a row, or one column of it, counts."""
        table = table or self.names[0]
        page = self.rows(table).page(row, 1)
        if table not in self.line_sources:
            raise WorkbenchError(f"The rows of '{table}' do not count corpus hits.")
        if page.is_empty():
            raise WorkbenchError(f"The table '{table}' has no row {row}.")
        return self.line_sources[table](page.row(0, named=True), column)

    def figure_data(self, name: str | None = None) -> Figure:
        """A figure's panels and layers, by default those of the first."""
        for figure in self.figures:
            if name in (None, figure.name):
                return figure
        if not self.figures:
            raise WorkbenchError("This result has no figure.")
        raise WorkbenchError(unknown("figure", str(name), [each.name for each in self.figures]))

    def notes_on(self, table: str | None = None) -> list[str]:
        """The notes to show beside a table: all except those that begin with "Table OTHER:"."""
        others = [f"Table {name}: " for name in self.names if name != (table or self.names[0])]
        # With --group, the group's name stands in front of a note.
        return [note for note in self.notes if not any(other in note for other in others)]

    def notes_after_finding(self, table: str | None = None) -> list[str]:
        """Those of a table's notes that add something to the finding."""
        stated = set(self.find().stated_notes)
        return [note for note in self.notes_on(table) if note not in stated]

    def digests(self) -> dict[str, str]:
        """A hash of each table, by which sessions compare results."""
        return {name: self.rows(name).digest() for name in self.contents}

    def __repr__(self) -> str:
        summary = f"tables: {', '.join(self.names)}"
        lines = [self.finding, repr(self.rows().page(0, 10)), summary, *self.notes_on()]
        return "\n".join(filter(None, lines))
