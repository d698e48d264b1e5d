"""A user's table of a corpus's sizes: by year or period, and perhaps by fields such as genre."""

import re
from collections.abc import Mapping
from itertools import pairwise

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.periods import MAX_PERIODS, parse_span
from workbench.core.wording import some_of
from workbench.formats.names import distinct_names, plain_name
from workbench.formats.tables.numbers import read_numbers

FIRST, LAST, SIZE, TEXTS, HITS = OWN_COLUMNS = "first", "last", "size", "texts", "hits"
_HEADERS = {
    "year": (
        *("year", "years", "decade", "decades", "period", "periods", "date", "time", "section"),
        *("span", "jahr", "dekade", "jahrzehnt", "zeitraum", "text_year", "doc_year", "category"),
    ),
    FIRST: ("first", "from", "start", "first_year", "start_year"),
    LAST: ("last", "to", "end", "last_year", "end_year"),
    SIZE: (
        *("size", "tokens", "words", "word_count", "wordcount", "token_count", "corpus_size"),
        *("n_words", "n_tokens", "no_of_words", "number_of_words", "number_of_tokens"),
        *("total_words", "total_tokens", "words_in_category", "wörter", "total", "count"),
    ),
    TEXTS: ("texts", "documents", "n_texts", "no_of_texts", "number_of_texts", "files"),
    HITS: ("hits", "total_hits", "hits_in_category"),
}
_IN_MILLIONS = re.compile(r"(\w+?)_(?:in_)?(?:m|mill|mio|millions?)")
_MILLIONS = r"(?i)\s*(?:m|mill?|mio|millions?)\.?(?:\s+(?:words|tokens))?$"
_SUMS = ("total", "totals", "sum", "all", "grand_total", "overall", "gesamt", "summe")
_DECADE = re.compile(r"(\d{2,3}0)(?:['’]?s|er)")
_PERIOD = re.compile(r"\d{3,4}(?:\.0)?(?:['’]?s|er)?(?:\s*(?:[-–—_/]|to)\s*\d{2,4}s?)?")
_LARGEST = 10**14
_MOST_ROWS = 20 * MAX_PERIODS


def is_period(text: str) -> bool:
    """Whether a cell is a year, a decade or a span of years."""
    return bool(_PERIOD.fullmatch(text.strip()))


def folded(values: pl.Series) -> pl.Series:
    """A field's values in the form in which the sizes and the lines are matched."""
    return values.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")


