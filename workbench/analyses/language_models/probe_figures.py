"""The figures of a probe: the overlap for each p and in each period, and the predictions."""

import polars as pl

from workbench.core.figure import Figure, Layer, Panel
from workbench.engine.ranking_figure import ranking_figure

_OVERLAP = "rank-biased overlap"


def probe_figures(tables: dict[str, pl.DataFrame], labels: list[str]) -> list[Figure]:
    """`labels` are the columns that tell the periods and variants apart."""
    named = tables["predictions"]
    if labels:
        named = named.with_columns(part=pl.concat_str(labels, separator=" "))
    predictions = ranking_figure(named, "predictions", "probability", "part" if labels else None)
    if "overlap" not in tables or not tables["overlap"]["rbo"].count():
        return predictions
    curves = [
        _line(part, "p", name, "overlap", markers=False)
        for name, part in _parts(tables["overlap"], labels)
    ]
    panels = [Panel(layers=curves, x_label="p", y_label=_OVERLAP, from_zero=True)]
    panels[0].ordered = labels == ["period"]
    if "period" in labels:
        summary = tables["summary"]
        others = [label for label in labels if label != "period"]
        lines = [_line(part, "period", name, "summary") for name, part in _parts(summary, others)]
        for line in lines:
            line.muted = not others  # the colours stand for periods
        title = f"At p = {summary['p'][0]}"
        panels.append(Panel(layers=lines, title=title, x_label="period", from_zero=True))
    title = "The model's predictions against the collexemes"
    return [Figure(name="overlap", title=title, panels=panels), *predictions]


def _parts(table: pl.DataFrame, labels: list[str]) -> list[tuple[str, pl.DataFrame]]:
    numbered = table.with_row_index("row")
    if not labels:
        return [("", numbered)]
    groups = numbered.group_by(labels, maintain_order=True)
    return [(" ".join(map(str, values)), part) for values, part in groups]


def _line(part: pl.DataFrame, x: str, label: str, table: str, markers: bool = True) -> Layer:
    xs, ys, rows = (part.drop_nulls("rbo")[name].to_list() for name in (x, "rbo", "row"))
    return Layer(kind="line", x=xs, y=ys, label=label, markers=markers, table=table, rows=rows)
