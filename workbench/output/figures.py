"""Drawing figures for print: their size, their grid of panels and their legends."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.figure import Figure, Panel
from workbench.core.figure_style import FigureStyle, inches
from workbench.output.looks import Look, looks
from workbench.output.panels import Handles, PanelPainter
from workbench.output.point_labels import label_points
from workbench.output.small_panels import in_small_panels
from workbench.output.target import writing
from workbench.output.text import printable_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

FIGURE_ENDINGS = (".svg", ".pdf", ".png")
TEXT_WIDTH = 6.3  # inches: that of an A4 page between its margins
_PAGE_HEIGHT = 8.2  # inches, for the panels of a figure that should fit on one page
_MAP_WIDTH = 3.0  # inches, the least at which the words of a map can be read
_STRIP_HEIGHT = 1.45  # inches, of a panel that has the whole width and a legend beside it
_LETTER_WIDTH = 0.0082  # inches for each point of the font's size, on average
_MANY_PANELS = 6
_LONGEST_LEGEND_NAME = 120
# For the scripts that matplotlib's own font lacks. Those that are installed are used.
_OTHER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    *("Segoe UI Historic", "Arial Unicode MS", "Hiragino Sans"),
)
_SETTINGS: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 12),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.4,
    "hatch.linewidth": 0.4,
    "text.parse_math": False,  # a $ in a corpus is a dollar sign
    "text.usetex": False,
    "svg.hashsalt": "workbench",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
    "savefig.bbox": "standard",
}
_drawing = threading.RLock()  # matplotlib's settings are global


def save_figure(figure: Figure, path: Path) -> None:
    with writing(path, FIGURE_ENDINGS) as file:
        file.write(rendered(figure, path.suffix.lower()[1:]))


def rendered(figure: Figure, kind: str, *, titled: bool = True) -> bytes:
    """The figure as svg, pdf or png. The same figure gives the same bytes."""
    output = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    sheet = _Sheet(figure, titled=titled)
    with _settings(sheet.font_size):
        sheet.draw().savefig(output, format=kind, metadata=undated)
    return output.getvalue()


def matplotlib_figure(figure: Figure) -> "Canvas":
    """The figure as it would be saved, for a user to go on with."""
    sheet = _Sheet(figure, titled=True)
    with _settings(sheet.font_size):
        return sheet.draw()


def printed_title(figure: Figure) -> str:
    """The title that stands above the figure, or else in its caption."""
    greyscale = bool(figure.style and figure.style.greyscale)
    return in_small_panels(figure.styled(), greyscale=greyscale).title


@contextmanager
def _settings(font_size: float) -> Iterator[None]:
    import matplotlib
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _OTHER_FONTS if name in installed), "sans-serif"]
    settings: dict[Any, Any] = _SETTINGS | {"font.size": font_size, "font.family": fonts}
    with _drawing, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # the size is too small
        yield


def _with_printable_text(value: Any) -> Any:
    """A figure's data without control characters, which SVG cannot hold and fonts cannot draw."""
    if isinstance(value, str):
        return printable_lines(value)
    if isinstance(value, dict):
        return {name: _with_printable_text(part) for name, part in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], int | float):
        return [_with_printable_text(part) for part in value]
    return value


def _in_letters(text: str) -> float:
    """The width of a text in average letters. A capital is about a third wider."""
    return len(text) + sum(map(str.isupper, text)) / 3


