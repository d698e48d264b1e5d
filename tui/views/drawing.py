"""Drawing one panel of a figure on a terminal canvas."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len, set_cell_size
from textual.geometry import Region
from textual_hires_canvas import Canvas, HiResMode

from workbench.core.arrays import Floats, Ints
from workbench.core.figure import Layer, Panel
from workbench.output.text import cell_text, printable

# Series differ in these as well as in colour.
MARKERS = "●■▲◆✚○□△"
SHADES = "█▓▒░▚"
ORDERED_SHADES = "░▒▓█"


@dataclass(frozen=True)
class Palette:
    """The colours of a figure. `labels` are those of its series, in the order of their colours."""

    series: list[str]
    muted: str
    text: str
    labels: list[str]
    ordered: bool = False  # the series go from low to high

    def number(self, layer: Layer) -> int:
        return self.labels.index(layer.label) if layer.label in self.labels else 0

    def colour(self, layer: Layer) -> str:
        return self.muted if layer.muted else self.series[self.number(layer) % len(self.series)]

    def symbol(self, layer: Layer) -> str:
        if layer.kind == "arrows":
            return "→"
        if layer.marker == "tick":
            return "│"
        if layer.kind == "segments":
            return "┬" if layer.muted else "━"
        if layer.muted and layer.kind != "bars":
            return "·"
        if self.ordered and layer.kind == "bars":
            return ORDERED_SHADES[self.number(layer) * len(ORDERED_SHADES) // len(self.series)]
        symbols = SHADES if layer.kind == "bars" else MARKERS
        return symbols[self.number(layer) % len(symbols)]


@dataclass(frozen=True)
class Spot:
    """A point on the canvas that stands for a row of a table."""

    x: int
    y: int
    text: str
    table: str
    row: int


@dataclass(frozen=True)
class Scale:
    """Maps the values of one axis to cells of the canvas."""

    low: float
    high: float
    start: int  # the cells of `low` and of `high`
    stop: int
    whole: bool = False  # it has whole numbers, such as years, so no tick lies between them

    @classmethod
    def over(cls, values: list[float], start: int, stop: int) -> "Scale":
        finite = [value for value in values if math.isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        whole = high > 1 and all(float(value).is_integer() for value in finite)
        if low == high:
            low, high = low - 1, high + 1
        return cls(low, high, start, stop, whole)

    def __call__(self, values: list[float] | Floats) -> Floats:
        share = (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
        return np.asarray(self.start + 0.5 + share * (self.stop - self.start))

    def _multiples(self, step: float) -> Floats:
        return np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step + 0.0

    def ticks(self, most: int, names: list[str]) -> list[tuple[int, str]]:
        if names:
            return [
                (int(at), printable(name))
                for at, name in zip(self(np.arange(len(names), dtype=float)), names, strict=True)
            ]
        rough = (self.high - self.low) / max(most, 1)
        if self.whole:
            rough = max(rough, 1)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        values = self._multiples(step)
        if len(values) < 2:  # there is only room for the outermost round values
            finer = (self._multiples(each) for each in (unit * 5, unit * 2, unit, unit / 10))
            values = next(own for own in finer if len(own) > 1)[[0, -1]]
        cells = self(values).clip(min(self.start, self.stop), max(self.start, self.stop))
        # Large numbers are written out. An axis that ends below 10,000 may be one of years.
        is_large = 10_000 <= np.abs(values).max() < 1e12 and step >= 1
        texts = [f"{value:,.0f}" if is_large else f"{value:.6g}" for value in values]
        return list(zip(map(int, cells), texts, strict=True))


def _finite(values: list[float] | Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def shortened(text: str, width: int) -> str:
    """At most `width` cells. It is cut between words, so that no number is left in part."""
    if cell_len(text) <= width:
        return text
    start = set_cell_size(text, max(width - 1, 0))
    if text[len(start) : len(start) + 1] != " " and " " in start:
        start = start.rpartition(" ")[0]
    if start.count("(") > start.count(")") and not start.startswith("("):
        start = start.rpartition("(")[0]
    return start.rstrip(" ,:") + "…"


def write(canvas: Canvas, x: int, y: int, text: str, style: str) -> None:
    """Write plain text. The canvas's own method would interpret markup."""
    for character in printable(text):
        if width := cell_len(character):
            canvas.set_pixel(x, y, character, style)
            if width == 2:
                canvas.set_pixel(x + 1, y, "", style)
            x += width


