"""The table `predicted`: the model's probabilities over time, beside the observed shares."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.contrasts import Contrast
from workbench.analyses.variation.formula.design import PERIOD, YEAR, ModelFrame, shown_name
from workbench.analyses.variation.formula.syntax import Node
from workbench.analyses.variation.formula.variables import Categories
from workbench.core.arrays import Floats, Ints, changes
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.core.periods import Periods
from workbench.core.phrases import listing
from workbench.stats.inference.design import numbered
from workbench.stats.regression import inverse_logit

MOST_STRETCHES = 25  # into which the axis is cut
MOST_LEVELS = 6  # of a category that gets a curve for each, though it does not interact
_COLUMNS = ("level", "probability", "low", "high", "average", "observed", "hits", "outcome")
_NODES = 31  # of the quadrature over the random effects


@dataclass(frozen=True)
class Layout:
    """Which point of the figure each row of the data belongs to."""

    axis: str | None  # the number along which the model predicts: time, if it has any
    moving: list[Node]  # the variables that are made from it
    split: list[Node]  # the categories that get a curve for each of their values
    x: Floats  # each row's value on the axis
    stretches: Ints  # the stretch of the axis that it lies in
    curves: Ints  # the combination of categories that it has

    @classmethod
    def of(cls, frame: ModelFrame, periods: Periods | None) -> "Layout":
        fixed = list(dict.fromkeys(node for term in frame.fixed.terms for node in term))
        axis = frame.time or next(iter(_numbers(frame, fixed)), None)
        family = {YEAR, PERIOD} if axis == YEAR else {axis}
        moving = [node for node in frame.variables if set(node.columns()) <= family]
        split = _split(frame, fixed, moving)
        x: Floats = np.zeros(frame.data.height)
        stretches: Ints = np.zeros(frame.data.height, dtype=np.int64)
        if axis:
            x = frame.data[axis].cast(pl.Float64).to_numpy()
            stretches = periods.index(x.astype(np.int64)) if periods and axis == YEAR else _cut(x)
        levels = [_categories(frame, node).codes for node in split]
        return cls(axis, moving, split, x, stretches, numbered(0 * stretches, *levels))

    @property
    def column(self) -> str:
        """The axis's name in the table."""
        return f"{self.axis}_" if self.axis in _COLUMNS else self.axis or "x"


def _numbers(frame: ModelFrame, nodes: list[Node]) -> list[str]:
    numbers = (node for node in nodes if not isinstance(frame.variables[node], Categories))
    names = (name for node in numbers for name in node.columns())
    return [name for name in names if frame.data[name].dtype.is_numeric()]


def _categories(frame: ModelFrame, node: Node) -> Categories:
    found = frame.variables[node]
    assert isinstance(found, Categories)
    return found


def _split(frame: ModelFrame, fixed: list[Node], moving: list[Node]) -> list[Node]:
    """The categories that interact with the axis, while they fit; or else the first small one."""
    sizes = {
        node: len(found.levels)
        for node in fixed
        if node not in moving and isinstance(found := frame.variables[node], Categories)
    }
    crossing = {node for term in frame.fixed.terms if set(term) & set(moving) for node in term}
    chosen, curves = [], 1
    for node, size in sizes.items():
        if node in crossing and curves * size <= MAX_PANELS:
            chosen.append(node)
            curves *= size
    most = MOST_LEVELS if moving else MOST_STRETCHES
    return chosen or [node for node, size in sizes.items() if size <= most][:1]


def _cut(x: Floats) -> Ints:
    """Each value's stretch. The stretches have a round width."""
    values, places = np.unique(x, return_inverse=True)
    if len(values) <= MOST_STRETCHES:
        return places
    least = np.ptp(x) / MOST_STRETCHES
    widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    stretches: Ints = np.floor(x / widths[widths >= least][0] + 1e-9).astype(np.int64)
    return stretches


