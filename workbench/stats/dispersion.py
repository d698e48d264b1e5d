"""How evenly hits are spread over the parts of a corpus."""

import numpy as np

from workbench.core.arrays import Floats, Ints


def deviation_of_proportions(hits: Ints, sizes: Ints | Floats) -> float:
    """DP = sum(|hits_i / hits - size_i / size|) / 2, over all parts i (Gries 2008)."""
    return float(np.abs(hits / hits.sum() - sizes / sizes.sum()).sum() / 2)
