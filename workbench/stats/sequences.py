"""Tests on pairs of a prime and its target (Hilpert & Correia Saavedra, section 4)."""

import numpy as np

from workbench.core.arrays import Floats, Ints

DIRECTIONS = 12


def expected_counts(table: Ints) -> Floats:
    """Row total x column total / grand total."""
    expected: Floats = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return expected


def chi_square(table: Ints) -> tuple[float, int, float]:
    """sum (|O - E| - c)^2 / E, its degrees of freedom and p. For 2 x 2, c is Yates's 0.5."""
    from scipy.special import chdtrc

    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return np.nan, 0, np.nan
    expected, freedom = expected_counts(table), (table.shape[0] - 1) * (table.shape[1] - 1)
    excess = (np.abs(table - expected) - 0.5 * (freedom == 1)).clip(min=0)
    statistic = float((excess**2 / expected).sum())
    return statistic, freedom, float(chdtrc(freedom, statistic))


def asymmetry(forward: int, backward: int) -> float:
    """The exact two-sided p that a switch is as likely one way as the other (McNemar's test)."""
    from scipy.special import bdtr

    if forward == backward:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(forward, backward), forward + backward, 0.5)))


def repeats_within(primes: Ints, targets: Ints, documents: Ints) -> tuple[float, float]:
    """z and two-sided p for the pairs that repeat their label, given each document's labels.

    If a document's n targets are dealt out anew among its primes, with a and b the labels' counts
    among each and s = sum ab, repeats have the mean s / n and the variance
    (s - sum ab(a + b) / n + s^2 / n^2) / (n - 1). For two labels this is the Cochran-Mantel-
    Haenszel test.
    """
    from scipy.special import ndtr

    _, document, n = np.unique(documents, return_inverse=True, return_counts=True)
    count = int(max(primes.max(), targets.max())) + 1
    a, b = (
        np.bincount(document * count + labels, minlength=len(n) * count).reshape(-1, count) * 1.0
        for labels in (primes, targets)
    )
    s = (a * b).sum(axis=1)
    variance = ((s - (a * b * (a + b)).sum(axis=1) / n + (s / n) ** 2) / np.maximum(n - 1, 1)).sum()
    if variance < 1e-9:
        return np.nan, np.nan
    z = float(((primes == targets).sum() - (s / n).sum()) / np.sqrt(variance))
    return z, float(2 * ndtr(-abs(z)))


def mean_difference(values: Floats, sides: Ints, units: Ints) -> tuple[float, float]:
    """The mean of side 1, less that of side -1 if there is one; and its two-sided p.

    The variance is the jackknife's, leaving out one unit at a time, and p is from Student's t.
    """
    from scipy.special import stdtr

    names, unit = np.unique(units, return_inverse=True)
    estimate, shifts, fewest = 0.0, np.zeros(len(names)), len(names)
    for side in np.unique(sides):
        own = sides == side
        mean, sizes = values[own].mean(), np.bincount(unit[own], minlength=len(names))
        excess = np.bincount(unit[own], values[own] - mean, len(names))
        estimate += side * mean
        shifts += side * excess / np.maximum(own.sum() - sizes, 1)
        fewest = min(fewest, int(np.count_nonzero(sizes)))
    if fewest < 2 or not shifts.any():
        return (float(estimate) if len(values) else np.nan), np.nan
    error = np.sqrt((shifts**2).sum() * (len(names) - 1) / len(names))
    return float(estimate), float(2 * stdtr(fewest - 1, -abs(estimate) / error))


def clock_directions(shifts: Floats) -> Ints:
    """The hour, 1 to 12, that each shift (x, y) points to: 12 is up and 3 is right."""
    hours = np.round(np.arctan2(shifts[:, 0], shifts[:, 1]) / (2 * np.pi) * DIRECTIONS)
    return (hours.astype(np.int64) - 1) % DIRECTIONS + 1
