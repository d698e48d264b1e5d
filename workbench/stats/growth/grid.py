"""The exact engine: the posterior of midpoint and slope, integrated on an adaptive grid.

Each row of the grid is one slope, with its own window of midpoints, so that the grid follows a
slanting ridge or a funnel. Rows and windows are narrowed to where the posterior has its mass, and
are then made finer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Floats, Mask
from workbench.core.task import checkpoint
from workbench.stats.growth.levels import draw_levels, log_marginal
from workbench.stats.growth.model import Curves, Form, Series, progress

DRAWS = 4096
_NEGLIGIBLE = 10.0  # in log density below the highest
_SEARCH = (12, 16)  # rows, and cells in a row, while closing in
_FINAL = (24, 24)
_FINAL_WITHOUT_STEPS = (16, 20)  # enough where the prior does not favour steps, which make funnels
_MOST_ROWS, _MOST_CELLS = 96, 384
_COARSE_SHARE = 0.22  # the most mass that a cell may have of its row, or a row of the grid
_CACHED_VALUES = 1 << 15
_GOLDEN = (5**0.5 - 1) / 2

LogDensity = Callable[[Floats, Floats], Floats]  # of midpoints and log slopes


@dataclass
class _Grid:
    edges: Floats  # of the rows, in log slope
    windows: Floats  # the first and last midpoint of each row
    heights: Floats  # the log density, by row and cell

    @property
    def log_slopes(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def widths(self) -> Floats:
        return (self.windows[:, 1] - self.windows[:, 0]) / int(self.heights.shape[1])

    def masses(self) -> Floats:
        """The posterior probability of each cell."""
        masses: Floats = np.exp(self.heights - self.heights.max()) * self.widths[:, None]
        return masses / float(masses.sum())

    def evaluate(self, density: LogDensity, rows: Mask) -> None:
        checkpoint()
        cells = self.heights.shape[1]
        midpoints = self.windows[rows, :1] + self.widths[rows, None] * (np.arange(cells) + 0.5)
        heights = density(midpoints.ravel(), self.log_slopes[rows].repeat(cells))
        self.heights[rows] = heights.reshape(-1, cells)

    def tight_windows(self) -> Floats:
        """The part of each row's window that has all but a negligible part of its mass."""
        first, stop = _extent(self.heights)
        ends: Floats = np.column_stack([first, stop])
        return self.windows[:, :1] + self.widths[:, None] * ends

    def close_in(self, density: LogDensity) -> None:
        """Narrow the windows of the rows that may matter, until their peaks are resolved."""
        rows = np.arange(len(self.windows))
        for _ in range(12):
            tight, peak = self.tight_windows(), self.heights.argmax(axis=1)
            sides = [
                self.heights[rows, (peak + d).clip(0, len(self.heights.T) - 1)] for d in (-1, 1)
            ]
            # A peak between two cells is above them by at most the drop to their neighbours.
            hidden = 2 * self.heights[rows, peak] - np.minimum(*sides)
            loose = np.diff(tight)[:, 0] < 0.4 * np.diff(self.windows)[:, 0]
            loose &= hidden > self.heights.max() - _NEGLIGIBLE
            if not loose.any():
                return
            self.windows[loose] = tight[loose]
            self.evaluate(density, loose)

    def tight_slopes(self) -> tuple[float, float]:
        with np.errstate(divide="ignore"):
            ends = _extent(np.log(self.masses().sum(axis=1))[None])
        low, high = np.interp(np.ravel(ends), np.arange(len(self.edges)), self.edges)
        return low, high

    def successor(self, density: LogDensity, shape: tuple[int, int]) -> "_Grid":
        """A grid over the slopes that matter. A row's window spans those of its old neighbours."""
        edges = np.linspace(*self.tight_slopes(), shape[0] + 1)
        above = np.searchsorted(self.log_slopes, (edges[1:] + edges[:-1]) / 2)
        near = self.tight_windows()[np.array([above - 1, above]).clip(0, len(self.windows) - 1)]
        windows = np.column_stack([near[..., 0].min(axis=0), near[..., 1].max(axis=0)])
        return _filled(density, edges, windows, shape[1])


def _extent(heights: Floats) -> tuple[Floats, Floats]:
    """For each row, the last negligible cell before its mass, and the first one after it."""
    cells = heights.shape[1]
    high = heights > heights.max(axis=1, keepdims=True) - _NEGLIGIBLE
    first, stop = high.argmax(axis=1) - 0.5, cells - high[:, ::-1].argmax(axis=1) + 0.5
    return first.clip(0), stop.clip(None, cells)


def _filled(density: LogDensity, edges: Floats, windows: Floats, cells: int) -> _Grid:
    grid = _Grid(edges, windows, np.empty((len(windows), cells)))
    grid.evaluate(density, np.ones(len(windows), dtype=np.bool_))
    grid.close_in(density)
    return grid


def _integrate(density: LogDensity, series: Series, form: Form) -> _Grid:
    rows, cells = _SEARCH
    windows = np.tile(form.midpoints(series), (rows, 1))
    grid = _filled(density, np.linspace(*series.log_slopes, rows + 1), windows, 2 * cells)
    for _ in range(12):
        low, high = grid.tight_slopes()
        if high - low > 0.4 * (grid.edges[-1] - grid.edges[0]):
            break
        grid = grid.successor(density, _SEARCH)
    rows, cells = _FINAL if form.paper_prior else _FINAL_WITHOUT_STEPS
    while True:
        grid = grid.successor(density, (rows, cells))
        masses = grid.masses()
        more_rows = masses.sum(axis=1).max() > _COARSE_SHARE and rows < _MOST_ROWS
        more_cells = masses.max(axis=1).sum() > _COARSE_SHARE and cells < _MOST_CELLS
        if not more_rows and not more_cells:
            return grid
        if more_rows:
            rows *= 2
        if more_cells:
            cells *= 2


def exact_posterior(series: Series, form: Form) -> Curves:
    """The posterior as DRAWS curves that are spread evenly over its mass."""
    if form.falling:
        return exact_posterior(series.mirrored(), replace(form, falling=False)).mirrored()
    at_once = max(_CACHED_VALUES // len(series), 32)

    def density(midpoints: Floats, log_slopes: Floats) -> Floats:
        slopes = np.exp(log_slopes)
        heights = form.log_slope_prior(log_slopes, series.span)
        for at in range(0, len(slopes), at_once):
            part = slice(at, at + at_once)
            made = progress(midpoints[part], slopes[part], series.years)
            heights[part] += log_marginal(series, made, form.free_levels)
        return heights

    grid = _integrate(density, series, form)
    masses, order = grid.masses(), np.arange(DRAWS) + 0.5
    rng = np.random.default_rng(0)  # part of the rule of integration, so not the user's seed
    picked = np.searchsorted(masses.cumsum(), rng.permutation(order) / DRAWS)
    cells, cell_of_draw = np.unique(picked, return_inverse=True)
    row, column = np.divmod(cells, masses.shape[1])
    midpoints = grid.windows[row, 0] + grid.widths[row] * (column + 0.5)
    made = progress(midpoints, np.exp(grid.log_slopes[row]), series.years)
    early, late = draw_levels(series, made, form.free_levels, cell_of_draw, rng)
    # Each draw gets its own place inside its cell.
    across, up = np.outer([_GOLDEN, 2**0.5], order) % 1 - 0.5
    row = row[cell_of_draw]
    return Curves(
        midpoints[cell_of_draw] + across * grid.widths[row],
        np.exp(grid.log_slopes[row] + up * (grid.edges[1] - grid.edges[0])),
        early,
        late,
    )
