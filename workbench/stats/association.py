"""Measures of association between a word and a construction (Stefanowitsch & Gries 2003).

               construction   elsewhere
word                a             b        word_total
other words         c             d
               group_total                 size
"""

import math
from typing import Literal

import numpy as np

from workbench.core.arrays import Floats, Ints, changes
from workbench.stats.fisher import fisher_log_p, g2

Z_95 = 1.959963984540054


def strength(
    a: Ints,
    word_total: Ints,
    group_total: Ints,
    size: Ints | int,
    tail: Literal["two", "one"] = "two",
    log_base: float = 10,
) -> Floats:
    """-log p of Fisher's exact test, negative where the word is repelled."""
    arrays = np.broadcast_arrays(a, word_total, group_total, size)
    tables = np.array([array.ravel() for array in arrays], dtype=np.int64)
    # Most words are rare, so most tables repeat: test each run of equal ones once.
    order = np.argsort((tables[2] * 1_000_003 + tables[1]) * 1_000_003 + tables[0])
    ordered = tables[:, order]
    first = np.logical_or.reduce([changes(cells) for cells in ordered])
    a, row, column, total = ordered[:, first]
    signed = fisher_log_p(a, row, column, total, two_sided=tail == "two")
    signed *= np.where(a * total.astype(float) < row * column.astype(float), 1, -1) / math.log(
        log_base
    )
    strengths = np.empty(len(order))
    strengths[order] = signed[np.cumsum(first) - 1]
    return strengths.reshape(arrays[0].shape) + 0.0


def signed_g2(a: Ints, word_total: Ints, group_total: Ints, size: Ints | int) -> Floats:
    """G2, negative where the word is repelled."""
    cell, row, column, total = (
        np.asarray(x, dtype=float) for x in (a, word_total, group_total, size)
    )
    return np.where(cell * total < row * column, -1, 1) * g2(cell, row, column, total) + 0.0


def measures(a: Ints, word_total: Ints, group_total: Ints, size: Ints | int) -> dict[str, Floats]:
    """All but `strength`. A measure that a table does not define is NaN.

    log odds = ln(a d / b c), with 0.5 added to each cell (Haldane), and Woolf's 95% interval
    PMI = log2(a / expected)
    delta P of the word = a / (a + c) - b / (b + d): how well the construction predicts it
    delta P of the construction = a / (a + b) - c / (c + d)
    """
    row, column = word_total.astype(float), group_total.astype(float)
    b, c, d = row - a, column - a, size - row - column + a
    log_odds = np.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
    margin = Z_95 * np.sqrt(1 / (a + 0.5) + 1 / (b + 0.5) + 1 / (c + 0.5) + 1 / (d + 0.5))
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = row * column / size
        return {
            "expected": expected,
            "g2": signed_g2(a, word_total, group_total, size),
            "log_odds": log_odds,
            "log_odds_low": log_odds - margin,
            "log_odds_high": log_odds + margin,
            "pmi": np.where(a > 0, np.log2(a / expected), np.nan),
            "delta_p_word": a / column - b / (size - column),
            "delta_p_construction": a / row - c / (size - row),
        }


def log_dice(together: Ints, first: Ints | int, second: Ints) -> Floats:
    """14 + log2(2 f_AB / (f_A + f_B)) (Rychlý 2008)."""
    return 14 + np.log2(2 * together / (first + second))


def log_ratio(count: Ints, size: int, reference_count: Ints, reference_size: int) -> Floats:
    """log2 of the ratio of relative frequencies, a count of 0 taken as 0.5 (Hardie 2014)."""
    ratio: Floats = np.log2(
        np.maximum(count, 0.5) / size * reference_size / np.maximum(reference_count, 0.5)
    )
    return ratio


def dispersion(
    words: Ints, counts: Ints | Floats, document_shares: Floats, vocabulary: int
) -> Floats:
    """Gries's (2008) DP = sum |observed share - size share| / 2 over documents: 0 is even.

    There is one entry for each document that has a word. Absent documents add what the others
    have in excess, so DP is the sum of the excesses.
    """
    totals = np.bincount(words, counts, vocabulary)
    excess = (counts / totals[words] - document_shares).clip(min=0)
    return np.where(totals > 0, np.bincount(words, excess, vocabulary), np.nan)
