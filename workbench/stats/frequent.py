"""Finding the frequent ones among more distinct keys than memory holds."""

import numpy as np

from workbench.core.arrays import Ints, changes

DIRECT_KEYS = 1 << 23  # keys below this index an array; larger ones are sorted


class FrequentKeys:
    """Misra & Gries's (1982) summary, merged in batches (Agarwal et al. 2012).

    It holds at most `capacity` keys, in order. Each count is at most `error` too low, so every
    key that came more than `error` times is there.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.keys: Ints = np.zeros(0, dtype=np.int64)
        self.counts: Ints = np.zeros(0, dtype=np.int64)
        self.error = 0

    def add(self, keys: Ints, counts: Ints) -> None:
        """Add `counts[i]` occurrences of `keys[i]`. A key may be listed several times."""
        keys, counts = np.concatenate([self.keys, keys]), np.concatenate([self.counts, counts])
        if keys.max(initial=0) < DIRECT_KEYS:
            totals = np.bincount(keys, counts)
            keys = np.flatnonzero(totals > 0)
            counts = totals.take(keys).astype(np.int64)
        else:
            order = np.argsort(keys)
            keys = keys.take(order)
            first = np.flatnonzero(changes(keys))
            keys, counts = keys.take(first), np.add.reduceat(counts.take(order), first)
        if len(keys) > self._capacity:
            cut = int(np.partition(counts, -self._capacity - 1)[-self._capacity - 1])
            keys, counts = keys[counts > cut], counts[counts > cut] - cut
            self.error += cut
        self.keys, self.counts = keys, counts


class Numbering:
    """Numbers keys by their place in a sorted list. All other keys get `len(self)`."""

    def __init__(self, keys: Ints, direct_below: float = np.inf) -> None:
        self.keys = keys
        self._direct: Ints | None = None
        if (top := int(keys.max(initial=0))) < min(direct_below, DIRECT_KEYS):
            self._direct = np.full(top + 2, len(keys), dtype=np.int32)
            self._direct[keys] = np.arange(len(keys))

    def __len__(self) -> int:
        return len(self.keys)

    def __call__(self, keys: Ints) -> Ints:
        if self._direct is not None:
            return self._direct.take(keys, mode="clip")
        order = np.argsort(keys)  # searching in order is several times faster, sorting included
        ordered = keys.take(order)
        places = np.searchsorted(self.keys, ordered)
        numbers = np.empty(len(keys), dtype=np.int32)
        numbers[order] = np.where(self.keys.take(places, mode="clip") == ordered, places, len(self))
        return numbers
