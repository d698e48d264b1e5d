"""Measure how much later the passive of a new transitive verb arrives than its active."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.variation.curve_options import CurveOptions
from workbench.analyses.variation.growth_series import Counted, cell_layout, frame_series
from workbench.analyses.variation.growth_tables import (
    CONVERGENCE_SCHEMA,
    convergence_cells,
    curve_table,
    draws_table,
    estimate,
    fit_all,
    fitted_table,
    note_unconverged,
)
from workbench.analyses.verbs.lag_figures import VOICES, lag_figures, rolling_rates_of
from workbench.analyses.verbs.lag_finding import HIERARCHICAL, lag_finding
from workbench.analyses.verbs.new_verbs import Comparison, NewVerbOptions, compare_spans
from workbench.analyses.verbs.verb_frames import TRANSITIVE, frames_named
from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.options import listed
from workbench.stats.emergence import first_reaching, mean_interval, rolling_rates
from workbench.stats.growth.fit import MIN_YEARS, Fit
from workbench.stats.growth.lag import lag_draws, pooled_lags
from workbench.stats.stan.sampler import Sampler, require_stan

# A curve goes from 10% to 90% of its change in this many years, divided by its slope.
_TENTH_TO_NINE_TENTHS = 2 * float(np.log(9))
_BACKGROUND_YEARS = 21
_FEWEST_BACKGROUND_TOKENS = 100  # of each voice, among the other verbs
_MOST_POOLED = 1_000
_LAGS = ["lag", "lag_low", "lag_high"]
_SCHEMA: dict[str, Any] = {
    "lemma": pl.String,
    **dict.fromkeys(_LAGS, pl.Float64),
    "left_out": pl.String,
    **dict.fromkeys([*VOICES, "first_use_lag", "threshold_lag"], pl.Int64),
    **dict.fromkeys(["active_midpoint", "passive_midpoint"], pl.Float64),
    **dict.fromkeys(["active_first_use", "passive_first_use"], pl.Int64),
    **dict.fromkeys(["active_threshold", "passive_threshold"], pl.Int64),
}


class PassiveLag(NewVerbOptions, CurveOptions):
    """The table `lags` has, for each new verb, the years from the midpoint of its active curve to
    that of its passive curve, and the lags by first use and by the 20% threshold. `summary` has
    the mean of each measure. `curves` and `fitted` are as in `growth`.
    """

    needs_parses = True
    main_options = ("verb", "early", "late", "hierarchical")
    papers = (papers.EMERGING_TRANSITIVES,)
    former_defaults: ClassVar[Mapping[str, Any]] = {"adjust": False}

    verb: list[str] = option(
        [], "These verbs, in place of the new ones. Separate them with commas.", metavar="LEMMAS"
    )
    hierarchical: bool = option(
        False,
        "Add one model of all verbs, which estimates the mean lag. It is sampled with Stan, so "
        "--engine stanli or stan adds it too.",
        label="One model of all verbs",
    )
    adjust: bool = option(
        True,
        "Allow for the general rise or fall of each voice, as the other verbs show it.",
        label="Allow for other verbs",
    )
    window: int = option(
        5,
        "Number of years in the rolling rates of the threshold and the figure.",
        rare=True,
        ge=1,
        le=200,
    )
    min_passive_ratio: float = option(
        0.2,
        "Leave a verb out of the mean lag if its late passive rate is below this share of its "
        "late active rate.",
        rare=True,
        ge=0,
    )
    min_slope: float | None = option(
        None,
        "Leave a verb out of the mean lag if a curve's slope is below this. Default: the slope at "
        "which a change takes as many years as the corpus spans.",
        rare=True,
        ge=0,
    )

    @property
    def needs_stan(self) -> bool:
        return self.hierarchical or super().needs_stan

    @model_validator(mode="after")
    def _sampled_if_hierarchical(self) -> Self:
        if self.hierarchical and not self.sampler:
            raise ValueError("The hierarchical model needs Stan. Leave out --engine exact.")
        return self


@dataclass(frozen=True)
class _Verb:
    lemma: str
    active: Fit
    passive: Fit

    @property
    def fits(self) -> tuple[Fit, Fit]:
        return self.active, self.passive


@leads_with(lag_finding)
def run(context: Context, options: PassiveLag) -> Result:
    if options.sampler:
        require_stan(options.sampler)
    spans = compare_spans(context, options)
    frames, years = spans.frames, spans.years
    if len(years) < MIN_YEARS:
        raise WorkbenchError(
            f"A curve needs text from at least {MIN_YEARS} years, and this has {len(years)}."
        )
    named = list(dict.fromkeys(map(frames.verb, listed(options.verb))))
    numbers = named or spans.new["verb"].to_list()
    found = frame_series(frames, years, cell_layout(context, options, years), numbers, VOICES)
    if options.adjust:
        found = _adjusted(context, found, spans, numbers)
    fits = fit_all(found, "zero", options)
    lemmas = frames.lemmas.names.gather(numbers)
    verbs = [_Verb(*each) for each in zip(lemmas, fits[::2], fits[1::2], strict=True)]
    lags = pl.DataFrame([_measures(verb, spans, options) for verb in verbs], schema=_SCHEMA)
    if not verbs:
        context.note("No verb is new by these rules. Try a lower --min-late, or other spans.")
    for reason, number in lags["left_out"].drop_nulls().value_counts().sort("left_out").rows():
        context.note(f"Left out of the mean lag by midpoints: {counted(number, 'verb')}, {reason}.")
    tables = {
        "lags": lags,
        "summary": _summary(lags),
        "curves": curve_table(found, fits, sampled=False),
        "fitted": fitted_table(found, fits),
    }
    if options.sampler:
        tables |= _with_hierarchy(context, tables, verbs, options, options.sampler)
    for row in tables["summary"].drop_nulls("lag_low").iter_rows(named=True):
        context.note(
            "Mean lag by {measure}: {lag:.1f} years ({lag_low:.1f} to {lag_high:.1f}), "
            "over {verbs:,} verbs.".format(**row)
        )
    if verbs:
        context.note(
            "The rarer voice is seen later by chance. That inflates the lags by first use and by "
            "threshold, but not the lag by midpoints."
        )
    sources = {each.name: each.lines for each in found if each.lines}

    def verb_lines(row: Row, column: str | None) -> Result:
        wanted = frames_named((column or "").partition("_")[0], TRANSITIVE)
        return frames.lines_of(row["lemma"], wanted, years.of_document >= 0)

    def series_lines(row: Row, column: str | None) -> Result:
        return sources[row["series"]](row.get("year"))

    figures = lag_figures(tables, [verb.fits for verb in verbs], options.window)
    line_sources = {"lags": verb_lines, "curves": series_lines, "fitted": series_lines}
    return Result(tables, figures, line_sources=line_sources)


def _years_of(spans: Comparison, documents: Mask) -> Mask:
    return spans.years.totals(documents.astype(float)) > 0


def _adjusted(
    context: Context, found: list[Counted], spans: Comparison, studied: list[int]
) -> list[Counted]:
    """Scale each year's size by how common the voice then is among established verbs.

    Otherwise a general decline of the passive would make every new passive seem to come early.
    """
    years = spans.years
    established = spans.verbs.filter(pl.col("early") > 0, ~pl.col("verb").is_in(studied))["verb"]
    counts = spans.frames.counts(years.of_document)
    counts = counts.filter(pl.col("verb").is_in(established.cast(pl.Int32).implode()))
    if min(counts[voice].sum() for voice in VOICES) < _FEWEST_BACKGROUND_TOKENS:
        context.note("The voices are not adjusted, since too few other verbs occur in both.")
        return found
    context.note("Each voice is measured against its use with other verbs (--no-adjust).")
    dates, sizes = years.periods.first.astype(float), years.sizes.astype(float)
    factors = []
    for voice in VOICES:
        tokens = np.bincount(counts["part"].to_numpy(), counts[voice].to_numpy(), len(years))
        expected = sizes * tokens.sum() / sizes.sum()
        # A little is added to both, so that a stretch with hardly any text stays near 1.
        factors.append(rolling_rates(dates, tokens + 0.5, expected + 0.5, _BACKGROUND_YEARS))
    adjusted = []
    for each, factor in zip(found, cycle(factors)):
        cells = replace(each.cells, sizes=each.cells.sizes * factor[each.cells.periods])
        adjusted.append(replace(each, cells=cells))
    return adjusted


def _measures(verb: _Verb, spans: Comparison, options: PassiveLag) -> dict[str, Any]:
    years = spans.years
    late = _years_of(spans, spans.late)
    row: dict[str, Any] = {"lemma": verb.lemma, "left_out": _reason(verb, options)}
    for voice, fit in zip(VOICES, verb.fits, strict=True):
        series = fit.series
        row[voice] = round(series.counts.sum())
        if row[voice]:
            row[f"{voice}_first_use"] = int(years.periods.first[series.counts.nonzero()[0][0]])
        final = np.array([series.counts[late].sum() / series.sizes[late].sum()])
        if (first := first_reaching(rolling_rates_of(fit, options.window)[None], final)[0]) >= 0:
            row[f"{voice}_threshold"] = int(years.periods.first[first])
        if fit.posterior and _rising(fit):
            row[f"{voice}_midpoint"] = float(fit.posterior.midpoint.mean())
    for measure in ("first_use", "threshold"):
        if all(f"{voice}_{measure}" in row for voice in VOICES):
            row[f"{measure}_lag"] = row[f"passive_{measure}"] - row[f"active_{measure}"]
    draws = lag_draws(*verb.fits) if all(map(_rising, verb.fits)) else None
    if draws is not None:
        row |= estimate("lag", draws)
    return row


def _rising(fit: Fit) -> bool:
    return fit.verdict in ("rise", "unfinished") and not fit.form.falling


def _reason(verb: _Verb, options: PassiveLag) -> str | None:
    """The filter that leaves this verb out, if any does (Hou & Smith, section 5.4)."""
    if any(fit.verdict == "poor fit" for fit in verb.fits):
        return "poor fit"
    active, passive = (fit.posterior if _rising(fit) else None for fit in verb.fits)
    if active is None:
        return "no rise shown in the active"
    if passive is None:
        return "no rise shown in the passive"
    if passive.late.mean() < options.min_passive_ratio * active.late.mean():
        return "passive too rare"
    least_slope = options.min_slope
    if least_slope is None:
        least_slope = _TENTH_TO_NINE_TENTHS / verb.active.series.span
    if min(np.median(active.slope), np.median(passive.slope)) < least_slope:
        return "slope too slight"
    return None


def _summary(lags: pl.DataFrame) -> pl.DataFrame:
    measures = {
        "first use": lags["first_use_lag"],
        "threshold": lags["threshold_lag"],
        "midpoints": lags.filter(pl.col("left_out").is_null())["lag"],
    }
    rows = []
    for name, column in measures.items():
        values = column.drop_nulls().cast(pl.Float64)
        interval = mean_interval(values.to_numpy())
        rows.append((name, len(values), *interval, values.std(), values.min(), values.max()))
    numbers = dict.fromkeys([*_LAGS, "spread", "least", "most"], pl.Float64)
    schema: dict[str, Any] = {"measure": pl.String, "verbs": pl.Int64, **numbers}
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None)


def _with_hierarchy(
    context: Context,
    tables: dict[str, pl.DataFrame],
    verbs: list[_Verb],
    options: PassiveLag,
    sampler: Sampler,
) -> dict[str, pl.DataFrame]:
    """The tables that the hierarchical model changes or adds."""
    used = [verb for verb in verbs if all(fit.series.counts.any() for fit in verb.fits)]
    if not 2 <= len(used) <= _MOST_POOLED:
        raise WorkbenchError(
            f"The hierarchical model needs 2 to {_MOST_POOLED:,} verbs with both an active and a "
            f"passive, and there are {len(used):,}. Change --min-late or the spans."
        )
    if lacking := len(verbs) - len(used):
        context.note(
            f"Left out of the hierarchical model: {counted(lacking, 'verb')} with only one voice."
        )
    pooled = pooled_lags(sampler, [verb.fits for verb in used], options.seed, options.chain_length)
    row = {"measure": HIERARCHICAL, "verbs": len(used)}
    row |= convergence_cells(pooled.convergence)
    by_verb = []
    draws = draws_table({"mean_lag": pooled.mean, "spread": pooled.spread})
    if pooled.convergence.reached:
        row |= estimate("lag", pooled.mean) | {"spread": pooled.spread.mean()}
        by_verb = [
            {"lemma": verb.lemma, **estimate("pooled_lag", own)}
            for verb, own in zip(used, pooled.lags, strict=True)
        ]
    else:
        note_unconverged(context, "the hierarchical model", pooled.convergence)
        draws = draws.clear()
    summary = tables["summary"]
    added = pl.DataFrame([row], schema={**summary.schema, **CONVERGENCE_SCHEMA})
    schema: dict[str, Any] = {
        "lemma": pl.String,
        **{f"pooled_{name}": pl.Float64 for name in _LAGS},
    }
    shrunk = pl.DataFrame(by_verb, schema=schema)
    return {
        "lags": tables["lags"].join(shrunk, on="lemma", how="left", maintain_order="left"),
        "summary": pl.concat([summary, added], how="diagonal"),
        "draws": draws,
    }