class PanelDrawing:
    def __init__(self, canvas: Canvas, panel: Panel, area: Region, palette: Palette) -> None:
        self._canvas, self._panel, self._area, self._palette = canvas, panel, area, palette
        self.spots: list[list[Spot]] = []  # a list for each layer
        self._point_cells: list[tuple[Layer, Ints]] = []
        self._period_ends: dict[float, int] = dict(panel.spans)
        self._tops: list[Floats] = []  # for each layer its y values, with bars stacked
        stacks: dict[float, float] = {}
        for layer in panel.layers:
            tops = np.array(layer.y, dtype=float)
            if layer.kind == "bars":
                tops = _finite(tops) + [stacks.get(x, 0) for x in layer.x]
                stacks.update(zip(layer.x, tops, strict=True))
            self._tops.append(tops)
        top, bottom = area.y + 1, area.bottom - 3
        self._y = Scale.over(self._heights(), bottom, top)
        dropped = max(len(panel.y_ticks) - (bottom - top + 1), 0)  # names that have no row
        if panel.y_ticks:
            lowest = min(bottom, top + len(panel.y_ticks) - 1)
            self._y = Scale(dropped - 1e-9, len(panel.y_ticks) - 1, lowest, top)
        self._ticks = self._y.ticks((bottom - top) // 2 + 1, panel.y_ticks)[dropped:]
        self._margin = min(max((cell_len(t) for _, t in self._ticks), default=0), area.width // 3)
        across = [x for layer in panel.layers for x in (*self._edges(layer).flat, *layer.x2)]
        self._x = Scale.over(across, area.x + self._margin + 1, area.right - 3)
        self._inside = Region.from_corners(self._x.start, top, self._x.stop + 1, bottom + 1)

    def _edges(self, layer: Layer) -> Floats:
        """A row with the left end of each bar or period, and a row with the right ends."""
        if layer.kind == "bars":
            halves = np.divide(self._panel.bar_widths(layer), 2)
            return np.asarray(self._panel.centres(layer) + np.array([-halves, halves]))
        return np.transpose(self._panel.extents(layer))

    def _heights(self) -> list[float]:
        """All values that the y axis must cover."""
        layers = list(zip(self._panel.layers, self._tops, strict=True))
        heights = [y for layer, tops in layers for y in (*tops, *layer.y2, *layer.low, *layer.high)]
        if self._panel.from_zero or any(layer.kind == "bars" for layer, _ in layers):
            heights.append(0.0)
        return heights

    def draw(self) -> None:
        layers = list(zip(self._panel.layers, self._tops, strict=True))
        for layer, _ in layers:
            self._band(layer)
        for layer, tops in sorted(layers, key=lambda pair: not pair[0].muted):
            self._layer(layer, tops)
        self._points()
        if not self._panel.bare:
            self._axes()
        self._labels()

    def _points(self) -> None:
        """A cell with points of several layers shows the layer that has most of them."""
        best: dict[tuple[int, int], tuple[tuple[bool, int], Layer]] = {}
        for layer, cells in self._point_cells:
            for cell, count in Counter(map(tuple, cells.tolist())).items():
                claim = (not layer.muted, count)
                if cell not in best or claim > best[cell][0]:
                    best[cell] = claim, layer
        for layer, _ in self._point_cells:
            own = [cell for cell, (_, winner) in best.items() if winner is layer]
            self._canvas.set_pixels(own, self._palette.symbol(layer), self._palette.colour(layer))

    def _axes(self) -> None:
        canvas, panel, palette = self._canvas, self._panel, self._palette
        area, box = self._area, self._inside
        canvas.set_pixels([(box.x - 1, y) for y in range(box.y, box.bottom)], "│", palette.muted)
        write(canvas, box.x - 1, box.bottom, "└" + "─" * box.width, palette.muted)
        for y, text in self._ticks:
            short = shortened(text, self._margin)
            write(canvas, box.x - 1 - cell_len(short), y, short + "┤", palette.text)
        free = area.x
        for x, text in self._x.ticks(box.width // 9, panel.x_ticks):
            if free <= (start := min(x - cell_len(text) // 2, area.right - 1 - cell_len(text))):
                canvas.set_pixel(x, box.bottom, "┬", palette.muted)
                write(canvas, start, box.bottom + 1, text, palette.text)
                free = start + cell_len(text) + 1
        heading = ": ".join(filter(None, (panel.title, panel.y_label)))
        if cell_len(panel.x_label) + 2 >= box.width // 2:  # it would hide the axis's ticks
            both = f"{heading} (across: {panel.x_label})"
            if heading and panel.x_label and cell_len(both) < area.width:
                heading = both
            heading = heading or panel.x_label
        else:
            write(
                canvas,
                box.right - cell_len(panel.x_label) - 1,
                box.bottom,
                f" {panel.x_label}",
                palette.text,
            )
        write(canvas, area.x, area.y, shortened(heading, area.width - 1), f"bold {palette.text}")

    def _band(self, layer: Layer) -> None:
        if not layer.low:
            return
        scale, x = self._y, self._x(self._panel.centres(layer))
        ends = scale(layer.high), scale(layer.low)
        columns = (
            np.arange(int(np.nanmin(x)), int(np.nanmax(x)) + 1) + 0.5 if layer.kind == "line" else x
        )
        tops, bottoms = (
            np.interp(columns, x, end) if layer.kind == "line" else end for end in ends
        )
        spans = [
            span for span in zip(columns, tops, bottoms, strict=True) if np.isfinite(span).all()
        ]
        cells = [
            (int(at), y) for at, top, bottom in spans for y in range(int(top), int(bottom) + 1)
        ]
        self._canvas.set_pixels(
            cells, "░" if layer.kind == "line" else "│", f"dim {self._palette.muted}"
        )

    def _layer(self, layer: Layer, tops: Floats) -> None:
        canvas, scale = self._canvas, self._y
        colour, symbol = self._palette.colour(layer), self._palette.symbol(layer)
        x, y = self._x(self._panel.centres(layer)), scale(tops)
        seen = np.isfinite(x + y) & (y < self._inside.bottom) & (tops >= scale.low)
        if layer.kind == "line":
            self._lines(
                np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[seen[:-1] & seen[1:]], colour
            )
        elif layer.kind == "bars":
            edges = self._x(self._edges(layer))
            for left, right, top, base in zip(
                *edges, y, scale(tops - _finite(layer.y)), strict=True
            ):
                stop = round(max(top, base))
                if base >= scale.start:  # the bar stands on the axis, and includes the lowest row
                    stop += 1
                rows = range(round(min(top, base)), min(stop, self._inside.bottom))
                canvas.set_pixels(
                    [
                        (a, b)
                        for a in range(int(left), max(int(right), int(left) + 1))
                        for b in rows
                    ],
                    symbol,
                    colour,
                )
        elif layer.kind in ("segments", "arrows"):
            ends = np.column_stack([x, y, self._x(layer.x2), scale(layer.y2)])
            self._segments(ends[seen & np.isfinite(ends).all(axis=1)], layer, colour)
            x = (x + ends[:, 2]) / 2
        cells = np.column_stack([x, y])[seen].astype(int)
        if layer.kind == "points":
            self._point_cells.append((layer, cells))
        elif layer.kind == "line" and layer.markers and 2 * len(x) <= self._inside.width:
            canvas.set_pixels(
                [(a, b) for a, b in np.unique(cells, axis=0).tolist()], symbol, colour
            )
        if layer.rows:
            self.spots.append(
                [
                    self._spot(layer, n, *cell)
                    for n, cell in zip(np.flatnonzero(seen).tolist(), cells.tolist(), strict=True)
                ]
            )

    def _spot(self, layer: Layer, number: int, x: int, y: int) -> Spot:
        def named(value: float, names: list[str]) -> str:
            if names and 0 <= value < len(names):
                return names[round(value)]
            return f"{value:.0f}" if value.is_integer() else cell_text("", value)

        panel = self._panel
        place = named(layer.x[number], panel.x_ticks)
        if (last := self._period_ends.get(layer.x[number], -math.inf)) > layer.x[number]:
            place += f"-{last}"
        words = [
            layer.label,
            *layer.texts[number : number + 1],
            place,
            named(layer.y[number], panel.y_ticks),
        ]
        return Spot(x, y, ", ".join(filter(None, words)), layer.table, layer.rows[number])

    def _lines(self, ends: Floats, colour: str) -> None:
        self._canvas.draw_hires_lines(
            [(a, b, c, d) for a, b, c, d in ends.tolist()], HiResMode.BRAILLE, colour
        )

    def _segments(self, ends: Floats, layer: Layer, colour: str) -> None:
        """Each row of `ends` is x, y, x2 and y2.

        Vertical and horizontal segments use box characters, which keeps a dendrogram legible.
        """
        horizontal, vertical = ends[:, 1] == ends[:, 3], ends[:, 0] == ends[:, 2]
        self._lines(ends[~horizontal & ~vertical][:500], colour)
        cells = ends.astype(int)
        for x, y, _, y2 in cells[vertical & ~horizontal].tolist():
            self._canvas.set_pixels(
                [(x, row) for row in range(min(y, y2), max(y, y2) + 1)], "│", colour
            )
        in_row = Counter(cells[horizontal][:, 1].tolist())
        for x, y, x2, _ in cells[horizontal].tolist():
            low, high = sorted((x, x2))
            for column in range(low, high + 1):
                meets_vertical = self._canvas.get_pixel(column, y)[0] == "│"
                if not layer.muted:
                    # Stages follow each other in one row, so each one's start is marked.
                    character = "┣" if column == low and in_row[y] > 1 else "━"
                elif meets_vertical and low < high:
                    character = {low: "┌", high: "┐"}.get(column, "┴")
                else:
                    character = "─"
                self._canvas.set_pixel(column, y, character, colour)
        if layer.kind == "arrows":
            for x, y, x2, y2 in ends[:500].tolist():
                turn = round(math.atan2(2 * (y - y2), x2 - x) / (math.pi / 4)) % 8
                self._canvas.set_pixel(int(x2), int(y2), "→↗↑↖←↙↓↘"[turn], colour)

    def _labels(self) -> None:
        """Words stand on their places. Other texts go beside their points, where there is room."""
        canvas, palette, box = self._canvas, self._palette, self._inside
        for layer in self._panel.layers:
            if layer.kind == "words":
                style = f"bold {palette.colour(layer)}" if layer.bold else palette.text
                for text, x, y in zip(layer.texts, self._x(layer.x), self._y(layer.y), strict=True):
                    write(canvas, max(int(x) - cell_len(text) // 2, 0), int(y), text, style)
        taken: set[tuple[int, int]] = set()
        for label in self._panel.point_labels()[:300]:
            x, y, width = (
                int(self._x([label.x])[0]),
                int(self._y([label.y])[0]),
                cell_len(label.text),
            )
            for start, row in ((x + 1, y), (x - width, y), (x, y - 1), (x, y + 1)):
                cells = {(column, row) for column in range(start - 1, start + width + 1)}
                if box.contains(start, row) and start + width < box.right and not cells & taken:
                    taken |= cells
                    write(
                        canvas,
                        start,
                        row,
                        label.text,
                        palette.muted if label.muted else palette.text,
                    )
                    break
