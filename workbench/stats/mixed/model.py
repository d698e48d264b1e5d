"""A logistic model with random effects, and its fit by the library glmm.

    successes ~ Binomial(trials, p),   logit p = X beta + sum over groupings of Z b[level]

The effects b of one grouping are normal around 0, with a covariance of their own. They are
integrated out by Laplace's approximation, as in lme4's glmer (Bates, Mächler, Bolker & Walker 2015).
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.task import CORES, progress
from workbench.core.workers import in_workers
from workbench.stats.regression import Errors, LogisticFit, independent_columns, logistic

# glmm holds Python's lock while it works. A model beyond one of these sizes is fitted in a process
# of its own, so that the terminal UI goes on answering and the fit can be cancelled.
_MANY_ROWS = 20_000
_MANY_CROSSED_EFFECTS = 200
_MANY_COVARIANCES = 6
_SINGULAR = 1e-7  # a variance, in the direction of standardized predictors in which it is least


@dataclass(frozen=True)
class Grouping:
    """One random term, such as (1 + year | verb). Each array has a row for each of the model's."""

    levels: Ints
    design: Floats  # Z. Its first column is all ones.

    @property
    def width(self) -> int:
        return int(self.design.shape[1])

    @property
    def effect_count(self) -> int:
        return len(distinct(self.levels)) * self.width

    @property
    def covariance_count(self) -> int:
        """The number of its variances and correlations."""
        return self.width * (self.width + 1) // 2


@dataclass(frozen=True)
class Model:
    """A row stands for all the hits that agree in every predictor."""

    design: Floats  # X
    successes: Floats
    trials: Floats
    groupings: Sequence[Grouping] = ()
    units: Ints | None = None  # without groupings, the standard errors allow for these
    errors: Errors = "jackknife"

    def take(self, rows: Mask | Ints) -> Self:
        return replace(
            self,
            design=self.design[rows],
            successes=self.successes[rows],
            trials=self.trials[rows],
            groupings=[Grouping(each.levels[rows], each.design[rows]) for each in self.groupings],
            units=None if self.units is None else self.units[rows],
        )

    @property
    def is_large(self) -> bool:
        if not self.groupings:
            return False
        counts = [each.effect_count for each in self.groupings]
        return (
            len(self.trials) > _MANY_ROWS
            or sum(counts) - max(counts) > _MANY_CROSSED_EFFECTS
            or sum(each.covariance_count for each in self.groupings) > _MANY_COVARIANCES
            or sum(each.width > 1 for each in self.groupings) > 1
        )


@dataclass(frozen=True)
class GroupEffects:
    """What was estimated for one grouping, in the units of its design."""

    covariance: Floats
    levels: Ints  # those that have rows, in order
    effects: Floats  # the conditional modes: a row for each of `levels`
    singular: bool

    def of_levels(self, levels: Ints) -> Floats:
        """A row of effects for each of `levels`. A level that was not seen gets zeros."""
        places = np.searchsorted(self.levels, levels).clip(max=len(self.levels) - 1)
        effects: Floats = self.effects[places] * (self.levels[places] == levels)[:, None]
        return effects


@dataclass(frozen=True)
class ModelFit:
    """A fit that converged. A column that is not `estimated` has the coefficient 0."""

    fixed: LogisticFit
    estimated: Mask  # false for a column of the design that follows from the ones before it
    log_likelihood: float  # of the single hits, so without binomial coefficients
    parameters: int
    groups: Sequence[GroupEffects] = ()

    def log_odds(self, model: Model) -> Floats:
        """For each row of this or of new data, with the effects of the levels that were seen."""
        log_odds: Floats = np.einsum("ij,j->i", model.design, self.fixed.coefficients)
        for grouping, found in zip(model.groupings, self.groups, strict=True):
            log_odds += (grouping.design * found.of_levels(grouping.levels)).sum(axis=1)
        return log_odds


def require_glmm() -> None:
    if find_spec("glmm") is None:
        raise WorkbenchError(
            "Random effects need the package glmm, which has no build for Intel Macs, or for "
            "Windows and Linux on ARM. Elsewhere, run: pip install glmm. A formula without "
            "(1 | ...) works here, and its errors allow for units. The table `hits` can go to lme4."
        )


def fit_models(models: Sequence[Model], label: str) -> Iterator[ModelFit | None]:
    """`fit_model` for each, with progress. Large ones are fitted in other processes."""
    apart = any(model.is_large for model in models)
    progress(label, 0, len(models))
    with closing(in_workers(fit_model, models, None, CORES if apart else 1, apart=apart)) as fits:
        for done, fit in enumerate(fits, 1):
            progress(label, done, len(models))
            yield fit


