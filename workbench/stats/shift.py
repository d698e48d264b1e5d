"""How far the vectors of a word's uses shift over time, and how far they would by chance.

A block holds one unit's uses in one period and stratum, with the mean vector m. Its time x runs
from 0 in the first period to 1 in the last. With n uses, it has the weight w = n / (n + 10), so a
prolific author counts little more than another. The shift is the slope of m on x within strata:

    d = sum(w (x - mean x) m) / I,   I = sum(w (x - mean x)^2)

With two periods and one stratum, d is the late mean less the early one. The distance is |d|.

All words may drift together, by a slope c, as styles change. The distance is then the least
|d - b c| for b from 0 to 1. So a word is not blamed for the drift, nor for staying out of it.

A permutation of the units gives another d and I. The variance of d is proportional to 1 / I, so
the permuted d is scaled to the observed I. Otherwise a word that has merely become rarer would
seem to have changed, since permutations spread its uses evenly over the periods.

Some words have contexts that are far from the average, and the same change of senses moves them
farther. So the distance is divided by the word's distinctness: the length of the mean of its early
and its late mean, measured from the mean use of all words. It then grows with the angle between the
two means, as a cosine distance does. A word such as `and` is nearly the mean of all words, and any
small shift would be a large angle. So the length r counts as sqrt(r^2 + 0.1^2).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats, Ints, changes
from workbench.stats.inference.discovery import PooledNull
from workbench.stats.inference.permutation import Blocks, repeated

HALF_WEIGHT_USES = 10
LEAST_DISTINCTNESS = 0.1
_NO_INFORMATION = 1e-5
_ROUNDING = 1e-5  # distances that differ by less are equal: the vectors have single precision


def block_weights(uses: Ints) -> Floats:
    weights: Floats = uses / (uses + HALF_WEIGHT_USES)
    return weights


def use_weights(blocks: Ints) -> Floats:
    """The weight of each use, which is an equal part of its block's."""
    _, own, counts = np.unique(blocks, return_inverse=True, return_counts=True)
    weights: Floats = (block_weights(counts) / counts).take(own)
    return weights


def group_means(groups: Ints, vectors: Floats) -> tuple[Ints, Ints, Floats]:
    """The distinct groups, the number of vectors in each, and their mean."""
    from scipy.sparse import csr_array

    order = np.argsort(groups, kind="stable")
    edges = np.append(np.flatnonzero(changes(groups.take(order))), len(groups))
    counts = np.diff(edges)
    shares = np.repeat(1 / counts, counts).astype(vectors.dtype)
    means = csr_array((shares, order, edges), (len(counts), len(groups))) @ vectors
    return groups.take(order.take(edges[:-1])), counts, means


def _midpoint_shares(weights: Floats, times: Floats) -> Floats:
    """Each block's share in (early mean + late mean) / 2."""
    early, late = weights * (times < 0.5), weights * (times > 0.5)
    halves = [side / (2 * max(side.sum(), _NO_INFORMATION)) for side in (early, late)]
    shares: Floats = halves[0] + halves[1]
    return shares


