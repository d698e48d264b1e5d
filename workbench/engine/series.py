"""A user's series or matrix of values by year."""

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.periods import MAX_PERIODS, Periods
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.sources import Inline, named_columns, table_of
from workbench.engine.timeline import periods_of
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers

_FEATURE_HEADERS = ("feature", "word", "series", "variant", "group", "ngram")


def years_in(column: pl.Series) -> pl.Series:
    """The years of a column. `1850s`, `1850-1859` and `1850-03-04` are all read as 1850."""
    texts = column.cast(pl.String)
    leading = texts.str.extract(r"^\s*(\d{3,4})(?:['’]?s|\s*[-–/].*)$").fill_null(texts)
    return read_numbers(leading.alias(column.name), whole=True)


def read_series(
    context: Context, source: str | Inline, periods: str | None
) -> tuple[Periods, list[str], Floats]:
    """The periods in order, the names of the values, and a row of values for each period.

    The table is either wide, with a column for each name, or long, with a row for each.
    """
    table = named_columns(table_of(context, source), year=("period", "decade", "date"))
    table = table.with_columns(years_in(table["year"]))
    names = {plain_name(name): name for name in table.columns if name != "year"}
    value = names.get("value") or names.get("per_million")
    feature = next((names[name] for name in _FEATURE_HEADERS if name in names), None)
    if value and feature:
        table = _made_wide(context, table, feature, value, averaged=periods is not None)
    else:
        columns = [value] if value else names.values()
        table = table.select(pl.col("year").alias("_year"), *map(pl.selectors.by_name, columns))
    if table.width < 2:
        raise WorkbenchError("The table needs a column of values beside `year`.")
    labels, years = table.columns[1:], table["_year"].to_numpy()
    values = np.array([read_numbers(table[label]).to_numpy() for label in labels]).T
    if periods is None:
        _check_once(table.select("_year"))
    spans, period = periods_of_rows(context, years, periods)
    sums = np.zeros((len(spans), len(labels)))
    np.add.at(sums, period[period >= 0], values[period >= 0])
    return spans, labels, sums / np.bincount(period[period >= 0], minlength=len(spans))[:, None]


def _made_wide(
    context: Context, table: pl.DataFrame, feature: str, value: str, *, averaged: bool
) -> pl.DataFrame:
    """A long table as one with the column `_year`, and a column of values for each feature."""
    long = pl.DataFrame(
        {
            "_year": table["year"],
            "feature": table[feature].cast(pl.String),
            "value": read_numbers(table[value]),
        }
    )
    if not averaged:
        _check_once(long.select("_year", "feature"))
    wide = long.sort("feature").pivot(
        "feature", index="_year", values="value", aggregate_function="mean"
    )
    if missing := int(wide.null_count().sum_horizontal().item()):
        if plain_name(feature) in ("group", "series"):  # for these, a missing row means no text
            raise WorkbenchError(
                f"Not every {feature} has a value in every year, and a missing value is not "
                f"zero. Use wider periods, or one {feature} at a time."
            )
        context.note(f"Taken as 0: {counted(missing, 'missing value')}.")
    return wide.fill_null(0)


def periods_of_rows(context: Context, years: Ints, periods: str | None) -> tuple[Periods, Ints]:
    """The periods of a table, by default its single years, and the period of each row (or -1)."""
    spans = Periods.of_width(1, years) if periods is None else periods_of(context, periods, years)
    if len(spans) > MAX_PERIODS:
        raise WorkbenchError(f"A series has up to {MAX_PERIODS:,} years. Pool them with --periods.")
    period = spans.index(years)
    if outside := int((period < 0).sum()):
        context.note(f"Left out: {counted(outside, 'row')} outside the periods.")
    context.period_ends.update(zip(spans.first.tolist(), spans.last.tolist(), strict=True))
    return spans, period


def _check_once(keys: pl.DataFrame) -> None:
    again = (~keys.to_struct().is_first_distinct()).arg_true()
    if len(again):
        raise WorkbenchError(
            f"Row {again[0] + 1}: the year {keys[again[0], 0]} has a value already. "
            "Give each year once, or average them with --periods."
        )
