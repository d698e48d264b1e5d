"""Likelihood ratio tests between models, and how well a model predicts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask, distinct
from workbench.stats.mixed.fitting import fit_models
from workbench.stats.mixed.model import Model, ModelFit
from workbench.stats.regression import logistic

FOLDS = 5


@dataclass(frozen=True)
class RatioTest:
    statistic: float  # twice the log likelihood ratio
    degrees_of_freedom: int
    p_value: float


def _ratio(larger: ModelFit, smaller: ModelFit) -> tuple[float, int]:
    statistic = max(2 * (larger.log_likelihood - smaller.log_likelihood), 0)
    return statistic, larger.parameters - smaller.parameters


def fixed_term_test(model: Model, larger: ModelFit, smaller: ModelFit, tested: Mask) -> RatioTest:
    """`larger` is the fit of `model`, and `smaller` lacks its `tested` columns.

    Without random effects the likelihood takes the hits of a unit to be independent. The statistic
    is then divided by the mean design effect of the tested columns (Rao & Scott 1984).
    """
    from scipy.special import chdtrc, fdtrc

    statistic, freedom = _ratio(larger, smaller)
    if freedom < 1:
        return RatioTest(statistic, freedom, np.nan)
    if model.groupings or model.units is None:
        return RatioTest(statistic, freedom, float(chdtrc(freedom, statistic)))
    plain = logistic(model.design[:, larger.estimated], model.successes, trials=model.trials)
    own, among_all = tested[larger.estimated], tested & larger.estimated
    ratios = np.linalg.solve(
        plain.covariance[np.ix_(own, own)], larger.fixed.covariance[np.ix_(among_all, among_all)]
    )
    design_effect = max(float(np.trace(ratios)) / len(ratios), 1)
    p_value = fdtrc(freedom, larger.fixed.degrees_of_freedom, statistic / design_effect / freedom)
    return RatioTest(statistic, freedom, float(p_value))


def random_term_test(larger: ModelFit, smaller: ModelFit) -> RatioTest:
    """A variance cannot be below 0, so the statistic follows an equal mixture of chi-squares with
    k and k - 1 degrees of freedom (Stram & Lee 1994).
    """
    from scipy.special import chdtrc

    statistic, freedom = _ratio(larger, smaller)
    fewer = chdtrc(freedom - 1, statistic) if freedom > 1 else statistic < 1e-6
    return RatioTest(statistic, freedom, float(chdtrc(freedom, statistic) + fewer) / 2)


def joint_p_value(fit: ModelFit, tested: Mask) -> float:
    """Wald's test that some coefficients are all 0. It needs no second fit."""
    from scipy.special import chdtrc, fdtrc

    tested = tested & fit.estimated
    count, freedom = int(tested.sum()), fit.fixed.degrees_of_freedom
    if not 0 < count <= freedom:
        return np.nan
    values, covariance = fit.fixed.coefficients[tested], fit.fixed.covariance[tested][:, tested]
    statistic = float(values @ np.linalg.pinv(covariance, hermitian=True) @ values)
    if np.isinf(freedom):
        return float(chdtrc(count, statistic))
    left = freedom - count + 1  # Hotelling's T squared
    return float(fdtrc(count, left, statistic * left / (count * freedom)))


@dataclass(frozen=True)
class Scores:
    """C is the chance that a success has higher predicted odds than a failure; ties count half."""

    c: float
    accuracy: float

    @classmethod
    def of(cls, log_odds: Floats, successes: Floats, trials: Floats) -> Self:
        failures = trials - successes
        ranks = np.unique(log_odds.round(10), return_inverse=True)[1]
        up, down = np.bincount(ranks, successes), np.bincount(ranks, failures)
        pairs = up.sum() * down.sum()
        c = (up * (down.cumsum() - down / 2)).sum() / pairs if pairs else np.nan
        right = np.where(log_odds > 0, successes, failures).sum()
        return cls(float(c), float(right / trials.sum()))


def deal_into_folds(units: Ints, seed: int) -> Ints:
    """For each row, the fold of its unit. The folds get equally many units."""
    numbers = np.unique(units, return_inverse=True)[1]
    folds: Ints = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers] % FOLDS
    return folds


def held_out_scores(model: Model, folds: Ints) -> tuple[Scores | None, int]:
    """Predict each fold from a fit to the others. Also the number of those fits that converged."""
    held_out = [folds == fold for fold in distinct(folds)]
    if len(held_out) < 2:
        return None, 0
    fits = fit_models([model.take(~rows) for rows in held_out], "Predicting held-out units")
    log_odds, converged = np.full(len(folds), np.nan), 0
    for fit, rows in zip(fits, held_out, strict=True):
        if fit:
            log_odds[rows] = fit.log_odds(model.take(rows))
            converged += 1
    if not converged:
        return None, 0
    known = np.isfinite(log_odds)
    return Scores.of(log_odds[known], model.successes[known], model.trials[known]), converged
