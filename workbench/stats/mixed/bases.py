"""Columns that let the effect of a number bend. They are those of R's ns, bs and poly."""

import numpy as np

from workbench.core.arrays import Floats

_CUBIC = 3


def _b_splines(x: Floats, inner_knots: int) -> tuple[Floats, Floats]:
    """Cubic B-splines with knots at quantiles, less the first; and their curvature at both ends."""
    from scipy.interpolate import BSpline

    low, high = x.min(), x.max()
    inner = np.unique(np.quantile(x, np.linspace(0, 1, inner_knots + 2)))
    inner = inner[(low < inner) & (inner < high)]
    knots = np.concatenate([[low] * (_CUBIC + 1), inner, [high] * (_CUBIC + 1)])
    splines = BSpline(knots, np.eye(len(inner) + _CUBIC + 1)[:, 1:], _CUBIC)
    return splines(x), splines([low, high], nu=2)


def natural_spline(x: Floats, columns: int) -> Floats:
    """A cubic spline that is straight at both ends. Knots that coincide give fewer columns."""
    basis, curvature = _b_splines(x, columns - 1)
    straight = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    natural: Floats = np.einsum("ij,jk->ik", basis, straight)
    return natural


def b_spline(x: Floats, columns: int) -> Floats:
    return _b_splines(x, max(columns - _CUBIC, 0))[0]


def polynomial(x: Floats, degree: int) -> Floats:
    """Orthonormal polynomials of the degrees from 1 on."""
    basis, triangle = np.linalg.qr(np.vander((x - x.mean()) / x.std(), degree + 1, increasing=True))
    signed: Floats = basis * np.sign(np.diag(triangle))
    # Equal numbers must give equal rows, which the rounding in QR does not promise.
    _, first, inverse = np.unique(x, return_index=True, return_inverse=True)
    return signed[first[inverse], 1:]
