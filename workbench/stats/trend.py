"""Whether the rates of features rise or fall over the years, with the document as the unit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Ints

# Some documents -> their counts, in any number of pieces of (documents, features, counts).
Counts = Callable[[Ints], Iterable[tuple[Ints, Ints, Ints]]]

_ROUNDING = 1e-10  # a variance this far below its own terms is rounding error
_MAX_LEVERAGE = 0.99
_PRIOR_SD = 5  # doublings
_DOUBLINGS = np.sinh(np.linspace(-1, 1, 1025) * np.arcsinh(64))  # the effects that can be told


@dataclass(frozen=True)
class Trends:
    """One value a feature. `p_value` is NaN where the documents allow no test."""

    slope: Floats  # of the rate per token, per year
    p_value: Floats
    doublings: Floats  # log2 of the fitted rate in the last year over that in the first
    documents: Ints  # that have the feature
    means: Floats  # strata x features: the weighted mean rate


def trend_test(
    counts: Counts, features: int, years: Ints, sizes: Ints, strata: Ints | None = None
) -> Trends:
    """Regress each feature's rate in a document on its year, with an intercept for each stratum.

        slope = sum(w x rate) / sum(w x^2),    t = sum(w x rate) / sqrt(max(V0, V3))
        V0 = sum(x^2) sum((w e)^2) / df,       V3 = sum((x w e / (1 - h))^2)

    x is the year less its stratum's mean, e the residual, h the leverage, and
    df = documents - strata - 1. The weight w is 1, or for a document shorter than the median its
    share of that length. V0 is the variance if years are exchangeable, and V3 is HC3 (MacKinnon &
    White 1985). Either alone is fooled by a rare feature where years are spread unevenly.

    `years`, `sizes` and `strata` (numbered from 0, none empty) have one value a document.
    """
    from scipy.special import stdtr

    strata = np.zeros(len(years), dtype=np.intp) if strata is None else strata
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1])
    w = np.minimum(sizes / np.median(sizes), 1)
    weights = np.bincount(strata, w)
    x = (years - years[[rows[0] for rows in members]][strata]).astype(float)  # exactly 0 if equal
    x -= (np.bincount(strata, w * x) / weights)[strata]
    spread, df = float(np.sum(w * x**2)), len(years) - len(members) - 1
    if df < 1 or not spread:
        spread = np.nan
    leverage = np.minimum(w / weights[strata] + w * x**2 / spread, _MAX_LEVERAGE)
    # Both variances are sum(g (w e)^2), for these two g.
    g = np.array([np.full(len(x), np.sum(x**2) / max(df, 1)), (x / (1 - leverage)) ** 2])

    factors = np.vstack([np.ones(len(x)), x, g * w, g * w * x])
    score = np.zeros(features)
    documents = np.zeros(features, dtype=np.int64)
    means = np.zeros((len(members), features))
    squares, constant, linear = np.zeros((3, 2, features))
    for stratum, rows in enumerate(members):
        sums = np.zeros((len(factors), features))
        for document, feature, count in counts(rows):
            document, feature = document.astype(np.intp), feature.astype(np.intp)
            y = count * w.take(document) / sizes.take(document)
            documents += np.bincount(feature, minlength=features)
            for total, factor in zip(sums, factors, strict=True):
                total += np.bincount(feature, y * factor.take(document), features)
            for total, factor in zip(squares, g, strict=True):
                total += np.bincount(feature, y * y * factor.take(document), features)
        means[stratum] = mean = sums[0] / weights[stratum]
        score += sums[1]
        gww = g[:, rows] * w[rows] ** 2
        constant += mean * (mean * gww.sum(1, keepdims=True) - 2 * sums[2:4])
        linear += 2 * (mean * (gww * x[rows]).sum(1, keepdims=True) - sums[4:6])

    slope = score / spread
    quadratic = (g * (w * x) ** 2).sum(1, keepdims=True)
    variances = squares + constant + slope * linear + slope**2 * quadratic
    variance = np.maximum(variances, _ROUNDING * squares).max(0)
    with np.errstate(invalid="ignore"):
        t = score / np.sqrt(variance)
    span = max(int(np.ptp(years)), 1)
    tilts = np.array([_tilted_means(x[rows] / span, w[rows]) for rows in members])
    totals = means * weights[:, None]
    with np.errstate(invalid="ignore"):
        worth = squares[0] / g[0, 0] / totals.sum(0)  # sum(y^2) / sum(y): one document's share
    doublings = _solved(totals, tilts, score / span, worth / (_PRIOR_SD**2 * np.log(2)))
    return Trends(slope, 2 * stdtr(max(df, 1), -np.abs(t)), doublings, documents, means)


def _tilted_means(x: Floats, w: Floats) -> Floats:
    """Where the occurrences would lie on average if the rate were 2^(b x), for each b."""
    places, index = np.unique(x, return_inverse=True)
    mass = np.exp2(np.outer(_DOUBLINGS, places)) * np.bincount(index, w)
    tilted: Floats = (mass * places).sum(1) / mass.sum(1)
    return tilted


def _solved(totals: Floats, tilts: Floats, score: Floats, penalty: Floats) -> Floats:
    """The b of a log-linear (quasi-Poisson) fit: sum(total * tilt(b)) + penalty * b = score.

    The penalty is a normal prior on b. It keeps b finite for a feature that is found only at one
    end, and weighs less the more documents have the feature.
    """

    def fitted(index: Ints) -> Floats:
        pairs = zip(totals, tilts, strict=True)
        prior: Floats = penalty * _DOUBLINGS[index]
        return sum((total * tilt.take(index) for total, tilt in pairs), prior)

    low = np.zeros(len(score), dtype=np.intp)
    step = len(_DOUBLINGS) // 2
    while step:
        low += step * (fitted(low + step) <= score)
        step //= 2
    below, above = fitted(low), fitted(low + 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        between = np.clip((score - below) / (above - below), 0, 1)
    solved: Floats = _DOUBLINGS[low] + between * np.diff(_DOUBLINGS)[low]
    return solved
