"""Test every lemma, word or n-gram for a rise or fall over the years."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from workbench.analyses.ngrams.counting import Ngrams, annotated_part
from workbench.analyses.ngrams.findings import trends_finding
from workbench.analyses.ngrams.options import (
    MIN_COUNT_HELP,
    NgramOptions,
    SignificanceOptions,
    significance,
)
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import Caveat, leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.task import in_parallel
from workbench.core.wording import counted
from workbench.engine.comparison import Part
from workbench.engine.context import Context
from workbench.engine.counts import members
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.fillers import default_attribute
from workbench.engine.papers import FALSE_DISCOVERY, ROBUST_ERRORS
from workbench.engine.sparklines import sparklines
from workbench.engine.timeline import Timeline, document_mask, timeline
from workbench.stats.inference.confounding import strata_follow_each_other
from workbench.stats.trend import TrendDesign, trend_test

PERIODS = 15
CURVES = 5
DIRECTIONS = ("rise", "fall")


class Trends(NgramOptions, SignificanceOptions, DesignOptions):
    """Each feature's rate in a document is regressed on the document's year. `effect` is the
    number of times that the rate doubles from the first year to the last, and is negative for a
    fall. Significant features come first, in the order of their effect. --periods only sets the
    steps of the sparklines. The table `rates` has those steps for the strongest rises and falls.
    """

    main_options = ("attribute", "n", "where")
    papers = (FALSE_DISCOVERY, ROBUST_ERRORS)
    former_defaults: ClassVar[Mapping[str, Any]] = {"strict": True}

    min_count: int = option(20, MIN_COUNT_HELP, metavar="N", ge=1)
    strict: bool = option(
        False,
        "Take the robust standard error whenever it is the larger one, and not only where it is "
        "clearly larger. This finds fewer trends.",
        rare=True,
    )


@leads_with(trends_finding)
def run(context: Context, options: Trends) -> Result:
    corpus = context.corpus(options.corpus)
    part = Part(corpus, document_mask(context, corpus, options.where))
    part = annotated_part(context, part, default_attribute(corpus, options.attribute))
    line = timeline(context, corpus, part.documents, options.periods, about=PERIODS)
    dated = Part(corpus, line.of_document >= 0)
    design, confounded = _trend_design(context, options, dated)
    groups = max(len(line), len(design.stratum_weights))
    ngrams = Ngrams(context, options, [dated], groups=groups)
    found = trend_test(
        ngrams.pieces, len(ngrams) + 1, design, strict=options.strict, label="Testing trends"
    )
    documents = found.documents
    if ngrams.has_runs:  # the test has counted parts of documents
        _, documents = ngrams.counts_and_range(np.arange(len(ngrams.rows)))
    listed = np.flatnonzero(documents[:-1] >= options.min_documents)
    needs = (
        f"at least {counted(ngrams.min_count, 'hit')} (--min-count) in at least "
        f"{counted(options.min_documents, 'document')} (--min-documents)"
    )
    p_values = found.p_values(listed)
    if confounded:
        p_values[:] = np.nan
    elif len(listed):
        context.note(f"Tested: {counted(len(listed), 'feature')} with {needs}.")
    else:
        context.note(f"There is too little to tell: no feature has {needs}.")
    tests, effect = significance(p_values, options.alpha), found.doublings(listed)
    order = np.lexsort((-np.abs(effect), ~tests["significant"].fill_null(False).to_numpy()))
    listed, tests, effect = listed[order], tests[order], effect[order]

    periods = members(line.of_document[line.documents], len(line))
    hits = np.column_stack(
        in_parallel(lambda rows: ngrams.counts(rows)[listed], periods, "Counting by period")
    )
    rates = hits / line.sizes * 1e6
    if len(design.stratum_weights) > 1:
        context.note("The sparklines and rates are adjusted to a constant mix of documents.")
        rates *= _adjustment(found.means[:, listed], design.strata, ngrams.sizes, periods)
    table = pl.DataFrame(
        {
            "feature": ngrams.names.gather(listed),
            "direction": pl.Series(DIRECTIONS).gather((effect < 0).view(np.uint8)),
            "effect": effect,
            "significant": tests["significant"],
            "sparkline": sparklines(rates),
            "hits": ngrams.totals[listed],
            "documents": documents[listed].astype(np.int64),
            "first_per_million": rates[:, 0],
            "last_per_million": rates[:, -1],
            "p_value": tests["p_value"],
            "q_value": tests["q_value"],
            "query": ngrams.queries.gather(listed),
        }
    )
    curves = _curves(table, line, hits, rates)

    def lines(row: Row, column: str | None) -> Result:
        if "period" in row:
            rows = periods[np.searchsorted(line.periods.first, row["period"])]
        else:
            ends = {"first_per_million": periods[0], "last_per_million": periods[-1]}
            rows = ends.get(column or "", np.arange(len(ngrams.rows)))
        return ngrams.lines(row["query"], rows)

    tables = {"trends": table, "rates": curves}
    figure = _figure(curves, tested=bool(table["significant"].count()))
    return Result(tables, [figure], line_sources=dict.fromkeys(tables, lines))


def _trend_design(context: Context, options: Trends, part: Part) -> tuple[TrendDesign, bool]:
    """The regression, and whether time cannot be told apart from the held fields.

    In that case nothing is held, so that the features can at least be described.
    """
    design = design_of(context, options, part.corpus, part.documents).take(part.documents)
    years = part.corpus.documents["year"].filter(pl.Series(part.documents)).to_numpy()
    held = TrendDesign(
        years,
        part.corpus.document_sizes[part.documents],
        design.strata,
        design.units,
        design.documents,
    )
    if held.allows_test:
        if strata_follow_each_other(design.strata, years):
            note = confounded_note(options, "time") + " Only change within each of them is tested."
            context.note(Caveat(note, f"only change within each {' and '.join(options.held)}"))
        return held, False
    plain = replace(held, strata=np.zeros_like(design.strata))
    if not plain.allows_test:
        raise WorkbenchError(
            "There is too little to tell. A trend needs at least three documents, from different "
            "years."
        )
    note = confounded_note(options, "time") + " The effects are shown, and not tested."
    context.note(Caveat(note, f"{' and '.join(options.held)} cannot be told apart from time"))
    return plain, True


def _adjustment(means: Floats, strata: Ints, sizes: Ints, periods: list[Ints]) -> Floats:
    """Features by periods: the factor that takes a rate to the mix of strata in all periods.

    This is indirect standardization: the rate expected at that mix, divided by the rate expected
    at the period's own mix. `means` is strata by features.
    """

    def expected(rows: Ints) -> Floats:
        mix = np.bincount(strata[rows], sizes[rows], len(means)) / sizes[rows].sum()
        rates: Floats = np.einsum("s,sf->f", mix, means)
        return rates

    own = np.column_stack([expected(rows) for rows in periods])
    overall = expected(np.arange(len(strata)))[:, None]
    adjustment: Floats = np.divide(overall, own, out=np.zeros_like(own), where=own > 0)
    return adjustment


def _curves(table: pl.DataFrame, line: Timeline, hits: Floats, rates: Floats) -> pl.DataFrame:
    """The first few significant rises and falls, with a row for each period."""
    found = table.with_row_index("row").filter("significant")
    rows = np.concatenate([found.filter(direction=d)["row"].head(CURVES) for d in DIRECTIONS])
    return table[np.repeat(rows, len(line))].select(
        "feature",
        "direction",
        pl.Series("period", np.tile(line.periods.first, len(rows))),
        pl.Series("hits", hits[rows].ravel().astype(np.int64)),
        pl.Series("per_million", rates[rows].ravel()),
        "query",
    )


def _figure(curves: pl.DataFrame, *, tested: bool) -> Figure:
    panels = []
    for direction in DIRECTIONS:
        found = curves.with_row_index("row").filter(direction=direction)
        layers = [
            Layer(
                kind="line",
                x=own["period"].to_list(),
                y=own["per_million"].to_list(),
                label=own["feature"][0],
                table="rates",
                rows=own["row"].to_list(),
            )
            for own in found.partition_by("query")
        ]
        title = f"{direction.capitalize()}s"
        if not layers:
            title += ": none is significant" if tested else ": too little to tell"
        panels.append(
            Panel(
                layers=layers,
                title=title,
                x_label="period",
                y_label="per million tokens",
                from_zero=True,
            )
        )
    return Figure(name="trends", title="The strongest trends", panels=panels)
