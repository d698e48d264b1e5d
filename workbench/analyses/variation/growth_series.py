"""The series that `growth` fits: from a table, from a query, or from verb frames."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from workbench.analyses.variation.curve_options import check_curves
from workbench.analyses.variation.sampled_variants import require_one_sample
from workbench.analyses.verbs.frame_rules import Frame
from workbench.analyses.verbs.verb_frames import FRAME_NAMES, VerbFrames, frames_named
from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.fillers import fillers
from workbench.engine.groups import by_documents, group_names, rows_equal_to
from workbench.engine.options import PeriodOptions, QueryOptions, QueryOrTableOptions
from workbench.engine.running import group_values
from workbench.engine.selection import Selection, select
from workbench.engine.series import periods_of_rows, years_in
from workbench.engine.sizes import with_sizes
from workbench.engine.sources import Inline, named_columns, table_of
from workbench.engine.tallies import Estimate
from workbench.engine.timeline import DECADE, Timeline, timeline
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers
from workbench.query.coding import VARIANT
from workbench.stats.growth.cells import CellLayout, Cells
from workbench.stats.growth.model import Series
from workbench.stats.inference.confounding import strata_follow_each_other

_SERIES_HEADERS = (
    *("series", "context", "variant", "lemma", "verb", "word", "ngram", "filler", "group", "name"),
)
_NAME_LENGTH = 60


class QuerySeriesOptions(QueryOrTableOptions, PeriodOptions, DesignOptions):
    """What it takes to count the hits of a query by period, unit and stratum."""


@dataclass(frozen=True)
class Counted:
    """A named series, and the hits behind it."""

    name: str
    cells: Cells
    periods: Ints  # the first year of each period in which the series has text
    # The concordance of the period that starts in a given year; of all periods for None.
    lines: Callable[[int | None], Result] | None = None
    query: str = ""  # if the series is named after a query: all of it, which figures put in words

    @cached_property
    def series(self) -> Series:
        """The counts by period, as they were counted."""
        return self.cells.series.with_text()


def cell_layout(
    context: Context, options: DesignOptions, line: Timeline, compared: Collection[str] = ()
) -> CellLayout:
    """Sort the documents into cells. A period is dated to the mean year of its tokens."""
    corpus, first_years = line.corpus, line.periods.first
    design = design_of(context, options, corpus, line.of_document >= 0, compared=compared)
    into_period = corpus.documents["year"].fill_null(0).to_numpy() - first_years[line.of_document]
    dates = first_years + line.totals(into_period * corpus.document_sizes) / line.sizes.clip(1)
    layout = CellLayout.of(dates, line.of_document, design)
    if strata_follow_each_other(layout.strata, layout.periods):
        context.note(confounded_note(options, "time"))
    return layout


def _on_timeline(
    name: str, line: Timeline, cells: Cells, lines: Callable[[Mask], Result]
) -> Counted:
    def during(period: int | None) -> Result:
        return lines(line.of_document >= 0 if period is None else line.during(period))

    return Counted(name, cells, line.periods.first[cells.series.sizes > 0], during)


def table_series(
    context: Context, source: str | Inline, periods: str | None, share: bool
) -> list[Counted]:
    """The series of a table that has the columns year, count, size and perhaps series."""
    table = named_columns(
        table_of(context, source),
        year=("period", "decade", "date"),
        count=("hits", "frequency", "freq", "n"),
        size=("total", "tokens", "words"),
    )
    if table.is_empty():
        raise WorkbenchError("The table of series has no rows.")
    headers = {plain_name(name): name for name in table.columns}
    label = next((headers[name] for name in _SERIES_HEADERS if name in headers), None)
    rows = pl.DataFrame(
        [
            years_in(table["year"]),
            read_numbers(table["count"], whole=True),
            _sizes(table["size"]),
        ]
    ).with_columns(series=table[label].cast(pl.String) if label else pl.lit("series"))
    check_curves(rows["series"].n_unique())
    count, size = pl.col("count"), pl.col("size")
    faults = {
        "the name of the series is empty": pl.col("series").is_null(),
        "a count or a size is negative": (count < 0) | (size < 0),
        "there are hits in a size of 0": (count > 0) & (size == 0),
        "the count of a share is above its size": (count > size) & pl.lit(share),
        "this series has that year already. Give each year once, or pool them with --periods": (
            ~pl.struct("series", "year").is_first_distinct() & (periods is None)
        ),
    }
    for reason, fault in faults.items():
        if len(found := rows.select(fault).to_series().arg_true()):
            raise WorkbenchError(f"Row {found[0] + 1}: {reason}.")
    if empty := rows.filter(size == 0).height:
        context.note(f"Left out: {counted(empty, 'row')} of size 0.")
    years = rows["year"].to_numpy()
    spans, period = periods_of_rows(context, years, periods)
    rows = rows.with_columns(period=period)

    def pooled(own: pl.DataFrame) -> Counted:
        name = own["series"][0]
        own = own.filter(pl.col("period") >= 0, size > 0).sort("year")
        used, period = np.unique(own["period"].to_numpy(), return_inverse=True)
        first, sizes = spans.first[used], own["size"].to_numpy()
        totals = np.bincount(period, sizes).astype(float)
        dates = (
            first + np.bincount(period, (own["year"].to_numpy() - first[period]) * sizes) / totals
        )
        counts = np.bincount(period, own["count"].to_numpy()).astype(float)
        return Counted(name, Cells.of_series(Series(dates, counts, totals, share)), first)

    return [pooled(own) for own in rows.partition_by("series", maintain_order=True)]


def _sizes(column: pl.Series) -> pl.Series:
    """Read sizes as whole numbers if possible, so that 120,000 is not taken for a fraction."""
    try:
        return read_numbers(column, whole=True).cast(pl.Float64)
    except WorkbenchError:
        return read_numbers(column)


def query_series(
    context: Context,
    options: QuerySeriesOptions,
    top: int | None,
    *,
    share: bool,
) -> list[Counted]:
    """One series for the query, for each of its variants, or for each of its `top` fillers."""
    selection = select(context, options)
    if not share:
        selection = with_sizes(context, selection, options, examined_only=True)
        selection.require_size()
    line = timeline(context, selection.corpus, selection.documents, options.periods, width=1)
    selection = selection.in_documents(line.of_document >= 0)
    if share and selection.variants:
        require_one_sample(selection)
    parts: dict[str, Callable[[], Selection]]
    if top:
        parts = _by_filler(selection, options, top)
    elif selection.variants:
        parts = {name: partial(selection.in_group, VARIANT, name) for name in selection.variants}
    else:
        parts = {_name_of_query(options): lambda: selection}
    if selection.unseen.any() and not share:
        context.note("The sizes are scaled by the share of hits that was examined in each decade.")
    layout = cell_layout(context, options, line)
    if share:
        all_sizes = layout.count(selection.hits.documents)
    else:
        all_sizes = layout.total(selection.corpus.document_sizes)
    found = []
    for name, part in parts.items():
        own, sizes = part(), all_sizes
        if own.unseen.any() and not share:
            sizes = all_sizes * _examined(own, line)[layout.periods]
        cells = layout.cells(layout.count(own.hits.documents), sizes, share=share)
        found.append(_on_timeline(name, line, cells, partial(_lines_in, part)))
    if not top and not selection.variants and isinstance(options.query, str):
        return [replace(found[0], query=options.query)]
    return found


def _lines_in(part: Callable[[], Selection], documents: Mask) -> Result:
    return part().in_documents(documents).lines()


def context_series(
    context: Context, options: QuerySeriesOptions, group: str
) -> tuple[list[Counted], str]:
    """The second variant's share in each group, and that variant's name. Its lines show both."""
    selection = select(context, options)
    if len(selection.variants) != 2:
        raise WorkbenchError(
            "The constant rate test is for two competing forms, and there are "
            f"{len(selection.variants)}. Choose two: with --variant, or --variants-from CODE=A,B."
        )
    line = timeline(context, selection.corpus, selection.documents, options.periods, width=1)
    selection = selection.in_documents(line.of_document >= 0)
    require_one_sample(selection)
    if not by_documents(selection.corpus, group) and (
        ungrouped := selection.group_of_hits(group).null_count()
    ):
        context.note(f"Left out: {counted(ungrouped, 'hit')} with no {group}.")
    layout = cell_layout(context, options, line, group_names(group))
    second, found = selection.variants[1], []
    for value in group_values(context, options, group, selection):
        part = partial(selection.in_group, group, value)
        hits = part().hits
        counts = layout.count(hits.documents[rows_equal_to(hits.columns[VARIANT], second)])
        cells = layout.cells(counts, layout.count(hits.documents), share=True)
        found.append(_on_timeline(str(value), line, cells, partial(_lines_in, part)))
    return found, second


def _name_of_query(options: QueryOptions) -> str:
    query = options.query.name if isinstance(options.query, Inline) else str(options.query)
    name = " ".join(query.split())
    return name if len(name) <= _NAME_LENGTH else name[:_NAME_LENGTH] + "..."


def _by_filler(
    selection: Selection, options: QueryOptions, top: int
) -> dict[str, Callable[[], Selection]]:
    """For each of the `top` most frequent fillers, a function that gives its hits."""
    found = fillers(selection, options.slot, options.attribute)
    counts = np.bincount(found.ids[found.ids >= 0], minlength=len(found.words))
    ranked = pl.DataFrame({"word": found.words, "hits": counts}).with_row_index("id")
    ranked = ranked.filter(pl.col("hits") > 0).sort(-pl.col("hits"), "word").head(top)
    # The filler of a hit that was not examined is known too, and decides whose sample it is in.
    everyone = replace(selection, kept=np.ones_like(selection.kept))
    ids = fillers(everyone, options.slot, options.attribute).ids
    return {
        word: partial(lambda number: selection.take_found(ids == number), number)
        for number, word, _ in ranked.rows()
    }


def _examined(selection: Selection, line: Timeline) -> Floats:
    """For each period, the counted hits as a share of the estimated total; 0 if that is unknown.

    The share is found for whole decades. A single year without a hit would count as fully
    examined, and so would outweigh the other years.
    """
    decades = Periods.of_width(DECADE, line.periods.first)
    wide = line.regrouped(decades)
    estimate = Estimate(selection, wide)
    kept = np.bincount(wide.of_document[selection.hits.documents], minlength=len(wide))
    drawn = estimate.sampled / (estimate.sampled + estimate.unseen).clip(1)
    shares = np.where(kept > 0, kept / np.nan_to_num(estimate.hits).clip(1), drawn)
    shares[estimate.found == 0] = np.average(shares, weights=estimate.found)
    shares[(estimate.found > 0) & (estimate.unseen == 0)] = 1
    examined: Floats = np.where(estimate.known, shares, 0)[decades.index(line.periods.first)]
    return examined


def frame_series(
    found: VerbFrames,
    line: Timeline,
    layout: CellLayout,
    verbs: list[int],
    frames: list[str],
    *,
    share: bool = False,
) -> list[Counted]:
    """One series for each verb and frame. A share is out of the verb's tokens that have a frame."""
    check_curves(len(verbs) * len(frames))
    table = found.counts(layout.of_document).filter(pl.col("verb").is_in(verbs))
    rows_of_verb = table.partition_by("verb", as_dict=True)
    tokens, listed = layout.total(line.corpus.document_sizes), []
    for verb in verbs:
        rows = rows_of_verb.get((verb,), table.clear())
        counts = np.zeros((len(Frame), len(layout)))
        counts[:, rows["part"].to_numpy()] = rows[FRAME_NAMES].to_numpy().T
        sizes = counts[: Frame.IGNORED].sum(axis=0) if share else tokens
        for name in frames:
            wanted = frames_named(name)
            cells = layout.cells(counts[list(wanted)].sum(axis=0), sizes, share=share)
            lines = partial(found.lines, [verb], wanted)
            listed.append(_on_timeline(f"{found.lemmas.names[verb]} {name}", line, cells, lines))
    return listed
