"""The figures of `passive-lag`."""

from collections.abc import Mapping, Sequence

import polars as pl

from workbench.analyses.variation.growth_tables import band_layers
from workbench.core.arrays import Floats
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.engine.ranking_figure import interval_layers
from workbench.stats.emergence import rolling_rates
from workbench.stats.growth.fit import Fit

VOICES = ["active", "passive"]
_MOST_LAGS_SHOWN = 5 * MAX_PANELS


def rolling_rates_of(fit: Fit, window: int) -> Floats:
    return rolling_rates(fit.series.years, fit.series.counts, fit.series.sizes, window)


def lag_figures(
    tables: Mapping[str, pl.DataFrame], fits: Sequence[tuple[Fit, Fit]], window: int
) -> list[Figure]:
    """`fits` has the active and the passive fit for each row of the table `lags`."""
    if not fits:
        return []
    return [_curves_figure(tables, fits, window), *_lags_figure(tables["lags"])]


def _curves_figure(
    tables: Mapping[str, pl.DataFrame], fits: Sequence[tuple[Fit, Fit]], window: int
) -> Figure:
    """Both voices of each verb (Hou & Smith, Figure 3). The verbs that have a lag come first."""
    lags = tables["lags"].with_row_index("number")
    shown = lags.sort(
        pl.col("lag").is_null(), pl.col("left_out").is_not_null(), maintain_order=True
    ).head(MAX_PANELS)
    panels = []
    for row in shown.iter_rows(named=True):
        layers = []
        for side, (voice, fit) in enumerate(zip(VOICES, fits[row["number"]], strict=True)):
            dates = fit.series.years
            first = (2 * row["number"] + side) * len(dates)
            data = Layer(
                kind="points",
                x=dates.tolist(),
                y=(1e6 * rolling_rates_of(fit, window)).tolist(),
                label=voice,
                table="fitted",
                rows=list(range(first, first + len(dates))),
            )
            layers.append(data)
            if fit.posterior and fit.changed:
                layers += band_layers(tables["fitted"].slice(first, len(dates)), dates, 1e6, voice)
        title = row["lemma"]
        if row["lag"] is not None:
            title += "\nlag {lag:.0f} years ({lag_low:.0f} to {lag_high:.0f})".format(**row)
        panels.append(
            Panel(
                layers=layers,
                title=title,
                x_label="year",
                y_label="per million tokens",
                from_zero=True,
            )
        )
    title = f"Active and passive: {window}-year rolling rates, and the fitted curves"
    return Figure(name="curves", title=title, panels=panels, columns=3)


def _lags_figure(lags: pl.DataFrame) -> list[Figure]:
    lag, title = "lag", "Lag of the passive"
    if "pooled_lag" in lags.columns and lags["pooled_lag"].count():
        lag, title = "pooled_lag", "Lag of the passive, from the hierarchical model"
    rows = lags.with_row_index("row").drop_nulls(lag).head(_MOST_LAGS_SHOWN).sort(lag, "lemma")
    if rows.is_empty():
        return []
    layers = interval_layers(rows, "lags", lag, f"{lag}_low", f"{lag}_high")
    label = "years by which the passive is later, with the 95% interval"
    panel = Panel(layers=layers, x_label=label, y_ticks=rows["lemma"].to_list())
    return [Figure(name="lags", title=title, panels=[panel])]
