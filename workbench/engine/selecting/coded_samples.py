"""Counting hits of which only a random sample was coded."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints, Mask
from workbench.query.coding import Coding
from workbench.query.hits import Hits
from workbench.query.samples import Sample, populations
from workbench.query.values import folded

_TOLERATED_GROWTH = 1.02  # of the number of hits since the draw, as by corrections to the texts
_LEAST_CHANCE = 1e-5  # a draw that is less likely than this was not random


@dataclass(frozen=True)
class Weighting:
    """What is known of a sample, with one value for each hit that was found.

    The hits of a sample may be tested several times, as by `keep` and then by `sense`. A hit that
    `reached` the last test has passed the earlier ones.
    """

    weights: Floats  # the number of hits that each stands for; 0 outside the sample
    reached: Mask
    objection: str | None = None  # why the sample cannot be scaled up

    @classmethod
    def of_draw(cls, sample: Sample, drawn: Mask) -> Self:
        weights = np.zeros(len(drawn))
        weights[drawn] = _weights(pl.DataFrame({"label": sample.labels, "coded": True})).to_numpy()
        return cls(weights, drawn)

    def take(self, rows: Mask) -> "Weighting":
        return Weighting(self.weights[rows], self.reached[rows], self.objection)


def _weights(members: pl.DataFrame) -> pl.Series:
    """The size of each member's population, divided by the number of its coded members."""
    coded = pl.col("coded").sum().clip(lower_bound=1).over("label")
    return members.select(pl.lit(populations(members["label"])["population"]) / coded).to_series()


def chosen_by_words(hits: Hits, coded: Mask) -> bool:
    """Whether the coded hits are too close together in alphabetical order to be a random draw.

    They are if the user has coded only the top of a sorted sample, or only one word's lines. Of
    n random hits, all lie in a range that holds the share q of the hits with a chance of at most
    n q^(n - 1). Shares are taken within each year, since periods may be sampled unequally.
    """
    if not coded.any():
        return False
    years = hits.corpus.documents["year"].rank("dense").fill_null(0).to_numpy().take(hits.documents)
    hits_of_year = np.bincount(years).clip(min=1)
    for positions in (hits.start - 1, hits.start, hits.end + 1, *hits.slots.values()):
        ranks = _alphabetical_ranks(hits, positions)
        in_range = (ranks >= ranks[coded].min()) & (ranks <= ranks[coded].max())
        shares = (np.bincount(years, in_range) / hits_of_year).take(years[coded])
        if len(shares) * shares.prod() / shares.min() < _LEAST_CHANCE:
            return True
    return False


def _alphabetical_ranks(hits: Hits, positions: Ints) -> Ints:
    """The rank of the word at each position, in the order of a sorted concordance."""
    corpus = hits.corpus
    codes = corpus.codes.take(positions, mode="wrap")
    occurs = np.bincount(codes) > 0
    words = corpus.lexicon["word"].texts(np.flatnonzero(occurs))
    ranks: Ints = np.zeros(len(occurs), dtype=np.int64)
    ranks[occurs] = folded(words, "cd").rank("dense").fill_null(0).to_numpy()
    return ranks.take(codes)


class RememberedSample:
    """The sample in which some columns of a coding were coded, as it lies among some hits."""

    def __init__(self, coding: Coding, hits: Hits, columns: list[str]) -> None:
        self._coding, self._hits = coding, hits
        members = coding.sample_behind(columns)
        self.is_begun = bool(members["coded"].any())
        self._rows = pl.DataFrame()
        if self.is_begun:
            members = members.with_columns(weight=_weights(members)).drop_nulls("weight")
            carriers = pl.DataFrame({"carrier": pl.Series(coding.carriers(hits), dtype=pl.Int64)})
            self._rows = carriers.join(members, on="carrier", how="left", maintain_order="left")

    @property
    def weights(self) -> Floats:
        return self._rows["weight"].fill_null(0).to_numpy()

    def coded_before(self, candidates: Mask, coded: Mask) -> Mask:
        """The candidates that were coded first, if the sample was drawn from the others only."""
        outside: Mask = candidates & coded & (self.weights == 0)
        population, covered = self._population()
        excess = int((candidates & covered).sum()) - population
        if abs(excess - int((outside & covered).sum())) < abs(excess):
            return outside
        return np.zeros_like(candidates)

    def objection(self, candidates: Mask) -> str | None:
        """Why the sample cannot stand for these hits, if it cannot."""
        population, covered = self._population()
        found = int((candidates & covered).sum())
        if found <= population * _TOLERATED_GROWTH:
            return None
        return (
            f"The sample in the coding '{self._coding.name}' was drawn from {population:,} hits, "
            f"so it cannot stand for these {found:,}. Use the same query, --where and --keep as "
            "for the sample. Or give --coded exact to count the coded hits only, or --coded "
            "sample to scale them up all the same."
        )

    def _population(self) -> tuple[int, Mask]:
        """How many hits the sample was drawn from, and which of today's hits are in their years."""
        drawn_from = populations(self._rows["label"].drop_nulls().unique())
        years = self._hits.corpus.documents["year"]
        covered = np.zeros(len(years), dtype=np.bool_)
        for first, last in drawn_from.select("first", "last").unique().rows():
            own = years.is_null() if None in (first, last) else years.is_between(first, last)
            covered |= own.fill_null(False).to_numpy()
        return int(drawn_from["population"].sum()), covered.take(self._hits.documents)
