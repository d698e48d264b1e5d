"""Drawing one panel of a figure on matplotlib's axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core.figure import Layer, Panel
from workbench.output.looks import FAINT, MUTED, Look
from workbench.output.small_panels import MANY_POINTS

_MARKED_POINTS = 80  # a line with more has no markers, or only some
_FEW_PERIODS = 8  # with no more than these, each point of a line shows its period's span
_BATCHES = 12  # in which the series of a map take turns
_LONGEST_TICK = 45  # characters

Handles = dict[str, list[Any]]  # for each label, the artists that make up its sign in a legend


class PanelPainter:
    """`looks` has the look of each label, and under "" that of a layer without one."""

    def __init__(self, axes: Any, panel: Panel, looks: Mapping[str, Look]) -> None:
        self._axes, self._panel, self._looks = axes, panel, looks
        self._tops: dict[float, float] = {}  # of the bars that are stacked at each x
        points = sum(len(layer.x) for layer in panel.layers if layer.kind == "points")
        # Words or arrows must stand out from a cloud of points.
        has_overlay = any(layer.texts or layer.kind == "arrows" for layer in panel.layers)
        is_backdrop = has_overlay and points > _MARKED_POINTS
        self._is_crowded = is_backdrop or points > MANY_POINTS
        self._opacity = 0.65 if self._is_crowded else 0.9
        if is_backdrop:
            self._opacity = 0.5 if points < 3 * MANY_POINTS else 0.2

    def paint(self) -> Handles:
        axes, panel = self._axes, self._panel
        right = axes.twinx() if any(layer.right_axis for layer in panel.layers) else None
        handles: dict[str, dict[str, Any]] = {}
        for layer in panel.layers:
            look = (FAINT if layer.faint else MUTED) if layer.muted else self._looks[layer.label]
            draw = getattr(self, f"_{layer.kind}")
            handle = draw(right if layer.right_axis else axes, layer, look) if layer.x else None
            if layer.label and handle is not None:
                handles.setdefault(layer.label, {}).setdefault(layer.kind, handle)
        if right:
            right.set_ylabel(panel.right_label)
            right.spines["right"].set_visible(True)
            _separate_thousands(right.yaxis, 1_000)
        self._set_axes()
        return {label: list(by_kind.values()) for label, by_kind in handles.items()}

    def _set_axes(self) -> None:
        axes, panel = self._axes, self._panel
        if panel.bare or not panel.layers:  # the axes of an empty panel would mean nothing
            axes.set_axis_off()
        if panel.x_ticks:
            is_long = sum(len(max(tick.split("\n"), key=len)) for tick in panel.x_ticks) > 40
            slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
            axes.set_xticks(range(len(panel.x_ticks)), list(map(_cut, panel.x_ticks)), **slant)
        else:
            if all(float(x).is_integer() for layer in panel.layers for x in layer.x):
                axes.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 5, 10])
            _separate_thousands(axes.xaxis, 10_000)  # a year has no separator
        if panel.y_ticks:
            axes.set_yticks(range(len(panel.y_ticks)), list(map(_cut, panel.y_ticks)))
            axes.update_datalim([(0, -0.3), (0, len(panel.y_ticks) - 0.7)], updatex=False)
            axes.set_ymargin(0.02)
        else:
            heights = [y for layer in panel.layers for y in (*layer.y, *layer.y2, *layer.high)]
            if all(float(y).is_integer() for y in heights) and max(heights, default=0) > 1:
                axes.yaxis.get_major_locator().set_params(integer=True)
            _separate_thousands(axes.yaxis, 10_000 if "year" in panel.y_label else 1_000)
        for layer in panel.layers if panel.spans else []:
            ends = np.ravel(panel.extents(layer))
            axes.update_datalim(np.column_stack([ends, np.zeros(len(ends))]), updatey=False)
            axes.set_xmargin(0.01)
        if any(layer.texts for layer in panel.layers):
            axes.margins(0.03 if panel.bare else 0.08, 0.08)
        if panel.from_zero:
            axes.update_datalim([(0, 0)], updatex=False)
        axes.autoscale_view()
        if panel.square:
            is_shared = len(axes.get_shared_x_axes().get_siblings(axes)) > 1
            axes.set_aspect("equal", adjustable="box" if is_shared else "datalim")

    def _line(self, axes: Any, layer: Layer, look: Look) -> Any:
        panel, x = self._panel, self._panel.centres(layer)
        is_marked = layer.markers and (len(x) <= _MARKED_POINTS or len(panel.series()) > 1)
        (line,) = axes.plot(
            x,
            layer.y,
            color=look.ink,
            linestyle=look.dashes,
            linewidth=0.8 if layer.muted else 1.2,
            marker=look.marker if is_marked else "",
            markevery=len(x) // 20 if len(x) > _MARKED_POINTS else None,
            markersize=3.2,
            markeredgewidth=0.7,
            markerfacecolor="white" if look.hollow else look.ink,
            label=layer.label,
        )
        if layer.low:
            axes.fill_between(x, layer.low, layer.high, color=look.ink, alpha=0.14, linewidth=0)
            # A band needs two points, so a point without neighbours gets a stroke.
            known = np.pad(np.isfinite(layer.low), 1)
            alone = known[1:-1] & ~known[:-2] & ~known[2:]
            ends = (np.array(values)[alone] for values in (x, layer.low, layer.high))
            axes.vlines(*ends, color=look.ink, linewidth=0.8)
        widths = {last - first for first, last in panel.spans}
        has_room = len(x) <= _FEW_PERIODS and len(panel.series()) <= 2
        if not layer.muted and widths - {0} and (len(widths) > 1 or has_room):
            starts, stops = np.transpose(panel.extents(layer))
            axes.hlines(layer.y, starts, stops, color=look.ink, linewidth=0.7, alpha=0.6)
        return line

    def _points(self, axes: Any, layer: Layer, look: Look) -> Any:
        from matplotlib.lines import Line2D

        x, y = np.array(self._panel.centres(layer)), np.array(layer.y)
        is_tick = layer.marker == "tick"
        marker, face = "|" if is_tick else look.marker, "none" if look.hollow else look.ink
        settings: dict[str, Any] = {"s": 30, "color": look.ink, "linewidth": 0.6}
        if not is_tick:
            settings = {
                "s": 6 if self._is_crowded else 14,
                "facecolor": face,
                "edgecolor": look.ink,
                "linewidth": 0.5 if look.hollow else 0,
                "alpha": self._opacity,
            }
        # In a crowded map the series take turns, so that none lies on top of all others.
        batches = _BATCHES if self._is_crowded and len(self._panel.series()) > 1 else 1
        for batch in range(min(batches, len(x))):
            axes.scatter(
                x[batch::batches],
                y[batch::batches],
                marker=marker,
                zorder=0.9 if layer.muted else 1 + batch / _BATCHES,
                rasterized=len(x) > 5_000,
                label="" if batch else layer.label,
                **settings,
            )
        if layer.low:
            axes.vlines(x, layer.low, layer.high, color=look.ink, linewidth=1)
        return Line2D([], [], ls="", marker=marker, ms=4, mew=0.6, color=look.ink, mfc=face)

    def _bars(self, axes: Any, layer: Layer, look: Look) -> Any:
        bottoms = np.array([self._tops.get(place, 0.0) for place in layer.x])
        self._tops.update(zip(layer.x, bottoms + np.nan_to_num(layer.y), strict=True))
        bars = axes.bar(
            self._panel.centres(layer),
            layer.y,
            self._panel.bar_widths(layer),
            bottoms,
            color=look.fill,
            hatch=look.hatch,
            edgecolor=look.bar_edge,
            linewidth=0.3 if len(layer.x) <= _MARKED_POINTS else 0,
            label=layer.label,
        )
        return bars[0]

    def _segments(self, axes: Any, layer: Layer, look: Look) -> Any:
        gaps = np.full(len(layer.x), np.nan)
        x = np.column_stack([layer.x, layer.x2, gaps]).ravel()
        y = np.column_stack([layer.y, layer.y2, gaps]).ravel()
        width = 0.8 if layer.muted else 2.2 if layer.label else 1.3
        (line,) = axes.plot(
            x, y, color=look.ink, linewidth=width, solid_capstyle="butt", label=layer.label
        )
        return line

    def _arrows(self, axes: Any, layer: Layer, look: Look) -> Any:
        from matplotlib.lines import Line2D

        head = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
        stroke = {"color": look.ink, "linewidth": 0.8, "linestyle": look.dashes}
        for x, y, x2, y2 in zip(layer.x, layer.y, layer.x2, layer.y2, strict=True):
            arrow = axes.annotate("", (x2, y2), (x, y), arrowprops=head | stroke)
            arrow.set_in_layout(False)
        axes.update_datalim(np.column_stack([layer.x + layer.x2, layer.y + layer.y2]))
        return Line2D([], [], **stroke)

    def _words(self, axes: Any, layer: Layer, look: Look) -> None:
        edge = look.ink if layer.bold else "none"
        for text, x, y in zip(layer.texts, layer.x, layer.y, strict=True):
            axes.text(
                x,
                y,
                text,
                ha="center",
                va="center",
                fontsize=9,
                color=look.ink if layer.bold or layer.muted else "black",
                fontweight="bold" if layer.bold else "normal",
                bbox={"facecolor": "white", "edgecolor": edge, "linewidth": 0.5, "pad": 1.5},
            )
        axes.update_datalim(np.column_stack([layer.x, layer.y]))


def _cut(tick: str) -> str:
    return tick if len(tick) <= _LONGEST_TICK else tick[: _LONGEST_TICK - 1] + "…"


def _separate_thousands(axis: Any, least: int) -> None:
    """Write 2,000,000 rather than 2e+06, on an axis that reaches `least`."""
    reach = np.abs(axis.get_data_interval()).max()
    if least <= reach < 1e12 and np.ptp(axis.get_data_interval()) > 10:
        axis.set_major_formatter("{x:,.0f}")
