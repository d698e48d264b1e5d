"""Periods that a user's sizes cover, but that the search behind a concordance may not have covered.

A corpus grows from one edition to the next, and users paste its whole table of sizes. Such a period
has no line, which would pass for the end of the construction.
"""

import polars as pl

from workbench.core.finding import Caveat
from workbench.core.phrases import listing, years
from workbench.formats.lines.sizes import FIRST, LAST, SIZE

_LEAST_EXPECTED = 10  # lines; with so many expected, chance gives none once in 22,000 times


def unsearched_note(sizes: pl.DataFrame) -> Caveat | None:
    """A warning if the lines start or stop abruptly. `sizes` has the further column `lines`."""
    periods = sizes.group_by(FIRST, LAST).agg(pl.sum(SIZE, "lines")).sort(FIRST)
    ends = filter(None, (_empty_start(periods), _empty_start(periods.reverse())))
    if not (spans := listing([years(first, last) for first, last in ends])):
        return None
    return Caveat(
        f"The sizes cover {spans}, where there is no line, though the period next to it has many. "
        "That counts as a rate of 0. If you did not search those years, delete their sizes.",
        f"no line in {spans}",
    )


def _empty_start(periods: pl.DataFrame) -> tuple[int, int] | None:
    """The years before the first line, if the rate beside them would have given many lines."""
    filled = (periods["lines"] > 0).arg_true()
    if not len(filled) or not (count := filled[0]):
        return None
    rate = periods[count, "lines"] / periods[count, SIZE]
    if rate * periods[count - 1, SIZE] < _LEAST_EXPECTED:
        return None
    return min(periods[:count][FIRST]), max(periods[:count][LAST])
