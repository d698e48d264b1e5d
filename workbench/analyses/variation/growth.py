"""Fit a logistic growth curve to a query, to verb frames or to your own series."""

from typing import ClassVar, Literal, Self

import polars as pl
from pydantic import model_validator

from workbench.analyses.variation.constant_rate import constant_rate_result, usable_contexts
from workbench.analyses.variation.curve_options import MAX_CURVES, CurveOptions
from workbench.analyses.variation.growth_figure import growth_figures
from workbench.analyses.variation.growth_finding import growth_finding
from workbench.analyses.variation.growth_series import (
    Counted,
    QuerySeriesOptions,
    cell_layout,
    context_series,
    frame_series,
    query_series,
    table_series,
)
from workbench.analyses.variation.growth_tables import (
    curve_table,
    draws_table,
    fit_all,
    fitted_table,
    note_unconverged,
)
from workbench.analyses.verbs.verb_frames import parsed_documents, verb_frames
from workbench.analyses.verbs.verb_lemmas import FrameOptions
from workbench.core.errors import WorkbenchError
from workbench.core.figure import MAX_PANELS
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted, some_of
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.options import listed
from workbench.engine.sources import Source
from workbench.engine.timeline import timeline
from workbench.stats.growth.change import SIZEABLE_CHANGE
from workbench.stats.growth.fit import MIN_YEARS, Ends, Fit, rises
from workbench.stats.growth.nuts import sample_curves
from workbench.stats.inference.design import FEWEST_UNITS
from workbench.stats.stan.sampler import require_stan
from workbench.store.lines import require_whole_texts

_CAUTIONS = {
    "flat": f"the data rule out a change by a factor of {SIZEABLE_CHANGE} or more",
    "unclear": "the data neither show a change nor rule one out; see the interval of the trend",
    "too little to tell": f"fewer than {FEWEST_UNITS} units or years have a hit",
    "gradual": "a straight line fits as well as the curve, so quote the trend, not the midpoint",
    "unfinished": "the change runs past an end of the data, so the estimates are uncertain",
    "poor fit": "this curve does not describe the data; look at the figure before quoting it",
}


