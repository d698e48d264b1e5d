"""Running a declared command: once, or once for each group."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from workbench.core.commands import Command
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.figure import MAX_PANELS, Figure
from workbench.core.finding import Caveat, Finding, finder_of, finding_of_groups
from workbench.core.result import Provenance, Result, Row
from workbench.core.step import Parameters, Step
from workbench.core.task import progress
from workbench.core.version import VERSION
from workbench.core.wording import counted, unknown
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions
from workbench.engine.figure_finishing import finish_figures
from workbench.engine.groups import (
    MAX_GROUPS,
    by_documents,
    distinct_groups,
    group_column,
    group_names,
)
from workbench.engine.options import CorpusOptions, QueryOptions
from workbench.engine.region_fields import RegionCutter
from workbench.engine.selection import Selection, select
from workbench.engine.subcorpora import with_subcorpora
from workbench.engine.timeline import document_count, document_mask


def execute(context: Context, command: Command, parameters: Parameters) -> Result:
    context.analysis = command.name if command.is_analysis else None
    parameters = with_subcorpora(context.folder, parameters)
    if isinstance(parameters, Step):
        context.seed = parameters.seed
    context.cut_into_runs = None
    if isinstance(parameters, Step) and "where" in type(parameters).model_fields:
        context.cut_into_runs = RegionCutter(context, parameters)
    if isinstance(parameters, DesignOptions) and (name := getattr(parameters, "corpus", "")):
        parameters = parameters.with_design_of(context, context.corpus(name))
    if isinstance(parameters, CorpusOptions) and parameters.split_by:
        result = _for_each_group(context, command, parameters, parameters.split_by)
    else:
        result = _run_once(context, command, parameters)
    result.notes = list(dict.fromkeys([*context.notes, *result.notes]))
    values = parameters.model_dump(exclude_none=True)
    result.provenance = Provenance(
        command.name, values, dict(sorted(context.inputs.items())), VERSION
    )
    return result


def _run_once(context: Context, command: Command, parameters: Parameters) -> Result:
    """The command's result, with its finding."""
    result = command.run(context, parameters)
    finish_figures(context, parameters, result.figures)
    finder = finder_of(command.run)
    if finder is None:
        return result
    notes = [*context.notes, *result.notes]
    return replace(result, find=cache(lambda: finder(result, parameters).with_caveats(notes)))


def group_values(
    context: Context, options: CorpusOptions, name: str, selection: Selection | None = None
) -> list[object]:
    """The groups of `--group NAME`. If slots have too many values, the commonest are taken."""
    corpus = context.corpus(options.corpus)
    if selection is None and isinstance(options, QueryOptions) and options.has_query:
        selection = select(replace(context, notes=[]), options)
    if by_documents(corpus, name):
        chosen = selection.documents if selection else document_mask(context, corpus, options.where)
        columns = corpus.documents.filter(pl.Series(chosen))[group_names(name)].get_columns()
        values = distinct_groups(columns)
        ungrouped = np.flatnonzero(chosen)[group_column(columns).is_null().to_numpy()]
        if missing := document_count(corpus, ungrouped):
            tokens = counted(int(corpus.document_sizes[ungrouped].sum()), "token")
            context.note(f"Left out, with no {name}: {tokens} of {counted(missing, 'document')}.")
    elif selection:
        values = selection.group_values(name)
        if len(values) > MAX_GROUPS:
            counts = selection.group_of_hits(name).drop_nulls().alias("group").value_counts()
            ranked = counts.sort("count", "group", descending=[True, False])
            commonest = set(ranked["group"].head(MAX_GROUPS))
            rarer = f"all but the {MAX_GROUPS} commonest"
            hits = counted(int(ranked["count"][MAX_GROUPS:].sum()), "hit")
            note = f"{name} has {len(values):,} values. Left out: {rarer} ({hits})."
            context.note(Caveat(note, f"left out: {rarer} values of {name}"))
            values = [value for value in values if value in commonest]
    else:
        absent = next(each for each in group_names(name) if each not in corpus.documents.columns)
        raise WorkbenchError(unknown("field", absent, corpus.documents.columns))
    if not 0 < len(values) <= MAX_GROUPS:
        raise WorkbenchError(
            f"--group needs 1 to {MAX_GROUPS} values, and {name} has {len(values):,}."
        )
    return values


def _for_each_group(
    context: Context, command: Command, options: CorpusOptions, name: str
) -> Result:
    values = group_values(context, options, name)
    own_notes = list(context.notes)  # on what belongs to no group
    results: dict[str, Result] = {}
    failure = None
    for number, value in enumerate(values):
        progress(f"Groups of {name}", number, len(values))
        own = replace(context, group=(name, value), notes=[], period_ends={})
        try:
            results[str(value)] = result = _run_once(own, command, options)
            own.notes += result.notes
        except Cancelled:
            raise
        except WorkbenchError as error:
            failure = failure or error
            own.notes = [f"left out. {error}"]
        context.notes += [f"{value}: {note}" for note in own.notes]
    if failure and not results:
        raise failure
    if len(results) > MAX_PANELS:
        context.note(f"Figures show the first {MAX_PANELS} groups.")
    tables = dict.fromkeys(table for result in results.values() for table in result.names)
    # Where a table has a column `group` of its own, the new one is named after the field.
    is_taken = any("group" in r.rows(t).page(0, 0) for r in results.values() for t in r.names)
    label = name if is_taken else "group"
    contents = {
        table: pl.concat(
            [
                r[table].with_columns(pl.lit(v).alias(label))
                for v, r in results.items()
                if table in r.names
            ],
            how="diagonal_relaxed",
        )
        for table in tables
    }

    def lines(table: str, row: Row, column: str | None) -> Result:
        return results[row[label]].line_sources[table](row, column)

    sources = {table: partial(lines, table) for r in results.values() for table in r.line_sources}
    joined = Result(contents, _side_by_side(results), [], sources)

    def find() -> Finding:
        findings = {value: result.find() for value, result in results.items()}
        left_out = [str(value) for value in values if str(value) not in results]
        return finding_of_groups(name, label, findings, left_out).with_caveats(own_notes)

    return replace(joined, find=cache(find)) if finder_of(command.run) else joined


def _side_by_side(results: dict[str, Result]) -> list[Figure]:
    """Each figure, with one panel for each group."""
    figures: dict[str, Figure] = {}
    before: dict[str, int] = {}  # the rows that earlier groups have in each table
    for value, result in list(results.items())[:MAX_PANELS]:
        for figure in result.figures:
            joined = figures.setdefault(figure.name, figure.model_copy(update={"panels": []}))
            for panel in figure.model_copy(deep=True).panels:
                panel.title = f"{value}: {panel.title}".removesuffix(": ")
                for layer in panel.layers:
                    layer.rows = [row + before.get(layer.table, 0) for row in layer.rows]
                joined.panels.append(panel)
        for table in result.names:
            before[table] = before.get(table, 0) + len(result.rows(table))
    return list(figures.values())
