"""Writing a table to a file or a stream, a batch at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from workbench.core.errors import WorkbenchError
from workbench.core.rows import FrameRows, Rows, as_text_cells
from workbench.core.spreadsheet import guarded
from workbench.core.task import checkpoint
from workbench.output.target import writing

_SHEET_ROWS = 1_048_575
_CELL_LENGTH = 32_767


def write_csv(rows: Rows, file: BinaryIO, separator: str = ",", *, guard: bool = False) -> None:
    """Every row, at full precision. Without `guard`, text is written as it is."""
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
    file.write(b"[]\n" if opening == b"[" else b"]\n")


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
            f"A sheet holds {_SHEET_ROWS:,} rows. Write .csv or .parquet, or --sample."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, bold, line = book.add_worksheet(), book.add_format({"bold": True}), 0
        sheet.freeze_panes(1, 0)
        for batch in rows.batches():
            checkpoint()
            batch = as_text_cells(batch).with_columns(
                (~cs.numeric() & ~cs.boolean()).cast(pl.String), cs.decimal().cast(pl.Float64)
            )
            for number, column in enumerate(batch):
                longest = column.cast(pl.String).str.len_chars().max() or 0
                if isinstance(longest, int) and longest > _CELL_LENGTH:
                    raise WorkbenchError(
                        f"A cell of '{column.name}' is too long for a sheet. Write .csv."
                    )
                if not line and isinstance(longest, int):
                    right = book.add_format({"align": "right"}) if column.name == "before" else None
                    sheet.set_column(
                        number, number, min(max(longest, len(column.name)) + 1, 50), right
                    )
                    sheet.write_string(0, number, column.name, bold)
            # Never the general `write`, which would turn text into formulas and links.
            by_kind = {pl.String(): sheet.write_string, pl.Boolean(): sheet.write_boolean}
            writers = [by_kind.get(kind, sheet.write_number) for kind in batch.dtypes]
            for row in batch.iter_rows():
                line += 1
                for number, cell in enumerate(row):
                    if cell is not None:
                        writers[number](line, number, cell)


TABLE_WRITERS: dict[str, Callable[[Rows, BinaryIO], None]] = {
    ".csv": _write_separated(","),
    ".tsv": _write_separated("\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".json": _write_json,
}


def save_table(rows: Rows, path: Path) -> None:
    """The format follows from the ending. A failure leaves an existing file as it was."""
    with writing(path, TABLE_WRITERS) as file:
        TABLE_WRITERS[path.suffix.lower()](rows, file)