class _Sheet:
    """The layout of one figure. Lengths are in inches."""

    def __init__(self, figure: Figure, *, titled: bool) -> None:
        self._style = style = figure.style or FigureStyle()
        plain = _with_printable_text(figure.styled().model_dump(exclude={"style"}))
        figure = in_small_panels(Figure.model_validate(plain), greyscale=style.greyscale)
        self._figure = figure
        self._panels = figure.panels
        self._title = figure.title if titled else ""
        size = inches(style.figure_size) if style.figure_size else figure.size
        self._width = size[0] if size else TEXT_WIDTH
        self._columns = self._fitting_columns()
        self._rows = math.ceil(len(self._panels) / self._columns)
        panel_width = self._width / self._columns
        self.font_size = 9.0 if panel_width > 4 else 8.0 if panel_width > 1.8 else 7.0
        self._height = size[1] if size else self._natural_height()

    def _fitting_columns(self) -> int:
        """Maps of words, and panels with long names on their y axis, stand in fewer columns."""
        columns = min(self._figure.columns, len(self._panels))
        are_alike = len({(panel.y_label, panel.width) for panel in self._panels}) == 1
        if are_alike and len(self._panels) > _MANY_PANELS and not self._has_own_legends():
            columns = max(columns, 3)
        longest = max(
            (_in_letters(tick) for panel in self._panels for tick in panel.y_ticks), default=0
        )
        if longest:
            columns = min(columns, int(self._width / (1.0 + longest * 8 * _LETTER_WIDTH)))
        if any(panel.square and panel.point_labels() for panel in self._panels):
            columns = min(columns, int(self._width / _MAP_WIDTH))
        return max(columns, 1)

    def _natural_height(self) -> float:
        panel_width = self._width / self._columns
        if any(panel.square for panel in self._panels):
            row = min(panel_width * 0.95, 5.0)
        elif self._rows == 1:
            row = 3.2 if self._columns == 1 else 2.7
        else:
            row = max(min(panel_width * 0.65, 2.3, _PAGE_HEIGHT / self._rows), 0.95)
        names = max(len(panel.y_ticks) for panel in self._panels)
        if names:
            row = max(0.15 * names + 0.6, 1.5)
        if self._has_own_legends():
            row = row + 0.45 if self._columns > 1 else _STRIP_HEIGHT
        return row * self._rows + 0.7

    def _has_own_legends(self) -> bool:
        """One legend serves all panels, unless they have different series."""
        series = [set(panel.series()) for panel in self._panels if len(panel.series()) > 1]
        if len(series) < 2:
            return False
        shares_none = not set.intersection(*series)
        is_long = len(set.union(*series)) > max(map(len, series)) + 2
        return shares_none or is_long or any(panel.own_legend for panel in self._panels)

    def _looks(self, panel: Panel) -> dict[str, Look]:
        """A label looks the same in all panels that share a legend."""
        sharing = [panel] if self._has_own_legends() else self._panels
        labels = list(dict.fromkeys(label for each in sharing for label in each.series()))
        ordered, greyscale = any(each.ordered for each in sharing), self._style.greyscale
        plain = looks(1, ordered=False, greyscale=greyscale)[0]
        own = looks(len(labels), ordered=ordered, greyscale=greyscale)
        return {"": plain, **dict(zip(labels, own, strict=True))}

    def _wrapped(self, text: str, width: float, size: float) -> str:
        """Matplotlib's own wrapping would read the text between two $ as a formula."""
        letters = max(int(width / (size * _LETTER_WIDTH)), 8)
        return "\n".join(textwrap.fill(line, letters) for line in text.split("\n"))

    def draw(self) -> "Canvas":
        from matplotlib.figure import Figure as Canvas

        canvas = Canvas((self._width, self._height), layout="constrained")
        panels, shared = self._panels, self._figure.shared_axes
        grid = canvas.subplots(
            self._rows,
            self._columns,
            squeeze=False,
            width_ratios=[panel.width for panel in panels[: self._columns]],
            sharex=shared,
            sharey=shared,
        )
        for axes in grid.flat[len(panels) :]:
            axes.remove()
        painted = list(zip(grid.flat, panels, strict=False))
        timelines = [axes for axes, panel in painted if panel.spans and not shared]
        for axes in timelines[1:]:  # so that a year has the same place in each
            axes.sharex(timelines[0])
        legends = [PanelPainter(axes, panel, self._looks(panel)).paint() for axes, panel in painted]
        for number, (axes, panel) in enumerate(painted):
            self._name_axes(canvas, axes, number)
            if panel.from_zero:  # only now, since setting a limit stops shared axes from growing
                for each in axes.get_shared_x_axes().get_siblings(axes):
                    if each.get_subplotspec() == axes.get_subplotspec():
                        each.set_ylim(bottom=0)
        if self._has_own_legends():
            for (axes, _), handles in zip(painted, legends, strict=True):
                self._own_legend(axes, handles)
        else:
            handles = {label: sign for legend in legends for label, sign in legend.items()}
            self._legend(canvas, handles, self._width, loc="outside lower center")
        if self._title:
            title = self._wrapped(self._title, self._width, self.font_size + 1)
            canvas.suptitle(title, x=0.01, ha="left", fontsize=self.font_size + 1)
        if any(panel.point_labels() for panel in panels):
            canvas.draw_without_rendering()
            for axes, panel in painted:
                label_points(axes, panel)
        return canvas

    def _name_axes(self, canvas: "Canvas", axes: Any, number: int) -> None:
        """A label that a row or a column of panels has in common is written once."""
        panels, columns, size = self._panels, self._columns, self.font_size
        panel, row_start = panels[number], number - number % columns
        share = panel.width / sum(each.width for each in panels[:columns])
        width = self._width * share - (0.45 if self._columns < 4 else 0.2)
        axes.set_title(self._wrapped(panel.title, width, size))
        if panel.y_ticks and not panel.x_ticks and columns > 2:  # the names leave little room
            axes.xaxis.get_major_locator().set_params(nbins=2)
        below = panels[number + columns : number + columns + 1]
        has_legend_below = self._has_own_legends() and columns > 1
        if not below or below[0].x_label != panel.x_label or has_legend_below:
            axes.set_xlabel(self._wrapped(panel.x_label, width, size))
            axes.tick_params(labelbottom=True)
        if self._rows > 2 and len({each.y_label for each in panels}) == 1:
            if panel.y_label:
                canvas.supylabel(panel.y_label, fontsize=size)
        elif number == row_start or panels[number - 1].y_label != panel.y_label:
            axes.set_ylabel(self._wrapped(panel.y_label, self._height / self._rows - 0.3, size))

    def _own_legend(self, axes: Any, handles: Handles) -> None:
        """Beside a panel that has the whole width, and otherwise under it."""
        from matplotlib.transforms import offset_copy

        if self._columns == 1:
            beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "labelspacing": 0.2}
            self._legend(axes, handles, self._width / 3, ncols=1, borderaxespad=0, **beside)
            return
        under_label = offset_copy(axes.transAxes, axes.figure, y=-0.36, units="inches")
        self._legend(
            axes,
            handles,
            self._width / self._columns - 0.6,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=under_label,
            borderaxespad=0,
        )

    def _legend(self, owner: Any, handles: Handles, width: float, **place: Any) -> None:
        if len(handles) < 2:
            return
        size = self.font_size - 0.5
        names = [
            self._wrapped(textwrap.shorten(label, _LONGEST_LEGEND_NAME), width - 0.5, size)
            if len(label) > 20
            else label
            for label in handles
        ]
        longest = max(len(line) for name in names for line in name.split("\n"))
        across = max(int(width / ((longest + 7) * size * _LETTER_WIDTH)), 1)
        across = math.ceil(len(names) / math.ceil(len(names) / across))  # rows of equal length
        signs = [tuple(parts) for parts in handles.values()]
        owner.legend(signs, names, **({"ncols": across, "fontsize": size} | place))
