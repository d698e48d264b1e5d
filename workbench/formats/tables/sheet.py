"""Tables as people save them: any usual separator, a title above the header, empty rows."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from workbench.core.errors import FileError
from workbench.core.rows import as_text_cells
from workbench.core.spreadsheet import unguarded
from workbench.formats.tables.delimited import (
    Row,
    below_header,
    delimited_rows,
    header_names,
    header_row,
    separator_of,
)

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
_OPENING = 1 << 18
_TYPED_TOTAL = re.compile("(?i)total")
_TYPED_ROW = re.compile(
    r"(\d{3,4}s?(?: ?[-–] ?\d{2,4}s?)?|(?i:total))(?: *[:=] *| +)(\d[\d.,'’ ]*+[A-Za-z. ]*+)"
)


@dataclass(frozen=True)
class Sheet:
    """Every cell as text, or null if it is empty. `lines` has each row's line in the file."""

    frame: pl.DataFrame
    lines: Sequence[int]


def read_text(path: Path, encoding: str = "utf-8") -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise FileError(path, None, f"this is not {encoding} text. Save it as UTF-8.") from None
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}.") from None


def read_sheet(path: Path, expected: Collection[str] = (), encoding: str = "utf-8") -> Sheet:
    """Read CSV, TSV, a workbook's first sheet, Parquet or JSON. Headers keep their spelling.

    The header is the first row that has one of the `expected` names (see `plain_name`). If there
    is none, it is the first row that is about as wide as the table.
    """
    suffix = path.suffix.lower()
    if not path.is_file():
        raise FileError(path, None, "there is no such file.")
    if suffix in (*PARQUET, ".json", *JSON_LINES):
        frame = _typed_table(path, suffix)
        return Sheet(frame, range(1, frame.height + 1))
    rows = (
        workbook_rows(path, path)
        if suffix in WORKBOOKS
        else _text_rows(path, read_text(path, encoding), expected)
    )
    if not rows:
        raise FileError(path, None, "it is empty.")
    return sheet_of(path, rows, expected)


def _typed_table(path: Path, suffix: str) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            if suffix in PARQUET:
                frame = pl.read_parquet(file)
            else:
                reader = pl.read_json if suffix == ".json" else pl.read_ndjson
                frame = reader(file, infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise FileError(path, None, f"it cannot be read as {suffix[1:]} ({reason}).") from None
    return as_text_cells(frame).cast(pl.String)


def worksheets(file: object, content: Path | bytes) -> Iterator[tuple[str, list[Row]]]:
    """The name and the non-empty rows of each worksheet that has any."""
    import fastexcel

    try:
        workbook = fastexcel.read_excel(content)
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            cells = sheet.to_polars().cast(pl.String).fill_null("")
            # A cell that holds a day comes with a time of midnight.
            cells = cells.select(pl.all().str.replace(r"^([0-9-]{10}) 00:00:00$", "$1"))
            numbered = enumerate(cells.rows(), 1)
            if rows := [(line, list(row)) for line, row in numbered if "".join(row).strip()]:
                yield name, rows
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise FileError(file, None, f"it cannot be read as a workbook ({reason}).") from None


def workbook_rows(file: object, content: Path | bytes) -> list[Row]:
    """The non-empty rows of the first worksheet that has any."""
    return next((rows for _, rows in worksheets(file, content)), [])


def _typed_rows(text: str) -> list[Row]:
    """The rows of a list such as `1850s 1,200,000`, in which no separator marks the columns."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line]
    found = [(number, _TYPED_ROW.fullmatch(line)) for number, line in lines]
    first = next((place for place, (_, match) in enumerate(found[:4]) if match), len(found))
    rows = [(number, list(match.groups())) for number, match in found[first:] if match]
    if not rows or len(rows) < len(found) - first or _TYPED_TOTAL.match(rows[0][1][0]):
        return []
    header = lines[first - 1][1].split(maxsplit=1) if first else []
    return [(0, header if len(header) == 2 else ["year", "size"]), *rows]


def pasted_sheet(text: str, expected: Collection[str]) -> Sheet:
    """A table that was typed or pasted, and is in no file."""
    label = "The pasted table"
    if not (rows := _text_rows(label, text, expected)):
        raise FileError(label, None, "it is empty.")
    return sheet_of(label, rows, expected)


def _text_rows(path: object, text: str, expected: Collection[str]) -> list[Row]:
    # Only sizes are typed as a list. In another table, `1590:3,1` is a hit and its code.
    if "size" in expected and (typed := _typed_rows(text[:_OPENING]) and _typed_rows(text)):
        return typed
    rows = delimited_rows(path, io.StringIO(text, newline=""), separator_of(text[:_OPENING]))
    return [(line, [unguarded(cell) for cell in row]) for line, row in rows]


def sheet_of(path: object, rows: list[Row], expected: Collection[str]) -> Sheet:
    """The table that starts at the header among these rows. `path` is for messages."""
    start = header_row(rows, expected)
    body = list(below_header(path, rows[start], rows[start + 1 :]))
    columns: dict[str, list[str | None]] = {}
    for number, name in enumerate(header_names(path, rows[start])):
        cells = [row[number].strip() or None for _, row in body]
        if rows[start][1][number].strip() or any(cells):
            columns[name] = cells
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return Sheet(frame, [number for number, _ in body])
