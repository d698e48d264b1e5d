"""Units of known size, for hits whose texts have unknown sizes.

A concordance shows only the texts that have a hit, and a table gives only the size of a cell, such
as a decade. Judged by those texts alone, a word that is bursty would seem evenly spread. So each
cell is cut into portions of equal size, and each author or text falls into one of them at random
(random groups: Wolter 2007, chapter 2). Some portions stay empty, as some texts do. The variance of
a cell's count between its portions then has the mean sum(y^2), over the counts y of its units.
That is the variance if the number of texts with a hit is itself a matter of chance, so it is too
large, and not too small, for a pattern that every text has.

Two kinds of table tell more. If it has many periods, the cells themselves are portions, and their
sizes are exact. If it gives the number of texts, each unit takes the place of one of those.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.stats.inference.design import numbered

_PORTIONS_A_PERIOD = 10
_FEWEST_PORTIONS = 100
_MOST_PORTIONS = 50  # of a cell whose number of texts is known
_LONG_SERIES = 40  # periods; so many can always be compared with each other
_SERIES = 20  # so many are better than random portions, where few units have many hits each
_FEW_UNITS, _MANY_HITS = 20, 3


@dataclass(frozen=True)
class SizedCells:
    """Each array has one value for each cell."""

    first: Ints  # year
    last: Ints
    sizes: Floats
    texts: Ints | None


@dataclass(frozen=True)
class Sources:
    """Each array has one value for each document that has lines and lies in a cell."""

    cells: Ints
    units: Ints  # numbered from 0
    years: Ints
    lines: Floats
    lots: Floats  # a random number from 0 to 1, which is the same for all documents of a unit


@dataclass(frozen=True)
class Portions:
    """`cells` and `units` have one value for each portion. Portions are in order of their cells."""

    cells: Ints
    units: Ints
    of_source: Ints


def portions_of(cells: SizedCells, sources: Sources, seed: int) -> Portions:
    periods = len(np.unique(cells.first))
    width = _years_of_a_unit(sources)
    counts: Ints
    places: Ints
    if _is_series(cells, sources, periods):
        counts = np.ones(len(cells.sizes), dtype=np.int64)
        places = np.zeros(len(sources.cells), dtype=np.int64)
        width = min(width, max(int(np.ptp(cells.first)) // _SERIES, 1))
    elif cells.texts is not None:
        counts, places = _among_texts(cells.texts, sources, np.random.default_rng(seed))
    else:
        wanted = max(_FEWEST_PORTIONS, _PORTIONS_A_PERIOD * periods)
        counts = (wanted * cells.sizes / cells.sizes.sum()).round().clip(min=1).astype(np.int64)
        places = (sources.lots * counts[sources.cells]).astype(np.int64)
    starts = counts.cumsum() - counts
    of_portion = np.repeat(np.arange(len(counts)), counts)
    units: Ints = np.arange(len(of_portion))
    if width > np.median(cells.last - cells.first + 1):
        # An author writes in neighbouring cells, so their portions are alike and count together.
        units = numbered((cells.first // width)[of_portion], units - starts[of_portion])
    return Portions(of_portion, units, starts[sources.cells] + places)


def _years_of_a_unit(sources: Sources) -> int:
    """The number of years from the first text of a unit to its last, for the median line."""
    count = int(sources.units.max(initial=0)) + 1
    first, last = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(first, sources.units, sources.years)
    np.maximum.at(last, sources.units, sources.years)
    spans = (last - first + 1)[sources.units]
    if not sources.lines.any():
        return 1
    return int(np.quantile(spans, 0.5, weights=sources.lines, method="inverted_cdf"))


def _is_series(cells: SizedCells, sources: Sources, periods: int) -> bool:
    if periods >= _LONG_SERIES:
        return True
    if periods < _SERIES or cells.texts is not None:
        return False
    units = int(numbered(cells.first[sources.cells], sources.units).max(initial=0)) + 1
    return bool(units < _FEW_UNITS * periods and sources.lines.sum() >= _MANY_HITS * units)


def _among_texts(texts: Ints, sources: Sources, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The number of each cell's portions, and each source's place among those of its cell."""
    counts, places = np.ones(len(texts), dtype=np.int64), np.zeros(len(sources.cells), np.int64)
    for cell, stated in enumerate(texts.tolist()):
        own = np.flatnonzero(sources.cells == cell)
        lots, unit = np.unique(sources.lots[own], return_inverse=True)
        seats = max(len(lots) + max(stated - len(own), 0), 1)
        counts[cell] = min(seats, _MOST_PORTIONS)
        places[own] = random.choice(seats, len(lots), replace=False)[unit] % counts[cell]
    return counts, places
