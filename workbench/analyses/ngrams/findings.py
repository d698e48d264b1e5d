"""The findings of `wordlist`, `trends`, `divergence` and `surprisal`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from workbench.analyses.ngrams.options import NgramOptions
from workbench.core.finding import Finding
from workbench.core.phrases import (
    TOO_LITTLE,
    agreeing,
    first_words,
    led_by,
    number,
    percent,
    quoted,
)
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine.change_wording import Measure, curves_of, sentences_on
from workbench.engine.comparison_wording import part_name
from workbench.query.coding import VARIANT

if TYPE_CHECKING:
    from workbench.analyses.ngrams.divergence import Divergence
    from workbench.analyses.ngrams.surprisal import Surprisal
    from workbench.analyses.ngrams.trends import Trends
    from workbench.analyses.ngrams.wordlist import Wordlist

_SURPRISAL = Measure("mean surprisal", "mean_surprisal", ("low", "high"), "bits")


def _noun(options: NgramOptions) -> str:
    if options.n > 1:
        return {2: "bigram", 3: "trigram"}.get(options.n, "n-gram")
    if options.attribute in ("pos", "upos"):
        return "tag"
    return "word" if options.attribute in (None, "word", "lc", "norm", "lemma") else "value"


def wordlist_finding(result: Result, options: "Wordlist") -> Finding:
    table, totals, noun = result["features"], result["totals"], _noun(options)
    columns = {"features": ["period", "feature", "hits", "per_million", "documents"]}
    tokens = counted(int(totals["size"].sum()), "token")
    if table.is_empty():
        enough = f" with {options.min_count:,} or more hits" if options.min_count > 1 else ""
        claim = f"There is no {noun}{enough} in {tokens}."
        return Finding(claim, columns=columns)
    caveats = []
    if options.min_count > 1:
        caveats.append(f"left out: {noun}s with fewer than {options.min_count:,} hits")
    if "period" in table and table["period"][0] != table["period"][-1]:
        first, last = table["period"][0], table["period"][-1]
        early, late = (first_words(table.filter(period=p)["feature"]) for p in (first, last))
        claim = f"The list begins with {early} in the period from {first}"
        claim += f", and with {late} in that from {last}."
        detail = f"The {counted(totals.height, 'period')} have {tokens}."
        return Finding(claim, detail, columns=columns, caveats=caveats)
    top = table.row(0, named=True)
    claim = (
        f"The {tokens} have {counted(table.height, f'different {noun}')}"
        f"{led_by(table['feature'], table.height)}."
    )
    detail = (
        f"{quoted(top['feature'])} has {counted(top['hits'], 'hit')} "
        f"({number(top['per_million'])} per million) in {top['documents']:,} of "
        f"{counted(int(totals['documents'].sum()), 'document')}."
    )
    return Finding(claim, detail, columns=columns, caveats=caveats)


def _discovery_rate(alpha: float) -> str:
    return f"false discovery rate: {percent(alpha)}"


def trends_finding(result: Result, options: "Trends") -> Finding:
    table, noun = result["trends"], _noun(options)
    columns = {
        "trends": ["feature", "direction", "effect", "significant", "sparkline", "hits"],
        "rates": ["feature", "direction", "period", "hits", "per_million"],
    }
    tested = table["significant"].count()
    if not tested:
        reason = f"no {noun} is frequent enough to be tested"
        if table.height:
            reason = f"the {counted(table.height, noun)} are described, but cannot be tested"
        return Finding(f"{TOO_LITTLE}: {reason}.", columns=columns)
    caveats = [_discovery_rate(options.alpha)]
    found = table.filter("significant")
    of_all = f"Of {counted(tested, noun)} tested"
    if found.is_empty():
        claim = f"{of_all}, none rises or falls significantly."
        return Finding(claim, columns=columns, caveats=caveats)
    rises, falls = found.filter(direction="rise"), found.filter(direction="fall")
    claim = (
        f"{of_all}, {agreeing(rises.height, 'rises', 'rise')} and "
        f"{agreeing(falls.height, 'falls', 'fall')} significantly."
    )
    leaders = [
        f"{name} are led by {first_words(own['feature'])}"
        for name, own in (("rises", rises), ("falls", falls))
        if own.height
    ]
    return Finding(claim, f"The {'; the '.join(leaders)}.", columns=columns, caveats=caveats)


def divergence_finding(result: Result, options: "Divergence") -> Finding:
    features, comparisons, noun = result["features"], result["comparisons"], _noun(options)
    if options.n == 1 and not options.attribute:  # tags, or words if the corpus has no tags
        noun = "feature"
    period = ["period"] if comparisons.height > 1 else []
    finding = Finding(
        detail=_greatest_divergence(comparisons),
        table="comparisons" if comparisons.height > 1 else "features",
        columns={
            "features": [*period, "feature", "contribution", "significant", "hits", "wordings"],
            "comparisons": ["period", "reference", "kld", "shuffled", "tested", "significant"],
            "typical": ["feature", "contribution", "significant", "sparkline", "wordings"],
            "window": ["year", "kld", "shuffled", "excess"],
        },
    )
    typical = result["typical"] if "typical" in result.names else features.clear()
    rising = typical.filter("significant")
    if comparisons.height > 1 and rising.height:
        claim = (
            f"{agreeing(rising.height, f'{noun} becomes', f'{noun}s become')} more typical in "
            f"every period, with a significant trend{led_by(rising['feature'], rising.height)}."
        )
        return replace(finding, claim=claim, table="typical")
    tested = features["significant"].count()
    if not tested:
        return replace(finding, claim=f"{TOO_LITTLE} which {noun}s differ significantly.")
    if untested := comparisons.filter(tested=0).height:
        caveat = f"too few texts for a test in {untested} of {comparisons.height} comparisons"
        finding = replace(finding, caveats=[caveat])
    found = features.filter("significant").sort(-pl.col("contribution").abs(), maintain_order=True)
    if found.is_empty():
        claim = f"In {counted(tested, 'test')}, no {noun} differs significantly in its rate."
        return replace(finding, claim=claim)
    count = found["query"].n_unique()
    claim = f"{agreeing(count, f'{noun} differs', f'{noun}s differ')} significantly"
    top = found.row(0, named=True)
    own = found.filter(
        pl.col("period") == top["period"], pl.col("contribution") * top["contribution"] > 0
    )
    more_or_less = "more" if top["contribution"] > 0 else "less"
    claim += (
        f", led by {first_words(own['feature'])}, {more_or_less} typical of {_side(top['period'])}."
    )
    return replace(finding, claim=claim)


def _side(label: int | str) -> str:
    return part_name(label) if isinstance(label, str) else f"the period from {label}"


def _greatest_divergence(comparisons: pl.DataFrame) -> str:
    """The comparison whose KLD lies furthest above that of shuffled units."""
    order = pl.col("shuffled") - pl.col("kld")
    row = comparisons.sort(order, nulls_last=True, maintain_order=True).row(0, named=True)
    subject = "The divergence is"
    if comparisons.height > 1:
        subject = f"The divergence is furthest above its baseline in {_side(row['period'])}:"
        beyond = comparisons["kld"] > comparisons["shuffled_high"]
        if not beyond.null_count() and not beyond.any():
            return "No period diverges more than it does with the units shuffled."
    if row["shuffled"] is None:
        return f"{subject} {number(row['kld'])} bits, with no baseline."
    chance = dict.fromkeys([number(row["shuffled_low"]), number(row["shuffled_high"])])
    return (
        f"{subject} {number(row['kld'])} bits, against {' to '.join(chance)} with the units "
        "shuffled."
    )


def surprisal_finding(result: Result, options: "Surprisal") -> Finding:
    table = result["periods"]
    keys = [key for key in ("corpus", "group", VARIANT) if key in table]
    hits = ["year", "context", "filler", "surprisal", "band", "document"]
    finding = Finding(
        columns={
            "periods": ["period", *keys, "hits", "mean_surprisal", "rarefied_ttr"],
            "fillers": ["period", *keys, "filler", "hits", "avs", "overall_avs"],
            "bands": ["period", *keys, "band", "hits", "share", "context_ttr"],
            "phrases": ["period", *keys, "phrase", "hits", "percent", "mean_surprisal"],
            "hits": hits,
            "reference_hits": hits,
        },
        figure="mean",
    )
    curves = curves_of(table, keys, _SURPRISAL)
    if not curves:
        reason = "no hit could be scored" if table["hits"].sum() else "no modelled period has a hit"
        return replace(finding, claim=f"{TOO_LITTLE}: {reason}.")
    claim, detail = sentences_on(curves)
    return replace(finding, claim=claim, detail=detail)
