"""The figure of `growth`: the data of each series, with its curve or its trend."""

import polars as pl

from workbench.analyses.variation.growth_tables import MILLION, band_layers
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.stats.emergence import rolling_rates
from workbench.stats.growth.fit import Fit

_WINDOW = 11  # years in the rolling rate


def growth_figures(
    curves: pl.DataFrame, fitted: pl.DataFrame, fits: list[Fit], names: list[str], *, of_table: bool
) -> list[Figure]:
    """`of_table` says that the series came from a table, whose sizes need not be tokens."""
    if not fits:
        return []
    if fits[0].series.share:
        scale, unit = 1.0, "share"
    else:
        scale, unit = MILLION, "per million" if of_table else "per million tokens"
    panels, first_row = [], 0
    shown = curves.head(MAX_PANELS).iter_rows(named=True)
    for row, fit, name in zip(shown, fits, names, strict=False):
        rows, years = fitted.slice(first_row, len(fit.series)), fit.series.years
        held = not rows["constant_mix"].equals(rows["share" if fit.series.share else "rate"])
        points = Layer(
            kind="points",
            x=years.tolist(),
            y=(scale * rows["constant_mix"]).to_list(),
            label="observed, at a constant mix" if held else "observed",
            muted=True,
            table="fitted",
            rows=list(range(first_row, first_row + len(years))),
        )
        layers = [points, *_rolling(fit, scale)]
        if fit.trend and (fit.gradual or fit.verdict == "unclear"):
            x, y = years.tolist(), (scale * fit.trend.rates).tolist()
            layers.append(Layer(kind="line", x=x, y=y, label="gradual trend", markers=False))
        if fit.verdict != "unclear":
            layers += band_layers(rows, years, scale, "fitted, with its 95% band")
        title = f"{name}: {row['verdict']}"
        if fit.trend and (fit.gradual or not fit.changed):
            title += ", ×{ratio:.3g} ({ratio_low:.3g} to {ratio_high:.3g})".format(**row)
        elif fit.changed and fit.posterior:
            title += ", {midpoint:.0f} ({midpoint_low:.0f}-{midpoint_high:.0f})".format(**row)
        panels.append(
            Panel(layers=layers, title=title, x_label="year", y_label=unit, from_zero=True)
        )
        first_row += len(years)
    columns = 2 if len(panels) < 5 else 3
    return [Figure(name="curves", title="Logistic growth", panels=panels, columns=columns)]


def _rolling(fit: Fit, scale: float) -> list[Layer]:
    """A line through a long series of single years, where the eye would overlook the zeros."""
    series = fit.series
    if len(series) < max(4 * _WINDOW, series.span / 3):
        return []
    rates = rolling_rates(series.years, series.counts, series.sizes, _WINDOW)
    x, y = series.years.tolist(), (scale * rates).tolist()
    return [Layer(kind="line", x=x, y=y, label=f"over {_WINDOW} years", muted=True, markers=False)]
