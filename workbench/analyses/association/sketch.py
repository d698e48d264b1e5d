"""Show a word's collocates, in a column for each grammatical relation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.association.collocates import (
    MAX_WINDOW,
    Collocates,
    blocks_of,
    collocate_lines,
    listed_codes,
    neighbours,
)
from workbench.analyses.association.collocates_wording import LOG_DICE
from workbench.analyses.association.relations import HEAD, Parses
from workbench.analyses.association.sketch_layout import (
    LEFT,
    NODE,
    PERIOD,
    RIGHT,
    Layout,
    Part,
)
from workbench.analyses.association.sketch_wording import WORD_SKETCHES, sketch_finding
from workbench.core.arrays import Ints, Mask, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.phrases import listing
from workbench.core.result import Result, Row
from workbench.core.step import REQUIRED, option
from workbench.core.task import in_parallel
from workbench.engine.annotated import annotated_documents
from workbench.engine.context import Context
from workbench.engine.counts import code_counts
from workbench.engine.equal_periods import equal_timeline
from workbench.engine.fillers import default_attribute
from workbench.engine.options import CorpusOptions, PeriodOptions
from workbench.engine.selection import Selection
from workbench.engine.timeline import document_mask, timeline
from workbench.engine.word_choice import note_missing_values, word_codes
from workbench.query.hits import Hits
from workbench.query.values import quoted
from workbench.stats.association import log_dice
from workbench.store.corpus import StoredCorpus

_PERIODS = 3  # by default, so that all fit on a screen
_ABSENT = 0.5  # the count of a collocate that a part lacks, where parts are compared
_MINOR_CLASS = 0.1  # a class with a smaller share of a word's tokens is not mentioned
_Related = tuple[Ints, Ints, pl.Series]  # positions, the kind of each, and the kinds' names


class Sketch(CorpusOptions, PeriodOptions):
    """Each relation's words are ranked by logDice, and have the numbers that `collocates
    --relation` gives. In a corpus without parses, the relations are the left and the right
    neighbours of each word class. The table `columns` has the first words of each relation side
    by side. With two words or with periods, it has those that are most typical of each.
    """

    positional = ("corpus", "word")
    main_options = ("word", "against", "by_period", "where")
    papers = (WORD_SKETCHES, LOG_DICE)

    word: str = option(REQUIRED, "The word, perhaps with its class, such as love or love/NOUN.")
    against: str | None = option(None, "A second word to compare it with.", metavar="WORD")
    by_period: bool = option(False, "Compare periods: by default, three with equally much text.")
    top: int = option(
        12, "Number of rows in the table `columns`, for all parts together.", metavar="N", ge=1
    )
    min_count: int = option(1, "List only collocates with at least this count.", metavar="N", ge=1)
    attribute: str | None = option(
        None, "What words are told apart by. Default: lemma, or norm without lemmas.", rare=True
    )
    window: int = option(
        2,
        "Number of neighbours on each side, in a corpus without parses.",
        metavar="N",
        rare=True,
        ge=1,
        le=MAX_WINDOW,
    )

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if self.against and (self.by_period or self.periods):
            raise ValueError("Compare two words with --against, or periods, but not both.")
        return self


@dataclass(frozen=True)
class _Counter:
    """Counts the collocates of a word by their relation."""

    corpus: StoredCorpus
    attribute: str
    window: int | None  # None if the parses are used
    unlisted: Mask  # the codes that are no collocates

    @property
    def _by_class(self) -> bool:
        return self.window is not None and "upos" in self.corpus.lexicon.names

    def as_collocates(self, relation: str) -> Collocates:
        """The options with which `collocates` gives this relation's words."""
        if self.window is None:
            return Collocates(corpus=self.corpus.name, relation=quoted(relation)[1:-1])
        side, _, word_class = relation.partition(" ")
        return Collocates(
            corpus=self.corpus.name,
            left=self.window if side == LEFT else 0,
            right=self.window if side == RIGHT else 0,
            word_class=word_class or None,
            within_sentence=True,
        )

    @cached_property
    def _cells(self) -> Ints:
        """For each code, its word and (where that matters) its class, as one number."""
        words = self.corpus.lexicon[self.attribute]
        if not self._by_class:
            return words.ids
        return self.corpus.lexicon["upos"].ids.astype(np.int64) * len(words.values) + words.ids

    def frequencies(self, documents: Mask) -> Ints:
        """The number of tokens of each cell."""
        tokens = code_counts(self.corpus, documents) * ~self.unlisted
        return np.bincount(self._cells, tokens).astype(np.int64)

    def _tallied(self, near: Ints, kinds: Ints, names: pl.Series, listed: Mask) -> pl.DataFrame:
        codes = self.corpus.codes.take(near)
        pairs = kinds.astype(np.int64) << 32 | self._cells.take(codes)
        pairs, observed = np.unique(pairs.compress(listed.take(codes)), return_counts=True)
        columns = {"relation": names.gather(pairs >> 32), "cell": pairs & 0xFFFFFFFF}
        return pl.DataFrame(columns | {"observed": observed})

    def _by_relation(self, hits: Hits, documents: Mask) -> Iterator[_Related]:
        corpus, parses = self.corpus, Parses(self.corpus, hits.start)
        for prefix, links in (
            ("", parses.dependents()),
            ("", parses.through_prepositions(upward=False)),
            (HEAD, parses.heads()),
            (HEAD, parses.through_prepositions(upward=True)),
        ):
            # As in `collocates`, a position counts once.
            pairs = distinct(links.related.astype(np.int64) << 32 | links.kinds)
            if corpus is not corpus.whole:
                pairs = pairs[documents.take(corpus.document_of(pairs >> 32))]
            yield pairs >> 32, pairs & 0xFFFFFFFF, prefix + links.names.replace("", None)

    def _by_side(self, hits: Hits, documents: Mask) -> Iterator[_Related]:
        for side in (LEFT, RIGHT):
            near = neighbours(hits, documents, self.as_collocates(side))[0]
            kinds, names = np.zeros_like(near), pl.Series([side])
            if self._by_class:
                classes = self.corpus.lexicon["upos"]
                kinds = classes.ids.take(self.corpus.codes.take(near))
                names = f"{side} " + classes.values.replace("", None)
            yield near, kinds, names

    def counts(self, selection: Selection) -> pl.DataFrame:
        """The columns relation, cell, observed and word."""
        related = self._by_relation if self.window is None else self._by_side
        listed = ~self.unlisted
        listed[self.corpus.codes.take(selection.hits.start)] = False  # the word's own tokens

        def count(hits: Hits) -> list[pl.DataFrame]:
            return [self._tallied(*each, listed) for each in related(hits, selection.documents)]

        parts = in_parallel(count, blocks_of(selection.hits))
        counts = pl.concat([table for part in parts for table in part]).drop_nulls("relation")
        counts = counts.group_by("relation", "cell").agg(pl.col("observed").sum())
        words = self.corpus.lexicon[self.attribute].values
        return counts.with_columns(word=words.gather(counts["cell"] % len(words)))


@leads_with(sketch_finding)
def run(context: Context, options: Sketch) -> Result:
    corpus = context.corpus(options.corpus)
    attribute = default_attribute(corpus, options.attribute)
    window = None if corpus.parsed and "dep" in corpus.lexicon.names else options.window
    needed = [attribute] if window else [attribute, "head"]
    documents = document_mask(context, corpus, options.where)
    documents = documents & annotated_documents(context, corpus, needed)
    if window:
        context.note(
            f"The corpus has no parses, so the columns hold the words up to {window} places to the "
            "left and to the right, within the sentence."
        )
    listed = listed_codes(corpus, attribute, Collocates(corpus=corpus.name))
    note_missing_values(context, corpus, attribute)
    counter = _Counter(corpus, attribute, window, ~listed)
    typed = [options.word, options.against] if options.against else [options.word]
    selections = [_hits_of(context, corpus, attribute, documents, each) for each in typed]
    word, selection = selections[0]
    key, parts = None, dict[Part, Selection](selections)
    labels = {part: str(part) for part in parts}
    if options.against:
        key = NODE
        if len(parts) == 1:
            raise WorkbenchError(f"Both words are {word}. Give --against another word.")
    elif options.by_period or options.periods:
        if options.periods:
            line = timeline(context, corpus, documents, options.periods)
        else:
            line = equal_timeline(context, corpus, documents, _PERIODS)
        firsts = line.periods.first.tolist()
        key, parts = PERIOD, {year: selection.in_documents(line.during(year)) for year in firsts}
        labels = dict(zip(firsts, line.periods.labels(), strict=True))
    table = _table(counter, parts, key).filter(pl.col("observed") >= options.min_count)
    layout = Layout(table, word, key, labels, options.top)

    def lines(row: Row, column: str | None) -> Result:
        part = parts[row[key]] if key else parts[word]
        return collocate_lines(part, attribute, row["word"], counter.as_collocates(row["relation"]))

    def cell_lines(row: Row, column: str | None) -> Result:
        return lines(layout.row_behind(row, column), None)

    hits = {name: len(part.hits) for name, part in parts.items()}
    return Result(
        {"sketch": layout.table, "columns": layout.columns()},
        layout.figures(),
        line_sources={"sketch": lines, "columns": cell_lines},
        facts={"hits": hits, "layout": layout},
    )


def _hits_of(
    context: Context, corpus: StoredCorpus, attribute: str, documents: Mask, typed: str
) -> tuple[str, Selection]:
    word, codes = word_codes(context, corpus, attribute, typed)
    _note_classes(context, corpus, word, codes)
    positions = corpus.find(codes)
    everywhere = Selection.of(Hits(corpus, positions, positions), np.ones_like(documents))
    return word, everywhere.in_documents(documents)


def _note_classes(context: Context, corpus: StoredCorpus, word: str, codes: Mask) -> None:
    if "upos" not in corpus.lexicon.names:
        return
    classes = corpus.lexicon["upos"]
    counts = np.bincount(classes.ids[codes], corpus.lexicon.counts[codes])
    names = classes.values.gather(np.flatnonzero(counts >= _MINOR_CLASS * counts.sum()))
    common = sorted(filter(None, names))
    if len(common) > 1:
        context.note(
            f"{word} is counted as {listing(common)} together. {word}/{common[0]} is only one."
        )


def _table(counter: _Counter, parts: dict[Part, Selection], key: str | None) -> pl.DataFrame:
    """Where parts are compared, `difference` is the logDice less that of the others together."""
    selections = list(parts.values())
    whole = counter.frequencies(np.logical_or.reduce([part.documents for part in selections]))
    all_hits, tables = sum(len(part.hits) for part in selections), []
    rest = whole  # the last period need not be counted: it has what the others leave
    for name, part in parts.items():
        counts = counter.counts(part)
        cells = counts["cell"].to_numpy()
        own = elsewhere = whole.take(cells)
        if key == PERIOD:
            of_period = rest if part is selections[-1] else counter.frequencies(part.documents)
            own, rest = of_period.take(cells), rest - of_period
            elsewhere = elsewhere - own
        tables.append(
            counts.select(
                "relation",
                "word",
                "observed",
                log_dice=log_dice(counts["observed"].to_numpy(), len(part.hits), own),
                frequency=own,
                part=pl.lit(name),
                others_total=np.maximum(all_hits - len(part.hits) + elsewhere, 1),
            )
        )
    table = pl.concat(tables)
    if key is None:
        return table.drop("part", "others_total")
    observed = table["observed"]
    others = table.select(pl.col("observed").sum().over("relation", "word")).to_series() - observed
    others_dice = log_dice(
        np.maximum(others.to_numpy(), _ABSENT), 0, table["others_total"].to_numpy()
    )
    return table.select(
        pl.exclude("part", "others_total"),
        pl.col("part").alias(key),
        difference=pl.col("log_dice") - others_dice,
    )
