"""Comparisons, worked out once for each distinct value of an attribute."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from workbench.core.arrays import Floats, Mask
from workbench.core.errors import QueryError, WorkbenchError
from workbench.query import tree
from workbench.query.columns import Column, numbers_in
from workbench.query.values import folded, set_members, value_mask
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import Attribute, plain_apostrophes

_INEQUALITIES = ("<", "<=", ">", ">=")


def _differ(a: Any, b: Any) -> Any:
    """False for NaN, as every other comparison is."""
    return (a < b) | (a > b)


ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": _differ,
    "!==": _differ,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def as_number(sign: str, operand: tree.Operand) -> tree.Operand:
    """Sketch Engine puts a number in quotes: year >= "1900"."""
    if not isinstance(operand, tree.Text) or sign not in _INEQUALITIES:
        return operand
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", operand.value):
        return tree.Number(float(operand.value), operand.column)
    return operand


def values_passing(
    values: pl.Series, comparison: tree.Comparison, word_lists: Mapping[str, list[str]]
) -> Mask:
    """For each value: whether a comparison with a text, a word list or a number holds."""
    sign = comparison.operator
    right = as_number(sign, comparison.right)
    if isinstance(right, tree.Number) and sign in ORDERINGS:
        return np.asarray(ORDERINGS[sign](numbers_in(values), right.value))
    if isinstance(right, tree.Number) or sign in _INEQUALITIES:
        raise WorkbenchError('a number goes after < or >, and a "value" after = or contains.')
    if isinstance(right, tree.Text):
        patterns, as_words = [right.value], sign.endswith("==")
    else:
        as_words = isinstance(right, tree.WordList)
        name = getattr(right.arguments[0] if isinstance(right, tree.Call) else right, "name", "")
        if name not in word_lists:
            raise WorkbenchError(
                f'there is no word list ${name}. Start with define ${name} = "a b c"; '
                f"or give --word-list {name}=FILE."
            )
        patterns = word_lists[name]
    flags = getattr(comparison.left, "flags", "") + right.flags
    if sign.endswith(("contains", "matches")):
        members = set_members(values)
        sizes = members.list.len().to_numpy()
        listed = members.filter(sizes > 0).explode()
        passed = value_mask(listed, patterns, flags, as_words=as_words)
        counts = np.bincount(np.repeat(np.arange(len(sizes)), sizes), passed, len(sizes))
        # As in CQP, an empty set neither contains nor matches anything.
        passing: Mask = counts > 0
        if sign.endswith("matches"):
            passing &= counts == sizes
    else:
        passing = value_mask(values, patterns, flags, as_words=as_words)
    return ~passing if sign.startswith(("!", "not")) else passing


def same_numbers(left: Column, right: Column, comparison: tree.Comparison) -> tuple[Column, Column]:
    """Number the values of two columns alike, so that their texts can be compared as numbers."""
    if comparison.operator in _INEQUALITIES:
        reason = f"{comparison.operator} compares numbers. Put int() around both sides."
        raise QueryError(reason, comparison.left.column)
    flags = "".join(getattr(side, "flags", "") for side in (comparison.left, comparison.right))
    values = left.attribute.values
    if right.attribute is not left.attribute:
        values = pl.concat([values, right.attribute.values])
    ids: Floats
    if right.attribute is left.attribute and not flags:
        ids = left.attribute.plain_ids
    else:
        plain = folded(values if "l" in flags else plain_apostrophes(values), flags)
        ids = Attribute.encode(plain).ids.astype(float)
    return (
        replace(left, numbers=ids[: len(left.attribute.values)]),
        replace(right, numbers=ids[len(ids) - len(right.attribute.values) :]),
    )


def measured(corpus: StoredCorpus, function: str, column: Column) -> Column:
    """The column with the numbers that int(), strlen(), ambiguity() or f() gives its values."""
    values = column.attribute.values
    if function == "strlen":
        numbers = values.str.len_chars().to_numpy()
    elif function == "ambiguity":
        numbers = set_members(values).list.len().to_numpy()
    elif function == "f":
        types = Attribute.encode(plain_apostrophes(values)).ids
        sizes = corpus.lexicon.counts if column.edges is None else np.diff(column.edges)
        numbers = np.bincount(types.take(column.attribute.ids), sizes, len(values)).take(types)
    else:
        numbers = np.trunc(numbers_in(values))
    return replace(column, numbers=numbers.astype(float))
