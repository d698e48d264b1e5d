"""The best single curve through a series, from which bursts and goodness of fit are judged.

A "point" is an array of a curve's midpoint, log slope, early level and late level. `low` and `high`
are the points that bound the search.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.stats.growth.model import Curves, Form, Series, over_years, progress

_NEARLY_ZERO = 1e-6  # of the mean rate; a level of exactly 0 would have infinite information
_EARLY, _LATE = 2, 3  # the places of the levels in a point
_SETTLED = 0.005  # a gain in log likelihood that changes no decision


def best_curve(series: Series, form: Form, start: Curves | None = None) -> Curves:
    """Maximum likelihood, by damped Fisher scoring from `start` or the best of a coarse grid."""
    if form.falling:
        rise = best_curve(series.mirrored(), Form(form.free_levels), start and start.mirrored())
        return rise.mirrored()
    floor = _NEARLY_ZERO * series.counts.sum() / series.sizes.sum()
    ceiling = 1 - 1e-9 if series.share else np.inf
    earliest, latest = form.midpoints(series)
    low = np.array([earliest, series.log_slopes[0], floor, floor])
    high = np.array([latest, np.log(10 * len(series) / series.span), ceiling, ceiling])
    if form.free_levels < 2:
        high[_EARLY] = floor
    if form.free_levels < 1:
        low[_LATE] = ceiling
    point = _coarse_best(series, low, high) if start is None else _point_of(start).clip(low, high)
    return _curve_at(_climb(series, point, low, high))


def best_line(series: Series) -> Floats:
    """The rates, by year, of the straight line that fits best; by reweighted least squares."""
    mean = series.counts.sum() / series.sizes.sum()
    highest = 1 - (1 - mean) / 100 if series.share else np.inf
    along = (series.years - series.years[0]) / series.span
    parts = np.array([1 - along, along])
    rates = np.full(len(series), mean)
    for _ in range(5):
        variance = rates * (1 - rates) if series.share else rates
        gram = over_years(parts[:, None] * parts, series.sizes / variance)
        ends = np.linalg.solve(gram, over_years(parts, series.counts / variance))
        first, last = ends.clip(mean / 100, highest)
        rates = first + (last - first) * along
    return rates


def _point_of(curve: Curves) -> Floats:
    return np.array([curve.midpoint, np.log(curve.slope), curve.early, curve.late])


def _curve_at(point: Floats) -> Curves:
    midpoint, log_slope, early, late = point
    return Curves(*map(np.asarray, (midpoint, np.exp(log_slope), early, late)))


def _coarse_best(series: Series, low: Floats, high: Floats) -> Floats:
    """The best point of a coarse grid. Each curve's levels come from weighted least squares."""
    midpoints = np.tile(np.linspace(series.years[0], series.years[-1], 27)[1:-1], 3)
    slopes = np.repeat(np.array([6, 20, 80]) / series.span, 25)
    made = progress(midpoints, slopes, series.years)
    mean_made = over_years(made, series.sizes) / series.sizes.sum()
    centred = made - mean_made[:, None]
    change = over_years(centred, series.counts) / over_years(centred**2, series.sizes).clip(1e-300)
    mean = series.counts.sum() / series.sizes.sum()
    early = mean - change * mean_made
    levels = np.array([early, early + change]).clip(mean / 100)
    points = np.column_stack([midpoints, np.log(slopes), *levels]).clip(low, high)
    rates = points[:, [_EARLY]] + (points[:, [_LATE]] - points[:, [_EARLY]]) * made
    best: Floats = points[series.log_likelihood(rates).argmax()]
    return best


def _climb(series: Series, point: Floats, low: Floats, high: Floats) -> Floats:
    """The point of highest likelihood that is reached from a start."""

    def fitted(at: Floats) -> tuple[Floats, Floats, float]:
        """The curve's progress and rate in each year, and its log likelihood."""
        made = _curve_at(at).progress(series.years)
        rates = at[_EARLY] * (1 - made) + at[_LATE] * made
        return made, rates, float(series.log_likelihood(rates))

    made, rates, height = fitted(point)
    damping = 1e-3
    for _ in range(100):
        midpoint, log_slope, early, late = point
        steepness = (late - early) * made * (1 - made) * np.exp(log_slope)
        gradient = np.array([-steepness, steepness * (series.years - midpoint), 1 - made, made])
        variance = rates * (1 - rates) if series.share else rates
        score = over_years(gradient, (series.counts - series.sizes * rates) / variance)
        # A rate far below what a year shows would otherwise be held there by its own information.
        expected = np.maximum(variance, 1e-3 * variance.mean())
        information = over_years(gradient[:, None] * gradient, series.sizes / expected)
        free = ((point > low) | (score > 0)) & ((point < high) | (score < 0))
        scale = np.where(free, 1 / np.sqrt(information.diagonal() + 1e-9), 0)
        information *= np.outer(scale, scale)
        while damping < 1e6:
            step = scale * np.linalg.solve(information + damping * np.eye(4), scale * score)
            trial = (point + step).clip(low, high)
            made, rates, new_height = fitted(trial)
            if new_height >= height:
                break
            damping *= 10
        else:
            break
        gain = new_height - height
        point, height, damping = trial, new_height, max(damping / 10, 1e-6)
        if gain < _SETTLED:
            break
    return point
