"""A figure in the terminal, with a cursor on the points that stand for rows."""

from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual_hires_canvas import Canvas

from workbench.core.figure import Figure, Panel
from workbench.output.small_panels import in_small_panels

from .colours import SERIES, ordered_colours
from .drawing import Palette, PanelDrawing, Spot, shortened, write

_PANEL_WIDTH = 24
_MIN_HEIGHT = 6
_ENTRY_FRAME = 4  # the cells of a legend's entry beside its name: the symbol and the spaces
_SHORTEST_NAME = 6


def _one_axis_each(panel: Panel) -> list[Panel]:
    """Characters are too coarse to lay a curve over a dendrogram, so they go side by side."""
    left = [layer for layer in panel.layers if not layer.right_axis]
    right = [layer for layer in panel.layers if layer.right_axis]
    parts = [(right, panel.right_label), (left, panel.y_label)]
    return [
        panel.model_copy(update={"layers": own, "y_label": label}) for own, label in parts if own
    ]


def _legend_names(labels: list[str], room: int) -> list[str]:
    """The labels, with the longest ones shortened until the legend fits on its line."""
    for width in range(min(max(map(cell_len, labels), default=0), room), _SHORTEST_NAME - 1, -1):
        names = [shortened(label, width) for label in labels]
        if len(set(names)) < len(names):
            break
        if sum(cell_len(name) + _ENTRY_FRAME for name in names) <= room + 2:
            return names
    return labels


def pages(figure: Figure, width: int) -> list[list[Panel]]:
    """The panels in as few rows as possible, such that each panel is wide enough to read."""
    figure = figure.styled()
    if all(layer.kind == "line" for layer in figure.layers()):  # a map is best seen whole
        figure = in_small_panels(figure, greyscale=False)
    rows: list[list[Panel]] = [[]]
    for panel in (part for whole in figure.panels for part in _one_axis_each(whole)):
        row = [*rows[-1], panel]
        narrowest = width * min(each.width for each in row) / sum(each.width for each in row)
        legends = [each for each in row if len(each.series()) > 1]  # a row has room for one
        legends_differ = len(legends) > 1 and any(each.own_legend for each in legends)
        if rows[-1] and (narrowest < _PANEL_WIDTH or legends_differ):
            rows.append([])
        rows[-1].append(panel)
    return rows


class PlotView(Canvas, can_focus=True):
    """Left and right move along a series, up and down between series. Enter opens the point."""

    HELP = __doc__
    DEFAULT_CSS = "PlotView { height: 1fr; width: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("left,h", "move(0, -1)", "Previous point", show=False),
        Binding("right,l", "move(0, 1)", "Next point", show=False),
        Binding("up,k", "move(-1, 0)", "Previous series", show=False),
        Binding("down,j", "move(1, 0)", "Next series", show=False),
    ]

    @dataclass
    class Opened(Message):
        table: str
        row: int

    def __init__(self) -> None:
        super().__init__(1, 1)
        self._panels: list[Panel] = []
        self._spots: list[list[Spot]] = []
        self._series = self._point = 0

    def show(self, panels: list[Panel]) -> None:
        self._panels, self._series, self._point = panels, 0, 0
        self.redraw()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def on_resize(self) -> None:
        self.redraw()

    on_focus = on_blur = on_resize

    @property
    def _spot(self) -> Spot | None:
        series = self._spots[self._series % len(self._spots)] if self._spots else None
        return series[self._point % len(series)] if series else None

    def redraw(self) -> None:
        width, height = self.size
        self.reset(self.size)
        if height < _MIN_HEIGHT or width < _PANEL_WIDTH or not self._panels:
            return
        named = {
            layer.label: layer for panel in self._panels for layer in panel.layers if layer.label
        }
        text = "#E0E0E0" if self.app.current_theme.dark else "#202020"
        labels = [label for label, layer in named.items() if not layer.muted]
        dark = self.app.current_theme.dark
        ordered = len(labels) > 1 and any(panel.ordered for panel in self._panels)
        colours = ordered_colours(len(labels), dark=dark) if ordered else SERIES[dark]
        palette = Palette(colours, "#888888", text, labels, ordered)
        with self.batch_refresh():
            self._spots, left, total = [], 0, sum(panel.width for panel in self._panels)
            for panel in self._panels:
                area = Region(left, 0, int(width * panel.width / total), height - 1)
                try:
                    drawing = PanelDrawing(self, panel, area, palette)
                    drawing.draw()
                except (ArithmeticError, ValueError):
                    write(self, area.x, area.y, "These values cannot be drawn.", text)
                    continue
                self._spots += [
                    sorted(spots, key=lambda s: (s.x, s.y)) for spots in drawing.spots if spots
                ]
                left = area.right
            left = 0
            if self.has_focus and (spot := self._spot):
                self.set_pixel(spot.x, spot.y, "◉", f"bold reverse {text}")
                write(self, 0, height - 1, f"◉ {spot.text}", f"bold {text}")
                left = len(spot.text) + 5
            legend = named if len(named) > 1 else {}
            names = _legend_names(list(legend), width - left)
            for name, layer in zip(names, legend.values(), strict=True):
                entry = f"{palette.symbol(layer)} {name}"
                write(self, left, height - 1, entry, palette.colour(layer))
                left += cell_len(name) + _ENTRY_FRAME

    def action_move(self, series: int, points: int) -> None:
        self._series, self._point = self._series + series, self._point + points
        self.redraw()

    def action_open(self) -> None:
        if spot := self._spot:
            self.post_message(self.Opened(spot.table, spot.row))

    def on_click(self, event: events.Click) -> None:
        places = [
            (abs(spot.x - event.x) + 2 * abs(spot.y - event.y), series, point)
            for series, spots in enumerate(self._spots)
            for point, spot in enumerate(spots)
        ]
        if places:
            _, self._series, self._point = min(places)
            self.redraw()
            if event.chain == 2:
                self.action_open()
