"""Permutations that move whole units in time or between groups, and keep the mix of strata."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.task import in_parallel
from workbench.stats.inference.design import Design, numbered

Outcome = TypeVar("Outcome")


def repeated(
    draw: Callable[["np.random.Generator"], Outcome], numbers: range, *seed: int
) -> list[Outcome]:
    """One outcome for each of the numbers. Each has its own generator, so cores change nothing."""
    return in_parallel(lambda number: draw(np.random.default_rng([*seed, number])), numbers)


@dataclass(frozen=True)
class Blocks:
    """A block holds the documents that one unit has in one group (or period) and one stratum.

    Blocks are what a permutation moves. `of_document` has each document's block, or -1 if it is in
    no group. The other arrays have one value for each block.
    """

    of_document: Ints
    units: Ints
    strata: Ints
    groups: Ints
    times: Floats  # the mean year, or else the number of the group

    @classmethod
    def of(cls, design: Design, groups: Ints, years: Ints | Floats | None = None) -> Self:
        """`groups` has each document's group or -1. With `years`, groups are in order of time."""
        rows = np.flatnonzero(groups >= 0)
        own = design.take(rows)
        block = numbered(own.units, groups[rows], own.strata)
        of_document = np.full(len(groups), -1)
        of_document[rows] = block
        example = np.zeros(int(block.max(initial=-1)) + 1, dtype=np.intp)
        example[block] = np.arange(len(rows))
        times = np.bincount(block, (groups if years is None else years)[rows]) / np.bincount(block)
        return cls(
            of_document, own.units[example], own.strata[example], groups[rows][example], times
        )

    def __len__(self) -> int:
        return len(self.units)

    def take(self, rows: Ints) -> Self:
        """Some of the blocks, in ascending order, each as a document of its own."""
        units, strata = numbered(self.units[rows]), numbered(self.strata[rows])
        return type(self)(np.arange(len(rows)), units, strata, self.groups[rows], self.times[rows])

    @cached_property
    def _centres(self) -> Floats:
        """The mean time of each unit."""
        return np.bincount(self.units, self.times) / np.bincount(self.units)

    @cached_property
    def _places(self) -> Ints:
        """The groups to be filled: stratum by stratum, in order of time."""
        return self.groups.take(np.lexsort([self.groups, self.strata]))

    def permuted(self, random: "np.random.Generator") -> Ints:
        """A group for each block, as it might be if groups made no difference.

        The units exchange their places in time, and a unit's blocks exchange theirs around that
        place. The blocks of each stratum then fill its groups in their new order. So a unit stays
        as close together as it was, and each group keeps its number of blocks in each stratum.
        """
        units = len(self._centres)
        if units == len(self):
            order = random.permutation(units)
        else:
            ties = 1e-6 * random.random(units)
            centres = random.permutation(self._centres) + ties
            offsets = self.times - self._centres.take(self.units)
            within_units = np.argsort(self.units + random.random(len(self)))
            order = np.argsort(centres.take(self.units) + offsets.take(within_units), kind="stable")
        order = order.take(np.argsort(self.strata.take(order).astype(np.uint16), kind="stable"))
        groups = np.empty_like(self.groups)
        groups[order] = self._places
        return groups

    def document_groups(self, groups: Ints) -> Ints:
        """From a group for each block to one for each document, or -1."""
        return np.append(groups, -1).take(self.of_document)

    def log_arrangements(self, inside: Ints) -> float:
        """The logarithm of the number of ways to fill a part that has these blocks.

        A test at the level p needs at least 1 / p of them. It is 0 if the part shares no stratum
        with the rest, so that the two cannot be compared.
        """
        from scipy.special import gammaln

        whole = np.bincount(self.strata)
        part = np.bincount(self.strata[inside], minlength=len(whole))
        return float((gammaln(whole + 1) - gammaln(part + 1) - gammaln(whole - part + 1)).sum())
