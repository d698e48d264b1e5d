import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from tests.series import NOISES, SIZES, YEARS, logistic, random_rise, simulate, simulate_share
from workbench.stats.growth.bursts import Bursts, bursty_log_likelihood
from workbench.stats.growth.fit import fit_curve
from workbench.stats.growth.model import Form, Series
from workbench.stats.growth.point import best_curve


def coverage(noise, count, early_share=0, **options):
    """A series that gets no interval counts as a miss."""
    rng, covered = np.random.default_rng(6), 0
    for _ in range(count):
        midpoint, rates = random_rise(rng)
        rates += early_share * (rates.max() - rates)
        if curves := fit_curve(simulate(rng, rates, noise), **options).posterior:
            low, high = np.quantile(curves.midpoint, [0.025, 0.975])
            covered += low <= midpoint <= high
    return covered / count


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_the_midpoint(noise):
    assert coverage(noise, 200) >= 0.88


def test_intervals_cover_the_midpoint_between_free_ends():
    assert coverage("lasting bursts", 100, early_share=0.2) >= 0.85


def test_the_papers_intervals_do_not_survive_bursts():
    assert coverage("lasting bursts", 40, bursty=False) < 0.7


@pytest.mark.parametrize("noise", NOISES)
def test_constant_series_show_no_change(noise):
    rng = np.random.default_rng(7)
    fits = [fit_curve(simulate(rng, 10 ** rng.uniform(-7, -4), noise)) for _ in range(150)]
    assert np.mean([fit.changed for fit in fits]) <= 0.04


@pytest.mark.parametrize(
    ("rates", "ends", "verdict", "free_levels"),
    [
        (logistic(1900, 0.1, 5e-5), "auto", "rise", 1),
        (logistic(1900, -0.1, 5e-5), "auto", "fall", 2),
        (logistic(1900, -0.1, 5e-5), "zero", "fall", 1),
        (logistic(1900, 0.1, 5e-5), "free", "rise", 2),
        (logistic(1900, 0.2, 6e-5, 2e-5), "auto", "rise", 2),
        (logistic(1900, 0.2, 2e-5, 6e-5), "auto", "fall", 2),
        (logistic(1900, 0.2, 6e-5, 2e-5), "zero", "poor fit", 1),
        (logistic(2000, 0.06, 5e-5), "auto", "unfinished", 1),
        (logistic(1990, -0.05, 5e-5), "auto", "unfinished", 2),
        (5e-5 * np.exp(-(((YEARS - 1900) / 30) ** 2)), "auto", "poor fit", 2),
        (6e-5 - 5e-5 * np.exp(-(((YEARS - 1900) / 30) ** 2)), "free", "poor fit", 2),
        (logistic(1850, 0.4, 3e-5) + logistic(1950, 0.4, 3e-5), "zero", "poor fit", 1),
    ],
)
def test_verdicts(rates, ends, verdict, free_levels):
    fit = fit_curve(simulate(np.random.default_rng(3), rates), ends)
    assert (fit.verdict, fit.form.free_levels) == (verdict, free_levels)


@pytest.mark.parametrize(
    ("midpoint", "slope", "tolerance"),
    [(1910, 0.05, 0.002), (2050, 0.015, 0.005), (1760, 0.02, 0.005), (2080, -0.015, 0.005)],
)
def test_a_complete_share_is_logistic_regression(midpoint, slope, tolerance):
    """Also where the share reaches one half before the data begin, or after they end."""
    series = simulate_share(np.random.default_rng(4), logistic(midpoint, slope, 1))

    def deviance(point):
        return -stats.binom.logpmf(series.counts, series.sizes, logistic(*point, 1)).sum()

    best = optimize.minimize(deviance, [midpoint - 10, 0.8 * slope], method="Nelder-Mead").x
    fit = fit_curve(series, "complete", bursty=False)
    found = [fit.posterior.midpoint.mean(), fit.posterior.slope.mean()]
    assert found == pytest.approx(np.abs(best), rel=tolerance)
    assert fit.verdict != "poor fit"


def test_a_share_that_stops_short_is_not_complete():
    partial = simulate_share(np.random.default_rng(4), logistic(1910, 0.1, 0.7))
    assert fit_curve(partial, "complete").verdict == "poor fit"


def test_the_best_curve_through_exact_data_is_the_true_one():
    series = Series(YEARS, SIZES * logistic(1931, 0.13, 2e-3, 5e-4), SIZES)
    found = [float(value) for value in vars(best_curve(series, Form(2))).values()]
    assert found == pytest.approx([1931, 0.13, 5e-4, 2e-3], rel=1e-3)


def test_bursty_likelihoods_are_scipys_but_for_a_constant():
    rng, alphas = np.random.default_rng(5), np.array([0.01, 0.3, 2])
    series, rates = simulate(rng, 1e-5, "bursts"), np.full(len(YEARS), 1e-5)
    expected = [
        stats.nbinom.logpmf(series.counts, 1 / a, 1 / (1 + a * SIZES * rates)).sum() for a in alphas
    ]
    assert np.diff(bursty_log_likelihood(series, rates, alphas)) == pytest.approx(np.diff(expected))
    shares = np.full(len(YEARS), 0.2)
    series = simulate_share(rng, shares, "bursts")
    expected = [stats.betabinom.logpmf(series.counts, 60, 1.25 / a, 5 / a).sum() for a in alphas]
    assert np.diff(bursty_log_likelihood(series, shares, alphas)) == pytest.approx(
        np.diff(expected)
    )


def test_bursts_are_measured():
    rng, years = np.random.default_rng(6), np.arange(4000.0)
    counts = rng.poisson(1000 * rng.gamma(4, 1 / 4, 1000).repeat(4)).astype(float)
    bursts = Bursts.around(Series(years, counts, np.full(4000, 1e6)), np.full(4000, 1e-3))
    assert bursts.alpha == pytest.approx(1 / 4, rel=0.2)
    assert bursts.persistence == pytest.approx(1 + 2 * (3 / 4 + 2 / 4 + 1 / 4), rel=0.1)
    assert bursts.weights == pytest.approx(1 / (1 + bursts.alpha * 1000) / bursts.persistence)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0, 0, 1, 2, 50, 10**6]), st.sampled_from([0, 1, 30, 10**9])),
        min_size=5,
        max_size=30,
    ),
    st.sampled_from(["auto", "zero", "free", "complete"]),
    st.booleans(),
    st.booleans(),
)
def test_any_series_gives_finite_numbers(rows, ends, share, bursty):
    counts, rest = np.array(rows, dtype=float).T
    years = 1900 + np.arange(len(rows)) ** 1.5
    series = Series(years, counts, (counts + rest).clip(1), share or ends == "complete")
    fit = fit_curve(series, ends, bursty=bursty)
    assert np.isfinite([fit.evidence, fit.alpha, fit.persistence]).all()
    if fit.posterior:
        assert np.isfinite(list(vars(fit.posterior).values())).all()
        margin = 10 * (years[-1] - years[0]) if ends == "complete" else 0
        assert years[0] - margin <= fit.posterior.midpoint.min()
        assert fit.posterior.midpoint.max() <= years[-1] + margin
