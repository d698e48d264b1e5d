"""The finding of `search`: how many hits, where, and the commonest of them."""

from contextlib import suppress
from typing import TYPE_CHECKING

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.finding import Finding
from workbench.core.phrases import listing, number, quoted
from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine.selection import Selection
from workbench.engine.timeline import document_count
from workbench.store.lines import holds_lines

if TYPE_CHECKING:
    from workbench.analyses.search import Search

_NAMED = 3


def search_finding(result: Result, options: "Search") -> Finding:
    selection: Selection = result.facts["selection"]
    corpus, hits = selection.corpus, selection.hits
    searched = counted(document_count(corpus, selection.documents), "text")
    if not len(hits):
        return Finding(f"There are no hits in {searched}.")
    claim = counted(len(hits), "hit")
    if not holds_lines(corpus):
        claim += f" in {document_count(corpus, hits.documents):,} of {searched}{_rate(selection)}"
    detail = ""
    if options.matches:
        detail = _commonest(result["matches"], "match", "The matches are")
    elif hits.slots and not options.count:
        detail = _commonest(result["fillers"], "filler", "The slot is filled by")
    return Finding(f"{claim}.", detail)


def _rate(selection: Selection) -> str:
    """Nothing, if the hits are a sample or have no rate."""
    with suppress(WorkbenchError):
        selection.require_size()
        if not selection.unseen.any():
            tokens = selection.corpus.document_sizes[selection.documents].sum()
            return f", or {number(1e6 * len(selection.hits) / float(tokens))} per million tokens"
    return ""


def _commonest(counts: pl.DataFrame, column: str, opening: str) -> str:
    totals = counts.group_by(column).agg(pl.sum("hits")).sort(-pl.col("hits"), column)
    named = [f"{quoted(word)} ({hits:,})" for word, hits in totals.head(_NAMED).iter_rows()]
    if others := totals.height - len(named):
        named.append(counted(others, "other"))
    return f"{opening} {listing(named)}." if named else ""
