"""The cells of a collexeme analysis, from a table of counts that a user brings."""

import numpy as np
import polars as pl

from workbench.analyses.association.collostructions import Cells
from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.fillers import Fillers
from workbench.engine.selection import Selection
from workbench.engine.sources import named_columns
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers
from workbench.store.lexicon import plain_apostrophes
from workbench.store.line_facts import LineFacts
from workbench.store.lines import holds_lines

_WORD = ("lemma", "filler", "collexeme", "collex", "verb", "type")
_COUNT = ("observed", "hits", "cxn_freq", "frequency", "freq", "n")
_PERIOD = ("period", "decade", "year")
_TOTAL = ("word_total", "corp_freq", "corpus_frequency")


def _has(table: pl.DataFrame, *names: str) -> bool:
    return any(plain_name(column) in names for column in table.columns)


def _refuse(words: pl.Series, faulty: Mask, reason: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise WorkbenchError(f"Row {row + 1} ('{words[row] or ''}'): {reason}.")


def _words(column: pl.Series, *, once: bool = True) -> pl.Series:
    words = column.cast(pl.String)
    _refuse(words, words.is_null().to_numpy(), f"its {column.name} is empty")
    if once:
        _refuse(words, ~words.is_first_distinct().to_numpy(), "this word has a row already")
    return words


def _counts(words: pl.Series, column: pl.Series) -> Ints:
    counts: Ints = read_numbers(column, whole=True).to_numpy()
    _refuse(words, counts < 0, f"its {column.name} is negative")
    return counts


def _without_sums(table: pl.DataFrame, *counts: str) -> pl.DataFrame:
    """A last row called Total is no word, if it holds the sums of the rows above."""
    label = plain_name(str(table["word"].last() or ""))
    if table.height > 1 and label in ("total", "totals", "sum", "grand_total"):
        columns = [read_numbers(table[name].cast(pl.String).fill_null("0")) for name in counts]
        if all(2 * column[-1] == column.sum() for column in columns):
            return table[:-1]
    return table


def simple_counts(table: pl.DataFrame, size: int, hits: int | None) -> Cells:
    """word, count, total. `hits` is the construction's frequency, if the table is a part."""
    table = _without_sums(named_columns(table, word=_WORD, count=_COUNT, total=_TOTAL), "count")
    words = _words(table["word"])
    observed, totals = _counts(words, table["count"]), _counts(words, table["total"])
    hits = hits or int(observed.sum())
    _refuse(words, observed > totals, "its count is greater than its total")
    _refuse(words, totals > size, f"its total is greater than --size {size}")
    _refuse(words, np.cumsum(observed) > hits, f"the counts so far exceed --hits {hits}")
    _refuse(
        words,
        totals - observed > size - hits,
        f"its total and the construction do not fit in --size {size}",
    )
    return Cells(words, None, observed, totals, np.full(len(words), hits), size)


def cells_of_lines(
    context: Context, selection: Selection, found: Fillers, totals: pl.DataFrame, size: int | None
) -> Cells:
    """The fillers of concordance lines, against the totals that the user has looked up."""
    corpus = selection.corpus
    if not holds_lines(corpus):
        raise WorkbenchError(f"'{corpus.name}' holds whole texts, which give their own totals.")
    facts = LineFacts.of(corpus.facts)
    if size is None and (facts.sizes is None or not selection.documents.all()):
        raise WorkbenchError(
            "Give --size: the size of the corpus in which the totals were counted."
        )
    size = size or int(facts.sizes_or_empty()["size"].sum())
    totals = named_columns(totals, word=_WORD, total=(*_TOTAL, "count", *_COUNT))
    listed = _words(totals["word"], once=False)
    given = pl.DataFrame(
        {
            "word": corpus.lexicon.types_of(found.attribute, plain_apostrophes(listed)),
            "total": _counts(listed, totals["total"]),
        }
    )
    fillers = found.words.gather(found.ids[found.ids >= 0]).alias("word")
    table = fillers.value_counts().sort("word").join(given.group_by("word").sum(), "word", "left")
    known = table.drop_nulls().sort("word")
    if known.is_empty():
        raise WorkbenchError(f"The totals have none of the fillers: {some_of(table['word'])}.")
    if absent := sorted(set(table["word"]) - set(known["word"])):
        context.note(
            f"Left out: {counted(len(absent), 'filler')} with no total: {some_of(absent)}."
        )
    if rare := known.filter(pl.col("total") < pl.col("count"))["word"].to_list():
        raise WorkbenchError(f"These words have more hits than their total: {some_of(rare)}.")
    if selection.unseen.any() or facts.all_hits != facts.lines or facts.has_hits_by_period:
        context.note("The hits are a sample, so the strengths are lower than all hits would give.")
    return simple_counts(known, size, len(fillers))


def distinctive_counts(table: pl.DataFrame) -> Cells:
    """word, and one column a group; or word, group, count."""
    if _has(table, "total", *_TOTAL):
        raise WorkbenchError("A table with a column `total` needs --size, the corpus's size.")
    table = (
        named_columns(table, word=_WORD)
        if _has(table, "word", *_WORD)
        else table.rename({table.columns[0]: "word"})
    )
    if _has(table, "group") or (_has(table, *_PERIOD) and _has(table, "count", *_COUNT)):
        table = named_columns(table, group=_PERIOD, count=_COUNT)
        words = _words(table["word"], once=False)
        long = pl.DataFrame(
            {
                "word": words,
                "group": _words(table["group"], once=False),
                "n": _counts(words, table["count"]),
            }
        )
        table = long.pivot("group", index="word", values="n", aggregate_function="sum")
    table = _without_sums(table, *table.drop("word").columns)
    words, groups = _words(table["word"]), table.drop("word")
    if groups.width < 2:
        raise WorkbenchError(
            "The table needs a column of counts for each of two or more groups, or else `total` "
            "and --size."
        )
    counts = np.array(
        [_counts(words, column.cast(pl.String).fill_null("0")) for column in groups.get_columns()]
    )
    return Cells.distinctive(words, pl.Series(groups.columns), counts)


def covarying_counts(table: pl.DataFrame, slot: str | None, other: str) -> Cells:
    """A column for each of the two slots, and `count` unless each row is one hit."""
    table = named_columns(
        table, group=(plain_name(other),), word=(plain_name(slot),) if slot else ("word1", *_WORD)
    )
    words, groups = _words(table["word"], once=False), _words(table["group"], once=False)
    has_counts = _has(table, "count", *_COUNT)
    counts = (
        _counts(words, named_columns(table, count=_COUNT)["count"])
        if has_counts
        else np.ones(len(words), np.int64)
    )
    return Cells.covarying(pl.DataFrame({"word": words, "group": groups, "count": counts}))
