"""Permutations in which each group keeps its amount of text, and not its number of documents.

A divergence is inflated in small samples. So its baseline must have as little text as the real
groups have, wherever they have little.
"""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Ints
from workbench.stats.inference.permutation import Blocks


def permuted_by_size(blocks: Blocks, sizes: Ints, random: "np.random.Generator") -> Ints:
    """A group for each document, or -1. `sizes` has each document's tokens.

    Units move as in `Blocks.permuted`. In each stratum, every group keeps about its number of
    tokens, and at least one block.
    """
    inside = blocks.of_document >= 0
    block_sizes = np.bincount(blocks.of_document[inside], sizes[inside])
    before = np.lexsort([blocks.groups, blocks.strata])
    # With a group of its own for each block, a permutation gives the blocks' new order.
    after = np.argsort(replace(blocks, groups=np.argsort(before)).permuted(random))
    groups = np.empty_like(blocks.groups)
    cuts = np.cumsum(np.bincount(blocks.strata))[:-1]
    for old, new in zip(np.split(before, cuts), np.split(after, cuts), strict=True):
        filled, place = np.unique(blocks.groups[old], return_inverse=True)
        lengths = _lengths(block_sizes[new], np.bincount(place, block_sizes[old]))
        groups[new] = np.repeat(filled, lengths)
    return blocks.document_groups(groups)


def _lengths(sizes: Ints, wanted: Ints) -> Ints:
    """Cut a row of blocks into runs of about the wanted sizes. No run is empty."""
    middles = np.cumsum(sizes) - sizes / 2
    cuts = np.searchsorted(middles, np.cumsum(wanted)[:-1])
    least = np.arange(1, len(wanted))
    cuts = np.maximum.accumulate(np.clip(cuts - least, 0, len(sizes) - len(wanted))) + least
    return np.diff(cuts, prepend=0, append=len(sizes))
