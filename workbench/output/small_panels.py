"""A panel with too many series to tell apart becomes one small panel for each series."""

import math

from workbench.core.figure import Figure, Layer, Panel

MAX_SMALL_PANELS = 48
_MOST_SERIES = 6  # in one panel
MANY_POINTS = 400  # in one panel. They are then too small for their shapes to be seen
_MOST_GREY_CLOUDS = 2  # without colour, only filled and hollow points differ in such a crowd
_MOST_BANDS = 4  # lines with an interval, in one panel


def in_small_panels(figure: Figure, *, greyscale: bool) -> Figure:
    """Each small panel has the other series in grey behind its own, so their scales agree."""
    crowded = [panel for panel in figure.panels if _is_crowded(panel, greyscale)]
    if not crowded:
        return figure
    total, shown = max(len(panel.series()) for panel in crowded), MAX_SMALL_PANELS // len(crowded)
    panels: list[Panel] = []
    for panel in figure.panels:
        if _is_crowded(panel, greyscale):
            panels += [_one_series(panel, label) for label in panel.series()[: max(shown, 1)]]
        else:
            panels.append(panel)
    title = figure.title if total <= shown else f"{figure.title} (the first {shown} of {total})"
    return figure.model_copy(
        update={
            "title": title,
            "panels": panels,
            "columns": _columns(len(panels)),
            "shared_axes": figure.shared_axes or len(figure.panels) == 1,
        }
    )


def _columns(panels: int) -> int:
    """So many that the figure is somewhat taller than it is wide, as a page is."""
    return 2 if panels == 4 else min(max(math.ceil(math.sqrt(0.7 * panels)), 3), 6)


def _is_crowded(panel: Panel, greyscale: bool) -> bool:
    if panel.ordered or panel.x_ticks or panel.y_ticks:
        return False
    if any(layer.kind not in ("line", "points") or layer.texts for layer in panel.layers):
        return False
    if greyscale and sum(len(e.x) for e in panel.layers if e.kind == "points") > MANY_POINTS:
        return len(panel.series()) > _MOST_GREY_CLOUDS
    has_bands = any(layer.low for layer in panel.layers if not layer.muted)
    return len(panel.series()) > (_MOST_BANDS if has_bands else _MOST_SERIES)


def _one_series(panel: Panel, label: str) -> Panel:
    own = [e.model_copy(update={"label": ""}) for e in panel.layers if e.label == label]
    others = [layer for layer in panel.layers if layer.label != label]
    background = [
        Layer(
            kind=kind,
            x=[x for layer in others if layer.kind == kind for x in (*layer.x, math.nan)],
            y=[y for layer in others if layer.kind == kind for y in (*layer.y, math.nan)],
            markers=False,
            muted=True,
            faint=True,
        )
        for kind in dict.fromkeys(layer.kind for layer in others)
    ]
    title = f"{panel.title}: {label}" if panel.title else label
    return panel.model_copy(update={"layers": background + own, "title": title, "width": 1.0})
