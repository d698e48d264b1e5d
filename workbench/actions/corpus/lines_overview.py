"""The overview of a corpus of concordance lines, whose own tokens are no measure of its size."""

from dataclasses import replace

import numpy as np
import polars as pl

from workbench.core.figure import Figure, Layer, Panel
from workbench.core.periods import Periods
from workbench.core.result import Result
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.unsearched import unsearched_note
from workbench.formats.lines.sizes import FIRST, LAST, SIZE
from workbench.formats.reading import Problem
from workbench.store.corpus import StoredCorpus
from workbench.store.line_facts import LineFacts
from workbench.store.lines import HIT_QUERY, hit_spans

_REPORTED = {
    Problem.NO_HIT: "Rows with no hit, which were left out",
    Problem.REPEATED_LINE: "Lines that repeat an earlier one, which were kept",
    Problem.OVERLAP: "Lines that repeat those of an earlier file, which count once",
}


def with_lines_overview(context: Context, corpus: StoredCorpus, result: Result) -> Result:
    """Add the lines and the sizes to the usual overview, and draw these in place of the tokens."""
    facts = LineFacts.of(corpus.facts)
    of_line = corpus.document_of(hit_spans(corpus).starts)
    cells, sizes = facts.cells_of(corpus.documents)[of_line], facts.sizes_or_empty()
    sizes = sizes.with_columns(lines=np.bincount(cells[cells >= 0], minlength=sizes.height))
    years = corpus.documents["year"].gather(of_line)
    periods = result["periods"].drop("tokens")
    firsts = periods["period"].drop_nulls().to_numpy()
    index = np.searchsorted(firsts, years.drop_nulls().to_numpy(), side="right")
    lines = [*np.bincount(index, minlength=len(firsts) + 1)[1:].tolist(), years.null_count()]
    periods = periods.with_columns(lines=pl.Series(lines[: periods.height], dtype=pl.Int64))
    _note_sizes(context, corpus, facts, years.filter(cells < 0))
    if not facts.has_hits_by_period and (note := unsearched_note(sizes)):
        context.note(note)
    _note_sample(context, corpus, facts)
    for problem, heading in _REPORTED.items():
        rows = result["report"].filter(pl.col("problem") == str(problem))
        if rows.height:
            named = some_of((f"{name} ({detail})" for _, name, detail in rows.head(3).rows()), 3)
            context.note(
                f"{heading} ({rows.height:,}): {named}. See `workbench corpus show "
                f"{corpus.name} --table report`."
            )
    summary = result["corpus"].with_columns(
        lines=facts.lines, size=pl.lit(sizes[SIZE].sum() or None, pl.Int64)
    )
    summary = summary.select("corpus", "lines", "size", pl.exclude("corpus", "lines", "size"))
    tables = {**result.contents, "corpus": summary, "periods": periods, "sizes": sizes}
    return replace(result, contents=tables, figures=_figures(corpus.name, periods, sizes))


def _note_sizes(
    context: Context, corpus: StoredCorpus, facts: LineFacts, unsized: pl.Series
) -> None:
    """`unsized` has the year of each line that has no size."""
    context.note(
        f"This corpus holds {counted(facts.lines, 'line')} of a concordance, and no whole texts. "
        f"The query {HIT_QUERY} gives the lines."
    )
    command = f"`workbench corpus sizes {corpus.name} FILE`"
    if facts.sizes is None:
        context.note(f"It has no sizes, and so no rates. To give them, run {command}.")
        return
    spans = Periods.of_spans(facts.sizes.select(FIRST, LAST).unique().rows())
    by = " and ".join([f"{counted(len(spans), 'period')}", *facts.size_fields])
    context.note(f"Rates use the sizes that you gave, by {by}: {some_of(spans.labels(), 3)}.")
    if len(years := unsized.drop_nulls()):
        context.note(
            f"The sizes do not cover {counted(len(years), 'line')}, from "
            f"{some_of(years.unique().sort())}. Rates leave them out. To correct the sizes, run "
            f"{command}."
        )


def _note_sample(context: Context, corpus: StoredCorpus, facts: LineFacts) -> None:
    if facts.has_hits_by_period:
        context.note("The lines are scaled up to the column hits of the sizes.")
    elif facts.all_hits is None:
        context.note(
            "The downloads are samples of different numbers of hits, so their counts cannot be "
            "compared, and there are no rates. Add a column hits to the sizes, or give --hits."
        )
    elif facts.all_hits > facts.lines:
        context.note(
            f"The lines are taken for a random sample of {facts.all_hits:,} hits, and rates are "
            "scaled up. The first pages of a concordance are no random sample. If you only "
            f"deleted false hits, run `workbench corpus sizes {corpus.name} --hits {facts.lines}`."
        )


def _figures(name: str, periods: pl.DataFrame, sizes: pl.DataFrame) -> list[Figure]:
    def panel(table: pl.DataFrame, title: str, label: str) -> Panel:
        x, y = (column.to_list() for column in table[:, :2])
        layer = Layer(kind="bars", x=x, y=y)
        return Panel(layers=[layer], title=title, x_label="period", y_label=label, from_zero=True)

    dated = periods.select("period", "lines").drop_nulls()
    if dated.is_empty():
        return []
    panels = [panel(dated, "lines", "lines")]
    if sizes.height:
        totals = sizes.group_by(FIRST, LAST).agg(pl.sum(SIZE)).sort(FIRST)
        spans = Periods.of_spans(totals.select(FIRST, LAST).rows())
        panels.append(panel(totals.drop(LAST), "size of the whole corpus", "tokens").over(spans))
    return [Figure(name="overview", title=f"The lines of {name}, by period", panels=panels)]
