"""Fitting a model. Its columns are standardized inside, and the results are in their own units."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.task import CORES, progress
from workbench.core.workers import in_workers
from workbench.stats.mixed.library import fit_with_glmm
from workbench.stats.mixed.model import Model, ModelFit
from workbench.stats.regression import independent_columns, logistic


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
    fit = fit_with_glmm(inner) if model.groupings else _without_random_effects(inner)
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
