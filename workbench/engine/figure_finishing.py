"""What is done to the figures of every analysis, so that they can go into a paper."""

import math
import re
from collections.abc import Iterator

import numpy as np

from workbench.core.figure import PERIOD, Figure, Layer
from workbench.core.phrases import years
from workbench.core.step import Parameters
from workbench.engine.context import STEP, Context
from workbench.engine.hit_names import hits_name
from workbench.engine.subcorpora import is_named, subcorpus_title
from workbench.store.corpus import StoredCorpus

_GAP = 3  # usual steps between periods
_NOT_PLAIN = re.compile(r"""["\[({<\n]|\S_|_\S|^\s*(?:'|select\s)""", re.IGNORECASE)
_STEP_REFERENCE = re.compile(rf"{STEP}[\w-]+")


def finish_figures(context: Context, parameters: Parameters, figures: list[Figure]) -> None:
    """Draw the periods over their spans, and put names in place of queries."""
    if not figures:
        return
    name = getattr(parameters, "corpus", "")
    corpus = context.folder.corpus(name) if f"corpus:{name}" in context.inputs else None
    names = sorted(_names(parameters, corpus), key=lambda pair: -len(pair[0]))
    spans = {str(first): years(first, last) for first, last in context.period_ends.items()}

    def named(text: str) -> str:
        for query, name in names:
            text = text.replace(query, name)
        return _STEP_REFERENCE.sub(lambda found: _step_name(context, found[0], corpus), text)

    for figure in figures:
        figure.title = named(figure.title)
        for panel in figure.panels:
            panel.title, panel.right_label = named(panel.title), named(panel.right_label)
            panel.title = spans.get(panel.title, panel.title)
            if panel.x_label == PERIOD and not panel.spans and not panel.x_ticks:
                # An analysis may have tried other periods before it chose these.
                drawn = {x for layer in panel.layers for x in layer.x}
                panel.spans = sorted(s for s in context.period_ends.items() if s[0] in drawn)
            for layer in panel.layers:
                _break_at_gaps(layer, dict(panel.spans))
        for layer in figure.layers():
            layer.label = named(layer.label)


def _break_at_gaps(layer: Layer, period_ends: dict[int, int]) -> None:
    """Put an empty point into each long stretch without text, so that no line crosses it."""
    if (
        layer.kind != "line"
        or layer.texts
        or len(layer.x) < 3
        or not all(x in period_ends for x in layer.x)
    ):
        return
    longest = _GAP * np.median(np.diff(layer.x))
    for place in range(len(layer.x) - 1, 0, -1):
        if layer.x[place] - period_ends[int(layer.x[place - 1])] > longest:
            layer.x.insert(place, layer.x[place] - 1)
            for values in filter(None, (layer.y, layer.low, layer.high)):
                values.insert(place, math.nan)
            if layer.rows:
                layer.rows.insert(place, layer.rows[place])


def _names(parameters: Parameters, corpus: StoredCorpus | None) -> Iterator[tuple[str, str]]:
    """The step's saved subcorpora and its queries that are not plain words, each with its name."""
    for option in ("query", "against", "where"):
        value = getattr(parameters, option, None)
        for text in value if isinstance(value, list) else [value]:
            if is_named(text):
                yield str(text), subcorpus_title(str(text))
            elif option != "where" and _needs_name(text):
                yield str(text), hits_name(str(text), corpus)


def _needs_name(query: object) -> bool:
    return isinstance(query, str) and not query.startswith(STEP) and bool(_NOT_PLAIN.search(query))


def _step_name(context: Context, reference: str, corpus: StoredCorpus | None) -> str:
    """The name that the user gave to an earlier step, or else the name of its query."""
    earlier = context.step(reference).provenance if reference in context.inputs else None
    if earlier is None:
        return reference
    name, query = reference.removeprefix(STEP), earlier.parameters.get("query")
    if is_generic_name(name, earlier.analysis) and isinstance(query, str):
        return _STEP_REFERENCE.sub(
            lambda found: found[0].removeprefix(STEP), hits_name(query, corpus)
        )
    return name.replace("_", " ")


def is_generic_name(step: str, analysis: str) -> bool:
    """Whether a step's name says nothing of its subject, as `search_2` and `hits` do."""
    stem = re.sub(r"[_-]?\d+$", "", step.lower())
    return len(stem) <= 1 or stem in (re.sub(r"\W", "_", analysis), "hits", "lines", "query")
