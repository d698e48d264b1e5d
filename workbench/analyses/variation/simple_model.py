"""`alternation --predictors`: a logistic regression whose standard errors allow for units."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench.analyses.variation.alternation_finding import Described
from workbench.analyses.variation.predictors import (
    design_terms,
    has_value,
    held_values,
    listed_hits,
    predictor,
    with_held_terms,
)
from workbench.analyses.variation.sampled_variants import require_one_sample
from workbench.analyses.variation.terms import drawn_steps, terms_figure, terms_table
from workbench.core.arrays import Floats, Ints, Mask, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result, Row
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import confounded_note, design_of
from workbench.engine.groups import rows_equal_to
from workbench.engine.selection import SelectedLines, Selection, select
from workbench.query.coding import VARIANT
from workbench.query.hits import Hits
from workbench.stats.inference.confounding import strata_follow_each_other
from workbench.stats.inference.design import FEWEST_UNITS, Design
from workbench.stats.regression import Errors, LogisticFit, logistic

if TYPE_CHECKING:
    from workbench.analyses.variation.alternation import Alternation


@dataclass(frozen=True)
class _Pair:
    """The model of one variant against the first."""

    rows: Ints  # the hits that are in it
    terms: dict[str, Floats]
    table: pl.DataFrame
    described: Described


def run_predictors(context: Context, options: "Alternation") -> Result:
    selection = select(context, options)
    if len(selection.variants) < 2:
        raise WorkbenchError("A model needs two or more variants, and these hits have only one.")
    first, *others = selection.variants
    require_one_sample(selection)
    selection, data = _complete_hits(context, selection, options.predictors)
    hits = selection.hits
    with_hits = np.bincount(hits.documents, minlength=len(selection.documents)) > 0
    design = design_of(context, options, hits.corpus, with_hits, compared=options.predictors)
    pairs = {name: _pair(context, options, hits, data, design, first, name) for name in others}
    table = pl.concat(pair.table for pair in pairs.values())
    outcome = hits.columns[VARIANT].to_physical().cast(pl.Int64)
    behind = listed_hits(selection, {"outcome": outcome} | data)

    def lines(row: Row, column: str | None) -> Result:
        pair, term = pairs[row["outcome"]], row["term"]
        return behind.lines(pair.rows[pair.terms[term] != 0] if "=" in term else pair.rows)

    steps = [drawn_steps(np.column_stack(list(pair.terms.values()))) for pair in pairs.values()]
    return Result(
        {"terms": table, "hits": SelectedLines(behind, behind.hits, None, "word")},
        terms_figure(table, np.concatenate(steps), first),
        line_sources={"terms": lines},
        facts={"models": [pair.described for pair in pairs.values()]},
    )


def _pair(
    context: Context,
    options: "Alternation",
    hits: Hits,
    data: dict[str, pl.Series],
    design: Design,
    first: str,
    second: str,
) -> _Pair:
    in_pair = hits.columns[VARIANT].is_in([first, second]).to_numpy()
    hits, data = hits.take(in_pair), _filtered(data, in_pair)
    outcome = rows_equal_to(hits.columns[VARIANT], second)
    documents = len(distinct(design.documents[hits.documents]))
    if outcome.all() or not outcome.any() or documents < 2:
        raise WorkbenchError(
            "A model needs both variants, and two or more documents. There are "
            f"{(~outcome).sum()} hits of {first} and {outcome.sum()} of {second}, in "
            f"{counted(documents, 'document')}."
        )
    held = {field: held_values(hits, field) for field in options.held if field not in data}
    if "year" in data and strata_follow_each_other(
        design.strata[hits.documents], data["year"].to_numpy()
    ):
        context.note(confounded_note(options, "time"))

    used = _where_both_occur(context, held, outcome)
    asked = design_terms(context, _filtered(data, used), int(used.sum()))
    terms = with_held_terms(context, asked, _filtered(held, used))
    units = design.units[hits.documents[used]]
    fit = _fit(terms, outcome[used], units, options.errors)
    unit_count = len(distinct(units))
    context.note(
        f"Log odds of {second} against {first}: {counted(len(units), 'hit')} in "
        f"{counted(unit_count, 'unit')}."
    )
    too_little = unit_count < FEWEST_UNITS
    if too_little:
        context.note(f"With fewer than {FEWEST_UNITS} units there is too little to tell.")
    table = terms_table(list(terms), fit, np.column_stack(list(terms.values())), units, second)
    time = "year" if "year" in terms else None
    described = Described(second, second, first, len(units), too_little, time, ["year"])
    return _Pair(np.flatnonzero(in_pair)[used], terms, table, described)


def _complete_hits(
    context: Context, selection: Selection, names: list[str]
) -> tuple[Selection, dict[str, pl.Series]]:
    """The hits that have a value for every predictor, and those values."""
    data = {name: predictor(selection, name) for name in names}
    complete = np.ones(len(selection.hits), dtype=np.bool_)
    for column in data.values():
        complete &= has_value(column)
    if incomplete := int((~complete).sum()):
        context.note(f"Left out: {counted(incomplete, 'hit')} with no value for some predictor.")
    return selection.take_hits(complete), _filtered(data, complete)


def _filtered(columns: dict[str, pl.Series], rows: Mask) -> dict[str, pl.Series]:
    return {name: column.filter(pl.Series(rows)) for name, column in columns.items()}


def _where_both_occur(context: Context, held: dict[str, pl.Series], outcome: Mask) -> Mask:
    """The hits whose held levels have both variants. The others say nothing about the choice."""
    used = np.ones(len(outcome), dtype=np.bool_)
    for field, column in held.items():
        frame = pl.DataFrame({"level": column, "outcome": outcome})
        both = frame.select(pl.col("outcome").n_unique().over("level") > 1).to_series().to_numpy()
        if not both.all():
            context.note(
                f"Left out of the model: {counted(int((~both).sum()), 'hit')} with a {field} in "
                "which only one variant occurs."
            )
        used &= both
    if not used.any():
        raise WorkbenchError(
            f"The variants never occur in the same {' and '.join(held)}, so nothing else can be "
            "shown to decide between them. --hold none leaves that out of account."
        )
    return used


def _fit(terms: dict[str, Floats], outcome: Mask, units: Ints, errors: Errors) -> LogisticFit:
    matrix = np.column_stack(list(terms.values()))
    fit = logistic(matrix, outcome.astype(float), units, errors)
    if not fit.converged:
        worst = list(terms)[int(np.abs(fit.coefficients * matrix.std(axis=0)).argmax())]
        raise WorkbenchError(
            f"The term {worst} tells the variants apart perfectly for some hits, so it has no "
            "estimate. Leave out that predictor (--predictors, --hold), or those hits (--keep, "
            "--where)."
        )
    return fit
