"""The findings of `frames` and `emerging`."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, agreeing, first_words, led_by, percent, years
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.verbs.emerging import Emerging
    from workbench.analyses.verbs.frames import Frames

_FEWEST_TRANSITIVES = 10  # in a period whose share of passives is quoted
_FRAMES = ["active", "passive", "intransitive"]


def frames_finding(result: Result, options: "Frames") -> Finding:
    verbs = result["verbs"]
    columns = {
        "frames": ["lemma", "period", *_FRAMES],
        "verbs": ["lemma", *_FRAMES, "passivization"],
        "periods": ["period", *_FRAMES, "passivization"],
    }
    counts = [int(verbs[name].sum()) for name in _FRAMES]
    if not sum(counts):
        claim = "No verb token here is active, passive or intransitive."
        return Finding(claim, table="verbs", columns=columns)
    active, passive, intransitive = (percent(count / sum(counts)) for count in counts)
    of_verbs = counted(verbs.height, "verb") if verbs.height > 3 else first_words(verbs["lemma"])
    claim = (
        f"Of {counted(sum(counts), 'use')} of {of_verbs}, {active} have an object, {passive} are "
        f"passive and {intransitive} are intransitive."
    )
    periods = result["periods"].drop_nulls("period")
    periods = periods.filter(pl.col("active") + pl.col("passive") >= _FEWEST_TRANSITIVES)
    if periods.height < 2:
        table = "periods" if result["periods"].height > verbs.height else "verbs"
        return Finding(claim, table=table, columns=columns)
    first, last = (
        f"{percent(row['passivization'])} of {row['active'] + row['passive']:,}"
        for row in periods[[0, -1]].to_dicts()
    )
    detail = (
        f"Passives are {first} transitive uses in the period from {periods['period'][0]}, and "
        f"{last} in that from {periods['period'][-1]}."
    )
    return Finding(claim, detail, "periods", columns, caveats=["counted, not tested"])


def emerging_finding(result: Result, options: "Emerging") -> Finding:
    new, changes = result["new"], result["changes"]
    early, late = (years(*result.facts[span]) for span in ("early", "late"))
    columns = {
        "new": ["lemma", "late", "late_documents", "decade", "source", "significant"],
        "changes": ["lemma", "early_per_million", "late_per_million", "direction", "significant"],
    }
    is_tested = changes["significant"].count() > 0
    if new.is_empty():
        if not is_tested:
            claim = f"{TOO_LITTLE} whether verbs became transitive between {early} and {late}."
            return Finding(claim, table="changes" if changes.height else "", columns=columns)
        claim = (
            f"No new transitive verb was found: none has {result.facts['min_late']:,} or more "
            f"transitive uses in enough texts of {late}, and none in {early}."
        )
        changed = int(changes["significant"].sum())
        detail = f"Of {counted(changes.height, 'verb')} tested, {changed:,} changed significantly."
        return Finding(claim, detail, "changes", columns)
    claim = (
        f"{agreeing(new.height, 'verb is', 'verbs are')} transitive in {late} but never in "
        f"{early}{led_by(new['lemma'], new.height)}."
    )
    if not is_tested:
        return Finding(claim, f"{TOO_LITTLE} whether that is more than chance.", columns=columns)
    passing, absent = new.select(pl.sum("significant"), (pl.col("source") == "absent").sum()).row(0)
    # The table has the paper's p_value beside `significant`, and the two often disagree.
    caveats = ["the column p_value takes tokens as independent, as the paper does"]
    if passing == new.height:
        caveats = []
    if new.height == 1:
        detail = f"Its rise is {'significant' if passing else 'not significant'}"
        detail += ", and it did not occur at all in the early years." if absent else "."
        return Finding(claim, detail, columns=columns, caveats=caveats)
    detail = f"The rise is significant for {passing or 'none'} of them"
    if absent:
        detail += f", and {absent:,} did not occur at all in the early years"
    detail += "."
    return Finding(claim, detail, columns=columns, caveats=caveats)
