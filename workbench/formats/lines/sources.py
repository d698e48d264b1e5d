"""The metadata of concordance lines, and the source texts that the lines come from."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.formats.lines.columns import FILE, UNNAMED, YEAR
from workbench.formats.lines.layouts import layouts
from workbench.formats.metadata.dates import date_fields
from workbench.formats.names import distinct_names

TEXT, POSITION = "(text)", "(position)"  # the columns with the text's name, and the hit's place
_REFERENCE_PART = "reference_"
_MOST_REFERENCE_PARTS = 20
_WITHOUT_PREFIX = ("year", "date", "author", "genre", "title", "decade")  # doc.year is `year`


class Texts(NamedTuple):
    """The source texts, in the order of their first lines."""

    of_line: Ints
    names: pl.Series
    are_known: bool  # if not, each line counts as a text


def _first(names: Collection[str], role: str) -> str | None:
    return next((name for name in layouts().metadata[role] if name in names), None)


def _share(column: pl.Series, pattern: str) -> float:
    return float(column.str.contains(pattern).sum()) / max(len(column), 1)


def tidy_metadata(fields: pl.DataFrame, kept: Collection[str]) -> pl.DataFrame:
    """One download's columns beside the line, under names that fit those of other downloads.

    The columns in `kept` stay as they are.
    """
    own = fields.select(pl.all().str.strip_chars())
    columns = {column.name: column for column in own if column.name not in kept}
    if reference := _first(columns, "reference"):
        columns |= _reference_parts(columns.pop(reference))
    columns = {name: column for name, column in columns.items() if not _says_nothing(column, name)}
    for name in list(columns):
        short = name.removeprefix("doc_").removeprefix("text_")
        if short in _WITHOUT_PREFIX and short not in columns:
            columns[short] = columns.pop(name)
    for name in [name for name in columns if name.startswith((UNNAMED, _REFERENCE_PART))]:
        if (guess := _guessed_name(columns[name], columns)) and guess not in columns:
            columns[guess] = columns.pop(name)
    for role, name in (("text", TEXT), ("position", POSITION)):
        if found := _first(columns, role):
            columns[name] = columns.pop(found)
    for name in layouts().metadata["unused"]:
        columns.pop(name, None)
    tidy = [column.alias(name) for name, column in columns.items()]
    return pl.DataFrame([*tidy, *(column for column in own if column.name in kept)])


def _says_nothing(column: pl.Series, name: str) -> bool:
    """Empty columns, the buttons of english-corpora.org, and CQPweb's links to each line."""
    if (column == "").all() or _share(column, r"/(?:context\.php|context)\?") > 0.5:
        return True
    is_button = len(name) == 1 or name.startswith(UNNAMED)
    return is_button and column.n_unique() == 1 and column[0] in ("A", "B", "C")


def _reference_parts(reference: pl.Series) -> dict[str, pl.Series]:
    """The values in `doc#12,1850,fiction` or in `doc.id=12,doc.year=1850`."""
    if _share(reference, r"(?:^|,\s*)[\w.]+=") > 0.8 and _share(reference, "://") < 0.8:
        keys = reference.str.extract_all(r"(?:^|,\s*)[A-Za-z][\w.]*=").explode().drop_nulls()
        keys = keys.str.strip_chars(", =").unique(maintain_order=True).head(_MOST_REFERENCE_PARTS)
        patterns = [rf"(?:^|,\s*){key}=(.*?)(?:,\s*[A-Za-z][\w.]*=|$)" for key in keys]
        values = [reference.str.extract(pattern).fill_null("") for pattern in patterns]
        return dict(zip(distinct_names(keys), values, strict=True))
    count = int(reference.str.count_matches(",").to_numpy().min(initial=_MOST_REFERENCE_PARTS)) + 1
    if count == 1:
        return {f"{_REFERENCE_PART}1": reference}
    # A title may have commas of its own. They push the later values to the right, so the title is
    # taken to stand before the first place that has a number in only some of the lines.
    parts = reference.str.split(",")
    shapes = parts.list.eval(pl.element().str.contains(r"^\s*#?\d+\s*$"))
    steady = [shapes.list.get(n).n_unique() == 1 for n in range(count)]
    loose = max(steady.index(False) - 1, 0) if False in steady else count - 1
    after = count - loose - 1
    columns = [parts.list.get(n) for n in range(loose)]
    middle = pl.first().list.slice(loose, pl.first().list.len() - loose - after).list.join(",")
    columns.append(parts.to_frame().select(middle).to_series())
    columns += [parts.list.get(n) for n in range(-after, 0)]
    return {f"{_REFERENCE_PART}{n}": c.str.strip_chars() for n, c in enumerate(columns, 1)}


