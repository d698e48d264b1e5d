"""Matching regular expressions and word lists against an attribute's distinct values.

Polars runs the expressions in linear time, so none can hang a search.
"""

import re
import unicodedata

import numpy as np
import polars as pl

from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, in_parallel
from workbench.query import regex
from workbench.store.lexicon import plain_apostrophes, without_case

_SPECIAL = re.compile(r'[\\.^$*+?()\[\]{}|"]')
_LITERAL = re.compile(r"(?:[^\\.^$*+?()\[\]{}|]|\\[^\w\s])*")
_MOST_WORDS_IN_A_REGEX = 200
_MANY_VALUES = 50_000  # so many are matched on all cores


def quoted(word: str) -> str:
    """A CQL string that matches this word, with either kind of apostrophe."""
    return '"' + _SPECIAL.sub(r"\\\g<0>", word) + '"'


def folded(values: pl.Series, flags: str) -> pl.Series:
    """Without letter case (flag c) or diacritics (flag d)."""
    if "d" in flags:
        values = values.str.normalize("NFD").str.replace_all(r"\p{M}", "").str.normalize("NFC")
    if "c" in flags:
        values = without_case(values)
    return values


def _plain_words(pattern: str) -> list[str] | None:
    """The words of an expression that is only words and bars."""
    if "\\|" in pattern:
        return None
    options = pattern.split("|")
    if not all(_LITERAL.fullmatch(option) for option in options):
        return None
    return [re.sub(r"\\(.)", r"\1", option) for option in options]


def exact_words(pattern: str) -> list[str] | None:
    """The only values that an expression without flags matches, if it is plain words."""
    if any(mark in pattern for mark in regex.APOSTROPHES):
        return None
    return _plain_words(unicodedata.normalize("NFC", pattern))


def value_mask(
    values: pl.Series, patterns: list[str], flags: str, *, as_words: bool = False
) -> Mask:
    """Which values match one of the patterns as a whole.

    The patterns are regular expressions, unless `as_words` is set or the flags have l. An
    apostrophe matches both the straight and the curly one, unless the flags have l.
    """
    if not patterns:
        return np.zeros(len(values), dtype=np.bool_)
    patterns = [unicodedata.normalize("NFC", pattern) for pattern in patterns]
    if "d" in flags:
        values = folded(values, "d")
        patterns = folded(pl.Series(patterns), "d").to_list()
    pattern, ignore_case = "|".join(patterns), "c" in flags
    words = patterns if as_words or "l" in flags else _plain_words(pattern)
    if words is None:
        expression = regex.translated(pattern, ignore_case=ignore_case)
        return _regex_mask(values, expression, pattern, ignore_case)
    either_apostrophe = "l" not in flags and any(mark in pattern for mark in regex.APOSTROPHES)
    if ignore_case and len(words) <= _MOST_WORDS_IN_A_REGEX:
        options = [regex.literal(word, either_apostrophe=either_apostrophe) for word in words]
        return _regex_mask(values, "|".join(options), pattern, ignore_case)
    wanted = pl.Series(words)
    if either_apostrophe:
        values, wanted = plain_apostrophes(values), plain_apostrophes(wanted)
    if ignore_case:
        values, wanted = folded(values, "c"), folded(wanted, "c")
    return (values == wanted[0] if len(wanted) == 1 else values.is_in(wanted.implode())).to_numpy()


def _regex_mask(values: pl.Series, expression: str, typed: str, ignore_case: bool) -> Mask:
    modes = "(?is)" if ignore_case else "(?s)"
    try:
        if ")" in typed:  # "a)(b" would compile once it is wrapped in brackets
            pl.Series([""]).str.contains(expression)
        whole = f"{modes}^(?:{expression})$"
        if len(values) < _MANY_VALUES:
            return values.str.contains(whole).to_numpy()
        parts = values.to_frame().iter_slices(1 + len(values) // CORES)
        masks = in_parallel(lambda part: part[:, 0].str.contains(whole).to_numpy(), list(parts))
        return np.concatenate(masks)
    except pl.exceptions.PolarsError as error:
        reasons = re.findall(r"^error: (.*)|(exceeds size limit)", str(error), re.MULTILINE)
        reason = "".join(reasons[-1]) if reasons else "it does not compile"
        raise WorkbenchError(
            f'"{typed[:40]}" is no valid regex ({reason}). Add %l to search for exactly this text.'
        ) from None


def set_members(values: pl.Series) -> pl.Series:
    """Each value as a list: sets are written |a|b| or Case=Nom|Number=Sing, and may be empty."""
    members = values.str.strip_chars("|").str.split("|")
    return members.list.eval(pl.element().filter(pl.element() != ""))
