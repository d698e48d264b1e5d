"""The tables `tests` and `fit`. They take a dozen more fits, so they are made when first read."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.variation.formula.contrasts import Contrast
from workbench.analyses.variation.formula.design import ModelFrame
from workbench.analyses.variation.formula.syntax import RandomTerm, Term, term_name
from workbench.core.rows import FrameRows, Rows
from workbench.stats.mixed.assessment import (
    Scores,
    fixed_term_test,
    held_out_scores,
    random_term_test,
)
from workbench.stats.mixed.fitting import fit_models
from workbench.stats.mixed.model import Model, log_binomial_coefficients

_TESTS: dict[str, Any] = {
    **dict.fromkeys(["term", "kind"], pl.String),
    "chi_square": pl.Float64,
    "degrees_of_freedom": pl.Int64,
    "p_value": pl.Float64,
    **dict.fromkeys(["outcome", "remark"], pl.String),
}
_FIT: dict[str, Any] = {
    **dict.fromkeys(["outcome", "against"], pl.String),
    **dict.fromkeys(["hits", "parameters"], pl.Int64),
    **dict.fromkeys(["log_likelihood", "aic", "bic", "c", "accuracy"], pl.Float64),
    **dict.fromkeys(["held_out_c", "held_out_accuracy", "baseline"], pl.Float64),
    "held_out": pl.String,
    "folds": pl.Int64,
    "singular": pl.Boolean,
}


class DeferredRows(FrameRows):
    """A table of known length, which is computed when it is first read."""

    def __init__(self, length: int, compute: Callable[[], pl.DataFrame]) -> None:
        super().__init__(pl.DataFrame())
        self._length, self._compute = length, compute
        self._lock = threading.Lock()
        self._is_computed = False

    def __len__(self) -> int:
        return self._length

    def page(self, offset: int, length: int) -> pl.DataFrame:
        return self.frame().slice(offset, length)

    def frame(self) -> pl.DataFrame:
        with self._lock:
            if not self._is_computed:
                self._frame, self._is_computed = self._compute(), True
            return self._frame


@dataclass(frozen=True)
class _Smaller:
    """A model that lacks some fixed terms, or one term of one grouping."""

    fixed: frozenset[Term] = frozenset()
    grouping: int | None = None
    varying: Term = ()  # the slope that this grouping lacks. Without its intercept, it is gone.

    def of(self, model: Model, frame: ModelFrame) -> Model:
        groupings = list(model.groupings)
        if self.grouping is not None and self.varying:
            own, kept = (
                groupings[self.grouping],
                ~frame.random[self.grouping].of_terms([self.varying]),
            )
            groupings[self.grouping] = replace(own, design=own.design[:, kept])
        elif self.grouping is not None:
            del groupings[self.grouping]
        design = model.design[:, ~frame.fixed.of_terms(list(self.fixed))]
        return replace(model, design=design, groupings=groupings)


@dataclass(frozen=True)
class _Comparison:
    name: str
    larger: _Smaller
    smaller: _Smaller
    tested: Term | None = None  # the fixed term


def _containing(term: Term, terms: tuple[Term, ...]) -> frozenset[Term]:
    return frozenset(other for other in terms if set(term) < set(other))


def _comparisons(frame: ModelFrame) -> list[_Comparison]:
    """A fixed term is tested without the interactions that contain it (Type II).

    Of a grouping, each slope is tested, or its intercept if it has no slope.
    """
    formula, found = frame.formula, []
    for term in filter(None, formula.fixed):
        above = _containing(term, formula.fixed)
        found.append(_Comparison(term_name(term), _Smaller(above), _Smaller(above | {term}), term))
    for number, random in enumerate(formula.random):
        for term in random.terms:
            if not _containing(term, random.terms):
                name = str(RandomTerm((term,), random.grouping))
                found.append(_Comparison(name, _Smaller(), _Smaller(frozenset(), number, term)))
    return found


def tests_table(frame: ModelFrame, contrasts: list[Contrast]) -> Rows:
    comparisons = _comparisons(frame)

    def compute() -> pl.DataFrame:
        rows = [row for each in contrasts for row in _tests(frame, each, comparisons)]
        return pl.DataFrame(rows, schema=_TESTS).fill_nan(None)

    return DeferredRows(len(comparisons) * len(contrasts), compute)


def _tests(
    frame: ModelFrame, contrast: Contrast, comparisons: list[_Comparison]
) -> list[dict[str, Any]]:
    sides = (side for each in comparisons for side in (each.larger, each.smaller))
    models = {side: side.of(contrast.model, frame) for side in dict.fromkeys(sides)}
    others = [side for side in models if side != _Smaller()]
    found = fit_models([models[side] for side in others], "Testing each term")
    fits = {_Smaller(): contrast.fit} | dict(zip(others, found, strict=True))
    rows = []
    for each in comparisons:
        larger, smaller = fits[each.larger], fits[each.smaller]
        kind = "random" if each.tested is None else "fixed"
        row: dict[str, Any] = {"term": each.name, "kind": kind, "outcome": contrast.name}
        rows.append(row)
        if larger is None or smaller is None:
            row["remark"] = "a smaller model did not converge"
            continue
        if each.tested is None:
            test = random_term_test(larger, smaller)
        else:
            kept = ~frame.fixed.of_terms(list(each.larger.fixed))
            tested = frame.fixed.of_terms([each.tested])[kept]
            test = fixed_term_test(models[each.larger], larger, smaller, tested)
        row |= {"chi_square": test.statistic, "p_value": test.p_value}
        row["degrees_of_freedom"] = test.degrees_of_freedom
        if not test.degrees_of_freedom:
            row["remark"] = "it follows from the other terms"
        elif each.larger.fixed:
            row["remark"] = "tested without its interactions"
    return rows


def fit_table(frame: ModelFrame, contrasts: list[Contrast], held_out: str) -> Rows:
    def compute() -> pl.DataFrame:
        rows = [_fit(frame, contrast) | {"held_out": held_out} for contrast in contrasts]
        return pl.DataFrame(rows, schema=_FIT).fill_nan(None)

    return DeferredRows(len(contrasts), compute)


def _fit(frame: ModelFrame, contrast: Contrast) -> dict[str, Any]:
    model, fit, counts = contrast.model, contrast.fit, contrast.counts
    height = fit.log_likelihood
    if frame.outcome.is_counted:
        height += log_binomial_coefficients(counts[:, 1], counts.sum(axis=1))
    scores = Scores.of(fit.log_odds(model), model.successes, model.trials)
    held_out, folds = held_out_scores(model, contrast.folds)
    return {
        "outcome": contrast.name,
        "against": frame.outcome.names[0],
        "hits": round(counts.sum()),
        "parameters": fit.parameters,
        "log_likelihood": height,
        "aic": 2 * fit.parameters - 2 * height,
        "bic": np.log(len(counts)) * fit.parameters - 2 * height,
        "c": scores.c,
        "accuracy": scores.accuracy,
        "held_out_c": held_out and held_out.c,
        "held_out_accuracy": held_out and held_out.accuracy,
        "baseline": counts.sum(axis=0).max() / counts.sum(),
        "folds": folds,
        "singular": any(found.singular for found in fit.groups),
    }
