"""The counting tests of Hou & Smith (4.1, 4.2, 5.1, 5.2)."""

import numpy as np

from workbench.core.arrays import Floats, Ints

TAKE_OFF = 0.2  # a use has arrived when it reaches this share of its final rate
# The paper's 20 late tokens are the fewest that, against none, give about this p.
NEW_VERB_P = 0.00025


def yates_p(early: Ints, late: Ints, early_size: int, late_size: int) -> Floats:
    """The chi-squared test of two rates, with Yates's correction.

    X^2 = N (|ad - bc| - N / 2)^2 / ((a + b)(c + d)(a + c)(b + d)), with a and b the counts and
    c and d the other tokens of each span.
    """
    from scipy.special import chdtrc

    size, both = float(early_size + late_size), (early + late).astype(float)
    excess = (np.abs(early * float(late_size) - late * float(early_size)) - size / 2).clip(0)
    margins = both * (size - both) * early_size * late_size
    p_values: Floats = chdtrc(1, size * excess**2 / margins.clip(1))
    return p_values


def least_telling_count(early_size: int, late_size: int) -> int:
    """The fewest late tokens that, against no early ones, are as telling as the paper's 20."""
    counts = np.arange(1, 100 + 20 * late_size // early_size)
    telling = yates_p(0 * counts, counts, early_size, late_size) < NEW_VERB_P
    return int(counts[telling.argmax() if telling.any() else -1])


def first_reaching(rates: Floats, final: Floats) -> Ints:
    """For each row, the first column at TAKE_OFF of its final rate or more; -1 if there is none."""
    reached = (rates >= TAKE_OFF * final[:, None] * (1 - 1e-12)) & (final[:, None] > 0)
    return np.where(reached.any(axis=1), reached.argmax(axis=1), -1)


def frequency_bins(counts: Ints) -> Ints:
    """log3 of each count, to the nearest whole number."""
    bins: Ints = np.rint(np.log(counts) / np.log(3)).astype(np.int64)
    return bins


def rolling_rates(years: Floats, counts: Floats, sizes: Floats, window: int) -> Floats:
    """For each year, the rate over the `window` years around it."""
    first = np.searchsorted(years, years - window // 2)
    stop = np.searchsorted(years, years + (window - 1) // 2, side="right")
    hits, text = (np.append(0, values.cumsum()) for values in (counts, sizes))
    rates: Floats = (hits[stop] - hits[first]) / (text[stop] - text[first])
    return rates


def mean_interval(values: Floats) -> tuple[float, float, float]:
    """The mean and Student's 95% interval, mean -+ t s / sqrt(n); NaN where there are too few."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return float(values[0]) if len(values) else np.nan, np.nan, np.nan
    mean = float(values.mean())
    margin = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return mean, mean - margin, mean + margin
