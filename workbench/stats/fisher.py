"""Fisher's exact test for many 2 x 2 tables at once, in log space, so that no p underflows.

A table is given by its first cell `a`, that cell's `row` and `column` totals, and its `size`.
"""

import math

import numpy as np

from workbench.core.arrays import Floats, Ints

_TIE = 1e-7  # R's tolerance: tables this close in probability are equally extreme
_SMALL = np.array([math.lgamma(n + 1) - n * math.log(n or 1) + n for n in range(256)])
_AT_ONCE = 1 << 14


def _stirling_rest(n: Floats) -> Floats:
    """log n! - (n log n - n)."""
    large = np.maximum(n, 1)
    series = 0.5 * np.log(2 * np.pi * large) + (1 / 12 - 1 / (360 * large * large)) / large
    return np.where(n < len(_SMALL), _SMALL.take(n.astype(np.intp), mode="clip"), series)


def _cells(a: Floats, row: Floats, column: Floats, size: Floats) -> list[Floats]:
    return [a, row - a, column - a, size - row - column + a]


def g2(a: Floats, row: Floats, column: Floats, size: Floats) -> Floats:
    """G2 = 2 sum O log(O / E) (Dunning 1993), written so that large cells lose no precision."""
    size = np.maximum(size, 1)
    excess = a - row * column / size
    margins = [
        (row, column),
        (row, size - column),
        (size - row, column),
        (size - row, size - column),
    ]
    total = np.zeros(np.broadcast(a, row, column, size).shape)
    for observed, (across, down), sign in zip(
        _cells(a, row, column, size), margins, (1, -1, -1, 1), strict=True
    ):
        ratio = sign * excess * size / np.maximum(across * down, 1e-300)
        total += observed * np.log1p(np.where(observed > 0, ratio, 0))
    return np.asarray(2 * total.clip(min=0))


def _log_weight(a: Floats, row: Floats, column: Floats, size: Floats) -> Floats:
    """log P(table), less a term of the margins. Sums of log n! would drown it at a billion."""
    weight = -g2(a, row, column, size) / 2
    for cell in _cells(a, row, column, size):
        weight -= _stirling_rest(cell)
    return weight


def _upper_tail(a: Floats, row: Floats, column: Floats, size: Floats) -> Floats:
    """P(X >= a) / P(X = a), from P(x + 1) / P(x) = b c / ((a + 1) (d + 1))."""
    total, term = np.ones(len(a)), np.ones(len(a))
    cells = np.array(_cells(a, row, column, size))
    going, done, width = np.arange(len(a)), 0, 4
    while len(going):
        steps = np.arange(done, done + width)[:, None]
        a, b, c, d = cells[:, going]
        terms = np.cumprod(
            (b - steps).clip(min=0) * (c - steps) / ((a + steps + 1) * (d + steps + 1)), axis=0
        )
        total[going] += term[going] * terms.sum(axis=0)
        term[going] *= terms[-1]
        going = going[term[going] > 1e-14 * total[going]]
        done, width = done + width, min(2 * width, 256)
    return total


def _first_as_rare(
    limit: Floats, row: Floats, column: Floats, size: Floats, guess: Floats
) -> Floats:
    """The least a, from the mode up, whose weight is at most `limit`; past the last if none is."""
    low = np.floor((row + 1) * (column + 1) / (size + 2)) - 1
    high = np.minimum(row, column) + 1
    probe, stride = guess.copy(), 1
    while len(going := np.flatnonzero(high - low > 1)):
        at = probe[going].clip(low[going] + 1, high[going] - 1)
        rare = _log_weight(at, row[going], column[going], size[going]) <= limit[going]
        high[going[rare]], low[going[~rare]] = at[rare], at[~rare]
        # Gallop from the guess, and halve once the answer is bracketed.
        step = np.minimum(stride, (high[going] - low[going]) // 2)
        probe[going] = np.where(rare, at - step, at + step)
        stride *= 2
    return high


def _log_p(a: Floats, row: Floats, column: Floats, size: Floats, two_sided: bool) -> Floats:
    # Swapping the columns turns a count below its expectation into one above.
    below = a * size < row * column
    a, column = np.where(below, row - a, a), np.where(below, size - column, column)
    weight = _log_weight(a, row, column, size)
    tails = _upper_tail(a, row, column, size)
    if two_sided:
        other = size - column
        mirrored = np.round(row - (2 * row * column / np.maximum(size, 1) - a))
        first = np.maximum(_first_as_rare(weight + _TIE, row, other, size, mirrored), row - a + 1)
        some = np.flatnonzero(first <= np.minimum(row, other))
        table = first[some], row[some], other[some], size[some]
        tails[some] += np.exp(_log_weight(*table) - weight[some]) * _upper_tail(*table)
    margins = sum(
        _stirling_rest(n) for n in (row, size - row, column, size - column)
    ) - _stirling_rest(size)
    log_p: Floats = weight + margins + np.log(tails)
    return np.where(log_p > -1e-12, 0.0, log_p)


def fisher_log_p(
    a: Ints, row: Ints, column: Ints, size: Ints | int, *, two_sided: bool = True
) -> Floats:
    """The natural log of p.

    Two-sided: the sum over all tables no more probable than this one, as in R and SciPy.
    One-sided: the tail on the side of its expectation on which `a` lies.
    """
    arrays = np.broadcast_arrays(a, row, column, size)
    tables = np.array([array.ravel() for array in arrays], dtype=np.float64)
    parts = [
        _log_p(part[0], part[1], part[2], part[3], two_sided)
        for part in np.split(tables, range(_AT_ONCE, tables.shape[1], _AT_ONCE), axis=1)
    ]
    return np.concatenate(parts).reshape(arrays[0].shape)
