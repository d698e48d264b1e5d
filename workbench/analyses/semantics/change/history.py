"""How one word changed: its path over time, its neighbours, its contexts and its typical lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from workbench.analyses.semantics.change.company import GAINED, LOST, Company
from workbench.analyses.semantics.change.use_vectors import CountVectors, UseVectors, own_part
from workbench.analyses.semantics.change.uses import EARLY, LATE, DatedText, Uses
from workbench.analyses.semantics.change.word_lists import Words
from workbench.core.arrays import Floats, Ints, Mask, unit
from workbench.core.result import LineSource, Result, Row
from workbench.core.task import in_parallel
from workbench.engine.selection import Selection, concordance_of, lines_at
from workbench.engine.timeline import Timeline
from workbench.engine.word_choice import function_word_codes
from workbench.query.concordance import LINE_COLUMNS, Concordance
from workbench.query.hits import Hits
from workbench.stats.inference.design import numbered
from workbench.stats.shift import Shifts, use_weights

OLD, NEW = "old", "new"
_LANDMARKS = 4_000  # the commonest words, among which neighbours are sought
_LANDMARK_USES = 150  # over all periods
_LANDMARK_UNITS = 5
_NEAR = 20  # a word's neighbours are the so many nearest words
_FEWEST_FOR_A_POINT = 5  # uses of a period on the path
_NAMED_ON_THE_PATH = 3
_LINES_OF_A_NEIGHBOUR = 25
_PATH_PERMUTATIONS = 100


@dataclass(frozen=True)
class Landmarks:
    """Frequent words, each with the direction of its mean use over all periods."""

    names: pl.Series
    vectors: Floats

    @classmethod
    def beside(cls, word: Words, counts: CountVectors, seed: int) -> "Landmarks":
        """Function words, words of few units and the word itself are left out."""
        text, side = word.text, counts.contexts.side
        ids = np.where(side.of_code < _LANDMARKS, side.of_code, -1)
        ids[function_word_codes(text.corpus) | np.isin(ids, ids[word.of_code >= 0])] = -1
        names = side.words["word"].head(_LANDMARKS)
        uses = Uses.drawn(text, ids, len(names), -(-_LANDMARK_USES // len(text.timeline)), seed)
        units = text.design.take(text.documents).unit_count

        def direction(number: int) -> Floats:
            positions = uses.of(number)
            documents = text.corpus.document_of(positions)
            if len(np.unique(text.design.units[documents])) < min(_LANDMARK_UNITS, units / 2):
                return counts.centre * 0
            return _direction(text, positions, own_part(counts, positions) - counts.centre)

        vectors = np.array(in_parallel(direction, range(len(names)), "Finding neighbours"))
        known = np.flatnonzero(vectors.any(axis=1))
        return cls(names.gather(known), vectors[known])

    def nearest(self, vector: Floats, count: int) -> Ints:
        return np.argsort(-(self.vectors @ vector), kind="stable")[:count]


def _mean(text: DatedText, positions: Ints, vectors: Floats) -> Floats:
    """The mean of some uses, weighted so that each unit counts about alike."""
    weights = use_weights(text.blocks.of_document.take(text.corpus.document_of(positions)))
    return np.asarray((weights[:, None] * vectors).sum(axis=0) / max(weights.sum(), 1e-9))


def _direction(text: DatedText, positions: Ints, vectors: Floats) -> Floats:
    return unit(_mean(text, positions, vectors))


@dataclass(frozen=True)
class History:
    """`measure` gives the vectors of the `sample`. Neighbours always come from the counts."""

    word: Words
    sample: Ints
    measure: UseVectors
    counts: CountVectors
    company: Company
    steps: Timeline  # the periods of the path
    top: int
    seed: int

    @property
    def _text(self) -> DatedText:
        return self.word.text

    @cached_property
    def positions(self) -> Ints:
        """All uses in the periods."""
        found = self._text.corpus.find(self.word.of_code >= 0)
        return found[self._text.documents.take(self._text.corpus.document_of(found))]

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks.beside(self.word, self.counts, self.seed)

    @cached_property
    def _centred(self) -> Floats:
        """The sample's vectors from the counts, in the space of the landmarks."""
        return own_part(self.counts, self.sample) - self.counts.centre

    def _sides(self, positions: Ints) -> Ints:
        return self._text.sides.take(self._text.corpus.document_of(positions))

    def _steps(self, positions: Ints) -> Ints:
        return self.steps.of_document.take(self._text.corpus.document_of(positions))

    def _direction_of(self, chosen: Mask) -> Floats:
        return _direction(self._text, self.sample[chosen], self._centred[chosen])

    @cached_property
    def side_directions(self) -> Floats:
        return np.array([self._direction_of(self._sides(self.sample) == s) for s in (EARLY, LATE)])

    @cached_property
    def step_directions(self) -> dict[int, Floats]:
        """For each period of the path that has enough uses."""
        steps = self._steps(self.sample)
        enough = np.flatnonzero(np.bincount(steps) >= _FEWEST_FOR_A_POINT)
        return {int(step): self._direction_of(steps == step) for step in enough}

    def steps_along_the_shift(self) -> list[float]:
        """How far each of `step_directions` lies in the direction from the early use to the late.

        A unit's uses are placed by the direction that the other units give. Otherwise chance alone
        would part the early periods from the late ones, as a sudden change does.
        """
        text, vectors = self._text, self._centred
        documents = text.corpus.document_of(self.sample)
        blocks, units = (
            text.blocks.of_document.take(documents),
            numbered(text.design.units[documents]),
        )
        sides, steps = self._sides(self.sample), self._steps(self.sample)
        weighted = use_weights(blocks)[:, None] * vectors

        def without_each_unit(side: int) -> Floats:
            sums = np.zeros((units.max() + 1, vectors.shape[1]))
            np.add.at(sums, units[sides == side], weighted[sides == side])
            if np.count_nonzero(sums.any(axis=1)) < 2:  # a side's only unit cannot be left out
                return unit(np.broadcast_to(sums.sum(axis=0), sums.shape))
            return unit(sums.sum(axis=0) - sums)

        shifts = unit(without_each_unit(LATE) - without_each_unit(EARLY))
        along = np.einsum("ud,ud->u", vectors, shifts[units])
        places = []
        for step in self.step_directions:
            weights = use_weights(blocks[steps == step])
            length = max(float(np.linalg.norm(weights @ vectors[steps == step])), 1e-9)
            places.append(float(weights @ along[steps == step]) / length)
        return places

    def _shift_between(self, first: int, step: int) -> Shifts:
        pair = self.steps.in_documents(np.isin(self.steps.of_document, [first, step]))
        text = DatedText(pair, self._text.design)
        uses = self.sample[text.documents.take(text.corpus.document_of(self.sample))]
        return Shifts.of(self.measure.comparer(text, _PATH_PERMUTATIONS, self.seed)(uses)[None])

    def path(self) -> pl.DataFrame:
        """Each period's distance from the first that has enough uses, and its nearest words."""
        distance, baseline = np.full((2, len(self.steps)), np.nan)
        nearest: list[str | None] = [None] * len(self.steps)
        first = min(self.step_directions, default=0)
        for step, direction in self.step_directions.items():
            rows = self.landmarks.nearest(direction, _NAMED_ON_THE_PATH)
            nearest[step] = ", ".join(self.landmarks.names.gather(rows))
            distance[step] = baseline[step] = 0
            if step != first:
                shift = self._shift_between(first, step)
                distance[step], baseline[step] = shift.distance[0], shift.baseline[0]
        columns = {
            "period": self.steps.periods.first,
            "uses": np.bincount(self._steps(self.positions), minlength=len(self.steps)),
            "excess": distance - baseline,
            "distance": distance,
            "baseline": baseline,
            "neighbours": pl.Series(nearest, dtype=pl.String),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def neighbours(self) -> pl.DataFrame:
        """The words that are among the nearest on only one side, by how much nearer they are."""
        early, late = self.side_directions
        table = pl.DataFrame(
            {
                "neighbour": self.landmarks.names,
                "early": (self.landmarks.vectors @ early).astype(float),
                "late": (self.landmarks.vectors @ late).astype(float),
            }
        ).with_columns(difference=pl.col("late") - pl.col("early"))
        near = min(_NEAR, table.height // 4) if early.any() and late.any() else 0
        was, became = (
            pl.col(n).rank("ordinal", descending=True) <= near for n in ("early", "late")
        )
        closer = pl.col("difference") > 0
        gained = pl.when(became & ~was & closer).then(pl.lit(GAINED))
        direction = gained.when(was & ~became & ~closer).then(pl.lit(LOST))
        table = table.select("neighbour", direction.alias("direction"), pl.exclude("neighbour"))
        table = table.drop_nulls().sort("direction", -pl.col("difference").abs(), "neighbour")
        return table.filter(pl.int_range(pl.len()).over("direction") < self.top)

    def typical_lines(self) -> pl.DataFrame:
        """The uses that lie farthest out along the shift, on their own side. One for each unit."""
        text, sides = self._text, self._sides(self.sample)
        vectors = own_part(self.measure, self.sample)
        early, late = (_mean(text, self.sample[sides == s], vectors[sides == s]) for s in (0, 1))
        along = (vectors - (early + late) / 2) @ unit(late - early)
        parts = []
        for name, side, scores in ((OLD, EARLY, -along), (NEW, LATE, along)):
            rows = np.flatnonzero((sides == side) & (scores > 0) & early.any() & late.any())
            rows = rows[np.argsort(-scores[rows], kind="stable")]
            units = text.design.units.take(text.corpus.document_of(self.sample[rows]))
            rows = rows[np.sort(np.unique(units, return_index=True)[1])][: self.top]
            lines = Concordance(Hits(text.corpus, self.sample[rows], self.sample[rows]))
            parts.append(
                lines.page(0, len(rows)).select(
                    pl.lit(name).alias("use"),
                    pl.Series("typicality", scores[rows], pl.Float64),
                    *LINE_COLUMNS,
                )
            )
        return pl.concat(parts)

    def line_sources(self) -> dict[str, LineSource]:
        corpus, documents = self._text.corpus, self._text.documents

        def of(positions: Ints) -> Result:
            return lines_at(corpus, positions, positions, documents)

        def of_period(row: Row, column: str | None) -> Result:
            during = self.steps.during(row["period"])
            return of(self.positions[during.take(corpus.document_of(self.positions))])

        def of_neighbour(row: Row, column: str | None) -> Result:
            """The uses that are most like the neighbour's, on the side where it is near."""
            side = {"early": EARLY, "late": LATE}.get(column or "", row["direction"] == GAINED)
            rows = np.flatnonzero(self._sides(self.sample) == side)
            vector = self.landmarks.vectors[self.landmarks.names.index_of(row["neighbour"])]
            rows = rows[np.argsort(-(self._centred[rows] @ vector), kind="stable")]
            return of(np.sort(self.sample[rows[:_LINES_OF_A_NEIGHBOUR]]))

        def of_context(row: Row, column: str | None) -> Result:
            uses = self.positions[np.isin(self._sides(self.positions), sides_of_column(column))]
            uses, places = self.company.occurrences(uses, row["context"])
            hits = Hits(corpus, uses, uses, {"context": places})
            return concordance_of(Selection.of(hits, documents))

        def of_line(row: Row, column: str | None) -> Result:
            return of(np.array([row["cpos"]], dtype=np.int32))

        return {
            "contexts": of_context,
            "neighbours": of_neighbour,
            "lines": of_line,
            "path": of_period,
        }


def sides_of_column(column: str | None) -> list[int]:
    """The uses that a cell stands for: the early ones, the late ones, or both."""
    name = (column or "").partition("_")[0]
    return {"early": [EARLY], LOST: [EARLY], "late": [LATE], GAINED: [LATE]}.get(
        name, [EARLY, LATE]
    )
