"""The standard errors of each group's own effects, as lme4's `ranef(condVar = TRUE)` gives them."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.task import checkpoint
from workbench.stats.blas import one_thread, slices
from workbench.stats.mixed.model import Model, ModelFit
from workbench.stats.regression import inverse_logit

MOST_CROSSED_EFFECTS = 4_000  # outside the largest grouping; they make a dense matrix
_LEVELS_AT_ONCE = 1_000


def effect_errors(model: Model, fit: ModelFit) -> list[Floats]:
    """For each grouping, the conditional SDs of its `effects`; NaN if they are too many.

    With b = L u, where L L' is a grouping's covariance, Var(u) = (L' Z' W Z L + I)^-1. The largest
    grouping's part of that matrix is block diagonal, and is eliminated first.
    """
    from scipy import sparse

    sizes = [found.effects.size for found in fit.groups]
    largest = int(np.argmax(sizes))
    if sum(sizes) - sizes[largest] > MOST_CROSSED_EFFECTS:
        return [np.full_like(found.effects, np.nan) for found in fit.groups]
    shares = inverse_logit(fit.log_odds(model))
    root_weights = np.sqrt(model.trials * shares * (1 - shares))[:, None]
    roots = [_square_root(found.covariance) for found in fit.groups]
    designs = []
    for grouping, found, root in zip(model.groupings, fit.groups, roots, strict=True):
        values, width = root_weights * (grouping.design @ root), grouping.width
        columns = np.searchsorted(found.levels, grouping.levels)[:, None] * width + np.arange(width)
        starts = np.arange(len(values) + 1) * width
        shape = (len(values), found.effects.size)
        designs.append(sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=shape))

    main, (levels, width) = designs[largest], fit.groups[largest].effects.shape
    own = np.linalg.inv(_diagonal_blocks((main.T @ main).tocsr(), 0, levels, width) + np.eye(width))
    variances = {largest: own}
    if others := [number for number in range(len(designs)) if number != largest]:
        rest = sparse.hstack([designs[number] for number in others], format="csr")
        crossed = main.T @ rest
        inverse = sparse.bsr_array((own, np.arange(levels), np.arange(levels + 1)))
        reach = inverse.tocsr() @ crossed
        with one_thread():
            precision = (rest.T @ rest - crossed.T @ reach).toarray() + np.eye(rest.shape[1])
            of_rest = np.linalg.inv(precision)
        for part in slices(levels, _LEVELS_AT_ONCE):
            checkpoint()
            rows = reach[part.start * width : part.stop * width]
            blocks = (-1, width, rest.shape[1])
            left, right = (rows @ of_rest).reshape(blocks), rows.toarray().reshape(blocks)
            own[part] += np.einsum("lar,lbr->lab", left, right)
        start = 0
        for number in others:
            variances[number] = _diagonal_blocks(of_rest, start, *fit.groups[number].effects.shape)
            start += sizes[number]
    return [
        np.sqrt(np.einsum("ab,lbc,ac->la", root, variances[number], root).clip(min=0))
        for number, root in enumerate(roots)
    ]


def _square_root(covariance: Floats) -> Floats:
    """L with L L' = the covariance, which may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    root: Floats = vectors * np.sqrt(values.clip(min=0))
    return root


def _diagonal_blocks(matrix: Floats, start: int, count: int, width: int) -> Floats:
    """`count` square blocks along the diagonal of a dense or sparse matrix, from row `start`."""
    first = start + width * np.arange(count)[:, None, None]
    rows, columns = np.broadcast_arrays(first + np.arange(width)[:, None], first + np.arange(width))
    return np.asarray(matrix[rows.ravel(), columns.ravel()]).reshape(count, width, width)
