"""Reading the rows of CSV and TSV files, and finding the header among them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from workbench.core.errors import FileError
from workbench.formats.names import plain_name

Row = tuple[int, list[str]]  # a line number, and that row's cells
SAMPLE_ROWS = 200
MAX_CELL_LENGTH = 1 << 26
_SEPARATORS = "\t;,|"
_LONGEST_QUOTED_TSV_CELL = 200_000  # lines


class _Fit(NamedTuple):
    """How well a separator fits a file. A greater tuple is a better fit."""

    rows: int  # that have the commonest width
    width: int
    preference: int


def _quoted_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """For a misplaced quote, this raises csv.Error with the line's number as its argument."""
    csv.field_size_limit(MAX_CELL_LENGTH)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(line) from None


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return _tab_rows(lines) if separator == "\t" else _quoted_rows(lines, separator)


def separator_of(opening: str) -> str:
    """The separator with which the most rows have the same number of cells."""
    if declared := re.match(r'"?sep=(.)"?\s*\n', opening):  # as Excel writes it
        return declared[1]
    lines = opening.splitlines(keepends=True)

    def fit(separator: str) -> _Fit:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for _, row in islice(_rows(lines, separator), SAMPLE_ROWS):
                widths[len(row)] += any(row)
        # A separator that leaves most rows whole is only a character in a few cells.
        whole = widths.pop(1, 0)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        preference = -_SEPARATORS.index(separator)
        if whole > 3 * count + 3:
            return _Fit(0, 0, preference)
        # Commas are common inside cells, so many of them prove nothing.
        return _Fit(count, 0 if separator == "," else width, preference)

    best = max(_SEPARATORS, key=fit)
    return best if fit(best).rows else "\t"


def _tab_rows(lines: Iterable[str]) -> Iterator[Row]:
    """Spreadsheets put quotes around cells in TSV, but for other programs a quote is just text.

    Quotes are read as a spreadsheet's until that gives a broken row. From there on they are text.
    """
    numbered = enumerate(lines, 1)
    width = 0
    for number, line in numbered:
        row = line.rstrip("\r\n").split("\t")
        if '"' in line and any(cell.startswith('"') for cell in row):
            taken = [(number, line)]

            def taking(taken: list[tuple[int, str]] = taken) -> Iterator[str]:
                yield taken[0][1]
                for later in islice(numbered, _LONGEST_QUOTED_TSV_CELL):
                    taken.append(later)
                    yield later[1]

            quoted: list[str] = []
            with suppress(csv.Error):
                quoted = next(_quoted_rows(taking(), "\t"))[1]
            rows_swallowed = len(row) == width and any("\t" in cell for cell in quoted)
            if not quoted or rows_swallowed or len(quoted) < len(row) == width:
                rest = chain(taken, numbered)
                yield from ((at, text.rstrip("\r\n").split("\t")) for at, text in rest)
                return
            row = quoted
        width = max(width, len(row))
        yield number, row


def delimited_rows(file: object, lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty. Each of `lines` has its line ending."""
    try:
        yield from (row for row in _rows(lines, separator) if any(map(str.strip, row[1])))
    except csv.Error as error:
        raise FileError(file, error.args[0], "a quote is misplaced or never closed.") from None


def header_row(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The index of the header: the first row with the most `expected` names.

    If no row has any, it is the first row that is about as wide as the table.
    """
    top = [[cell for cell in row if cell.strip()] for _, row in rows[:SAMPLE_ROWS]]
    width = max(map(len, top))

    def expected_names(row: list[str]) -> int:
        if len(row) < min(width, 2):
            return 0  # a title
        return sum(plain_name(cell[:100]) in expected for cell in row)

    named = [expected_names(row) for row in top[:20]]
    wide = next(
        n for n, row in enumerate(top) if len(row) > max(width / 2, width - 2) or len(row) == width
    )
    # Below a wide row with such a name, the same words are data: a token may be "word".
    candidates = named[: wide + 1] if named[wide : wide + 1] > [0] else named
    return candidates.index(max(candidates)) if any(candidates) else wide


def header_names(file: object, header: Row) -> list[str]:
    """The columns' names. If the third column has none, it is called column_3."""
    line, cells = header
    names = [cell.strip() or f"column_{number}" for number, cell in enumerate(cells, 1)]
    counts = Counter(plain_name(name) or name for name in names)
    for name in names:
        if counts[plain_name(name) or name] > 1:
            advice = "Rename one. If the table has no header, add a row that names its columns."
            raise FileError(file, line, f"two columns are called '{name}'. {advice}")
    return names


def below_header(file: object, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, each as wide as the header. Repeated headers, from joined files, are skipped."""
    line, names = header
    for number, row in rows:
        if len(row) != len(names):
            if "".join(row[len(names) :]).strip():
                reason = f"{len(row)} cells, but the header on line {line} has {len(names)}."
                raise FileError(
                    file,
                    number,
                    f"{reason} Put quotes around any cell that contains the separator.",
                )
            row = (row + [""] * len(names))[: len(names)]
        if row != names or len(names) == 1:
            yield number, row
