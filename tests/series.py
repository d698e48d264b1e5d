"""Simulated counts by year, with a known curve behind them."""

import numpy as np
from scipy.special import expit, logit

from workbench.stats.growth.model import Series

YEARS = np.arange(1801.0, 2004.0)
SIZES = np.geomspace(3e5, 3e6, len(YEARS)).round()  # periods differ tenfold, as in real corpora
NOISES = ("poisson", "bursts", "lasting bursts", "blocks")


def logistic(midpoint, slope, late, early=0.0, years=YEARS):
    return early + (late - early) * expit(slope * (years - midpoint))


def log_bursts(rng, noise, length, spread=0.6):
    """None; a new one each year; AR(1) with a correlation of 0.7; or one every five years."""
    shocks = rng.normal(0, spread, length)
    if noise == "lasting bursts":
        for year in range(1, length):
            shocks[year] = 0.7 * shocks[year - 1] + 0.51**0.5 * shocks[year]
    if noise == "blocks":
        shocks = shocks.repeat(5)[:length]
    return shocks * (noise != "poisson")


def simulate(rng, rates, noise="poisson", sizes=SIZES, years=YEARS):
    factors = np.exp(log_bursts(rng, noise, len(years)) - 0.18 * (noise != "poisson"))
    return Series(years, rng.poisson(sizes * rates * factors).astype(float), sizes)


def simulate_share(rng, shares, noise="poisson", trials=60):
    shares = expit(logit(shares) + log_bursts(rng, noise, len(YEARS)))
    sizes = np.full(len(YEARS), float(trials))
    return Series(YEARS, rng.binomial(trials, shares).astype(float), sizes, share=True)


def random_rise(rng):
    """A midpoint, and the rates of a rise to between 1 and 100 a million."""
    midpoint = rng.uniform(1850, 1960)
    slope, late = np.exp(rng.uniform(np.log([0.05, 1e-6]), np.log([0.4, 1e-4])))
    return midpoint, logistic(midpoint, slope, late)
