"""Tables, notes and progress on the standard streams."""

import sys
import time
from typing import Any, TextIO

from workbench.core.result import Result
from workbench.core.rows import Rows
from workbench.output.tables import write_csv
from workbench.output.text import cell_text, printable
from workbench.query.concordance import Concordance

SHOWN_ROWS = 40


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_result(result: Result, table: str | None, *, is_saved: bool) -> None:
    """The finding, a table unless it `is_saved` to a file, and the notes.

    A terminal gets the table that a reader wants first. A pipe gets the main one, and no finding.
    """
    is_read = sys.stdout.isatty() and not is_saved
    if is_read:
        table = table or result.first_table
    if is_read or sys.stderr.isatty():
        print_finding(result, sys.stdout if is_read else sys.stderr)
    if not is_saved:
        print_table(result.rows(table))
    print_notes(result, table)


def print_finding(result: Result, stream: TextIO) -> None:
    if finding := result.finding:
        from rich.console import Console
        from rich.text import Text

        Console(file=stream).print(Text(printable(finding), "bold"), end="\n\n")


def print_table(rows: Rows, limit: int = SHOWN_ROWS) -> None:
    """On a terminal, print the first rows for reading. Into a pipe, write all rows as CSV."""
    if sys.stdout.isatty():
        print_for_reading(rows, limit)
    else:
        sys.stdout.flush()
        write_csv(rows, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def print_for_reading(rows: Rows, limit: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False, width=None if sys.stdout.isatty() else 140)
    page = rows.page(0, limit)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    if isinstance(rows, Concordance):
        from ..lines import concordance_lines

        for line in concordance_lines(rows, 0, limit, console.width):
            console.print(line, no_wrap=True, crop=True, end="\n")
    elif page.width:
        cells = {
            name: [cell_text(name, value) for value in page[name].to_list()]
            for name in page.columns
        }
        room = console.width
        shown: list[str] = []
        for name, texts in cells.items():
            room -= min(max(map(len, [name, *texts])), 30) + 2
            if room < 0 and shown:
                break
            shown.append(name)
            numeric = page.schema[name].is_numeric()
            table.add_column(
                Text(printable(name)), justify="right" if numeric else "left", no_wrap=numeric
            )
        for row in zip(*(cells[name] for name in shown), strict=True):
            table.add_row(*map(Text, row))
        console.print(table)
        if hidden := page.columns[len(shown) :]:
            note(f"No room for: {', '.join(hidden)}. Use -o FILE or a pipe to get all columns.")
    total = rows.known_length()
    if total != page.height:
        many = "more" if total is None else f"{total:,}"
        note(f"{page.height:,} of {many} rows. Use -o FILE or a pipe to get all of them.")


def print_notes(result: Result, shown: str | None) -> None:
    for text in result.notes_on(shown):
        note(text)
    others = [name for name in result.names if name != (shown or result.names[0])]
    if others and sys.stdout.isatty():
        note(f"Other tables (--table): {', '.join(others)}.")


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
