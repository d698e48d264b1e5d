"""The constant rate test (Kroch 1989): does a change advance at one rate in all its contexts?

    log odds = level[context] + slope[context] * year + effect of the stratum

is compared with the model that has one slope. As in the gradual trend, the hits of one unit in one
context get the weight 1 / (1 + alpha V), and a variance is never below that of independent hits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints
from workbench.stats.growth.cells import Cells
from workbench.stats.growth.gradual import FEWEST_UNITS_WITH_HITS, blocks_of_periods
from workbench.stats.inference.design import numbered
from workbench.stats.regression import LogisticFit, independent_columns, logistic, probability

FEWEST_DATES = 3
ENOUGH_UNITS = 15  # effective units, from which on their own scatter gives the variance
WIDER_SCATTER_LEVEL = 0.05  # of the test that units, or blocks of time, vary more than was assumed
_LASTING_Z = 2.0
_MOST_STRATA = 60
_RIDGE = 1e-4  # keeps the effect of a stratum with only one outcome finite


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float
    p_value: float  # of the test that it is 0


@dataclass(frozen=True)
class ConstantRate:
    """Slopes are in log odds a year. The lists have an entry for each context."""

    statistic: float  # F
    degrees_of_freedom: tuple[int, float]
    p_value: float
    common_slope: Estimate
    slopes: list[Estimate]
    differences: dict[tuple[int, int], Estimate]  # the second context's slope less the first's
    # With the common slope: the year in which the share is a half, and how much later that is than
    # in the first context.
    midpoints: list[Estimate]
    offsets: list[Estimate]
    centre: float  # the year to which the levels refer
    common_levels: Floats
    own_levels: Floats
    alpha: float


def has_slope(cells: Cells) -> bool:
    """Whether a context has enough dates and units, and its outcomes overlap in time."""
    cells = cells.with_text()
    if len(cells.years) < FEWEST_DATES or cells.units_with_hits < FEWEST_UNITS_WITH_HITS:
        return False
    series = cells.series
    some, not_all = series.years[series.counts > 0], series.years[series.counts < series.sizes]
    return bool(some.min() < not_all.max() and not_all.min() < some.max())


@dataclass(frozen=True)
class _Data:
    """The cells of all contexts."""

    dates: Floats
    contexts: Ints
    units: Ints
    counts: Floats
    sizes: Floats

    @cached_property
    def groups(self) -> Ints:
        return numbered(self.units, self.contexts)

    @cached_property
    def periods(self) -> Ints:
        return np.unique(self.dates, return_inverse=True)[1]


@dataclass(frozen=True)
class _Regression:
    data: _Data
    design: Floats
    weights: Floats

    @cached_property
    def fit(self) -> LogisticFit:
        counts, sizes = self.weights * self.data.counts, self.weights * self.data.sizes
        return logistic(self.design, counts, ridge=_RIDGE, trials=sizes)

    @cached_property
    def shares(self) -> Floats:
        return probability(self.design, self.fit.coefficients)

    @cached_property
    def variances(self) -> Floats:
        return self.data.sizes * self.shares * (1 - self.shares)

    @cached_property
    def residuals(self) -> Floats:
        return self.data.counts - self.data.sizes * self.shares

    @cached_property
    def leverages(self) -> Floats:
        reach = (self.design @ self.fit.covariance * self.design).sum(axis=1)
        leverages: Floats = self.weights * self.variances * reach
        return leverages

    @property
    def freedom(self) -> int:
        return int(self.data.groups.max() + 1 - self.design.shape[1])

    def reweighted(self) -> tuple["_Regression", float]:
        """With the alpha at which Pearson's chi-square equals its degrees of freedom, and alpha."""
        groups = self.data.groups
        variance = np.bincount(groups, self.variances).clip(1e-12)
        shared = variance * (1 - 1 / np.bincount(groups, self.data.sizes)).clip(0)
        squares = np.bincount(groups, self.residuals) ** 2 / variance
        low, high = 0.0, 50.0
        for _ in range(30):
            middle = (low + high) / 2
            is_too_low = (squares / (1 + middle * shared)).sum() > self.freedom
            low, high = (middle, high) if is_too_low else (low, middle)
        return _Regression(self.data, self.design, 1 / (1 + low * shared[groups])), low

    @cached_property
    def bursts_last(self) -> bool:
        """Whether a context's residuals in one period go with those in the next."""
        steps = numbered(self.data.contexts, self.data.periods)
        residuals = np.bincount(steps, self.weights * self.residuals)
        products = residuals[1:] * residuals[:-1]
        return bool(products.sum() > _LASTING_Z * np.sqrt((products**2).sum()))

    def _sandwich(self, contrasts: Floats, clusters: Ints) -> tuple[Floats, float]:
        """The contrasts' covariance between clusters (CR2), and the effective number of these."""
        pull = self.design @ self.fit.covariance @ contrasts.T
        parts = numbered(clusters, self.data.contexts)
        kept = (1 - np.bincount(parts, self.leverages)[parts]).clip(0.1)
        scores = pull * (self.weights * self.residuals / np.sqrt(kept))[:, None]
        shifts = np.array([np.bincount(clusters, column) for column in scores.T])
        shares = np.bincount(clusters, self.weights * self.variances * (pull**2).sum(axis=1))
        return shifts @ shifts.T, max(float(shares.sum() ** 2 / (shares**2).sum()) - 1, 1)

    def covariance(self, contrasts: Floats, *, cautious: bool = False) -> tuple[Floats, float]:
        """The covariance of some contrasts of the coefficients, and the degrees of freedom of F.

        Many units give it by their own scatter. Otherwise it is the model's. It is widened if units
        or blocks of time vary significantly more than that. If `cautious`, or for blocks where
        bursts are seen to last, it is widened if they vary more at all.
        """
        from scipy.special import chdtri

        count = len(contrasts)
        covariance, freedom = contrasts @ self.fit.covariance @ contrasts.T, float(self.freedom)
        periods = self.data.periods
        information = np.bincount(periods, self.weights * self.variances).astype(float)
        blocks = blocks_of_periods(information)[periods]
        by_units, units = self._sandwich(contrasts, self.data.units)
        candidates = [
            (by_units, units, cautious),
            (*self._sandwich(contrasts, blocks), cautious or self.bursts_last),
        ]
        if units >= ENOUGH_UNITS + 2 * count:
            pull = self.design @ self.fit.covariance @ contrasts.T
            independent = (pull.T * self.weights**2 * self.variances) @ pull
            floor = max(1 / _mean_ratio(by_units, independent), 1)
            freedom = units - count + 1  # Hotelling's T squared
            covariance, candidates = by_units * floor * units / freedom, candidates[1:]
        for scatter, clusters, always in candidates:
            ratio, own_freedom = _mean_ratio(scatter, covariance), count * clusters
            by_chance = chdtri(own_freedom, WIDER_SCATTER_LEVEL) / own_freedom
            if ratio > (1 if always else by_chance):
                covariance, freedom = ratio * covariance, min(freedom, own_freedom)
        return covariance, freedom

    def estimate(self, value: float, gradient: Floats, *, cautious: bool = False) -> Estimate:
        """A function of the coefficients, by the delta method."""
        if not gradient.any():
            return Estimate(value, np.nan, np.nan, np.nan)
        found = LogisticFit(
            np.array([value]), *self.covariance(gradient[None], cautious=cautious), converged=True
        )
        low, high = found.intervals()
        return Estimate(value, float(low[0]), float(high[0]), float(found.p_values()[0]))

    def linear(self, contrast: Floats, *, cautious: bool = False) -> Estimate:
        return self.estimate(float(contrast @ self.fit.coefficients), contrast, cautious=cautious)


