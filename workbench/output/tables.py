"""Writing a table to a file or a stream, a batch at a time."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import polars.selectors as cs

from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows, Rows, as_text_cells
from workbench.core.spreadsheet import guarded
from workbench.core.task import checkpoint
from workbench.output.target import writing

_SHEET_ROWS = 1_048_575
_CELL_LENGTH = 32_767
_COLUMN_WIDTH = 50
_RICH_TEXT = "<r>"
_WORKBOOK_DATE = datetime(2000, 1, 1, tzinfo=UTC)  # so that the same table gives the same file


def write_csv(rows: Rows, file: BinaryIO, separator: str = ",", *, guard: bool = False) -> None:
    """Write every row at full precision. `guard` protects text that looks like a formula."""
    for number, batch in enumerate(rows.batches()):
        checkpoint()
        batch = as_text_cells(batch)
        if guard:
            texts = cs.string(include_categorical=True) | cs.enum()
            names = (
                pl.DataFrame({"name": batch.columns}).select(guarded(pl.col("name"))).to_series()
            )
            batch = batch.with_columns(guarded(texts.cast(pl.String)))
            batch.columns = names.to_list()
        file.write(batch.write_csv(include_header=not number, separator=separator).encode())


def _write_separated(separator: str) -> Callable[[Rows, BinaryIO], None]:
    return lambda rows, file: write_csv(rows, file, separator, guard=True)


def _write_json(rows: Rows, file: BinaryIO) -> None:
    opening = b"["
    for batch in filter(len, rows.batches()):
        file.write(opening + batch.write_json()[1:-1].encode())
        opening = b","
    is_empty = opening == b"["
    file.write(b"[]\n" if is_empty else b"]\n")


def _write_parquet(rows: Rows, file: BinaryIO) -> None:
    if isinstance(rows, FrameRows):  # on all cores
        rows.frame().with_columns(cs.enum().cast(pl.String)).write_parquet(file)
        return
    import pyarrow.parquet as pq

    batches = (batch.with_columns(cs.enum().cast(pl.String)).to_arrow() for batch in rows.batches())
    first = next(batches)
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in batches:
            writer.write_table(table.cast(first.schema))


def _write_workbook(rows: Rows, file: BinaryIO) -> None:
    import xlsxwriter

    if not rows.page(_SHEET_ROWS, 1).is_empty():
        raise WorkbenchError(
            f"A worksheet holds at most {_SHEET_ROWS:,} rows. Write a .csv or .parquet file, or "
            "use --sample."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": _WORKBOOK_DATE})
        sheet = book.add_worksheet()
        line = 0
        for batch in rows.batches():
            checkpoint()
            batch = as_text_cells(batch).with_columns(
                (~cs.numeric() & ~cs.boolean()).cast(pl.String), cs.decimal().cast(pl.Float64)
            )
            for column in batch:
                if _longest_cell(column) > _CELL_LENGTH:
                    raise WorkbenchError(
                        f"A cell of '{column.name}' is too long for a worksheet. Write a .csv file."
                    )
            if line == 0:
                _write_header(book, sheet, batch)
            writers = [_cell_writer(sheet, column) for column in batch]
            for row in batch.iter_rows():
                line += 1
                for number, cell in enumerate(row):
                    if cell is not None:
                        writers[number](line, number, cell)


def _longest_cell(column: pl.Series) -> int:
    length = column.cast(pl.String).str.len_chars().max()
    return length if isinstance(length, int) else 0


def _write_header(book: Any, sheet: Any, batch: pl.DataFrame) -> None:
    bold, right = book.add_format({"bold": True}), book.add_format({"align": "right"})
    sheet.freeze_panes(1, 0)
    for number, column in enumerate(batch):
        width = min(max(_longest_cell(column), len(column.name)) + 1, _COLUMN_WIDTH)
        sheet.set_column(number, number, width, right if column.name == "before" else None)
        _write_text(sheet, 0, number, column.name, bold)


def _cell_writer(sheet: Any, column: pl.Series) -> Any:
    """Never XlsxWriter's general `write`, which would turn text into formulas and links."""
    if column.dtype == pl.Boolean:
        return sheet.write_boolean
    if column.dtype != pl.String:
        return sheet.write_number
    if column.str.starts_with(_RICH_TEXT).any():
        return partial(_write_text, sheet)
    return sheet.write_string


def _write_text(sheet: Any, line: int, number: int, text: str, *style: Any) -> None:
    if text.startswith(_RICH_TEXT):
        # XlsxWriter would copy such a text into the file as XML. In three parts, it is escaped.
        sheet.write_rich_string(line, number, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(line, number, text, *style)


def _write_trees(rows: Rows, file: BinaryIO) -> None:
    for text in rows.trees():
        checkpoint()
        file.write(text.encode())


TABLE_WRITERS: dict[str, Callable[[Rows, BinaryIO], None]] = {
    ".csv": _write_separated(","),
    ".tsv": _write_separated("\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".json": _write_json,
    ".psd": _write_trees,
}


def save_table(rows: Rows, path: Path) -> None:
    """The file name's ending gives the format. A failure leaves an existing file as it was."""
    with writing(path, TABLE_WRITERS) as file:
        TABLE_WRITERS[path.suffix.lower()](rows, file)
