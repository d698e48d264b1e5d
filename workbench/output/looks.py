"""How the series of a printed figure differ: in colour, and also in markers, dashes or hatches."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then three darker ones.
_COLOURS = [
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288"),
]
_MARKERS = "os^DvPX*"
_DASHES: list[Any] = [
    "-",
    (0, (5, 2)),
    (0, (1, 1.4)),
    "-.",
    (0, (9, 2)),
    (0, (4, 1.5, 1, 1, 1, 1.5)),
]
_GREY_INKS = ["#000000", "#000000", "#6b6b6b"]
# A hatch shows only on a light fill.
_GREY_FILLS = [
    "#595959",
    "#ffffff",
    "#c4c4c4",
    "#ffffff",
    "#e3e3e3",
    "#141414",
    "#c4c4c4",
    "#ffffff",
]
_HATCHES = ["", "////", "", "....", "xxxx", "", "\\\\\\\\", "----"]


@dataclass(frozen=True)
class Look:
    ink: str  # of lines and of the edges of markers
    fill: str  # of bars
    marker: str = "o"
    dashes: Any = "-"
    hollow: bool = False  # the markers are not filled
    hatch: str = ""
    bar_edge: str = "white"


MUTED = Look("#8c8c8c", "#8c8c8c")
FAINT = Look("#d9d9d9", "#d9d9d9")


def looks(count: int, *, ordered: bool, greyscale: bool) -> list[Look]:
    """One look for each of `count` series. Ordered ones go from light to dark."""
    inks, fills = _ramps(count, greyscale) if ordered and count > 1 else _palettes(greyscale)
    return [
        Look(
            ink=inks[number % len(inks)],
            fill=fills[number % len(fills)],
            marker=_MARKERS[number % len(_MARKERS)],
            dashes=_DASHES[number % len(_DASHES)],
            hollow=greyscale and number % 2 == 1,
            hatch=_HATCHES[number % len(_HATCHES)] if greyscale and not ordered else "",
            bar_edge="black" if greyscale else "white",
        )
        for number in range(count)
    ]


def _palettes(greyscale: bool) -> tuple[list[str], list[str]]:
    return (_GREY_INKS, _GREY_FILLS) if greyscale else (_COLOURS, _COLOURS)


def _ramps(count: int, greyscale: bool) -> tuple[list[str], list[str]]:
    """Inks and fills. A line needs a darker start than a bar does, to be seen on white."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    scale = colormaps["Greys" if greyscale else "YlGnBu"]
    inks, fills = (np.linspace(start, 0.95, count) for start in (0.4, 0.12))
    return list(map(to_hex, scale(inks))), list(map(to_hex, scale(fills)))
