"""Plot where a query's hits lie in each text, and measure how evenly they are spread."""

from typing import Literal

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import Finding, leads_with
from workbench.core.phrases import percent, quoted
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.options import QueryOptions
from workbench.engine.selection import select
from workbench.engine.timeline import real_documents
from workbench.stats.dispersion import deviation_of_proportions

PAPER = (
    "Gries, S. Th. (2008). Dispersions and adjusted frequencies in corpora. International Journal "
    "of Corpus Linguistics 13(4), 403-437."
)
_PARTS = 30  # of a text, in the column `plot`
_MARKS = "·▁▂▃▄▅▆▇█"  # no hit in a part, and then up to the most that one part has
_STROKES = 1_000  # in a row of the figure, where closer hits cannot be told apart


class Dispersion(QueryOptions):
    """The table `texts` has a row for each text with hits. Its column `plot` is the text from start
    to end, with a bar where it has hits. The table `summary` gives the deviation of proportions
    (DP): near 0 if the hits are spread as the tokens are, and near 1 if few texts have them all.
    """

    main_options = ("query", "order", "where")
    not_offered = ("slot", "attribute")
    papers = (PAPER,)

    order: Literal["year", "hits", "rate"] = option(
        "year",
        "The order of the texts. year: the earliest first. hits: the most hits first. rate: the "
        "most hits for their size first.",
        label="Order texts by",
    )
    top: int = option(
        30,
        "Number of texts in the figure. Those with the most hits are drawn.",
        metavar="N",
        label="Texts in the figure",
        ge=1,
        le=200,
    )


def _finding(result: Result, options: Dispersion) -> Finding:
    summary, texts = result["summary"].row(0, named=True), result["texts"]
    columns = {"texts": ["document", "year", "hits", "per_million", "plot"]}
    searched = counted(summary["texts"], "text")
    if not summary["hits"]:
        return Finding(f"There are no hits in {searched}.", columns=columns)
    most = texts.sort("hits", descending=True, maintain_order=True).row(0, named=True)
    claim = f"{counted(summary['hits'], 'hit')}, in {summary['texts_with_hits']:,} of {searched}"
    if summary["dp"] is not None:
        claim += f" (DP {summary['dp']:.2f}, where 0 is an even spread)"
    detail = (
        f"No text has more than {quoted(most['document'])}, with {most['hits']:,} "
        f"({percent(most['hits'] / summary['hits'])})."
    )
    return Finding(f"{claim}.", detail, columns=columns)


@leads_with(_finding)
def run(context: Context, options: Dispersion) -> Result:
    selection = select(context, options)
    selection.require_size()
    corpus, starts = selection.corpus.whole, selection.hits.start
    searched = selection.corpus.document_sizes * selection.documents
    sizes = np.bincount(real_documents(selection.corpus), searched, corpus.documents.height)
    text_of_hit = corpus.document_of(starts)
    counts = np.bincount(text_of_hit, minlength=len(sizes))
    edges = corpus.document_edges
    place = (starts - edges[text_of_hit] + 0.5) / np.diff(edges)[text_of_hit]
    is_sample = bool(selection.unseen.any())
    if is_sample:
        context.note("Only a sample of the hits is counted, so there are no rates and no DP.")

    rows = np.flatnonzero(counts)
    texts = corpus.documents[rows].select(
        "document",
        "year",
        hits=pl.Series(counts[rows], dtype=pl.Int64),
        size=pl.Series(sizes[rows]).cast(pl.Int64),
        per_million=pl.lit(None, pl.Float64) if is_sample else 1e6 * counts[rows] / sizes[rows],
        plot=_plots(np.searchsorted(rows, text_of_hit), place, len(rows)),
    )
    keys = {
        "year": pl.col("year"),
        "hits": -pl.col("hits"),
        "rate": -pl.col("hits") / pl.col("size"),
    }
    order = texts.select(pl.arg_sort_by(keys[options.order], nulls_last=True, maintain_order=True))
    texts, rows = texts[order.to_series()], rows[order.to_series().to_numpy()]
    has_dp = len(rows) and not is_sample and np.count_nonzero(sizes) > 1
    summary = pl.DataFrame(
        {"hits": len(starts), "texts": np.count_nonzero(sizes), "texts_with_hits": len(rows)}
    ).with_columns(
        dp=pl.lit(deviation_of_proportions(counts, sizes) if has_dp else None, pl.Float64)
    )

    def lines(row: Row, column: str | None) -> Result:
        return selection.lines(
            text_of_hit == corpus.documents["document"].index_of(row["document"])
        )

    drawn = np.sort(np.argsort(-counts[rows], kind="stable")[: options.top])
    if len(drawn) < len(rows):
        context.note(
            f"The figure shows the {len(drawn)} texts with the most hits; --top sets that."
        )
    places = [place[text_of_hit == row] for row in rows[drawn]]
    figures = [_figure(texts, drawn, places, options)] if len(drawn) else []
    return Result({"texts": texts, "summary": summary}, figures, line_sources={"texts": lines})


def _plots(text: Ints, place: Floats, texts: int) -> pl.Series:
    """For each text, one character for each of its equal parts."""
    cells = text.astype(np.int64) * _PARTS + (place * _PARTS).astype(np.int64)
    counts = np.bincount(cells, minlength=texts * _PARTS).reshape(texts, _PARTS)
    levels = np.ceil(counts / counts.max(initial=1) * (len(_MARKS) - 1)).astype(np.int8)
    letters = np.array(list(_MARKS)).take(levels)
    return pl.Series(letters.view(f"U{_PARTS}").ravel().tolist(), dtype=pl.String)


def _figure(texts: pl.DataFrame, drawn: Ints, places: list[Floats], options: Dispersion) -> Figure:
    """A row of strokes for each of the rows `drawn` of `texts`, the first at the top."""
    strokes = [np.unique(np.rint(own * _STROKES)) * 100 / _STROKES for own in places]
    lengths = list(map(len, strokes))
    layer = Layer(
        kind="points",
        marker="tick",
        x=np.concatenate(strokes).tolist(),
        y=np.repeat(np.arange(len(drawn), dtype=float)[::-1], lengths).tolist(),
        table="texts",
        rows=np.repeat(drawn, lengths).tolist(),
    )
    heights = list(map(float, range(len(drawn))))
    starts, ends = [0.0] * len(drawn), [100.0] * len(drawn)
    rules = Layer(kind="segments", x=starts, y=heights, x2=ends, y2=heights, muted=True, faint=True)
    panel = Panel(
        layers=[rules, layer],
        x_label="position in the text (%)",
        y_ticks=texts["document"].gather(drawn[::-1]).to_list(),
    )
    subject = options.query if isinstance(options.query, str) else "the hits"
    return Figure(name="dispersion", title=f"Dispersion of {subject}", panels=[panel])
