"""A result's table, short enough for a page of a report."""

import numpy as np
import polars as pl

from workbench.core.result import Result
from workbench.core.rows import FrameRows, Rows
from workbench.core.wording import counted
from workbench.output.document import Table
from workbench.output.reading import ReadingTable
from workbench.output.turned import TurnedTable, is_wider_than

_LINE = ["before", "text", "after"]
_BESIDE_LINES = ["variant", "label", "cluster", "similarity"]  # shown where a concordance has them
_RANKED = ("word", "feature", "lemma")
_PARTS = ("group", "period", "stage", "relation")
_CONTEXT = 32  # characters on each side of a hit, so that a line fits on a page
_WHOLE_SERIES = 3  # a series over time is shown whole if it has up to this many times the rows
_MOST_COLUMNS = 9
_PAGE_WIDTH = 90  # characters of a table
_TURNED_COLUMNS = 6  # of rankings that are too many to stand side by side


def short_table(result: Result, name: str, rows: int, *, spread: bool) -> Table:
    """The first rows and the columns that a reader wants first.

    With `spread`, lines are taken from all parts of a concordance, since its first lines would
    all come from one text.
    """
    table = result.rows(name)
    total, page = len(table), table.page(0, rows)
    title = name.replace("_", " ").capitalize()
    if set(_LINE) <= set(page.columns):
        return _concordance(title, table, page, result.first_columns(name), spread=spread)
    rankings = result.find().rankings.get(name)
    if rankings and is_wider_than(table.frame(), _PAGE_WIDTH):
        turned = TurnedTable.of(table.frame(), rankings).frame
        extent = f" ({rows:,} of {turned.height:,} rows)" if turned.height > rows else ""
        reading = ReadingTable.of(turned[:rows, :_TURNED_COLUMNS])
        title = f"The first ranks of each {rankings['heading']}{extent}"
        return Table(title, reading.headers, reading.cells, reading.right_aligned)
    extent = ""
    if "period" in page and total <= _WHOLE_SERIES * rows:
        page = table.page(0, total)
    elif page.height < total and (part := _ranked_within(table, rows)):
        each = rows // table.frame()[part].n_unique()
        page = table.frame().filter(pl.int_range(pl.len()).over(part) < each)
        extent = f": the first {each} of each {part}, of {counted(total, 'row')} in all"
    elif page.height < total:
        extent = f": the first {page.height:,} of {counted(total, 'row')}"
    reading = ReadingTable.of(page, result.first_columns(name))
    if len(reading.columns) > _MOST_COLUMNS:
        extent += f" ({_MOST_COLUMNS} of {len(reading.columns)} columns)"
    return Table(
        f"{title}{extent}",
        [header.replace("_", " ") for header in reading.headers[:_MOST_COLUMNS]],
        [row[:_MOST_COLUMNS] for row in reading.cells],
        reading.right_aligned[:_MOST_COLUMNS],
    )


def _ranked_within(table: Rows, rows: int) -> str | None:
    """The column by which a table holds several ranked lists of words, one after another."""
    if not isinstance(table, FrameRows) or not set(_RANKED) & set(table.frame().columns):
        return None
    frame = table.frame()
    for part in [name for name in _PARTS if name in frame]:
        runs = frame[part].rle_id().n_unique()
        if 1 < runs == frame[part].n_unique() <= rows // 2:
            return part
    return None


def _concordance(
    title: str, table: Rows, page: pl.DataFrame, wanted: list[str], *, spread: bool
) -> Table:
    total = len(table)
    extent = counted(total, "row" if isinstance(table, FrameRows) else "line")
    if page.height < total and spread:
        places = np.linspace(0, total - 1, page.height).round().astype(int).tolist()
        page = pl.concat([table.page(place, 1) for place in places], how="vertical_relaxed")
        extent = f"{page.height:,} of {extent}, evenly spaced"
    elif page.height < total:
        extent = f"the first {page.height:,} of {extent}"
    beside = [name for name in ("year", *_BESIDE_LINES, *wanted) if name not in _LINE]
    reading = ReadingTable.of(page, list(dict.fromkeys([*beside, *_LINE])))
    names = [column.name for column in reading.columns]
    for row in reading.cells:
        for side, shortened in (("before", _end), ("after", _start)):
            if side in names:
                row[names.index(side)] = shortened(row[names.index(side)])
    return Table(
        f"{title}: {extent}",
        ["hit" if header == "text" else header.replace("_", " ") for header in reading.headers],
        reading.cells,
        reading.right_aligned,
        hit_column=names.index("text") if "text" in names else None,
    )


def _start(text: str) -> str:
    """The first words of a context."""
    if len(text) <= _CONTEXT:
        return text
    return text[: _CONTEXT + 1].rsplit(" ", 1)[0] + " …"


def _end(text: str) -> str:
    """The last words of a context."""
    if len(text) <= _CONTEXT:
        return text
    return "… " + text[-_CONTEXT - 1 :].split(" ", 1)[-1]
