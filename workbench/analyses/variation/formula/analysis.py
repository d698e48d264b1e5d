"""Running `alternation --formula`, and the lines behind each row of its tables."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench.analyses.variation.alternation_finding import Described
from workbench.analyses.variation.formula.contrasts import Contrast, fit_contrasts, held_out_unit
from workbench.analyses.variation.formula.design import ModelFrame, shown_name
from workbench.analyses.variation.formula.observations import (
    Observations,
    observed_hits,
    observed_rows,
)
from workbench.analyses.variation.formula.predicted import (
    Layout,
    Points,
    predicted_figure,
    predicted_table,
)
from workbench.analyses.variation.formula.random_effects import (
    EFFECT,
    random_figure,
    random_table,
)
from workbench.analyses.variation.formula.refits import fit_table, tests_table
from workbench.analyses.variation.formula.syntax import Formula, Node, parse_formula, term_name
from workbench.analyses.variation.formula.variables import Categories, check_functions
from workbench.analyses.variation.terms import drawn_steps, terms_figure, terms_table
from workbench.core.arrays import distinct
from workbench.core.finding import Caveat
from workbench.core.phrases import quoted
from workbench.core.result import LineSource, Result, Row
from workbench.core.rows import Rows
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.query.trees.text import NOT_CODED
from workbench.stats.inference.design import FEWEST_UNITS, numbered
from workbench.stats.mixed.assessment import joint_p_value
from workbench.stats.mixed.library import require_glmm

if TYPE_CHECKING:
    from workbench.analyses.variation.alternation import Alternation


def run_formula(context: Context, options: "Alternation", text: str) -> Result:
    formula = _with_held_fields(parse_formula(text), options.held)
    for node in [formula.outcome, *formula.predictors, *formula.groupings]:
        check_functions(node)
    if formula.random:
        require_glmm()
    if options.data is None:
        seen = observed_hits(context, options, formula)
    else:
        seen = observed_rows(context, options, formula, options.data)
    frame = ModelFrame(formula, seen.data)
    contrasts = fit_contrasts(context, frame, seen, options.errors, options.seed)
    _note_coding(context, frame, contrasts)
    if options.data is None:
        _note_design(context, frame, seen)

    layout = Layout.of(frame, seen.periods)
    terms = pl.concat(_terms(frame, contrast) for contrast in contrasts)
    random = random_table(frame, contrasts)
    points = {each.name: Points.of(frame, layout, each) for each in contrasts}
    predicted = pl.concat(predicted_table(frame, layout, c, points[c.name]) for c in contrasts)
    tables: dict[str, pl.DataFrame | Rows] = {
        "terms": terms,
        "random": random,
        "tests": tests_table(frame, contrasts),
        "fit": fit_table(frame, contrasts, held_out_unit(frame, seen)[0]),
        "predicted": predicted,
    }
    if seen.hits is not None:
        tables["hits"] = seen.hits
    steps = np.concatenate(
        [drawn_steps(each.model.design, each.model.trials) for each in contrasts]
    )
    figures = [
        predicted_figure(frame, layout, predicted),
        *terms_figure(terms, steps, frame.outcome.label(frame.outcome.names[0])),
        *random_figure(random),
    ]
    return Result(
        tables,
        figures,
        line_sources=_line_sources(frame, seen, layout, contrasts, points, predicted),
        facts={"models": [_described(frame, layout, contrast) for contrast in contrasts]},
    )


def _with_held_fields(formula: Formula, held: list[str]) -> Formula:
    """Fields that were asked to be held are added as terms, unless the formula has them."""
    named = {name.lower() for name in formula.columns()}
    added = [(Node("name", field),) for field in held if field.lower() not in named]
    return replace(formula, fixed=tuple(sorted([*formula.fixed, *added], key=len)))


def _terms(frame: ModelFrame, contrast: Contrast) -> pl.DataFrame:
    model, fit = contrast.model, contrast.fit
    names = frame.fixed.names
    return terms_table(names, fit.fixed, model.design, model.units, contrast.name, fit.estimated)


def _note_coding(context: Context, frame: ModelFrame, contrasts: list[Contrast]) -> None:
    label, first = frame.outcome.label, frame.outcome.names[0]
    for contrast in contrasts:
        sizes = [
            f"{len(found.levels):,} values of {term_name(term.grouping)}"
            for term, found in zip(frame.formula.random, contrast.fit.groups, strict=True)
        ]
        sizes = [counted(round(contrast.counts.sum()), "hit"), *sizes]
        context.note(
            f"Log odds of {label(contrast.name)} against {label(first)}: {', '.join(sizes)}."
        )
    if blanks := [name for name in frame.outcome.names if name in NOT_CODED]:
        column = frame.outcome.column
        forms = ",".join(name for name in frame.outcome.names if name not in NOT_CODED)
        note = (
            f"{quoted(blanks[0])} counts as an outcome. If it means that {column} does not apply, "
            f"give --variants-from {column}={forms} and model variant."
        )
        if len(frame.outcome.names) - len(blanks) > 1:
            context.note(Caveat(note, f"{quoted(blanks[0])} counts as an outcome"))
    for name, centre in frame.centres.items():
        context.note(
            f"The estimate for {name} is per year. The intercept, and any term that interacts "
            f"with {name}, is at {centre}."
        )
    for node, found in frame.variables.items():
        if isinstance(found, Categories):
            context.note(f"The values of {shown_name(node)} are set against '{found.levels[0]}'.")
            _note_near_duplicates(context, shown_name(node), found.levels)
    _note_near_duplicates(context, frame.outcome.column, frame.outcome.names)


def _note_near_duplicates(context: Context, name: str, levels: Sequence[str]) -> None:
    """They may be slips of the keyboard, or codes that really differ. As in R, they stay apart."""
    first_spellings: dict[str, str] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        if (other := first_spellings.setdefault(key, level)) != level:
            both = f"{quoted(other)} and {quoted(level)}"
            note = f"{name} has both {both}. If they are one value, spell them alike."
            context.note(Caveat(note, f"{both} count as two values"))


def _note_design(context: Context, frame: ModelFrame, seen: Observations) -> None:
    """A formula is fitted as it is written. Say what it lacks of the corpus's own design."""
    if seen.units is None:
        return
    if frame.groups and not any(_keeps_units_whole(seen, each) for each in frame.groups):
        note = (
            f"The model does not allow for the habits of each {seen.unit}, so its intervals may be "
            f"too narrow. Add (1 | {seen.unit})."
        )
        if seen.unit not in map(str, frame.variables):
            context.note(Caveat(note, f"no effect for the {seen.unit}"))
    named = {name.lower() for name in frame.formula.columns()}
    if lacking := ", ".join(name for name in seen.usually_held if name.lower() not in named):
        note = f"The formula lacks {lacking}, which other analyses of this corpus hold constant."
        context.note(Caveat(note, f"not held constant: {lacking}"))


