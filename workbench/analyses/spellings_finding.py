"""The finding of `spellings`: the commonest spellings, and which leads at first and at last."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import agreeing, listing, percent, quoted
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.spellings import Spellings


def spellings_finding(result: Result, options: "Spellings") -> Finding:
    table = result["spellings"]
    if table.is_empty():
        return Finding("There are no hits, and so no spellings.")
    totals = table.group_by("spelling").agg(pl.sum("hits")).sort(-pl.col("hits"), "spelling")
    hits = int(totals["hits"].sum())
    subject = agreeing(hits, "hit has", "hits have")
    if totals.height == 1:
        return Finding(f"The {subject} one spelling, {quoted(totals['spelling'][0])}.")
    shares = [f"{quoted(word)} ({percent(count / hits)})" for word, count in totals.head(3).rows()]
    led_by = ", led by" if totals.height > len(shares) else ":"
    claim = f"The {subject} {counted(totals.height, 'spelling')}{led_by} {listing(shares)}."
    leaders = table.with_columns(total=pl.sum("hits").over("period"))
    leaders = leaders.unique("period", keep="first", maintain_order=True)
    if leaders.height == 1:
        return Finding(claim)
    first, last = (
        f"{quoted(row['spelling'])} has {row['hits']:,} of {row['total']:,} in the period from "
        f"{row['period']}"
        for row in leaders[[0, -1]].to_dicts()
    )
    return Finding(claim, f"{first}, and {last}.", caveats=["counted, not tested"])
