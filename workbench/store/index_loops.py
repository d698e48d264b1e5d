"""The compiled loops of the index. Numba takes long to load, so a single search uses none."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from workbench.core.arrays import Ints, Mask

Positions = NDArray[np.int32]


@njit(cache=True, nogil=True)
def fill(codes: Positions, lists: Ints, out: Positions, half: tuple[Ints, int, int, int]) -> None:
    """Put a range of positions into their codes' `lists`, each at the list's next free place."""
    free, start, stop, step = half
    for position in range(start, stop, step):
        number = lists[np.uint32(codes[np.uint64(position)])]
        if number >= 0:
            place = free[np.uint32(number)]
            out[place] = position
            free[np.uint32(number)] = place + step


@njit(cache=True, nogil=True)
def scan(codes: Positions, mask: Mask, start: int, stop: int) -> Positions:
    """The positions from `start` to `stop` whose code is in `mask`."""
    out = np.empty(stop - start + 1, dtype=np.int32)
    found = np.uint64(0)  # with unsigned indices, Numba does not check for negative ones
    for position in range(np.uint64(start), np.uint64(stop)):
        out[found] = position
        found += np.uint64(mask[np.uint32(codes[position])])
    return out[:found].copy()


@njit(cache=True, nogil=True)
def sift(
    at: Ints, offset: int, classes: Ints, verdicts: Ints, codes: Positions, mask: Mask
) -> Mask:
    """`Sieve.passes` in one loop. A verdict above 1 leaves the decision to the token's code."""
    passed = np.empty(len(at), dtype=np.uint8)
    last = np.uint64(len(codes) - 1)
    for row in range(len(at)):
        passed[row] = verdicts[classes[min(np.uint64(at[row] + offset), last)]]
    for row in range(len(at)):
        if passed[row] > 1:
            passed[row] = mask[np.uint32(codes[min(np.uint64(at[row] + offset), last)])]
    return passed.view(np.bool_)
