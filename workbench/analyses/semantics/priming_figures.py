"""The figures of `priming`, after Figures 4 and 5 of Hilpert & Correia Saavedra (2017)."""

import numpy as np
import polars as pl

from workbench.core.arrays import Floats
from workbench.core.figure import Figure, Layer, Panel
from workbench.stats.sequences import DIRECTIONS

_KINDS = 9  # the commonest kinds of pair that a figure has room for
_ARROWS = 60  # of each kind
_NAME = (pl.col("prime") + " → " + pl.col("target")).alias("kind")


def _commonest(table: pl.DataFrame, count: str) -> pl.DataFrame:
    rows = table.with_row_index().with_columns(_NAME)
    return rows.sort(count, descending=True, maintain_order=True).head(_KINDS).sort("index")


def counts_figure(sequences: pl.DataFrame) -> Figure:
    shown = _commonest(sequences, "observed").reverse()
    layers = [
        Layer(
            kind="points",
            label=column,
            x=shown[column].to_list(),
            y=list(range(shown.height)),
            table="sequences",
            rows=shown["index"].to_list(),
        )
        for column in ("observed", "expected")
    ]
    panel = Panel(layers=layers, x_label="pairs", y_ticks=shown["kind"].to_list())
    return Figure(name="sequences", title="Primes and their targets", panels=[panel])


def space_figures(
    lines: Panel, tables: dict[str, pl.DataFrame], axis: Floats, towards: str
) -> list[Figure]:
    """Two figures: the map with its arrows, and the directions and lengths of the shifts."""
    kinds = _commonest(tables["shifts"], "pairs")
    switches = tables["pairs"].with_row_index().with_columns(_NAME).drop_nulls("length")
    title = "Switches from prime to target"
    for kind in kinds.filter(pl.col("prime") != pl.col("target"))["kind"]:
        own = switches.filter(kind=kind)
        if own.height > _ARROWS:
            own = own[np.linspace(0, own.height - 1, _ARROWS).astype(int)]
            title = f"Switches from prime to target (up to {_ARROWS} of each kind)"
        ends = own.select("x", "y", "x2", "y2", rows="index").to_dict(as_series=False)
        lines.layers.append(
            Layer.model_validate({"kind": "arrows", "label": kind, "table": "pairs", **ends})
        )
    directions = tables["directions"].with_row_index().with_columns(_NAME)
    panels = [_spider(directions, kinds["kind"].to_list(), axis, towards), _lengths(kinds)]
    return [
        Figure(name="arrows", title=title, panels=[lines]),
        Figure(name="shifts", title="Shifts from prime to target", panels=panels),
    ]


def _spider(directions: pl.DataFrame, kinds: list[str], axis: Floats, towards: str) -> Panel:
    """The share of each kind's shifts that point to each hour of the clock."""
    angles = np.arange(1, DIRECTIONS + 2) * 2 * np.pi / DIRECTIONS
    ring = np.array([np.sin(angles), np.cos(angles)])
    x, y = (ring / DIRECTIONS).tolist()
    layers = [
        Layer(kind="line", x=x, y=y, label="no direction preferred", muted=True, markers=False)
    ]
    for kind in kinds:
        own = directions.filter(kind=kind)
        own = own.vstack(own.head(1))
        x, y = (ring * own["share"].to_numpy()).tolist()
        rows = own["index"].to_list()
        layers.append(Layer(kind="line", x=x, y=y, label=kind, table="directions", rows=rows))
    if np.hypot(*axis) > 0:
        x, y = (2 / DIRECTIONS * axis[:, None] / np.hypot(*axis)).tolist()
        label = f"towards {towards}"
        layers.append(Layer(kind="arrows", x=[0], y=[0], x2=x, y2=y, label=label, muted=True))
    return Panel(
        layers=layers,
        title="Share of shifts in each direction",
        x_label="dimension 1",
        y_label="dimension 2",
        square=True,
    )


def _lengths(kinds: pl.DataFrame) -> Panel:
    layers = [
        Layer(
            kind="points",
            label=row["kind"],
            x=[place],
            y=[row["mean_length"]],
            low=[max(row["mean_length"] - row["sd_length"], 0)],
            high=[row["mean_length"] + row["sd_length"]],
            table="shifts",
            rows=[row["index"]],
        )
        for place, row in enumerate(kinds.fill_null(0).iter_rows(named=True))
    ]
    return Panel(
        layers=layers,
        title="Length: mean and SD",
        x_ticks=[kind.replace(" → ", " →\n") for kind in kinds["kind"]],
        from_zero=True,
    )
