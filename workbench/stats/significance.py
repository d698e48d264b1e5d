"""Control of false discoveries."""

import numpy as np

from workbench.core.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05


def benjamini_hochberg(p_values: Floats) -> Floats:
    """q(i) = min over j >= i of p(j) m / j (Benjamini & Hochberg 1995). NaN is no test."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested], kind="stable")]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.full(len(p_values), np.nan)
    q_values[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return q_values


def beyond_permutations(observed: Floats, permuted: Floats, permutations: int) -> Mask:
    """Which statistics are discoveries, given those of all permutations pooled.

    The threshold t is the lowest at which (1 + #{permuted >= t}) / (1 + permutations), the number
    expected by chance, is within the false discovery rate of #{observed >= t}.
    """
    ranked, null = np.sort(observed), np.sort(permuted)
    by_chance = (1 + len(null) - np.searchsorted(null, ranked * (1 - 1e-9))) / (1 + permutations)
    passing = ranked[
        by_chance <= FALSE_DISCOVERY_RATE * (len(ranked) - np.searchsorted(ranked, ranked))
    ]
    return np.asarray(observed >= passing.min(initial=np.inf))
