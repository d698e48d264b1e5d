"""A table as it is read: the wanted columns first, one number format in each, intervals whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from workbench.core.result import Result
from workbench.output.text import cell_text, printable

GAP = 2  # between columns, in a terminal's cells
_EXAMINED_ROWS = 20_000  # so that a table of any length opens at once
_SAMPLED_ROWS = 200  # the number of decimals suits the first rows, which are the ones in view
_POSITIONS = ("cpos", "cpos_end", "head", "sentence")  # labels, with no thousands separator
_P_VALUES = ("p_value", "q_value")
_LAST_YEAR = 2_999  # a column of smaller numbers may hold years, and so gets no separator
# These never hold years. Neither does a name that ends with one of them.
_AMOUNTS = (
    *("hits", "observed", "expected", "count", "frequency", "per_million", "size", "tokens"),
    *("types", "hapaxes", "lines", "documents", "sentences", "tested", "keyness", "g2"),
    *("active", "passive", "transitive", "ignored"),
)
_LARGEST_RATIO = 1e5  # a ratio can be of any size, and its digits would fill the screen
_MOST_DECIMALS = 5
_NARROWEST_TEXT = 16  # a word or a name is not cut for the sake of later columns
_NARROWEST_CUT = 10  # unless the wanted ones need the room. The same holds for a header


@dataclass(frozen=True)
class NumberFormat:
    specification: str  # as `format` takes it
    smallest: str = "0"  # a value that would be rounded to 0 is written as less than this
    is_p_value: bool = False  # which is never 0, and is not rounded up to `smallest`
    largest: float = 1e15  # from here on, a value is written with an exponent

    @classmethod
    def of(cls, name: str, values: pl.Series, ends: Sequence[pl.Series] = ()) -> Self:
        """One format for a column, and for the `ends` of its interval."""
        if name.endswith(_P_VALUES) and values.dtype.is_float():
            return cls(".3f", "0.001", is_p_value=True)
        numbers = [each.cast(pl.Float64) for each in (values, *ends)]
        is_large = name.endswith(_AMOUNTS) or (
            name not in _POSITIONS
            and any(
                (each.is_finite() & ~each.is_between(-9_999, _LAST_YEAR)).any() for each in numbers
            )
        )
        separator = "," if is_large else ""
        if values.dtype.is_integer() and all(each.dtype.is_integer() for each in ends):
            return cls(f"{separator}d")
        sizes = [each.abs() for each in numbers]
        sizes = [each.filter(each.is_finite() & (each > 0)) for each in sizes]
        first = (sizes[0] if len(sizes[0]) else pl.concat(sizes)).head(_SAMPLED_ROWS).sort()
        if not len(first) or values.dtype.is_integer():
            return cls(f"z{separator}.0f")
        typical, small = first[len(first) // 2], first[len(first) // 10]
        if first[-1] < 1e-3 or typical >= 1e15:
            return cls(".1e")
        decimals = max(2 - _magnitude(typical), -_magnitude(small), 0)
        if 0.01 <= small < 0.1:  # such as shares, for which a fourth decimal is noise
            decimals = min(decimals, 3)
        if decimals and not ends and (first == first.round()).all() and typical > 1:
            decimals = 0
        decimals = min(decimals, _MOST_DECIMALS)
        is_signed = any((each < 0).any() for each in (values, *ends))
        smallest = "0" if is_signed else f"{10**-decimals:.{decimals}f}"
        number_format = cls(f"z{separator}.{decimals}f", smallest)
        is_ratio = name in ("ratio", "odds_ratio")
        return replace(number_format, largest=_LARGEST_RATIO) if is_ratio else number_format

    def text(self, value: Any) -> str:
        if value is None:
            return ""
        smallest = float(self.smallest)
        if 0 < value <= smallest / 2 or (self.is_p_value and 0 <= value < smallest):
            return f"<{self.smallest}"
        if isinstance(value, float) and abs(value) >= self.largest:
            return f"{value:.1e}"
        return format(value, self.specification)


def _magnitude(size: float) -> int:
    return math.floor(math.log10(size))


@dataclass(frozen=True)
class Column:
    """One column of a table, or the two that hold the ends of an interval."""

    name: str  # for an interval, the name of its estimate
    header: str
    sources: tuple[str, ...]
    number_format: NumberFormat | None = None
    is_wanted: bool = False  # it is one of those that a reader wants first

    @property
    def is_right_aligned(self) -> bool:
        return self.number_format is not None or self.name == "before"

    def texts(self, page: pl.DataFrame) -> list[str]:
        values = [page[source].to_list() for source in self.sources]
        if self.number_format is None:
            return [cell_text(self.name, value) for value in values[0]]
        written = [list(map(self.number_format.text, each)) for each in values]
        return [
            " to ".join(end or "?" for end in ends) if any(ends) else ""
            for ends in zip(*written, strict=True)
        ]


def _is_number(column: pl.Series) -> bool:
    return column.dtype.is_integer() or column.dtype.is_float()


def _intervals(table: pl.DataFrame) -> dict[str, tuple[str, str]]:
    """By the name of their estimate: X_low and X_high, or `low` and `high` after any column."""
    numbers = [column.name for column in table.get_columns() if _is_number(column)]
    intervals = {}
    for place, low in enumerate(numbers):
        high = low.removesuffix("low") + "high"
        if low.endswith("_low") and high in numbers and low.removesuffix("_low") in numbers:
            intervals[low.removesuffix("_low")] = (low, high)
        elif low == "low" and high in numbers and place:
            intervals.setdefault(numbers[place - 1], (low, high))
    ends = {end for pair in intervals.values() for end in pair}
    return {name: pair for name, pair in intervals.items() if name not in ends}


def reading_columns(table: pl.DataFrame, first: Sequence[str] = ()) -> list[Column]:
    """The columns, beginning with those of `first`. The table's values set their formats.

    Where `first` names some, empty columns and intervals of no width are left out.
    """
    whole, table = table, table.head(_EXAMINED_ROWS)
    intervals = _intervals(table)
    ends = {end for pair in intervals.values() for end in pair}

    def has_values(name: str) -> bool:
        return whole.is_empty() or whole[name].null_count() < whole.height

    wanted = [name for name in first if name in table.columns and has_values(name)]
    columns: list[Column] = []
    for name in dict.fromkeys([*wanted, *table.columns]):
        if name in ends or (wanted and not has_values(name)):
            continue
        values, pair = table[name], intervals.get(name, ())
        number_format = None
        if _is_number(values):
            number_format = NumberFormat.of(name, values, [table[end] for end in pair])
        column = Column(name, printable(name), (name,), number_format, name in wanted)
        columns.append(column)
        if pair and not (wanted and table.height and table[pair[0]].equals(table[pair[1]])):
            columns.append(replace(column, header="interval", sources=pair))
    return columns


def fitted_widths(
    widths: Mapping[Column, int], room: int, cells: Mapping[Column, int] | None = None
) -> dict[Column, int]:
    """With the widest texts narrowed, until the wanted columns fit. A number is never cut.

    `cells` has the widths without the headers. With it, long headers are cut next, and then the
    texts again, provided that this makes the wanted columns fit.
    """
    wanted = [column for column in widths if column.is_wanted]
    texts = [column for column in wanted if column.number_format is None]

    def excess(now: Mapping[Column, int]) -> int:
        return sum(now[column] + GAP for column in wanted) - GAP - room

    def narrowed(now: Mapping[Column, int], least: Mapping[Column, int]) -> dict[Column, int]:
        fitted = dict(now)
        for _ in range(excess(now)):
            if loose := [column for column in least if fitted[column] > least[column]]:
                fitted[max(loose, key=fitted.__getitem__)] -= 1
        return fitted

    fitted = narrowed(widths, dict.fromkeys(texts, _NARROWEST_TEXT))
    if cells is None:
        return fitted
    tight = narrowed(fitted, {c: max(cells.get(c, 0), _NARROWEST_CUT) for c in wanted})
    tight = narrowed(tight, dict.fromkeys(texts, _NARROWEST_CUT))
    return tight if excess(tight) <= 0 else fitted


@dataclass(frozen=True)
class ReadingTable:
    """The first rows of a table, as text."""

    columns: list[Column]
    cells: list[list[str]]  # by row
    others: list[str]  # the names of the columns that are left out

    @classmethod
    def of(cls, page: pl.DataFrame, first: Sequence[str] = (), *, first_only: bool = True) -> Self:
        """With only the columns named in `first`, if there are any."""
        columns = reading_columns(page, first)
        if first_only and any(column.is_wanted for column in columns):
            columns = [column for column in columns if column.is_wanted]
        shown = {source for column in columns for source in column.sources}
        rows = zip(*(column.texts(page) for column in columns), strict=True)
        return cls(columns, list(map(list, rows)), [n for n in page.columns if n not in shown])

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def right_aligned(self) -> list[bool]:
        return [column.is_right_aligned for column in self.columns]


def reading_table(
    result: Result, table: str | None, rows: int, *, first_only: bool = True
) -> ReadingTable:
    """Up to `rows` rows of a table, by default of the one that a reader wants first."""
    table = table or result.first_table
    page = result.rows(table).page(0, rows)
    return ReadingTable.of(page, result.first_columns(table), first_only=first_only)
