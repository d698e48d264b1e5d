"""The finding of `collexemes`: the words that are most strongly attracted, or most distinctive."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import (
    TOO_LITTLE,
    agreeing,
    first_words,
    led_by,
    listing,
    number,
    quoted,
    with_interval,
)
from workbench.core.result import Result, Row
from workbench.core.wording import counted
from workbench.query.naming import query_name

if TYPE_CHECKING:
    from workbench.analyses.association.collexemes import Collexemes

LEVEL = 0.05
_FEWEST_HITS = 10  # where fewer show nothing, that is for want of hits
_GROUPS_NAMED = 2
_BY_TOKENS = "with Bonferroni's correction; tokens are taken as independent"
_COLUMNS = ["word", "group", "observed", "expected", "strength", "significant", "log_odds"]


def collexemes_finding(result: Result, options: "Collexemes") -> Finding:
    table = result["collexemes"]
    columns = _COLUMNS[:-1] if table["group"].count() else _COLUMNS
    finding = Finding(columns={"collexemes": columns})
    if table.is_empty():
        enough = f" with {options.min_count:,} or more hits" if options.min_count > 1 else ""
        return replace(finding, claim=f"{TOO_LITTLE}: no word{enough} fills the slot.")
    more = table.filter(pl.col("observed") > pl.col("expected"))
    if "significant" in table:
        if not table["significant"].count():
            claim = f"{TOO_LITTLE} which words are distinctive: no group has enough texts to test."
            return replace(finding, claim=claim)
        untested = table.filter(pl.col("significant").is_null())["group"].unique(
            maintain_order=True
        )
        if len(untested):
            finding = replace(
                finding, caveats=[f"too little to tell for {_untested(untested, table)}"]
            )
        return _distinctive(finding, options, table, more.filter("significant"))

    base = math.e if options.log_base == "e" else int(options.log_base)
    attracted = more.filter(pl.col("strength") > -math.log(LEVEL / table.height, base))
    finding = replace(finding, caveats=[_BY_TOKENS])
    is_simple = not table["group"].count()
    hits = table["group_total" if is_simple else "size"][0]
    if attracted.is_empty() and hits < _FEWEST_HITS:
        return replace(finding, claim=f"{TOO_LITTLE} from {counted(hits, 'hit')}.", caveats=[])
    if is_simple:
        return _simple(finding, table, attracted)
    if options.with_:
        return _covarying(finding, table, attracted)
    return _distinctive(finding, options, table, attracted)


def _untested(groups: pl.Series, table: pl.DataFrame) -> str:
    return (
        listing(groups)
        if len(groups) < 4
        else f"{len(groups)} of {table['group'].n_unique()} groups"
    )


def _evidence(name: str, row: Row) -> str:
    log_odds = with_interval(row["log_odds"], row["log_odds_low"], row["log_odds_high"])
    return (
        f"{name} has {counted(row['observed'], 'hit')} against {number(row['expected'])} expected, "
        f"with log odds of {log_odds}."
    )


def _simple(finding: Finding, table: pl.DataFrame, attracted: pl.DataFrame) -> Finding:
    words = counted(table.height, "word")
    if attracted.is_empty():
        return replace(finding, claim=f"Of {words} in the slot, none is significantly attracted.")
    top = attracted.row(0, named=True)
    claim = (
        f"Of {words} in the slot, {agreeing(attracted.height, 'is', 'are')} significantly "
        f"attracted{led_by(attracted['word'], attracted.height)}."
    )
    return replace(finding, claim=claim, detail=_evidence(quoted(top["word"]), top))


def _covarying(finding: Finding, table: pl.DataFrame, attracted: pl.DataFrame) -> Finding:
    pairs = counted(table.height, "pair")
    if attracted.is_empty():
        return replace(finding, claim=f"Of {pairs} of words, none is significantly associated.")
    names = [f"{word} + {other}" for word, other in attracted.head(3)["word", "group"].rows()]
    claim = (
        f"Of {pairs} of words, {agreeing(attracted.height, 'is', 'are')} significantly "
        f"associated{led_by(names, attracted.height)}."
    )
    detail = _evidence(quoted(names[0]), attracted.row(0, named=True))
    return replace(finding, claim=claim, detail=detail)


def _distinctive(
    finding: Finding, options: "Collexemes", table: pl.DataFrame, found: pl.DataFrame
) -> Finding:
    words = table["word"].n_unique()
    if found.is_empty():
        kind = "period" if options.by_period or options.periods else "group"
        claim = f"Of {counted(words, 'word')}, none is significantly distinctive of a {kind}."
        return replace(finding, claim=claim)
    if options.against:  # the groups are queries
        names = {query: query_name(query) for query in found["group"].unique()}
        found = found.with_columns(pl.col("group").cast(pl.String).replace(names))
    elif options.by_period or options.periods:
        found = found.with_columns(group=pl.format("the period from {}", "group"))
    by_group = found.partition_by("group", maintain_order=True)
    strongest = sorted(by_group, key=lambda own: -own["strength"][0])[:_GROUPS_NAMED]
    named = [
        f"{first_words(own['word'], 2)} for {own['group'][0]}"
        for own in by_group
        if any(own is each for each in strongest)
    ]
    claim = (
        f"Of {counted(words, 'word')}, {agreeing(found['word'].n_unique(), 'is', 'are')} "
        f"significantly distinctive, such as {'; '.join(named)}."
    )
    top = strongest[0].row(0, named=True)
    detail = (
        f"For {top['group']}, {quoted(top['word'])} has {counted(top['observed'], 'hit')} against "
        f"{number(top['expected'])} expected."
    )
    return replace(finding, claim=claim, detail=detail)
