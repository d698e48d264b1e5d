import numpy as np
import pytest

from tests.sampling import need_stan
from tests.series import logistic, simulate, simulate_share
from workbench.stats.growth.fit import fit_curve
from workbench.stats.growth.lag import pooled_lags
from workbench.stats.growth.nuts import sample_curves


def assert_same_posterior(exact, sampled):
    assert sampled.convergence.rhat < 1.01
    for name, draws in vars(exact.posterior).items():
        others = getattr(sampled.posterior, name)
        # The exact engine gives a level that lies at 0 a slightly longer tail.
        apart = 0.2 if draws.mean() < 1.5 * draws.std() else 0.1
        assert abs(others.mean() - draws.mean()) <= apart * draws.std(), name
        assert others.std() == pytest.approx(draws.std(), rel=0.2), name


def test_the_engines_agree_for_20_seeds():
    """Each series of a call has a seed of its own."""
    need_stan("stanli")
    rng = np.random.default_rng(1)
    rates = [logistic(rng.uniform(1860, 1940), 0.1, 5e-5) for _ in range(20)]
    fits = [
        fit_curve(simulate(rng, r, "bursts" if n % 2 else "poisson")) for n, r in enumerate(rates)
    ]
    for exact, sampled in zip(fits, sample_curves("stanli", fits, 1), strict=True):
        assert_same_posterior(exact, sampled)


def every_form():
    """Each branch of curve.stan, with each prior that it can have."""
    rng = np.random.default_rng(2)
    return [
        fit_curve(simulate(rng, logistic(1900, -0.1, 5e-5)), "zero"),
        fit_curve(simulate(rng, logistic(1900, 0.1, 8e-5, 2e-5)), "free"),
        fit_curve(simulate(rng, logistic(1900, 0.1, 5e-5)), "free"),
        fit_curve(simulate_share(rng, logistic(1900, 0.08, 0.2, 0.9)), "free"),
        fit_curve(simulate_share(rng, logistic(1900, 0.08, 0.7)), "zero"),
        fit_curve(simulate_share(rng, logistic(1900, -0.05, 1)), "complete"),
        fit_curve(simulate(rng, logistic(1900, 0.1, 5e-5), "bursts"), "zero"),
        fit_curve(simulate(rng, logistic(1900, 0.1, 8e-5, 2e-5)), "free", bursty=False),
        fit_curve(simulate_share(rng, logistic(1900, 0.08, 0.2, 0.9)), "free", bursty=False),
        fit_curve(simulate_share(rng, logistic(1900, -0.08, 0.7)), "zero"),
        fit_curve(simulate_share(rng, logistic(1900, 0.05, 1)), "complete"),
        fit_curve(simulate_share(rng, logistic(2050, 0.015, 1)), "complete"),
    ]


def test_stanli_agrees_with_the_exact_engine_on_every_form():
    need_stan("stanli")
    fits = every_form()
    for exact, sampled in zip(fits, sample_curves("stanli", fits, 1), strict=True):
        assert_same_posterior(exact, sampled)


def assert_within_a_tenth_of_an_sd(ours, peers):
    assert (np.abs(ours.mean(axis=-1) - peers.mean(axis=-1)) <= 0.1 * peers.std(axis=-1)).all()
    assert ours.std(axis=-1) == pytest.approx(peers.std(axis=-1), rel=0.15)


def test_stanli_agrees_with_pystan_on_every_form_of_the_curve():
    need_stan("stanli")
    need_stan("stan")
    fits = every_form()
    both = [sample_curves(engine, fits, 1, 2000) for engine in ("stanli", "stan")]
    for ours, peers in zip(*both, strict=True):
        for name, draws in vars(peers.posterior).items():
            assert_within_a_tenth_of_an_sd(getattr(ours.posterior, name), draws)


def planted(lag, seed, verbs=14):
    """Verbs with bursts, whose passives are a third as common, and whose lags vary by 3 years."""
    rng, pairs = np.random.default_rng(seed), []
    for own in lag + 3 * np.linspace(-1.6, 1.6, verbs):
        midpoint, slope, late = rng.uniform([1860, 0.08, -5.5], [1960, 0.3, -4.5])
        rates = logistic(midpoint, slope, 10**late), logistic(midpoint + own, slope, 10**late / 3)
        pairs.append(tuple(fit_curve(simulate(rng, each, "bursts"), "zero") for each in rates))
    return pairs


@pytest.mark.parametrize("lag", [8, 0])
def test_the_hierarchical_model_recovers_a_planted_lag(lag):
    need_stan("stanli")
    pooled = pooled_lags("stanli", planted(lag, 1), 1)
    low, high = np.quantile(pooled.mean, [0.005, 0.995])
    assert pooled.convergence.reached
    assert low < lag < high
    assert not low < 8 - lag < high


def test_stanli_agrees_with_pystan_on_the_hierarchical_model():
    need_stan("stanli")
    need_stan("stan")
    pairs = planted(8, 1, verbs=8)
    ours, peers = (pooled_lags(engine, pairs, 1, 2000) for engine in ("stanli", "stan"))
    for name in ("mean", "spread", "lags"):
        assert_within_a_tenth_of_an_sd(getattr(ours, name), getattr(peers, name))
