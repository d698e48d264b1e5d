"""95% intervals for the rates and shares of periods, allowing for units and documents."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.stats.association import Z_95
from workbench.stats.inference.design import FEWEST_UNITS, Design, numbered
from workbench.stats.inference.held import HeldEffects, sums_by
from workbench.stats.inference.variation import Variation


class Interval(NamedTuple):
    low: Floats
    high: Floats


class Estimated(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def wilson(share: Floats, trials: Floats) -> Interval:
    """(p + z^2 / 2n -+ z sqrt(p (1 - p) / n + z^2 / 4n^2)) / (1 + z^2 / n) (Wilson 1927)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        pull = Z_95**2 / trials
        centre = (share + pull / 2) / (1 + pull)
        margin = np.sqrt(share * (1 - share) * pull + pull**2 / 4) / (1 + pull)
    return Interval((centre - margin).clip(0, 1), (centre + margin).clip(0, 1))


def garwood(counts: Floats, design_effect: Floats) -> Interval:
    """The exact Poisson interval of counts / design_effect, scaled back (Garwood 1936)."""
    from scipy.special import gammaincinv

    effective = counts / design_effect
    low = np.where(counts > 0, gammaincinv(effective, 0.025), 0)
    return Interval(low * design_effect, gammaincinv(effective + 1, 0.975) * design_effect)


def student(values: Floats, errors: Floats, freedom: Floats) -> Interval:
    """value -+ t * standard error."""
    from scipy.special import stdtrit

    margin = stdtrit(freedom, 0.975) * errors
    return Interval(values - margin, values + margin)


def welch(values: Floats, errors: Floats, freedom: Floats) -> tuple[Estimated, Floats]:
    """The differences of pairs of estimates, and their p-values (Welch 1947).

    Each argument has two rows, and the second is subtracted from the first.
    """
    from scipy.special import stdtr

    difference, variance = values[0] - values[1], (errors**2).sum(axis=0)
    pooled = _ratio(variance**2, (errors**4 / freedom).sum(axis=0))
    p_values = 2 * stdtr(pooled, -_ratio(np.abs(difference), np.sqrt(variance)))
    return Estimated(difference, *student(difference, np.sqrt(variance), pooled)), p_values


