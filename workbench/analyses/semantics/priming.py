"""Test whether one use of a form primes the next, and whether it does so asymmetrically."""

from typing import ClassVar

import numpy as np
import polars as pl

from workbench.analyses.semantics import priming_figures, priming_tests
from workbench.analyses.semantics.priming_finding import priming_finding
from workbench.analyses.semantics.priming_pairs import PairOptions, Pairs, find_pairs
from workbench.analyses.semantics.token_space import context_vectors, map_panel, separation_tables
from workbench.analyses.semantics.vectors.counting import TooLittleText
from workbench.core.arrays import Floats, distinct
from workbench.core.figure import Figure
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.task import progress
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.groups import rows_equal_to
from workbench.engine.selection import select
from workbench.stats import sequences

_LEAST_PAIRS = 2
_KIND = ("prime", "target")


class Priming(PairOptions):
    """A pair is two consecutive hits in one document. The table `tests` has the chi-square of the
    main table, a test of priming within documents, and the four predictions of the asymmetric
    priming hypothesis. These are (1) more switches from --source to --towards than back, (2) a map
    that separates the two, (3) a drift towards --towards, and (4) longer shifts in that direction.
    """

    main_options = ("query", "label", "map", "where")
    papers = (papers.TOKEN_SPACES,)
    mended_faults: ClassVar[tuple[str, ...]] = (
        "In `tests`, a single text could decide `within_documents` and `asymmetry`, and the "
        "chi-square's p-value was too small where an expected count was below 5.",
    )

    map: bool = option(True, "Map the lines. Predictions 2 to 4 need the map.")


@leads_with(priming_finding)
def run(context: Context, options: Priming) -> Result:
    selection = select(context, options)
    progress("Pairing the hits", 0)
    pairs = find_pairs(context, selection, options)
    names, count = pairs.labels.names, len(pairs.labels.names)
    observed = np.bincount(pairs.prime_labels * count + pairs.target_labels, minlength=count**2)
    observed = observed.reshape(count, count)
    cells = {
        "prime": np.repeat(names, count),
        "target": np.tile(names, count),
        "observed": observed.ravel(),
        "expected": sequences.expected_counts(observed).ravel(),
    }
    progress("Testing the pairs", 0)
    tables = {"sequences": pl.DataFrame(cells), "pairs": pairs.table()}
    claims = priming_tests.claims_on_counts(pairs, observed, options.seed)
    figures = [priming_figures.counts_figure(tables["sequences"])]
    if options.map and (maps := _add_map(context, pairs, options, tables)):
        figures = maps + figures
        claims += priming_tests.claims_on_map(pairs, tables)
    tables["tests"] = priming_tests.tests_table(context, pairs, claims)
    listed = tables["pairs"]

    def lines(row: Row, column: str | None) -> Result:
        """The pairs' targets; or their primes, from that column; or both lines of one pair."""
        if "hit" in row:
            return pairs.selection.lines(rows_equal_to(pairs.selection.hits.ids(), row["hit"]))
        chosen = np.ones(listed.height, dtype=np.bool_)
        for key in {*_KIND, "prime_hit", "direction"} & set(row):
            chosen &= rows_equal_to(listed[key], row[key])
        if "mean_length" in row or column == "mapped":
            chosen &= listed["length"].is_not_null().to_numpy()
        primes, targets = pairs.primes[chosen], pairs.targets[chosen]
        if "prime_hit" in row:
            return pairs.selection.lines(np.concatenate([primes, targets]))
        return pairs.selection.lines(primes if column == "prime" else targets)

    counting = set(tables) - {"tests", "separation", "regression"}
    return Result(tables, figures, line_sources=dict.fromkeys(counting, lines))


