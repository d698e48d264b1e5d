"""Tables as people save them: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from workbench.core.errors import FileError
from workbench.core.rows import as_text_cells
from workbench.core.spreadsheet import unguarded

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_Rows = list[tuple[int, list[str]]]  # a line number, and that row's cells


@dataclass(frozen=True)
class Sheet:
    """Every cell as text, or null if it is empty. `lines` has each row's line in the file."""

    frame: pl.DataFrame
    lines: Sequence[int]


def plain_name(header: str) -> str:
    """`Birth Year ` as birth_year: the form in which headers are compared and stored."""
    return re.sub(r"\W+", "_", header.lower()).strip("_")


def read_text(path: Path, encoding: str = "utf-8") -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise FileError(path, None, f"this is not {encoding} text. Save it as UTF-8.") from None
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}.") from None


def read_sheet(path: Path, expected: Collection[str] = (), encoding: str = "utf-8") -> Sheet:
    """Read CSV, TSV, a workbook's first sheet, Parquet or JSON. Headers keep their spelling.

    The header is the first row that has one of the `expected` names (see `plain_name`), or
    failing that the first that is about as wide as the table.
    """
    suffix = path.suffix.lower()
    if not path.is_file():
        raise FileError(path, None, "there is no such file.")
    if suffix in (".parquet", ".json", ".jsonl"):
        frame = _typed_table(path, suffix)
        return Sheet(frame, range(1, frame.height + 1))
    rows = _workbook_rows(path) if suffix in WORKBOOKS else _text_rows(path, encoding)
    if not rows:
        raise FileError(path, None, "it is empty.")
    return _below_header(path, rows, expected)


def _typed_table(path: Path, suffix: str) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            if suffix == ".parquet":
                frame = pl.read_parquet(file)
            else:
                reader = pl.read_json if suffix == ".json" else pl.read_ndjson
                frame = reader(file, infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise FileError(path, None, f"it cannot be read as {suffix[1:]} ({error}).") from None
    return as_text_cells(frame).cast(pl.String)


def _workbook_rows(path: Path) -> _Rows:
    import fastexcel

    try:
        sheet = fastexcel.read_excel(path).load_sheet(
            0, header_row=None, skip_rows=0, dtypes="string"
        )
    except fastexcel.FastExcelError as error:
        raise FileError(path, None, f"it is no workbook ({str(error).splitlines()[0]}).") from None
    rows = enumerate(sheet.to_polars().fill_null("").rows(), 1)
    return [(line, list(row)) for line, row in rows if "".join(row).strip()]


def _split(text: str, separator: str, limit: int | None = None) -> _Rows:
    """Raises csv.Error with the line as its argument."""
    csv.field_size_limit(2**31 - 1)
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append((line, row))
            line = reader.line_num + 1
            if len(rows) == limit:
                break
    except csv.Error:
        if limit is None:
            raise csv.Error(line) from None
    return rows


def _text_rows(path: Path, encoding: str) -> _Rows:
    text = read_text(path, encoding)

    def fit(separator: str) -> tuple[int, int]:
        """How many rows have the commonest width, if that is more than one cell."""
        widths = Counter(len(row) for _, row in _split(text, separator, _SAMPLE_ROWS))
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        return (count if width > 1 else 0, -_SEPARATORS.index(separator))

    separator = max(_SEPARATORS, key=fit)
    try:
        rows = _split(text, separator)
    except csv.Error as error:
        if separator != "\t":
            raise FileError(path, error.args[0], "a quote is misplaced or never closed.") from None
        # In most TSV files, a quote is a character like any other.
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        rows = [(number, line.split("\t")) for number, line in lines if line.strip()]
    return [(line, [unguarded(cell) for cell in row]) for line, row in rows]


def _below_header(path: Path, rows: _Rows, expected: Collection[str]) -> Sheet:
    top = [[cell.strip() for cell in row if cell.strip()] for _, row in rows[:_SAMPLE_ROWS]]
    width = max(map(len, top))
    named = [
        sum(plain_name(cell) in expected for cell in row) * (len(row) >= min(width, 2))
        for row in top[:20]
    ]
    wide = next(
        n for n, row in enumerate(top) if len(row) > max(width / 2, width - 2) or len(row) == width
    )
    start = named.index(max(named)) if any(named) else wide
    line, header = rows[start][0], [cell.strip() for cell in rows[start][1]]
    body = [(number, row) for number, row in rows[start + 1 :] if row != rows[start][1]]
    for number, row in body:
        if "".join(row[len(header) :]).strip():
            reason = f"{len(row)} cells, but the header on line {line} has {len(header)}."
            raise FileError(path, number, f"{reason} Put quotes around a cell with a separator.")
    columns: dict[str, list[str | None]] = {}
    for number, name in enumerate(header):
        cells = [row[number].strip() or None if number < len(row) else None for _, row in body]
        if name and plain_name(name) in map(plain_name, columns):
            raise FileError(path, line, f"two columns are called '{name}'. Rename one.")
        if name or any(cells):
            columns[name or f"column_{number + 1}"] = cells
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return Sheet(frame, [number for number, _ in body])
