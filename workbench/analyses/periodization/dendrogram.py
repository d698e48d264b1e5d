"""The VNC figure: the dendrogram over the curve with the stages' means, and the scree plot."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.periods import Periods
from workbench.stats.vnc import Merges

_CURVES = 5
_SCREE = 30


def _tree(years: Floats, merges: Merges) -> Layer:
    tops = {(n, n): (float(year), 0.0) for n, year in enumerate(years)}
    segments = []
    for first, cut, last, height in zip(
        merges.first, merges.cut, merges.last, merges.height, strict=True
    ):
        (left, low), (right, other_low) = tops[first, cut - 1], tops[cut, last]
        segments += [
            (left, low, left, height),
            (left, height, right, height),
            (right, other_low, right, height),
        ]
        tops[first, last] = (left + right) / 2, height
    x, y, x2, y2 = np.array(segments).T.tolist()
    return Layer(kind="segments", x=x, y=y, x2=x2, y2=y2, muted=True, label="dendrogram")


def vnc_figure(
    title: str,
    periods: Periods,
    merges: Merges,
    boundaries: Ints,
    labels: Sequence[str],
    values: Floats,
) -> Figure:
    """`values` has a column for each of the `labels`, which may be none."""
    years = periods.first.astype(float)
    # A period reaches to the end of its last year. Single years are drawn at their numbers.
    starts, ends = years, periods.last + 1.0
    if (periods.first == periods.last).all():
        starts, ends = starts - 0.5, ends - 0.5
    layers = [_tree((starts + ends) / 2, merges)]
    firsts, stops = np.append(0, boundaries), np.append(boundaries, len(years))
    gap = (ends[-1] - starts[0]) / 300  # between two stages
    shown = labels if len(labels) <= _CURVES else []
    for label, curve in zip(shown, values.T, strict=False):
        rows = list(range(len(years)))
        layers.append(
            Layer(
                kind="line",
                x=years.tolist(),
                y=curve.tolist(),
                label=label,
                right_axis=True,
                table="periods",
                rows=rows,
            )
        )
    means = np.add.reduceat(values[:, 0], firsts) / (stops - firsts)
    # Without one curve to average, the stages are bars under the tree.
    level = means if len(shown) == 1 else np.full(len(firsts), -0.03 * merges.height[-1])
    layers.append(
        Layer(
            kind="segments",
            x=(starts[firsts] + gap).tolist(),
            y=level.tolist(),
            x2=(ends[stops - 1] - gap).tolist(),
            y2=level.tolist(),
            label="stage means" if len(shown) == 1 else "stages",
            right_axis=len(shown) == 1,
            table="stages",
            rows=list(range(len(firsts))),
        )
    )
    distances = merges.distance[::-1][:_SCREE].tolist()
    scree = Layer(kind="line", x=list(range(1, len(distances) + 1)), y=distances)
    right = "value" if len(shown) > 1 else "".join(shown)
    panels = [
        Panel(
            layers=layers, x_label="period", y_label="summed distance", right_label=right, width=2.4
        ).over(periods),
        Panel(
            layers=[scree], x_label="clusters", y_label="distance of the last merge", from_zero=True
        ),
    ]
    return Figure(name="dendrogram", title=title, panels=panels)
