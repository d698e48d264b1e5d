"""One curve of `frequency`: its rates, its types and hapaxes, and their intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.result import Result
from workbench.engine.fillers import Fillers
from workbench.engine.selection import Selection
from workbench.engine.tallies import Estimate
from workbench.engine.timeline import Timeline
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.design import Design, numbered
from workbench.stats.inference.intervals import PeriodRates, PeriodSample
from workbench.stats.productivity import TypeCounts, rarefied, rarefied_errors
from workbench.store.lines import holds_lines
from workbench.store.sized_lines import line_weights

_MOST_UNITS = 50  # in a period; more are left out in this many groups, which is as good


@dataclass(frozen=True)
class Productivity:
    """The rarefied counts of each period."""

    size: int  # the number of hits in which they are expected
    values: TypeCounts
    errors: TypeCounts
    freedom: Floats


class Tally:
    """The hits of each document in the periods. `design` is that of the whole corpus.

    `weights` has the number of hits that one stands for, in each document of the corpus.
    """

    def __init__(
        self, selection: Selection, timeline: Timeline, design: Design, weights: Floats
    ) -> None:
        self.selection, self.timeline = selection, timeline
        self.estimate = Estimate(selection, timeline)
        self.sample: PeriodSample = timeline.sample(design)
        self._weights = weights[timeline.documents]
        self.is_download_sample = bool((self._weights > 1).any())

    @cached_property
    def counts(self) -> Floats:
        """The hits of each document in the periods, scaled up if they are a sample."""
        return self.estimate.by_document[self.timeline.documents] * self._weights

    @cached_property
    def hits(self) -> Floats:
        """Of each period. NaN if a sample has missed it."""
        return np.where(self.estimate.known, self.sample.totals(self.counts), np.nan)

    @cached_property
    def seen_in_period(self) -> Floats:
        """The share of each period's hits that were in the sample, or 1."""
        sampled = self.estimate.sampled.clip(min=1)
        shares: Floats = sampled / (sampled + self.estimate.unseen)
        if not self.is_download_sample:
            return shares
        # By Kish's effective size, if the lines of a period have different weights.
        counts = self.counts + 1e-9
        totals, weighted = self.sample.totals(counts), self.sample.totals(counts * self._weights)
        return shares * np.divide(totals, weighted, out=np.ones_like(totals), where=weighted > 0)

    @cached_property
    def seen_share(self) -> Floats:
        """`seen_in_period`, for each document."""
        return self.seen_in_period.take(self.sample.periods)

    @cached_property
    def rates(self) -> PeriodRates:
        """A sample tells as much as the same share of the text would."""
        sizes = self.timeline.corpus.document_sizes[self.timeline.documents]
        return PeriodRates(self.sample, self.counts * self.seen_share, sizes * self.seen_share)


class Series(Tally):
    """`keys` says which corpus, query, group and variant.

    `sized` has the same hits in the same periods, in documents whose sizes are known. For whole
    texts it is the series itself, and for the lines of a concordance it may be None.
    """

    def __init__(
        self,
        keys: dict[str, Any],
        selection: Selection,
        timeline: Timeline,
        fillers: Fillers,
        design: Design,
        sized: Tally | None = None,
    ) -> None:
        corpus = sized.timeline.corpus if sized else timeline.corpus
        super().__init__(selection, timeline, design, line_weights(corpus))
        self.keys, self.fillers = keys, fillers
        self.sized: Tally | None = sized
        if not holds_lines(corpus):
            selection.require_size()
            self.sized = self

        # Each unit's documents in each period form a row. Rows are in order of their periods.
        periods, units = self.sample.periods, self.sample.design.units
        rows = numbered(periods, units)
        rows = numbered(periods, rows % _MOST_UNITS)
        row_of_document = np.zeros(len(self.timeline.of_document), dtype=np.int64)
        row_of_document[self.timeline.documents] = rows
        self._row_periods = np.zeros(int(rows.max(initial=0)) + 1, dtype=np.int64)
        self._row_periods[rows] = periods
        documents = self.selection.hits.documents
        self._hit_periods = self.timeline.of_document[documents]
        self._by_unit = Counts.of_pairs(
            row_of_document.take(documents),
            np.where(self._hit_periods >= 0, self.fillers.ids, -1),
            (len(self._row_periods), len(self.fillers.words)),
        )
        self.types = self._by_unit.merged(self._row_periods, len(self.timeline))
        self.filled: Ints = self.types.sizes.astype(np.int64)  # hits with a token in the slot

    @property
    def name(self) -> str:
        return ", ".join(str(value) for value in self.keys.values() if value is not None)

    def productivity(self, size: int) -> Productivity:
        types = self.types
        values = rarefied(types.rows, types.counts, len(self.timeline), size)
        rows = np.flatnonzero(self._by_unit.sizes)
        by_unit = self._by_unit.take_rows(rows)
        errors, freedom = rarefied_errors(by_unit, self._row_periods[rows], types, size)
        return Productivity(size, values, errors, freedom)

    def kinds_of_type(self) -> dict[str, Mask]:
        """Which of the (period, filler) pairs each column of the table counts."""
        words, ids = self.types.features, self.fillers.ids
        first = np.zeros(len(words), dtype=np.bool_)
        first[np.unique(words, return_index=True)[1]] = True
        everywhere = np.bincount(ids[ids >= 0], minlength=len(self.fillers.words))
        return {
            "types": np.ones_like(first),
            "hapaxes": self.types.counts == 1,
            "new_types": first,
            "corpus_hapaxes": everywhere[words] == 1,
        }

    def lines(self, period: int, column: str | None) -> Result:
        number = int(np.searchsorted(self.timeline.periods.first, period))
        rows = self._hit_periods == number
        if column in (kinds := self.kinds_of_type()):
            counted = self.types.features[kinds[column] & (self.types.rows == number)]
            rows &= np.isin(self.fillers.ids, counted)
        return self.selection.lines(rows)
