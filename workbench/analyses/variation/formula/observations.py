"""The rows that a formula is fitted to: the hits of a query, or the rows of any table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.design import PERIOD, YEAR
from workbench.analyses.variation.formula.syntax import Formula
from workbench.analyses.variation.formula.variables import categories_of
from workbench.analyses.variation.predictors import NO_VALUE, has_value, listed_hits, predictor
from workbench.analyses.variation.sampled_variants import require_one_sample
from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.result import Result
from workbench.core.rows import Rows
from workbench.core.wording import counted, unknown
from workbench.engine.context import Context
from workbench.engine.design import NOBODY, design_of
from workbench.engine.groups import group_names
from workbench.engine.selection import SelectedLines, select
from workbench.engine.sources import Inline, table_of
from workbench.engine.timeline import DECADE, periods_of
from workbench.formats.metadata.field_types import typed_field
from workbench.formats.names import plain_name
from workbench.query.coding import VARIANT
from workbench.query.hits import Hits
from workbench.store.designs import DOCUMENT, corpus_design

if TYPE_CHECKING:
    from workbench.analyses.variation.alternation import Alternation

_MISSING = ["", "NA", "N/A", "#N/A", "<NA>", "NaN"]  # among categories; `none` may be a real code


@dataclass(frozen=True)
class Observations:
    data: pl.DataFrame  # the columns that the formula reads, with a value in every cell
    lines: Callable[[Ints], Result]  # the hits, or the table's own rows, behind some rows
    units: Ints | None  # of each row; None if the rows are taken to be independent
    unit: str  # what the units are called
    periods: Periods | None  # those that were asked for, or that the formula uses
    hits: Rows | None = None
    usually_held: Sequence[str] = ()  # the corpus's held fields, as far as they vary here


def observed_hits(context: Context, options: "Alternation", formula: Formula) -> Observations:
    selection = select(context, options)
    if VARIANT in formula.outcome.columns():
        if not selection.variants:
            raise WorkbenchError(
                "The outcome `variant` needs competing forms: give --variant NAME=QUERY for each. "
                "With a QUERY, the outcome is a code or a slot's value."
            )
        require_one_sample(selection)
    hits = selection.hits
    if not len(hits):
        raise WorkbenchError("There are no hits, and so there is nothing to model.")

    def column(name: str) -> pl.Series:
        if name == VARIANT and selection.variants:
            return hits.columns[VARIANT]
        known = {each.lower(): each for each in [*hits.columns, *hits.corpus.documents.columns]}
        name = name if name in known.values() else known.get(name.lower(), name)
        values = predictor(selection, name)
        if name in options.held and name not in formula.outcome.columns():
            values = values.cast(pl.String).fill_null(NO_VALUE)
        return values

    has_period = PERIOD in hits.columns or PERIOD in hits.corpus.documents.columns
    data, periods = _columns(context, options, formula, column, has_period=has_period)
    usual = corpus_design(context.folder, hits.corpus)
    for name in {str(node) for node in formula.groupings} & {options.unit, usual.unit}:
        data = data.with_columns(_with_anonymous_apart(data[name], hits))
    complete = _complete(context, data, "hit")
    selection, data = selection.take_hits(complete), data.filter(complete)
    hits = selection.hits
    with_hits = np.bincount(hits.documents, minlength=len(selection.documents)) > 0
    # With random effects, it is they that allow for the units, which only make the folds.
    noting = replace(context, notes=[]) if formula.random else context
    design = design_of(noting, options, hits.corpus, with_hits)
    unit = options.unit or DOCUMENT
    if np.array_equal(design.units, design.documents):
        unit = DOCUMENT
    behind = listed_hits(selection, {name: data[name] for name in formula.columns()})
    table = SelectedLines(behind, behind.hits, None, "word")
    texts = hits.corpus.documents.filter(with_hits)
    held = [
        name for name in group_names(usual.hold) if name in texts and texts[name].n_unique() > 1
    ]
    units = design.units[hits.documents]
    return Observations(data, behind.lines, units, unit, periods, table, held)


def _with_anonymous_apart(names: pl.Series, hits: Hits) -> pl.Series:
    """As for units: a document with no author, or an anonymous one, is a group of its own."""
    documents = hits.corpus.documents[DOCUMENT].gather(hits.documents).cast(pl.String)
    name = pl.col("name").cast(pl.String).fill_null("").str.strip_chars()
    key = name.str.to_lowercase()
    label = pl.when(key.str.contains(NOBODY)).then(DOCUMENT).otherwise(name.first().over(key))
    frame = pl.DataFrame({"name": names, DOCUMENT: documents})
    return frame.select(label.alias(names.name)).to_series()


def observed_rows(
    context: Context, options: "Alternation", formula: Formula, source: str | Inline
) -> Observations:
    table = table_of(context, source)
    if table.is_empty():
        raise WorkbenchError("The table has no rows.")
    headers = {plain_name(name): name for name in reversed(table.columns)}

    def column(name: str) -> pl.Series:
        header = name if name in table else headers.get(plain_name(name))
        if header is None:
            raise WorkbenchError(unknown("column", name, table.columns))
        return typed_column(table[header])

    data, periods = _columns(context, options, formula, column, has_period=PERIOD in headers)
    complete = _complete(context, data, "row")
    units = None
    if options.unit:
        names = column(options.unit).filter(complete)
        units = categories_of(names.cast(pl.String).fill_null("")).codes
        units = np.where(names.is_null().to_numpy(), len(units) + np.arange(len(units)), units)
    used = table.filter(complete)

    def lines(rows: Ints) -> Result:
        return Result({"rows": used[rows]})

    return Observations(data.filter(complete), lines, units, options.unit or "row", periods)


def typed_column(column: pl.Series) -> pl.Series:
    """A table's column as numbers if it holds only numbers, and otherwise as text."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64) if column.dtype == pl.Decimal else column
    if isinstance(column.dtype, pl.Enum):
        return column
    if column.dtype.is_nested():
        raise WorkbenchError(f"The column {column.name} holds lists, which no model can use.")
    cells = column.cast(pl.String)
    values = cells.unique()
    texts = values.str.strip_chars()
    typed = typed_field(texts.set(texts.is_in(_MISSING).fill_null(False), None))
    return cells.replace_strict(values, typed, return_dtype=typed.dtype)


