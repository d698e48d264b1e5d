"""Counts of features by document, and their sums by unit, period or group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints, Mask, changes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Large tables are worked on so many entries at a time, since each temporary array of them all would
# take a gigabyte for a corpus of COHA's size.
ENTRIES_AT_ONCE = 1 << 21


def entry_parts(entries: int) -> list[slice]:
    """At least one slice, of up to ENTRIES_AT_ONCE."""
    return [slice(at, at + ENTRIES_AT_ONCE) for at in range(0, max(entries, 1), ENTRIES_AT_ONCE)]


def _summed(cells: Callable[[slice], Ints], values: Ints | Floats, length: int) -> Floats:
    """`np.bincount` with weights. `cells` gives the numbers for a part of the values."""
    if len(values) <= ENTRIES_AT_ONCE:
        return np.bincount(cells(slice(None)), values, length).astype(float, copy=False)
    sums = np.zeros(length)
    for part in entry_parts(len(values)):
        np.add.at(sums, cells(part), values[part].astype(float, copy=False))
    return sums


@dataclass(frozen=True)
class Counts:
    """A sparse table of rows (documents, or groups of them) by features (such as words).

    Entry i says that the row `rows[i]` has the feature `features[i]` `counts[i]` times.
    """

    rows: Ints
    features: Ints
    counts: Ints | Floats
    sizes: Floats  # of each row: the tokens, or the hits, that its counts are a part of
    width: int  # the number of features

    @classmethod
    def of_entries(
        cls, rows: Ints, features: Ints, counts: Ints | Floats, shape: tuple[int, int]
    ) -> Self:
        """With the sum of a row's counts as its size."""
        sizes = _summed(rows.__getitem__, counts, shape[0])
        return cls(rows, features, counts, sizes, shape[1])

    @classmethod
    def of_pairs(cls, rows: Ints, features: Ints, shape: tuple[int, int]) -> Self:
        """Count (row, feature) pairs, and sort them by both. A feature of -1 is no feature."""
        keys = np.sort((rows.astype(np.int64) * shape[1] + features)[features >= 0])
        first = np.flatnonzero(changes(keys))
        own_rows, own_features = np.divmod(keys[first], max(shape[1], 1))
        return cls.of_entries(own_rows, own_features, np.diff(first, append=len(keys)), shape)

    @classmethod
    def of_table(cls, table: Floats, sizes: Floats) -> Self:
        """From a full table of rows by features."""
        rows, features = np.nonzero(table)
        return cls(rows, features, table[rows, features], sizes, table.shape[1])

    @cached_property
    def totals(self) -> Floats:
        """The count of each feature in all rows."""
        return _summed(self.features.__getitem__, self.counts, self.width)

    @cached_property
    def spread(self) -> Ints:
        """The number of rows that have each feature."""
        spread = np.zeros(self.width, dtype=np.int64)
        for part in entry_parts(len(self.features)):
            np.add.at(spread, self.features[part], 1)
        return spread

    def matrix(self) -> "csr_array":
        from scipy.sparse import csr_array

        shape = len(self.sizes), self.width
        if len(self.rows) > ENTRIES_AT_ONCE and (self.rows[1:] >= self.rows[:-1]).all():
            starts = np.searchsorted(self.rows, np.arange(shape[0] + 1, dtype=self.rows.dtype))
            if len(self.rows) < 2**31:  # so that SciPy can use narrow features as they are
                starts = starts.astype(np.int32)
            matrix = csr_array((self.counts, self.features, starts), shape=shape)
            if matrix.has_canonical_format:
                return matrix
        return csr_array((self.counts, (self.rows, self.features)), shape=shape)

    def by_group(self, groups: Ints, number: int) -> Floats:
        """A full table of groups by features. `groups` has each row's, or -1 to leave it out."""
        if number == 1 and not groups.any():
            return self.totals[None].copy()
        floors = (groups.astype(np.int64) + 1) * self.width

        def cells(part: slice) -> Ints:
            return floors.take(self.rows[part]) + self.features[part]

        table = _summed(cells, self.counts, (number + 1) * self.width)
        return table.reshape(number + 1, self.width)[1:]

    def group_sizes(self, groups: Ints, number: int) -> Floats:
        return np.bincount(groups + 1, self.sizes, number + 1)[1:].astype(float)

    def merged(self, groups: Ints, number: int) -> Self:
        """The sparse table with a row for each group, such as each unit. -1 leaves a row out."""
        if number == len(groups) and (groups == np.arange(number)).all():
            return self
        rows, sizes = groups.take(self.rows), self.group_sizes(groups, number)
        kept = slice(None) if groups.min(initial=0) >= 0 else rows >= 0
        moved = type(self)(rows[kept], self.features[kept], self.counts[kept], sizes, self.width)
        if np.bincount(groups + 1)[1:].max(initial=0) <= 1:
            return moved
        summed = moved.matrix().tocoo()
        rows = summed.row.astype(np.int64)
        return replace(moved, rows=rows, features=summed.col, counts=summed.data)

    def take_rows(self, rows: Ints) -> Self:
        """Only these rows, numbered anew."""
        numbers = np.full(len(self.sizes), -1)
        numbers[rows] = np.arange(len(rows))
        return self.merged(numbers, len(rows))

    def followed_by(self, other: "Counts") -> Self:
        """The rows of two tables that have the same features."""
        counts: NDArray[Any] = np.concatenate([self.counts, other.counts])
        return type(self)(
            np.concatenate([self.rows, other.rows + len(self.sizes)]),
            np.concatenate([self.features, other.features]),
            counts,
            np.append(self.sizes, other.sizes),
            self.width,
        )

    def of_features(self, chosen: Mask) -> Self:
        """Only these features, numbered anew. The sizes stay as they are."""
        entries = chosen[self.features]  # `take` would first make a wide copy of the features
        numbers = (np.cumsum(chosen) - 1).astype(self.features.dtype)
        features = numbers[self.features[entries]]
        return type(self)(
            self.rows[entries], features, self.counts[entries], self.sizes, int(chosen.sum())
        )
