"""Relative entropy between two tables of counts (Degaetano-Ortlieb & Teich 2016)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints

_NEXT_TO_NOTHING = 1e-300  # gives a feature that neither side has the ratio 1
_ROUNDING = 1e-10  # a variance this far below its own terms is rounding error


def smoothed(counts: Floats, reference: Floats, smoothing: float) -> tuple[Floats, Floats]:
    """Each side's distribution, mixed (1 - smoothing) : smoothing with that of both pooled."""
    size, reference_size = counts.sum(), reference.sum()
    pooled = (counts + reference) * (smoothing / (size + reference_size)) + _NEXT_TO_NOTHING
    own = 1 - smoothing
    return counts * (own / size) + pooled, reference * (own / reference_size) + pooled


def contributions(p: Floats, q: Floats) -> Floats:
    """p log2(p / q), in bits. Their sum is the Kullback-Leibler divergence D(P || Q)."""
    bits: Floats = p * np.log2(p / q)
    return bits


def divergence(counts: Floats, reference: Floats, smoothing: float) -> float:
    """D(P || Q) of the smoothed distributions; NaN if a side is empty."""
    if not counts.sum() or not reference.sum():
        return np.nan
    return float(contributions(*smoothed(counts, reference, smoothing)).sum())


@dataclass(frozen=True)
class Rates:
    """The rates of features in a group of documents: their sums, and the sums of their squares."""

    documents: int
    sums: Floats
    squares: Floats

    def take(self, features: Ints) -> "Rates":
        return Rates(self.documents, self.sums.take(features), self.squares.take(features))

    @property
    def mean(self) -> Floats:
        return self.sums / self.documents

    @property
    def variance(self) -> Floats:
        deviations = np.maximum(self.squares - self.sums * self.mean, _ROUNDING * self.squares)
        variance: Floats = deviations / (self.documents - 1)
        return variance


def difference_test(a: Rates, b: Rates) -> Floats:
    """Two-sided p of Welch's (1947) t-test, with Student's standard error where that is larger.

        t = (mean_a - mean_b) / sqrt(max(var_a / n_a + var_b / n_b, var_pooled (1 / n_a + 1 / n_b)))

    A small group that lacks a rare feature by chance has no variance, which fools Welch's test
    alone. Each group needs two documents, and one of them the feature.
    """
    from scipy.special import stdtr

    m, n = a.documents, b.documents
    u, v = a.variance / m, b.variance / n
    pooled = (u * m * (m - 1) + v * n * (n - 1)) / (m + n - 2) * (1 / m + 1 / n)
    t = (a.mean - b.mean) / np.sqrt(np.maximum(u + v, pooled))
    df = (u + v) ** 2 / (u**2 / (m - 1) + v**2 / (n - 1))
    p: Floats = 2 * stdtr(df, -np.abs(t))
    return p


def dealt(groups: list[Ints], sizes: Ints, random: np.random.Generator) -> list[Ints]:
    """Shuffle documents among groups, each of which keeps about its amount of text.

    Small samples inflate KLD, so a baseline must be as small where the real groups are.
    """
    filled = [number for number, rows in enumerate(groups) if len(rows)]
    order = random.permutation(np.concatenate(groups))
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    cuts = np.searchsorted(middles, np.cumsum([sizes[groups[g]].sum() for g in filled[:-1]]))
    least = np.arange(1, len(filled))  # no group is left without a document
    cuts = np.maximum.accumulate(np.clip(cuts - least, 0, len(order) - len(filled))) + least
    hands = dict(zip(filled, np.split(order, cuts), strict=True))
    return [np.sort(hands.get(number, rows)) for number, rows in enumerate(groups)]
