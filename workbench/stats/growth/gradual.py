"""The gradual trend of a series: a straight line in the log rate, or log odds, over time."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.stats.growth.cell_fit import CellFit, fit_cells
from workbench.stats.growth.cells import Cells
from workbench.stats.inference.design import numbered

FEWEST_UNITS_WITH_HITS = 3
BLOCKS = 12  # stretches of time, long enough to be nearly independent although bursts last
LASTING_BURSTS_LEVEL = 0.02  # of the test that blocks vary more than their units explain


@dataclass(frozen=True)
class Trend:
    """The change in the log rate, or log odds, in one year."""

    slope: float
    interval: tuple[float, float]  # 95%
    p_value: float
    rates: Floats  # for each period, at a constant mix of the strata


@dataclass(frozen=True)
class _Estimate:
    slope: float
    standard_error: float
    degrees_of_freedom: float

    @property
    def t(self) -> float:
        return self.slope / self.standard_error


def gradual_trend(cells: Cells, *, units_vary: bool = True) -> Trend | None:
    """The trend at a constant mix of the held fields. None if the data cannot give one.

    The interval is Wald's. The p value is that of the mean of Wald's t and the score test's t.
    Where one unit at an end of the span has a very high rate, the first is too large and the
    second too small.
    """
    from scipy.special import stdtr, stdtrit

    if cells.units_with_hits < FEWEST_UNITS_WITH_HITS:
        return None
    span = float(cells.years[-1] - cells.years[0])
    time = (cells.years - cells.years.mean()) / span
    fit = fit_cells(cells, time[None], units_vary=units_vary)
    remainder = _slope_of_residuals(fit, time, units_vary)
    if remainder is None:
        return None
    wald = replace(remainder, slope=float(fit.slopes[0]))
    score = _slope_of_residuals(fit_cells(cells, units_vary=units_vary), time, units_vary) or wald
    margin = float(stdtrit(wald.degrees_of_freedom, 0.975)) * wald.standard_error
    interval = (wald.slope - margin) / span, (wald.slope + margin) / span
    statistic = (wald.t + score.t) / 2
    freedom = (wald.degrees_of_freedom + score.degrees_of_freedom) / 2
    p_value = 2 * float(stdtr(freedom, -abs(statistic)))
    return Trend(wald.slope / span, interval, p_value, fit.at_constant_mix(fit.course))


def _slope_of_residuals(fit: CellFit, time: Floats, units_vary: bool) -> _Estimate | None:
    """Regress a fit's residuals on time, which has a value for each period.

    The variance is found between units. If blocks of time vary significantly more than that,
    bursts last longer than a unit does, and the variance is found between the blocks. Where the
    units are only the periods, the larger of the two variances is always taken.
    """
    from scipy.special import chdtri

    cells = fit.cells
    contrast = fit.within_strata(time)
    total = float((fit.information * contrast**2).sum())
    if total < 1e-6 * fit.information.sum():  # a held field fixes the date
        return None
    slope = float((fit.residuals * contrast).sum()) / total
    residuals = fit.residuals - slope * fit.information * contrast
    # No estimate may be below the variance of independent tokens.
    variance, freedom = float((fit.weights * fit.information * contrast**2).sum()), np.inf
    if units_vary:
        by_units, freedom = _score_variance(fit, residuals, contrast, cells.units)
        if freedom < 1:
            return None
        variance = max(variance, by_units)
        blocks = blocks_of_periods(cells.by_period(fit.information))[cells.periods]
        by_blocks, block_freedom = _score_variance(fit, residuals, contrast, blocks)
        if 1 <= block_freedom < freedom:
            by_chance = chdtri(block_freedom, LASTING_BURSTS_LEVEL) / block_freedom
            if by_blocks > (by_chance if cells.has_units else 1) * variance:
                variance, freedom = by_blocks, block_freedom
    return _Estimate(slope, variance**0.5 / total, freedom)


def blocks_of_periods(information: Floats) -> Ints:
    """Cut the periods into up to BLOCKS runs that have about equal shares of the information."""
    middles = (information.cumsum() - information / 2) / information.sum()
    return np.unique((middles * BLOCKS).astype(int).clip(0, BLOCKS - 1), return_inverse=True)[1]


def _score_variance(
    fit: CellFit, residuals: Floats, contrast: Floats, groups: Ints
) -> tuple[float, float]:
    """The variance of sum(contrast x residual) between groups of cells, and its degrees of freedom.

    It is the larger of two estimates. The sandwich (CR2) needs no model of the variance, but is
    itself uncertain. The pooled one is that of an ordinary regression on the groups' rates.
    """
    information, strata = fit.information, fit.cells.strata
    of_group = np.bincount(groups, information).clip(1e-300)
    mean_contrast = np.bincount(groups, information * contrast) / of_group
    spread = np.bincount(groups, information * contrast**2)
    # A group's leverage is the share of its variance that the strata and the slope take up.
    pairs = numbered(groups, strata) if strata.any() else groups
    of_stratum = fit.cells.by_stratum(information).clip(1e-300)
    in_stratum = np.bincount(pairs, information)[pairs] / of_stratum[strata]
    leverage = np.bincount(groups, information * in_stratum) / of_group + spread / spread.sum()
    kept = (1 - leverage).clip(0.1)
    sandwich = float((np.bincount(groups, residuals * contrast) ** 2 / kept).sum())
    scatter = float((np.bincount(groups, residuals) ** 2).sum() / (of_group * kept).sum())
    pooled = scatter * float((of_group * mean_contrast**2).sum())
    # Groups without expected hits, as before a word exists, say nothing about the variance.
    freedom = float(of_group.sum() ** 2 / (of_group**2).sum())
    freedom *= float(np.average(1 - leverage, weights=of_group))
    return max(sandwich, pooled), freedom
