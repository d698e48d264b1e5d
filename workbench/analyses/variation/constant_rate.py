"""`growth --constant-rate`: the tables and the figure of the test."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.variation.growth_series import Counted
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.core.result import Result, Row
from workbench.core.wording import some_of
from workbench.engine.context import Context
from workbench.engine.selection import FromSelection, Selection
from workbench.query.hits import Hits
from workbench.stats.growth.cells import Cells
from workbench.stats.growth.constant_rate import (
    FEWEST_DATES,
    ConstantRate,
    Estimate,
    constant_rate,
    has_slope,
)
from workbench.stats.growth.gradual import FEWEST_UNITS_WITH_HITS
from workbench.stats.regression import inverse_logit

MAX_CONTEXTS = 30
LEVEL = 0.05
_MOST_POINTS = 25  # of a context in the figure; more dates are pooled
_CURVE_POINTS = 60
_TEST: dict[str, Any] = {
    **dict.fromkeys(["p_value", "slope", "slope_low", "slope_high"], pl.Float64),
    "verdict": pl.String,
    "contexts": pl.Int64,
    "statistic": pl.Float64,
    "df1": pl.Int64,
    **dict.fromkeys(["df2", "widest_difference", "alpha"], pl.Float64),
    "share_of": pl.String,
}


def usable_contexts(context: Context, found: list[Counted]) -> list[Counted]:
    """Those that have a slope."""
    usable = [each for each in found if has_slope(each.cells)]
    needs = (
        f"A context needs {FEWEST_DATES} dates, and both variants in {FEWEST_UNITS_WITH_HITS} "
        "units, overlapping in time."
    )
    if len(usable) < 2:
        raise WorkbenchError(
            "The constant rate test needs two or more contexts, as --group or as several series, "
            f"and {len(usable)} of {len(found)} can be used here. {needs}"
        )
    if len(usable) > MAX_CONTEXTS:
        raise WorkbenchError(
            f"{len(usable):,} contexts are too many. Compare up to {MAX_CONTEXTS}, or give each a "
            "random slope in `workbench alternation`."
        )
    names = {each.name for each in usable}
    if left_out := [each.name for each in found if each.name not in names]:
        context.note(f"Left out, with too little to tell: {some_of(left_out, 4)}. {needs}")
    return usable


def _cells(counted: Counted) -> Cells:
    """In a table of series, the rows of one period may well come from the same texts."""
    cells = counted.cells
    return cells if cells.has_units else replace(cells, units=counted.periods[cells.periods])


def constant_rate_result(found: list[Counted], share_of: str, *, units_vary: bool) -> Result:
    """`share_of` names the variant whose shares these are, if that is known."""
    test = constant_rate([_cells(each) for each in found], units_vary=units_vary)
    if test is None:
        raise WorkbenchError(
            "There is too little for the constant rate test: there are hardly more units than "
            "slopes, or a held field fixes the date (--hold none leaves that out of account)."
        )
    # Without a clear common slope, a difference in level stands for any number of years.
    is_dated = test.common_slope.p_value < LEVEL
    contexts = [
        {
            "context": each.name,
            **_columns("slope", test.slopes[number]),
            **_columns("offset", test.offsets[number] if is_dated else None),
            **_columns("midpoint", test.midpoints[number] if is_dated else None),
            "count": round(each.series.counts.sum()),
            "size": round(each.series.sizes.sum()),
        }
        for number, each in enumerate(found)
    ]
    differences = [
        {"context": found[second].name, "against": found[first].name}
        | _columns("difference", estimate)
        | {"p_value": estimate.p_value}
        for (first, second), estimate in test.differences.items()
    ]
    tables = {
        "constant_rate": pl.DataFrame([_test_row(test, share_of)], schema=_TEST),
        "contexts": pl.DataFrame(contexts).fill_nan(None),
        "differences": pl.DataFrame(differences),
    }
    sources = {each.name: each.lines for each in found if each.lines}

    def lines(row: Row, column: str | None) -> Result:
        names = [row[key] for key in ("context", "against") if key in row] or list(sources)
        return _together([sources[name](None) for name in names])

    return Result(
        tables,
        [_figure(found, test, share_of)],
        line_sources=dict.fromkeys(tables, lines) if sources else {},
    )


def _together(parts: Sequence[Result]) -> Result:
    """The lines of several contexts."""
    selections = [
        rows.selection for part in parts if isinstance(rows := part.rows(), FromSelection)
    ]
    hits = Hits.joined([selection.hits for selection in selections])
    documents = np.logical_or.reduce([selection.documents for selection in selections])
    return Selection.of(hits, documents).lines()


def _columns(name: str, estimate: Estimate | None) -> dict[str, float]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (np.nan,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _test_row(test: ConstantRate, share_of: str) -> dict[str, Any]:
    widest = max(max(-each.low, each.high) for each in test.differences.values())
    common = test.common_slope
    if test.p_value < LEVEL:
        verdict = "rates differ"
    elif common.p_value >= LEVEL:
        verdict = "no change shown"
    else:
        # A large p shows nothing if one context may be changing twice as fast as another.
        verdict = "one rate fits" if widest < 2 / 3 * abs(common.value) else "too little to tell"
    return {
        "p_value": test.p_value,
        **_columns("slope", common),
        "verdict": verdict,
        "contexts": len(test.slopes),
        "statistic": test.statistic,
        "df1": test.degrees_of_freedom[0],
        "df2": test.degrees_of_freedom[1],
        "widest_difference": widest,
        "alpha": test.alpha,
        "share_of": share_of or None,
    }


def _figure(found: list[Counted], test: ConstantRate, share_of: str) -> Figure:
    """The shares, and their logits. In the logits, equal rates are parallel lines."""
    shares: list[Layer] = []
    logits: list[Layer] = []
    for number, each in enumerate(found[:MAX_PANELS]):
        series = each.series
        pools = np.arange(len(series))
        if len(series) > _MOST_POINTS:
            stretches = (series.years - series.years[0]) / (series.span + 1) * _MOST_POINTS
            pools = np.unique(stretches.astype(int), return_inverse=True)[1]
        counts, sizes = np.bincount(pools, series.counts), np.bincount(pools, series.sizes)
        dates = np.bincount(pools, series.years * series.sizes) / sizes
        years = np.linspace(series.years[0], series.years[-1], _CURVE_POINTS)
        own = test.own_levels[number] + test.slopes[number].value * (years - test.centre)
        common = test.common_levels[number] + test.common_slope.value * (years - test.centre)
        both = (counts > 0) & (counts < sizes)  # a share of 0 or 1 has no logit
        odds = counts[both] / (sizes - counts)[both]
        lines = inverse_logit(common), inverse_logit(own)
        shares += _layers(number, each.name, (dates, counts / sizes), years, *lines)
        logits += _layers(number, each.name, (dates[both], np.log(odds)), years, common, own)
    of_what = f" of {share_of}" if share_of else ""
    panels = [
        Panel(layers=shares, x_label="year", y_label=f"share{of_what}", from_zero=True),
        Panel(layers=logits, x_label="year", y_label=f"log odds{of_what}"),
    ]
    title = "The rate of change in each context"
    return Figure(name="constant_rate", title=title, panels=panels)


def _layers(
    row: int, name: str, observed: tuple[Floats, Floats], years: Floats, common: Floats, own: Floats
) -> list[Layer]:
    """One context's points, over its curve at the common rate and under its own curve."""
    x, y = (values.tolist() for values in observed)
    dates = years.tolist()
    return [
        Layer(kind="line", x=dates, y=common.tolist(), label="one rate", muted=True, markers=False),
        Layer(kind="points", x=x, y=y, label=name, table="contexts", rows=[row] * len(x)),
        Layer(kind="line", x=dates, y=own.tolist(), label=name, markers=False),
    ]
