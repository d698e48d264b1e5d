"""Dot plots: the top of a ranked list of words, and estimates with their intervals."""

import polars as pl

from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel

_WORDS = 20
_MEASURE_NAMES = {
    "strength": "collostruction strength",
    "keyness": "keyness (G²)",
    "log_dice": "logDice",
}


def ranking_figure(
    table: pl.DataFrame, name: str, measure: str, split: str | None = None
) -> list[Figure]:
    """The first rows of the table called `name`, in one panel for each value of `split`."""
    rows = table.with_row_index("_row").drop_nulls(measure)
    if rows.is_empty():
        return []
    parts = rows.partition_by(split, maintain_order=True)[:MAX_PANELS] if split else [rows]
    panels = []
    for part in parts:
        top = part.head(_WORDS if len(parts) <= 3 else _WORDS // 2).reverse()
        paired = not split and "group" in top and top["group"].count()
        words = top["word"] + " … " + top["group"] if paired else top["word"]
        x, y = top[measure].to_list(), [float(place) for place in range(top.height)]
        layers = [
            Layer(kind="segments", x=[0.0] * len(x), y=y, x2=x, y2=y, muted=True),
            Layer(kind="points", x=x, y=y, table=name, rows=top["_row"].to_list()),
        ]
        title = str(top[split][0]) if split else ""
        label = _MEASURE_NAMES.get(measure, measure.replace("_", " "))
        panels.append(Panel(layers=layers, title=title, x_label=label, y_ticks=words.to_list()))
    return [
        Figure(
            name=name,
            title=f"The strongest {name}",
            panels=panels,
            columns=2 if len(panels) == 4 else 3,
        )
    ]


def interval_layers(rows: pl.DataFrame, table: str, value: str, low: str, high: str) -> list[Layer]:
    """Estimates with their intervals, and a rule at 0. `row` is each one's place in `table`."""
    y = [float(place) for place in range(rows.height)]
    return [
        Layer(kind="segments", x=[0], y=[-0.5], x2=[0], y2=[rows.height - 0.5], muted=True),
        Layer(kind="segments", x=rows[low].to_list(), y=y, x2=rows[high].to_list(), y2=y),
        Layer(kind="points", x=rows[value].to_list(), y=y, table=table, rows=rows["row"].to_list()),
    ]
