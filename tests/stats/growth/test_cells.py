import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from tests.sampling import need_stan
from tests.stats.growth.test_nuts import assert_same_posterior
from workbench.stats.growth import cells as layouts
from workbench.stats.growth.cell_fit import fit_cells
from workbench.stats.growth.cells import CellLayout, Cells
from workbench.stats.growth.fit import fit_curve
from workbench.stats.growth.gradual import gradual_trend
from workbench.stats.growth.nuts import sample_curves
from workbench.stats.inference.confounding import strata_follow_each_other
from workbench.stats.inference.design import Design


@pytest.mark.parametrize("share", [False, True])
def test_with_independent_tokens_the_fit_is_the_maximum_of_the_likelihood(share):
    random = np.random.default_rng(1)
    periods, strata = np.arange(60) // 2, random.integers(3, size=60)
    time = np.linspace(-1, 1, 30)
    counts = random.binomial(500, expit(time[periods] + strata - 2)).astype(float)
    cells = Cells(time, periods, np.arange(60), strata, counts, np.full(60, 500.0), share)

    def deviance(point):
        link = point[0] * time[periods] + point[1:][strata]
        if share:
            return -stats.binom.logpmf(counts, 500, expit(link)).sum()
        return -stats.poisson.logpmf(counts, 500 * np.exp(link)).sum()

    best = optimize.minimize(deviance, np.zeros(4)).x
    fit = fit_cells(cells, time[None], units_vary=False)
    assert fit.slopes[0] == pytest.approx(best[0], abs=1e-4)
    assert np.diff(fit.effects) == pytest.approx(np.diff(best[1:]), abs=1e-4)


def test_with_large_counts_the_trend_is_that_of_a_regression_on_log_rates():
    random, units = np.random.default_rng(1), np.arange(50)
    logs = 0.001 * units + random.normal(0, 0.05, 50)
    cells = Cells(units * 1.0, units, units, 0 * units, 1e6 * np.exp(logs), np.full(50, 1e9))
    trend, expected = gradual_trend(cells), stats.linregress(units, logs)
    assert trend.slope == pytest.approx(expected.slope, abs=0.1 * expected.stderr)
    width = 2 * stats.t.ppf(0.975, 48) * expected.stderr
    assert np.ptp(trend.interval) == pytest.approx(width, rel=0.1)


def newspapers(random, rates):
    """Eight units, each with its own habit, that all last through 100 years."""
    periods, units = np.divmod(np.arange(800), 8)
    means = 1e5 * rates[periods] * random.lognormal(0, 0.4, 8)[units]
    counts = random.poisson(means).astype(float)
    return Cells(np.arange(100.0), periods, units, 0 * units, counts, np.full(800, 1e5))


def test_units_that_last_throughout_blur_the_level_but_not_the_midpoint():
    rates = 1e-4 * (1 + expit(0.2 * (np.arange(100) - 50)))
    fit = fit_curve(newspapers(np.random.default_rng(1), rates))
    assert fit.verdict == "rise"
    assert fit.posterior.midpoint.mean() == pytest.approx(50, abs=3)
    assert fit.posterior.midpoint.std() < 2
    assert np.log(fit.posterior.late).std() == pytest.approx(0.4 / 8**0.5, rel=0.5)


def test_the_engines_agree_with_units():
    need_stan("stanli")
    rates = 1e-4 * (1 + expit(0.2 * (np.arange(100) - 50)))
    exact = fit_curve(newspapers(np.random.default_rng(1), rates))
    assert_same_posterior(exact, sample_curves("stanli", [exact], 1)[0])


def test_many_units_are_merged_but_never_split():
    random = np.random.default_rng(1)
    units, strata = random.integers(5_000, size=50_000), random.integers(3, size=50_000)
    periods = random.integers(-1, 30, size=50_000)
    layout = CellLayout.of(np.arange(30.0), periods, Design(units, strata, np.arange(50_000)))
    assert len(layout) <= layouts.MOST_CELLS
    dated = periods >= 0
    cell = layout.of_document[dated]
    assert (layout.periods[cell] == periods[dated]).all()
    assert (layout.strata[cell] == strata[dated]).all()
    assert len(set(zip(units[dated], layout.units[cell], strict=True))) == len(set(units[dated]))
    assert layout.total(np.ones(50_000)).sum() == dated.sum()


@pytest.mark.parametrize(
    ("strata", "expected"), [("aabb", True), ("abab", False), ("aaaa", False), ("abac", True)]
)
def test_strata_that_follow_each_other(strata, expected):
    assert strata_follow_each_other(np.array(list(strata)), np.arange(4)) == expected
