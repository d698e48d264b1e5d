"""From a formula and its data to the matrices of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.syntax import Formula, Node, Term, term_name
from workbench.analyses.variation.formula.variables import (
    Categories,
    Variable,
    categories,
    variable,
)
from workbench.analyses.variation.predictors import INTERCEPT
from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import some_of
from workbench.stats.inference.design import numbered

MAX_COEFFICIENTS = 150
MAX_VARYING = 8  # the intercept and the slopes of one grouping
MAX_OUTCOMES = 12
YEAR, PERIOD = "year", "period"
_YEARS = (1000, 2100)  # a number that stays between these is taken for a date


@dataclass(frozen=True)
class Outcome:
    names: Sequence[str]  # each of the others is set against the first
    counts: Floats  # a row for each row of the data, and a column for each name
    column: str = ""  # whose values the names are; empty if each row holds counts of both

    @property
    def is_counted(self) -> bool:
        return not self.column

    def label(self, name: str) -> str:
        """A name for sentences and figures, where 1 or TRUE alone would say nothing."""
        is_bare = name.isdigit() or name.lower() in ("true", "false", "yes", "no")
        return f"{self.column} = {name}" if is_bare and self.column else name


@dataclass(frozen=True)
class Columns:
    """How some terms become the columns of a matrix."""

    terms: Sequence[Term]
    # For each term and each of its variables, the columns of the variable's encoding that are used.
    used: Sequence[Sequence[range]]
    names: Sequence[str]
    term_of_column: Ints

    def matrix(self, encoded: Mapping[Node, Floats], rows: int) -> Floats:
        """Each term's columns are the products of its variables'. The first one varies fastest."""
        blocks = []
        for term, used in zip(self.terms, self.used, strict=True):
            block = np.ones((rows, 1))
            for node, columns in zip(term, used, strict=True):
                own = encoded[node][:, columns.start : columns.stop]
                block = (own[:, :, None] * block[:, None, :]).reshape(rows, -1)
            blocks.append(block)
        return np.hstack(blocks)

    def of_terms(self, terms: Sequence[Term]) -> Mask:
        """The columns that belong to these terms."""
        return np.array([term in terms for term in self.terms])[self.term_of_column]


class ModelFrame:
    """The variables of a formula, for each row of its data."""

    def __init__(self, formula: Formula, data: pl.DataFrame) -> None:
        self.formula, self.data = formula, data
        self.outcome = _outcome(formula.outcome, data)
        self.variables: dict[Node, Variable] = {}
        self.centres: dict[str, int] = {}  # the years from which dates are counted
        for node in formula.predictors:
            self.variables[node] = found = variable(node, data)
            values = found.codes if isinstance(found, Categories) else found
            if not np.ptp(values, axis=0).any():
                raise WorkbenchError(f"All hits have the same {node}, so it predicts nothing.")
            if node.kind == "name" and self.is_date(str(node)) and self._can_be_centred(node):
                self.centres[str(node)] = centre = int(np.median(values))
                self.variables[node] = values.astype(float) - centre
        self.fixed = self._columns(formula.fixed, MAX_COEFFICIENTS, "The fixed terms")
        self.random = [self._columns(each.terms, MAX_VARYING, str(each)) for each in formula.random]
        self.groups = [_groups(each.grouping, data) for each in formula.random]

    def is_date(self, name: str) -> bool:
        column = self.data[name]
        if not column.dtype.is_numeric():
            return False
        return name.lower() == "year" or column.is_between(*_YEARS).all()

    @cached_property
    def time(self) -> str | None:
        """The column that dates the rows, if a fixed term is made from one."""
        names = [name for term in self.formula.fixed for node in term for name in node.columns()]
        if YEAR in self.data and {YEAR, PERIOD}.intersection(names) and self.is_date(YEAR):
            return YEAR
        dates = [name for name in names if self.is_date(name)]
        return min(dates, key=lambda name: name.lower() != YEAR, default=None)

    def reads_time(self, node: Node) -> bool:
        family = {YEAR, PERIOD} if self.time == YEAR else {self.time}
        return bool(family.intersection(node.columns()))

    def _can_be_centred(self, node: Node) -> bool:
        """Whether the model stays the same, as it does if a:year comes with a, and year with 1."""
        for terms in [self.formula.fixed, *(each.terms for each in self.formula.random)]:
            present = set(map(frozenset, terms))
            if any(term - {node} not in present for term in present if node in term):
                return False
        return True

    def encoded(self, rows: Ints) -> dict[Node, Floats]:
        """Each variable at these rows: its numbers, or a column of 0 and 1 for each level."""
        return {
            node: np.eye(len(found.levels))[found.codes[rows]]
            if isinstance(found, Categories)
            else found[rows]
            for node, found in self.variables.items()
        }

    @cached_property
    def patterns(self) -> Ints:
        """A number for each row. Rows that agree in every predictor and group share it."""
        keys = [np.zeros(self.data.height, dtype=np.int64), *(each.codes for each in self.groups)]
        for found in self.variables.values():
            if isinstance(found, Categories):
                keys.append(found.codes)
            else:
                keys += [np.unique(column, return_inverse=True)[1] for column in found.T]
        return numbered(*keys)

    def _labels(self, node: Node) -> list[str]:
        found = self.variables[node]
        if isinstance(found, Categories):
            return [f"{shown_name(node)}={level}" for level in found.levels]
        if found.shape[1] == 1:
            return [str(node)]
        return [f"{node}[{number}]" for number in range(1, found.shape[1] + 1)]

    def _columns(self, terms: Sequence[Term], most: int, what: str) -> Columns:
        """As in R, a category lacks its first level where an earlier term stands for that."""
        labels = {node: self._labels(node) for term in terms for node in term}
        has_constant, used = () in terms, []
        for place, term in enumerate(terms):
            ranges = []
            for node in term:
                first = 0
                if isinstance(self.variables[node], Categories):
                    rest = set(term) - {node}
                    is_covered = not rest or any(rest <= set(other) for other in terms[:place])
                    first = int(is_covered and has_constant)
                    has_constant = True
                ranges.append(range(first, len(labels[node])))
            used.append(ranges)
        widths = [prod(map(len, ranges)) for ranges in used]
        if sum(widths) > most:
            widest = max(labels, key=lambda node: len(labels[node]))
            raise WorkbenchError(
                f"{what} would need {sum(widths):,} coefficients, and may have {most}. {widest} "
                f"has {len(labels[widest]):,} values, such as {some_of(labels[widest], 3)}. Leave "
                f"it out, or make it a random effect: (1 | {widest})."
            )
        names = []
        for term, ranges in zip(terms, used, strict=True):
            parts = [labels[node][each.start :] for node, each in zip(term, ranges, strict=True)]
            names += [":".join(each[::-1]) or INTERCEPT for each in product(*parts[::-1])]
        return Columns(terms, used, names, np.repeat(np.arange(len(terms)), widths))


def shown_name(node: Node) -> str:
    """The name of a category, without the factor() or relevel() around it."""
    return next(node.columns(), str(node))


def _outcome(node: Node, data: pl.DataFrame) -> Outcome:
    if (node.kind, node.value) == ("call", "cbind"):
        return _counted_outcome(node, data)
    found = categories(node, data)
    if not 2 <= len(found.levels) <= MAX_OUTCOMES:
        raise WorkbenchError(
            f"The outcome must be a choice between 2 to {MAX_OUTCOMES} values, and {node} has "
            f"{len(found.levels):,}: {some_of(found.levels, 5)}."
        )
    return Outcome(found.levels, np.eye(len(found.levels))[found.codes], shown_name(node))


def _counted_outcome(node: Node, data: pl.DataFrame) -> Outcome:
    """cbind(successes, failures), for a table with counts."""
    parts = [variable(part, data) for part in node.parts[::-1]]
    numbers = [part for part in parts if not isinstance(part, Categories)]
    if len(parts) == len(numbers) == 2:
        counts = np.hstack(numbers)
        if counts.shape[1] == 2 and (counts >= 0).all() and (counts == counts.round()).all():
            return Outcome([str(part) for part in node.parts[::-1]], counts)
    raise WorkbenchError(f"{node} needs two columns of counts: whole numbers that are 0 or more.")


def _groups(grouping: Term, data: pl.DataFrame) -> Categories:
    parts = [categories(node, data) for node in grouping]
    found = parts[0]
    if len(parts) > 1:
        codes = numbered(*(part.codes for part in parts))
        first = np.unique(codes, return_index=True)[1]
        names = [":".join(part.levels[part.codes[row]] for part in parts) for row in first]
        found = Categories(names, codes)
    if len(found.levels) < 2:
        raise WorkbenchError(
            f"All hits have the same {term_name(grouping)}, so it cannot be a random effect."
        )
    return found
