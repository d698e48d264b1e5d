"""How well points on a map tell their labels apart (Hilpert & Correia Saavedra, 3.1)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.stats.blas import one_thread
from workbench.stats.regression import LogisticFit, logistic

FOLDS = 10
_RIDGE = 0.01


@dataclass(frozen=True)
class Separation:
    """With two labels there is one fit, of the second; with more, one of each against the rest."""

    fits: list[LogisticFit]  # with errors clustered by unit
    plain_fits: list[LogisticFit]  # as in the paper, with every line independent
    shrunk: bool  # by a ridge, since there was no maximum of the likelihood
    predicted: Ints
    held_out: Ints  # predicted by fits that saw no line of the same unit


def _fits(
    design: Floats, labels: Ints, count: int, units: Ints | None = None
) -> tuple[list[LogisticFit], bool]:
    fits, shrunk = [], False
    for label in [1] if count == 2 else range(count):
        outcome = (labels == label).astype(float)
        fit = logistic(design, outcome, units)
        if not fit.converged:
            fit, shrunk = logistic(design, outcome, units, ridge=_RIDGE), True
        fits.append(fit)
    return fits, shrunk


def _likeliest(design: Floats, fits: list[LogisticFit]) -> Ints:
    log_odds = design @ np.column_stack([fit.coefficients for fit in fits])
    return (log_odds[:, 0] > 0).astype(np.int64) if len(fits) == 1 else log_odds.argmax(axis=1)


def folds_of(units: Ints, labels: Ints, seed: int) -> Ints:
    """Each line's fold. Whole units are dealt out, those with the same main label in turn."""
    _, unit = np.unique(units, return_inverse=True)
    table = np.zeros((unit.max() + 1, labels.max() + 1), dtype=np.int64)
    np.add.at(table, (unit, labels), 1)
    order = np.lexsort([np.random.default_rng(seed).random(len(table)), table.argmax(axis=1)])
    return (np.argsort(order) % FOLDS).take(unit)


def separation(points: Floats, labels: Ints, units: Ints, seed: int) -> Separation:
    """Logistic regression of labels (0, 1, ...) on the points. There must be two or more units."""
    design = np.column_stack([np.ones(len(points)), points])
    count, folds = int(labels.max()) + 1, folds_of(units, labels, seed)
    held_out = np.empty(len(labels), dtype=np.int64)
    with one_thread():
        for fold in range(folds.max() + 1):
            own = folds == fold
            held_out[own] = _likeliest(design[own], _fits(design[~own], labels[~own], count)[0])
        (fits, shrunk), (plain, _) = (_fits(design, labels, count, by) for by in (units, None))
        return Separation(fits, plain, shrunk, _likeliest(design, fits), held_out)


def balanced_accuracy(labels: Ints, predicted: Ints) -> float:
    """The mean, over labels, of the share of a label's lines that get it."""
    return float((np.bincount(labels, labels == predicted) / np.bincount(labels)).mean())
