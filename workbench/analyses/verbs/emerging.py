"""Find the verbs that have newly become transitive, and test all verbs for change."""

from typing import ClassVar

import numpy as np
import polars as pl

from workbench.analyses.verbs.emerging_figures import emerging_figures
from workbench.analyses.verbs.frame_findings import emerging_finding
from workbench.analyses.verbs.frame_rules import Frame
from workbench.analyses.verbs.new_verbs import Comparison, NewVerbOptions, compare_spans
from workbench.analyses.verbs.verb_frames import TRANSITIVE, frames_named
from workbench.analyses.verbs.verb_lemmas import EXCLUDED, ODD
from workbench.core.arrays import Ints, Mask
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.counts import code_counts
from workbench.engine.design import note_contrasts
from workbench.engine.options import PeriodOptions
from workbench.engine.selection import lines_at
from workbench.engine.timeline import DECADE, periods_of
from workbench.stats.emergence import first_reaching, frequency_bins, yates_p
from workbench.stats.inference.contrast import group_contrasts
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.discovery import FALSE_DISCOVERY_RATE, benjamini_hochberg

MIN_TESTED = 11  # Hou & Smith test the verbs that have more than 10 transitive tokens
CHANGE_ALPHA, NEW_ALPHA = 0.01, 0.05  # their significance levels, before Bonferroni's correction


class Emerging(NewVerbOptions, PeriodOptions):
    """The table `new` has the verbs that are transitive in the late years and never in the early
    ones, with the decade in which they became common and what they were before. `changes` tests
    every verb for a change in its transitive rate. `frequency` and `passivization` have the
    numbers of the figures with these names.
    """

    main_options = ("early", "late", "min_late", "where")
    needs_parses = True
    papers = (papers.EMERGING_TRANSITIVES,)
    mended_faults: ClassVar[tuple[str, ...]] = (
        "The test behind the column `significant` missed verbs that few documents use.",
    )

    permutations: int = option(
        200, "Number of permutations in the test of change.", rare=True, ge=50, le=100_000
    )


@leads_with(emerging_finding)
def run(context: Context, options: Emerging) -> Result:
    spans = compare_spans(context, options)
    frames, corpus = spans.frames, spans.frames.corpus
    early_tokens = np.bincount(
        frames.lemmas.of_code, code_counts(corpus, spans.early), len(frames.lemmas)
    ).astype(np.int64)
    changes = _changes(context, spans, options)
    new = _new(context, spans, options, early_tokens, changes)
    if changes["significant"].count():
        context.note(
            f"Of {changes.height:,} verbs tested, {changes['significant'].sum():,} changed by the "
            f"permutation test, and {changes['bonferroni'].sum():,} by Hou & Smith's test, which "
            "takes tokens as independent."
        )
    tables = {
        "new": new,
        "changes": changes,
        "frequency": _frequency(spans, early_tokens),
        "passivization": _passivization(spans),
    }

    def lines(row: Row, column: str | None) -> Result:
        if column == "early_intransitive":
            return frames.lines_of(row["lemma"], [Frame.INTRANSITIVE], spans.early)
        if column in ("early_tokens", "source"):
            found = corpus.find(frames.lemmas.of_code == frames.verb(row["lemma"]))
            return lines_at(corpus, found, found, spans.early)
        documents = {
            "early": spans.early,
            "late": spans.late,
            "early_per_million": spans.early,
            "late_per_million": spans.late,
            "decade": spans.years.of_document >= 0,
        }.get(column or "", spans.early | spans.late)
        return frames.lines_of(row["lemma"], TRANSITIVE, documents)

    def late_lines(row: Row, column: str | None) -> Result:
        return frames.lines_of(row["lemma"], frames_named(column, TRANSITIVE), spans.late)

    def bin_lines(row: Row, column: str | None) -> Result:
        verbs = spans.new["verb"].to_numpy()
        verbs = verbs[early_tokens[verbs] > 0]
        own = verbs[frequency_bins(early_tokens[verbs]) == row["bin"]]
        return frames.lines(own.tolist(), TRANSITIVE, spans.late)

    sources = {"new": lines, "changes": lines, "frequency": bin_lines, "passivization": late_lines}
    facts = {
        "early": _first_and_last_year(spans, spans.early),
        "late": _first_and_last_year(spans, spans.late),
        "min_late": spans.min_late,
    }
    return Result(tables, emerging_figures(tables), line_sources=sources, facts=facts)


def _first_and_last_year(spans: Comparison, documents: Mask) -> tuple[int, int]:
    years = spans.years.periods.first[spans.years.of_document[documents]]
    return int(years.min()), int(years.max())


def _p_values(spans: Comparison, verbs: pl.DataFrame) -> pl.Series:
    sizes = spans.size(spans.early), spans.size(spans.late)
    return pl.Series(yates_p(verbs["early"].to_numpy(), verbs["late"].to_numpy(), *sizes))


def _changes(context: Context, spans: Comparison, options: Emerging) -> pl.DataFrame:
    """Test each verb for a change (Hou & Smith, section 4.1), and each new one however rare."""
    is_new = pl.col("verb").is_in(spans.new["verb"].implode())
    verbs = spans.verbs.filter((pl.col("early") + pl.col("late") >= MIN_TESTED) | is_new)
    p_values = _p_values(spans, verbs)
    early, late = (
        1e6 * pl.col(name) / spans.size(documents)
        for name, documents in (("early", spans.early), ("late", spans.late))
    )
    return verbs.select(
        "lemma",
        "early",
        "late",
        early_per_million=early,
        late_per_million=late,
        direction=pl.when(late > early)
        .then(pl.lit("rise"))
        .when(late < early)
        .then(pl.lit("fall")),
        p_value=p_values,
        bonferroni=p_values * verbs.height < CHANGE_ALPHA,
        significant=_changed_by_permutation(context, spans, verbs["verb"], options),
    ).sort("p_value", -(late - early).abs(), "lemma")


