"""How many of a dendrogram's splits to believe, and how firmly each boundary stands."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.task import in_parallel, progress
from workbench.stats.vnc import Distance, Merges, cluster_many

LEVEL = 0.01
_PERMUTATIONS = 199
_ROUNDS = (9, 20, 170)  # most splits that fail do so in the first few permutations
_ROUNDING = 1e-13  # relative: a difference this small is no evidence
_VALUES_AT_ONCE = 1 << 22


class Resampler(Protocol):
    """Data in periods, which can be tested for a split and drawn again."""

    def evidence(self, first: int, last: int) -> Floats:
        """For a split before each of the periods first + 1..last."""

    def permuted_evidence(self, first: int, last: int, count: int, seed: list[int]) -> Floats:
        """The greatest evidence for any split, in each of `count` permutations of that span."""

    def resample(self, boundaries: Ints, random: np.random.Generator) -> Floats:
        """The periods' vectors, from a resample."""


def split_deviance(table: Floats) -> Floats:
    """G2 of the 2 x k table of everything before against everything after each split."""

    def entropy(counts: Floats) -> Floats:
        """sum x log x - n log n, along the last axis."""
        n = counts.sum(axis=-1)
        cells = (counts * np.log(np.maximum(counts, 1e-300))).sum(axis=-1)
        return np.asarray(cells - n * np.log(np.maximum(n, 1e-300)))

    running = np.cumsum(table, axis=0)
    before, whole = running[:-1], running[-1]
    deviance = 2 * (entropy(before) + entropy(whole - before) - entropy(whole))
    return np.where(deviance > _ROUNDING * whole.sum(), deviance, 0)


def split_squares(vectors: Floats) -> Floats:
    """n1 n2 / n |mean1 - mean2|^2 at each split, of (... x) periods x dimensions. NaN is absent."""
    present = np.asarray(~np.isnan(vectors).any(axis=-1))
    n = np.cumsum(present, axis=-1)
    sums = np.cumsum(np.where(present[..., None], vectors, 0), axis=-2)
    n1, total = n[..., :-1], np.maximum(n[..., -1:], 1)
    excess = sums[..., :-1, :] - sums[..., -1:, :] * (n1 / total)[..., None]
    excess[np.abs(excess) <= _ROUNDING * np.abs(sums[..., -1:, :])] = 0
    return np.asarray((excess**2).sum(axis=-1) * total / np.maximum(n1 * (total - n1), 1))


def significant_boundaries(merges: Merges, data: Resampler, seed: int) -> Ints:
    """The periods that begin a new stage, tested from the top of the dendrogram down.

    VNC chose each split by looking at the data, so it has to beat the best split anywhere in
    each permutation. A cluster's own clusters are tested only if some split of it does so.
    """
    by_span = {
        (a, b): cut
        for a, cut, b in zip(
            merges.first.tolist(), merges.cut.tolist(), merges.last.tolist(), strict=True
        )
    }
    allowed = int(LEVEL * (_PERMUTATIONS + 1)) - 1
    waiting, boundaries = [(0, len(by_span))], []
    while waiting:
        first, last = waiting.pop()
        if first == last:
            continue
        evidence = data.evidence(first, last) * (1 - 1e-9)
        null = np.zeros(0)
        for number, count in enumerate(_ROUNDS):
            null = np.append(
                null, data.permuted_evidence(first, last, count, [seed, first, last, number])
            )
            if (null >= evidence.max()).sum() > allowed:
                break
        else:
            cut = by_span[first, last]
            if (null >= evidence[cut - first - 1]).sum() <= allowed:
                boundaries.append(cut)
            waiting += [(first, cut - 1), (cut, last)]
    return np.sort(np.array(boundaries, dtype=np.int64))


def support(
    merges: Merges,
    boundaries: Ints,
    draw: Callable[[np.random.Generator], Floats],
    rule: Distance,
    resamples: int,
    seed: int,
) -> Floats:
    """The share of resamples whose dendrogram has each boundary, when it is cut as deep."""
    if not len(boundaries):
        return np.zeros(0)
    deepest = np.flatnonzero(np.isin(merges.cut, boundaries))[0]

    def drawn(number: int) -> Floats:
        return draw(np.random.default_rng([seed, number]))

    at_once = max(_VALUES_AT_ONCE // drawn(0).size, 1)
    found = np.zeros(len(boundaries))
    for start in range(0, resamples, at_once):
        progress("Resampling", start, resamples)
        vectors = np.array(in_parallel(drawn, range(start, min(start + at_once, resamples))))
        found += (cluster_many(vectors, rule).cut[:, deepest:, None] == boundaries).sum(axis=(0, 1))
    return found / resamples


def pooled(hits: Ints, least: int) -> Ints:
    """The first period of each pool of neighbours, such that every pool has `least` hits."""
    firsts, held = [0], 0
    for period, count in enumerate(hits.tolist()):
        if held >= least:
            firsts.append(period)
            held = 0
        held += count
    return np.array(firsts[:-1] if held < least and len(firsts) > 1 else firsts)
