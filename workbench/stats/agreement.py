"""Agreement between two coders."""

import math

from workbench.core.arrays import Floats


def cohens_kappa(table: Floats) -> tuple[float, float]:
    """kappa = (p_o - p_e) / (1 - p_e) and its standard error (Cohen 1960), from a square table."""
    size = float(table.sum())
    observed = float(table.trace()) / size
    by_chance = float(table.sum(axis=0) @ table.sum(axis=1)) / size**2
    if by_chance == 1:
        return math.nan, math.nan
    error = math.sqrt(observed * (1 - observed) / size) / (1 - by_chance)
    return (observed - by_chance) / (1 - by_chance), error
