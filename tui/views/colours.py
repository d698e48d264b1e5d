"""Colours that colour-blind readers can tell apart, for a dark (True) and a light theme."""

SERIES = {
    True: ["#56B4E9", "#E69F00", "#2FD3A4", "#E793C3", "#F0E442", "#FF7F45"],
    False: ["#0072B2", "#C24E00", "#00785A", "#A8477F", "#7A6A00", "#000000"],
}