def fit_model(model: Model) -> ModelFit | None:
    """The maximum likelihood fit, or None if it does not converge."""
    estimated = independent_columns(model.design)
    standard, back = standardized(model.design[:, estimated])
    inner = replace(model, design=standard)
    fit = _with_random_effects(inner) if model.groupings else _without_random_effects(inner)
    if fit is None:
        return None
    to_own_units = np.zeros((len(estimated), len(back)))
    to_own_units[estimated] = back
    fixed = replace(
        fit.fixed,
        coefficients=to_own_units @ fit.fixed.coefficients,
        covariance=to_own_units @ fit.fixed.covariance @ to_own_units.T,
    )
    return replace(fit, fixed=fixed, estimated=estimated)


def standardized(design: Floats) -> tuple[Floats, Floats]:
    """X T, whose columns are uncorrelated and have a mean square of 1, and T itself.

    After a column of ones, this centres and scales each number. A coefficient c of X T is the
    coefficient T c of X, so the model stays the same, whatever its interactions.
    """
    if not design.shape[1]:
        return design, np.zeros((0, 0))
    triangle = np.linalg.qr(design, mode="r") / len(design) ** 0.5
    back = np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None])
    return np.einsum("ij,jk->ik", design, back), back


def separating_column(model: Model) -> int | None:
    """The column that does most to predict some rows perfectly, if the fixed effects do that."""
    estimated = np.flatnonzero(independent_columns(model.design))
    standard, back = standardized(model.design[:, estimated])
    fit = logistic(standard, model.successes, trials=model.trials)
    if fit.converged:
        return None
    sizes = np.abs(back @ fit.coefficients) * model.design[:, estimated].std(axis=0)
    return int(estimated[sizes.argmax()])


def _without_random_effects(model: Model) -> ModelFit | None:
    fixed = logistic(model.design, model.successes, model.units, model.errors, trials=model.trials)
    if not fixed.converged:
        return None
    log_odds = np.einsum("ij,j->i", model.design, fixed.coefficients)
    height = (model.successes * log_odds - model.trials * np.logaddexp(0, log_odds)).sum()
    columns = len(fixed.coefficients)
    return ModelFit(fixed, np.ones(columns, dtype=np.bool_), float(height), columns)


def log_binomial_coefficients(successes: Floats, trials: Floats) -> float:
    """The sum of log (trials choose successes)."""
    from scipy.special import gammaln

    return float(
        (gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)).sum()
    )


def _with_random_effects(model: Model) -> ModelFit | None:
    """glmm reads only a formula that is made here, of names such as x0 and g1."""
    import glmm

    data: dict[str, Any] = {"yes": model.successes, "no": model.trials - model.successes}
    fixed_names = [f"x{number}" for number in range(model.design.shape[1])]
    data |= dict(zip(fixed_names, model.design.T, strict=True))
    terms, seen, backs = {}, [], []
    for number, grouping in enumerate(model.groupings):
        levels, codes = np.unique(grouping.levels, return_inverse=True)
        if len(levels) < 2 or not independent_columns(grouping.design).all():
            return None
        standard, back = standardized(grouping.design)
        slopes = {f"z{number}_{n}": standard[:, n] for n in range(1, grouping.width)}
        data |= slopes | {f"g{number}": SimpleNamespace(categories=range(len(levels)), codes=codes)}
        terms[number] = f"({' + '.join(['1', *slopes])} | g{number})"
        seen.append(levels)
        backs.append(back)
    # glmm is ten times as fast if the grouping with the slopes, or else the largest, comes first.
    order = sorted(terms, key=lambda n: (model.groupings[n].width == 1, -len(seen[n])))
    formula = " + ".join(["cbind(yes, no) ~ 0", *fixed_names, *(terms[n] for n in order)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmm.DiagnosticWarning)  # the fit holds them too
        fit = glmm.fit(data, formula, "binomial", anova_test="Wald")
    is_runaway = fit.diagnostics["boundary"] == "upper_limit"
    if not fit.converged or is_runaway or not np.isfinite(fit.vcov).all():
        return None
    groups = []
    for number, (levels, back) in enumerate(zip(seen, backs, strict=True)):
        place = order.index(number)
        covariance = np.zeros_like(back)
        covariance[np.triu_indices(len(back))] = fit.varcorr[place]
        covariance += np.triu(covariance, 1).T
        block = fit.ranef_blocks[place]
        effects = block["values"][np.argsort(np.array(block["levels"], dtype=np.int64))]
        singular = bool(np.linalg.eigvalsh(covariance)[0] < _SINGULAR)
        groups.append(GroupEffects(back @ covariance @ back.T, levels, effects @ back.T, singular))
    columns = len(fixed_names)
    return ModelFit(
        LogisticFit(fit.beta, np.reshape(fit.vcov, (columns, columns)), np.inf, converged=True),
        np.ones(columns, dtype=np.bool_),
        fit.loglik - log_binomial_coefficients(model.successes, model.trials),
        columns + sum(each.covariance_count for each in model.groupings),
        groups,
    )