def _changed_by_permutation(
    context: Context, spans: Comparison, verbs: pl.Series, options: Emerging
) -> pl.Series:
    """Whether each verb changed. All are null where there is too little to tell."""
    corpus, rows = spans.frames.corpus, np.flatnonzero(spans.early | spans.late)
    entries = spans.by_document.filter(pl.col("verb").is_in(verbs.cast(pl.Int32).implode()))
    counts = Counts(
        np.searchsorted(rows, entries["part"].to_numpy()),
        np.searchsorted(verbs.to_numpy(), entries["verb"].to_numpy()),
        entries["transitive"].to_numpy().astype(float),
        corpus.document_sizes[rows].astype(float),
        len(verbs),
    )
    contrasts = group_contrasts(
        counts,
        spans.design.take(rows),
        groups=spans.late[rows].astype(np.int64),
        tested=np.array([1]),
        permutations=options.permutations,
        seed=options.seed,
        years=corpus.documents["year"].gather(rows).to_numpy(),
    )
    note_contrasts(context, options, contrasts, ["the late span"])
    if contrasts.too_little[0]:
        return pl.Series([None] * len(verbs), dtype=pl.Boolean)
    return pl.Series(benjamini_hochberg(contrasts.p_values[0]) <= FALSE_DISCOVERY_RATE)


def _new(
    context: Context,
    spans: Comparison,
    options: Emerging,
    early_tokens: Ints,
    changes: pl.DataFrame,
) -> pl.DataFrame:
    """The new transitive verbs (Hou & Smith, section 4.2 and Table 2)."""
    new, years = spans.new, spans.years
    periods = periods_of(context, options.periods or str(DECADE), years.periods.first)
    # Only the years after the early span count, since a verb cannot be new before that.
    after = years.of_document > years.of_document[spans.early].max()
    period = np.where(after, periods.index(years.periods.first)[years.of_document], -1)
    sizes = spans.frames.corpus.document_sizes
    sizes = np.bincount(period + 1, sizes, len(periods) + 2)[1:]
    counts = spans.frames.by_period(new["verb"].to_list(), period, len(sizes))
    first = first_reaching(
        counts[:, list(TRANSITIVE)].sum(axis=1) / sizes.clip(1),
        new["late"].to_numpy() / spans.size(spans.late),
    )
    before, intransitive = pl.col("early_tokens"), pl.col("early_intransitive")
    source = (
        pl.when(before == 0)
        .then(pl.lit("absent"))
        .when(2 * intransitive >= before)
        .then(pl.lit("intransitive"))
        .otherwise(pl.lit("other class"))
    )
    p_values = _p_values(spans, new)
    return (
        new.with_columns(early_tokens=early_tokens[new["verb"].to_numpy()])
        .select(
            "lemma",
            "early",
            "late",
            p_value=p_values,
            decade=pl.Series([*periods.first.tolist(), None], dtype=pl.Int64).gather(first),
            source=source,
            bonferroni=p_values * new.height < NEW_ALPHA,
            late_documents="late_documents",
            early_tokens=before,
            early_intransitive=intransitive,
        )
        .join(changes.select("lemma", "significant"), on="lemma", maintain_order="left")
    )


def _frequency(spans: Comparison, early_tokens: Ints) -> pl.DataFrame:
    """How many of the early lemmas of each frequency, of any class, became new transitive verbs.

    This is the frequency hypothesis (Hou & Smith, section 5.1).
    """
    lemmas = spans.frames.lemmas.table.with_row_index("verb").with_columns(count=early_tokens)
    lemmas = lemmas.filter(
        pl.col("count") > 0, ~pl.col("reason").is_in([ODD, EXCLUDED]).fill_null(False)
    )
    return (
        lemmas.with_columns(bin=frequency_bins(lemmas["count"].to_numpy()))
        .group_by("bin")
        .agg(
            lemmas=pl.len().cast(pl.Int64),
            new=pl.col("verb").cast(pl.Int64).is_in(spans.new["verb"].implode()).sum(),
        )
        .select(
            "bin",
            per_million=1e6 * 3.0 ** pl.col("bin") / spans.size(spans.early),
            lemmas="lemmas",
            new=pl.col("new").cast(pl.Int64),
            share=pl.col("new") / pl.col("lemmas"),
        )
        .sort("bin")
    )


def _passivization(spans: Comparison) -> pl.DataFrame:
    """The share of passives of each new and each old verb (Hou & Smith, section 5.2).

    An old verb needs as many late tokens as a new one, or the old verbs' shares would vary more.
    """
    is_new = pl.col("verb").is_in(spans.new["verb"].implode())
    verbs = spans.verbs.filter(pl.col("late") >= spans.min_late, is_new | (pl.col("early") > 0))
    return verbs.select(
        "lemma",
        new=is_new,
        active=pl.col("late") - pl.col("late_passive"),
        passive="late_passive",
        passivization=pl.col("late_passive") / pl.col("late"),
    ).sort(~pl.col("new"), "lemma")
