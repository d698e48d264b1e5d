"""Periods that hold about equally much text, for analyses that compare only a few."""

import numpy as np

from workbench.core.arrays import Mask
from workbench.engine.context import Context
from workbench.engine.timeline import Timeline, timeline
from workbench.store.corpus import StoredCorpus


def equal_timeline(context: Context, corpus: StoredCorpus, chosen: Mask, count: int) -> Timeline:
    """The chosen documents in up to `count` periods. There are fewer if few years have text."""
    dated = chosen & corpus.documents["year"].is_not_null().to_numpy()
    if not dated.any():
        return timeline(context, corpus, chosen, None)  # which says why there are no periods
    of_documents = corpus.documents["year"].fill_null(0).to_numpy()[dated]
    years, places = np.unique(of_documents, return_inverse=True)
    ends = np.cumsum(np.bincount(places, corpus.document_sizes[dated]))
    firsts = {int(years[0])}
    for number in range(1, min(count, len(years))):
        nearest = np.abs(ends[:-1] - ends[-1] * number / min(count, len(years))).argmin()
        firsts.add(int(years[nearest + 1]))
    starts = sorted(firsts)
    lasts = [*(start - 1 for start in starts[1:]), int(years[-1])]
    spans = ",".join(f"{first}..{last}" for first, last in zip(starts, lasts, strict=True))
    return timeline(context, corpus, chosen, spans)
