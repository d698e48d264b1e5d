"""Logistic regression, with standard errors that allow for the hits of one unit being alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask, changes
from workbench.core.task import checkpoint

Errors = Literal["jackknife", "sandwich"]
_ITERATIONS = 50
_UNEXPLAINED = 1e-8  # the share of a column below which it follows from the others
_CLUSTERS_AT_ONCE = 1024


@dataclass(frozen=True)
class LogisticFit:
    """If not `converged`, some predictor separates the outcomes and has no estimate."""

    coefficients: Floats  # one for each column of the design
    covariance: Floats  # of the coefficients
    degrees_of_freedom: float
    converged: bool

    @property
    def standard_errors(self) -> Floats:
        return np.asarray(np.sqrt(np.diag(self.covariance).clip(min=0)))

    def intervals(self) -> tuple[Floats, Floats]:
        """The lower and the upper ends of the 95% intervals."""
        from scipy.special import stdtrit

        margin = stdtrit(self.degrees_of_freedom, 0.975) * self.standard_errors
        return self.coefficients - margin, self.coefficients + margin

    def p_values(self) -> Floats:
        from scipy.special import stdtr

        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = np.abs(self.coefficients / self.standard_errors)
        return np.asarray(2 * stdtr(self.degrees_of_freedom, -statistics))


def inverse_logit(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def probability(design: Floats, coefficients: Floats) -> Floats:
    """For each row of the design X, 1 / (1 + exp(-X b))."""
    return inverse_logit(np.einsum("ij,j->i", design, coefficients))


def independent_columns(design: Floats) -> Mask:
    """The columns that are not a linear combination of those before them."""
    # The triangle has the columns' lengths and angles, in as many rows as there are columns.
    columns = np.asarray(np.linalg.qr(design, mode="r")).T
    basis, independent = np.zeros((0, columns.shape[1])), []
    for column in columns:
        rest = column - basis.T @ (basis @ column)
        rest -= basis.T @ (basis @ rest)  # once more, for what rounding has left
        independent.append(np.linalg.norm(rest) > _UNEXPLAINED * np.linalg.norm(column))
        if independent[-1]:
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
    return np.array(independent, dtype=np.bool_)


def logistic(
    design: Floats,
    outcome: Floats,
    clusters: Ints | None = None,
    errors: Errors = "jackknife",
    ridge: float = 0,
    *,
    trials: Floats | float = 1,
) -> LogisticFit:
    """Maximum likelihood by Newton's method.

    `design` has a row for each hit, and includes the column of ones. `outcome` (0 or 1) and
    `clusters` have a value for each hit. Let H be the information matrix, and H_g and s_g the
    information and the score of the cluster g, out of G clusters. The covariance is then:

        sandwich (CR1, as in R's vcovCL):   G / (G - 1) sum (H^-1 s_g)^2
        jackknife (CR3, in one step):       (G - 1) / G sum ((H - H_g)^-1 s_g)^2

    The jackknife is safer with few or unequal clusters.

    `ridge` is the precision of a normal prior on each standardized coefficient. Any positive value
    gives finite estimates where the outcomes are separated.

    With `trials`, a row stands for so many hits, and `outcome` counts their successes.
    """
    scale = np.sqrt((design**2).mean(axis=0)).clip(min=1e-300)
    x = design / scale
    coefficients, converged = np.zeros(x.shape[1]), False
    for _ in range(_ITERATIONS):
        checkpoint()
        fitted = probability(x, coefficients)
        weighted = x * (trials * fitted * (1 - fitted))[:, None]
        information = weighted.T @ x + ridge * np.eye(len(scale))
        bread = np.linalg.pinv(information, hermitian=True)
        step = bread @ (x.T @ (outcome - trials * fitted) - ridge * coefficients)
        coefficients += step
        if np.abs(step).max(initial=0) < 1e-9:
            converged = bool((np.linalg.eigvalsh(information) > 1e-7).all())
            break
    covariance, freedom = bread, np.inf
    if clusters is not None:
        order = np.argsort(clusters, kind="stable")
        starts = np.flatnonzero(changes(clusters[order]))
        scores = np.add.reduceat((x * (outcome - trials * fitted)[:, None])[order], starts)
        count = len(starts)
        if errors == "sandwich":
            shifts, factor = scores @ bread, count / max(count - 1, 1)
        else:
            shifts = _leaving_out(information, weighted, x, scores, np.split(order, starts[1:]))
            factor = (count - 1) / count
        covariance, freedom = factor * shifts.T @ shifts, count - 1
    return LogisticFit(
        coefficients / scale, covariance / np.outer(scale, scale), freedom, converged
    )


def _leaving_out(
    information: Floats, weighted: Floats, x: Floats, scores: Floats, members: list[Ints]
) -> Floats:
    """How far the estimate moves without each cluster. `members` has the rows of each."""
    # The ridge keeps the matrix invertible where only one cluster has some level of a category.
    ridge = 1e-10 * (1 + np.trace(information)) * np.eye(len(information))
    shifts = []
    for start in range(0, len(members), _CLUSTERS_AT_ONCE):
        checkpoint()
        batch = slice(start, start + _CLUSTERS_AT_ONCE)
        own = np.array([weighted[rows].T @ x[rows] for rows in members[batch]])
        shifts.append(np.linalg.solve(information + ridge - own, scores[batch, :, None])[..., 0])
    return np.concatenate(shifts)
