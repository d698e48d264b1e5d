"""Figures as data. output/ draws them for print, and the TUI draws them in the terminal."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from workbench.core.figure_style import FigureStyle
from workbench.core.periods import Periods

MAX_PANELS = 12  # in one figure
PERIOD = "period"  # the label of an x axis whose values are the first years of the step's periods


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid", ser_json_inf_nan="constants")


class Layer(_Part):
    """One series.

    - `line`: through the points (x, y), with a band from `low` to `high` if given
    - `points`: markers, with intervals from `low` to `high`, and `texts` beside them
    - `bars`: from 0 to y at x; the bar layers of a panel stack
    - `segments`, `arrows`: from (x, y) to (x2, y2)
    - `words`: `texts` centred on (x, y), without markers
    """

    kind: Literal["line", "points", "bars", "segments", "arrows", "words"]
    x: list[float]
    y: list[float]
    label: str = ""  # in the legend; layers with one label share a colour
    low: list[float] = []
    high: list[float] = []
    x2: list[float] = []
    y2: list[float] = []
    texts: list[str] = []
    weights: list[float] = []  # where not all texts have room, those of most weight are written
    markers: bool = True  # a marker at each point of a line
    marker: Literal["", "tick"] = ""  # `tick` draws points as thin strokes, as in a barcode
    bold: bool = False  # for words that stand out
    muted: bool = False  # grey: a baseline, or a background to the other layers
    faint: bool = False  # with `muted`: a paler grey
    right_axis: bool = False  # it is measured on a second y axis, at the right
    table: str = ""  # the table whose rows the points stand for, so that the TUI can open a point
    rows: list[int] = []  # for each point, its row in that table


class PointLabel(NamedTuple):
    text: str
    x: float
    y: float
    muted: bool


class Panel(_Part):
    """One pair of axes, with its layers."""

    layers: list[Layer]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    right_label: str = ""
    x_ticks: list[str] = []  # names for x = 0, 1, ...
    y_ticks: list[str] = []
    from_zero: bool = False
    square: bool = False  # equal scales, for a map
    width: float = 1.0  # relative to the other panels of its row
    ordered: bool = False  # the labelled layers go from low to high, and so do their colours
    bare: bool = False  # no axes, as for a tree
    own_legend: bool = False  # its labels mean something else than those of the other panels
    # The first and last year of each period. An x that is a first year is drawn over its period.
    spans: list[tuple[int, int]] = []

    def over(self, periods: Periods) -> "Panel":
        """The same panel, with each x that starts one of these periods drawn over its span."""
        spans = list(zip(periods.first.tolist(), periods.last.tolist(), strict=True))
        return self.model_copy(update={"spans": spans})

    def extents(self, layer: Layer) -> list[tuple[float, float]]:
        """Where each of a layer's x begins and ends. The period 1700-1739 ends at 1740."""
        ends: dict[float, int] = {}
        if layer.kind not in ("segments", "arrows") and any(a < b for a, b in self.spans):
            ends = {first: last + 1 for first, last in self.spans}
        return [(x, ends.get(x, x)) for x in layer.x]

    def centres(self, layer: Layer) -> list[float]:
        """Where each of a layer's x is drawn: for a period, in its middle."""
        if not self.spans:
            return layer.x
        return [(start + end) / 2 for start, end in self.extents(layer)]

    def bar_widths(self, layer: Layer) -> list[float]:
        """A bar covers its period. Other bars fill most of the smallest distance between two."""
        places = sorted({x for each in self.layers if each.kind == "bars" for x in each.x})
        usual = 0.8 * min((right - left for left, right in pairwise(places)), default=1)
        return [end - start or usual for start, end in self.extents(layer)]

    def point_labels(self) -> list[PointLabel]:
        """The texts that stand beside points, with the most important first.

        Those of muted layers come last. Without weights, the layers take turns.
        """
        ranked = [
            ((layer.muted, -layer.weights[n] if layer.weights else n), PointLabel(*p, layer.muted))
            for layer in self.layers
            if layer.texts and layer.kind != "words"
            for n, p in enumerate(zip(layer.texts, self.centres(layer), layer.y, strict=False))
            if p[0] and math.isfinite(p[1] + p[2])
        ]
        return [label for _, label in sorted(ranked, key=lambda pair: pair[0])]

    def series(self) -> list[str]:
        """The labels that have a colour, in the order of the layers."""
        return list(dict.fromkeys(e.label for e in self.layers if e.label and not e.muted))


class Figure(_Part):
    """A grid of panels. `name` is what --figure takes."""

    name: str
    title: str
    panels: list[Panel]
    columns: int = 2  # the number of panels in a row
    shared_axes: bool = False
    size: tuple[float, float] | None = None  # in inches, if the contents need a certain size
    style: FigureStyle | None = None  # what the user has set

    @property
    def is_empty(self) -> bool:
        """It has nothing to draw, as when a test has found nothing."""
        return not any(layer.x for layer in self.layers())

    def layers(self) -> Iterator[Layer]:
        return (layer for panel in self.panels for layer in panel.layers)

    def with_settings(self, settings: Mapping[str, Any]) -> "Figure":
        """The same figure, with these changes to its style."""
        return self.model_copy(update={"style": (self.style or FigureStyle()).changed(settings)})

    def styled(self) -> "Figure":
        """The figure with the user's title and axis labels in place of its own.

        A label goes to the panels whose axis measures the same as that of the first panel.
        """
        if self.style is None:
            return self
        panels = [panel.model_copy() for panel in self.panels]
        for axis in ("x_label", "y_label"):
            if (label := getattr(self.style, axis)) is not None:
                for panel in panels:
                    if getattr(panel, axis) == getattr(self.panels[0], axis):
                        setattr(panel, axis, label)
        title = self.title if self.style.title is None else self.style.title
        return self.model_copy(update={"title": title, "panels": panels})
