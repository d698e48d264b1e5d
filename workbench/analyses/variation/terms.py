"""The main table of `alternation`, which has a row for each coefficient, and its figure."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from workbench.analyses.variation.predictors import INTERCEPT
from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.figure import Figure, Panel
from workbench.engine.ranking_figure import interval_layers
from workbench.stats.regression import LogisticFit

_MOST_DRAWN = 40


def terms_table(
    names: Sequence[str],
    fit: LogisticFit,
    design: Floats,
    units: Ints | None,
    outcome: str,
    estimated: Mask | bool = True,
) -> pl.DataFrame:
    """`units` are those that the standard errors allow for, with one for each row of `design`."""
    has_interval = np.broadcast_to(estimated, len(names))
    if units is not None:
        # A value that only one unit has cannot be told apart from that unit's own habit.
        has_interval = has_interval & [len(np.unique(units[each != 0])) > 1 for each in design.T]
    low, high = (np.where(has_interval, end, np.nan) for end in fit.intervals())
    estimates = np.where(estimated, fit.coefficients, np.nan)
    ratios = np.exp(np.array([estimates, low, high]).clip(max=700))
    columns = {
        "term": list(names),
        "estimate": estimates,
        "low": low,
        "high": high,
        "standard_error": np.where(has_interval, fit.standard_errors, np.nan),
        "p_value": np.where(has_interval, fit.p_values(), np.nan),
        "odds_ratio": ratios[0],
        "outcome": [outcome] * len(names),
        "odds_ratio_low": ratios[1],
        "odds_ratio_high": ratios[2],
    }
    return pl.DataFrame(columns, nan_to_null=True)


def drawn_steps(design: Floats, weights: Floats | None = None) -> Floats:
    """For each column, the step whose effect is drawn: 1 for a column of 0 and 1, and otherwise
    two standard deviations, which is about the same scale (Gelman 2008).
    """
    mean = np.average(design, axis=0, weights=weights)
    spread = np.average((design - mean) ** 2, axis=0, weights=weights) ** 0.5
    return np.where(((design == 0) | (design == 1)).all(axis=0), 1, 2 * spread)


def terms_figure(table: pl.DataFrame, steps: Floats, first: str) -> list[Figure]:
    """A panel for each outcome, which is set against `first`. `steps` has one for each row."""
    step = pl.col("step")
    rows = (
        table.with_row_index("row")
        .with_columns(step=steps)
        .filter(pl.col("term") != INTERCEPT, pl.col("estimate").is_not_null())
        .with_columns(
            (pl.col("estimate", "low", "high") * step).fill_null(np.nan),
            term=pl.when(step != 1).then(pl.col("term") + " (2 SD)").otherwise("term"),
        )
    )
    panels = []
    for own in rows.partition_by("outcome", maintain_order=True):
        own = own.head(_MOST_DRAWN).reverse()
        layers = interval_layers(own, "terms", "estimate", "low", "high")
        label = f"log odds of {own['outcome'][0]} against {first}"
        panels.append(Panel(layers=layers, x_label=label, y_ticks=own["term"].to_list()))
    if not panels:
        return []
    title = "What predicts the choice, with 95% intervals"
    return [Figure(name="terms", title=title, panels=panels)]
