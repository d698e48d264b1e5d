"""The verbs that are transitive in a late span of years, but not in an early one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from pydantic import BeforeValidator

from workbench.analyses.verbs.verb_frames import (
    FRAME_NAMES,
    VerbFrames,
    parsed_documents,
    verb_frames,
)
from workbench.analyses.verbs.verb_lemmas import FrameOptions
from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.periods import parse_span
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, design_of
from workbench.engine.options import CorpusOptions
from workbench.engine.timeline import Timeline, document_count, timeline
from workbench.stats.emergence import least_telling_count
from workbench.stats.inference.design import Design
from workbench.store.designs import DOCUMENT

SPAN_SHARE = 0.25  # of the text, in each default span
MIN_DOCUMENTS = 5
MIN_UNITS = 3  # a verb that fewer authors use may be only their own habit


class _Years(NamedTuple):
    first: int
    last: int


def _span(value: Any) -> Any:
    return "-".join(map(str, value)) if isinstance(value, list | tuple) else value


Span = Annotated[str | None, BeforeValidator(_span)]


class NewVerbOptions(CorpusOptions, FrameOptions, DesignOptions):
    early: Span = option(
        None, "The early years. Default: the first quarter of the corpus.", metavar="Y-Y"
    )
    late: Span = option(
        None, "The late years. Default: the last quarter of the corpus.", metavar="Y-Y"
    )
    min_late: int | None = option(
        None,
        "Number of transitive tokens that a new verb needs in the late years. Default: scaled to "
        "the corpus. It is then as significant here as 20 were in Hou & Smith's corpus.",
        metavar="N",
        ge=1,
    )
    min_documents: int | None = option(
        None,
        f"Number of late documents that those tokens must come from. Default: {MIN_DOCUMENTS}, "
        f"from {MIN_UNITS} units, or fewer in a small corpus. With --min-late the default is 1.",
        metavar="N",
        rare=True,
        ge=1,
    )


@dataclass(frozen=True)
class Comparison:
    """An early and a late span of a corpus, and how each verb is used in them."""

    frames: VerbFrames
    years: Timeline
    design: Design
    early: Mask  # of documents
    late: Mask
    # The columns are verb, part (the document) and transitive, which is above 0.
    by_document: pl.DataFrame
    # The columns are verb, lemma, early and late (the transitive tokens), late_passive,
    # late_documents, late_units and early_intransitive.
    verbs: pl.DataFrame
    min_late: int
    min_documents: int
    min_units: int

    def size(self, documents: Mask) -> int:
        return int(self.frames.corpus.document_sizes[documents].sum())

    @cached_property
    def new(self) -> pl.DataFrame:
        """The new transitive verbs, with the most frequent first."""
        return self.verbs.filter(
            pl.col("early") == 0,
            pl.col("late") >= self.min_late,
            pl.col("late_documents") >= self.min_documents,
            pl.col("late_units") >= self.min_units,
        ).sort(-pl.col("late"), "lemma")


def compare_spans(context: Context, options: NewVerbOptions) -> Comparison:
    corpus = context.corpus(options.corpus)
    frames = verb_frames(context, corpus, options)
    chosen = parsed_documents(context, corpus, options.where)
    years = timeline(context, corpus, chosen, None, width=1)
    early_span, late_span = _spans(years, options)
    early = _documents_in_span(context, years, "early", early_span)
    late = _documents_in_span(context, years, "late", late_span)
    design = design_of(context, options, corpus, years.of_document >= 0)

    early_size, late_size = (int(corpus.document_sizes[part].sum()) for part in (early, late))
    min_late = options.min_late or least_telling_count(early_size, late_size)
    min_documents, min_units = options.min_documents or 1, 1
    if not options.min_late and not options.min_documents:
        late_design = design.take(late)
        min_documents = min(MIN_DOCUMENTS, (late_design.by_documents().unit_count + 1) // 2)
        min_units = min(MIN_UNITS, (late_design.unit_count + 1) // 2)
    sources = counted(min_documents, "document")
    if min_units > 1 and options.unit != DOCUMENT:
        sources += f" and {counted(min_units, 'unit')}"
    context.note(
        f"A new transitive has no transitive token in the early span, and {min_late:,} or more "
        f"(--min-late) from at least {sources} in the late one."
    )

    counts = frames.counts(np.where(early | late, np.arange(len(early)), -1))
    counts = counts.with_columns(transitive=pl.col("active") + pl.col("passive"))
    rows, is_late = counts["part"].to_numpy(), pl.col("is_late")
    late_use = is_late & (pl.col("transitive") > 0)
    verbs = (
        counts.with_columns(
            is_late=late[rows], document=design.documents[rows], unit=design.units[rows]
        )
        .group_by("verb", maintain_order=True)
        .agg(
            early=pl.col("transitive").filter(~is_late).sum(),
            late=pl.col("transitive").filter(is_late).sum(),
            late_passive=pl.col("passive").filter(is_late).sum(),
            late_documents=pl.col("document").filter(late_use).n_unique(),
            late_units=pl.col("unit").filter(late_use).n_unique(),
            early_intransitive=pl.col("intransitive").filter(~is_late).sum(),
        )
    )
    return Comparison(
        frames=frames,
        years=years,
        design=design,
        early=early,
        late=late,
        by_document=counts.drop(FRAME_NAMES).filter(pl.col("transitive") > 0),
        verbs=verbs.cast(pl.Int64).with_columns(frames.lemmas.names.gather(verbs["verb"])),
        min_late=min_late,
        min_documents=min_documents,
        min_units=min_units,
    )


def _documents_in_span(context: Context, years: Timeline, name: str, span: _Years) -> Mask:
    documents = years.during(span.first, span.last)
    size = int(years.corpus.document_sizes[documents].sum())
    if not size:
        raise WorkbenchError(
            f"No document falls in the {name} span {span.first}-{span.last}. They date from "
            f"{years.periods.first[0]} to {years.periods.first[-1]}."
        )
    context.note(
        f"The {name} span is {span.first}-{span.last}: {counted(size, 'token')} in "
        f"{counted(document_count(years.corpus, documents), 'document')} (--{name})."
    )
    return documents


def _spans(years: Timeline, options: NewVerbOptions) -> tuple[_Years, _Years]:
    """The early and the late span."""
    dates, sizes = years.periods.first.tolist(), years.sizes
    if len(dates) < 2:
        raise WorkbenchError(f"All these documents date from {dates[0]}, so none is early or late.")
    wanted = SPAN_SHARE * sizes.sum()
    last_early = min(int(np.searchsorted(sizes.cumsum(), wanted)), len(dates) - 2)
    first_late = len(dates) - 1 - int(np.searchsorted(sizes[::-1].cumsum(), wanted))
    early, late = _Years(dates[0], dates[last_early]), _Years(dates[first_late], dates[-1])
    if options.early:
        early = _Years(*parse_span(options.early))
    if options.late:
        late = _Years(*parse_span(options.late))
    # Where the spans overlap, the one that the user did not give is shortened.
    if not options.late:
        late = _Years(max(late.first, early.last + 1), late.last)
    elif not options.early:
        early = _Years(early.first, min(early.last, late.first - 1))
    if not early.first <= early.last < late.first <= late.last:
        raise WorkbenchError(
            "--early must end before --late begins, and both must have text. "
            f"The documents date from {dates[0]} to {dates[-1]}."
        )
    return early, late
