"""Rank the words that a construction attracts, or that mark a group or a period."""

from typing import Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.association.collexemes_finding import collexemes_finding
from workbench.analyses.association.collostructions import (
    MAX_CELLS,
    Cells,
    StrengthOptions,
    ranked,
    simple_cells,
)
from workbench.analyses.association.count_tables import (
    cells_of_lines,
    covarying_counts,
    distinctive_counts,
    simple_counts,
)
from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import LineSource, Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.annotated import annotated_documents
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, design_of, note_contrasts
from workbench.engine.fillers import default_attribute, fillers
from workbench.engine.groups import group_names
from workbench.engine.options import PeriodOptions, QueryOrTableOptions
from workbench.engine.ranking_figure import ranking_figure
from workbench.engine.selection import Selection, select, select_forms
from workbench.engine.sources import Source, table_of
from workbench.engine.timeline import timeline
from workbench.query.coding import VARIANT
from workbench.stats.inference.contrast import group_contrasts
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.discovery import FALSE_DISCOVERY_RATE, benjamini_hochberg
from workbench.store.lines import require_whole_texts

_WITHOUT_TOTALS = (
    "Look up the fillers' frequencies in the whole corpus, and give --totals a table with the "
    "columns word and total. Or compare periods or groups, which needs no totals."
)


class Collexemes(QueryOrTableOptions, PeriodOptions, StrengthOptions, DesignOptions):
    """A simple analysis compares each filler of the slot with its frequency elsewhere. A
    distinctive one compares each group with the others: use --against, --variant, --group or
    --by-period. A covarying one pairs two slots: use --with. `strength` ranks the words. In a
    distinctive analysis, `significant` comes from permutations of whole units.
    """

    main_options = ("query", "slot", "by_period", "periods")
    mended_faults = ("The test of `significant` missed words that few documents have.",)
    papers = (papers.COLLOSTRUCTIONS, papers.PERIODIZATION)

    by_period: bool = option(False, "Compare each period with the others.")
    against: list[str] = option(
        [], "Another construction to compare this one with.", metavar="QUERY"
    )
    with_: str | None = option(
        None, "A second slot, whose fillers covary with the first's.", metavar="SLOT"
    )
    baseline: str | None = option(
        None,
        "The tokens to compare with. Default: those of the word classes in the slot.",
        metavar="CQL",
        rare=True,
    )
    min_count: int = option(
        1, "List only words with at least this many hits.", metavar="N", rare=True, ge=0
    )
    permutations: int = option(
        199, "Number of permutations.", metavar="N", rare=True, ge=19, le=100_000
    )
    counts: Source | None = option(
        None,
        "In place of a corpus, a table: word,count,total with --size; word and one column for each "
        "group; or the columns that --slot and --with name.",
        metavar="SOURCE",
        rare=True,
    )
    totals: Source | None = option(
        None,
        "For the lines of a concordance: a table with the columns word and total, which has each "
        "filler's frequency in the whole corpus.",
        metavar="SOURCE",
        rare=True,
    )
    size: int | None = option(
        None,
        "The corpus's size, for --counts or --totals. For --totals the default is from its sizes.",
        metavar="N",
        rare=True,
        ge=1,
        le=10**14,
    )
    hits: int | None = option(
        None,
        "The construction's frequency, if --counts lists only some words.",
        metavar="N",
        rare=True,
        ge=1,
    )

    @property
    def kinds(self) -> list[str]:
        asked = {
            "--against": self.against,
            "--variant": self.variant,
            "--by-period": self.by_period or self.periods,
            "--with": self.with_,
            "--baseline": self.baseline,
        }
        return [flag for flag, value in asked.items() if value]

    @property
    def split_by(self) -> str | None:
        return self.group if self.kinds else None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.kinds) > 1:
            raise ValueError(f"{' and '.join(self.kinds)} ask for different analyses. Give one.")
        if self.counts is not None and (
            self.corpus or self.group or self.kinds not in ([], ["--with"])
        ):
            raise ValueError(
                "--counts takes the place of a corpus and of the options that need one."
            )
        if self.totals is not None and (self.kinds or self.group or self.counts is not None):
            raise ValueError("--totals is for a simple analysis of the lines of a concordance.")
        if self.counts is None and (self.hits or (self.size and self.totals is None)):
            raise ValueError("--size and --hits go with --counts. From a corpus they are counted.")
        return self


@leads_with(collexemes_finding)
def run(context: Context, options: Collexemes) -> Result:
    if options.counts is not None:
        table = table_of(context, options.counts)
        if options.with_:
            return _result(
                covarying_counts(table, options.slot, options.with_), options, by_group=False
            )
        cells = (
            simple_counts(table, options.size, options.hits)
            if options.size
            else distinctive_counts(table)
        )
        return _result(cells, options)
    if options.against:
        forms = [options.query, *options.against]
        named = [(form if isinstance(form, str) else "query", form) for form in forms]
        selection = select_forms(context, options, named, competing=False)
    else:
        selection = select(context, options)
    attribute = default_attribute(selection.corpus, options.attribute)
    selection = selection.in_documents(annotated_documents(context, selection.corpus, [attribute]))
    if options.with_:
        return _covarying(selection, options)
    if options.kinds not in ([], ["--baseline"]) or (options.group and not options.split_by):
        return _distinctive(context, selection, options)
    found = fillers(selection, options.slot, options.attribute)
    if options.totals is not None:
        totals = table_of(context, options.totals)
        cells = cells_of_lines(context, selection, found, totals, options.size)
    else:
        require_whole_texts(selection.corpus, "Counting each word's total", _WITHOUT_TOTALS)
        cells = simple_cells(context, selection, found, options.baseline, options.word_lists)
    return _result(cells, options, lambda row, _: selection.lines(found.hits_with(row["word"])))


