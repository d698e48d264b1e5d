"""The periods that are compared, and the uses of words in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from workbench.core.arrays import Ints, Mask, distinct, region_of
from workbench.core.task import in_parallel
from workbench.engine.counts import code_counts, stable_order
from workbench.engine.timeline import Timeline
from workbench.stats.inference.design import Design
from workbench.stats.inference.permutation import Blocks
from workbench.store.corpus import StoredCorpus

EARLY, LATE = 0, 1
NEITHER = -1  # the middle one of an odd number of periods, or text outside the periods
_ALL = 2**32


@dataclass(frozen=True)
class DatedText:
    """The text in its periods and blocks. The periods before the middle are the early *side*."""

    timeline: Timeline
    design: Design

    @property
    def corpus(self) -> StoredCorpus:
        return self.timeline.corpus

    @cached_property
    def documents(self) -> Mask:
        return self.timeline.of_document >= 0

    @cached_property
    def blocks(self) -> Blocks:
        years = self.corpus.documents["year"].fill_null(0).to_numpy()
        return Blocks.of(self.design, self.timeline.of_document, years)

    def periods_of(self, side: int) -> range:
        count = len(self.timeline)
        return range(count // 2) if side == EARLY else range(count - count // 2, count)

    @cached_property
    def sides(self) -> Ints:
        """The side of each document."""
        of_period = np.full(len(self.timeline) + 1, NEITHER)
        for side in (EARLY, LATE):
            of_period[self.periods_of(side)] = side
        return of_period.take(self.timeline.of_document)

    def years_of(self, side: int) -> tuple[int, int]:
        periods, numbers = self.timeline.periods, self.periods_of(side)
        return int(periods.first[numbers[0]]), int(periods.last[numbers[-1]])

    def units_by_side(self, documents: Ints) -> Ints:
        """How many units these documents have on the early side, and on the late."""
        units, sides = self.design.units.take(documents), self.sides.take(documents)
        return np.array([len(distinct(units[sides == side])) for side in (EARLY, LATE)])

    @cached_property
    def code_counts(self) -> list[Ints]:
        """For each period, how often each code of the lexicon occurs."""
        periods = self.timeline.of_document
        return [code_counts(self.corpus, periods == n) for n in range(len(self.timeline))]

    def word_counts(self, of_code: Ints, words: int) -> Ints:
        """A table of words by periods. `of_code` has each code's word, or -1."""
        columns = [np.bincount(of_code + 1, counts, words + 1)[1:] for counts in self.code_counts]
        return np.column_stack(columns).astype(np.int64)


def lots(positions: Ints, seed: int) -> Ints:
    """A random 32-bit number for each position, which does not depend on the other positions.

    So a word has the same sample whichever words are measured with it. The mixing is the last step
    of MurmurHash3.
    """
    mixed = positions.astype(np.uint32) + np.uint32(seed * 0x9E3779B9 % _ALL)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        mixed ^= mixed >> np.uint32(shift)
        mixed *= np.uint32(factor)
    mixed ^= mixed >> np.uint32(16)
    return mixed


@dataclass(frozen=True)
class Uses:
    """The positions of some words' tokens: word by word, and then in the order of the corpus."""

    positions: Ints
    edges: Ints

    @classmethod
    def drawn(cls, text: DatedText, of_code: Ints, words: int, most: int, seed: int) -> Self:
        """About `most` of each word's tokens in each period, or all if there are no more."""
        corpus, codes = text.corpus, text.corpus.codes
        shares = np.zeros((words + 1, len(text.timeline) + 1))  # the last of each stands for -1
        shares[:-1, :-1] = most / text.word_counts(of_code, words).clip(min=most)
        limits = (shares * _ALL).astype(np.int64)
        wanted = of_code >= 0

        def draw(documents: tuple[int, int]) -> tuple[Ints, Ints]:
            start, stop = corpus.document_edges[list(documents)]
            at = np.flatnonzero(wanted.take(codes[start:stop])).astype(np.int32) + start
            own = of_code.take(codes.take(at))
            periods = text.timeline.of_document.take(corpus.document_of(at))
            kept = lots(at, seed) < limits[own, periods]
            return at[kept], own[kept]

        parts = in_parallel(draw, corpus.document_blocks(), "Finding the uses")
        positions, own = (np.concatenate(column) for column in zip(*parts, strict=True))
        edges = np.append(0, np.cumsum(np.bincount(own, minlength=words)))
        return cls(positions.take(stable_order(own)), edges)

    def of(self, word: int) -> Ints:
        return self.positions[self.edges[word] : self.edges[word + 1]]


def codes_around(corpus: StoredCorpus, positions: Ints, window: int) -> tuple[Ints, Ints]:
    """The offsets of a window, and a table of positions by offsets with the codes there.

    Past the end of a document, or past a gap in it, the code is `lexicon.beyond`.
    """
    offsets = np.delete(np.arange(-window, window + 1, dtype=np.int32), window)
    edges = corpus.stretch_edges
    stretches = region_of(edges, positions)
    places = positions[:, None] + offsets
    places[places < edges.take(stretches)[:, None]] = -1
    places[places >= edges.take(stretches + 1)[:, None]] = -1
    return offsets, corpus.codes.take(places)
