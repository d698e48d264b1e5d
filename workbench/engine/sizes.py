"""Giving the lines of a concordance the sizes of their corpus, for an analysis of rates."""

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.finding import Caveat
from workbench.core.periods import Periods
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, design_of
from workbench.engine.selection import Selection
from workbench.engine.timeline import document_mask
from workbench.engine.unsearched import unsearched_note
from workbench.formats.lines.sizes import FIRST, HITS, LAST, SIZE, TEXTS, folded
from workbench.stats.inference.design import Design, numbered
from workbench.stats.inference.portions import SizedCells, Sources, portions_of
from workbench.store.corpus import StoredCorpus
from workbench.store.line_facts import LineFacts
from workbench.store.lines import hit_spans, holds_lines
from workbench.store.sized_lines import Cells, NoSizes, SizedLines


def with_sizes(
    context: Context, selection: Selection, options: DesignOptions, *, examined_only: bool = False
) -> Selection:
    """The same hits in a corpus that has sizes. That of whole texts has them already.

    Where the lines are a sample, `line_weights` scales them up. With `examined_only`, the sizes
    are scaled down instead, for a model that needs the counts as they were observed.
    """
    lines = selection.corpus
    if not holds_lines(lines) or isinstance(lines, SizedLines):
        return selection
    facts = LineFacts.of(lines.facts)
    if facts.sizes is None:
        raise NoSizes(
            f"'{lines.name}' holds only the lines of a concordance, and rates need the sizes of "
            f"the whole corpus. Give them with `workbench corpus sizes {lines.name} FILE`."
        )
    cells = facts.cells_of(lines.documents)
    if not (cells >= 0).any():
        raise NoSizes(f"The sizes of '{lines.name}' fit none of its lines. Give them again.")
    corpus = _sized(context, lines, facts, cells, options, examined_only)
    selection.require_one_condition()
    # Such a condition cannot be tested on the rows of the sizes that have no lines.
    if selection.is_scoped and facts.size_fields:
        raise corpus.unknown_part()
    chosen = np.ones(corpus.documents.height, dtype=np.bool_)
    try:
        for where in (None, *selection.wheres):
            chosen &= document_mask(context, corpus, where)
    except Cancelled:
        raise
    except WorkbenchError:
        raise corpus.unknown_part() from None
    chosen[: len(cells)] = selection.documents & (cells >= 0)
    covered = (cells >= 0).take(selection.found.documents)
    if missing := int((~covered & selection.kept).sum()):
        context.note(f"Left out: {counted(missing, 'hit')} for which there is no size.")
    part = selection.take_found(covered)
    sized = replace(part, documents=chosen, found=replace(part.found, corpus=corpus), conditions=())
    corpus.require_whole_cells(chosen)
    return sized


