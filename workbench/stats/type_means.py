"""A period's meaning, as the mean vector of the types that it has."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Floats, unit

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_THINNEST = 0.1  # of the median period; one that is thinner still does not thin the others


def type_means(counts: Floats, vectors: "Floats | csr_array") -> Floats:
    """For periods by types, the mean of the attested types' vectors, each once however frequent.

    Perek & Hilpert, Table 3. A period without types gets zeros.
    """
    attested = (counts > 0).astype(float)
    sums: Floats = attested @ vectors
    return np.asarray(sums / np.maximum(attested.sum(axis=1), 1)[:, None])


def split_evidence(counts: Floats, vectors: "Floats | csr_array") -> Floats:
    """For each split of the periods, w1 w2 / w |m1 - m2|^2: how far their meanings differ.

    m is a side's mean of its periods' unit vectors, weighted by w, their numbers of types. More
    hits bring rarer types, and would pass for a change of meaning. So here a type counts by its
    chance of being among as many hits as the thinnest period has: 1 - (1 - share)^count.
    """
    hits, types = counts.sum(axis=1), (counts > 0).sum(axis=1)
    drawn = max(hits.min(), np.median(hits) * _THINNEST, 1)
    chances = 1 - (1 - drawn / np.maximum(hits, drawn))[:, None] ** counts
    sums, weights = np.cumsum(unit(chances @ vectors) * types[:, None], axis=0), np.cumsum(types)
    before, total = weights[:-1], max(weights[-1], 1)
    excess = sums[:-1] - sums[-1] * (before / total)[:, None]
    return np.asarray((excess**2).sum(axis=1) * total / np.maximum(before * (total - before), 1))
