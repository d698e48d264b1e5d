"""Count each verb's active, passive and intransitive uses, by period."""

import numpy as np
import polars as pl

from workbench.analyses.verbs.frame_findings import frames_finding
from workbench.analyses.verbs.frame_rules import Frame
from workbench.analyses.verbs.verb_frames import (
    FRAME_NAMES,
    frames_named,
    parsed_documents,
    verb_frames,
)
from workbench.analyses.verbs.verb_lemmas import FrameOptions
from workbench.core.arrays import Mask
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.periods import Periods
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import some_of
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.options import CorpusOptions, PeriodOptions, listed
from workbench.engine.selection import lines_at
from workbench.engine.timeline import Timeline, timeline

_FRAMED = (Frame.ACTIVE, Frame.PASSIVE, Frame.INTRANSITIVE)


class Frames(CorpusOptions, PeriodOptions, FrameOptions):
    """Every verb token of a parsed corpus is active (it has an object), passive, intransitive or
    ignored. The table `frames` counts them by lemma and period, `verbs` by lemma and `periods` by
    period. `left_out` lists the lemmas that the clean-up removed.
    """

    main_options = ("verb", "periods", "where")
    needs_parses = True
    papers = (papers.EMERGING_TRANSITIVES,)

    verb: list[str] = option([], "Only these verbs, separated by commas.", metavar="LEMMAS")
    tokens: bool = option(
        False, "Add the table `tokens`, with the cpos, lemma and frame of every verb token."
    )


@leads_with(frames_finding)
def run(context: Context, options: Frames) -> Result:
    corpus = context.corpus(options.corpus)
    found = verb_frames(context, corpus, options)
    chosen = parsed_documents(context, corpus, options.where)
    dated = options.periods or corpus.documents["year"].filter(pl.Series(chosen)).count()
    if dated:
        line = timeline(context, corpus, chosen, options.periods)
    else:
        context.note("No document has a year, so all are counted together.")
        line = Timeline(corpus, Periods.of_spans([(0, 0)]), np.where(chosen, 0, -1))
    labels = pl.Series("period", line.periods.first if dated else [None], pl.Int64)
    everywhere = line.of_document >= 0
    counts = found.counts(line.of_document)
    if options.verb:
        counts = counts.filter(pl.col("verb").is_in([found.verb(v) for v in listed(options.verb)]))
    table = counts.select(
        found.lemmas.names.gather(counts["verb"]),
        labels.gather(counts["part"]),
        pl.col(FRAME_NAMES).cast(pl.Int64),
        size=line.sizes[counts["part"].to_numpy()],
    )
    sums = pl.col(FRAME_NAMES).sum()
    commonest_first = (-pl.sum_horizontal(FRAME_NAMES), "lemma")
    passivization = (pl.col("passive") / (pl.col("active") + pl.col("passive"))).fill_nan(None)
    verbs = table.group_by("lemma").agg(sums).sort(commonest_first)
    periods = (
        pl.DataFrame([labels, pl.Series("size", line.sizes)])
        .join(table.group_by("period").agg(sums), "period", "left", nulls_equal=True)
        .select("period", pl.col(FRAME_NAMES).fill_null(0), "size")
        .sort("period")
    )
    removed = found.counts(np.where(everywhere, 0, -1), left_out=True)
    left_out = found.lemmas.table[removed["verb"]].select(
        "lemma",
        "reason",
        tokens=removed.select(FRAME_NAMES).sum_horizontal().cast(pl.Int64),
        verb_share=pl.col("verb_tokens") / pl.col("tokens"),
    )
    tables = {
        "frames": table,
        "verbs": verbs.with_columns(passivization=passivization),
        "periods": periods.with_columns(passivization=passivization),
        "left_out": left_out.sort(-pl.col("tokens"), "lemma"),
    }

    def documents(row: Row) -> Mask:
        return everywhere if row.get("period") is None else line.during(row["period"])

    def lines(row: Row, column: str | None) -> Result:
        if "lemma" in row:
            return found.lines_of(row["lemma"], frames_named(column), documents(row))
        return found.lines(counts["verb"].unique().to_list(), frames_named(column), documents(row))

    def token_line(row: Row, column: str | None) -> Result:
        return lines_at(corpus, np.array([row["cpos"]]), np.array([row["cpos"]]))

    sources = dict.fromkeys(tables, lines)
    if options.tokens:
        tables["tokens"] = found.tokens(everywhere).filter(
            pl.col("lemma").is_in(verbs["lemma"].implode())
        )
        sources["tokens"] = token_line
    figures = [_figure(periods, listed(options.verb))] if dated and table.height else []
    return Result(tables, figures, line_sources=sources)


def _figure(periods: pl.DataFrame, verbs: list[str]) -> Figure:
    names = [FRAME_NAMES[frame] for frame in _FRAMED]

    def panel(whole: pl.Series, label: str) -> Panel:
        layers = [
            Layer(
                kind="line",
                x=periods["period"].to_list(),
                y=(periods[name] / whole).to_list(),
                label=name,
                table="periods",
                rows=list(range(periods.height)),
            )
            for name in names
        ]
        return Panel(layers=layers, x_label="period", y_label=label, from_zero=True)

    panels = [
        panel(periods["size"] / 1e6, "per million tokens"),
        panel(periods.select(names).sum_horizontal(), "share of the three frames"),
    ]
    title = f"Frames of {some_of(verbs, 8) or 'all verbs'}"
    return Figure(name="frames", title=title, panels=panels)
