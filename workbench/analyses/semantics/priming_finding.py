"""The finding of `priming`: whether labels repeat, and which predictions of asymmetry hold."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.analyses.semantics.priming_tests import LEVEL
from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, agreeing, listing, number, p_value
from workbench.core.result import Result
from workbench.core.wording import counted

if TYPE_CHECKING:
    from workbench.analyses.semantics.priming import Priming

_COLUMNS = {"tests": ["test", "statistic", "p_value", "holds", "claim"]}


def priming_finding(result: Result, options: "Priming") -> Finding:
    tests = result["tests"]
    pairs = counted(int(result["sequences"]["observed"].sum()), "pair")
    repeats = tests.filter(test="within_documents").row(0, named=True)
    if repeats["holds"] is None:
        claim = f"{TOO_LITTLE} from {pairs} whether one use primes the next."
    else:
        evidence = f"(z = {number(repeats['statistic'])}, {p_value(repeats['p_value'])})"
        verdict = "repeats more often" if repeats["holds"] else "does not clearly repeat more often"
        if repeats["statistic"] < 0 and repeats["p_value"] < LEVEL:
            verdict = "repeats less often"
        claim = f"In {pairs}, a use {verdict} than its document's own mix explains {evidence}."
    predictions = tests.drop_nulls("prediction")
    tested = predictions.drop_nulls("holds")
    if tested.is_empty():
        return Finding(claim, f"{TOO_LITTLE} whether priming is asymmetric.", "tests", _COLUMNS)
    holding = [
        f"{name} ({p_value(p)})" for name, p in tested.filter("holds")["test", "p_value"].rows()
    ]
    verdict = "none is confirmed"
    if holding:
        verdict = f"{agreeing(len(holding), 'holds', 'hold')}: {listing(holding)}"
    detail = f"Of {counted(tested.height, 'tested prediction')} of asymmetric priming, {verdict}."
    untested = predictions.filter(pl.col("holds").is_null())["test"]
    caveats = [f"too little to tell for {listing(untested)}"] if len(untested) else []
    return Finding(claim, detail, "tests", _COLUMNS, caveats=caveats)
