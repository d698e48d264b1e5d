"""A logistic model with random effects, and what a fit of it holds.

    successes ~ Binomial(trials, p),   logit p = X beta + sum over groupings of Z b[level]

The effects b of one grouping are normal around 0, with a covariance of their own. They are
integrated out by Laplace's approximation, as in lme4's glmer (Bates et al. 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask, distinct
from workbench.stats.regression import Errors, LogisticFit

# glmm holds Python's lock while it works. A model beyond one of these sizes is fitted in a process
# of its own, so that the terminal UI goes on answering and the fit can be cancelled.
_MANY_ROWS = 20_000
_MANY_CROSSED_EFFECTS = 200
_MANY_COVARIANCES = 6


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


def log_binomial_coefficients(successes: Floats, trials: Floats) -> float:
    """The sum of log (trials choose successes)."""
    from scipy.special import gammaln

    return float(
        (gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)).sum()
    )
