"""Writing words beside their points, so that none covers another."""

from typing import Any

import numpy as np

from workbench.core.figure import Panel
from workbench.output.looks import MUTED

_MOST_LABELS = 300
_FIRST_LABELS = 15  # these may also stand further away, with a line to their point
_SIZE = 7  # points
_DIRECTIONS = [(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)]
_NEAR, _FAR = [2], [9, 16, 24]  # distances from the point, in points


def label_points(axes: Any, panel: Panel) -> None:
    """The most important text gets its place first. One that finds no place is left out."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    per_point = axes.figure.dpi / 72
    frame = axes.get_window_extent().extents / per_point
    font = FontProperties(size=_SIZE)
    taken = np.empty((0, 4))  # the left, bottom, right and top of each label, in points
    for rank, label in enumerate(panel.point_labels()[:_MOST_LABELS]):
        width = text_to_path.get_text_width_height_descent(label.text, font, ismath=False)[0]
        size = np.array([width + 1.5, _SIZE + 0.5])
        point = axes.transData.transform((label.x, label.y)) / per_point
        distances = _NEAR + _FAR if rank < _FIRST_LABELS else _NEAR
        offsets = np.concatenate([np.multiply(_DIRECTIONS, size / 2 + each) for each in distances])
        boxes = np.hstack([point + offsets - size / 2, point + offsets + size / 2])
        inside = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)
        overlaps = (boxes[:, None, :2] < taken[:, 2:]) & (boxes[:, None, 2:] > taken[:, :2])
        free = np.flatnonzero(inside & ~np.any(np.all(overlaps, axis=2), axis=1))
        if not len(free):
            continue
        taken = np.vstack([taken, boxes[free[0]]])
        leader = {"arrowstyle": "-", "linewidth": 0.4, "color": MUTED.ink, "shrinkA": 0}
        written = axes.annotate(
            label.text,
            (label.x, label.y),
            tuple(offsets[free[0]]),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_SIZE,
            color="#5f5f5f" if label.muted else "black",
            arrowprops=leader if free[0] >= len(_DIRECTIONS) else None,
        )
        written.set_in_layout(False)