def read_sizes(table: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """first, last and size; texts and hits, if they are given; and the fields that tell rows apart.

    `documents` has the column year, and then the fields of the lines' texts.
    """
    table = _upright(table.cast(pl.String))
    if not 0 < table.height <= _MOST_ROWS:
        raise WorkbenchError(f"The table of sizes needs 1 to {_MOST_ROWS:,} rows below its header.")
    headers = dict(zip(distinct_names(table.columns), table.columns, strict=True))
    roles = _roles(table, headers)
    time = roles.get("year") or roles.get(FIRST)
    if time is None:
        raise WorkbenchError(
            f"The table of sizes needs the columns year and size, and has {some_of(table.columns)}."
        )
    others = {name: own for name, own in headers.items() if own not in roles.values()}
    fields = _fields(table, others, documents.drop("year"))
    table = _without_sums(table.with_columns(pl.col(time).forward_fill()), [time, *fields.values()])
    if not fields and (wide := _wide_field(table, others, documents, SIZE in roles)):
        field, values = wide
        index = [roles[role] for role in ("year", FIRST, LAST) if role in roles]
        table = table.unpivot(list(values), index=index, variable_name=field, value_name=SIZE)
        table = table.with_columns(pl.col(field).replace(values))
        table = table.filter(pl.col(SIZE).str.contains(r"[^\s–—-]"))
        roles = {role: own for role, own in roles.items() if own in index} | {SIZE: SIZE}
        fields = {field: field}
    if SIZE not in roles:
        numbers = [own for own in others.values() if own not in fields.values()]
        if len(numbers) != 1:
            raise WorkbenchError(
                "The table of sizes needs a column called size, or a column for each value of a "
                f"field of the lines. It has {some_of(table.columns)}."
            )
        roles[SIZE] = numbers[0]
    cells = pl.DataFrame(
        [
            *_spans(table, roles, documents["year"]),
            _sizes(table[roles[SIZE]]),
            *(_counts(table[roles[role]]).alias(role) for role in (TEXTS, HITS) if role in roles),
            *(_as_in_lines(table[own], documents[name]) for name, own in fields.items()),
        ]
    )
    cells = cells.filter(pl.col(SIZE) > 0)
    _check_disjoint(cells, list(fields), [own for own in others.values() if own in table])
    return _in_decades_if_needed(cells, list(fields), documents["year"]).sort(FIRST, *fields)


def _values(field: pl.Series) -> list[str]:
    return field.cast(pl.String).drop_nulls().unique().sort().to_list()


def _fields(table: pl.DataFrame, others: Mapping[str, str], lines: pl.DataFrame) -> dict[str, str]:
    """The header of the column for each field: one with its name, or else with all its values."""
    fields = {name: own for name, own in others.items() if name in lines and name != "decade"}
    for own in others.values():
        listed = _values(table[own])
        if own in fields.values() or not table[own].str.contains(r"\pL").all():
            continue
        for field in lines.drop(fields):
            values = _values(field) if field.n_unique() <= len(listed) + 1 else []
            if len(values) > 1 and {_value_named(cell, values) for cell in listed} >= set(values):
                fields[field.name] = own
                break
    return fields


def _as_in_lines(column: pl.Series, field: pl.Series) -> pl.Series:
    """The values as the lines spell them. Two values are never made one."""
    values, listed = _values(field), _values(column)
    named = {cell: _value_named(cell, values) or cell for cell in listed}
    if len(set(named.values())) < folded(pl.Series(listed, dtype=pl.String)).n_unique():
        named = {}
    return column.replace(named).str.strip_chars().alias(field.name)


def _in_decades_if_needed(cells: pl.DataFrame, fields: list[str], years: pl.Series) -> pl.DataFrame:
    """Lines that are dated only to their decade cannot use the sizes of single years."""
    dated = years.drop_nulls()
    by_decade = len(dated) >= 20 and (dated % 10 == 0).all()
    if not by_decade or (cells[FIRST] != cells[LAST]).any():
        return cells
    if (cells[FIRST] % 10 == 0).sum() > cells.height / 2:
        return cells
    decades = cells.with_columns(pl.col(FIRST) // 10 * 10).with_columns(last=pl.col(FIRST) + 9)
    return decades.group_by(FIRST, LAST, *fields).sum().select(cells.columns)


def _upright(table: pl.DataFrame) -> pl.DataFrame:
    """The table with a period in each row. It may have come with no header, or on its side."""
    periods = [name for name in table.columns if is_period(name)]
    if table.width == 2 and periods[:1] == table.columns[:1] and not is_period(table.columns[1]):
        top = pl.DataFrame([table.columns], table.columns, orient="row")
        return pl.concat([top, table]).rename(dict(zip(table.columns, ("year", SIZE), strict=True)))
    if len(periods) < max(2, table.width / 2):
        return table
    labels = [name for name in table.columns if name not in periods]
    names = table[labels[0]].fill_null(SIZE).to_list() if labels else [SIZE] * table.height
    if len(set(names)) < len(names):
        raise WorkbenchError("The table of sizes has a column for each period. Name each row.")
    rows = table.select(periods).rows()
    return pl.DataFrame({"period": periods, **dict(zip(names, rows, strict=True))}).cast(pl.String)


def _roles(table: pl.DataFrame, headers: Mapping[str, str]) -> dict[str, str]:
    """The header of the column that has each role."""
    plain = {
        found[1] if (found := _IN_MILLIONS.fullmatch(name)) else name: own
        for name, own in headers.items()
    }
    roles = {}
    for role, names in _HEADERS.items():
        if name := next((name for name in names if name in plain), None):
            roles[role] = plain[name]
    if "year" not in roles and FIRST not in roles:
        for column in table:
            if sum(map(is_period, column.drop_nulls())) > table.height / 2:
                return roles | {"year": column.name}
    return roles


def _without_sums(table: pl.DataFrame, labels: list[str]) -> pl.DataFrame:
    is_sum = (
        pl.Series([plain_name(cell or "") in _SUMS for cell in table[name]]) for name in labels
    )
    return table.filter(~pl.any_horizontal(*is_sum))


def _wide_field(
    table: pl.DataFrame, others: Mapping[str, str], documents: pl.DataFrame, has_total: bool
) -> tuple[str, dict[str, str]] | None:
    """The field whose values head the columns, and the value of each column.

    A header may be short for a value, as FIC is for Fiction, or the other way round.
    """
    headers = [own for name, own in others.items() if name not in _SUMS]
    for field in documents.columns[1:]:
        values = _values(documents[field])
        if not headers or not 0 < len(values) <= len(headers) + 2:
            continue
        found = {own: _value_named(own, values) for own in headers}
        matched = [value for value in found.values() if value]
        is_complete = len(matched) == len(values)
        if matched and len(set(matched)) == len(matched) and (is_complete or not has_total):
            numeric = table.select(pl.col(headers).str.contains(r"\d").any()).row(0, named=True)
            return field, {own: value or own for own, value in found.items() if numeric[own]}
    return None


def _value_named(header: str, values: list[str]) -> str | None:
    name = plain_name(header)
    plain = {plain_name(value): value for value in values}
    if name in plain:
        return plain[name]
    alike = [
        value
        for own, value in plain.items()
        if min(len(own), len(name)) >= 3 and (own.startswith(name) or name.startswith(own))
    ]
    return alike[0] if len(alike) == 1 else None


def _span(cell: str | None, row: int) -> tuple[int, int | None]:
    """The first year, and the last one if the cell says it."""
    text = re.sub(r"\.0$|-01-01$", "", (cell or "").strip())
    text = re.sub(r"^([12])[,.\s](\d{3})$", r"\1\2", text)  # a year that was formatted as a number
    if decade := _DECADE.fullmatch(text):
        return int(decade[1]), int(decade[1]) + 9
    if re.fullmatch(r"-?\d{1,4}", text):
        return int(text), None
    try:
        first, last = parse_span(re.sub(r"(?<=\d)[_/](?=\d)", "-", text.replace("s", "")))
    except WorkbenchError:
        raise WorkbenchError(
            f"Row {row}: '{text}' is no year or period. Write 1850, 1850s or 1850-1859."
        ) from None
    return first, last + 9 if text.endswith("0s") else last


def _spans(table: pl.DataFrame, roles: Mapping[str, str], years: pl.Series) -> list[pl.Series]:
    header = roles[FIRST] if FIRST in roles and LAST in roles else roles.get("year") or roles[FIRST]
    if LAST in roles:
        cells = table.select(pl.concat_str(header, roles[LAST], separator="-")).to_series()
        return periods_in(cells.str.replace_all(".0", "", literal=True))
    return periods_in(table[header], set(years.drop_nulls()))


def periods_in(column: pl.Series, years: set[int] | None = None) -> list[pl.Series]:
    """The first and the last year of each cell. `years` are those of the lines, if any."""
    known: dict[str | None, tuple[int, int | None]] = {}
    for row, cell in enumerate(column, 1):
        if cell not in known:
            known[cell] = _span(cell, row)
    firsts, lasts = zip(*(known[cell] for cell in column), strict=True)
    width = _width(sorted(set(firsts)), plain_name(column.name), years)
    starts = set(firsts)
    # In 1800-1850, 1850-1900, the year 1850 belongs to the period that it starts.
    ends = [
        first + width - 1 if last is None else last - (last > first and last in starts)
        for first, last in zip(firsts, lasts, strict=True)
    ]
    return [pl.Series(FIRST, firsts, pl.Int64), pl.Series(LAST, ends, pl.Int64)]


def _width(firsts: list[int], header: str, years: set[int] | None) -> int:
    """How many years a row such as 1850 stands for.

    Rows that are evenly spaced by a round number of years are periods, if any line is from a year
    between them. Otherwise they are single years.
    """
    if header in ("decade", "decades", "dekade", "jahrzehnt"):
        return 10
    steps = [later - earlier for earlier, later in pairwise(firsts)]
    step = min(steps, default=10)
    is_regular = step >= 5 and all(each % step == 0 for each in steps)
    is_round = is_regular and (firsts[0] % 5 == 0 or len(steps) > 1)
    if years is None:
        return step if is_round and steps else 1
    between = any(firsts[0] < year < firsts[-1] + step for year in years - set(firsts))
    return step if is_round and between else 1


def _counts(column: pl.Series) -> pl.Series:
    counts = read_numbers(column.str.replace(r"(?i)\s*(?:words|tokens)$", ""), whole=True)
    if len(faulty := ((counts < 0) | (counts > _LARGEST)).arg_true()):
        raise WorkbenchError(
            f"Row {faulty[0] + 1}, column '{column.name}': {counts[faulty[0]]} cannot be a count."
        )
    return counts


def _sizes(column: pl.Series) -> pl.Series:
    in_millions = _IN_MILLIONS.fullmatch(plain_name(column.name))
    if in_millions or column.str.contains(_MILLIONS).all():
        millions = read_numbers(column.str.replace(_MILLIONS, ""))
        column = (millions * 1e6).round().cast(pl.Int64).cast(pl.String)
    return _counts(column).alias(SIZE)


def _check_disjoint(cells: pl.DataFrame, fields: list[str], unused: list[str]) -> None:
    if not cells.height:
        raise WorkbenchError("All sizes in the table are 0.")
    spans = cells.select(FIRST, LAST).unique().sort(FIRST, LAST)
    overlapping = spans.filter(pl.col(FIRST) <= pl.col(LAST).shift(1))
    if overlapping.height:
        raise WorkbenchError(f"The periods of the sizes overlap in {overlapping[0, FIRST]}.")
    keys = pl.DataFrame([cells[FIRST], *(folded(cells[name]) for name in fields)])
    if len(again := keys.is_duplicated().arg_true()):
        message = f"The sizes have several rows for {', '.join(map(str, keys.row(again[0])))}."
        if others := [name for name in unused if plain_name(name) not in fields]:
            message += (
                f" The lines have no field called {some_of(others)}: give that column the name "
                "of their field, or give one size for each period."
            )
        raise WorkbenchError(message)
