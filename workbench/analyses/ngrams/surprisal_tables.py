"""The tables and figures of `surprisal`, from its scored hits.

`hits` has one row a hit, with `series` (a number), period, unit, stratum, surprisal, band,
filler, wording, context and phrase. Floats are summed in NumPy, where the order is fixed.
"""

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Ints
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.stats.inference.means import period_means
from workbench.stats.productivity import common_sample_size, rarefied

BANDS = ("very low", "low", "middle", "high", "very high")
PREDICTABLE = BANDS[:2]
BAND = pl.Enum(BANDS)
HELD = "mean_surprisal_held"
_INTERVALS = {"mean_surprisal": ("low", "high"), HELD: (f"{HELD}_low", f"{HELD}_high")}
CELL = ["series", "period"]
_HITS = pl.len().cast(pl.Int64).alias("hits")


def banded(surprisal: Floats) -> tuple[pl.Series, Floats]:
    """Each value's quintile (null for NaN), and the four cuts. A cut belongs to the lower band."""
    missing = np.isnan(surprisal)
    cuts = np.zeros(0)
    if not missing.all():
        cuts = np.quantile(surprisal[~missing], [0.2, 0.4, 0.6, 0.8])
    bands = pl.Series("band", BANDS, BAND).gather(np.searchsorted(cuts, surprisal))
    return bands.scatter(np.flatnonzero(missing), None), cuts


def _grouped(hits: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, Ints, Floats]:
    """Count the hits of each combination of the keys.

    Returns that table, each hit's row in it, and each row's sum of surprisal.
    """
    groups = hits.with_row_index("row").group_by(keys).agg(_HITS, "row").sort(keys)
    of_hit = np.empty(hits.height, dtype=np.intp)
    of_hit[groups["row"].explode().to_numpy()] = np.repeat(np.arange(groups.height), groups["hits"])
    sums = np.bincount(of_hit, hits["surprisal"].to_numpy(), groups.height).astype(float)
    return groups.drop("row"), of_hit, sums


def period_table(
    hits: pl.DataFrame, cells: pl.DataFrame, *, cross_validated: bool
) -> tuple[pl.DataFrame, int]:
    """A row for each of `cells`, and the number of hits that types are rarefied to."""
    table, cell, _ = _grouped(hits, CELL)
    counts = table["hits"].to_numpy()
    mean, low, high = _means(hits.with_columns(cell=cell, stratum=0), table.height, cross_validated)
    table = table.with_columns(mean_surprisal=mean, low=low, high=high)
    size = common_sample_size(counts)
    for column, prefix in (("wording", ""), ("context", "context_"), ("filler", "filler_")):
        types = hits.select(column, cell=cell).group_by("cell", column).agg(_HITS)
        owner, own = types["cell"].to_numpy(), types["hits"].to_numpy()
        different = np.bincount(owner, minlength=table.height)
        table = table.with_columns(
            pl.Series(f"{prefix}types", different),
            pl.Series(f"{prefix}ttr", different / counts),
            pl.Series(f"rarefied_{prefix}ttr", rarefied(owner, own, table.height, size)[0] / size),
        )
    if hits.n_unique(["series", "stratum"]) > hits["series"].n_unique():
        held = _means(hits.with_columns(cell=cell), table.height, cross_validated)
        table = table.hstack(pl.DataFrame(held.T, [HELD, *_INTERVALS[HELD]], orient="row"))
    table = cells.join(table.fill_nan(None), on=CELL, how="left").sort(CELL)
    return table.with_columns(pl.col("hits", "^.*types$").fill_null(0)), size


def _means(hits: pl.DataFrame, cells: int, cross_validated: bool) -> Floats:
    """Three rows by cells: the mean surprisal at a constant mix of strata, and its interval."""
    found = np.full((3, cells), np.nan)
    scored = hits.select("series", "cell", "unit", "stratum", "surprisal").drop_nulls()
    for own in scored.partition_by("series"):
        rows, periods = np.unique(own["cell"].to_numpy(), return_inverse=True)
        strata = np.unique(own["stratum"].to_numpy(), return_inverse=True)[1]
        values, units = own["surprisal"].to_numpy(), own["unit"].to_numpy()
        found[:, rows] = period_means(
            values, periods, units, strata, cross_validated=cross_validated
        )
    return found


