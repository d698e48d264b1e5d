"""Which steps of a session go into its report."""

import re
from collections.abc import Sequence

from workbench.engine.context import STEP
from workbench.sessions.entries import SessionFile, StepEntry

_EXPLORING = ("search", "sql")  # the TUI records each one that is run
_CHOOSING_HITS = ("corpus", "query", "variant", "where", "keep")
_SIGNS_OF_WORK = ("coding", "sample", "y")  # parameters that a mere try does not have


def reported_steps(file: SessionFile, names: Sequence[str] = ()) -> list[StepEntry]:
    """The named steps in that order, or else all that were neither left out nor only tried."""
    if names:
        return [file.step(name) for name in dict.fromkeys(names)]
    kept = [step for step in file.steps if step.in_report is not False]
    wanted = [step for step in kept if step.in_report or not _is_only_tried(step)]
    used = {step.name for step in with_sources(file, wanted)}
    # The last search for the hits that a reported analysis counts gives its examples.
    searches = {_hits_of(step): step for step in kept if step.analysis == "search"}
    shown = {_hits_of(step) for step in kept if step.name in used and step.analysis == "search"}
    used |= {
        searches[hits].name for hits in map(_hits_of, wanted) if hits in searches.keys() - shown
    }
    # A session of nothing but searches has only those to report.
    return [step for step in kept if step.name in used] or kept


def _hits_of(step: StepEntry) -> str:
    return repr([step.parameters.get(name) or None for name in _CHOOSING_HITS])


def _is_only_tried(step: StepEntry) -> bool:
    is_named = not re.fullmatch(rf"{re.escape(step.analysis)}(_\d+)?", step.name)
    is_marked = is_named or step.note or step.figures
    is_worked_on = any(step.parameters.get(name) for name in _SIGNS_OF_WORK)
    return step.analysis in _EXPLORING and not is_marked and not is_worked_on


def with_sources(file: SessionFile, steps: Sequence[StepEntry]) -> list[StepEntry]:
    """The steps, and those whose results or models they use, in the order of the session."""
    needed = {STEP + step.name for step in steps}
    found = []
    for step in reversed(file.steps):
        model = f"model:{step.parameters.get('model')}" if step.analysis == "vectors build" else ""
        if STEP + step.name in needed or model in needed:
            found.append(step)
            needed.update(step.result.inputs if step.result else ())
            needed.update(re.findall(rf"{STEP}[\w-]+", str(step.parameters)))  # if it has not run
    return found[::-1]
