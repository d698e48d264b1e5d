"""What `collocates` says of its result."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, first_words, listing, number, quoted
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.query.coding import VARIANT

if TYPE_CHECKING:
    from workbench.analyses.association.collocates import Collocates

LOG_DICE = (
    "Rychlý, P. (2008). A lexicographer-friendly association score. Proceedings of RASLAN 2008, "
    "6-9."
)
FEWEST_MEETINGS = 3  # of the commonest collocate; below this, the ranking is mostly chance
_COLUMNS = {
    "collocates": ["word", "period", VARIANT, "observed", "expected", "log_dice", "documents"]
}


def collocates_finding(result: Result, options: "Collocates") -> Finding:
    table, hits = result.table, result.facts["hits"]
    if not hits:
        return Finding("The search has no hits, and so no collocates.", columns=_COLUMNS)
    of_hits = f"the {counted(hits, 'hit')}"
    if table.is_empty():
        return Finding(f"No collocate of {of_hits} meets the conditions.", columns=_COLUMNS)
    if not (table["observed"] >= FEWEST_MEETINGS).any():
        claim = f"{TOO_LITTLE}: no word occurs {FEWEST_MEETINGS} times with {of_hits}."
        return Finding(claim, columns=_COLUMNS)
    keys = [key for key in ("period", VARIANT) if key in table]
    if keys:
        return Finding(_by_part(table, keys), columns=_COLUMNS)
    first = table.row(0, named=True)
    claim = f"The strongest collocates of {of_hits} are {first_words(table['word'])}."
    if table.height == 1:
        claim = f"The only collocate of {of_hits} is {quoted(first['word'])}."
    detail = (
        f"{quoted(first['word'])} occurs with them {counted(first['observed'], 'time')} in "
        f"{counted(first['documents'], 'document')}, where {number(first['expected'])} are "
        f"expected (logDice {first['log_dice']:.1f})."
    )
    return Finding(claim, detail, columns=_COLUMNS)


def _by_part(table: pl.DataFrame, keys: list[str]) -> str:
    """The strongest collocate of each variant, or of the first and the last period."""
    best = table.unique(keys, keep="first", maintain_order=True)
    if "period" in keys:
        period = pl.col("period")
        best = best.filter((period == period.min()) | (period == period.max()))
    clauses = []
    for row in best.iter_rows(named=True):
        where = [f"for {row[VARIANT]}"] if VARIANT in row else []
        if "period" in row:
            where.append(f"in the period from {row['period']}")
        times = counted(row["observed"], "time")
        clauses.append(f"{quoted(row['word'])} {' '.join(where)} ({times})")
    return f"The strongest collocate is {listing(clauses, 4)}."
