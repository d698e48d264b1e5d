"""A corpus of concordance lines that has the sizes of the corpus that they were taken from.

Analyses count by the rows of `documents`. Here the real rows are followed by rows with no tokens,
which stand for the texts that had no hit. The rows of a cell (one row of the user's table) share
its size, so only whole cells have a size that means anything.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.wording import some_of
from workbench.stats.inference.design import Design
from workbench.store.corpus import StoredCorpus
from workbench.store.runs import Runs


class NoSizes(WorkbenchError):
    """A rate was asked for, and the size of that part of the corpus is not known."""


@dataclass(frozen=True)
class Cells:
    """The arrays have one value for each row of `documents`."""

    numbers: Ints  # the row's cell, or -1
    weights: Floats  # the number of hits that each of its lines stands for
    spans: Periods  # the periods of the table
    middles: Ints  # the year in the middle of its cell
    fields: list[str]  # the other fields that the table has


class SizedLines(Runs):
    """`portions` is the design for tests and intervals of rates: see `stats.inference.portions`."""

    def __init__(
        self, lines: StoredCorpus, documents: pl.DataFrame, cells: Cells, portions: Design
    ) -> None:
        self._whole, self._cells = lines.whole, cells
        self.documents, self.portions = documents, portions
        self.size_fields, self.weights = cells.fields, cells.weights
        self.middle_years = cells.middles
        self.region_fields = lines.region_fields if isinstance(lines, Runs) else []
        self.document_edges = lines.document_edges
        real = lines.whole.document_of(lines.document_edges[:-1])
        added = lines.whole.documents.height + np.arange(documents.height - len(real))
        self.real_rows = np.append(real, added)

    @property
    def document_sizes(self) -> Ints:
        sizes: Ints = self.documents["size"].to_numpy()
        return sizes

    @property
    def is_cut_at_random(self) -> bool:
        """Whether there are more portions than cells."""
        return bool(self.portions.documents.max() > self._cells.numbers.max())

    def documents_with(self, attribute: str) -> Mask:
        return np.ones(self.documents.height, dtype=np.bool_)

    def require_whole_cells(self, chosen: Mask) -> None:
        numbers = self._cells.numbers
        if np.isin(numbers[chosen], numbers[~chosen]).any():
            raise self.unknown_part()

    def unknown_part(self) -> NoSizes:
        known = " and ".join([some_of(self._cells.spans.labels(), 3), *self.size_fields])
        return NoSizes(
            f"The size of this part of the corpus is not known, since the sizes are by {known}. "
            "Choose whole rows of the sizes with --where or --group, or give finer ones with "
            "`workbench corpus sizes`."
        )

    def require_whole_periods(self, chosen: Mask, periods: Periods) -> None:
        own = self._cells.spans.holding(self.documents["year"].filter(chosen).to_numpy())
        for span, is_cut in zip(own.labels(), _cut(own, periods), strict=True):
            if is_cut:
                raise NoSizes(
                    f"These periods cut through {span}, for which there is only one size. Give "
                    "--periods that are made of whole periods of the sizes."
                )

    def usual_periods(self, width: int) -> Periods:
        """Periods of this width if the sizes allow them, and else the periods of the sizes."""
        own = self._cells.spans
        wanted = Periods.of_width(width, own.first)
        return own if _cut(own, wanted).any() else wanted


def _cut(spans: Periods, periods: Periods) -> Mask:
    """The spans that overlap a period without lying inside it."""
    earliest = np.searchsorted(periods.last, spans.first)
    overlaps = np.searchsorted(periods.first, spans.last, side="right") > earliest
    start = periods.index(spans.first)
    return np.asarray(overlaps & ((start < 0) | (start != periods.index(spans.last))))


def line_weights(corpus: StoredCorpus) -> Floats:
    """For each row of `documents`, the number of hits that one of its hits stands for."""
    return corpus.weights if isinstance(corpus, SizedLines) else np.ones(corpus.documents.height)
