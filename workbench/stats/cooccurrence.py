"""Counting which words occur with which.

A run of text comes as two arrays with one number a token: the target that it is, and the context
that it is, or -1. Each kind of context gives `Links`.
"""

from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Ints, Mask, changes, region_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Positions of targets, and rows as long as that: a context of each, or -1.
Links = tuple[Ints, Ints]


def window_links(targets: Ints, contexts: Ints, edges: Ints, window: int) -> Links:
    """The `window` tokens on each side. No window crosses `edges`, which run from 0 to the end."""
    at = np.flatnonzero(targets >= 0)
    padded = np.insert(contexts, np.repeat(edges, window), -1)
    leftmost = at + window * region_of(edges, at)
    offsets = [offset for offset in range(2 * window + 1) if offset != window]
    return at, np.array([padded[offset:].take(leftmost) for offset in offsets])


def reduced_links(targets: Ints, contexts: Ints, edges: Ints, window: int) -> Links:
    """Windows over the text reduced to targets and contexts (Hilpert & Correia Saavedra, 2)."""
    kept = np.flatnonzero(np.maximum(targets, contexts) >= 0)
    at, found = window_links(
        targets.take(kept), contexts.take(kept), np.searchsorted(kept, edges), window
    )
    return kept.take(at), found


def dependency_links(targets: Ints, contexts: Ints, heads: Ints, bridging: Mask) -> Links:
    """A token's head and dependents. `heads` are distances, 0 for none.

    A `bridging` token is also linked to its head's head, as `river` is to `swim` in
    `swim in the river`.
    """
    children = np.flatnonzero(heads != 0)
    low = np.flatnonzero(bridging & (heads != 0))
    middle = low + heads.take(low)
    further = heads.take(middle)
    lower = np.concatenate([children, low[further != 0]])
    upper = np.concatenate([children + heads.take(children), (middle + further)[further != 0]])
    at, other = np.concatenate([lower, upper]), np.concatenate([upper, lower])
    wanted = np.flatnonzero(targets.take(at) >= 0)
    return at.take(wanted), contexts.take(other.take(wanted))[None]


def cells(targets: Ints, links: Links, shape: tuple[int, int]) -> Ints:
    """Each co-occurrence as the number of its cell in the table of targets by contexts."""
    at, contexts = links
    kind = np.int32 if shape[0] * shape[1] < 2**31 else np.int64
    numbers: Ints = targets.take(at).astype(kind) * shape[1] + contexts
    return numbers.compress(contexts.ravel() >= 0)


def tally(numbers: Ints, shape: tuple[int, int]) -> "csr_array":
    """The table of counts of these `cells`, which are sorted in place."""
    from scipy.sparse import csr_array

    numbers.sort()
    first = np.flatnonzero(changes(numbers))
    counts = np.diff(first, append=len(numbers)).astype(np.int32)
    seen = numbers.take(first)
    offsets = np.searchsorted(seen, np.arange(shape[0] + 1, dtype=seen.dtype) * shape[1])
    columns = (seen % shape[1]).astype(np.int32, copy=False)
    return csr_array((counts, columns, offsets.astype(np.int32)), shape=shape)
