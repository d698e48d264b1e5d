"""The figures of `frequency`, from its main table."""

import numpy as np
import polars as pl

from workbench.core.figure import Figure, Layer, Panel


def frequency_figures(
    table: pl.DataFrame, keys: list[str], subject: str, size: int
) -> list[Figure]:
    """`keys` are the columns that tell curves apart. Types were rarefied to `size` hits."""
    rows = table.with_row_index("row")
    curves = rows.partition_by(keys, maintain_order=True) if keys else [rows]

    def panel(column: str, label: str, title: str = "") -> Panel:
        layers = [
            Layer(
                kind="line",
                x=curve["period"].to_list(),
                y=curve[column].fill_null(np.nan).to_list(),
                low=curve[f"{column}_low"].fill_null(np.nan).to_list(),
                high=curve[f"{column}_high"].fill_null(np.nan).to_list(),
                label=", ".join(str(curve[key][0]) for key in keys if curve[key][0] is not None),
                table="frequency",
                rows=curve["row"].to_list(),
            )
            for curve in curves
        ]
        return Panel(layers=layers, title=title, x_label="period", y_label=label, from_zero=True)

    def figures(name: str, title: str, column: str, label: str) -> list[Figure]:
        """The value as it was counted, and in a second figure at a constant mix."""
        drawn = [Figure(name=name, title=title, panels=[panel(column, label)])]
        if f"{column}_held" in table and table[f"{column}_held"].count():
            panels = [
                panel(column, label, "as counted"),
                panel(f"{column}_held", label, "at a constant mix"),
            ]
            drawn.append(Figure(name=f"{name}_held", title=title, panels=panels, shared_axes=True))
        return drawn

    rates = figures("frequency", f"Frequency{subject}", "per_million", "hits per million tokens")
    shares = (
        figures("share", f"Shares{subject}", "share", "share of hits") if "share" in table else []
    )
    panels = [
        panel(f"{kind}_rarefied", f"{kind} in {size:,} hits") for kind in ("types", "hapaxes")
    ]
    productivity = Figure(name="productivity", title=f"Productivity{subject}", panels=panels)
    return [*rates[:1], *shares[:1], productivity, *rates[1:], *shares[1:]]