def _result(
    cells: Cells,
    options: Collexemes,
    lines: LineSource | None = None,
    significant: pl.Series | None = None,
    *,
    by_group: bool = True,
) -> Result:
    table = cells.measured(options)
    if significant is not None:
        table.insert_column(7, significant)
    order = (
        cells.groups.unique(maintain_order=True) if by_group and cells.groups is not None else None
    )
    frequent = table.filter(
        pl.col("observed" if order is None else "word_total") >= options.min_count
    )
    if order is None:
        table = ranked(frequent)
    else:
        place = pl.col("group").replace_strict(order, range(len(order)), return_dtype=pl.Int64)
        table = ranked(frequent.with_columns(_place=place), "_place").drop("_place")
    figure = ranking_figure(table, "collexemes", "strength", "group" if order is not None else None)
    return Result(
        {"collexemes": table}, figure, line_sources={"collexemes": lines} if lines else {}
    )


def _covarying(selection: Selection, options: Collexemes) -> Result:
    others = [label for label in selection.hits.slots if label != options.with_]
    own = options.slot or (others[0] if len(others) == 1 else None)
    first, second = (fillers(selection, slot, options.attribute) for slot in (own, options.with_))
    if len(first.ids) and (first.positions == second.positions).all():
        raise WorkbenchError("--with names the slot that is counted. Name the other with --slot.")
    both = (first.ids >= 0) & (second.ids >= 0)
    pairs = pl.DataFrame(
        {
            "word": first.words.gather(first.ids[both]),
            "group": second.words.gather(second.ids[both]),
        }
    )

    def lines(row: Row, column: str | None) -> Result:
        return selection.lines(first.hits_with(row["word"]) & second.hits_with(row["group"]))

    return _result(Cells.covarying(pairs.with_columns(count=1)), options, lines, by_group=False)


def _grouping(
    context: Context, selection: Selection, options: Collexemes
) -> tuple[pl.Series, Ints]:
    """The names of the groups, and the number of each hit's group or -1."""
    if options.by_period or options.periods:
        periods = timeline(context, selection.corpus, selection.documents, options.periods)
        return pl.Series(periods.periods.first), periods.of_document[selection.hits.documents]
    group = VARIANT if options.kinds else str(options.group)
    values = selection.group_values(group)
    numbers = selection.group_of_hits(group).replace_strict(
        values, range(len(values)), default=-1, return_dtype=pl.Int64
    )
    return pl.Series(values), numbers.to_numpy()


def _significant(
    context: Context,
    selection: Selection,
    options: Collexemes,
    names: pl.Series,
    documents: Ints,
    groups: Ints,
    words: Ints,
) -> pl.Series:
    """For each group and then each word. The three arrays have one value for each hit."""
    if not len(words):
        return pl.Series("significant", [], pl.Boolean)
    # A row of the table holds the hits that one document has in one group.
    pairs, rows = np.unique(documents * len(names) + groups, return_inverse=True)
    documents, groups = np.divmod(pairs, len(names))
    counts = Counts.of_pairs(rows, words, (len(pairs), int(words.max()) + 1))
    corpus, by_period = selection.corpus, options.by_period or options.periods
    compared = [] if options.kinds else group_names(options.group)
    design = design_of(context, options, corpus, selection.documents, compared=compared)
    contrasts = group_contrasts(
        counts,
        design.take(documents),
        groups,
        np.arange(len(names)),
        options.permutations,
        options.seed,
        corpus.documents["year"].gather(documents).to_numpy() if by_period else None,
    )
    note_contrasts(context, options, contrasts, names.to_list())
    table = counts.by_group(groups, len(names))
    excess = table - np.outer(table.sum(axis=1), counts.totals) / len(words)
    # A word counts only if the test points the way that its row does.
    passing = benjamini_hochberg(contrasts.p_values.ravel()) <= FALSE_DISCOVERY_RATE
    passing &= (contrasts.statistic * excess > 0).ravel()
    untested = pl.Series(np.repeat(contrasts.too_little, counts.width))
    return pl.Series("significant", passing).set(untested, None)


def _distinctive(context: Context, selection: Selection, options: Collexemes) -> Result:
    found = fillers(selection, options.slot, options.attribute)
    names, groups = _grouping(context, selection, options)
    if len(names) < 2:
        raise WorkbenchError(
            "There is only one period or group here, and so nothing to compare it with."
        )
    if ungrouped := int((groups < 0).sum()):
        context.note(f"Left out: {counted(ungrouped, 'hit')} in no period or group.")
    used = (groups >= 0) & (found.ids >= 0)
    words, word = np.unique(found.ids[used], return_inverse=True)
    if len(words) * len(names) > MAX_CELLS:
        raise WorkbenchError(
            f"{len(words):,} words in {len(names):,} groups are too many. Use fewer groups."
        )
    table = np.bincount(groups[used] * len(words) + word, minlength=len(names) * len(words))
    cells = Cells.distinctive(found.words.gather(words), names, table.reshape(len(names), -1))
    documents = selection.hits.documents[used].astype(np.int64)
    significant = _significant(context, selection, options, names, documents, groups[used], word)

    def lines(row: Row, column: str | None) -> Result:
        in_cell = groups >= 0 if column == "word_total" else groups == names.index_of(row["group"])
        return selection.lines(found.hits_with(row["word"]) & in_cell)

    return _result(cells, options, lines, significant)