@dataclass(frozen=True)
class Arrangements:
    """`times` is blocks by arrangements: first the real one, and then the permuted ones."""

    times: Floats
    strata: Ints

    @classmethod
    def of(cls, blocks: Blocks, permutations: int, seed: int) -> Self:
        """The blocks' groups are the periods, numbered from 0."""
        last = max(int(blocks.groups.max()), 1)

        def permuted(random: np.random.Generator) -> Floats:
            return (blocks.permuted(random) / last).astype(np.float32)

        real = (blocks.groups / last).astype(np.float32)
        times = np.column_stack([real, *repeated(permuted, range(permutations), seed)])
        return cls(times, blocks.strata)

    def distances(
        self,
        blocks: Ints,
        vectors: Floats,
        common: Floats | None = None,
        centre: Floats | None = None,
    ) -> Floats:
        """|d| in each arrangement, from the block and the vector of each use of one word.

        `common` has what all words of a block share, for each of these blocks in ascending order.
        With `centre`, the mean use of all words, |d| is divided by the word's distinctness.
        The distance is NaN where no stratum has uses in two periods.
        """
        if not len(blocks):
            return np.full(self.times.shape[1], np.nan)
        own, uses, means = group_means(blocks, vectors)
        order = np.argsort(self.strata.take(own), kind="stable")
        own = own.take(order)
        weights = block_weights(uses.take(order)).astype(np.float32)[:, None]
        starts = np.flatnonzero(changes(self.strata.take(own)))
        times = self.times[own]
        centres = np.add.reduceat(times * weights, starts) / np.add.reduceat(weights, starts)
        times -= np.repeat(centres, np.diff(starts, append=len(own)), axis=0)
        weighted = times * weights
        information = np.einsum("ba,ba->a", weighted, times).astype(float)
        information[information < _NO_INFORMATION] = np.nan
        sums = weighted.T @ (means[order] - means.mean(axis=0))
        if common is not None:
            drift = weighted.T @ common[order]
            length = np.einsum("ad,ad->a", drift, drift).clip(min=_ROUNDING**2)
            sums -= (np.einsum("ad,ad->a", sums, drift) / length).clip(0, 1)[:, None] * drift
        squares = np.einsum("ad,ad->a", sums, sums).astype(float)
        distances: Floats = np.sqrt(squares / (information * information[0]))
        if centre is not None:
            shares = np.empty(len(own), np.float32)
            shares[order] = _midpoint_shares(weights[:, 0], self.times[own, 0])
            midpoint = shares @ means - centre
            if common is not None:
                midpoint -= shares @ common
            distances /= np.hypot(np.linalg.norm(midpoint), LEAST_DISTINCTNESS)
        return distances


def nearest_distances(blocks: Blocks, vectors: Floats, permutations: int, seed: int) -> Floats:
    """The mean cosine distance from a use to the nearest use of the other group, both ways.

    The first value is the real one, and the others are those of permutations. The blocks have the
    groups 0 and 1, and each use is one of their documents. The vectors have length 1.
    """
    if len(np.unique(blocks.groups)) < 2:
        return np.full(permutations + 1, np.nan)
    apart = 1 - vectors @ vectors.T

    def distance(groups: Ints) -> float:
        late = blocks.document_groups(groups) == 1
        across = apart[~late][:, late]
        return float(across.min(axis=0).mean() + across.min(axis=1).mean()) / 2

    permuted = repeated(lambda random: distance(blocks.permuted(random)), range(permutations), seed)
    return np.array([distance(blocks.groups), *permuted])


@dataclass(frozen=True)
class Shifts:
    """One value for each word, which is NaN where the word could not be measured."""

    distance: Floats
    baseline: Floats
    p_values: Floats

    @classmethod
    def of(cls, distances: Floats) -> Self:
        """From a table of words by arrangements, as `Arrangements.distances` gives its rows.

        Each word's distances are standardized, and those of all words are pooled for the p-values.
        """
        baseline, p_values = np.full((2, len(distances)), np.nan)
        known = np.flatnonzero(~np.isnan(distances[:, 0]) & ~np.isnan(distances[:, 1:]).all(axis=1))
        if len(known):
            rows = distances[known]
            baseline[known] = np.nanmean(rows[:, 1:], axis=1)
            spread = np.nanstd(rows, axis=1, keepdims=True).clip(min=100 * _ROUNDING)
            scores = (rows - np.nanmean(rows, axis=1, keepdims=True)) / spread
            permuted = scores[:, 1:][~np.isnan(scores[:, 1:])]
            null = PooledNull(PooledNull.of(permuted).frequencies, len(known))
            # Only a distance above the baseline is a change, so the test is one-sided.
            p_values[known] = np.where(scores[:, 0] > 0, null.p_values(scores[:, 0]) / 2, 1)
        return cls(np.where(np.isnan(baseline), np.nan, distances[:, 0]), baseline, p_values)

    @property
    def excess(self) -> Floats:
        return self.distance - self.baseline

    @property
    def discounted_excess(self) -> Floats:
        """(distance - baseline)^2 / distance, or its negative counterpart below the baseline.

        That is the excess over the baseline, times the share of the distance that it makes up. So
        the same excess counts for less in a word whose distance is mostly chance.
        """
        larger = np.maximum(self.distance, self.baseline).clip(min=_ROUNDING)
        change: Floats = self.excess * np.abs(self.excess) / larger
        return change
