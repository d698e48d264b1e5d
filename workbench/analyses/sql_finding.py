"""The finding of `sql`, which can only describe the table that the user asked for."""

from typing import TYPE_CHECKING

from workbench.core.finding import Finding
from workbench.core.phrases import listing, quoted
from workbench.core.result import Result
from workbench.core.rows import FrameRows
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.sql import Sql

_VALUES_NAMED = 3


def sql_finding(result: Result, options: "Sql") -> Finding:
    rows, names = result.rows(), result.facts["columns"]
    if not names:
        return Finding("The SQL has run, and gives no table.")
    columns = f"the column{'s' if len(names) > 1 else ''} {listing(map(quoted, names))}"
    if not isinstance(rows, FrameRows):  # counting its rows may take as long as reading them all
        return Finding(f"The query gives a long table, with {columns}.")
    if not len(rows):
        return Finding("The query gives no rows.")
    if len(rows) == 1 and len(names) <= _VALUES_NAMED:
        row = rows.frame().row(0, named=True)
        values = (f"{quoted(name)} is {_value(value)}" for name, value in row.items())
        return Finding(f"The query gives 1 row: {listing(values)}.")
    return Finding(f"The query gives {counted(len(rows), 'row')}, with {columns}.")


def _value(value: object) -> str:
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:,}" if abs(value) >= 10_000 else str(value)  # it may be a year
    return f"{value:.10g}" if isinstance(value, float) else quoted(value)