@dataclass(frozen=True)
class Points:
    """Where one outcome is predicted. Each array but `of_row` has a value for each point."""

    of_row: Ints  # for each of the contrast's rows, its point
    level_rows: Ints  # a row of the data that has the point's categories
    date_rows: Ints  # a row of the data that has the point's place on the axis

    @classmethod
    def of(cls, frame: ModelFrame, layout: Layout, contrast: Contrast) -> "Points":
        """A point lies at the date that is nearest to the mean date of its hits.

        A curve also crosses its own gaps, at the dates of the other curves' hits, unless time is a
        category: the model then knows nothing about a gap.
        """
        rows, trials = contrast.rows, contrast.counts.sum(axis=1)
        curves, stretches = numbered(layout.curves[rows]), numbered(layout.stretches[rows])
        width = int(stretches.max()) + 1
        cells, own = np.unique(curves * width + stretches, return_inverse=True)
        wanted = cells
        if not any(isinstance(frame.variables[node], Categories) for node in layout.moving):
            parts = np.split(cells, np.flatnonzero(changes(cells // width))[1:])
            wanted = np.concatenate([np.arange(part[0], part[-1] + 1) for part in parts])
        places = np.searchsorted(wanted, cells)
        dates = _central(stretches, layout.x[rows], trials)[wanted % width]
        dates[places] = _central(own, layout.x[rows], trials)
        examples = np.unique(curves, return_index=True)[1]
        return cls(places[own], rows[examples[wanted // width]], rows[dates])


def _central(groups: Ints, x: Floats, weights: Floats) -> Ints:
    """For each group, the member whose x is nearest to the group's mean."""
    means = np.bincount(groups, weights * x) / np.bincount(groups, weights)
    order = np.lexsort((np.abs(x - means[groups]), groups))
    central: Ints = order[changes(groups[order])]
    return central


def predicted_table(
    frame: ModelFrame, layout: Layout, contrast: Contrast, points: Points
) -> pl.DataFrame:
    """The other predictors are at their means, and a category is at the shares of its values."""
    model, fit, central = contrast.model, contrast.fit, points.level_rows
    hits = np.bincount(points.of_row, contrast.counts.sum(axis=1))
    successes = np.bincount(points.of_row, contrast.counts[:, 1])
    dated = frame.encoded(points.date_rows)
    encoded = frame.encoded(central) | {node: dated[node] for node in layout.moving}
    for node, values in frame.encoded(contrast.examples).items():
        if node not in layout.moving + layout.split:
            encoded[node][:] = np.average(values, axis=0, weights=model.trials)
    design = frame.fixed.matrix(encoded, len(central))
    log_odds = np.einsum("ij,j->i", design, fit.fixed.coefficients)
    covariance = np.einsum("ij,jk,lk->il", design, fit.fixed.covariance, design, optimize=True)
    low, high = replace(fit.fixed, coefficients=log_odds, covariance=covariance).intervals()
    variance = np.zeros(len(central))
    for columns, found in zip(frame.random, fit.groups, strict=True):
        varying = columns.matrix(encoded, len(central))
        variance += np.einsum("ij,jk,ik->i", varying, found.covariance, varying)
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    spread = inverse_logit(log_odds[:, None] + np.sqrt(variance.clip(min=0))[:, None] * nodes)
    levels = [(shown_name(node), _categories(frame, node)) for node in layout.split]
    table = {
        "level": [
            ", ".join(f"{name}={found.levels[found.codes[row]]}" for name, found in levels) or "all"
            for row in central
        ],
        **(
            {layout.column: frame.data[layout.axis].gather(points.date_rows)} if layout.axis else {}
        ),
        "probability": inverse_logit(log_odds),
        "low": inverse_logit(low),
        "high": inverse_logit(high),
        "average": np.average(spread, axis=1, weights=weights),
        "observed": successes / np.where(hits > 0, hits, np.nan),
        "hits": hits.round().astype(np.int64),
        "outcome": contrast.name,
    }
    return pl.DataFrame(table, nan_to_null=True)


def predicted_figure(frame: ModelFrame, layout: Layout, table: pl.DataFrame) -> Figure:
    """One panel for each curve. Without an axis, an outcome's levels share one panel."""
    keys = ["outcome", "level"] if layout.axis else ["outcome"]
    panels = []
    for own in table.with_row_index("_row").partition_by(keys, maintain_order=True)[:MAX_PANELS]:
        x = own[layout.column].to_list() if layout.axis else list(range(own.height))
        y, low, high, average = (
            own[name].to_list() for name in ("probability", "low", "high", "average")
        )
        seen = own.with_columns(_x=pl.Series(x)).drop_nulls("observed")
        label = "typical group, 95% CI" if frame.groups else "predicted, 95% CI"
        layers = [
            Layer(
                kind="points",
                x=seen["_x"].to_list(),
                y=seen["observed"].to_list(),
                label="observed",
                muted=True,
                table="predicted",
                rows=seen["_row"].to_list(),
            ),
            Layer(
                kind="line" if layout.axis else "points",
                x=x,
                y=y,
                low=low,
                high=high,
                label=label,
                markers=len(x) == 1,
            ),
        ]
        if frame.groups and layout.axis:
            label = "average of all groups"
            layers.append(Layer(kind="line", x=x, y=average, label=label, markers=False))
        share = f"share of {frame.outcome.label(own['outcome'][0])}"
        if len(frame.outcome.names) > 2:
            share += f", against {frame.outcome.names[0]}"
        panel = Panel(layers=layers, x_label=layout.axis or "", y_label=share, from_zero=True)
        if not layout.axis:
            panel.x_label = ", ".join(map(shown_name, layout.split))
            panel.x_ticks = [level.split("=", 1)[-1] for level in own["level"]]
        elif layout.split:
            panel.title = own["level"][0].replace("=", ": ")
        panels.append(panel)
    columns = 2 if len(panels) < 5 else 3
    title = f"The choice between {listing(map(frame.outcome.label, frame.outcome.names))}"
    return Figure(name="predicted", title=title, panels=panels, columns=columns, shared_axes=True)