class Growth(QuerySeriesOptions, CurveOptions, FrameOptions):
    """For each series, the table `curves` has the midpoint (the year of fastest change), the slope
    (per year, and negative for a fall), the early and late rate (per token, or a share), a gradual
    trend, and their 95% intervals. The verdict is rise, fall, flat, unclear, unfinished or poor
    fit. The table `fitted` has the data and the curve by year. With Stan, `draws` has the draws.
    With --constant-rate, `constant_rate` has the test, `contexts` each context's slope and offset
    in years, and `differences` the differences in slope.
    """

    main_options = ("query", "variant", "verb", "constant_rate")
    papers = (papers.EMERGING_TRANSITIVES,)
    mended_faults: ClassVar[tuple[str, ...]] = (
        "A fall was taken to end at zero, and a fixed end was given an interval.",
        "With --complete, the slope was too steep if the share reached one half outside the data.",
    )

    series: Source | None = option(
        None,
        "In place of a corpus, a table with the columns year, count, size and perhaps series.",
        metavar="SOURCE",
    )
    fillers: int | None = option(
        None,
        "Fit one curve for each of the N most frequent fillers of the slot.",
        metavar="N",
        ge=1,
        le=MAX_CURVES,
    )
    verb: list[str] = option(
        [], "In place of QUERY, verbs in a --frame. Separate them with commas.", metavar="LEMMAS"
    )
    frame: list[Literal["transitive", "active", "passive", "intransitive"]] = option(
        [], "The frame of --verb. Default: transitive."
    )
    measure: Literal["rate", "share"] | None = option(
        None,
        "Fit a rate per token, or a share. A share is out of all variants, all hits, the verb's "
        "tokens or a table's size. Default: share for --variant, and otherwise rate.",
    )
    early_rate: Literal["auto", "zero", "free"] = option(
        "auto",
        "zero: the curve rises from zero or falls to zero. free: both ends are estimated. auto: "
        "zero for a rate that seems to rise from zero, and otherwise free.",
    )
    complete: bool = option(
        False, "The share goes all the way from 0 to 1, or back: the classic S-curve.", rare=True
    )
    constant_rate: bool = option(
        False,
        "Test whether a variant's share changes at one rate in all contexts. The contexts are the "
        "values of --group, or the series of a table.",
        label="Constant rate test",
    )

    @property
    def has_variants(self) -> bool:
        return bool(self.variant or self.variants_from)

    @property
    def share(self) -> bool:
        default = "share" if self.has_variants or self.complete or self.constant_rate else "rate"
        return (self.measure or default) == "share"

    @property
    def ends(self) -> Ends:
        """The constant rate test is about S-curves from 0 to 1, so those are drawn beside it."""
        is_complete = self.complete or (self.constant_rate and self.early_rate == "auto")
        return "complete" if is_complete else self.early_rate

    @property
    def split_by(self) -> str | None:
        return None if self.constant_rate else self.group

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        of_query = self.has_query
        if not self.fillers:
            self.unused("without --fillers", "slot", "attribute")
        if not self.verb:
            self.unused("without --verb", "rules", "correct", "exclude", "include")
        if self.series is not None:
            self.unused("with --series", "unit", "hold")
        sources = [of_query, bool(self.verb), self.series is not None]
        has_rivals = len(self.variant) > 1 or bool(self.variants_from)
        is_contested = has_rivals and bool(self.group)
        faults = {
            "Give one of QUERY, --variant, --verb and --series.": sources.count(True) != 1,
            "--series takes no CORPUS, --where or --group. Filter it with a SELECT.": (
                self.series is not None and (self.corpus or self.where or self.group)
            ),
            "Give the CORPUS.": self.series is None and not self.corpus,
            "--fillers needs a QUERY.": self.fillers and self.query is None,
            "--frame needs --verb.": self.frame and not self.verb,
            "--coding and --keep need a QUERY or --variant, and --variants-from a QUERY.": (
                (self.coding or self.keep or self.variants_from) and not of_query
            ),
            "--complete is for a share, and fixes both ends: drop --measure and --early-rate.": (
                self.complete and (not self.share or self.early_rate != "auto")
            ),
            "--constant-rate compares shares. Give two --variant or --variants-from, and the "
            "contexts as --group. Or give a table with --series.": (
                self.constant_rate
                and (not self.share or self.fillers or (self.series is None and not is_contested))
            ),
            "A share needs competitors: two or more --variant, --variants-from, or --fillers.": (
                self.share and of_query and not has_rivals and not self.fillers
            ),
        }
        for message, fault in faults.items():
            if fault:
                raise ValueError(message)
        return self


@leads_with(growth_finding)
def run(context: Context, options: Growth) -> Result:
    if options.sampler:
        require_stan(options.sampler)
    if not options.constant_rate:
        return _curves(context, options, _long_enough(context, _series(context, options)))
    if options.group:
        found, share_of = context_series(context, options, options.group)
    else:
        found, share_of = _series(context, options), ""
    found = usable_contexts(context, found)
    test = constant_rate_result(found, share_of, units_vary=options.counts_model == "bursty")
    curves = _curves(context, options, [each for each in found if len(each.series) >= MIN_YEARS])
    return Result(
        {**test.contents, **curves.contents},
        test.figures + curves.figures,
        line_sources={**curves.line_sources, **test.line_sources},
    )


