"""Choosing documents, and laying them out in periods."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints, Mask, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.wording import counted
from workbench.engine.context import STEP, Context
from workbench.engine.field_conditions import documents_meeting
from workbench.engine.groups import documents_in_group, group_parts
from workbench.stats.inference.design import Design
from workbench.stats.inference.intervals import PeriodSample
from workbench.store.corpus import StoredCorpus
from workbench.store.runs import rows_in
from workbench.store.sized_lines import SizedLines

DECADE = 10
_ROUND_WIDTHS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000)


def real_documents(corpus: StoredCorpus) -> Ints:
    """The document of each row of `corpus.documents`, whose rows may be parts of documents."""
    if corpus is corpus.whole:
        return np.arange(corpus.documents.height)
    if isinstance(corpus, SizedLines):
        return corpus.real_rows
    return rows_in(corpus.whole, corpus)


def document_count(corpus: StoredCorpus, rows: Mask | Ints) -> int:
    """The number of documents that these rows of `corpus.documents` belong to."""
    documents = distinct(real_documents(corpus)[rows])
    return int((documents < corpus.whole.documents.height).sum())


def document_mask(
    context: Context, corpus: StoredCorpus, where: str | None, *, grouped: bool = True
) -> Mask:
    """The documents for which an SQL condition holds, within the group being analysed."""
    chosen = np.ones(corpus.documents.height, dtype=np.bool_)
    if where is not None:
        chosen &= documents_meeting(context, corpus, where)
        if not chosen.any():
            raise WorkbenchError(f"No document of '{corpus.name}' meets the condition {where}")
    if grouped and context.group:
        chosen &= documents_in_group(corpus, group_parts(*context.group))
    return chosen


class InPeriods(ABC):
    """Documents, or the rows of a table of counts, in periods."""

    periods: Periods
    of_document: Ints  # each document's period, or -1 if it is not chosen, undated or outside

    @abstractmethod
    def _years(self, rows: Ints) -> Ints: ...

    def __len__(self) -> int:
        return len(self.periods)

    @cached_property
    def documents(self) -> Ints:
        """The rows of the documents that are in a period."""
        return np.flatnonzero(self.of_document >= 0)

    def totals(self, by_document: Ints | Floats) -> Floats:
        """Sum a number that each document of the corpus has, over each period."""
        return np.bincount(
            self.of_document[self.documents], by_document[self.documents], len(self)
        ).astype(float)

    def sample(self, design: Design) -> PeriodSample:
        """The documents that are in a period, with their part of the corpus's design."""
        rows = self.documents
        return PeriodSample(self.of_document[rows], len(self), self._years(rows), design.take(rows))

    def during(self, first: int, last: int | None = None) -> Mask:
        """The documents of the periods that start from `first` to `last`."""
        starts = self.periods.first[self.of_document]
        return (
            (self.of_document >= 0)
            & (starts >= first)
            & (starts <= (first if last is None else last))
        )

    def regrouped(self, periods: Periods) -> Self:
        """The same documents in wider periods."""
        index = periods.index(self.periods.first)
        of_document = np.where(self.of_document < 0, -1, index[self.of_document])
        return replace(self, periods=periods, of_document=of_document)  # type: ignore[type-var]


@dataclass(frozen=True)
class TableTimeline(InPeriods):
    """Each period of a user's table counts as one document."""

    years: Ints
    periods: Periods
    of_document: Ints

    def _years(self, rows: Ints) -> Ints:
        return self.years[rows]


@dataclass(frozen=True)
class Timeline(InPeriods):
    """The documents of a corpus in periods. Every period has text."""

    corpus: StoredCorpus
    periods: Periods
    of_document: Ints

    def _years(self, rows: Ints) -> Ints:
        if isinstance(self.corpus, SizedLines):  # its sizes say nothing of single years
            return self.corpus.middle_years[rows]
        return self.corpus.documents["year"].gather(rows).to_numpy()

    def sample(self, design: Design) -> PeriodSample:
        has_portions = isinstance(self.corpus, SizedLines) and self.corpus.is_cut_at_random
        return replace(super().sample(design), has_portions=has_portions)

    @cached_property
    def sizes(self) -> Ints:
        return self.totals(self.corpus.document_sizes).round().astype(np.int64)

    def in_documents(self, documents: Mask) -> "Timeline":
        """Only these documents, and the periods in which they have text."""
        own = np.where(documents, self.of_document, -1)
        kept = np.unique(own[own >= 0])
        periods = Periods(self.periods.first[kept], self.periods.last[kept])
        return Timeline(self.corpus, periods, np.where(own < 0, -1, np.searchsorted(kept, own)))


def timeline(
    context: Context,
    corpus: StoredCorpus,
    chosen: Mask,
    periods: str | None,
    *,
    width: int = DECADE,
    about: int | None = None,
) -> Timeline:
    """Without --periods they are `width` years wide, or else chosen to give `about` that many."""
    dated = chosen & corpus.documents["year"].is_not_null().to_numpy()
    years = corpus.documents["year"].fill_null(0).to_numpy()
    if not chosen.any():
        raise WorkbenchError(f"No document of '{corpus.name}' meets the conditions on metadata.")
    if not dated.any():
        raise WorkbenchError(
            f"None of these documents of '{corpus.name}' has a year. Give it a metadata sheet."
        )
    if undated := document_count(corpus, chosen & ~dated):
        context.note(f"Left out: {counted(undated, 'undated document')}.")
    if periods is not None:
        spans = periods_of(context, periods, years[dated])
    elif isinstance(corpus, SizedLines):
        spans = corpus.usual_periods(width).holding(years[dated])
    elif about:
        options = [Periods.of_width(width, years[dated]) for width in _ROUND_WIDTHS]
        spans = min(options, key=lambda spans: abs(np.log(len(spans) / about)))
        context.note(
            f"Periods are {spans.last[0] - spans.first[0] + 1} years wide; --periods sets others."
        )
    else:
        spans = Periods.of_width(width, years[dated])
    of_document = np.where(dated, spans.index(years), -1)
    if not len(spans):
        raise WorkbenchError(
            "No document falls in these periods. "
            f"They date from {years[dated].min()} to {years[dated].max()}."
        )
    if outside := document_count(corpus, dated & (of_document < 0)):
        context.note(f"Left out: {counted(outside, 'document')} outside the periods.")
    if isinstance(corpus, SizedLines):
        corpus.require_whole_periods(chosen, spans)
    context.period_ends.update(zip(spans.first.tolist(), spans.last.tolist(), strict=True))
    return Timeline(corpus, spans, of_document)


def periods_of(context: Context, text: str, years: Ints) -> Periods:
    """Read --periods, keeping the periods in which any of `years` falls."""
    name = text.strip()
    if not name.startswith(STEP) and not (context.steps and name[:1].isalpha()):
        return Periods.parse(text, years)
    result = context.step(name)
    if "stages" not in result.names:
        raise WorkbenchError(f"The step '{name}' has no stages. Name a periodize step.")
    stages = result["stages"].select(pl.col("first", "last")).rows()
    spans = Periods.of_spans([(first, last) for first, last in stages])
    # A stage lasts until the next begins, also where the periodized text or series has a gap.
    return Periods(spans.first, np.append(spans.first[1:] - 1, spans.last[-1])).holding(years)
