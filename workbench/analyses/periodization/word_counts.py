"""A user's table of words by period, which takes the place of a construction's hits."""

from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.series import periods_of_rows
from workbench.engine.sources import Inline, table_of
from workbench.engine.timeline import TableTimeline
from workbench.formats.lines.sizes import is_period, periods_in
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers
from workbench.stats.inference.counts import Counts

_WORD = ("word", "lemma", "filler", "collexeme", "collocate", "verb", "type", "ngram", "feature")
_PERIOD = ("year", "decade", "period", "date")
_COUNT = ("count", "hits", "frequency", "freq", "n", "tokens", "observed", "value")
_CLASS = ("upos", "pos", "tag", "word_class")
_SUMS = ("total", "totals", "sum", "all", "grand_total")


class WordCounts(NamedTuple):
    words: pl.Series  # the commonest first
    counts: Counts  # the table's own periods by words
    timeline: TableTimeline


def read_word_counts(context: Context, source: str | Inline, periods: str | None) -> WordCounts:
    long = _long(table_of(context, source).cast(pl.String))
    if long.is_empty():
        raise WorkbenchError("The table of words has no rows.")
    time, words, cells = long.get_columns()
    if len(empty := words.is_null().arg_true()):
        raise WorkbenchError(f"Row {empty[0] + 1}: its word is empty.")
    counts = read_numbers(cells.replace(["-", "–"], None).fill_null("0"), whole=True)
    if len(negative := (counts < 0).arg_true()):
        raise WorkbenchError(f"The count of '{words[negative[0]]}' is negative.")
    rows = pl.DataFrame([*periods_in(time), words.alias("word"), counts.alias("count")])
    rows = _without_sums(rows).filter(pl.col("count") > 0)
    rows = rows.group_by("first", "last", "word").sum()
    totals = rows.group_by("word").agg(pl.sum("count")).sort(-pl.col("count"), "word")
    if totals.height < 2:
        raise WorkbenchError(f"The table has counts for {counted(totals.height, 'word')} only.")
    own = Periods.of_spans(rows.select("first", "last").unique().rows())
    rows = rows.with_columns(pl.col("word").cast(pl.Enum(totals["word"])).to_physical())
    rows = rows.sort("first", "word")
    table = Counts.of_entries(
        own.index(rows["first"].to_numpy()),
        rows["word"].to_numpy().astype(np.int64),
        rows["count"].to_numpy(),
        (len(own), totals.height),
    )
    spans, period = periods_of_rows(context, own.first, periods)
    if periods is None:
        spans = own
        context.period_ends.update(zip(own.first.tolist(), own.last.tolist(), strict=True))
    return WordCounts(totals["word"], table, TableTimeline(own.first, spans, period))


def _long(table: pl.DataFrame) -> pl.DataFrame:
    """Three columns: the period, the word and the count."""
    names = {plain_name(name): name for name in table.columns}
    word, period, count, word_class = (
        next((names[name] for name in known if name in names), None)
        for known in (_WORD, _PERIOD, _COUNT, _CLASS)
    )
    dated = [name for name in table.columns if is_period(name.removeprefix("X"))]  # X is from R
    texts = [c.name for c in table if c.str.contains(r"\pL").sum() > table.height / 2]
    word = word or next((name for name in texts if name not in (period, word_class)), None)
    if word and word_class:
        table = table.with_columns(pl.concat_str(word, word_class, separator="/"))
    if word and len(dated) > 1:
        long = table.unpivot(dated, index=word, variable_name="(period)", value_name="(count)")
        return long.select(pl.col("(period)").str.strip_prefix("X"), word, "(count)")
    if period and not word and table.width > 2:
        others = [name for name in table.columns if name != period]
        return table.unpivot(others, index=period, variable_name="(word)", value_name="(count)")
    numbers = [name for name in table.columns if name not in (word, period, *texts)]
    if period and word and (count or len(numbers) == 1):
        return table.select(period, word, count or numbers[0])
    if period and word and not numbers:  # each row is one hit
        return table.select(period, word, pl.lit("1").alias("(count)"))
    raise WorkbenchError(
        "The table needs the columns word, year and count, or a column of words and one for each "
        f"period. It has {some_of(table.columns, 12)}."
    )


def _without_sums(rows: pl.DataFrame) -> pl.DataFrame:
    """A row called Total is no word, if it holds the sums of the other rows."""
    totals = rows.group_by("word").agg(pl.sum("count"))
    halves = totals.filter(2 * pl.col("count") == pl.sum("count"))["word"]
    sums = [word for word in halves if plain_name(word) in _SUMS]
    return rows.filter(~pl.col("word").is_in(sums))
