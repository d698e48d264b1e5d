"""Run SQL on the corpora, models, codings and your own tables."""

from typing import Literal

import numpy as np
import polars as pl

from workbench.analyses.sql_finding import sql_finding
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.rows import Rows
from workbench.core.step import REQUIRED, Step, option
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.engine.origins import OriginTracer, corpora_of_hits, corpora_read
from workbench.engine.selection import lines_at

MAX_POINTS = 100_000
MAX_SERIES = 20


class Sql(Step):
    """Each corpus has the tables NAME.tokens, NAME.documents, NAME.sentences and NAME.regions. A
    coding is the table codings.NAME. With --session, an earlier step's result is steps.NAME. CREATE
    TABLE stores a table of your own, and CREATE VIEW saves a query. Corpora cannot be changed.
    """

    positional = ("query",)
    mended_faults = (
        "random(), uuid() and samples in SQL ignored the seed, and differed at each run.",
        "In a session, a listing such as SHOW TABLES left out the workspace's tables.",
    )

    query: str = option(REQUIRED, "DuckDB SQL, such as: SELECT * FROM sotu.documents")
    y: str | None = option(None, "Make a figure with this column on the y axis.", metavar="COLUMN")
    x: str | None = option(
        None, "The column on the x axis. Default: the first column.", metavar="COLUMN"
    )
    split: str | None = option(
        None, "Draw one series for each value of this column.", metavar="COLUMN"
    )


@leads_with(sql_finding)
def run(context: Context, options: Sql) -> Result:
    rows = context.sql(options.query)

    def lines(row: Row, column: str | None) -> Result:
        corpus, start = context.folder.corpus(_corpus_of(context, options, row)), row["cpos"]
        end = row.get("cpos_end", start)
        if not (
            isinstance(start, int) and isinstance(end, int) and 0 <= start <= end < corpus.size
        ):
            raise WorkbenchError(f"This row's cpos is not a position in '{corpus.name}'.")
        return lines_at(corpus, np.array([start]), np.array([end]))

    columns = rows.page(0, 0).columns
    figures = [_figure(rows, options, options.y)] if options.y else []
    sources = {"rows": lines} if "cpos" in columns else {}
    return Result({"rows": rows}, figures, line_sources=sources, facts={"columns": columns})


def _corpus_of(context: Context, options: Sql, row: Row) -> str:
    """The corpus in which the row's cpos is a position."""
    corpora = corpora_of_hits(OriginTracer(context).of_sql(options.query))
    corpora = corpora or frozenset(corpora_read(context.inputs))
    if row.get("corpus") in corpora:
        return str(row["corpus"])
    if len(corpora) != 1:
        raise WorkbenchError(
            "It is not clear which corpus this row's cpos belongs to. Select it from one corpus."
        )
    return next(iter(corpora))


def _figure(rows: Rows, options: Sql, y: str) -> Figure:
    """The column `y` against the column --x, in one series for each value of --split."""
    table = rows.page(0, MAX_POINTS + 1)
    x = options.x or table.columns[0]
    for name in filter(None, (x, y, options.split)):
        if name not in table:
            raise WorkbenchError(unknown("column", name, table.columns))
    series = table[options.split].cast(pl.String).fill_null("") if options.split else pl.lit("")
    points = table.select(x=x, y=y, series=series).with_row_index("row").drop_nulls()
    if not table.schema[y].is_numeric():
        raise WorkbenchError(f"The column {y} does not hold numbers.")
    if not 0 < points.height <= MAX_POINTS or points["series"].n_unique() > MAX_SERIES:
        raise WorkbenchError(
            f"A figure can have 1 to {MAX_POINTS:,} points, in up to {MAX_SERIES} series."
        )
    labels = []  # of the x axis, unless it is numeric
    if not table.schema[x].is_numeric():
        labels = points["x"].cast(pl.String).unique(maintain_order=True).to_list()
        points = points.with_columns(
            pl.col("x").cast(pl.String).cast(pl.Enum(labels)).to_physical()
        )
    all_series = points.sort("x", maintain_order=True).partition_by("series")
    layers = [_layer(each, is_numeric=not labels) for each in all_series]
    panel = Panel(layers=layers, x_label=x, y_label=y, x_ticks=labels)
    return Figure(name="plot", title=f"{y} by {x}", panels=[panel])


def _layer(series: pl.DataFrame, *, is_numeric: bool) -> Layer:
    """Bars if x is not numeric. Otherwise a line if each x has one value, and else points."""
    kind: Literal["bars", "line", "points"] = "bars"
    if is_numeric:
        kind = "line" if series["x"].is_unique().all() else "points"
    return Layer(
        kind=kind,
        x=series["x"].cast(pl.Float64).to_list(),
        y=series["y"].cast(pl.Float64).to_list(),
        label=series["series"][0],
        table="rows",
        rows=series["row"].to_list(),
    )
