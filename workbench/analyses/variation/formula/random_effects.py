"""The table `random`: how much the groups vary, and each group's own effect. And its figure."""

from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.contrasts import Contrast
from workbench.analyses.variation.formula.design import ModelFrame
from workbench.analyses.variation.formula.syntax import term_name
from workbench.analyses.variation.predictors import INTERCEPT
from workbench.core.figure import Figure, Panel
from workbench.engine.ranking_figure import interval_layers
from workbench.stats.mixed.group_errors import effect_errors

EFFECT = "effect"
_Z = 1.959964  # of a 95% interval
_DRAWN_AT_EACH_END = 10
_MOST_PANELS = 6
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["grouping", "kind", "term", "level"], pl.String),
    **dict.fromkeys(["estimate", "low", "high", "years_ahead"], pl.Float64),
    "hits": pl.Int64,
    "outcome": pl.String,
}


def random_table(frame: ModelFrame, contrasts: list[Contrast]) -> pl.DataFrame:
    """First all SDs and correlations. Then the groups of each term, from the highest down."""
    spreads, effects = [], []
    for contrast in contrasts:
        errors = effect_errors(contrast.model, contrast.fit) if frame.groups else []
        slope = _steady_slope(frame, contrast)
        for number, found in enumerate(contrast.fit.groups):
            names, levels = frame.random[number].names, frame.groups[number].levels
            grouping = term_name(frame.formula.random[number].grouping)
            keys = {"grouping": grouping, "outcome": contrast.name}
            hits = np.bincount(contrast.model.groupings[number].levels, contrast.model.trials)
            sds = np.sqrt(np.diag(found.covariance).clip(min=0))
            for name, sd in zip(names, sds, strict=True):
                spreads.append(keys | {"kind": "sd", "term": name, "estimate": sd})
            for one, other in combinations(range(len(names)), 2):
                scale = sds[one] * sds[other]
                value = np.clip(found.covariance[one, other] / scale, -1, 1) if scale else None
                pair = f"{names[one]}, {names[other]}"
                spreads.append(keys | {"kind": "correlation", "term": pair, "estimate": value})
            for name, own, error in zip(names, found.effects.T, errors[number].T, strict=True):
                columns = {
                    "kind": EFFECT,
                    "term": name,
                    "level": [levels[level] for level in found.levels],
                    "estimate": own,
                    "low": own - _Z * error,
                    "high": own + _Z * error,
                    "years_ahead": own / slope if slope and name == INTERCEPT else None,
                    "hits": hits[found.levels].round().astype(np.int64),
                }
                table = pl.DataFrame(keys | columns, nan_to_null=True).cast(pl.Schema(_SCHEMA))
                ranked = table.sort(-pl.col("estimate").round(8), maintain_order=True)
                effects.append(ranked.select(list(_SCHEMA)))
    return pl.concat([pl.DataFrame(spreads, schema=_SCHEMA), *effects])


def _steady_slope(frame: ModelFrame, contrast: Contrast) -> float | None:
    """The change in a year, if it is clear and the same everywhere. It turns effects into years."""
    dated = [term for term in frame.fixed.terms if any(map(frame.reads_time, term))]
    if len(dated) != 1 or term_name(dated[0]) not in frame.centres:
        return None
    place, fixed = frame.fixed.names.index(term_name(dated[0])), contrast.fit.fixed
    return float(fixed.coefficients[place]) if fixed.p_values()[place] < 0.05 else None


def random_figure(table: pl.DataFrame) -> list[Figure]:
    """For each random term, the groups at both ends."""
    effects = table.with_row_index("row").filter(kind=EFFECT).fill_null(np.nan)
    panels = []
    for own in effects.partition_by("outcome", "grouping", "term", maintain_order=True):
        title, term = own["grouping"][0], own["term"][0]
        label = f"log odds of {own['outcome'][0]}, against the average"
        if term != INTERCEPT:
            title, label = f"{title}, slope of {term}", "difference from the average slope"
        if own.height > 2 * _DRAWN_AT_EACH_END:
            title += f"\n({_DRAWN_AT_EACH_END} highest and lowest of {own.height:,})"
            own = pl.concat([own.head(_DRAWN_AT_EACH_END), own.tail(_DRAWN_AT_EACH_END)])
        own = own.reverse()
        layers = interval_layers(own, "random", "estimate", "low", "high")
        ticks = own["level"].to_list()
        panels.append(Panel(layers=layers, title=title, x_label=label, y_ticks=ticks))
    if not panels:
        return []
    title = "Each group's own effect, with 95% intervals"
    return [Figure(name="random", title=title, panels=panels[:_MOST_PANELS])]