def filler_table(hits: pl.DataFrame) -> pl.DataFrame:
    table, _, sums = _grouped(hits, [*CELL, "filler"])
    overall, _, all_sums = _grouped(hits.drop_nulls("surprisal"), ["series", "filler"])
    overall = overall.select("series", "filler", overall_avs=pl.Series(all_sums) / pl.col("hits"))
    table = table.with_columns(avs=pl.Series(sums, nan_to_null=True) / pl.col("hits"))
    table = table.join(overall, on=["series", "filler"], how="left")
    return table.sort(*CELL, -pl.col("hits"), "filler")


def band_table(hits: pl.DataFrame) -> pl.DataFrame:
    """All five bands of each period that has hits."""
    contexts = pl.col("context").n_unique().cast(pl.Int64).alias("context_types")
    found = hits.drop_nulls("band").group_by(*CELL, "band").agg(_HITS, contexts)
    grid = found.select(CELL).unique().join(pl.Series("band", BANDS, BAND).to_frame(), how="cross")
    table = grid.join(found, on=[*CELL, "band"], how="left").sort(*CELL, "band")
    return table.select(
        *CELL,
        "band",
        pl.col("hits").fill_null(0),
        share=pl.col("hits").fill_null(0) / pl.col("hits").sum().over(CELL),
        context_types=pl.col("context_types").fill_null(0),
        context_ttr=pl.col("context_types") / pl.col("hits"),
    )


def phrase_table(hits: pl.DataFrame, most: int) -> pl.DataFrame:
    """The commonest phrases in the two lowest bands, as a percentage of all the period's hits.

    These are Tables 2 and 3 of Degaetano-Ortlieb & Teich (2016).
    """
    low = hits.with_columns(total=pl.len().over(CELL)).filter(pl.col("band").is_in(PREDICTABLE))
    table, _, sums = _grouped(low, [*CELL, "total", "phrase"])
    table = table.with_columns(
        percent=100 * pl.col("hits") / pl.col("total"),
        mean_surprisal=pl.Series(sums) / pl.col("hits"),
    ).sort(*CELL, -pl.col("hits"), "phrase")
    return table.filter(pl.int_range(pl.len()).over(CELL) < most).drop("total")


def figures(periods: pl.DataFrame, bands: pl.DataFrame, names: list[str]) -> list[Figure]:
    """The stacked bands, the mean, and the type/token ratios.

    They follow Figures 3 to 10 of Degaetano-Ortlieb & Teich (2016). `names` has each series' name.
    """
    if bands.is_empty():
        return []
    periods, bands = (table.with_row_index("row") for table in (periods, bands))

    def layer(table: pl.DataFrame, name: str, column: str, label: str) -> Layer:
        own = table.drop_nulls(column).fill_null(np.nan)
        low, high = _INTERVALS.get(column, (None, None))
        return Layer(
            kind="bars" if column == "share" else "line",
            x=own["period"].to_list(),
            y=own[column].to_list(),
            low=own[low].to_list() if low else [],
            high=own[high].to_list() if high else [],
            label=label,
            table=name,
            rows=own["row"].cast(pl.Int64).to_list(),
        )

    def by_band(column: str, y_label: str) -> list[Panel]:
        return [
            Panel(
                layers=[layer(own.filter(band=band), "bands", column, band) for band in BANDS],
                title=names[own["series"][0]],
                x_label="period",
                y_label=y_label,
                from_zero=True,
                ordered=True,
            )
            for own in bands.partition_by("series")[:MAX_PANELS]
        ]

    def by_series(column: str, y_label: str) -> Panel:
        parts = periods.partition_by("series")
        layers = [layer(own, "periods", column, names[own["series"][0]]) for own in parts]
        return Panel(layers=layers, x_label="period", y_label=y_label)

    means = [by_series("mean_surprisal", "bits")]
    if HELD in periods and periods[HELD].count():
        means.append(by_series(HELD, "bits, at a constant mix"))
    ratios = [
        by_series("rarefied_ttr", "of the pattern"),
        by_series("rarefied_context_ttr", "of the preceding contexts"),
    ]
    made = {
        "bands": ("Surprisal in five bands", by_band("share", "share of hits")),
        "mean": ("Mean surprisal", means),
        "types": ("Types per token, at a common number of hits", ratios),
        "contexts": ("Preceding contexts in each band", by_band("context_ttr", "types per token")),
    }
    return [
        Figure(name=name, title=title, panels=panels, shared_axes=True)
        for name, (title, panels) in made.items()
    ]
