"""One model for each outcome against the first, and what stands in the way of its fit."""

from dataclasses import dataclass

import numpy as np

from workbench.analyses.variation.formula.design import PERIOD, ModelFrame, shown_name
from workbench.analyses.variation.formula.observations import Observations
from workbench.analyses.variation.formula.syntax import RandomTerm, term_name
from workbench.analyses.variation.formula.variables import Categories
from workbench.core.arrays import Floats, Ints, distinct
from workbench.core.errors import WorkbenchError
from workbench.core.finding import Caveat
from workbench.core.phrases import listing, quoted
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.stats.inference.design import FEWEST_UNITS, numbered
from workbench.stats.mixed.assessment import deal_into_folds
from workbench.stats.mixed.fitting import fit_models, separating_column
from workbench.stats.mixed.model import GroupEffects, Grouping, Model, ModelFit
from workbench.stats.regression import Errors, independent_columns

MAX_CELLS = 100_000_000  # of the design matrix, after equal rows are merged
_SEPARATING_SD = 8.0  # with this SD, most groups have odds beyond 1 to 200
_UNCONVERGED = (
    "The model did not converge, so it has no estimates. Simplify it: leave out a random slope, a "
    "random effect with few groups, or an interaction."
)


@dataclass(frozen=True)
class Contrast:
    """The model of one outcome against the first."""

    name: str
    rows: Ints  # the rows of the data that have one of the two outcomes
    counts: Floats  # for each of `rows`, its hits of the first outcome and of this one
    examples: Ints  # for each row of the model, one row of the data
    model: Model
    folds: Ints  # for each row of the model
    fit: ModelFit


def held_out_unit(frame: ModelFrame, seen: Observations) -> tuple[str, Ints]:
    """What is held out together: the unit, else the first grouping, else a single row."""
    if seen.units is not None:
        return seen.unit, seen.units
    if frame.groups:
        return term_name(frame.formula.random[0].grouping), frame.groups[0].codes
    return seen.unit, np.arange(frame.data.height)


def fit_contrasts(
    context: Context, frame: ModelFrame, seen: Observations, errors: Errors, seed: int
) -> list[Contrast]:
    """An outcome whose model fails is left out with a note, unless all of them fail."""
    folds = deal_into_folds(held_out_unit(frame, seen)[1], seed)
    units = None if frame.groups else seen.units
    cells = numbered(frame.patterns, folds if units is None else units)
    contrasts, faults = [], {}
    for number, name in list(enumerate(frame.outcome.names))[1:]:
        counts = frame.outcome.counts[:, [0, number]]
        rows = np.flatnonzero(counts.any(axis=1))
        _, first, merged = np.unique(cells[rows], return_index=True, return_inverse=True)
        examples, counts = rows[first], counts[rows]
        if len(examples) * len(frame.fixed.names) > MAX_CELLS:
            raise WorkbenchError(
                f"{len(examples):,} different rows with {len(frame.fixed.names)} coefficients are "
                "too many. Use fewer terms, or a sample of the hits."
            )
        if not counts.sum(axis=0).all():
            raise WorkbenchError("A model needs both outcomes, and one of them never occurs.")
        encoded = frame.encoded(examples)
        model = Model(
            frame.fixed.matrix(encoded, len(examples)),
            np.bincount(merged, counts[:, 1]).astype(float),
            np.bincount(merged, counts.sum(axis=1)).astype(float),
            [
                Grouping(groups.codes[examples], columns.matrix(encoded, len(examples)))
                for groups, columns in zip(frame.groups, frame.random, strict=True)
            ],
            None if units is None else units[examples],
            errors,
        )
        fault = _obstacle(frame, model, examples, name)
        [fit] = [None] if fault else fit_models([model], "Fitting the model")
        if fit:
            contrasts.append(Contrast(name, rows, counts, examples, model, folds[examples], fit))
        else:
            faults[name] = fault or _UNCONVERGED
    if not contrasts:
        raise WorkbenchError(next(iter(faults.values())))
    for name, fault in faults.items():
        context.note(Caveat(f"No estimates for {name}. {fault}", f"no estimates for {name}"))
    for contrast in contrasts:
        about = f"For {contrast.name}: " if len(frame.outcome.names) > 2 else ""
        for note in _cautions(frame, contrast):
            context.note(Caveat(about + note, note.brief))
    return contrasts


