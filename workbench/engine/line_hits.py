"""The matches of a query in a corpus of concordance lines."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.store.lines import HIT_QUERY, hit_spans

if TYPE_CHECKING:
    from workbench.engine.selection import Selection


def on_lines(context: Context, selection: "Selection", where: str | None) -> "Selection":
    """The matches that share a token with their line's hit. A plain search keeps all.

    A match in a context is there by chance, and is often the hit of a neighbouring line again.
    """
    selection = replace(selection, wheres=(*selection.wheres, *filter(None, [where])))
    found, spans = selection.found, hit_spans(selection.corpus)
    last_begun = np.searchsorted(spans.starts, found.end, side="right") - 1
    on_hit = (last_begun >= 0) & (spans.stops.take(last_begun) > found.start)
    outside = int((~on_hit).sum())
    if not outside or context.analysis is None:
        return selection
    if context.analysis == "search":
        context.note(
            f"In the contexts, and not at a line's hit: {counted(outside, 'hit')}. Analyses do "
            "not count these."
        )
        return selection
    if not on_hit.any():
        raise WorkbenchError(
            "This query matches only in the contexts of the lines, and counting such words needs "
            f"whole texts. Let it include the hit, as in: word:[] {HIT_QUERY}"
        )
    context.note(f"Left out: {counted(outside, 'hit')} in the contexts of the lines.")
    return selection.take_found(on_hit)
