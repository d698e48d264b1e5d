"""The figures of `meaning-change`."""

import numpy as np
import polars as pl

from workbench.analyses.semantics.change.company import GAINED, LOST
from workbench.analyses.semantics.change.history import History
from workbench.core.arrays import Floats, unit
from workbench.core.figure import PERIOD, Figure, Layer, Panel
from workbench.stats.vector_space import fixed_signs

_RANKED = 20
_DRAWN_NEIGHBOURS = 6  # of those gained, and of those lost
_NEAREST_TO_A_PERIOD = 3


def ranking_of_words(table: pl.DataFrame) -> list[Figure]:
    """The words that changed most, each with its distance and its baseline."""
    top = table.with_row_index("row").drop_nulls("change").head(_RANKED).reverse()
    if top.is_empty():
        return []
    y, rows = list(map(float, range(top.height))), top["row"].to_list()
    distance, baseline = top["distance"].to_list(), top["baseline"].to_list()
    layers = [
        Layer(kind="segments", x=baseline, y=y, x2=distance, y2=y, muted=True),
        Layer(kind="points", x=baseline, y=y, label="expected by chance", muted=True),
        Layer(kind="points", x=distance, y=y, label="observed", table="change", rows=rows),
    ]
    x_label = "distance between the early and the late uses"
    panel = Panel(layers=layers, x_label=x_label, y_ticks=top["word"].to_list())
    return [Figure(name="change", title="The words whose use changed most", panels=[panel])]


def distance_over_time(history: History, path: pl.DataFrame) -> list[Figure]:
    """The plain distance is not drawn: chance alone makes it leap up after the first period."""
    known = path.with_row_index("row").drop_nulls("distance")
    if known.height < 2:
        return []
    x, rows = known["period"].to_list(), known["row"].to_list()
    line = Layer(kind="line", x=x, y=known["excess"].to_list(), table="path", rows=rows)
    panel = Panel(layers=[line], x_label=PERIOD, y_label="distance beyond chance")
    title = f"How far the use of {history.word.names[0]} is from its first period"
    return [Figure(name="distance", title=title, panels=[panel.over(history.steps.periods)])]


def _plane(shift: Floats, points: Floats) -> Floats:
    """Two axes: along the shift, and the direction across it in which the points vary most."""
    along = unit(shift)
    rest = points - points.mean(axis=0)
    rest -= np.outer(rest @ along, along)
    across = fixed_signs(np.linalg.svd(rest, full_matrices=False)[2][:1].T)
    return np.column_stack([along, across])


def path_among_neighbours(history: History, neighbours: pl.DataFrame) -> list[Figure]:
    """The word in each period, among the words that it was near to."""
    steps, landmarks = history.step_directions, history.landmarks
    if len(steps) < 2 or not len(landmarks.names):
        return []
    numbered = neighbours.with_row_index("row")
    groups = {
        name: numbered.filter(direction=name).head(_DRAWN_NEIGHBOURS) for name in (LOST, GAINED)
    }
    places = {name: place for place, name in enumerate(landmarks.names)}
    moved = [places[word] for group in groups.values() for word in group["neighbour"]]
    nearest = [landmarks.nearest(vector, _NEAREST_TO_A_PERIOD) for vector in steps.values()]
    others = [row for row in dict.fromkeys(np.concatenate(nearest).tolist()) if row not in moved]
    own = np.array(list(steps.values()))
    early, late = history.side_directions
    plane = _plane(late - early, np.concatenate([own, landmarks.vectors[moved + others]]))

    def words(chosen: list[int], **settings: object) -> Layer:
        x, y = (landmarks.vectors[chosen] @ plane).T.tolist()
        texts = landmarks.names.gather(chosen).to_list()
        return Layer.model_validate({"kind": "points", "x": x, "y": y, "texts": texts, **settings})

    layers = [words(others, muted=True, label="other neighbours")] if others else []
    for name, group in groups.items():
        if group.height:
            rows = [places[word] for word in group["neighbour"]]
            opened = {"table": "neighbours", "rows": group["row"].to_list()}
            layers.append(words(rows, label=f"neighbours {name}", **opened))
    x, y = history.steps_along_the_shift(), (own @ plane[:, 1]).tolist()
    word, labels = history.word.names[0], history.steps.periods.labels()
    ends = [3.0 if step in (min(steps), max(steps)) else 1.0 for step in steps]
    path = [
        Layer(kind="arrows", x=x[:-1], y=y[:-1], x2=x[1:], y2=y[1:], label=word),
        Layer(
            kind="points",
            x=x,
            y=y,
            label=word,
            texts=[labels[step] for step in steps],
            weights=ends,
            table="path",
            rows=list(steps),
        ),
    ]
    panel = Panel(
        layers=path + layers, x_label="from the old use to the new", y_label="other differences"
    )
    return [Figure(name="path", title=f"The path of {word} among its neighbours", panels=[panel])]