def _guessed_name(column: pl.Series, others: Collection[str]) -> str | None:
    """For a column with no header, from its values."""
    numbers = column.str.strip_chars(".)").cast(pl.Int64, strict=False)
    is_counting = not numbers.has_nulls() and numbers.n_unique() == len(column)
    if is_counting and (numbers < 1000).any():
        return "number"
    with_digits = column.filter(column.str.contains(r"\d"))
    if len(with_digits) and _share(with_digits, YEAR) > 0.9 and not date_fields(others):
        return "year"
    if _share(column, r"^#\d+$") == 1:
        return "position"
    is_file = _share(column, FILE) > 0.9 and not column.name.startswith(_REFERENCE_PART)
    if is_file or _share(column, r"^[a-z]+#\d+$") == 1:
        return "document"
    return None


def source_texts(fields: pl.DataFrame) -> Texts:
    """Lines belong to one text if they have its name and date, or else agree on their source."""
    known = layouts().metadata["source"]
    sources = [name for name in known if name in fields]
    sources += [name for name in fields.columns if name.startswith(_REFERENCE_PART)]
    if TEXT not in fields and not sources:
        sources = [name for name in fields.columns if name.startswith(UNNAMED)]
    dates = date_fields(fields.columns)[:1]
    description = pl.coalesce(*(pl.col(name).replace("", None) for name in sources), pl.lit(""))
    if sources and sources[0] not in known:
        description = pl.concat_str(sources, separator=",")
    own_name = pl.col(TEXT) if TEXT in fields else pl.lit("")
    is_named = own_name != ""
    has_source = pl.any_horizontal(False, *(pl.col(name) != "" for name in sources))
    telling = [*sources, "genre"] if "genre" in fields else sources
    line = pl.int_range(pl.len())
    keys = fields.select(
        own_name.alias(TEXT),
        *dates,
        *(pl.when(~is_named).then(name).alias(name) for name in telling if name not in dates),
        pl.when(~is_named & ~has_source).then(line).alias("(own line)"),
    )
    first_line = keys.with_row_index("(row)").select(pl.col("(row)").min().over(keys.columns))
    firsts, of_line = np.unique(first_line.to_series().to_numpy(), return_inverse=True)
    dated = pl.concat_str(description, *dates, separator=" ").str.strip_chars()
    names = pl.when(is_named).then(own_name).when(has_source).then(dated)
    table = fields.select(name=names.otherwise(pl.format("line-{}", line + 1)))[firsts]
    number = pl.int_range(1, pl.len() + 1).over("name")
    distinct = pl.when(number > 1).then(pl.format("{}~{}", "name", number)).otherwise("name")
    return Texts(of_line, table.select(distinct).to_series(), TEXT in fields or bool(sources))


def added_columns(names: list[str]) -> list[str]:
    """Of the columns to the right of the line, those that no tool is known to write."""
    known = {name for role in layouts().metadata.values() for name in role}
    known |= set(date_fields(names))
    last = max((n for n, name in enumerate(names) if name in known), default=-1)
    own = (name for name in names[last + 1 :] if not name.startswith(("text_", "doc_", UNNAMED)))
    return list(own)