def _curves(context: Context, options: Growth, found: list[Counted]) -> Result:
    sampled = options.sampler is not None
    fits = fit_all(found, options.ends, options)
    if options.sampler:
        fits = sample_curves(options.sampler, fits, options.seed, options.chain_length)
    tables = {"curves": curve_table(found, fits, sampled=sampled)}
    tables["fitted"] = fitted_table(found, fits)
    if sampled:
        tables["draws"] = _draws(found, fits)
    _note_verdicts(context, found, fits, options)
    sources = {each.name: each.lines for each in found if each.lines}

    def lines(row: Row, column: str | None) -> Result:
        return sources[row["series"]](row.get("year"))

    names = [each.query or each.name for each in found]
    return Result(
        tables,
        growth_figures(tables["curves"], tables["fitted"], fits, names, of_table=not sources),
        line_sources={"curves": lines, "fitted": lines} if sources else {},
        facts={
            "too_little": [e.name for e, fit in zip(found, fits, strict=True) if fit.too_little]
        },
    )


def _series(context: Context, options: Growth) -> list[Counted]:
    if options.series is not None:
        return table_series(context, options.series, options.periods, options.share)
    if not options.verb:
        return query_series(context, options, options.fillers, share=options.share)
    corpus = context.corpus(options.corpus)
    require_whole_texts(corpus, "Counting verb frames")
    chosen = parsed_documents(context, corpus, options.where)
    line = timeline(context, corpus, chosen, options.periods, width=1)
    frames = verb_frames(context, line.corpus, options)
    verbs = list(dict.fromkeys(map(frames.verb, listed(options.verb))))
    names = [str(name) for name in dict.fromkeys(options.frame)] or ["transitive"]
    layout = cell_layout(context, options, line)
    return frame_series(frames, line, layout, verbs, names, share=options.share)


def _long_enough(context: Context, found: list[Counted]) -> list[Counted]:
    if not found:
        raise WorkbenchError("There are no hits, and so no series to fit.")
    short = [each.name for each in found if len(each.series) < MIN_YEARS]
    if len(short) == len(found):
        most = max(len(each.series) for each in found)
        raise WorkbenchError(
            f"A curve needs data from at least {MIN_YEARS} years or periods, and these have "
            f"{most}. Use narrower --periods, or compare them with `frequency`."
        )
    if short:
        context.note(f"Left out, with data from under {MIN_YEARS} years: {some_of(short)}.")
    return [each for each in found if len(each.series) >= MIN_YEARS]


def _note_verdicts(
    context: Context, found: list[Counted], fits: list[Fit], options: Growth
) -> None:
    pairs = [(each.name, fit) for each, fit in zip(found, fits, strict=True)]
    for kind, caution in _CAUTIONS.items():
        if names := [name for name, fit in pairs if _kind_of(fit) == kind]:
            context.note(f"{kind.capitalize()} ({some_of(names)}): {caution}.")
    if names := [name for name, fit in pairs if fit.posterior and not fit.changed]:
        context.note(f"The midpoint holds only if there was a change at all: {some_of(names)}.")
    for name, fit in pairs:
        if fit.convergence and not fit.convergence.reached:
            note_unconverged(context, f"'{name}'", fit.convergence)
    if len(fits) > MAX_PANELS:
        context.note(f"The figure shows the first {MAX_PANELS} of {counted(len(fits), 'curve')}.")


def _kind_of(fit: Fit) -> str:
    """The verdict, or a special case of it that needs a note of its own."""
    if fit.too_little:
        return "too little to tell"
    return "gradual" if fit.gradual else fit.verdict


def _draws(found: list[Counted], fits: list[Fit]) -> pl.DataFrame:
    names = ("midpoint", "slope", "early_rate", "late_rate")
    schema = {"series": pl.String, "chain": pl.Int64, "draw": pl.Int64}
    tables = [pl.DataFrame(schema=schema | dict.fromkeys(names, pl.Float64))]
    for each, fit in zip(found, fits, strict=True):
        if curves := fit.posterior:
            slopes = curves.slope if rises(curves) else -curves.slope
            values = (curves.midpoint, slopes, curves.early, curves.late)
            table = draws_table(dict(zip(names, values, strict=True)))
            tables.append(table.select(pl.lit(each.name).alias("series"), pl.all()))
    return pl.concat(tables)
