"""From a series to a fitted curve and a verdict.

The cut-offs were chosen by simulation; docs/methods/growth.md says how well they do.
"""

from dataclasses import dataclass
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
CHANGE_EVIDENCE = 13.0  # twice the log likelihood ratio of a curve against a constant rate
LEVEL_DOUBT = 2.7  # the same, of free ends against fixed ones: enough to free them (5% level)
LEVEL_EVIDENCE = 10.0  # enough to call fixed ends a poor fit
FINISHED = 0.85  # the share of the change that has to lie on the near side of a free end
YEARS_BEYOND = 3  # years with text that have to lie between the midpoint and such an end
MISFIT_EVIDENCE = 20.0  # as CHANGE_EVIDENCE, of two curves against one
MISFIT_SIZE = 0.05  # of the fitted change
_BACKFITS = 3


@dataclass(frozen=True)
class Fit:
    """`posterior` is None for a flat series, and where Stan's chains did not converge."""

    series: Series
    verdict: Verdict
    form: Form
    weights: Floats
    evidence: float
    alpha: float
    persistence: float
    posterior: Curves | None = None
    convergence: Convergence | None = None

    @property
    def constant_rate(self) -> float:
        return float(self.series.counts.sum() / self.series.sizes.sum())


def fit_curve(series: Series, ends: Ends = "auto", *, bursty: bool = True) -> Fit:
    """Fit with the exact engine. Without `bursty`, tokens count as independent, as in the paper."""
    weights = np.ones(len(series))
    total = series.counts.sum()
    if total == 0 or (series.share and total == series.sizes.sum()):
        return Fit(series, "flat", Form(2), weights, 0.0, 0.0, 1.0)
    free = best_curve(series, Form(2))
    bursts = Bursts.around(series, free.rates(series.years))
    if bursty:
        free = best_curve(series.weighted(1 / bursts.dispersion), Form(2))
        bursts = Bursts.around(series, free.rates(series.years))
        weights = bursts.weights
    rates, weighted = free.rates(series.years), series.weighted(weights)
    evidence = _evidence_of_change(series, rates, bursts if bursty else None)
    form, suits = _form(weighted, free, ends, LEVEL_DOUBT if bursty else LEVEL_EVIDENCE)
    poor = _misfits(series, rates, bursts)
    measures = (
        form,
        weights,
        evidence,
        *((bursts.alpha, bursts.persistence) if bursty else (0, 1)),
    )
    if evidence < CHANGE_EVIDENCE and not poor:
        return Fit(series, "flat", *measures)
    posterior = exact_posterior(weighted, form)
    verdict = "poor fit" if poor or not suits else _course(series, posterior, form)
    return Fit(series, verdict, *measures, posterior)


def _evidence_of_change(series: Series, rates: Floats, bursts: Bursts | None) -> float:
    """Twice the log likelihood ratio of the curve against a constant rate."""
    constant = np.full(len(series), series.counts.sum() / series.sizes.sum())
    if bursts is None:
        return max(2 * float(series.log_likelihood(rates) - series.log_likelihood(constant)), 0)
    steadied = series.weighted(1 / Bursts.around(series, constant).dispersion)
    constant[:] = steadied.counts.sum() / steadied.sizes.sum()
    return bursts.evidence_over(best_alpha(series, constant)[1], CURVE_PARAMETERS)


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


def _misfits(series: Series, rates: Floats, bursts: Bursts) -> bool:
    """Whether a second change, back or onward, is left over: a product of two curves fits better.

    This always allows for bursts, or no series with large counts would ever fit.
    """
    if len(series) < 3 * CURVE_PARAMETERS:
        return False
    weighted = series.weighted(1 / bursts.dispersion)

    def factor_beside(other: Floats) -> Floats:
        rest = Series(series.years, weighted.counts, weighted.sizes * other)
        return best_curve(rest, Form(2)).rates(series.years)

    first = rates
    for _ in range(_BACKFITS):
        second = factor_beside(first)
        first = factor_beside(second)
    product = first * second
    gain = Bursts.around(series, product).evidence_over(
        bursts.log_likelihood, 2 * CURVE_PARAMETERS - 1
    )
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
