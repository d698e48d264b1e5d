"""The tree of a hit as a figure."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.wording import counted
from workbench.query.hits import Hits
from workbench.query.trees.outline import Branch, outline

# In inches, for labels of 9 points.
_CHARACTER, _GAP, _LEVEL, _TITLE = 0.085, 0.12, 0.36, 0.6
_SMALLEST, _LARGEST = 3.0, 40.0
_CLEARANCE = 0.24  # between a label's centre and a line, as a share of a level


def tree_figures(hits: Hits, number: int | None) -> list[Figure]:
    """The figure of the hit with this number, counted from 1; by default, of the first if any."""
    if number is not None and number > len(hits):
        raise WorkbenchError(
            f"There is no hit {number}: the search has {counted(len(hits), 'hit')}."
        )
    first = (number or 1) - 1
    return [tree_figure(hits.take(slice(first, first + 1)))] if len(hits) else []


def tree_figure(hit: Hits) -> Figure:
    """The boundary node with all that is below it, or the whole tree for a hit of CQL."""
    whole = outline(hit)
    shown = next((each for each in whole.all() if each.is_boundary), whole)
    if sum(each.is_marked for each in shown.all()) < sum(each.is_marked for each in whole.all()):
        shown = whole
    placed = _side_by_side(shown.children if shown is whole and whole.children else [shown])
    points = _points(placed)
    links = [(point, point.parent) for point in points if point.parent]
    lines = Layer(
        kind="segments",
        x=[parent.x for _, parent in links],
        y=[-parent.depth - _CLEARANCE for _, parent in links],
        x2=[child.x for child, _ in links],
        y2=[-child.depth + _CLEARANCE for child, _ in links],
        muted=True,
    )
    layers = [lines]
    for is_bold in (False, True):
        own = [p for p in points if (p.branch.is_marked or p.branch.is_boundary) == is_bold]
        xs, ys = [point.x for point in own], [-float(point.depth) for point in own]
        texts = [point.branch.label for point in own]
        layers.append(Layer(kind="words", x=xs, y=ys, texts=texts, bold=is_bold))
    width = max(right for _, right in placed.edges) - min(left for left, _ in placed.edges)
    size = (width + 0.6, len(placed.edges) * _LEVEL + _TITLE)
    return Figure(
        name="tree",
        title=whole.label or hit.ids()[0],
        panels=[Panel(layers=[layer for layer in layers if layer.x], bare=True)],
        columns=1,
        size=(min(max(size[0], _SMALLEST), _LARGEST), min(size[1], _LARGEST)),
    )


@dataclass
class _Row:
    """Sisters, each with its distance from the middle of the row and the row of its children."""

    members: list[tuple[Branch, float, "_Row"]]
    edges: list[tuple[float, float]]  # the left and the right edge of each level, from the middle


def _side_by_side(sisters: list[Branch]) -> _Row:
    """Each subtree moves as far left as its levels allow (Reingold & Tilford 1981)."""
    members: list[tuple[Branch, float, _Row]] = []
    edges: list[tuple[float, float]] = []
    for branch in sisters:
        below, half = _side_by_side(branch.children), len(branch.label) * _CHARACTER / 2
        own = [(-half, half), *below.edges]
        x = max(
            (taken[1] + _GAP - new[0] for taken, new in zip(edges, own, strict=False)), default=0
        )
        for level, (left, right) in enumerate(own):
            if level < len(edges):
                edges[level] = (edges[level][0], x + right)
            else:
                edges.append((x + left, x + right))
        members.append((branch, x, below))
    middle = members[-1][1] / 2 if members else 0
    return _Row(
        [(branch, x - middle, below) for branch, x, below in members],
        [(left - middle, right - middle) for left, right in edges],
    )


@dataclass
class _Point:
    branch: Branch
    x: float
    depth: int
    parent: "_Point | None"


def _points(row: _Row, parent: _Point | None = None) -> list[_Point]:
    points = []
    for branch, x, below in row.members:
        if parent is None:
            point = _Point(branch, x, 0, None)
        else:
            point = _Point(branch, parent.x + x, parent.depth + 1, parent)
        points += [point, *_points(below, point)]
    return points
