"""The fit of the random terms that glmm refuses: (x || g), and (0 + x | g).

With b = L u, A = Z L and H = A' W A + I, Laplace's approximation to the log likelihood is

    log P(y | X beta + A u) - u'u / 2 - log det(H) / 2,   at the u that maximizes the first two

(Bates et al. 2015). L has a lower triangle for each block of correlated effects, and else zeros.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.stats.blas import one_thread
from workbench.stats.mixed.group_errors import MOST_CROSSED_EFFECTS
from workbench.stats.mixed.model import SINGULAR_VARIANCE, GroupEffects, Grouping, Model, ModelFit
from workbench.stats.regression import LogisticFit, independent_columns, inverse_logit

_MOST_CELLS = 50_000_000  # of the dense matrix that joins the largest grouping to the others
_MOST_STEPS = 100
_STEP = 1e-4  # of the differences that give the second derivatives
_CONVERGED = 1e-3  # the gain in log likelihood that one more step of Newton's method may promise


def fit_with_laplace(model: Model) -> ModelFit | None:
    """The columns of the design must be orthogonal, and have a mean square of 1."""
    from scipy.optimize import minimize

    for each in model.groupings:
        blocks = (each.design[:, columns] for columns in each.block_columns)
        if np.ptp(each.levels) == 0 or not all(independent_columns(z).all() for z in blocks):
            return None
    likelihood, columns = _Likelihood(model), model.design.shape[1]
    start = np.append(np.zeros(columns), likelihood.first_roots)
    with one_thread():
        options = {"maxiter": 10 * _MOST_STEPS, "ftol": 1e-14, "gtol": 1e-5, "maxcor": 30}
        best = minimize(likelihood.negative, start, jac=True, method="L-BFGS-B", options=options).x
        moved = [likelihood.negative(best + step)[1] for step in _STEP * np.eye(len(best))]
        depth, gradient = likelihood.negative(best)
    information = (np.array(moved) - gradient) / _STEP
    if not np.isfinite(depth) or not np.isfinite(information).all():
        return None
    # In a singular fit, some entries of L may have no effect on the likelihood.
    covariance = np.linalg.pinv((information + information.T) / 2, rcond=1e-9, hermitian=True)
    fixed = covariance[:columns, :columns]
    if abs(gradient @ covariance @ gradient) / 2 > _CONVERGED or (np.diag(fixed) <= 0).any():
        return None
    return ModelFit(
        LogisticFit(best[:columns], fixed, np.inf, converged=True),
        np.ones(columns, dtype=np.bool_),
        -depth,
        len(best),
        likelihood.group_effects(best[columns:]),
    )


@dataclass(frozen=True)
class _Term:
    """A grouping. The columns of each block are standardized."""

    levels: Ints  # those that have rows
    codes: Ints  # each row's place in `levels`
    back: Floats  # from the effects of the standardized columns to those of its own
    free: Mask  # a mask of the entries of L that are estimated

    @classmethod
    def of(cls, grouping: Grouping) -> "_Term":
        back, free = np.zeros((2, grouping.width, grouping.width))
        for columns in grouping.block_columns:
            own, block = grouping.design[:, columns], np.ix_(columns, columns)
            back[block] = np.linalg.inv(np.linalg.qr(own, mode="r")) * len(own) ** 0.5
            free[block] = 1
        return cls(*np.unique(grouping.levels, return_inverse=True), back, np.tril(free) > 0)

    @property
    def size(self) -> int:
        return len(self.levels) * len(self.back)


class _Mode(NamedTuple):
    height: float  # log P(y | u) - u'u / 2
    shares: Floats
    precision: "_Precision"


class _Likelihood:
    """A row's entries in Z and A are kept side by side, with the places of their effects in u."""

    def __init__(self, model: Model) -> None:
        from scipy.linalg import block_diag

        self._model = model
        self._terms = terms = [_Term.of(each) for each in model.groupings]
        self._order = sorted(range(len(terms)), key=lambda number: -terms[number].size)
        self._largest, self._size = terms[self._order[0]], sum(term.size for term in terms)
        others = self._size - self._largest.size
        if others > MOST_CROSSED_EFFECTS or others * self._largest.size > _MOST_CELLS:
            raise WorkbenchError(
                "There are too many groups for a random term with || or 0 +. Write it as "
                "(1 + x | g), or leave out a grouping."
            )
        places, start = [], 0
        for term in (terms[number] for number in self._order):
            width = len(term.back)
            places.append(start + term.codes[:, None] * width + np.arange(width))
            start += term.size
        self._places = np.hstack(places)
        self._z = np.hstack([model.groupings[n].design @ terms[n].back for n in self._order])
        self._free = block_diag(*(terms[number].free for number in self._order)) > 0
        self.first_roots: Floats = np.eye(len(self._free))[self._free]
        self._u: Floats = np.zeros(self._size)  # the last mode, from which the next search starts

    def _root(self, entries: Floats) -> Floats:
        root = np.zeros(self._free.shape)
        root[self._free] = entries
        return root

    def _sums(self, a: Floats, values: Floats) -> Floats:
        """A' values."""
        products = (a * values[:, None]).ravel()
        return np.bincount(self._places.ravel(), products, self._size).astype(float)

    def _mode(self, offset: Floats, a: Floats) -> _Mode | None:
        """Newton's method for u. A step that overshoots is halved."""
        successes, trials = self._model.successes, self._model.trials

        def at(u: Floats) -> tuple[float, Floats]:
            log_odds = offset + (a * u[self._places]).sum(axis=1)
            fitted = (successes * log_odds - trials * np.logaddexp(0, log_odds)).sum()
            return float(fitted - u @ u / 2), inverse_logit(log_odds)

        height, shares = at(self._u)
        for _ in range(_MOST_STEPS):
            precision = _Precision(a, trials * shares * (1 - shares), self._places, self._largest)
            step = precision.solve(self._sums(a, successes - trials * shares) - self._u)
            if np.abs(step).max() < 1e-9:
                return _Mode(height, shares, precision)
            while (found := at(self._u + step))[0] < height - 1e-10 * (1 + abs(height)):
                step /= 2
            self._u, (height, shares) = self._u + step, found
        self._u = np.zeros(self._size)
        return None

    def negative(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the log likelihood and its gradient, at beta followed by the free entries of L."""
        model = self._model
        beta, entries = np.split(parameters, [model.design.shape[1]])
        a = self._z @ self._root(entries)
        mode = self._mode(model.design @ beta, a)
        if mode is None:
            return np.inf, np.full(len(parameters), np.nan)
        residuals = model.successes - model.trials * mode.shares
        weights = model.trials * mode.shares * (1 - mode.shares)
        solved = mode.precision.solve_rows()
        # The determinant depends on the log odds through W: directly, and as the mode moves.
        direct = -(a * solved).sum(axis=1) * weights * (1 - 2 * mode.shares) / 2
        shift = mode.precision.solve(self._sums(a, direct))[self._places]
        by_log_odds = residuals + direct - weights * (a * shift).sum(axis=1)
        by_a = by_log_odds[:, None] * self._u[self._places]
        by_a += residuals[:, None] * shift - weights[:, None] * solved
        gradient = np.append(model.design.T @ by_log_odds, (self._z.T @ by_a)[self._free])
        return mode.precision.log_determinant / 2 - mode.height, -gradient

    def group_effects(self, entries: Floats) -> list[GroupEffects]:
        """At the parameters that `negative` was last given, in the order of the model."""
        root, found, column, start = self._root(entries), {}, 0, 0
        for number in self._order:
            term = self._terms[number]
            columns = slice(column, column + len(term.back))
            own, u = root[columns, columns], self._u[start : start + term.size]
            scaled = term.back @ own
            found[number] = GroupEffects(
                scaled @ scaled.T,
                term.levels,
                u.reshape(len(term.levels), -1) @ scaled.T,
                singular=bool(np.linalg.eigvalsh(own @ own.T)[0] < SINGULAR_VARIANCE),
            )
            column, start = columns.stop, start + term.size
        return [found[number] for number in sorted(found)]


class _Precision:
    """H = [[B, C], [C', D]]. B belongs to the largest grouping, and is block diagonal."""

    def __init__(self, a: Floats, weights: Floats, places: Ints, largest: _Term) -> None:
        width, levels = len(largest.back), len(largest.levels)
        self._codes, self._size = largest.codes, largest.size
        self._a, self._a_rest = a[:, :width], a[:, width:]
        self._own, self._rest = places[:, :width], places[:, width:] - largest.size
        others = int(self._rest.max(initial=-1)) + 1

        def products(left: Floats, right: Floats, rows: Ints, columns: Ints, *shape: int) -> Floats:
            values = weights[:, None, None] * left[:, :, None] * right[:, None, :]
            cells = rows[:, :, None] * shape[1] + columns[:, None, :]
            sums = np.bincount(cells.ravel(), values.ravel(), shape[0] * shape[1])
            return sums.astype(float).reshape(shape)

        b = products(self._a, self._a, self._own, self._own % width, self._size, width)
        b = b.reshape(levels, width, width) + np.eye(width)
        c = products(self._a, self._a_rest, self._own, self._rest, self._size, others)
        d = products(self._a_rest, self._a_rest, self._rest, self._rest, others, others)
        self._b_inverse = np.linalg.inv(b)
        self._b_inverse_c = (self._b_inverse @ c.reshape(levels, width, others)).reshape(c.shape)
        self._schur = d + np.eye(others) - c.T @ self._b_inverse_c
        self._b = b

    @property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self._b)[1].sum() + np.linalg.slogdet(self._schur)[1])

    def solve(self, values: Floats) -> Floats:
        """H^-1 values."""
        own, rest = np.split(values, [self._size])
        rest = np.linalg.solve(self._schur, rest - own @ self._b_inverse_c)
        own = (self._b_inverse @ own.reshape(len(self._b), -1, 1)).ravel()
        return np.append(own - self._b_inverse_c @ rest, rest)

    def solve_rows(self) -> Floats:
        """For each row a of A, the entries of H^-1 a at the row's own effects."""
        of_rest = np.linalg.inv(self._schur)
        across = -self._b_inverse_c @ of_rest
        shape = (*self._b.shape[:2], len(of_rest))
        of_own = self._b_inverse - np.einsum(
            "lar,lbr->lab", across.reshape(shape), self._b_inverse_c.reshape(shape)
        )
        row_across = across[self._own[:, :, None], self._rest[:, None, :]]
        row_rest = of_rest[self._rest[:, :, None], self._rest[:, None, :]]
        own = np.einsum("iab,ib->ia", of_own[self._codes], self._a)
        own += np.einsum("iab,ib->ia", row_across, self._a_rest)
        rest = np.einsum("iab,ia->ib", row_across, self._a)
        rest += np.einsum("iab,ib->ia", row_rest, self._a_rest)
        return np.hstack([own, rest])