def _mean_ratio(covariance: Floats, assumed: Floats) -> float:
    return max(float(np.trace(np.linalg.pinv(assumed) @ covariance)) / len(assumed), 1e-12)


def constant_rate(contexts: Sequence[Cells], *, units_vary: bool = True) -> ConstantRate | None:
    """Each context must have a slope, and all must number their units and strata alike.

    None if the data are too few for a test, or if the strata leave no change in time to see.
    """
    from scipy.special import fdtrc

    count = len(contexts)

    def joined(values: Callable[[Cells], NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate([values(cells)[cells.sizes > 0] for cells in contexts])

    data = _Data(
        joined(lambda cells: cells.years[cells.periods]),
        np.repeat(np.arange(count), [np.count_nonzero(cells.sizes) for cells in contexts]),
        numbered(joined(lambda cells: cells.units)),
        joined(lambda cells: cells.counts),
        joined(lambda cells: cells.sizes),
    )
    centre = float(np.average(data.dates, weights=data.sizes))
    levels, time = np.eye(count)[data.contexts], (data.dates - centre)[:, None]
    strata = _strata(joined(lambda cells: cells.strata), data.sizes, levels)
    own = _Regression(data, np.hstack([levels, levels * time, strata]), np.ones(len(time)))
    if own.freedom < 2 or not independent_columns(own.design).all():
        return None
    alpha = 0.0
    for _ in range(3 if units_vary else 0):
        own, alpha = own.reweighted()
    common = _Regression(data, np.hstack([levels, time, strata]), own.weights)
    if not units_vary:
        own, common = (_Independent(data, each.design, each.weights) for each in (own, common))

    slopes = np.eye(own.design.shape[1])[count : 2 * count]
    contrasts = slopes[1:] - slopes[0]
    gaps = contrasts @ own.fit.coefficients
    covariance, freedom = own.covariance(contrasts)
    statistic = float(gaps @ np.linalg.pinv(covariance, hermitian=True) @ gaps) / (count - 1)
    picks, coefficients = np.eye(common.design.shape[1]), common.fit.coefficients
    slope = float(coefficients[count]) or 1e-300

    def years_until(level: Floats, start: float) -> Estimate:
        """When the common slope has made up for a level."""
        years = -float(level @ coefficients) / slope
        gradient = -(level + years * picks[count]) / slope
        return common.estimate(start + years, gradient, cautious=True)

    return ConstantRate(
        statistic,
        (count - 1, freedom),
        float(fdtrc(count - 1, freedom, statistic)),
        common.linear(picks[count], cautious=True),
        [own.linear(each) for each in slopes],
        {(a, b): own.linear(slopes[b] - slopes[a]) for a, b in combinations(range(count), 2)},
        [years_until(level, centre) for level in picks[:count]],
        [years_until(level - picks[0], 0) for level in picks[:count]],
        centre,
        coefficients[:count],
        own.fit.coefficients[:count],
        alpha,
    )


class _Independent(_Regression):
    """Takes all hits to be independent, as Kroch does."""

    def covariance(self, contrasts: Floats, *, cautious: bool = False) -> tuple[Floats, float]:
        return contrasts @ self.fit.covariance @ contrasts.T, float(self.data.sizes.sum())


def _strata(strata: Ints, sizes: Floats, levels: Floats) -> Floats:
    """A column for each of the largest strata, centred so that the levels are at the overall mix.

    Those that the contexts already tell apart are left out.
    """
    totals = np.bincount(strata, sizes)
    largest = np.argsort(-totals, kind="stable")[:_MOST_STRATA]
    columns = (strata[:, None] == largest) - totals[largest] / totals.sum()
    kept: Floats = columns[:, independent_columns(np.hstack([levels, columns]))[levels.shape[1] :]]
    return kept
