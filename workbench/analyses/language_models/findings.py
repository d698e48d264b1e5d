"""The findings of `probe` and `similar`. Both describe what a model gives, and test nothing."""

from typing import TYPE_CHECKING

import polars as pl

from workbench.core.finding import Finding
from workbench.core.phrases import TOO_LITTLE, first_words, listing, number, percent, quoted
from workbench.core.result import Result, Row
from workbench.core.wording import counted
from workbench.query.coding import VARIANT
from workbench.query.concordance import Concordance

if TYPE_CHECKING:
    from workbench.analyses.language_models.probe import Probe
    from workbench.analyses.language_models.similar import Similar


def _part(row: Row) -> str:
    names = [quoted(row[VARIANT])] if VARIANT in row else []
    if "period" in row:
        names.append(f"the period from {row['period']}")
    return " in ".join(names)


def probe_finding(result: Result, options: "Probe") -> Finding:
    predictions = result["predictions"]
    labels = [name for name in ("period", VARIANT) if name in predictions]
    columns = {
        "predictions": [*labels, "rank", "word", "probability", "observed", "strength"],
        "collexemes": [*labels, "rank", "word", "observed", "strength", "model_rank"],
        "summary": [*labels, "sentences", "collexemes", "shared", "rbo"],
    }
    best = predictions.filter(rank=1)
    if best.height > 1:
        first, last = best[[0, -1]].to_dicts()
        claim = (
            f"The model's likeliest filler is {quoted(first['word'])} for {_part(first)}, and "
            f"{quoted(last['word'])} for {_part(last)}."
        )
    else:
        top = predictions.head(3)["word", "probability"].rows()
        fillers = listing(f"{quoted(word)} ({percent(chance)})" for word, chance in top)
        claim = f"The model fills the slot most readily with {fillers}."
    if "summary" not in result.names:
        return Finding(claim, columns=columns)
    summary = result["summary"]
    caveats = ["described, not tested"]
    if "hits" in summary and summary["sentences"].sum() < summary["hits"].sum():
        masked, hits = summary.select(pl.sum("sentences", "hits")).row(0)
        caveats.insert(0, f"a random sample of {masked:,} of {hits:,} hits")
    compared = summary.drop_nulls("rbo").sort("rbo", maintain_order=True).to_dicts()
    if not compared:
        detail = f"{TOO_LITTLE} how well that agrees with the corpus: it has too few collexemes."
    elif summary.height == 1:
        row = compared[0]
        detail = (
            f"Its predictions include {row['shared']:,} of the first "
            f"{counted(row['collexemes'], 'collexeme')}, and the rank-biased overlap is "
            f"{number(row['rbo'])}."
        )
    else:
        ends = dict.fromkeys(
            f"{number(compared[n]['rbo'])} for {_part(compared[n])}" for n in (0, -1)
        )
        verb = "ranges from" if len(ends) > 1 else "is"
        detail = f"The rank-biased overlap with the collexemes {verb} {' to '.join(ends)}."
    return Finding(claim, detail, columns=columns, caveats=caveats)


def similar_finding(result: Result, options: "Similar") -> Finding:
    lines = result.rows("neighbours")
    assert isinstance(lines, Concordance)
    if not len(lines):
        return Finding("None of the nearest sentences is kept.")
    cosines = lines.hits.columns["similarity"].sort()
    span = " to ".join(dict.fromkeys([number(cosines[0]), number(cosines[-1])]))
    in_periods = " in their periods" if options.periods else ""
    claim = (
        f"The similarity is {span} for the {counted(len(lines), 'sentence')} nearest to the "
        f"examples{in_periods}."
    )
    detail = ""
    if "matches" in result.names:
        counts = ("matches", "neighbours", "base_matches", "sentences")
        totals = result["matches"].group_by("query", maintain_order=True).agg(pl.sum(*counts))
        if options.unmatched:  # which has left out the sentences that match these
            totals = totals.filter(query="against")
        names = {"query": "the query", "against": "the second query"}
        matches = [
            f"{found:,} match{'es' if found == 1 else ''} {names.get(name) or quoted(name)} "
            f"({percent(found / max(neighbours, 1))}, against {percent(base / sentences)} of all "
            "sentences)"
            for name, found, neighbours, base, sentences in totals.rows()
        ]
        detail = f"Of these, {listing(matches, 2)}." if matches else ""
    if not detail and "verbs" in result.names and result["verbs"].height:
        verbs = result["verbs"].group_by("verb").agg(pl.sum("sentences"))
        commonest = verbs.sort(-pl.col("sentences"), "verb")["verb"]
        detail = f"Their verbs are led by {first_words(commonest)}."
    caveats = []
    if not options.examples and not options.unmatched:
        caveats.append("the examples can be their own neighbours")
    columns = {"matches": ["period", "query", "matches", "neighbours", "share", "base_rate"]}
    return Finding(claim, detail, columns=columns, caveats=caveats)
