"""Whether Markov chains can be trusted.

Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021), Rank-normalization, folding, and
localization: an improved R-hat. Bayesian Analysis 16(2). Draws come by chain and iteration.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.001


def _normal_scores(draws: Floats) -> Floats:
    """Each chain split in two, and each draw replaced by the normal quantile of its mean rank."""
    from scipy.special import ndtri

    half = draws.shape[1] // 2
    split = np.concatenate([draws[:, :half], draws[:, -half:]])
    ordered = np.sort(split, axis=None)
    ranks = (np.searchsorted(ordered, split) + np.searchsorted(ordered, split, "right") + 1) / 2
    scores: Floats = ndtri((ranks - 3 / 8) / (split.size + 1 / 4))
    return scores


def _variances(chains: Floats) -> tuple[float, float]:
    """W, the mean variance within chains, and var+ = (N - 1) / N W + B / N."""
    within = float(chains.var(axis=1, ddof=1).mean())
    return within, float(chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1))


def rhat(draws: Floats) -> float:
    """sqrt(var+ / W): the greater of that of the draws and of their distances from the median."""
    parts = [_variances(_normal_scores(x)) for x in (draws, np.abs(draws - np.median(draws)))]
    return max((pooled / within) ** 0.5 if within > 0 else np.inf for within, pooled in parts)


def effective_size(draws: Floats) -> float:
    """Bulk ESS: draws / (1 + 2 sum of autocorrelations), cut by Geyer's monotone sequence."""
    chains = _normal_scores(draws)
    length = chains.shape[1]
    within, pooled = _variances(chains)
    if within == 0:
        return 0.0
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :length].mean(axis=0) / (length - 1)
    correlation = 1 - (within - covariance) / pooled
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(chains.size / max(time, 1 / np.log10(chains.size)))


@dataclass(frozen=True)
class Convergence:
    """The worst figures over all variables."""

    rhat: float
    ess: float
    divergences: int
    draws: int

    @classmethod
    def of(cls, variables: Floats, divergent: Floats) -> Self:
        """`variables` is by variable, chain and iteration."""
        worst_rhat, least_ess = max(map(rhat, variables)), min(map(effective_size, variables))
        return cls(worst_rhat, least_ess, int(divergent.sum()), divergent.size)

    @property
    def reached(self) -> bool:
        few_divergences = self.divergences <= MAX_DIVERGENT_SHARE * self.draws
        return self.rhat < MAX_RHAT and self.ess >= MIN_ESS and few_divergences
