"""Tables, notes and progress on the standard streams."""

import sys
import time
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.output.reading import GAP, Column, fitted_widths, reading_table
from workbench.output.tables import write_csv
from workbench.output.text import printable
from workbench.query.concordance import Concordance

if TYPE_CHECKING:
    from rich.console import Console

SHOWN_ROWS = 40
_WIDEST_TEXT = 30  # in a table that names no columns to show first
_FEWEST_ROWS = 8
_FRAME = 6  # lines: the command, a blank one, the header, its rule, the extent and the prompt


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_result(result: Result, table: str | None, *, is_saved: bool) -> None:
    """The finding, a table unless it `is_saved` to a file, and the notes.

    A terminal gets the table that a reader wants first. A pipe gets the main one, and no finding.
    """
    if sys.stdout.isatty() and not is_saved:
        print_step(result, SHOWN_ROWS, table)
        return
    if not is_saved:
        sys.stdout.flush()
        write_csv(result.rows(table), sys.stdout.buffer)
        sys.stdout.buffer.flush()
    notes = result.notes_on(table)
    if sys.stderr.isatty() and result.finding:
        notes = [result.finding, *result.notes_after_finding(table)]
    for text in notes:
        note(text)


def print_step(result: Result, limit: int, table: str | None = None) -> None:
    """For reading: the finding, the first rows and columns of a table, and the notes."""
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, width=None if sys.stdout.isatty() else 140)
    table = table or result.first_table
    rows, finding = result.rows(table), Text(printable(result.finding), "bold")
    notes = result.notes_after_finding(table)
    if others := [name for name in result.names if name != table]:
        notes.append(f"This is the table {table}. Other tables (--table): {', '.join(others)}.")
    # The lines that are left for rows, if the finding is to stay in view.
    room = limit
    if finding:
        console.print(finding, end="\n\n")
        if console.is_terminal:
            texts = [finding.plain, *notes]
            room = console.height - sum(len(wrap(text, console.width)) for text in texts) - _FRAME
    total = rows.known_length()
    missing: list[str] = []  # what is not shown
    if isinstance(rows, Concordance):
        shown = _print_concordance(console, rows, limit)
    else:
        if result.first_columns(table) and (total is None or total > limit):  # it is cut anyway
            limit = min(limit, max(room, _FEWEST_ROWS))
        shown, missing = _print_table(console, result, table, limit)
    if total != shown:
        missing.insert(0, f"{shown:,} of {'more' if total is None else f'{total:,}'} rows.")
    if missing:
        note(f"{' '.join(missing)} Use -o FILE or a pipe to get all of them.")
    for text in notes:
        note(text)
    if shown > room:
        console.print(Text("\n") + finding)


def _print_concordance(console: "Console", rows: Concordance, limit: int) -> int:
    from ..lines import concordance_header, concordance_lines

    lines = concordance_lines(rows, 0, limit, console.width)
    header = [concordance_header(rows.hits, console.width)] if lines else []
    for line in [*header, *lines]:
        style = "bold" if line is header[0] else None
        console.print(line, style=style, no_wrap=True, crop=True, end="\n")
    return len(lines)


def _print_table(
    console: "Console", result: Result, name: str, limit: int
) -> tuple[int, list[str]]:
    """Returns the number of rows shown, and a note on the columns that were not."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table
    from rich.text import Text

    from ..results.cells import cut_cell

    reading = reading_table(result, name, limit)
    if not reading.columns:
        return 0, []
    texts = {
        column: [row[place] for row in reading.cells]
        for place, column in enumerate(reading.columns)
    }
    widths = {column: max(map(cell_len, [column.header, *own])) for column, own in texts.items()}
    is_chosen = reading.columns[0].is_wanted
    if is_chosen:
        narrowed = fitted_widths(widths, console.width)
        has_long_text = any(width > _WIDEST_TEXT for width in widths.values())
        widths = narrowed if has_long_text else widths
    else:
        widths = {
            column: width if column.number_format else min(width, _WIDEST_TEXT)
            for column, width in widths.items()
        }
    bands = _bands(widths, console.width)
    for band in bands if is_chosen else bands[:1]:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in band:
            table.add_column(
                Text(
                    cut_cell(column, column.header, widths[column]) if is_chosen else column.header
                ),
                justify="right" if column.is_right_aligned else "left",
                no_wrap=is_chosen or column.is_right_aligned,
            )
            if is_chosen:  # otherwise long text is wrapped
                texts[column] = [cut_cell(column, text, widths[column]) for text in texts[column]]
        for row in zip(*(texts[column] for column in band), strict=True):
            table.add_row(*map(Text, row))
        if band is not bands[0]:
            console.line()
        console.print(table)
    if is_chosen:
        notes = [f"{counted(len(reading.others), 'more column')}."]
        return len(reading.cells), notes if reading.others else []
    hidden = [source for band in bands[1:] for column in band for source in column.sources]
    notes = [f"No room for: {', '.join(hidden)}."]
    return len(reading.cells), notes if hidden else []


def _bands(widths: dict[Column, int], room: int) -> list[list[Column]]:
    """The columns in runs that each fit into the room."""
    bands: list[list[Column]] = [[]]
    used = -GAP
    for column, width in widths.items():
        if bands[-1] and used + GAP + width > room:
            bands.append([])
            used = -GAP
        bands[-1].append(column)
        used += GAP + width
    return bands


class Progress:
    """Shows progress in one line on standard error, unless the work ends very soon."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._label = ""
        self._began = self._printed = time.monotonic()
        self._first = 0.0  # the amount that was done when this label began
        self._line_is_shown = False

    def __call__(self, label: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        if label != self._label:
            self._label, self._began, self._first = label, now, done
        if now - self._printed < (0.25 if self._is_terminal else 2):
            return
        self._printed = now
        text = f"{printable(label)}: {done:,.0f}"
        if total and done > self._first:
            left = (now - self._began) * (total - done) / (done - self._first)
            estimate = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
            text = f"{printable(label)}: {done / total:.0%}, about {estimate} left"
        if self._is_terminal:  # overwrite the line
            print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)
            self._line_is_shown = True
        else:
            print(text, file=sys.stderr, flush=True)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: Any) -> None:
        if self._line_is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
