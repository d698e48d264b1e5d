"""The exact engine against sums over a plain, fine grid of all parameters."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, xlogy

from tests.series import YEARS, logistic, simulate
from workbench.stats.growth.grid import exact_posterior
from workbench.stats.growth.model import Form, Series

FEW_YEARS = np.arange(1900.0, 2000.0, 5)


def brute_force(series, midpoints, slopes, earlies, lates):
    """Mean and SD of each parameter. The grids are even, so only the slope's prior counts."""
    axes = np.meshgrid(midpoints, slopes, earlies, lates, indexing="ij", sparse=True)
    midpoint, slope, early, late = axes
    height = -0.1 * slope
    for year, count, size in zip(series.years, series.counts, series.sizes, strict=True):
        rate = early + (late - early) * expit(slope * (year - midpoint))
        if series.share:
            height = height + count * np.log(rate) + (size - count) * np.log1p(-rate)
        else:
            height = height + xlogy(count, rate) - size * rate
    mass = np.exp(height - height.max())
    mass /= mass.sum()
    means = [(mass * axis).sum() for axis in axes]
    return [(m, np.sqrt((mass * (a - m) ** 2).sum())) for m, a in zip(means, axes, strict=True)]


def cells(low, high, count):
    return low + (high - low) * (np.arange(count) + 0.5) / count


@pytest.mark.parametrize(
    ("share", "free_levels", "early", "late"),
    [
        (False, 1, 0, 0.4),
        (False, 2, 0.1, 0.4),
        (False, 2, 0, 0.4),
        (False, 2, 0.5, 0.1),
        (True, 0, 0, 1),
        (True, 1, 0, 0.7),
        (True, 2, 0.2, 0.8),
        (True, 2, 0, 1),
    ],
)
def test_the_posterior_is_that_of_a_brute_force_sum(share, free_levels, early, late):
    rng, sizes = np.random.default_rng(2), np.full(20, 1000.0)
    rates = logistic(1950, 0.15, late, early, FEW_YEARS)
    counts = rng.binomial(1000, rates) if share else rng.poisson(sizes * rates)
    series = Series(FEW_YEARS, counts.astype(float), sizes, share)

    def around(level):
        reach = 0.004 if level in (0, 1) else 0.05
        return cells(max(level - reach, 0), min(level + reach, 1), 20)

    expected = brute_force(
        series,
        cells(1942, 1958, 48),
        cells(0.08, 0.26, 90),
        around(early) if free_levels == 2 else [0],
        around(late) if free_levels else [1],
    )
    found = exact_posterior(series, Form(free_levels))
    for draws, (mean, deviation) in zip(vars(found).values(), expected, strict=True):
        # Laplace's method gives a level that lies at its bound a slightly longer tail.
        apart = 0.15 if min(abs(mean), abs(1 - mean)) < 1.5 * deviation else 0.06
        assert draws.mean() == pytest.approx(mean, abs=apart * deviation + 1e-9)
        assert draws.std() == pytest.approx(deviation, rel=0.15, abs=1e-9)


def test_a_few_hits_give_a_funnel_that_is_integrated_too():
    counts = np.zeros(20)
    counts[[9, 13, 14, 16, 17, 19]] = 1
    series = Series(FEW_YEARS, counts, np.ones(20))
    expected = brute_force(series, cells(1900, 1995, 190), cells(0, 80, 800), [0], cells(0, 4, 30))
    found = exact_posterior(series, Form(1))
    for draws, (mean, deviation) in zip(vars(found).values(), expected, strict=True):
        assert draws.mean() == pytest.approx(mean, abs=0.1 * deviation)


@pytest.mark.parametrize("midpoint", [1900, 1995])
def test_a_needle_thin_posterior_is_found(midpoint):
    """With a billion hits the posterior is normal, and its SD follows from the information."""
    truth, sizes = np.array([midpoint, 0.05, 0.01]), np.full(len(YEARS), 1e9)
    rates = logistic(*truth)
    steps = np.diag(truth * 1e-7)
    slopes = np.array([(logistic(*(truth + step)) - rates) / step.sum() for step in steps])
    deviation = np.sqrt(np.linalg.inv(slopes * sizes / rates @ slopes.T)[0, 0])
    found = exact_posterior(Series(YEARS, sizes * rates, sizes), Form(1)).midpoint
    expected = stats.norm.ppf([0.025, 0.5, 0.975], midpoint, deviation)
    assert np.quantile(found, [0.025, 0.5, 0.975]) == pytest.approx(expected, abs=0.1 * deviation)


def test_a_fall_is_a_rise_mirrored_in_time():
    series = simulate(np.random.default_rng(1), logistic(1880, 0.1, 2e-5))
    backwards = Series(YEARS, series.counts[::-1], series.sizes[::-1])
    rise, fall = exact_posterior(series, Form(1)), exact_posterior(backwards, Form(1, True))
    assert fall.midpoint == pytest.approx(YEARS[0] + YEARS[-1] - rise.midpoint)
    assert fall.early == pytest.approx(rise.late)
    assert not fall.late.any()