def _keeps_units_whole(seen: Observations, groups: Categories) -> bool:
    """Whether each unit lies within one group."""
    assert seen.units is not None
    return bool(numbered(seen.units, groups.codes).max() + 1 == len(distinct(seen.units)))


def _described(frame: ModelFrame, layout: Layout, contrast: Contrast) -> Described:
    dated = [term for term in frame.fixed.terms if any(map(frame.reads_time, term))]
    crossed = [term for term in dated if not all(map(frame.reads_time, term))]
    crossing = [shown_name(node) for term in crossed for node in term if not frame.reads_time(node)]
    model, names = contrast.model, frame.outcome.names
    witnesses = [len(found.levels) for found in contrast.fit.groups]
    if model.units is not None:
        witnesses = [len(distinct(model.units))]
    return Described(
        outcome=contrast.name,
        label=frame.outcome.label(contrast.name),
        against=frame.outcome.label(names[0]),
        hits=round(contrast.counts.sum()),
        too_little=max(witnesses, default=FEWEST_UNITS) < FEWEST_UNITS,
        time=layout.column if dated else None,
        time_terms=list(np.array(frame.fixed.names)[frame.fixed.of_terms(dated)]),
        time_p_value=joint_p_value(contrast.fit, frame.fixed.of_terms(dated)),
        crossing=list(dict.fromkeys(crossing)),
        crossing_p_value=joint_p_value(contrast.fit, frame.fixed.of_terms(crossed)),
    )


def _line_sources(
    frame: ModelFrame,
    seen: Observations,
    layout: Layout,
    contrasts: list[Contrast],
    points: dict[str, Points],
    predicted: pl.DataFrame,
) -> dict[str, LineSource]:
    by_outcome = {contrast.name: contrast for contrast in contrasts}

    def whole(row: Row, column: str | None) -> Result:
        return seen.lines(by_outcome[row["outcome"]].rows)

    def of_term(row: Row, column: str | None) -> Result:
        """The hits that have the term's values of its categories."""
        rows, place = by_outcome[row["outcome"]].rows, frame.fixed.names.index(row["term"])
        encoded = frame.encoded(rows)
        for node, found in frame.variables.items():
            if not isinstance(found, Categories):
                encoded[node][:] = 1
        return seen.lines(rows[frame.fixed.matrix(encoded, len(rows))[:, place] != 0])

    def of_group(row: Row, column: str | None) -> Result:
        if row["kind"] != EFFECT:
            return whole(row, column)
        rows = by_outcome[row["outcome"]].rows
        groupings = [term_name(term.grouping) for term in frame.formula.random]
        groups = frame.groups[groupings.index(row["grouping"])]
        return seen.lines(rows[groups.codes[rows] == groups.levels.index(row["level"])])

    def of_point(row: Row, column: str | None) -> Result:
        keys = ["level", layout.column] if layout.axis else ["level"]
        name = row["outcome"]
        listed = predicted.filter(outcome=name).select(keys).rows()
        number = listed.index(tuple(row[key] for key in keys))
        return seen.lines(by_outcome[name].rows[points[name].of_row == number])

    return {
        "terms": of_term,
        "random": of_group,
        "tests": whole,
        "fit": whole,
        "predicted": of_point,
    }
