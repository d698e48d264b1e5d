"""What `growth` found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import (
    TOO_LITTLE,
    agreeing,
    first_words,
    number,
    p_value,
    percent,
    quoted,
    with_interval,
)
from workbench.core.result import Result, Row
from workbench.stats.growth.change import SIZEABLE_CHANGE

if TYPE_CHECKING:
    from workbench.analyses.variation.growth import Growth

_TEST_COLUMNS = {
    "constant_rate": ["verdict", "p_value", "slope", "contexts"],
    "contexts": ["context", "slope", "offset"],
    "differences": ["context", "against", "difference", "p_value"],
}
# For each verdict, how to say it of one series and of several.
_COUNTED = {
    "rise": ("rises", "rise"),
    "fall": ("falls", "fall"),
    "unfinished": ("has an unfinished change", "have an unfinished change"),
    "poor fit": ("changes in another way", "change in other ways"),
    "flat": ("is flat", "are flat"),
    "unclear": ("is unclear", "are unclear"),
}


def curve_columns(*, share: bool) -> dict[str, Sequence[str]]:
    """The first columns of `curves` and `fitted`, in the unit of the figure."""
    if share:
        level, rates = "late_rate", ["share", "fitted"]
    else:
        level, rates = "late_per_million", ["per_million", "fitted_per_million"]
    return {
        "curves": ["series", "verdict", "midpoint", level, "converged"],
        "fitted": ["series", "year", "count", *rates],
    }


def _evidence_columns(curves: pl.DataFrame, *, share: bool) -> dict[str, Sequence[str]]:
    """As `curve_columns`, unless a finding quotes the trend. It does so where no S-curve fits."""
    columns = curve_columns(share=share)
    is_s_curve = pl.col("verdict").is_in(["rise", "fall"]) & ~pl.col("gradual").fill_null(False)
    s_curves = curves.filter(is_s_curve).height
    if s_curves < curves.height and curves["ratio"].count():
        last = "midpoint" if s_curves else "p_value"
        columns["curves"] = ["series", "verdict", "ratio", last, "converged"]
    return columns


def growth_finding(result: Result, options: "Growth") -> Finding:
    curves = result["curves"]
    columns = _evidence_columns(curves, share=options.share) | _TEST_COLUMNS
    if options.constant_rate:
        found = _constant_rate(result)
        if poor := curves.filter(verdict="poor fit")["series"].to_list():
            found = replace(found, caveats=[f"an S-curve fits {first_words(poor)} poorly"])
    elif curves.height == 1 or (curves.height == 2 and options.has_variants and options.share):
        found = _one_curve(curves.row(-1, named=True), result, options)  # two shares are one curve
    else:
        found = _several_curves(curves)
    return replace(found, columns=columns, caveats=[*found.caveats, *convergence_caveats(curves)])


def convergence_caveats(table: pl.DataFrame) -> list[str]:
    """Whether Stan's chains converged, from a table with their diagnostics."""
    if "converged" not in table or not table["converged"].count():
        return []
    if failed := int((~table["converged"]).sum()):
        return [f"Stan did not converge for {failed:,} of {table['converged'].count():,}"]
    return [f"Stan converged, R-hat {max(table['rhat'].drop_nulls()):.3f}"]


def _one_curve(row: Row, result: Result, options: "Growth") -> Finding:
    share, name = options.share, row["series"]
    subject = "share" if share else "rate"
    is_named = name != "series" and (
        options.query is None or options.has_variants or options.fillers
    )
    if is_named:
        subject += f" of {quoted(name)}"
    if name in result.facts["too_little"]:
        return Finding(f"{TOO_LITTLE} whether the {subject} changed.")
    trend = ""
    if row["ratio"] is not None:
        factor = with_interval(row["ratio"], row["ratio_low"], row["ratio_high"])
        changes = "its odds change" if share else "it changes"
        trend = f"From the first year to the last, {changes} by a factor of {factor}."
    verdict = row["verdict"]
    if verdict == "flat":
        claim = f"The {subject} is flat: a change by a factor of {SIZEABLE_CHANGE} is ruled out."
        return Finding(claim, trend)
    if verdict == "unclear":
        return Finding(f"No clear change was found in the {subject}, and none is ruled out.", trend)
    if verdict == "poor fit":
        return Finding(f"The {subject} changes, but not along one S-curve.", "See the figure.")
    if row["midpoint"] is None:
        return Finding(f"The {subject} changes, but its curve has no estimates.", trend)
    verb = "rises" if row["slope"] > 0 else "falls"
    if row["gradual"]:
        return Finding(f"The {subject} {verb} gradually.", trend)
    if verdict == "unfinished":
        return Finding(f"The {subject} {verb}, but the data do not span the whole change.", trend)
    if share:
        levels = f"{percent(row['early_rate'])} to {percent(row['late_rate'])}"
    else:
        levels = (
            f"{number(row['early_per_million'])} to {number(row['late_per_million'])} per million"
        )
    when = "{midpoint:.0f} (95% CI {midpoint_low:.0f} to {midpoint_high:.0f})".format(**row)
    return Finding(f"The {subject} {verb} from {levels}, fastest in {when}.")


def _several_curves(curves: pl.DataFrame) -> Finding:
    parts = []
    for verdict, forms in _COUNTED.items():
        if len(names := curves.filter(verdict=verdict)["series"]):
            part = agreeing(len(names), *forms)
            if verdict in ("rise", "fall"):
                others = ", among others" if len(names) > 2 else ""
                part += f" ({first_words(names, 2)}{others})"
            parts.append(part)
    return Finding(f"Of {curves.height:,} series, {'; '.join(parts)}.")


def _constant_rate(result: Result) -> Finding:
    test = result["constant_rate"].row(0, named=True)
    contexts, p = f"the {test['contexts']} contexts", p_value(test["p_value"])
    slope = with_interval(test["slope"], test["slope_low"], test["slope_high"], unit="a year")
    widest = number(test["widest_difference"])
    if test["verdict"] == "rates differ":
        ranked = result["contexts"].sort("slope")
        low, high = (
            f"{number(ranked['slope'][n])} in {quoted(ranked['context'][n])}" for n in (0, -1)
        )
        claim = f"The rate of change differs between {contexts} ({p})."
        detail = f"The slope of the log odds runs from {low} to {high}, a year."
    elif test["verdict"] == "one rate fits":
        claim = f"One rate of change fits {contexts} ({p})."
        detail = f"The log odds change by {slope}, and no two slopes differ by more than {widest}."
    elif test["verdict"] == "no change shown":
        claim = f"No clear change was found in {contexts}, so there are no rates to compare."
        detail = f"The common slope of the log odds is {slope}."
    else:
        claim = f"{TOO_LITTLE} whether {contexts} change at one rate ({p})."
        detail = f"The common slope is {slope}, but two slopes may differ by {widest}."
    return Finding(claim, detail, table="contexts", figure="constant_rate")
