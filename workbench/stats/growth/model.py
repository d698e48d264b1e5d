"""The model of Hou & Smith (2021, section 5.3), and its binomial counterpart.

    rate(t) = early + (late - early) / (1 + exp(-slope (t - midpoint)))
    count[t] ~ Poisson(size[t] rate(t)),  or for a share  Binomial(size[t], rate(t))

The paper's priors are: the midpoint is uniform over the years, the slope is Exponential(0.1), and
a free rate is Exponential(1e-5). A free share is uniform. `Form` has another prior for the slope.
A "level" is the early or the late rate.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats

SLOPE_PRIOR = 0.1
LEVEL_PRIOR = 1e-5
USUAL_SLOPE = 20.0  # times the span of the data: such a change takes about a fifth of the span
SLOPE_SPREAD = 1.0  # the standard deviation of the log slope around that
STEEPEST = 120.0  # the prior has 6 millionths of its mass beyond this slope
BEYOND = 10.0  # times the span of the data: how far outside them the midpoint of a share may lie
_FAR = 300.0  # exp of this can still be squared


@dataclass(frozen=True)
class Series:
    """Each array has a value for each year, in order. A fit needs every size to be above 0."""

    years: Floats
    counts: Floats
    sizes: Floats
    share: bool = False  # the counts are binomial, out of the sizes

    def __len__(self) -> int:
        return len(self.years)

    @property
    def span(self) -> float:
        return float(self.years[-1] - self.years[0])

    @property
    def log_slopes(self) -> tuple[float, float]:
        """The range of log slopes. Below it a curve is level; above it the prior is nearly 0."""
        return float(np.log(0.01 / self.span)), float(np.log(STEEPEST))

    def with_text(self) -> Self:
        """Leave out the years without text. Their rate is unknown, and not zero."""
        rows = self.sizes > 0
        return type(self)(self.years[rows], self.counts[rows], self.sizes[rows], self.share)

    def weighted(self, weights: Floats) -> Self:
        """The series whose log likelihood is this one's, with each year's term weighted."""
        return type(self)(self.years, weights * self.counts, weights * self.sizes, self.share)

    def mirrored(self) -> Self:
        """With time reversed, so that a fall becomes a rise."""
        return type(self)(-self.years[::-1], self.counts[::-1], self.sizes[::-1], self.share)

    def log_likelihood(self, rates: Floats) -> Floats:
        """Without the constant terms. The last axis of `rates` is the years."""
        if self.share:
            rest = over_years(np.log((1 - rates).clip(1e-300)), self.sizes - self.counts)
        else:
            rest = -over_years(rates, self.sizes)
        return over_years(np.log(rates.clip(1e-300)), self.counts) + rest


@dataclass(frozen=True)
class Form:
    """Which ends of the curve are estimated.

    With 2 free levels, both are. With 1, the curve rises from 0, or falls to 0. With none, a share
    goes all the way from 0 to 1, or back.
    """

    free_levels: int
    falling: bool = False  # never with 2 free levels, which go either way
    # The paper's prior for the slope favours steps. Between two free ends it takes a burst for one.
    paper_prior: bool = True

    def midpoints(self, series: Series) -> Floats:
        """The range of the midpoint. Only between two fixed ends can data place it beyond them."""
        margin = 0.0 if self.free_levels else BEYOND * series.span
        return np.array([series.years[0] - margin, series.years[-1] + margin])

    def log_slope_prior(self, log_slopes: Floats, span: float) -> Floats:
        """The prior log density of the log slope, less a constant."""
        if self.paper_prior:
            return log_slopes - SLOPE_PRIOR * np.exp(log_slopes)
        density: Floats = -0.5 * ((log_slopes - np.log(USUAL_SLOPE / span)) / SLOPE_SPREAD) ** 2
        return density


@dataclass(frozen=True)
class Curves:
    """One curve, or a posterior as many curves of equal weight.

    Each array has a value for each curve. The slopes are positive, also for a fall.
    """

    midpoint: Floats
    slope: Floats
    early: Floats
    late: Floats

    def progress(self, years: Floats) -> Floats:
        """How much of its change each curve has made by each year."""
        return progress(self.midpoint, self.slope, years)

    def rates(self, years: Floats) -> Floats:
        made = self.progress(years)
        return self.early[..., None] * (1 - made) + self.late[..., None] * made

    def mirrored(self) -> Self:
        return type(self)(-self.midpoint, self.slope, self.late, self.early)

    def with_level_error(self, error: float, share: bool) -> Self:
        """Move both levels of each curve by one normal error in the log rate, or log odds."""
        if not error:
            return self
        shifts = np.random.default_rng(0).normal(0, error, len(self.midpoint))
        levels = np.array([self.early, self.late])
        fixed = (levels == 0) | (share & (levels == 1))
        early, late = np.where(fixed, levels, from_link(to_link(levels, share) + shifts, share))
        return type(self)(self.midpoint, self.slope, early, late)

    def thinned(self, count: int) -> Self:
        """About `count` of the curves."""
        step = max(len(self.midpoint) // count, 1)
        return type(self)(*(values[::step] for values in vars(self).values()))


def progress(midpoint: Floats, slope: Floats, years: Floats) -> Floats:
    """1 / (1 + exp(-slope (year - midpoint))), with the years along a new last axis."""
    values: Floats = midpoint[..., None] - years
    values *= slope[..., None]
    np.exp(values.clip(-_FAR, _FAR, out=values), out=values)
    values += 1
    return np.reciprocal(values, out=values)


def to_link(rates: Floats, share: bool) -> Floats:
    """The log of a rate, or the log odds of a share."""
    rates = rates.clip(1e-300, 1 - 1e-12 if share else None)
    return np.log(rates / (1 - rates) if share else rates)


def from_link(values: Floats, share: bool) -> Floats:
    odds: Floats = np.exp(values.clip(-600, 30))
    return odds / (1 + odds) if share else odds


def over_years(values: Floats, weights: Floats) -> Floats:
    """A weighted sum over the last axis. BLAS would sum in an order that depends on its threads."""
    total: Floats = np.einsum("...t,...t->...", values, weights)
    return total
