"""A table with a cursor on one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl
from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from workbench.core.rows import FrameRows, Rows, as_text_cells
from workbench.output.reading import GAP, Column, fitted_widths, reading_columns
from workbench.output.text import printable

from ..dialogs.prompt import Prompt
from ..jobs import Jobs
from ..results.cells import cut_cell
from .paged import MARGIN, PagedView

_WIDEST = 44
_CHUNK = 500  # rows of a table that is computed as it is read
_LONGEST = 200  # characters of a cell that are measured and drawn
_NARROWEST = 8  # a text that has less room is left to the next screenful


class _Place(NamedTuple):
    """Where a column is on the screen, in cells."""

    start: int
    width: int


class TableView(PagedView):
    """Enter opens the hits behind the cell. `s` sorts by the column, and `/` filters the rows."""

    HELP = __doc__
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open"),
        Binding("left,h", "column(-1)", "Left", show=False),
        Binding("right,l", "column(1)", "Right", show=False),
        Binding("s", "sort", "Sort by this column", show=False),
        Binding("slash", "filter", "Filter rows", show=False),
    ]

    @dataclass
    class Opened(Message):
        row: int  # in the table as it was given
        column: str
        values: dict[str, Any]

    def __init__(self, jobs: Jobs, id: str | None = None) -> None:
        super().__init__(id)
        self._jobs = jobs
        self.rows: Rows = FrameRows(pl.DataFrame())
        self._first: Sequence[str] = ()
        self._start(pl.DataFrame())

    def _start(self, first: pl.DataFrame) -> None:
        self._loaded, self._offset = first, 0  # the rows in memory, and where they begin
        self._order: pl.Series | None = None  # the rows to show, after sorting and filtering
        self._sorted_by: str | None = None
        self._descending = False
        self._filter = ""
        columns = reading_columns(first, self._first)
        self._widths = {column: min(cell_len(column.header), _WIDEST) for column in columns}
        self._cell_widths = dict.fromkeys(columns, 0)  # without the headers
        self._placed: tuple[object, dict[Column, _Place]] = (None, {})  # and for which state
        self._column = 0  # of the cursor
        self._left = 0  # the number of columns that are scrolled out of view

    def show(self, rows: Rows, row: int = 0, first: Sequence[str] = ()) -> None:
        """With the cursor on `row`. The columns named in `first` lead, and are fitted into view."""
        self.rows, self._first = rows, first
        self._start(rows.frame() if isinstance(rows, FrameRows) else pl.DataFrame())
        self._measure(self._loaded.head(100))
        self.redraw(self._loaded.height)
        self.move_to(row)
        if not isinstance(rows, FrameRows):
            self._fetch(0)

    def recount(self) -> None:
        """Update the number of rows, which is known once some job has read them all."""
        known = self.rows.known_length()
        if self._order is None and known not in (None, self.length):
            self.redraw(known)
            self.post_message(self.Moved())

    def _fetch(self, offset: int) -> None:
        rows, start = self.rows, max(offset - _CHUNK // 2, 0)

        def arrived(page: pl.DataFrame) -> None:
            if rows is self.rows:
                if not self._widths:
                    self._start(page)
                self._loaded, self._offset = page, start
                known = rows.known_length()
                self.redraw(max(self.length, start + page.height) if known is None else known)
                self.post_message(self.Moved())

        # A cancelled read would start the query over, so reads wait for each other.
        if not any(job.key is self for job in self._jobs.running):
            self._jobs.start(
                "Reading rows", lambda: rows.page(start, 2 * _CHUNK), arrived, key=self
            )

    def _page(self, offset: int, count: int) -> pl.DataFrame:
        if self._order is not None:
            return self._loaded[self._order[offset : offset + count]]
        stop = self._offset + self._loaded.height
        more = self.rows.known_length() is None or stop < self.length
        if offset < self._offset or (more and offset + 2 * count > stop):
            self._fetch(offset)
        return (
            self._loaded.slice(offset - self._offset, count)
            if offset >= self._offset
            else self._loaded.clear()
        )

    def _measure(self, page: pl.DataFrame) -> dict[Column, list[str]]:
        cells = {}
        for place, column in enumerate(self._widths, 1):
            texts = column.texts(page) if page.width else []
            if column.name == "before":
                cells[column] = [text[-_LONGEST:] for text in texts]
            else:
                cells[column] = [text[:_LONGEST] for text in texts]
            is_free = column.is_wanted or place == len(self._widths)
            longest = max(map(cell_len, cells[column]), default=0)
            self._cell_widths[column] = max(self._cell_widths[column], longest)
            self._widths[column] = max(
                self._widths[column], longest if is_free else min(longest, _WIDEST)
            )
        return cells

    def _places(self) -> dict[Column, _Place]:
        """The columns in view. The first column is always one of them, and no number is cut."""
        state = (self.room, self._left, *self._widths.values(), *self._cell_widths.values())
        if self._placed[0] == state:
            return self._placed[1]
        room = self.room - 1  # the last cell shows that there are more columns
        widths = list(fitted_widths(self._widths, room, self._cell_widths).items())
        places: dict[Column, _Place] = {}
        start = 0
        for column, width in widths[:1] + widths[1 + self._left :]:
            if not places and len(widths) > 1:
                width = min(width, room // 2) if column.number_format is None else width
            elif width > room - start:
                is_extra = not column.is_wanted and widths[0][0].is_wanted and not self._left
                is_too_narrow = room - start < _NARROWEST
                if len(places) > 1 and (column.number_format or is_extra or is_too_narrow):
                    break
                width = max(room - start, 1)
            places[column] = _Place(start, width)
            start += width + GAP
        self._placed = state, places
        return places

    def _line(self, cells: dict[Column, str]) -> Text:
        line = Text(end="")
        for column, (_, width) in self._places().items():
            text = cut_cell(column, cells[column], width)
            padding = " " * (width - cell_len(text))
            start = len(line)
            is_hit = column.name == "text" and any(each.name == "before" for each in cells)
            line.append(padding + text if column.is_right_aligned else text + padding)
            line.stylize(Style(bold=is_hit or None, meta={"column": column.name}), start)
            line.append(" " * GAP)
        return line

    def header(self) -> Text:
        line = self._line({column: column.header for column in self._widths})
        if len(self._places()) + self._left < len(self._widths):
            line.truncate(self.room - 1, pad=True)
            line.append("›")
        return line

    def lines(self, offset: int, count: int) -> list[Text]:
        cells = self._measure(self._page(offset, count))
        return [
            self._line(dict(zip(cells, row, strict=True)))
            for row in zip(*cells.values(), strict=True)
        ]

    def cursor_line(self, line: Text) -> Text:
        marked = line.copy()
        if self.has_focus and self._cursor_column in self._places():
            span = line.spans[list(self._places()).index(self._cursor_column)]
            marked.stylize("reverse", span.start, span.end)
        return marked

    @property
    def _cursor_column(self) -> Column | None:
        return list(self._widths)[self._column] if self._widths else None

    @property
    def column(self) -> str:
        """The name of the column under the cursor. An interval has the name of its estimate."""
        return self._cursor_column.name if self._cursor_column else ""

    @property
    def current(self) -> dict[str, Any] | None:
        page = self._page(self.row, 1)
        return page.row(0, named=True) if page.height else None

    @property
    def position(self) -> str:
        """Where the cursor is, and the cell's value in full."""
        matching = f" matching '{self._filter}'" if self._filter else ""
        if not self.length:
            return printable(f"no rows{matching}")
        total = f"{self.length:,}"
        if self.rows.known_length() is None:
            total += "+"
        row, cells = self.current or {}, []
        for name in self._cursor_column.sources if self._cursor_column else ():
            value = row.get(name)
            shown = f"{value:.10g}" if isinstance(value, float) else value
            cells.append(f"{name}: {'' if value is None else shown}")
        return printable(f"row {self.row + 1:,} of {total}{matching} · {', '.join(cells)}")

    def action_column(self, step: int) -> None:
        self._column = max(min(self._column + step, len(self._widths) - 1), 0)
        self._left = min(self._left, max(self._column - 1, 0))
        while self._left < self._column - 1 and not self._cursor_is_in_view():
            self._left += 1
        self.redraw()
        self.post_message(self.Moved())

    def _cursor_is_in_view(self) -> bool:
        column = list(self._widths)[self._column]
        place = self._places().get(column)
        return place is not None and (column.is_wanted or place.width == self._widths[column])

    def on_click(self, event: events.Click) -> None:  # type: ignore[override]
        for column, (start, _) in self._places().items():
            if start <= event.x - MARGIN:
                self._column = list(self._widths).index(column)
        if event.y == 0:
            self.action_sort()

    def action_open(self) -> None:
        if values := self.current:
            self.post_message(
                self.Opened(
                    self.row if self._order is None else self._order[self.row], self.column, values
                )
            )

    def action_sort(self) -> None:
        """Numbers descend at first, and text ascends. Sorting again reverses the order."""
        if not self._widths:
            return
        if self._sorted_by == self.column:
            self._descending = not self._descending
        else:
            self._sorted_by = self.column
            self._descending = self._loaded.schema[self.column].is_numeric()
        self._arrange()

    def action_filter(self) -> None:
        def chosen(text: str | None) -> None:
            if text is not None and self._widths:
                self._filter = text
                self._arrange()

        self.app.push_screen(Prompt("Show only rows that contain", self._filter), chosen)

    def _arrange(self) -> None:
        if not isinstance(self.rows, FrameRows):
            self._filter = ""
            self.notify("This table is too large to sort or filter here. Do that in SQL.")
            return
        table = as_text_cells(self._loaded)
        order = pl.int_range(pl.len())
        if self._sorted_by is not None:
            order = pl.arg_sort_by(
                pl.selectors.by_name(self._sorted_by),
                descending=self._descending,
                nulls_last=True,
                maintain_order=True,
            )
        contains = (
            pl.all()
            .cast(pl.String)
            .str.to_lowercase()
            .str.contains(self._filter.lower(), literal=True)
        )
        wanted = pl.any_horizontal(contains).gather(order) if self._filter else pl.lit(True)
        self._order = table.select(order.filter(wanted)).to_series()
        self.redraw(len(self._order))
        self.move_to(0)
