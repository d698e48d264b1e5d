"""Colours that colour-blind readers can tell apart, for a dark (True) and a light theme."""

from textual.color import Gradient

SERIES = {
    True: ["#56B4E9", "#E69F00", "#2FD3A4", "#E793C3", "#F0E442", "#FF7F45"],
    False: ["#0072B2", "#C24E00", "#00785A", "#A8477F", "#7A6A00", "#000000"],
}
_LOW_TO_HIGH = {
    True: ["#3B6FB6", "#2FB8A4", "#F0E442"],
    False: ["#8CC98A", "#1D91C0", "#0B1F66"],
}


def ordered_colours(count: int, *, dark: bool) -> list[str]:
    """Colours for two or more series in order: the higher, the further from the background."""
    gradient = Gradient.from_colors(*_LOW_TO_HIGH[dark])
    return [gradient.get_color(number / (count - 1)).hex for number in range(count)]
