"""The values of a formula's variables: columns, and the few functions that it may apply to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.syntax import Node
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.formats.metadata.field_types import typed_field
from workbench.stats.mixed.bases import b_spline, natural_spline, polynomial

MOST_BASIS_COLUMNS = 12
_LIKE_A_NUMBER = r"^[-+−]?[\d.,\s]+$"
_FEWEST_NUMBERS = 5
_OPERATORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "scale": lambda x: (x - x.mean()) / x.std(ddof=1),
    "I": np.asarray,
    "as.numeric": np.asarray,
    "": np.asarray,
}
# Each with the name of its second argument, and that argument's default.
_BASES = {
    "ns": (natural_spline, "df", 3),
    "spline": (natural_spline, "df", 3),
    "bs": (b_spline, "df", 3),
    "poly": (polynomial, "degree", 1),
}
_CATEGORIES = ("factor", "as.factor", "relevel")


@dataclass(frozen=True)
class Categories:
    levels: Sequence[str]  # those that occur. The others are compared with the first.
    codes: Ints  # for each row, its place in `levels`


Variable = Categories | Floats  # numbers have a row for each row, and one or more columns


def variable(node: Node, data: pl.DataFrame) -> Variable:
    """`data` has a value in every cell."""
    is_text = node.is_column and not data[str(node)].dtype.is_numeric()
    if is_text:
        _refuse_damaged_numbers(data[str(node)])
    if is_text or (node.kind == "call" and node.value in _CATEGORIES):
        return categories(node, data)
    if node.kind != "call" or node.value not in _BASES:
        return _finite(node, data)[:, None]
    basis, name, default = _BASES[node.value]
    given = _second_argument(node, name) or str(default)
    values = _finite(node.parts[0], data)
    most = min(MOST_BASIS_COLUMNS, len(np.unique(values)) - 1)
    if not given.isdecimal() or not 1 <= int(given) <= most:
        raise WorkbenchError(
            f"In {node}, the {name} must be a whole number from 1 to {MOST_BASIS_COLUMNS}, and "
            f"below the number of different values, which is {len(np.unique(values)):,}."
        )
    return basis(values, int(given))


def _refuse_damaged_numbers(column: pl.Series) -> None:
    """One stray word would otherwise turn a column of numbers into dozens of categories."""
    if column.dtype != pl.String:
        return
    values = column.unique(maintain_order=True)
    looks_numeric = values.str.contains(_LIKE_A_NUMBER)
    most_are_numbers = looks_numeric.sum() >= max(_FEWEST_NUMBERS, 0.75 * len(values))
    if most_are_numbers and not typed_field(values).dtype.is_numeric():
        odd = values.filter(~looks_numeric)
        raise WorkbenchError(
            f"{column.name} looks like numbers, but '{(odd if len(odd) else values)[0]}' cannot be "
            f"read as one. Write plain numbers, or factor({column.name}) for categories."
        )


def categories(node: Node, data: pl.DataFrame) -> Categories:
    """The levels are in the order of the alphabet or of their numbers, as in R."""
    if node.is_column:
        return categories_of(data[str(node)])
    if node.kind != "call" or node.value not in _CATEGORIES:
        return categories_of(pl.Series(_finite(node, data)))
    found = categories(node.parts[0], data)
    first = _second_argument(node, "ref")
    if first is None:
        return found
    if first not in found.levels:
        raise WorkbenchError(unknown(f"value of {node.parts[0]}", first, found.levels))
    levels = [first, *(level for level in found.levels if level != first)]
    places = np.argsort([found.levels.index(level) for level in levels])
    return Categories(levels, places[found.codes])


def categories_of(column: pl.Series) -> Categories:
    values = column.unique()
    if values.dtype == pl.String:
        numbers = typed_field(values)
        key = numbers if numbers.dtype.is_numeric() else values.str.to_lowercase()
        values = pl.DataFrame({"key": key, "value": values}).sort("key", "value")["value"]
    else:
        values = values.sort()  # an Enum, such as the variants, keeps its own order
    levels = values.cast(pl.String)
    codes = column.cast(pl.String).cast(pl.Enum(levels)).to_physical().to_numpy().astype(np.int64)
    return Categories(levels.to_list(), codes)


def _second_argument(call: Node, name: str) -> str | None:
    """A function's one option, which may be given with its name."""
    if len(call.parts) == 1:
        return None
    given = call.parts[1]
    if (given.kind, given.value) == ("operator", "=") and given.parts[0].value == name:
        given = given.parts[1]
    if len(call.parts) > 2 or given.kind not in ("number", "text"):
        example = "'value'" if name == "ref" else "3"
        raise WorkbenchError(f"Write {call} as {call.value}({call.parts[0]}, {name} = {example}).")
    return given.value


def _finite(node: Node, data: pl.DataFrame) -> Floats:
    with np.errstate(all="ignore"):
        values = _numbers(node, data)
    if undefined := int((~np.isfinite(values)).sum()):
        advice = ""
        if node.value.startswith("log"):
            advice = f" A logarithm needs numbers above 0: try log({node.parts[0]} + 1)."
        raise WorkbenchError(f"{node} has no value in {undefined:,} of the rows.{advice}")
    return values


def _numbers(node: Node, data: pl.DataFrame) -> Floats:
    if node.is_column:
        column = data[str(node)]
        numbers = column if column.dtype.is_numeric() else typed_field(column.cast(pl.String))
        if not numbers.dtype.is_numeric():
            words = numbers.filter(numbers.cast(pl.Float64, strict=False).is_null())
            example = (words if len(words) else numbers)[0]
            raise WorkbenchError(f"{node} must hold numbers here, and has the value '{example}'.")
        return numbers.cast(pl.Float64).to_numpy()
    if node.kind == "number":
        return np.full(data.height, float(node.value))
    if node.kind == "operator" and node.value in _OPERATORS:
        *left, right = (_numbers(part, data) for part in node.parts)
        return _OPERATORS[node.value](left[0], right) if left else -right
    if node.kind == "call" and node.value in _FUNCTIONS:
        if len(node.parts) > 1:
            raise WorkbenchError(f"In {node}, only one number may stand in the parentheses.")
        return _FUNCTIONS[node.value](_numbers(node.parts[0], data))
    raise WorkbenchError(f"'{str(node)[:40]}' cannot stand where a number is needed.")


def check_functions(node: Node) -> None:
    """Refuse a function that is none of ours, before its arguments are taken for columns."""
    known = [*_BASES, *_FUNCTIONS, *_CATEGORIES, "distance", "cbind"]
    if node.kind == "call" and node.value not in known:
        raise WorkbenchError(unknown("function", node.value, filter(None, known)))
    for part in node.parts:
        check_functions(part)
