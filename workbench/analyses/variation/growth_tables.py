"""Fitted curves as tables and as panels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.variation.curve_options import CurveOptions, check_curves
from workbench.analyses.variation.growth_series import Counted
from workbench.core.arrays import Floats
from workbench.core.figure import Layer
from workbench.core.task import in_parallel, progress
from workbench.engine.context import Context
from workbench.stats.growth.fit import Ends, Fit, fit_curve, rises
from workbench.stats.stan.convergence import Convergence
from workbench.stats.stan.sampler import CHAINS

MILLION = 1e6
INTERVAL = (0.025, 0.975)
_BAND_DRAWS = 500
_ENDS = {0: "complete", 1: "zero", 2: "free"}  # by the number of free levels
_SCHEMA: dict[str, Any] = {
    "series": pl.String,
    **dict.fromkeys(["midpoint", "midpoint_low", "midpoint_high", "slope"], pl.Float64),
    "late_rate": pl.Float64,
    "verdict": pl.String,
    **dict.fromkeys(["slope_low", "slope_high", "late_rate_low", "late_rate_high"], pl.Float64),
    **dict.fromkeys(["early_rate", "early_rate_low", "early_rate_high"], pl.Float64),
    "hits": pl.Int64,
    "ends": pl.String,
    **dict.fromkeys(["evidence", "alpha", "persistence"], pl.Float64),
    **dict.fromkeys(["trend", "trend_low", "trend_high", "p_value"], pl.Float64),
    **dict.fromkeys(["ratio", "ratio_low", "ratio_high"], pl.Float64),
    "gradual": pl.Boolean,
}
CONVERGENCE_SCHEMA: dict[str, Any] = {
    "rhat": pl.Float64,
    "ess": pl.Float64,
    "divergences": pl.Int64,
    "converged": pl.Boolean,
}


def fit_all(listed: Sequence[Counted], ends: Ends, options: CurveOptions) -> list[Fit]:
    check_curves(len(listed))

    def fit(number: int) -> Fit:
        progress("Fitting curves", number, len(listed))
        return fit_curve(listed[number].cells, ends, bursty=options.counts_model == "bursty")

    return in_parallel(fit, range(len(listed)))


def estimate(name: str, draws: Floats) -> dict[str, float]:
    """The posterior mean and the 95% interval, as `name`, `name_low` and `name_high`."""
    low, high = np.quantile(draws, INTERVAL)
    return {name: float(draws.mean()), f"{name}_low": float(low), f"{name}_high": float(high)}


def convergence_cells(convergence: Convergence | None) -> dict[str, Any]:
    if convergence is None:
        return {}
    figures = (convergence.rhat, convergence.ess, convergence.divergences, convergence.reached)
    return dict(zip(CONVERGENCE_SCHEMA, figures, strict=True))


def note_unconverged(context: Context, what: str, convergence: Convergence) -> None:
    context.note(
        f"No estimate for {what}: Stan did not converge (R-hat {convergence.rhat:.3f}, effective "
        f"sample size {convergence.ess:.0f}, {convergence.divergences} divergences). "
        "More --draws may help."
    )


def curve_table(listed: Sequence[Counted], fits: Sequence[Fit], *, sampled: bool) -> pl.DataFrame:
    rows = [_row(each, fit) for each, fit in zip(listed, fits, strict=True)]
    table = pl.DataFrame(rows, schema=_SCHEMA | (CONVERGENCE_SCHEMA if sampled else {}))
    if any(fit.series.share for fit in fits):
        return table
    rates = [name for name in _SCHEMA if "_rate" in name]
    return _per_million(table, {name.replace("_rate", "_per_million"): name for name in rates})


def _per_million(table: pl.DataFrame, rates: Mapping[str, str]) -> pl.DataFrame:
    """With some rates per token also in the unit of the figures, under new names."""
    return table.with_columns(**{new: MILLION * pl.col(old) for new, old in rates.items()})


def _row(counted: Counted, fit: Fit) -> dict[str, Any]:
    row = {
        "series": counted.name,
        "verdict": fit.verdict,
        "hits": round(counted.series.counts.sum()),
        "evidence": fit.evidence,
        "alpha": fit.alpha,
        "persistence": fit.persistence,
        **convergence_cells(fit.convergence),
    }
    if fit.trend:
        slopes = np.array([fit.trend.slope, *fit.trend.interval])
        ratios = np.exp((slopes * fit.series.span).clip(max=700))
        row |= dict(zip(("trend", "trend_low", "trend_high"), slopes, strict=True))
        row |= dict(zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True))
        row["p_value"] = fit.trend.p_value
    if fit.changed:
        row["gradual"] = fit.gradual
    if not fit.posterior and not fit.convergence:
        return row | dict.fromkeys(["early_rate", "late_rate"], fit.constant_rate)
    row["ends"] = _ENDS[fit.form.free_levels]
    if curves := fit.posterior:
        slopes = curves.slope if rises(curves) else -curves.slope
        row |= estimate("midpoint", curves.midpoint) | estimate("slope", slopes)
        row["slope"] = float(np.median(slopes))  # its mean would mostly show the prior's tail
        for name, draws in (("early_rate", curves.early), ("late_rate", curves.late)):
            is_fixed = np.ptp(draws) == 0  # then it was not estimated, and has no interval
            row |= {name: float(draws[0])} if is_fixed else estimate(name, draws)
    return row


def fitted_table(listed: Sequence[Counted], fits: Sequence[Fit]) -> pl.DataFrame:
    """Each year's data, beside the fitted rate with its 95% band, and the gradual trend."""

    def rows(number: int) -> pl.DataFrame:
        fit, series = fits[number], listed[number].series
        fitted, low, high, trend = np.full((4, len(series)), np.nan)
        if fit.posterior:
            rates = fit.posterior.thinned(_BAND_DRAWS).rates(series.years)
            ends = np.rint(np.multiply(INTERVAL, len(rates) - 1)).astype(int)
            fitted = rates.mean(axis=0)
            low, high = np.sort(rates.T, axis=1).T[ends]
        elif fit.verdict == "flat":
            fitted = np.full(len(series), fit.constant_rate)
        if fit.trend:
            trend = fit.trend.rates
        columns = {
            "series": [listed[number].name] * len(series),
            "year": listed[number].periods,
            "count": series.counts.astype(np.int64),
            "size": series.sizes,
            "share" if series.share else "rate": series.counts / series.sizes,
            "fitted": fitted,
            "low": low,
            "high": high,
            "trend": trend,
            "constant_mix": fit.series.counts / fit.series.sizes,
        }
        return pl.DataFrame(columns)

    if not fits:
        return pl.DataFrame(schema={"series": pl.String, "year": pl.Int64, "count": pl.Int64})
    table = pl.concat(in_parallel(rows, range(len(fits)))).fill_nan(None)
    if fits[0].series.share:
        return table
    band = {f"fitted_per_million_{end}": end for end in ("low", "high")}
    return _per_million(table, {"per_million": "rate", "fitted_per_million": "fitted"} | band)


def draws_table(draws: Mapping[str, Floats]) -> pl.DataFrame:
    """Stan's draws of some variables, which come chain after chain."""
    table = pl.DataFrame(dict(draws))
    chain, draw = np.divmod(np.arange(table.height), table.height // CHAINS)
    return pl.DataFrame({"chain": chain + 1, "draw": draw + 1}).hstack(table)


def band_layers(rows: pl.DataFrame, dates: Floats, scale: float, label: str) -> list[Layer]:
    """The fitted curve of one series, from its rows of `fitted_table`."""
    if rows["fitted"].null_count():
        return []
    y, low, high = (
        (rows[name] * scale).drop_nulls().to_list() for name in ("fitted", "low", "high")
    )
    x = dates.tolist()
    return [Layer(kind="line", x=x, y=y, low=low, high=high, label=label, markers=False)]
