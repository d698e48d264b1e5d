"""How much more the counts vary around a curve than independent tokens would."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats
from workbench.stats.growth.model import Series

CURVE_PARAMETERS = 4
_LAGS = range(1, 5)
_OUTLIER = 4.0  # a larger residual, as of one stray hit, would hide the pattern of all the others
_LOG_ALPHAS = (-16.0, 6.0)


def _proper(series: Series, rates: Floats) -> Floats:
    return rates.clip(1e-9 / series.sizes.max(), 1 - 1e-9 if series.share else np.inf)


def bursty_log_likelihood(series: Series, rates: Floats, alpha: Floats) -> Floats:
    """Negative binomial, or for a share beta-binomial, for each alpha; less the constant terms.

    Alpha is about the variance of a year's log rate, or log odds, around the curve.
    """
    from scipy.special import betaln, gammaln

    rates, alpha, counts = _proper(series, rates), alpha[:, None], series.counts
    if series.share:
        a, b = 1 / (alpha * (1 - rates)), 1 / (alpha * rates)
        terms = betaln(a + counts, b + series.sizes - counts) - betaln(a, b)
    else:
        excess = alpha * rates * series.sizes
        terms = gammaln(counts + 1 / alpha) - gammaln(1 / alpha)
        terms += counts * np.log(excess) - (counts + 1 / alpha) * np.log1p(excess)
    total: Floats = terms.sum(axis=1)
    return total


def best_alpha(series: Series, rates: Floats) -> tuple[float, float]:
    """The most likely alpha, and the log likelihood there."""
    low, high = _LOG_ALPHAS
    for _ in range(3):
        tried = np.linspace(low, high, 9)
        heights = bursty_log_likelihood(series, rates, np.exp(tried))
        best = int(heights.argmax())
        low, high = tried[max(best - 1, 0)], tried[min(best + 1, 8)]
    return float(np.exp(tried[best])), float(heights[best])


@dataclass(frozen=True)
class Bursts:
    """The scatter of a series around fitted rates."""

    alpha: float
    log_likelihood: float
    dispersion: Floats  # each year's variance over the Poisson or binomial one: 1 + alpha mu
    persistence: float  # how many years count as one, since bursts last
    burst_share: float  # of the variance

    @classmethod
    def around(cls, series: Series, rates: Floats) -> Self:
        alpha, log_likelihood = best_alpha(series, rates)
        alpha *= len(series) / (len(series) - CURVE_PARAMETERS)  # the curve took up some of it
        rates = _proper(series, rates)
        unit = rates * (1 - rates) if series.share else rates
        if series.share:
            dispersion = 1 + (series.sizes - 1).clip(0) * alpha * unit / (1 + alpha * unit)
        else:
            dispersion = 1 + alpha * series.sizes * rates
        errors = np.sqrt(series.sizes * unit * dispersion)
        residuals = ((series.counts - series.sizes * rates) / errors).clip(-_OUTLIER, _OUTLIER)
        information = series.sizes * unit / dispersion
        burst_share = float(np.average(1 - 1 / dispersion, weights=information))
        return cls(
            alpha, log_likelihood, dispersion, _persistence(residuals, information), burst_share
        )

    @property
    def weights(self) -> Floats:
        """The weight of each year's log likelihood."""
        return 1 / (self.dispersion * self.persistence)

    def evidence_over(self, log_likelihood: float, parameters: int) -> float:
        """Twice the log likelihood ratio against a simpler fit, which has its own alpha.

        It is discounted for bursts that last, and for the years that the parameters use up.
        Only bursts can be correlated, so in sparse data a high persistence is chance.
        """
        free_share = 1 - parameters / len(self.dispersion)
        persistence = min(self.persistence, 1 + 2 * len(_LAGS) * self.burst_share)
        return max(2 * (self.log_likelihood - log_likelihood) * free_share / persistence, 0)


def _persistence(residuals: Floats, information: Floats) -> float:
    """1 + 2 (sum of the autocorrelations at lags 1 to 4), and at least 1.

    A fitted curve follows the slowest bursts. Each of its parameters lowers each of the 9 terms of
    that sum by about the whole sum / years, which is made good, up to a factor of 2. Years
    count by their information, or the many without hits would dilute the few that decide the fit.
    """
    residuals = residuals * np.sqrt(information)
    years = float(information.sum() ** 2 / (information**2).sum())
    lagged = sum(float((residuals[lag:] * residuals[:-lag]).sum()) for lag in _LAGS)
    seen = 1 + 2 * lagged / max(float((residuals**2).sum()), 1)
    absorbed = (1 + 2 * len(_LAGS)) * CURVE_PARAMETERS / max(years, 1)
    return max(seen / max(1 - absorbed, 0.5), 1)