def _sized(
    context: Context,
    lines: StoredCorpus,
    facts: LineFacts,
    cells: Ints,
    options: DesignOptions,
    examined_only: bool,
) -> SizedLines:
    """`cells` has the cell of each of the lines' documents."""
    table, covered = facts.sizes_or_empty(), cells >= 0
    first, last, sizes = (table[name].to_numpy() for name in (FIRST, LAST, SIZE))
    counts = np.bincount(lines.document_of(hit_spans(lines).starts), minlength=len(cells))
    in_cells = np.bincount(cells[covered], counts[covered], len(sizes)).astype(float)
    weights = _weights(context, facts, in_cells)
    if not facts.has_hits_by_period and (
        note := unsearched_note(table.with_columns(lines=in_cells))
    ):
        context.note(note)
    if examined_only:
        sizes, weights = sizes / weights, np.ones(len(sizes))
    texts = table[TEXTS].to_numpy() if TEXTS in table else None
    portions = portions_of(
        SizedCells(first, last, sizes.astype(float), texts),
        _sources(context, lines, options, cells, counts),
        options.seed,
    )

    # Each portion gets two rows with no lines, at the two ends of its cell's years. They hold the
    # size of a portion that has no lines, and they show if a condition or a period cuts a cell.
    added = np.repeat(np.arange(len(portions.cells)), 2)
    years = np.column_stack([first, last])[portions.cells].ravel()
    portion = np.concatenate([np.zeros(len(cells), dtype=np.int64), added])
    portion[: len(cells)][covered] = portions.of_source
    has_size: Mask = np.append(covered, np.ones(len(added), dtype=np.bool_))
    cell = portions.cells[portion]
    shares = np.bincount(portions.cells)[cell] * np.bincount(portion[has_size])[portion]
    documents = pl.concat(
        [lines.documents, _unseen_texts(lines.documents, facts, portions.cells[added], years)],
        how="diagonal",
    ).with_columns(size=np.where(has_size, sizes[cell] / shares, 0))
    spans = Periods.of_spans(table.select(FIRST, LAST).unique().rows())
    numbers, middles = np.where(has_size, cell, -1), ((first + last) // 2)[cell]
    return SizedLines(
        lines,
        documents,
        Cells(numbers, weights[cell], spans, middles, facts.size_fields),
        Design(portions.units[portion], np.zeros_like(portion), portion),
    )


def _weights(context: Context, facts: LineFacts, lines: Floats) -> Floats:
    """For each cell, the number of hits that a line stands for. `lines` has their numbers."""
    if facts.has_hits_by_period:
        table = facts.sizes_or_empty()
        hits = table[HITS].to_numpy()
        if len(unseen := np.flatnonzero((hits > 0) & (lines == 0))):
            raise NoSizes(
                f"The sizes give hits for {table[int(unseen[0]), FIRST]}, but the sample has no "
                "line from there. Merge that row of the sizes with a neighbour."
            )
        weights: Floats = (hits / lines.clip(min=1)).clip(min=1)
        total: int | None = int((weights * lines).sum().round())
    else:
        total = facts.all_hits
        if total is None:
            raise NoSizes(
                "The downloads are samples of different numbers of hits. Add a column hits to the "
                "sizes, or give the number of all hits with `workbench corpus sizes --hits`."
            )
        weights = np.full(len(lines), total / facts.lines)
    if (weights > 1).any():
        note = f"The lines are taken for a random sample of {total:,} hits, and are scaled up."
        context.note(Caveat(note, f"scaled up from a sample of {counted(facts.lines, 'line')}"))
    return weights


def _sources(
    context: Context, lines: StoredCorpus, options: DesignOptions, cells: Ints, counts: Ints
) -> Sources:
    covered = cells >= 0
    design = design_of(context, options.model_copy(update={"hold": "none"}), lines, covered)
    units = numbered(design.units[covered])
    documents = lines.documents.filter(covered)
    # The lot comes from a name, so that the order of the lines in the file changes nothing.
    names = documents.select("document", unit=units).group_by("unit").min().sort("unit")
    digests = b"".join(
        hashlib.blake2s(f"{options.seed} {name}".encode(), digest_size=4).digest()
        for name in names["document"]
    )
    lots = np.frombuffer(digests, dtype="<u4") / 2**32
    years = documents["year"].to_numpy()
    return Sources(cells[covered], units, years, counts[covered].astype(float), lots[units])


def _unseen_texts(
    documents: pl.DataFrame, facts: LineFacts, cells: Ints, years: Ints
) -> pl.DataFrame:
    """Rows with the fields that the sizes give. All other fields stay empty."""
    columns = [pl.Series("year", years).cast(documents["year"].dtype)]
    for name in facts.size_fields:
        own, given = documents[name].drop_nulls().unique().sort(), facts.sizes_or_empty()[name]
        spellings = dict(zip(folded(own), own.cast(pl.String), strict=True))
        values = folded(given).replace_strict(spellings, default=given, return_dtype=pl.String)
        columns.append(values.cast(own.dtype, strict=False).gather(cells).alias(name))
    if documents.schema.get("decade") == pl.Int64:
        columns.append(pl.Series("decade", years // 10 * 10, pl.Int64))
    return pl.DataFrame(columns)
