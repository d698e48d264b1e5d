"""List the words or n-grams of a corpus by frequency, in all or in each period."""

import numpy as np
import polars as pl

from workbench.analyses.ngrams.counting import Ngrams, annotated_part
from workbench.analyses.ngrams.findings import wordlist_finding
from workbench.analyses.ngrams.options import NgramOptions
from workbench.core.arrays import Ints
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.task import in_parallel
from workbench.engine.comparison import Part
from workbench.engine.context import Context
from workbench.engine.counts import members, stable_order
from workbench.engine.fillers import default_attribute
from workbench.engine.timeline import document_mask, timeline

BARS = 20
CURVES = 6


class Wordlist(NgramOptions):
    """The table has one row for each word or n-gram, the commonest first. It gives the hits, their
    rate per million tokens, and the number of documents that they occur in. With --periods there
    is a list for each period. N-grams never cross the end of a sentence.
    """

    main_options = ("attribute", "n", "periods", "where")


@leads_with(wordlist_finding)
def run(context: Context, options: Wordlist) -> Result:
    corpus = context.corpus(options.corpus)
    part = Part(corpus, document_mask(context, corpus, options.where))
    chosen = annotated_part(context, part, default_attribute(corpus, options.attribute)).documents
    line = timeline(context, corpus, chosen, options.periods) if options.periods else None
    period = line.of_document if line else np.where(chosen, 0, -1)
    count = len(line) if line else 1
    ngrams = Ngrams(context, options, [Part(corpus, period >= 0)], periods=count)
    groups = members(period[ngrams.rows], count)
    sizes = np.array([ngrams.sizes[rows].sum() for rows in groups])
    if not len(ngrams):
        context.note(f"No n-gram of length {options.n} reaches --min-count {options.min_count}.")

    def ranked(documents: Ints) -> list[Ints]:
        hits, found_in = ngrams.counts_and_range(documents)
        features = np.flatnonzero(hits[:-1] > 0)
        features = features.take(stable_order(-hits.take(features)))
        return [features, hits.take(features), found_in.take(features)]

    features, hits, found_in = zip(*in_parallel(ranked, groups, "Ranking"), strict=True)
    lengths = list(map(len, features))
    numbers = pl.Series(np.concatenate(features, dtype=np.uint32, casting="unsafe"))
    counts = np.concatenate(hits, dtype=np.int64)
    names, queries = in_parallel(
        lambda texts: texts.gather(numbers), [ngrams.names, ngrams.queries]
    )
    table = pl.DataFrame(
        {
            "feature": names,
            "hits": counts,
            "per_million": counts * np.repeat(1e6 / sizes, lengths),
            "documents": np.concatenate(found_in, dtype=np.int64),
            "query": queries,
        }
    )
    totals = pl.DataFrame(
        {"size": sizes, "documents": list(map(ngrams.document_count, groups)), "types": lengths}
    )
    if line:
        table.insert_column(0, pl.Series("period", np.repeat(line.periods.first, lengths)))
        totals.insert_column(0, pl.Series("period", line.periods.first))

    def lines(row: Row, column: str | None) -> Result:
        group = np.searchsorted(line.periods.first, row["period"]) if line else 0
        return ngrams.lines(row["query"], groups[group])

    panel = _curves(table, numbers, ngrams, line.periods.first) if line else _bars(table)
    figure = Figure(name="commonest", title=f"The commonest in {corpus.name}", panels=[panel])
    return Result({"features": table, "totals": totals}, [figure], line_sources={"features": lines})


def _bars(table: pl.DataFrame) -> Panel:
    top = table.head(BARS)
    places = list(range(top.height))
    layer = Layer(
        kind="bars",
        x=[float(place) for place in places],
        y=top["per_million"].to_list(),
        table="features",
        rows=places,
    )
    return Panel(layers=[layer], x_ticks=top["feature"].to_list(), y_label="per million tokens")


def _curves(table: pl.DataFrame, numbers: pl.Series, ngrams: Ngrams, periods: Ints) -> Panel:
    layers = []
    for feature in np.argsort(-ngrams.totals, kind="stable")[:CURVES].tolist():
        rows = (numbers == feature).arg_true()
        rates = np.zeros(len(periods))
        rates[np.searchsorted(periods, table["period"].gather(rows))] = table[rows, "per_million"]
        layers.append(
            Layer(
                kind="line",
                x=periods.tolist(),
                y=rates.tolist(),
                label=ngrams.names[feature],
                table="features",
                rows=rows.to_list() if len(rows) == len(periods) else [],
            )
        )
    return Panel(layers=layers, x_label="period", y_label="per million tokens", from_zero=True)
