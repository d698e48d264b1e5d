"""What `passive-lag` found."""

from typing import Any

from workbench.analyses.variation.growth_finding import convergence_caveats, curve_columns
from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, quoted, with_interval
from workbench.core.result import Result, Row
from workbench.core.wording import counted

HIERARCHICAL = "hierarchical model"
_COLUMNS = {
    "lags": ["lemma", "lag", "active", "passive", "left_out"],
    "summary": ["measure", "verbs", "lag", "converged"],
    **curve_columns(share=False),
}


def lag_finding(result: Result, options: Any) -> Finding:
    """It rests on the midpoints, since the lags by first use and by threshold are biased."""
    lags, summary = result["lags"], result["summary"]
    means = {row["measure"]: row for row in summary.drop_nulls("lag_low").iter_rows(named=True)}
    kept = lags.filter(lags["left_out"].is_null())
    detail = ""
    if lags.is_empty():
        claim = "No verb is newly transitive by these rules, so there is no lag to measure."
    elif HIERARCHICAL in means:
        claim = _claim(means[HIERARCHICAL], "the passive")
        detail = (
            f"This is the mean in a hierarchical model of {means[HIERARCHICAL]['verbs']:,} verbs."
        )
    elif "midpoints" in means:
        claim = _claim(means["midpoints"], "the passive")
        detail = (
            f"This is the mean over {kept.height:,} of {lags.height:,} verbs, by their midpoints."
        )
    elif kept.height == 1:
        claim = _claim(kept.row(0, named=True), f"the passive of {quoted(kept['lemma'][0])}")
        if lags.height > 1:
            detail = f"It is the only one of {lags.height:,} verbs with two usable curves."
    else:
        claim = (
            f"{TOO_LITTLE}: of {counted(lags.height, 'verb')}, none has a usable rising curve in "
            "both voices."
        )
    return Finding(claim, detail, columns=_COLUMNS, caveats=convergence_caveats(summary))


def _claim(row: Row, subject: str) -> str:
    lag, low, high = row["lag"], row["lag_low"], row["lag_high"]
    if low <= 0 <= high:
        return (
            f"No clear lag was found for {subject}: {with_interval(lag, low, high, unit='years')}."
        )
    when = "later" if lag > 0 else "earlier"
    years = with_interval(abs(lag), *sorted([abs(low), abs(high)]), unit="years")
    return f"{subject[0].upper()}{subject[1:]} arrives {years} {when} than the active."
