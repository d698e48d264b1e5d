"""Find a pattern, and show its hits as a concordance."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.search_finding import search_finding
from workbench.core.arrays import Ints
from workbench.core.finding import Caveat, leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.engine.context import Context
from workbench.engine.fillers import fillers
from workbench.engine.groups import group_names, rows_equal_to
from workbench.engine.options import PeriodOptions, QueryOptions
from workbench.engine.selecting.code_filters import note_rejected, without_rejected
from workbench.engine.selection import FromSelection, SelectedLines, Selection, select
from workbench.engine.timeline import Timeline, timeline
from workbench.query.coding import VARIANT
from workbench.query.concordance import Width, whole_matches
from workbench.query.hits import Hits
from workbench.query.sorting import sample_rows, sorted_hits


class Search(QueryOptions, PeriodOptions):
    """The table `hits` has one line for each hit, with all its metadata. The table `fillers` counts
    the words in the slot, for each period or group if --periods or --group is given.
    """

    handles_groups = True
    main_options = ("query", "where", "sort", "sample")

    count: bool = option(False, "Only count the hits.")
    matches: bool = option(
        False,
        "Count the whole matches, in place of listing the hits. Capitals and spellings are not "
        "told apart, unless --attribute is word.",
        label="Count whole matches",
    )
    sort: str | None = option(
        None,
        "Sort keys, separated by commas: a position (L1, R2.pos), before, text, after, a slot "
        "(verb.lemma), a metadata field or a code. Add ' desc' to reverse a key.",
        metavar="KEYS",
    )
    sample: int | None = option(None, "Draw a random sample of N hits.", metavar="N", ge=1)
    per_period: bool = option(False, "Draw the --sample from each period separately.")
    context: str = option(
        "10",
        "The context on each side: a number of tokens (10), or of sentences (1s is the hit's own "
        "sentence).",
    )
    tree: int | None = option(
        None,
        "Draw the tree of the Nth hit, for --plot. Default: the first hit of a tree query.",
        metavar="N",
        label="Draw the tree of hit",
        rare=True,
        ge=1,
    )

    @model_validator(mode="after")
    def _one_kind_of_count(self) -> Self:
        if self.count:
            self.unused("with --count", "matches", "tree")
        if self.matches:
            self.unused("with --matches", "tree")
        return self


@leads_with(search_finding)
def run(context: Context, options: Search) -> Result:
    # A sample that is being coded must be drawn from the same hits again, with the rejected ones.
    draws_again = bool(options.sample) and not options.keep_all and _has_sample(context, options)
    keep_all = options.keep_all or draws_again
    selection = select(context, options.model_copy(update={"keep_all": keep_all}))
    selection.hits.slot(options.slot)
    selection.corpus.lexicon.require(options.attribute or "word")
    periods: Timeline | None = None
    if options.periods or options.per_period:
        periods = timeline(context, selection.corpus, selection.documents, options.periods)
        selection = selection.in_documents(periods.of_document >= 0)
    if options.sample:
        strata: Ints = np.zeros(len(selection.hits), np.int8)
        if periods is not None and options.per_period:
            strata = periods.of_document[selection.hits.documents]
        selection = selection.sampled(sample_rows(strata, options.sample, options.seed), strata)
        drawn = f"sample of {len(selection.hits):,} of {len(strata):,} hits"
        context.note(Caveat(f"A {drawn}.", f"a random {drawn}"))
    for_later_steps = selection
    if draws_again:
        selection = without_rejected(replace(selection, counting="exact"), options)
        note_rejected(context, selection)
    if options.group:
        selection.group_values(options.group)

    def splits() -> pl.DataFrame:
        """For each hit, the period, group and variant that it is counted under."""
        hits, columns = selection.hits, {}
        if periods is not None:
            columns["period"] = pl.Series(
                periods.periods.first[periods.of_document[hits.documents]]
            )
        if options.group:
            columns["group"] = selection.group_of_hits(options.group)
        if VARIANT in hits.columns:
            columns[VARIANT] = hits.columns[VARIANT]
        return pl.DataFrame(columns)

    @cache
    def matches() -> pl.Series:
        return whole_matches(selection.hits, options.attribute or "norm")

    def lines(row: Row, column: str | None) -> Result:
        rows = np.ones(len(selection.hits), dtype=np.bool_)
        for split in splits().get_columns():
            rows &= rows_equal_to(split, row[split.name])
        if "filler" in row:
            rows &= fillers(selection, options.slot, options.attribute).hits_with(row["filler"])
        if "match" in row:
            rows &= rows_equal_to(matches(), row["match"])
        return selection.lines(rows)

    facts = {"selection": selection}
    if options.count:
        count = _Counts(for_later_steps, lambda: _counts(splits(), len(selection.hits)))
        return Result({"count": count}, line_sources={"count": lines}, facts=facts)
    counts = _Counts(for_later_steps, lambda: _filler_counts(selection, options, splits()))
    if options.matches:
        whole = _Counts(for_later_steps, lambda: _match_counts(matches(), splits()))
        tables = {"matches": whole, "fillers": counts}
        return Result(tables, line_sources=dict.fromkeys(tables, lines), facts=facts)
    hits = selection.hits
    if options.slot in hits.slots:
        hits = replace(hits, target=options.slot)
    if options.sort:
        hits = sorted_hits(hits, options.sort)
    if options.group:
        hits = _by_group(hits, options.group)
    concordance = SelectedLines(
        for_later_steps, hits, Width.parse(options.context), options.attribute or "word"
    )
    concordance.sorted_by = options.sort or ""
    figures = []
    if options.tree or hits.nodes is not None:
        from workbench.query.trees.figure import tree_figures

        figures = tree_figures(hits, options.tree)
    return Result(
        {"hits": concordance, "fillers": counts},
        figures,
        line_sources={"fillers": lines},
        facts=facts,
    )


def _has_sample(context: Context, options: Search) -> bool:
    if not options.coding or not options.corpus:
        return False
    return not context.coding(context.corpus(options.corpus), options.coding).samples.is_empty()


def _by_group(hits: Hits, group: str) -> Hits:
    """The hits of each group together, and otherwise in the order that they have."""
    for name in reversed(group_names(group)):
        if name in hits.columns and "." in name:  # a slot's value, with the user's corrections
            values = hits.columns[name].to_frame("value")
            order = values.select(pl.arg_sort_by("value", maintain_order=True))
            hits = hits.take(order.to_series().to_numpy())
        else:
            hits = sorted_hits(hits, name)
    return hits


def _counts(splits: pl.DataFrame, total: int) -> pl.DataFrame:
    if not splits.width:
        return pl.DataFrame({"hits": [total]})
    counts = splits.group_by(splits.columns).agg(hits=pl.len().cast(pl.Int64)).sort(splits.columns)
    counts = counts.select("hits", *splits.columns)
    if VARIANT in splits:
        others = [pl.col(name) for name in splits.columns if name != VARIANT] or [pl.lit(0)]
        counts = counts.with_columns(share=pl.col("hits") / pl.col("hits").sum().over(others))
    return counts


def _match_counts(matches: pl.Series, splits: pl.DataFrame) -> pl.DataFrame:
    """`share` is of all hits in the same period, group and variant."""
    table = pl.DataFrame({"match": matches, **splits.to_dict()})
    counts = table.group_by(table.columns).agg(hits=pl.len().cast(pl.Int64))
    total = pl.col("hits").sum().over(splits.columns) if splits.width else pl.col("hits").sum()
    counts = counts.select(
        "match", "hits", (pl.col("hits") / total).alias("share"), *splits.columns
    )
    return counts.sort(*splits.columns, -pl.col("hits"), "match")


def _filler_counts(selection: Selection, options: Search, splits: pl.DataFrame) -> pl.DataFrame:
    found = fillers(selection, options.slot, options.attribute)
    table = pl.DataFrame({"filler": found.ids, **splits.to_dict()}).filter(pl.col("filler") >= 0)
    counts = table.group_by(table.columns).agg(hits=pl.len().cast(pl.Int64))
    counts = counts.select(
        found.words.gather(counts["filler"]).alias("filler"), "hits", *splits.columns
    )
    return counts.sort(*splits.columns, -pl.col("hits"), "filler")


class _Counts(FromSelection):
    """Counts of a selection's hits. They are computed when they are first read."""

    def __init__(self, selection: Selection, compute: Callable[[], pl.DataFrame]) -> None:
        self.selection, self._compute = selection, compute

    @cached_property
    def _frame(self) -> pl.DataFrame:
        return self._compute()

    def __len__(self) -> int:
        return self._frame.height

    def page(self, offset: int, length: int) -> pl.DataFrame:
        return self._frame.slice(offset, length)