def _ratio(above: Floats | Ints, below: Floats) -> Floats:
    """NaN where `below` is 0."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


@dataclass(frozen=True)
class PeriodSample:
    """Documents in periods. Each array has one value for each document."""

    periods: Ints  # numbered from 0
    number: int  # of periods
    years: Ints
    design: Design  # with units and strata numbered from 0
    has_portions: bool = False  # whether the units are random portions: see portions.py

    def totals(self, values: Floats) -> Floats:
        return np.bincount(self.periods, values, self.number).astype(float)

    @cached_property
    def _clusters(self) -> tuple[Ints, Ints]:
        """For each document: the part of its unit in its period, and itself."""
        of_units = numbered(self.periods, self.design.units)
        return of_units, numbered(of_units, self.design.documents)

    def _periods_of(self, clusters: Ints) -> Ints:
        periods = np.zeros(int(clusters.max()) + 1, dtype=np.intp)
        periods[clusters] = self.periods
        return periods

    def _modelled(self, slopes: Floats, variation: Variation) -> Floats:
        """The variance that units and documents add to each period's count.

        `slopes` says how a document's mean count grows with its log rate, or its log odds. The
        variance is widened by (t / z)^2, since few units estimate it badly.
        """
        from scipy.special import stdtrit

        added = np.zeros(self.number)
        variances = variation.units, variation.documents
        for clusters, variance in zip(self._clusters, variances, strict=True):
            squares = np.bincount(clusters, slopes) ** 2
            added += variance * np.bincount(self._periods_of(clusters), squares, self.number)
        return np.asarray(added * (stdtrit(variation.freedom, 0.975) / Z_95) ** 2)

    def _own_variance(self, counts: Floats, sizes: Floats) -> Floats:
        """Of each period's count, by leaving out one of its units, or documents, at a time.

        A period can vary more than the corpus does. It is 0 for a period that has too few.
        """
        total_sizes = self.totals(sizes)
        residuals = (
            counts - np.nan_to_num(_ratio(self.totals(counts), total_sizes))[self.periods] * sizes
        )
        greatest = np.zeros(self.number)
        for clusters in self._clusters:
            periods, own_sizes = self._periods_of(clusters), np.bincount(clusters, sizes)
            left = 1 - _ratio(own_sizes, total_sizes[periods])
            changes = np.nan_to_num(_ratio(np.bincount(clusters, residuals), left))
            count = np.bincount(periods, own_sizes > 0, self.number)
            variance = np.bincount(periods, changes**2, self.number) * (1 - 1 / count.clip(min=1))
            greatest = np.maximum(greatest, np.where(count >= FEWEST_UNITS, variance, 0))
        return greatest

    def design_effect(
        self, counts: Floats, sizes: Floats, variation: Variation, *, of_shares: bool = False
    ) -> Floats:
        """For each period, the variance of its count over that for independent tokens.

        It is at least 1, and NaN if there is only one unit.
        """
        rates = np.nan_to_num(_ratio(self.totals(counts), self.totals(sizes)))[self.periods]
        slopes = sizes * rates * (1 - rates) if of_shares else sizes * rates
        independent = self.totals(slopes)
        own = self._own_variance(counts, sizes)
        if self.has_portions and own.any():
            return self._effect_of_portions(counts, independent, own)
        variance = np.maximum(independent + self._modelled(slopes, variation), own)
        return np.where(independent > 0, _ratio(variance, independent), 1 + 0 * variance)

    def _effect_of_portions(self, counts: Floats, independent: Floats, own: Floats) -> Floats:
        """Between random portions the variance grows with the mean, and not with its square.

        So all periods have about one design effect. A period keeps its own where that is larger.
        """
        from scipy.special import stdtrit

        freedom = max(np.count_nonzero(np.bincount(self._clusters[0], counts)) - 1, 1)
        common = own.sum() / independent[own > 0].sum() * (stdtrit(freedom, 0.975) / Z_95) ** 2
        return np.asarray(np.fmax(_ratio(own, independent), max(common, 1)))


class PeriodRates:
    """Each period's count / size: as it was counted, and at a constant mix of the strata."""

    def __init__(self, sample: PeriodSample, counts: Floats, sizes: Floats) -> None:
        self._sample, self._counts, self.sizes = sample, counts, sizes
        self.fit = HeldEffects.fit(counts, sizes, sample.periods, sample.design, sample.years)
        # The size that would give the same count at the overall mix of strata.
        self.exposures: Floats = sizes * self.fit.effects[sample.design.strata]

    @cached_property
    def _variation(self) -> Variation:
        sample = self._sample
        return Variation.estimate(self._counts, self.exposures, sample.design, sample.years)

    @cached_property
    def as_counted(self) -> Estimated:
        sample = self._sample
        counts, sizes = sample.totals(self._counts), sample.totals(self.sizes)
        effect = sample.design_effect(self._counts, self.exposures, self._variation)
        return Estimated(*(_ratio(value, sizes) for value in (counts, *garwood(counts, effect))))

    @cached_property
    def _comparable(self) -> Floats:
        """1 for a document whose stratum's effect is known, and else 0."""
        return self.fit.comparable[self._sample.design.strata].astype(float)

    @cached_property
    def variance_from_effects(self) -> Floats:
        """What the error in the strata's effects adds to the variance of each log rate."""
        sample = self._sample
        shape = sample.number, len(self.fit.effects)
        exposures = self.exposures * self._comparable
        table = sums_by(sample.periods, sample.design.strata, exposures, shape)
        away = _ratio(table, table.sum(axis=1, keepdims=True)) - table.sum(axis=0) / table.sum()
        return np.asarray(((away @ self.fit.covariance(self._variation)) * away).sum(axis=1))

    @cached_property
    def at_constant_mix(self) -> Estimated:
        """NaN for a period whose strata cannot be compared with those of the others."""
        sample = self._sample
        own_counts, exposures = self._counts * self._comparable, self.exposures * self._comparable
        counts, sizes = sample.totals(own_counts), sample.totals(exposures)
        effect = sample.design_effect(own_counts, exposures, self._variation)
        effect = effect + counts * self.variance_from_effects
        return Estimated(*(_ratio(value, sizes) for value in (counts, *garwood(counts, effect))))


class PeriodShares:
    """Each period's count / trials: as it was counted, and at a constant mix of the strata."""

    def __init__(self, sample: PeriodSample, counts: Floats, trials: Floats) -> None:
        self._sample, self._counts, self._trials = sample, counts, trials
        variation = Variation.estimate(counts, trials, sample.design, sample.years, of_shares=True)
        effect = sample.design_effect(counts, trials, variation, of_shares=True)
        self._effective_trials = sample.totals(trials) / effect

    @cached_property
    def as_counted(self) -> Estimated:
        share = _ratio(self._sample.totals(self._counts), self._sample.totals(self._trials))
        return Estimated(share, *wilson(share, self._effective_trials))

    def at_constant_mix(self, own: PeriodRates, all_rates: Floats) -> Estimated:
        """From this variant's rates, and the sum of all the variants' rates at a constant mix."""
        share = _ratio(own.at_constant_mix.value, all_rates)
        others = PeriodRates(self._sample, self._trials - self._counts, own.sizes)
        # The strata's effects add their error to that of the log odds.
        added = own.variance_from_effects + others.variance_from_effects
        trials = self._effective_trials / (1 + self._effective_trials * share * (1 - share) * added)
        return Estimated(share, *wilson(share, trials))
