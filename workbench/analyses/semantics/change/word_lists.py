"""The words that are measured: those of a user's list, or all frequent ones."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BeforeValidator, ValidationInfo

from workbench.analyses.semantics.change.uses import EARLY, LATE, DatedText
from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted, some_of
from workbench.engine.context import STEP, Context
from workbench.engine.sources import Inline, Source, named_columns, table_of, user_file
from workbench.engine.word_choice import numbered_words
from workbench.formats.names import plain_name
from workbench.formats.tables.sheet import read_sheet
from workbench.store.lexicon import plain_apostrophes
from workbench.store.sql_rules import is_select

MAX_WORDS = 30_000
_HEADERS = ("word", "words", "lemma", "lemmas")
_ONE_WORD = re.compile(r"\w[\w'’/.-]*")
_LEAST_FREQUENT = 20  # tokens, however small the corpus is
_FEWEST_ON_A_SIDE = 10


def _word_table(value: Any, info: ValidationInfo) -> Any:
    """A Python list, or a file of one column, as a table. Such a file needs no header."""
    if isinstance(value, str) and not is_select(value) and not value.startswith(STEP):
        path = user_file(value, info)
        frame = read_sheet(path).frame
        if frame.width == 1:
            lines = [*frame.columns, *frame.to_series().drop_nulls()]
            # `word` is itself a word. It is a header only at the top, or below a title.
            top = next((n for n, line in enumerate(lines) if _ONE_WORD.fullmatch(line)), 0)
            words = lines[top + 1 :] if plain_name(lines[top]) in _HEADERS else lines
            return Inline(name=path.name, text=pl.DataFrame({"word": words}).write_csv())
    if isinstance(value, list | tuple | pl.Series):
        return pl.DataFrame({"word": list(map(str, value))}, {"word": pl.String})
    return value


WordSource = Annotated[Source, BeforeValidator(_word_table)]


@dataclass(frozen=True)
class Words:
    """`of_code` has the place in `names` of each code of the lexicon, or -1."""

    text: DatedText
    names: pl.Series
    of_code: Ints

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def by_period(self) -> Ints:
        return self.text.word_counts(self.of_code, len(self))

    @cached_property
    def by_side(self) -> Ints:
        """The early uses of each word in the first row, and the late ones in the second."""
        periods = [self.text.periods_of(side) for side in (EARLY, LATE)]
        return np.array([self.by_period[:, own].sum(axis=1) for own in periods])

    def take(self, rows: Ints) -> "Words":
        places = np.full(len(self) + 1, -1, dtype=np.int32)
        places[rows] = np.arange(len(rows))
        return Words(self.text, self.names.gather(rows), places.take(self.of_code))

    def classes(self) -> pl.Series:
        """The commonest class of each word."""
        lexicon = self.text.corpus.lexicon
        if "upos" not in lexicon.names:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        tags = lexicon["upos"]
        table = np.zeros((len(self) + 1, len(tags.values) + 1), dtype=np.int64)
        np.add.at(table, (self.of_code, tags.ids + 1), lexicon.counts)
        names = pl.concat([pl.Series([""]), tags.values]).replace("", None)
        return names.gather(table[:-1].argmax(axis=1))


def listed_words(
    context: Context, text: DatedText, attribute: str, wanted: Mask, source: str | Inline
) -> Words:
    """The words of --words, each once. Only tokens with a `wanted` code count."""
    table = table_of(context, source)
    if table.width > 1:
        table = named_columns(table, word=_HEADERS).select("word")
    names = table.to_series().cast(pl.String).str.strip_chars().replace("", None).drop_nulls()
    names = names.filter(plain_apostrophes(names).str.to_lowercase().is_first_distinct())
    if not 0 < len(names) <= MAX_WORDS:
        raise WorkbenchError(f"--words takes 1 to {MAX_WORDS:,} words, and has {len(names):,}.")
    numbers = numbered_words(text.corpus, attribute, names)
    # A word that was given no lemma, as names often are not, is known by its form.
    has_no_value = text.corpus.lexicon[attribute].codes_with([""]) & text.corpus.lexicon.every
    if has_no_value.any():
        by_form = numbered_words(text.corpus, "lc", names)
        numbers = np.where(has_no_value & ~np.isin(by_form, numbers), by_form, numbers)
    words = Words(text, names, np.where(wanted, numbers, -1))
    absent = names.filter(pl.Series(words.by_period.sum(axis=1) == 0))
    if len(absent):
        context.note(f"These texts have no such {attribute}: {some_of(absent)}.")
    return words


def frequent_words(
    context: Context, text: DatedText, attribute: str, wanted: Mask, min_count: int | None
) -> Words:
    """The words with a letter that are frequent enough, also on each side. The commonest first."""
    types = text.corpus.lexicon[attribute]
    tokens = int(text.timeline.sizes.sum())
    least = min_count or max(_LEAST_FREQUENT, int(round(math.sqrt(tokens) / 15, -1)))
    has_letter = types.where(types.values.str.contains(r"\p{L}").to_numpy())
    words = Words(text, types.values, np.where(wanted & has_letter, types.ids, -1))
    totals = words.by_period.sum(axis=1)
    frequent = np.flatnonzero(totals >= least)
    frequent = frequent[np.argsort(-totals[frequent], kind="stable")]
    on_a_side = min(_FEWEST_ON_A_SIDE, max(least // 2, 1))
    both = frequent[words.by_side.min(axis=0)[frequent] >= on_a_side]
    context.note(
        f"The frequent words have {least:,} or more tokens; --min-count sets another number."
    )
    if one_sided := len(frequent) - len(both):
        context.note(
            f"Not ranked: {counted(one_sided, 'frequent word')} with fewer than {on_a_side} early "
            "or late uses."
        )
    if len(both) > MAX_WORDS:
        context.note(f"Left out: all but the {MAX_WORDS:,} commonest words.")
    return words.take(both[:MAX_WORDS])
