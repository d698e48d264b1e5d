"""List the spellings of a word by period."""

import numpy as np
import polars as pl

from workbench.analyses.spellings_finding import spellings_finding
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.engine.context import Context
from workbench.engine.fillers import fillers
from workbench.engine.options import PeriodOptions, QueryOptions
from workbench.engine.selection import select
from workbench.engine.timeline import timeline

_SPELLINGS_DRAWN = 8


class Spellings(QueryOptions, PeriodOptions):
    """A simple search for a word finds all its spellings. The table counts them in each period, and
    `share` is of that period's hits. With --attribute word, capitals are told apart too.
    """

    main_options = ("query", "periods", "where")

    attribute: str | None = option(
        None, "The attribute whose values are listed. Default: lc.", rare=True
    )


@leads_with(spellings_finding)
def run(context: Context, options: Spellings) -> Result:
    selection = select(context, options)
    periods = timeline(context, selection.corpus, selection.documents, options.periods)
    selection = selection.in_documents(periods.of_document >= 0)
    found = fillers(selection, options.slot, options.attribute or "lc")
    period = np.asarray(periods.periods.first)[periods.of_document[selection.hits.documents]]
    filled = found.ids >= 0
    hits = pl.DataFrame(
        {"period": period[filled], "spelling": found.words.gather(found.ids[filled])}
    )
    table = (
        hits.group_by("period", "spelling")
        .agg(hits=pl.len().cast(pl.Int64))
        .with_columns(share=pl.col("hits") / pl.col("hits").sum().over("period"))
        .sort("period", "hits", "spelling", descending=[False, True, False])
    )

    def lines(row: Row, column: str | None) -> Result:
        return selection.lines(found.hits_with(row["spelling"]) & (period == row["period"]))

    return Result({"spellings": table}, _figures(table), line_sources={"spellings": lines})


def _figures(table: pl.DataFrame) -> list[Figure]:
    if not table.height:
        return []
    totals = table.group_by("spelling").agg(pl.sum("hits"))
    commonest = totals.sort("hits", "spelling", descending=[True, False])["spelling"]
    periods = table["period"].unique().sort().to_list()
    layers = []
    for spelling in commonest.head(_SPELLINGS_DRAWN):
        shares = dict(table.filter(spelling=spelling)["period", "share"].rows())
        heights = [shares.get(period, 0) for period in periods]
        layers.append(Layer(kind="line", x=periods, y=heights, label=spelling))
    panel = Panel(layers=layers, x_label="period", y_label="share of hits", from_zero=True)
    return [Figure(name="spellings", title="Spellings by period", panels=[panel])]
