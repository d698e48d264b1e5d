"""How much later one form of a verb takes off than another, over many verbs (lag.stan)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.core.arrays import Floats
from workbench.stats.growth.fit import Fit
from workbench.stats.growth.model import Series
from workbench.stats.stan.convergence import Convergence
from workbench.stats.stan.sampler import CHAINS, Effort, Job, Sampler, sample_until_converged

PROGRAM = Path(__file__).with_name("lag.stan")
# Sampling takes time in proportion to the number of dates, and a mean lag needs no finer ones.
MOST_DATES = 50


@dataclass(frozen=True)
class PooledLags:
    """Each array holds Stan's draws, chain after chain. `lags` has a row for each verb."""

    mean: Floats
    spread: Floats
    lags: Floats
    convergence: Convergence


def lag_draws(first: Fit, second: Fit) -> Floats | None:
    """The posterior of the second curve's midpoint minus the first's, if both have one."""
    if first.posterior is None or second.posterior is None:
        return None
    # The exact engine lays out all posteriors alike, so their draws must not be paired in order.
    later: Floats = np.random.default_rng(0).permutation(second.posterior.midpoint)
    return later - first.posterior.midpoint


def pooled_lags(
    sampler: Sampler, pairs: Sequence[tuple[Fit, Fit]], seed: int, draws: int = Effort.draws
) -> PooledLags:
    """Sample the hierarchical model. All series must have the same years, and some hits."""
    series = pairs[0][0].series
    date = ((series.years - series.years[0]) * MOST_DATES // (series.span + 1)).astype(int)
    date = np.unique(date, return_inverse=True)[1]
    time = np.bincount(date, series.years * series.sizes) / np.bincount(date, series.sizes)
    forms = [[pair[form].series.weighted(pair[form].weights) for pair in pairs] for form in (0, 1)]
    rough_lags, rough_errors = np.array([_rough_lag(*pair) for pair in pairs]).T
    data = {
        "V": len(pairs),
        "T": len(time),
        "time": time,
        "hits": [[np.bincount(date, each.counts) for each in form] for form in forms],
        "exposure": [[np.bincount(date, each.sizes) for each in form] for form in forms],
        "rough_lag": rough_lags,
        "rough_error": rough_errors,
    }
    centres = np.array([_take_off(each) for each in forms[0]])
    margin = series.span / 100
    rng = np.random.default_rng(seed)
    starts = [
        {
            "mean_lag": rng.normal(0, series.span / 20),
            "spread": rng.uniform(0.01, 0.1) * series.span,
            "standard_lag": rng.normal(size=len(pairs)),
            "centre": centres.clip(time[0] + margin, time[-1] - margin),
            "log_slope": np.log(20 / series.span) + rng.normal(0, 0.3, len(pairs)),
        }
        for _ in range(CHAINS)
    ]
    job = Job(data, ["mean_lag", "spread", "lag"], starts)
    program = PROGRAM.read_text(encoding="utf-8")
    [found] = sample_until_converged(sampler, program, [job], seed, Effort(500, draws, 0.9))
    mean, spread, lags = (found.draws[name] for name in job.wanted)
    return PooledLags(mean.ravel(), spread.ravel(), lags.reshape(len(pairs), -1), found.convergence)


def _rough_lag(first: Fit, second: Fit) -> tuple[float, float]:
    """A verb's lag and its standard error, from its two separate curves."""
    draws, span = lag_draws(first, second), first.series.span
    if draws is None:
        return 0.0, span / 4
    return float(draws.mean()), max(float(draws.std()), span / 1000)


def _take_off(series: Series) -> float:
    """The year by which a tenth of the hits have occurred: a start for the sampler."""
    return float(series.years[np.searchsorted(series.counts.cumsum(), series.counts.sum() / 10)])
