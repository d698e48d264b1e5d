"""From a series to a fitted curve and a verdict.

The cut-offs were chosen by simulation; docs/methods/growth.md says how well they do.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from workbench.core.arrays import Floats
from workbench.stats.growth.bursts import CURVE_PARAMETERS, Bursts, best_alpha
from workbench.stats.growth.grid import exact_posterior
from workbench.stats.growth.model import Curves, Form, Series
from workbench.stats.growth.point import best_curve
from workbench.stats.stan.convergence import Convergence

Ends = Literal["auto", "zero", "free", "complete"]
Verdict = Literal["rise", "fall", "flat", "unfinished", "poor fit"]

MIN_YEARS = CURVE_PARAMETERS + 1
CHANGE_EVIDENCE = 16.0  # twice the log likelihood ratio of a curve against a constant rate
LEVEL_DOUBT = 2.7  # the same, of free ends against fixed ones: enough to free them (5% level)
LEVEL_EVIDENCE = 10.0  # enough to call fixed ends a poor fit
FINISHED = 0.85  # the share of the change that has to lie on the near side of a free end
YEARS_BEYOND = 3  # years with text that have to lie between the midpoint and such an end
MISFIT_EVIDENCE = 20.0  # as CHANGE_EVIDENCE, of two curves against one
TWO_CHANGES_EVIDENCE = 26.0  # of two curves against a constant rate
MISFIT_SIZE = 0.05  # of the fitted change
MISFIT_HITS = 20  # fewer cannot show two changes
_BACKFITS = 3


@dataclass(frozen=True)
class Fit:
    """`posterior` is None for a flat series, and where Stan's chains did not converge."""

    series: Series
    weights: Floats
    alpha: float = 0.0
    persistence: float = 1.0
    evidence: float = 0.0
    verdict: Verdict = "flat"
    form: Form = field(default_factory=lambda: Form(2))
    posterior: Curves | None = None
    convergence: Convergence | None = None

    @property
    def constant_rate(self) -> float:
        return float(self.series.counts.sum() / self.series.sizes.sum())


def fit_curve(series: Series, ends: Ends = "auto", *, bursty: bool = True) -> Fit:
    """Fit with the exact engine. Without `bursty`, tokens count as independent, as in the paper."""
    fit = Fit(series, np.ones(len(series)))
    total = series.counts.sum()
    if total == 0 or (series.share and total == series.sizes.sum()):
        return fit
    free = best_curve(series, Form(2))
    bursts = Bursts.around(series, free.rates(series.years))
    if bursty:
        free = best_curve(series.weighted(1 / bursts.dispersion), Form(2))
        bursts = Bursts.around(series, free.rates(series.years))
        fit = Fit(series, bursts.weights, bursts.alpha, bursts.persistence)
    rates, constant = free.rates(series.years), np.full(len(series), fit.constant_rate)
    steady = _steady_log_likelihood(series, constant)
    if bursty:
        evidence = bursts.evidence_over(steady, CURVE_PARAMETERS)
    else:
        evidence = 2 * float(series.log_likelihood(rates) - series.log_likelihood(constant))
    changed = evidence >= CHANGE_EVIDENCE
    poor = _misfits(series, rates, bursts, None if changed else steady)
    fit = replace(fit, evidence=max(evidence, 0))
    if not changed and not poor:
        return fit
    weighted = series.weighted(fit.weights)
    form, suits = _form(weighted, free, ends, LEVEL_DOUBT if bursty else LEVEL_EVIDENCE)
    posterior = exact_posterior(weighted, form)
    verdict = "poor fit" if poor or not suits else _course(series, posterior, form)
    return replace(fit, verdict=verdict, form=form, posterior=posterior)


def _steady_log_likelihood(series: Series, constant: Floats) -> float:
    """That of the best constant rate with bursts, which gives large years less weight."""
    weighted = series.weighted(1 / Bursts.around(series, constant).dispersion)
    rates = np.full(len(series), weighted.counts.sum() / weighted.sizes.sum())
    return best_alpha(series, rates)[1]


def _form(weighted: Series, free: Curves, ends: Ends, doubt: float) -> tuple[Form, bool]:
    """The form to fit, and whether the data agree with the ends that it fixes."""
    # Two variants' shares are one curve upside down, so neither end may be treated differently.
    if ends == "free" or (ends == "auto" and weighted.share):
        return Form(2), True
    form = Form(0 if ends == "complete" else 1, falling=bool(free.late < free.early))
    with_free, with_fixed = (
        weighted.log_likelihood(best_curve(weighted, each, free).rates(weighted.years))
        for each in (Form(2), form)
    )
    against = 2 * float(with_free - with_fixed)
    if ends == "auto" and against > doubt:
        return Form(2), True
    return form, against <= LEVEL_EVIDENCE


def _misfits(series: Series, rates: Floats, bursts: Bursts, steady: float | None) -> bool:
    """Whether the series changes twice, back or onward: a product of two curves fits better.

    One curve may show no change where two do, and then the product is held against the `steady`
    log likelihood. Bursts are always allowed for, or no series with large counts would ever fit.
    """
    if len(series) < 3 * CURVE_PARAMETERS or series.counts.sum() < MISFIT_HITS:
        return False
    weighted = series.weighted(1 / bursts.dispersion)
    factors = [rates, np.ones(len(series))]
    curves: list[Curves | None] = [None, None]
    for turn in [1, 0] * _BACKFITS:
        rest = Series(series.years, weighted.counts, weighted.sizes * factors[1 - turn])
        curves[turn] = curve = best_curve(rest, Form(2), curves[turn])
        factors[turn] = curve.rates(series.years)
    product = factors[0] * factors[1]
    twice, parameters = Bursts.around(series, product), 2 * CURVE_PARAMETERS - 1
    if steady is not None:
        return twice.evidence_over(steady, parameters) > TWO_CHANGES_EVIDENCE
    gain = twice.evidence_over(bursts.log_likelihood, parameters)
    missed = np.sqrt(np.average((product - rates) ** 2, weights=series.sizes))
    return bool(gain > MISFIT_EVIDENCE and missed > MISFIT_SIZE * np.ptp(rates))


def _course(series: Series, posterior: Curves, form: Form) -> Verdict:
    """Unfinished if the data stop before the change does, or start after it left a free level."""
    at_start, at_end = np.median(posterior.progress(series.years[[0, -1]]), axis=0)
    before = int((series.years < np.median(posterior.midpoint)).sum())
    late_open = at_end < FINISHED or len(series) - before < YEARS_BEYOND
    early_open = at_start > 1 - FINISHED or before < YEARS_BEYOND
    early_is_free = form.free_levels == 2 or (form.free_levels == 1 and form.falling)
    if late_open or (early_open and early_is_free):
        return "unfinished"
    return "rise" if rises(posterior) else "fall"


def rises(posterior: Curves) -> bool:
    return bool(np.median(posterior.late - posterior.early) > 0)
