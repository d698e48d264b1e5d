"""The curves that `surprisal` draws, and the texts, periods and units of their models."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from workbench.analyses.ngrams.counting import annotated_part
from workbench.analyses.ngrams.period_models import ModelOptions, Text
from workbench.core.errors import WorkbenchError
from workbench.core.finding import Caveat
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.comparison import ComparisonOptions, Part, compared_parts, timelines
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, designs_of
from workbench.engine.groups import group_names
from workbench.engine.options import PeriodOptions, QueryOptions
from workbench.engine.running import group_values
from workbench.engine.selection import Selection, select
from workbench.engine.timeline import DECADE, timeline
from workbench.query.coding import VARIANT
from workbench.stats.inference.design import Design
from workbench.store.designs import DOCUMENT

MAX_HITS = 5_000_000
_WIDTHS = (DECADE, 20, 50, 100, 200, 500)
_COVERED = 0.75  # the share of the documents whose periods must have enough units for the folds


class SeriesOptions(QueryOptions, PeriodOptions, ComparisonOptions, ModelOptions, DesignOptions):
    reference_query: str | None = option(
        None, "The query for --reference, if its tags differ.", metavar="QUERY", rare=True
    )


@dataclass(frozen=True)
class Series:
    """One curve. `keys` name its corpus, group and variant, and `text` the text of its models."""

    keys: dict[str, str]
    text: str
    selection: Selection
    is_reference: bool

    @property
    def name(self) -> str:
        return ", ".join(self.keys.values())


def all_series(context: Context, options: SeriesOptions) -> list[Series]:
    """One for each side of a comparison, group and variant."""
    sides = compared_parts(context, options)
    if options.reference_query and len(sides) == 1:
        raise WorkbenchError("--reference-query needs a --reference corpus, or --against.")
    if options.group:
        group_values(context, options, options.group)  # it must exist, and not have too many
    series = []
    for number, (name, part) in enumerate(sides.items()):
        hits = _side_hits(context, options, name, part, is_reference=number > 0)
        keys = {"corpus": name} if len(sides) > 1 else {}
        series += _split(context, options, Series(keys, name, hits, number > 0))
    return series


def _side_hits(
    context: Context, options: SeriesOptions, name: str, part: Part, *, is_reference: bool
) -> Selection:
    changes: dict[str, object] = {"corpus": part.corpus.name, "where": None}
    if options.coding and part.corpus.name != context.corpus(options.corpus).name:
        context.note(f"--coding and --keep do not apply to {name}.")
        changes |= {"coding": None, "keep": None}
    query = options.reference_query if is_reference else None
    selection = select(context, options.model_copy(update=changes), query)
    searched = Part(part.corpus, part.documents & selection.documents)
    if not searched.documents.any():
        raise WorkbenchError(f"The query's conditions leave no document of {name}.")
    selection = selection.in_documents(annotated_part(context, searched, options.predict).documents)
    selection.require_size()
    if len(selection.hits) > MAX_HITS:
        raise WorkbenchError(f"surprisal takes up to {MAX_HITS:,} hits. Narrow the query.")
    return selection


def _split(context: Context, options: SeriesOptions, whole: Series) -> list[Series]:
    """By group and by variant. A group of documents has models of its own."""
    hits, fields = whole.selection, whole.selection.corpus.documents.columns
    names = group_names(options.group)
    splits = {}  # the column of the result, and what the hits are split by
    if options.group and all(name in [*fields, *hits.found.columns] for name in names):
        splits["group"] = options.group
    if VARIANT in hits.found.columns and options.group != VARIANT:
        splits[VARIANT] = VARIANT
    keys = dict(whole.keys)
    if options.group:
        keys["group"] = "all"
    if options.variant:
        keys[VARIANT] = "all"
    line = timeline(replace(context, notes=[]), hits.corpus, hits.documents, options.periods)
    series = []
    for values in product(*map(hits.group_values, splits.values())):
        selection, text = hits, whole.text
        for (column, group), value in zip(splits.items(), values, strict=True):
            selection = selection.in_group(group, value)
            keys[column] = str(value)
            if column == "group" and any(name in fields for name in names):
                text += f", {value}"
        if (selection.documents & (line.of_document >= 0)).any():
            series.append(Series(dict(keys), text, selection, whole.is_reference))
    return series


def model_texts(
    context: Context, options: SeriesOptions, series: list[Series]
) -> tuple[dict[str, Text], str]:
    """The text behind each set of models, and what the units are called.

    Either all folds are of whole units or none is, since a model that has seen other texts of the
    same author gives lower surprisal.
    """
    parts = {s.text: Part(s.selection.corpus, s.selection.documents) for s in series}
    quiet = replace(context, notes=[])
    designs = designs_of(quiet, options, [(p.corpus, p.documents) for p in parts.values()])
    by_units = not any(map(_is_by_documents, designs))
    periods = _chosen_periods(context, options, parts, designs) if by_units else None
    if periods is None:
        designs = [design.by_documents() for design in designs]
        periods = _chosen_periods(context, options, parts, designs)
        if options.unit != DOCUMENT:
            note = (
                f"Too many periods have under {counted(options.folds, 'value')} of {options.unit}, "
                "so documents are the units. The result describes these texts, not the language."
            )
            brief = f"too few values of {options.unit}, so this describes these texts only"
            context.note(Caveat(note, brief))
        unit = DOCUMENT
    else:
        unit = str(options.unit)
        context.note(Caveat(f"The unit is the {unit}.", f"unit: {unit}"))
    if options.periods is None and periods and periods != str(DECADE):
        described = f"Periods are {periods} years wide"
        if not periods.isdigit():
            described = "The texts are divided into an early and a late half"
        context.note(f"{described}, for enough {unit}s in each.")
    lines = timelines(context, parts, periods or options.periods)
    return dict(zip(parts, map(Text, lines, designs), strict=True)), unit


def _is_by_documents(design: Design) -> bool:
    return np.array_equal(design.units, design.documents)


def _chosen_periods(
    context: Context, options: SeriesOptions, parts: dict[str, Part], designs: list[Design]
) -> str | None:
    """--periods, or the narrowest width that gives most periods enough units; else None.

    If no width leaves two periods to compare, an early and a late half may.
    """
    quiet = replace(context, notes=[])
    if options.estimator == "mle":  # it has no folds
        return options.periods or str(DECADE)
    by_documents = all(map(_is_by_documents, designs))

    def modelled(periods: str) -> int:
        """The number of periods with enough units; 0 if too many documents lie in the others."""
        lines = timelines(quiet, parts, periods)
        enough = [
            design.units_in(line.of_document, len(line)) >= options.folds
            for line, design in zip(lines, designs, strict=True)
        ]
        covered = [
            own[line.of_document[line.documents]] for line, own in zip(lines, enough, strict=True)
        ]
        is_covered = np.concatenate(covered).mean() >= _COVERED
        return max(int(own.sum()) for own in enough) if is_covered else 0

    if options.periods:
        return options.periods if modelled(options.periods) else None
    width, count = next(((str(w), n) for w in _WIDTHS if (n := modelled(str(w)))), (None, 0))
    if count > 1:
        return width
    halves = _halves(parts)
    if halves and modelled(halves) > 1:
        return halves
    # A single period would show no change, so documents are tried as the units first.
    return width if by_documents else None


def _halves(parts: dict[str, Part]) -> str | None:
    """Two spans with about equally many documents. None if the texts span less than a decade."""
    dated = [part.corpus.documents["year"].filter(part.documents) for part in parts.values()]
    years = np.concatenate([own.drop_nulls().to_numpy() for own in dated])
    values, counts = np.unique(years, return_counts=True)
    if len(values) < 2 or values[-1] - values[0] < DECADE:
        return None
    last_early = np.abs(np.cumsum(counts)[:-1] - len(years) / 2).argmin()
    start = values[last_early + 1]
    return f"{values[0]}..{start - 1},{start}..{values[-1]}"
