"""Which documents `divergence` compares with which: successive periods, or two parts."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.wording import counted
from workbench.engine.comparison import Part, compared_design, timelines
from workbench.engine.context import Context
from workbench.engine.counts import members
from workbench.engine.design import DesignOptions, design_of
from workbench.engine.timeline import Timeline, document_count, timeline
from workbench.stats.inference.design import FEWEST_UNITS, Design

DEFAULT_PERIODS = 5


class Pair(NamedTuple):
    """The numbers of two groups, and what the columns `period` and `reference` call them."""

    own: int
    reference: int
    label: int | str
    reference_label: int | str


@dataclass(frozen=True)
class Layout:
    """Documents are numbered from 0, one part after another, as in `Ngrams`."""

    parts: list[Part]
    design: Design
    groups: list[Ints]  # the documents of each
    pairs: list[Pair]
    years: Ints | None = None  # of each document, if the groups are successive periods

    def labels(self, lengths: list[int]) -> list[pl.Series]:
        """The columns `period` and `reference`, given the number of rows that each pair has."""
        rows = pl.Series(np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths))
        return [
            pl.Series("period", [pair.label for pair in self.pairs]).gather(rows),
            pl.Series("reference", [pair.reference_label for pair in self.pairs]).gather(rows),
        ]


def successive(context: Context, options: DesignOptions, part: Part, periods: str | None) -> Layout:
    """Each period against the one before it."""
    line = timeline(context, part.corpus, part.documents, periods, about=DEFAULT_PERIODS)
    if len(line) < 2:
        raise WorkbenchError(
            f"All of these documents are in one period, {line.periods.labels()[0]}. Give narrower "
            "--periods, or compare two parts with --against or --reference."
        )
    if periods is None:
        line = _without_small_ends(context, line)
    dated = line.of_document >= 0
    labels = enumerate(pairwise(line.periods.first.tolist()))
    return Layout(
        [Part(part.corpus, dated)],
        design_of(context, options, part.corpus, dated).take(dated),
        members(line.of_document[line.documents], len(line)),
        [Pair(number + 1, number, later, earlier) for number, (earlier, later) in labels],
        part.corpus.documents["year"].gather(line.documents).to_numpy(),
    )


def _without_small_ends(context: Context, line: Timeline) -> Timeline:
    """Join a first or last period to its neighbour, if round years leave it only a few documents.

    Otherwise those few documents would decide which features count as typical throughout.
    """
    periods = members(line.of_document, len(line))
    counts = [document_count(line.corpus, rows) for rows in periods]
    starts = np.ones(len(line), dtype=np.bool_)  # the periods that begin one of the new periods
    for end, start in ((0, 1), (-1, -1)):
        if counts[end] < min(FEWEST_UNITS, np.median(counts) / 2) and starts.sum() > 2:
            starts[start] = False
            context.note(
                f"The period {line.periods.labels()[end]} has only "
                f"{counted(counts[end], 'document')}, and was joined to its neighbour."
            )
    joined = Periods(line.periods.first[starts], line.periods.last[np.roll(starts, -1)])
    context.period_ends.clear()
    context.period_ends.update(zip(joined.first.tolist(), joined.last.tolist(), strict=True))
    return line.regrouped(joined)


def side_by_side(
    context: Context, options: DesignOptions, parts: dict[str, Part], periods: str | None
) -> Layout:
    """One part against another: as wholes, or within each period."""
    name, reference = parts
    if periods is None:
        sides = list(parts.values())
        own, theirs = (int(part.documents.sum()) for part in sides)
        groups: list[Ints] = [np.arange(own), own + np.arange(theirs)]
        pairs = [Pair(0, 1, name, reference)]
    else:
        sides, groups, shared = _in_shared_periods(context, timelines(context, parts, periods))
        pairs = [Pair(2 * n, 2 * n + 1, period, reference) for n, period in enumerate(shared)]
    design = compared_design(context, options, *sides)
    first = int(sides[0].documents.sum())
    side = (np.arange(len(design)) >= first).astype(np.int64)
    fewest = design.units_in(side, 2).min()
    if fewest < FEWEST_UNITS and design.unit_count < design.by_documents().unit_count:
        context.note(
            f"One side has only {counted(fewest, 'value')} of {options.unit}, so documents are "
            "the units. The result describes these texts, not the language."
        )
        design = design.by_documents()
    return Layout(sides, design, groups, pairs)


def _in_shared_periods(
    context: Context, lines: list[Timeline]
) -> tuple[list[Part], list[Ints], list[int]]:
    """The two sides in the periods that both have, two groups a period, and those periods."""
    ours, theirs = (line.periods.first for line in lines)
    periods = np.intersect1d(ours, theirs)
    if not len(periods):
        raise WorkbenchError("The two sides share no period. Widen --periods, or leave it out.")
    if unshared := np.setxor1d(ours, theirs).tolist():
        context.note(f"Left out, with text on one side only: {', '.join(map(str, unshared))}.")
    sides, group = [], []
    for side, line in enumerate(lines):
        first = line.periods.first[line.of_document]
        documents = (line.of_document >= 0) & np.isin(first, periods)
        sides.append(Part(line.corpus, documents))
        group.append(2 * np.searchsorted(periods, first[documents]) + side)
    return sides, members(np.concatenate(group), 2 * len(periods)), periods.tolist()
