"""What VNC clusters when a user gives a series. It has no units, so its periods are tested."""

import numpy as np
import polars as pl

from workbench.analyses.periodization.profiles import z_scale
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.periods import Periods
from workbench.engine.context import Context
from workbench.engine.series import periods_of_rows, read_series, years_in
from workbench.engine.sources import Inline, named_columns, table_of
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers
from workbench.stats.inference.contrast import block_weights
from workbench.stats.splits import split_means, split_squares

_FEWEST_PERMUTED = 11  # values; a shorter series can hardly pass a permutation test at 1%
_COUNT = ("count", "hits", "frequency", "freq")
_SIZE = ("size", "tokens", "words", "total")
_VALUE = ("value", "per_million")
_FEATURE = ("feature", "word", "series", "variant", "group", "ngram")


class SeriesProfile:
    """A user's numbers. `values` is periods by labels."""

    is_held = is_confounded = False

    def __init__(self, labels: list[str], values: Floats, *, standardize: bool = False) -> None:
        self.labels, self.values, self.as_counted = labels, values, values
        self.vectors = values / z_scale(values) if standardize else values
        self.has_too_little = len(values) < _FEWEST_PERMUTED

    def evidence(self, first: int, last: int) -> Floats:
        span = self.vectors[first : last + 1]
        return split_means(span - span[0])

    def permuted_evidence(self, first: int, last: int, count: int, seed: list[int]) -> Floats:
        span = self.vectors[first : last + 1] - self.vectors[first]
        in_order = np.tile(np.arange(len(span)), (count, 1))
        orders = np.random.default_rng(seed).permuted(in_order, axis=1)
        parts = np.array_split(orders, min(1 + count * span.size // (1 << 20), count))
        return np.concatenate([split_means(span[part]).max(axis=-1) for part in parts])

    def resample(self, boundaries: Ints, random: np.random.Generator) -> Floats:
        """Each stage's mean, plus deviations drawn from all stages."""
        lengths = np.diff(boundaries, prepend=0, append=len(self.vectors))
        means = np.add.reduceat(self.vectors, np.append(0, boundaries)) / lengths[:, None]
        fitted, length = np.repeat(means, lengths, axis=0), np.repeat(lengths, lengths)
        unbiased = np.sqrt(length / np.maximum(length - 1, 1))[:, None]
        deviations = ((self.vectors - fitted) * unbiased)[length > 1]
        if not len(deviations):
            return fitted
        return np.asarray(fitted + random.choice(deviations, len(fitted)))


class CountsProfile(SeriesProfile):
    """A series with counts and sizes, which can be tested however short it is.

    The evidence is the sum of squares of the log rates between the two sides, over their variance
    between neighbouring periods. It is compared with its values for normal noise.
    """

    def __init__(self, label: str, values: Floats, counts: Floats, sizes: Floats) -> None:
        super().__init__([label], values[:, None])
        self._counts, self._sizes = counts, sizes
        self.has_too_little = len(counts) < 4

    def _weights(self, first: int, last: int) -> Floats:
        counts, sizes = self._counts[first : last + 1], self._sizes[first : last + 1]
        expected = sizes * (counts.sum() + 0.5) / sizes.sum()
        return np.asarray(expected * block_weights(expected))

    def evidence(self, first: int, last: int) -> Floats:
        counts, sizes = self._counts[first : last + 1], self._sizes[first : last + 1]
        weights = self._weights(first, last)
        # Half a hit in a period of the mean size keeps the logarithm finite.
        rates = counts / sizes + 0.5 / sizes.mean()
        independent = np.mean(weights / (rates * sizes).clip(min=0.5))
        return _studentized(np.log(rates), weights, float(independent))

    def permuted_evidence(self, first: int, last: int, count: int, seed: list[int]) -> Floats:
        weights = self._weights(first, last)
        noise = np.random.default_rng(seed).normal(size=(count, len(weights))) / np.sqrt(weights)
        return np.asarray(_studentized(noise, weights, 1e-12).max(axis=-1))


def _studentized(values: Floats, weights: Floats, least_variance: float) -> Floats:
    """For each split of (...) periods. The largest steps may be real, so they are no noise."""
    steps = np.diff(values, axis=-1) ** 2 / (1 / weights[1:] + 1 / weights[:-1])
    kept = min(len(weights) - 2, 2 * len(weights) // 3)
    if kept < 2:
        return np.zeros(steps.shape)
    variance = np.sort(steps, axis=-1)[..., :kept].mean(axis=-1, keepdims=True)
    residuals = weights * (values - (values @ weights / weights.sum())[..., None])
    squares = split_squares(residuals[..., None], weights[:, None])
    return np.asarray(squares / variance.clip(min=least_variance))


def series_profile(
    context: Context, source: str | Inline, periods: str | None, *, standardize: bool
) -> tuple[Periods, SeriesProfile]:
    """Several series at once are put on z-scores if `standardize` is set."""
    table = table_of(context, source)
    names = {plain_name(name): name for name in table.columns}
    count, size, value = (
        next((names[name] for name in synonyms if name in names), None)
        for synonyms in (_COUNT, _SIZE, _VALUE)
    )
    feature = next((names[name] for name in _FEATURE if name in names), None)
    if count and size and feature and value is None and table[feature].n_unique() > 1:
        spans, labels, values = _rates_of_features(context, table, count, size, feature, periods)
        return spans, SeriesProfile(labels, values, standardize=standardize)
    if count and size and (not feature or value is None):
        spans, counts, sizes = _totals(context, table, count, size, periods)
        if value is None:
            return spans, CountsProfile("per million", 1e6 * counts / sizes, counts, sizes)
        _, labels, values = read_series(context, source, periods)
        return spans, CountsProfile(labels[0], values[:, 0], counts, sizes)
    spans, labels, values = read_series(context, source, periods)
    return spans, SeriesProfile(labels, values, standardize=standardize and len(labels) > 1)


def _rates_of_features(
    context: Context, table: pl.DataFrame, count: str, size: str, feature: str, periods: str | None
) -> tuple[Periods, list[str], Floats]:
    """The periods, the features, and each feature's rate per million in each period."""
    parts = table.sort(feature, maintain_order=True).partition_by(feature, maintain_order=True)
    totals = [_totals(context, part, count, size, periods) for part in parts]
    spans = totals[0][0]
    if any(not np.array_equal(own.first, spans.first) for own, _, _ in totals):
        raise WorkbenchError(
            f"Not every {feature} has a count and a size in every period. Add the missing rows "
            "with a count of 0, or use wider --periods."
        )
    rates = np.array([1e6 * counts / sizes for _, counts, sizes in totals]).T
    return spans, [f"{part[feature][0]} per million" for part in parts], rates


def _totals(
    context: Context, table: pl.DataFrame, count: str, size: str, periods: str | None
) -> tuple[Periods, Floats, Floats]:
    """The periods, and the count and the size of each."""
    years = years_in(named_columns(table, year=("period", "decade", "date"))["year"]).to_numpy()
    counts, sizes = (read_numbers(table[name]).to_numpy() for name in (count, size))
    if len(faulty := np.flatnonzero((counts < 0) | (sizes <= 0))):
        raise WorkbenchError(f"Row {faulty[0] + 1}: a count is 0 or more, and a size more than 0.")
    spans, period = periods_of_rows(context, years, periods)
    counts, sizes = (np.bincount(period + 1, each)[1:].astype(float) for each in (counts, sizes))
    return spans, counts, sizes
