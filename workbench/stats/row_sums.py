"""The compiled loop that sums documents' counts. Only a large table is worth loading Numba for."""

import numpy as np
from numba import njit

from workbench.core.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def add_rows(totals: Floats, rows: Ints, edges: Ints, features: Ints, counts: Ints) -> None:
    """Add the entries of some rows of a sparse table to each feature's total."""
    for row in rows:
        for entry in range(np.uint64(edges[row]), np.uint64(edges[row + 1])):
            totals[features[entry]] += counts[entry]