def _obstacle(frame: ModelFrame, model: Model, examples: Ints, outcome: str) -> str | None:
    """Why this model can have no fit, if that can be seen beforehand."""
    if model.units is not None and len(distinct(model.units)) < 2:
        return "A model needs hits from two or more documents."
    for term, columns, grouping in zip(
        frame.formula.random, frame.random, model.groupings, strict=True
    ):
        name, levels = term_name(term.grouping), len(distinct(grouping.levels))
        if levels < 2:
            return f"All hits have the same {name}, so it cannot be a random effect."
        if grouping.effect_count > model.trials.sum() or levels == model.trials.sum():
            return (
                f"{term} has {grouping.effect_count:,} effects for "
                f"{counted(int(model.trials.sum()), 'hit')}, so they cannot be estimated. Leave "
                "out a slope, or the whole term."
            )
        if not (independent := independent_columns(grouping.design)).all():
            slope = columns.names[int(independent.argmin())]
            return f"In {term}, the slope {slope} follows from the others. Leave it out."
    column = separating_column(model)
    if column is None:
        return None
    term = frame.fixed.terms[frame.fixed.term_of_column[column]]
    cause, way_out = f"the term {term_name(term)} tells the outcomes apart perfectly", ""
    for node in (each[0] for each in frame.fixed.terms if len(each) == 1):
        found = frame.variables[node]
        if isinstance(found, Categories) and (lone := _lone_levels(found, model, examples)):
            pair = f"{quoted(outcome)} and {quoted(frame.outcome.names[0])}"
            cause = f"only one of {pair} occurs where {shown_name(node)} is {some_of(lone, 5)}"
            way_out = f", or make it a random effect: (1 | {shown_name(node)})"
            if str(node) == PERIOD:
                way_out += ", or use wider --periods"
            break
    return (
        f"Separation: {cause}, so the model has no estimates. Leave out those hits (--keep, "
        f"--where) or that term{way_out}."
    )


def _lone_levels(found: Categories, model: Model, examples: Ints) -> list[str]:
    """The levels in which only one of the two outcomes occurs."""
    successes = np.bincount(found.codes[examples], model.successes)
    trials = np.bincount(found.codes[examples], model.trials)
    lone = (trials > 0) & ((successes == 0) | (successes == trials))
    return [found.levels[code] for code in np.flatnonzero(lone).tolist()]


def _cautions(frame: ModelFrame, contrast: Contrast) -> list[Caveat]:
    cautions = []
    if not contrast.fit.estimated.all():
        dropped = np.array(frame.fixed.names)[~contrast.fit.estimated]
        names = some_of(dropped, 5)
        note = (
            f"Collinear, and so without an estimate: {names}. It follows from the terms before "
            "it, which take up its effect, or no hit has it. Leave out that term, or merge values."
        )
        cautions.append(Caveat(note, f"collinear: {listing(dropped, 1)}"))
    for term, found in zip(frame.formula.random, contrast.fit.groups, strict=True):
        cautions += _group_cautions(term, found)
    return cautions


def _group_cautions(term: RandomTerm, found: GroupEffects) -> list[Caveat]:
    name, cautions = term_name(term.grouping), []
    if found.singular:
        reason, way_out = "its variance is 0", "Leaving the term out gives the same estimates"
        if len(term.terms) > 1:
            reason = "a variance is 0, or a correlation is 1 or -1"
            way_out = f"Leave out a slope, as in (1 | {name})"
        note = f"The fit is singular in {term}: {reason}. {way_out}."
        cautions.append(Caveat(note, f"singular fit for {name}"))
    if found.covariance[0, 0] > _SEPARATING_SD**2 and len(term.terms) == 1:
        note = (
            f"Separation: {name} nearly decides the outcome, so all estimates are unreliable. "
            f"Keep only the values of {name} that have both outcomes."
        )
        cautions.append(Caveat(note, f"{name} nearly decides the outcome"))
    if len(found.levels) < FEWEST_UNITS:
        note = (
            f"{name} has only {len(found.levels)} values, which is too little to tell how they "
            "vary, so the intervals may be too narrow. Make it a fixed term."
        )
        cautions.append(Caveat(note, f"only {len(found.levels)} values of {name}"))
    return cautions