def _columns(
    context: Context,
    options: "Alternation",
    formula: Formula,
    column: Callable[[str], pl.Series],
    *,
    has_period: bool,
) -> tuple[pl.DataFrame, Periods | None]:
    """The formula's columns. `period` is made from the year, unless the data have their own."""
    names = formula.columns()
    if options.periods is None and (has_period or PERIOD not in names):
        return pl.DataFrame({name: column(name) for name in names}), None
    dates = column(YEAR)
    if not dates.dtype.is_numeric() or not dates.count():
        raise WorkbenchError("Periods need a year, and there are no years here.")
    years = dates.fill_null(strategy="min").floor().cast(pl.Int64, strict=False).to_numpy()
    periods = periods_of(context, options.periods or str(DECADE), years)
    labels = pl.Series(periods.labels(), dtype=pl.Enum(periods.labels()))
    places = pl.Series(periods.index(years)).replace(-1, None).set(dates.is_null(), None)
    own = {name: column(name) for name in names if name != PERIOD}
    return pl.DataFrame({YEAR: dates} | own | {PERIOD: labels.gather(places)}), periods


def _complete(context: Context, data: pl.DataFrame, noun: str) -> Mask:
    """The rows that have a value in every column."""
    present = {column.name: has_value(column) for column in data}
    complete: Mask = np.logical_and.reduce(list(present.values()))
    lacking = " or ".join(name for name, rows in present.items() if not rows.all())
    if not complete.any():
        raise WorkbenchError(f"Every {noun} lacks a value for {lacking}.")
    if incomplete := int((~complete).sum()):
        context.note(f"Left out: {counted(incomplete, noun)} with no {lacking}.")
    return complete
