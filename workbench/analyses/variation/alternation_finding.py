"""What `alternation` found."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, isnan, nan
from typing import Any

import polars as pl

from workbench.analyses.variation.predictors import INTERCEPT
from workbench.core.finding import Finding
from workbench.core.phrases import (
    TOO_LITTLE,
    agreeing,
    listing,
    p_value,
    percent,
    quoted,
    with_interval,
)
from workbench.core.result import Result
from workbench.stats.inference.design import FEWEST_UNITS
from workbench.stats.inference.discovery import benjamini_hochberg

LEVEL = 0.05
_DECADE = 10
_TURN = 0.05  # a curve that goes so far beyond both its ends is said to turn
_MOST_OUTCOMES = 2  # that the finding has room for
_COLUMNS = {
    "terms": ["term", "odds_ratio", "p_value"],
    "random": ["grouping", "kind", "term", "level", "estimate"],
    "tests": ["term", "chi_square", "degrees_of_freedom", "p_value"],
    "fit": ["aic", "c", "held_out_c", "held_out_accuracy", "baseline"],
    "predicted": ["level", "year", "probability", "observed", "hits"],
}


@dataclass(frozen=True)
class Described:
    """What the finding needs to know of one outcome's model, beyond the tables."""

    outcome: str  # as in the tables
    label: str  # as in a sentence
    against: str
    hits: int
    too_little: bool
    time: str | None  # the name of the date, if the model has one
    time_terms: list[str]  # the coefficients that involve it
    time_p_value: float = nan  # of the test that they are all 0
    crossing: Sequence[str] = ()  # the predictors that interact with time
    crossing_p_value: float = nan  # of the test that none of them does


def alternation_finding(result: Result, options: Any) -> Finding:
    models: list[Described] = result.facts["models"]
    columns: dict[str, list[str]] = _COLUMNS
    if len(models) > 1:
        columns = {table: ["outcome", *names] for table, names in _COLUMNS.items()}
    first = _sentences(result, models[0])
    if len(models) == 1:
        return Finding(first[0], " ".join(first[1:]), columns=columns)
    detail = _sentences(result, models[1])[0]
    more = [quoted(model.label) for model in models[_MOST_OUTCOMES:]]
    caveats = [f"the table also has {listing(more, 3)}"] if more else []
    return Finding(first[0], detail, columns=columns, caveats=caveats)


def _sentences(result: Result, model: Described) -> list[str]:
    choice = f"{quoted(model.label)} against {quoted(model.against)}"
    if model.too_little:
        return [f"{TOO_LITTLE} about {choice}: the hits come from fewer than {FEWEST_UNITS} units."]
    rows = result["terms"].filter(pl.col("outcome") == model.outcome, pl.col("term") != INTERCEPT)
    tested = rows.drop_nulls("p_value")
    others = tested.filter(~pl.col("term").is_in(model.time_terms))
    if model.time and tested.height > others.height:
        over_time = _over_time(result, model, tested, choice)
        if model.crossing:
            return [over_time, _pace(model)]
        return [over_time, _effects(others, "its odds", "other term") if others.height else ""]
    if others.is_empty():
        return [f"The model of {choice}, on {model.hits:,} hits, has no term that can be tested."]
    return [_effects(others, f"the odds of {choice}", "term")]


def _pace(model: Described) -> str:
    if isnan(model.crossing_p_value):
        return ""
    by = f"by {listing(model.crossing, 3)} ({p_value(model.crossing_p_value)})"
    if model.crossing_p_value < LEVEL:
        return f"The change differs {by}."
    return f"No clear difference in the change was found {by}."


def _over_time(result: Result, model: Described, rows: pl.DataFrame, choice: str) -> str:
    if model.time_terms == [model.time]:
        row = rows.row(by_predicate=pl.col("term") == model.time, named=True)
        ratio, low, high = (exp(min(_DECADE * row[n], 700)) for n in ("estimate", "low", "high"))
        if row["p_value"] >= LEVEL:
            factor = with_interval(ratio, low, high, unit="a decade")
            return f"No clear change was found in the odds of {choice}: a factor of {factor}."
        ends = sorted([abs(low - 1), abs(high - 1)])
        change = with_interval(abs(ratio - 1), ends[0], ends[1], unit="a decade", share=True)
        return f"The odds of {choice} {'rise' if ratio > 1 else 'fall'} by {change}."
    if isnan(model.time_p_value):
        return f"{TOO_LITTLE} whether {choice} changes: the model has more terms than units."
    if model.time_p_value >= LEVEL:
        return f"No clear change was found in the odds of {choice}."
    predicted = result["predicted"].filter(outcome=model.outcome)
    curves = predicted.partition_by("level", maintain_order=True)
    curve = max(curves, key=lambda own: own["hits"].sum())
    shares = curve["probability"].to_numpy()

    def at(place: int) -> str:
        return f"{percent(shares[place])} in {curve[str(model.time)][place]:.0f}"

    start, end = at(0), at(-1)
    if shares.max() > max(shares[0], shares[-1]) + _TURN:
        start += f" up to {at(int(shares.argmax()))}, and"
    elif shares.min() < min(shares[0], shares[-1]) - _TURN:
        start += f" down to {at(int(shares.argmin()))}, and"
    where = f" for {curve['level'][0]}" if len(curves) > 1 else ""
    return (
        f"The choice of {choice} changes over time ({p_value(model.time_p_value)}): its predicted "
        f"share{where} goes from {start} to {end}."
    )


def _effects(rows: pl.DataFrame, odds: str, noun: str) -> str:
    """Among many coefficients some pass by chance, so the false discovery rate is controlled."""
    clear = rows.filter(benjamini_hochberg(rows["p_value"].to_numpy()) < LEVEL).sort("p_value")
    if clear.is_empty():
        return f"No {noun} has a clear effect on {odds}."
    top = clear.row(0, named=True)
    ratio = with_interval(top["odds_ratio"], top["odds_ratio_low"], top["odds_ratio_high"])
    sentence = f"The term {top['term']} multiplies {odds} by {ratio}"
    if any(top["term"] in term.split(":") for term in rows["term"] if ":" in term):
        sentence += " at the baseline of its interactions"
    if clear.height > 1:
        sentence += f", and {agreeing(clear.height - 1, 'more term is', 'more terms are')} clear"
    return sentence + "."