def _add_map(
    context: Context, pairs: Pairs, options: Priming, tables: dict[str, pl.DataFrame]
) -> list[Figure]:
    """Add to `tables` what needs the map, and return its figures: none, if there is no map."""
    try:
        vectors = context_vectors(context, pairs.selection.hits, options)
    except TooLittleText as error:
        context.note(f"No map. {error}")
        return []
    mapped = vectors.usable[pairs.primes] & vectors.usable[pairs.targets]
    if not mapped.all():
        context.note(
            f"Counted but not mapped: {counted(int((~mapped).sum()), 'pair')} in which a line has "
            f"fewer than {counted(options.min_items, 'known context item')}."
        )
    if mapped.sum() < _LEAST_PAIRS:
        context.note("Too few pairs are left for a map. Lower --min-items, or use a larger model.")
        return []
    rows = distinct(np.concatenate([pairs.primes[mapped], pairs.targets[mapped]]))
    hits, labels = pairs.selection.hits.take(rows), pairs.labels.take(rows)
    scaling = vectors.scaled(context, rows, 2, options)
    progress("Measuring the shifts", 0)
    ids = pairs.labels.ids[rows]
    axis = np.full(2, np.nan)  # from the mean of the --source lines to that of the --towards lines
    if (ids == pairs.source).any() and (ids == pairs.towards).any():
        axis = scaling[ids == pairs.towards].mean(0) - scaling[ids == pairs.source].mean(0)
    points = np.full((len(vectors.usable), 2), np.nan)
    points[rows] = scaling
    start, end = (
        np.where(mapped[:, None], points[own], np.nan) for own in (pairs.primes, pairs.targets)
    )
    tables["pairs"] = tables["pairs"].hstack(_shifts(start, end, axis))
    tables |= _summaries(tables["sequences"], tables["pairs"].drop_nulls("length"))
    x, y = scaling.T
    tables["lines"] = pl.DataFrame({"hit": hits.ids(), "label": labels.texts(), "x": x, "y": y})
    regressions, _ = separation_tables(context, hits, labels, scaling, options)
    tables |= regressions
    panel = map_panel(context, scaling, labels, "lines")
    return priming_figures.space_figures(panel, tables, axis, pairs.labels.names[pairs.towards])


def _shifts(start: Floats, end: Floats, axis: Floats) -> pl.DataFrame:
    """Each pair's arrow on the map, from its two points. They are NaN if it is not mapped."""
    shifts = end - start
    length = np.hypot(*shifts.T)
    hours = sequences.clock_directions(np.nan_to_num(shifts))
    columns = {
        **dict(zip(("x", "y", "x2", "y2"), [*start.T, *end.T], strict=True)),
        "length": length,
        "direction": np.where(np.isnan(length), np.nan, hours),
        "drift": (shifts * axis).sum(axis=1) / max(np.hypot(*axis), 1e-300),
    }
    return pl.DataFrame(columns, nan_to_null=True).cast({"direction": pl.Int64})


def _summaries(cells: pl.DataFrame, mapped: pl.DataFrame) -> dict[str, pl.DataFrame]:
    number = pl.len().cast(pl.Int64)
    shifts = mapped.group_by(_KIND).agg(pl.col("length"), pl.col("drift"), pairs=number)
    shifts = shifts.sort(_KIND).select(
        *_KIND,
        "pairs",
        mean_length=pl.col("length").list.mean(),
        sd_length=pl.col("length").list.std(),
        mean_drift=pl.col("drift").list.mean(),
    )
    hours = pl.DataFrame({"direction": np.arange(1, sequences.DIRECTIONS + 1)})
    keys = [*_KIND, "direction"]
    directions = (
        shifts.select(_KIND)
        .join(hours, how="cross")
        .join(mapped.group_by(keys).agg(pairs=number), keys, "left")
        .with_columns(pl.col("pairs").fill_null(0))
        .with_columns(share=pl.col("pairs") / pl.col("pairs").sum().over(_KIND))
        .sort(keys)
    )
    counts = shifts.select(*_KIND, mapped="pairs")
    cells = cells.join(counts, _KIND, "left", maintain_order="left").fill_null(0)
    return {"sequences": cells, "shifts": shifts, "directions": directions}
