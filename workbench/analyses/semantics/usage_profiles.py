"""What each cluster or label of a token space is like: its words, its lines and its history."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from workbench.analyses.semantics.labels import Labels
from workbench.analyses.semantics.token_space import LineVectors, context_spans
from workbench.core.arrays import Ints, Mask, distinct, spans
from workbench.core.figure import PERIOD, Figure, Layer, Panel
from workbench.core.task import in_parallel
from workbench.engine.fillers import default_attribute
from workbench.engine.sparklines import sparklines
from workbench.engine.timeline import Timeline
from workbench.engine.word_choice import function_word_codes, punctuation_codes
from workbench.query.hits import Hits
from workbench.stats.association import signed_g2
from workbench.stats.blas import slices
from workbench.stats.inference.design import Design
from workbench.stats.inference.intervals import PeriodShares
from workbench.stats.vector_space import cosines

TYPICAL_WORDS = 15
CENTRAL_LINES = 10
_NAMING_WORDS = 5
_WORDS_IN_A_LEGEND = 3
_FEWEST_LINES_WITH_A_WORD = 2
_CANDIDATE_LINES = 1_000  # of a group, among which its central ones are sought
_LINES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Profiles:
    """`groups` has the cluster or label of each of `hits`. `key` is its column in the tables."""

    hits: Hits
    groups: Labels
    key: str
    window: int
    inside: bool  # the context is the hit itself, which is a sample of running text

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.groups.ids + 1, minlength=len(self.groups.names) + 1)[1:]

    @cached_property
    def _types(self) -> tuple[pl.Series, Ints]:
        """The words, and the word of each code; -1 for function words and punctuation."""
        corpus = self.hits.corpus
        types = corpus.lexicon[default_attribute(corpus, None)]
        unwanted = function_word_codes(corpus) | punctuation_codes(corpus) | types.codes_with([""])
        return types.values, np.where(unwanted, -1, types.ids)

    def _lines_and_words(self, part: slice) -> tuple[Ints, Ints]:
        """Each distinct pair of one of these lines and a word in its context."""
        hits, (words, of_code) = self.hits.take(part), self._types
        starts, stops = context_spans(hits, self.window, inside=self.inside)
        ids = of_code.take(hits.corpus.codes.take(spans(starts.ravel(), stops.ravel())))
        lines = np.repeat(np.arange(part.start, part.stop), (stops - starts).sum(axis=1))
        own, word = np.divmod(distinct((lines * len(words) + ids)[ids >= 0]), len(words))
        return own, word

    def lines_with(self, word: str) -> Mask:
        """The hits that have this word in their context."""
        found, number = np.zeros(len(self.hits), dtype=np.bool_), self._types[0].index_of(word)
        for part in slices(len(self.hits), _LINES_AT_ONCE):
            lines, words = self._lines_and_words(part)
            found[lines[words == number]] = True
        return found

    @cached_property
    def words(self) -> pl.DataFrame:
        """The context words that most set a group's lines apart from the other groups', by G2."""
        words, groups = self._types[0], len(self.groups.names)
        table = np.zeros((groups + 1) * len(words), dtype=np.int64)
        for part in slices(len(self.hits), _LINES_AT_ONCE):
            lines, ids = self._lines_and_words(part)
            cells = (self.groups.ids.take(lines) + 1) * len(words) + ids
            table += np.bincount(cells, minlength=len(table))
        table = table.reshape(groups + 1, -1)[1:]
        group, word = np.nonzero(table >= _FEWEST_LINES_WITH_A_WORD)
        own, totals = table[group, word], table.sum(axis=0).take(word)
        found = pl.DataFrame(
            {
                "number": group,
                self.key: pl.Series(self.groups.names, dtype=pl.String).gather(group),
                "word": words.gather(word),
                "lines": own,
                "other_lines": totals - own,
                "g2": signed_g2(own, totals, self._sizes.take(group), int(self._sizes.sum())),
            }
        )
        ranked = found.filter(pl.col("g2") > 1e-9)
        ranked = ranked.sort("number", -pl.col("g2").round_sig_figs(9), "word").drop("number")
        return ranked.filter(pl.int_range(pl.len()).over(self.key) < TYPICAL_WORDS)

    def _first_words(self, count: int) -> list[str]:
        parts = (self.words.filter(pl.col(self.key) == name) for name in self.groups.names)
        return [", ".join(part["word"].head(count)) for part in parts]

    def named_groups(self) -> Labels:
        """The groups with their first words after their names, since a number says nothing."""
        pairs = zip(self.groups.names, self._first_words(_WORDS_IN_A_LEGEND), strict=True)
        names = [f"{name}: {words}" if words else name for name, words in pairs]
        return Labels(self.groups.column, names, self.groups.ids)

    def central_lines(self, vectors: LineVectors, rows: Ints, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines closest to each group's mean vector. `rows` are the hits' rows in `vectors`."""

        def central(number: int) -> pl.DataFrame:
            own = np.flatnonzero(self.groups.ids == number)
            own = own[:: -(-len(own) // _CANDIDATE_LINES)]
            whole = vectors.of(rows[own]).astype(float)
            similarity = cosines(whole, whole.mean(axis=0))
            best = np.argsort(-similarity.round(9), kind="stable")[:CENTRAL_LINES]
            name = pl.lit(self.groups.names[number]).alias(self.key)
            return lines[own[best]].select(
                name, pl.Series("similarity", similarity[best]), pl.all()
            )

        return pl.concat(in_parallel(central, range(len(self.groups.names))))

    def summary(self, central: pl.DataFrame) -> pl.DataFrame:
        """A row for each group, with its most central line."""
        table = pl.DataFrame(
            {
                self.key: self.groups.names,
                "lines": self._sizes,
                "share": self._sizes / self._sizes.sum(),
                "typical_words": self._first_words(_NAMING_WORDS),
            }
        )
        firsts = central.unique(self.key, keep="first", maintain_order=True)
        return table.hstack(firsts.select("before", "text", "after"))


def shares_over_time(
    hits: Hits, groups: Labels, key: str, line: Timeline, design: Design
) -> pl.DataFrame:
    """Each group's share of a period's lines. The 95% interval allows for the units."""
    documents, sample = hits.corpus.documents.height, line.sample(design)

    def by_document(chosen: Mask) -> Ints:
        return np.bincount(hits.documents[chosen], minlength=documents).take(line.documents)

    trials, parts = by_document(groups.ids >= 0).astype(float), []
    for number, name in enumerate(groups.names):
        counts = by_document(groups.ids == number).astype(float)
        share = PeriodShares(sample, counts, trials).as_counted
        columns = {
            "period": line.periods.first,
            key: name,
            "lines": sample.totals(counts).astype(np.int64),
            "all_lines": sample.totals(trials).astype(np.int64),
            "share": share.value,
            "share_low": share.low,
            "share_high": share.high,
        }
        parts.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(parts)


def with_sparklines(summary: pl.DataFrame, shares: pl.DataFrame, key: str) -> pl.DataFrame:
    """The summary with each group's shares by period as a small curve."""
    rows = [shares.filter(pl.col(key) == name)["share"].to_numpy() for name in summary[key]]
    return summary.insert_column(3, sparklines(np.array(rows)).alias("over_time"))


def shares_figure(table: pl.DataFrame, key: str, legend: Mapping[str, str], title: str) -> Figure:
    layers = []
    for part in table.with_row_index("row").partition_by(key, maintain_order=True):
        name = legend.get(part[key][0], part[key][0])
        percent = part.with_columns(pl.col("^share.*$") * 100)
        x, y, low, high, rows = (
            percent[column].to_list()
            for column in ("period", "share", "share_low", "share_high", "row")
        )
        layers.append(
            Layer(kind="line", x=x, y=y, low=low, high=high, label=name, table="periods", rows=rows)
        )
    panel = Panel(layers=layers, x_label=PERIOD, y_label="share of the lines (%)", from_zero=True)
    return Figure(name="periods", title=title, panels=[panel])
