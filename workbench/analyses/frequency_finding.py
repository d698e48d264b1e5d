"""The finding of `frequency`: whether the rate, or a share, rises or falls over time."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench.analyses.frequency_series import Series
from workbench.analyses.frequency_trends import series_trend
from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, agreeing, number, years
from workbench.core.result import Result
from workbench.engine.change_wording import Curve, Measure, Trend, curves_of, sentences_on
from workbench.query.coding import VARIANT

if TYPE_CHECKING:
    from workbench.analyses.frequency import Frequency

_KEYS = ("corpus", "query", "group", VARIANT)
_MOST_SERIES = 10
_RATE = Measure.named("the rate", "per_million", "per million")
_SHARE = Measure.named("the share", "share", is_share=True)
_DIFFERENCES = ["measure", "period", "against_period", "difference", "significant"]


def frequency_finding(result: Result, options: "Frequency") -> Finding:
    table = result["frequency"]
    keys = [key for key in _KEYS if key in table]
    by_share = "share" in table and table["share"].count() > 0
    measures = ["share", "per_million"] if by_share else ["per_million"]
    if not by_share and "types" in table and (table["types"] > 1).any():
        measures += ["types", "hapaxes"]
    finding = Finding(
        columns={
            "frequency": ["period", *keys, "hits", *measures],
            "differences": [*_DIFFERENCES, *(["series", "against"] if keys else [])],
        },
        figure="share" if by_share else "",
        caveats=["scaled up from a sample"] if "seen" in table else [],
    )
    if not table["hits"].sum():
        if table["hits"].null_count():
            return replace(finding, claim=f"{TOO_LITTLE}: the sample has no hit that counts.")
        periods = years(table["period"].to_numpy().min(), table["last"].to_numpy().max())
        return replace(finding, claim=f"There are no hits in {periods}.")
    curves = curves_of(table, keys, _SHARE if by_share else _RATE)
    if not curves:
        claim, detail = _without_rates(table)
        return replace(finding, claim=claim, detail=detail)
    caveats = list(finding.caveats)
    if len(curves) > _MOST_SERIES:
        caveats.append(f"the {_MOST_SERIES} commonest of {len(curves):,} series")
        curves = sorted(curves, key=lambda curve: -curve.hits)[:_MOST_SERIES]
    is_pair = by_share and len(curves) == 2 and len(keys) == 1  # one share follows from the other
    trends = [_trend(result, curve) for curve in curves]
    tests = 1 if is_pair else sum(trend is not None for trend in trends)
    if tests > 1:
        caveats.append(f"corrected for {tests} tests")
    curves = [
        replace(curve, trend=trend and replace(trend, p_value=min(trend.p_value * tests, 1)))
        for curve, trend in zip(curves, trends, strict=True)
    ]
    if is_pair:
        curves = curves[1:] if curves[1].verdict == "rises" else curves[:1]
    claim, detail = sentences_on(curves)
    return replace(finding, claim=claim, detail=detail, caveats=caveats)


def _trend(result: Result, curve: Curve) -> Trend | None:
    # Each series, with what it has in common with its rivals.
    all_series: list[tuple[Series, object]] = result.facts.get("series", [])
    for series, competition in all_series:
        if series.keys.items() <= curve.keys.items():
            if not curve.measure.is_share:
                return series_trend(series)
            rivals = [other.counts for other, own in all_series if own == competition]
            return series_trend(series, np.sum(rivals, axis=0))
    return None


def _without_rates(table: pl.DataFrame) -> tuple[str, str]:
    by_period = table.group_by("period", "last").agg(pl.sum("hits")).sort(-pl.col("hits"), "period")
    first, last, most = by_period.row(0)
    hits = agreeing(round(table["hits"].sum()), "hit lies", "hits lie")
    return (
        f"{hits} in {agreeing(by_period.height, 'period', 'periods')}, and {years(first, last)} "
        f"has the most: {number(most)}.",
        "Without the periods' sizes, there is too little to tell whether the rate changed.",
    )
