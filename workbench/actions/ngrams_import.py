"""Take some n-grams from the files of Google Books into a table, with each year's size."""

import re
import tempfile
from pathlib import Path

import duckdb
import polars as pl

from workbench.core.errors import FileError, WorkbenchError
from workbench.core.files import user_path
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.core.task import CORES, interruptible, progress
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.formats.tables.sheet import read_text
from workbench.store.console import macros
from workbench.store.database import connect, first_line
from workbench.store.folder import check_name
from workbench.store.statements import statement

MAX_ROWS = 5_000_000
# The word classes that Google adds to words. They keep their capitals.
_TAGS = ["_NOUN", "_VERB", "_ADJ", "_ADV", "_PRON", "_DET", "_ADP", "_NUM", "_CONJ", "_PRT"]
_TOTAL = re.compile(r"(?<!\S)(\d{4}),(\d+),\d+,\d+")


class NgramsImport(Parameters):
    """Reads the files of 2012 and of 2020, also if they are gzipped, and whatever their size. The
    table has the columns ngram, year, count, volumes and size, with a row for every year. Give it
    to growth or periodize as --series "FROM NAME", or to periodize as --counts "FROM NAME".
    """

    positional = ("name", "paths")

    name: str = option(REQUIRED, "The name of the new table.")
    paths: list[str] = option(REQUIRED, "Files of n-grams, or folders of them.", metavar="PATH")
    match: str = option(
        REQUIRED,
        "A regular expression that the whole n-gram must match, such as '.+ness_NOUN' or "
        "'burn(ed|t)'.",
        metavar="REGEX",
    )
    totals: str = option(
        REQUIRED, "The file totalcounts of the same language and version.", metavar="FILE"
    )
    ignore_case: bool = option(False, "Count an n-gram and its forms with capitals as one.")
    first_year: int = option(1500, "Leave out earlier years.", metavar="YEAR")
    replace: bool = option(False, "Replace a table of that name.")


def run(context: Context, options: NgramsImport) -> Result:
    name, notes = check_name("table", options.name), context.folder.notes
    contents = notes.contents()
    taken = [*contents.queries, *context.folder.names("corpus"), *context.folder.names("model")]
    old = [table for table in contents.tables if table.lower() == name.lower()]
    if name.lower() in map(str.lower, taken) or (old and not options.replace):
        advice = "Choose another, or use --replace." if old else "Choose another."
        raise WorkbenchError(f"The name '{name}' is taken. {advice}")
    totals = user_path(options.totals)
    sizes = _sizes(totals).filter(pl.col("year") >= options.first_year)
    found = _matching(_files(options.paths, totals), options)
    if found.is_empty():
        raise WorkbenchError(f"No n-gram in these files matches {options.match}")
    if missing := sorted(set(found["year"]) - set(sizes["year"])):
        raise FileError(totals, None, f"it has no total for {missing[0]}. Is it of this version?")
    ngrams = found.select(pl.col("ngram").unique().sort())
    _check_size(ngrams.height * sizes.height)
    # The files leave out the years in which an n-gram does not occur.
    table = (
        ngrams.join(sizes, how="cross")
        .join(found, ["ngram", "year"], "left")
        .fill_null(0)
        .select("ngram", "year", "count", "volumes", "size")
        .sort("ngram", "year")
    )
    name = old[0] if old else name
    notes.save_own({name: table}, {}, {name: notes.table(name)} if old else {})
    context.note(
        f"The table '{name}' has {counted(ngrams.height, 'n-gram')} in "
        f"{counted(sizes.height, 'year')}."
    )
    used = pl.col("year").filter(pl.col("count") > 0)
    summary = table.group_by("ngram").agg(
        pl.sum("count"), first_year=used.min(), last_year=used.max()
    )
    return Result({"ngrams": summary.sort(-pl.col("count"), "ngram")})


def _sizes(path: Path) -> pl.DataFrame:
    rows = [(int(year), int(size)) for year, size in _TOTAL.findall(read_text(path))]
    if not rows:
        raise FileError(path, None, "it has no totals such as 1850,1234567,5678,90.")
    return pl.DataFrame(rows, {"year": pl.Int32, "size": pl.Int64}, orient="row").filter(
        pl.col("size") > 0
    )


def _files(names: list[str], totals: Path) -> list[Path]:
    files = []
    for path in map(user_path, names):
        if not path.exists():
            raise FileError(path, None, "there is no such file.")
        files += sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    files = [file.resolve() for file in files if file.is_file()]
    return [file for file in dict.fromkeys(files) if file != totals.resolve()]


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise WorkbenchError(
            f"The table would have over {MAX_ROWS:,} rows. Narrow --match, or raise --first-year."
        )


def _matching(files: list[Path], options: NgramsImport) -> pl.DataFrame:
    """ngram, year, count and volumes. Each file is streamed, and only the matches are kept."""
    schema = {"ngram": pl.String, "year": pl.Int32, "count": pl.Int64, "volumes": pl.Int64}
    parts = [pl.DataFrame(None, schema)]
    with (
        tempfile.TemporaryDirectory(prefix="workbench-") as spill,
        connect(memory_limit="500MB", threads=min(CORES, 4), temp_directory=spill) as connection,
        interruptible(connection.interrupt),
    ):
        connection.execute(macros()["google_ngrams"])
        try:
            connection.execute("SELECT regexp_full_match('', ?)", [options.match]).fetchall()
        except duckdb.Error as error:
            raise WorkbenchError(
                f"--match is no regular expression ({first_line(error)})."
            ) from None
        for number, file in enumerate(files):
            progress("Reading n-grams", number, len(files))
            values = {
                "file": re.sub(r"([*?\[])", r"[\1]", str(file)),  # DuckDB takes it as a pattern
                "pattern": f"(?i){options.match}" if options.ignore_case else options.match,
                "first_year": options.first_year,
                "most": MAX_ROWS + 1,
            }
            try:
                parts.append(connection.sql(statement("matching_ngrams"), params=values).pl())
            except duckdb.Error as error:
                reason = (
                    f"it is damaged, or holds no n-grams of Google Books ({first_line(error)})."
                )
                raise FileError(file, None, reason) from None
            _check_size(sum(part.height for part in parts))
    rows = pl.concat(parts)
    if options.ignore_case:
        lowered = pl.col("ngram").str.to_lowercase()
        rows = rows.with_columns(lowered.str.replace_many([tag.lower() for tag in _TAGS], _TAGS))
    return rows.group_by("ngram", "year").sum()
