"""What `sketch` says of its result."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.analyses.association.collocates_wording import FEWEST_MEETINGS
from workbench.analyses.association.sketch_layout import NODE, PERIOD, TYPICAL_OF, Layout
from workbench.core.finding import Finding, Rankings
from workbench.core.phrases import TOO_LITTLE, first_words, listing, quoted
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.association.sketch import Sketch

WORD_SKETCHES = (
    "Kilgarriff, A., Rychlý, P., Smrž, P. & Tugwell, D. (2004). The Sketch Engine. Proceedings of "
    "EURALEX 2004, 105-115."
)
_NAMED_RELATIONS = 3


def sketch_finding(result: Result, options: "Sketch") -> Finding:
    layout: Layout = result.facts["layout"]
    columns = {
        "columns": result["columns"].columns,
        "sketch": ["heading", NODE, PERIOD, "word", "observed", "log_dice", "difference"],
    }
    claim = _comparison(layout, result) if layout.key else _company(layout, result)
    caveats = ["differences are not tested"] if layout.key and TOO_LITTLE not in claim else []
    rankings = {"columns": Rankings(heading="relation", parts=[TYPICAL_OF])}
    return Finding(claim, table="columns", columns=columns, caveats=caveats, rankings=rankings)


def _company(layout: Layout, result: Result) -> str:
    uses = f"{counted(result.facts['hits'][layout.word], 'use')} of {quoted(layout.word)}"
    if not (layout.table["observed"] >= FEWEST_MEETINGS).any():
        return (
            f"{TOO_LITTLE}: no word occurs {FEWEST_MEETINGS} times in one relation to the {uses}."
        )
    firsts = layout.table.unique("relation", keep="first", maintain_order=True)
    named = [
        f"{quoted(row['word'])} ({row['heading']}, {counted(row['observed'], 'time')})"
        for row in firsts.head(_NAMED_RELATIONS).iter_rows(named=True)
    ]
    return f"In the {uses}, the strongest collocates of the main relations are {listing(named)}."


def _comparison(layout: Layout, result: Result) -> str:
    hits = {part: count for part, count in result.facts["hits"].items() if count}
    if len(hits) < 2:
        lack = "one of the words has no uses"
        if layout.key == PERIOD:
            lack = f"{quoted(layout.word)} has uses in {counted(len(hits), 'period')}"
        return f"{TOO_LITTLE}: {lack}."
    common = layout.shown.filter(pl.col("observed") >= FEWEST_MEETINGS)
    clauses = []
    for part in (next(iter(hits)), next(reversed(hits))):
        name = quoted(part) if layout.key == NODE else layout.labels[part]
        if words := first_words(common.filter(part=part)["word"]):
            clauses.append(f"of {name} ({counted(hits[part], 'use')}): {words}")
    if not clauses:
        return (
            f"{TOO_LITTLE}: no collocate that is typical of a part occurs {FEWEST_MEETINGS} times."
        )
    subject = (
        "collocates" if layout.key == NODE else f"collocates of {quoted(layout.word)} that are"
    )
    return f"The {subject} most typical {'; '.join(clauses)}."
