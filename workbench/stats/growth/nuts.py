"""The Stan engines: the same posterior as the exact engine's, sampled by NUTS."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.stats.growth.fit import Fit
from workbench.stats.growth.model import LEVEL_PRIOR, SLOPE_PRIOR, SLOPE_SPREAD, USUAL_SLOPE, Curves
from workbench.stats.stan.sampler import CHAINS, Effort, Job, Sampler, sample_until_converged

PROGRAM = Path(__file__).with_name("curve.stan")


def sample_curves(
    sampler: Sampler, fits: Sequence[Fit], seed: int, draws: int = Effort.draws
) -> list[Fit]:
    """The fits with Stan's draws, chain after chain, in place of their exact posteriors.

    The chains start from the exact posterior, since a random start can stay in a false mode.
    """
    jobs = {n: _job(fit, fit.posterior) for n, fit in enumerate(fits) if fit.posterior}
    program = PROGRAM.read_text(encoding="utf-8")
    effort = Effort(1000, draws, 0.9)
    samples = sample_until_converged(sampler, program, list(jobs.values()), seed, effort)
    sampled = list(fits)
    for number, sample in zip(jobs, samples, strict=True):
        fit = fits[number]
        found = {name: values.ravel() for name, values in sample.draws.items()}
        zeros = np.zeros_like(found["slope"])
        base, top = found.get("base", zeros), found.get("top", zeros + 1)
        curves = Curves(found["midpoint"], found["slope"], base * _scale(fit), top * _scale(fit))
        curves = curves.mirrored() if fit.form.falling else curves
        curves = curves.with_level_error(fit.level_error, fit.series.share)
        posterior = curves if sample.convergence.reached else None
        sampled[number] = replace(fit, posterior=posterior, convergence=sample.convergence)
    return sampled


def _scale(fit: Fit) -> float:
    """Stan gets rates in multiples of this, so that its levels are near 1."""
    return 1.0 if fit.series.share else fit.constant_rate


def _job(fit: Fit, exact: Curves) -> Job:
    series, weights, free_levels, scale = fit.series, fit.weights, fit.form.free_levels, _scale(fit)
    if fit.form.falling:
        series, weights, exact = series.mirrored(), weights[::-1], exact.mirrored()
    data = {
        "T": len(series),
        "time": series.years,
        "midpoints": fit.form.midpoints(series),
        "count": series.counts,
        "exposure": series.sizes * scale,
        "weight": weights,
        "share": int(series.share),
        "free_levels": free_levels,
        "paper_prior": int(fit.form.paper_prior),
        "slope_prior": SLOPE_PRIOR,
        "usual_slope": USUAL_SLOPE / series.span,
        "slope_spread": SLOPE_SPREAD,
        "level_prior": LEVEL_PRIOR * scale,
    }
    sampled_levels = free_levels if series.share or free_levels == 2 else 0
    levels = np.array([exact.early, exact.late])[2 - sampled_levels :] / scale
    levels = levels.clip(1e-12, 1 - 1e-12 if series.share else None)
    # The starts are spread over the posterior, so that R-hat shows if a chain fails to cross it.
    order = np.argsort(exact.midpoint, kind="stable")
    starts = [
        {"midpoint": exact.midpoint[n], "slope": exact.slope[n], "level": levels[:, n]}
        for n in order[len(order) // (2 * CHAINS) :: len(order) // CHAINS]
    ]
    estimated_levels = ["top", "base"][:free_levels]
    return Job(data, ["midpoint", "slope", *estimated_levels], starts)
