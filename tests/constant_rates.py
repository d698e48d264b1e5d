"""Simulated shares of a variant in several contexts, with variation between texts."""

import numpy as np
from scipy.special import expit

from tests.series import log_bursts
from workbench.stats.growth.cells import Cells
from workbench.stats.growth.constant_rate import constant_rate

EQUAL, UNEQUAL = (0.03, 0.03, 0.03), (0.02, 0.03, 0.04)
# The dates, the units, the mean hits of a text in a context, and the SDs of: a text in all
# contexts, a text in one context, a unit in one context.
SETTINGS = {
    "series of 200 years": (200, None, 30, 0, 0.5, 0),
    "series of 20 decades": (20, None, 100, 0, 0.4, 0),
    "series of 20 decades, shared variation": (20, None, 100, 0.4, 0.2, 0),
    "series of 10 periods": (10, None, 200, 0, 0.25, 0),
    "series with lasting bursts": (200, None, 30, 0, 0.4, 0),
    "200 texts": (200, 200, 20, 0.5, 0.3, 0),
    "200 texts with few hits": (200, 200, 4, 0.5, 0.3, 0),
    "200 very different texts": (200, 200, 50, 0, 1, 0),
    "40 texts": (40, 40, 50, 0.5, 0.3, 0),
    "40 authors of 5 texts": (200, 40, 20, 0.3, 0.3, 0.4),
}


def simulated_contexts(rng, slopes, setting):
    dates, authors, hits, shared, own, habit = SETTINGS[setting]
    years, periods = np.linspace(1800, 2000, dates), np.arange(dates)
    units = periods * (authors or dates) // dates
    in_all, contexts = rng.normal(0, shared, dates), []
    for slope, midpoint in zip(slopes, (1880, 1900, 1920), strict=True):
        noise = log_bursts(rng, "lasting bursts" if "lasting" in setting else "bursts", dates, own)
        log_odds = slope * (years - midpoint) + in_all + noise + rng.normal(0, habit, dates)[units]
        sizes = 1 + rng.poisson(hits * rng.gamma(4, 1 / 4, dates))
        counts = rng.binomial(sizes, expit(log_odds)).astype(float)
        contexts.append(
            Cells(years, periods, units, 0 * periods, counts, sizes.astype(float), True)
        )
    return contexts


def share_rejected(slopes, setting, runs, **options):
    rng = np.random.default_rng(1)
    tests = (
        constant_rate(simulated_contexts(rng, slopes, setting), **options) for _ in range(runs)
    )
    return np.mean([test.p_value < 0.05 for test in tests])
