"""The test of `trends`, for one series of `frequency`: its rate, or its share among its rivals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.analyses.frequency_series import Series
from workbench.core.arrays import Floats, Ints
from workbench.engine.change_wording import Trend
from workbench.stats.trend import TrendDesign, trend_test

FEWEST_DOCUMENTS = 10  # that have a hit, as in `trends`


def series_trend(series: Series, trials: Floats | None = None) -> Trend | None:
    """None if it cannot be tested. `trials` has each document's hits of all the rivals together."""
    tally = series.sized if trials is None else series
    if tally is None:
        return None
    sample, counts = tally.sample, tally.counts * tally.seen_share
    tokens = tally.timeline.corpus.document_sizes[tally.timeline.documents]
    sizes: Any = (tokens if trials is None else trials) * tally.seen_share
    used = (sizes > 0) & tally.estimate.known[sample.periods]
    if len(np.unique(sample.periods[used])) < 2:
        return None
    design = sample.design.take(used)
    counts, sizes = counts[used], sizes[used]
    outcomes = [counts > 0] if trials is None else [counts > 0, counts < sizes * (1 - 1e-9)]
    if min(len(np.unique(design.documents[rows])) for rows in outcomes) < FEWEST_DOCUMENTS:
        return None
    regression = TrendDesign(
        sample.years[used], sizes, design.strata, design.units, design.documents
    )
    if not regression.allows_test:
        return None

    def entries(rows: Ints) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        yield rows, np.ones_like(rows), np.zeros_like(rows), counts[rows]

    found = trend_test(entries, 1, regression)
    p_value = float(found.p_values()[0])
    return None if np.isnan(p_value) else Trend(bool(found.t[0] > 0), p_value)
