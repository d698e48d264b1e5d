"""Running a whole session again, and comparing its results with the recorded ones."""

from dataclasses import dataclass
from typing import Literal

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.task import progress
from workbench.engine.context import STEP
from workbench.sessions.entries import Outcome, StepEntry
from workbench.sessions.study import Study
from workbench.sessions.upgrading import mended_since


@dataclass
class Verdict:
    """How a step's result compares with the recorded one. A row of `session run`."""

    step: str
    analysis: str
    result: Literal["same", "different", "new", "failed"]
    source: Literal["cache", "rerun"]
    detail: str


def rerun(study: Study, *, update: bool = False, edited: bool = False) -> list[Verdict]:
    """Run all steps, and record the results of the new ones.

    With `update`, record those of all that succeed. With `edited`, record those that have changed
    only through the user's own edits.
    """
    following = _following_edits(study) if edited else set()
    verdicts: list[Verdict] = []
    for number, step in enumerate(study.file.steps):
        progress(f"Running {study.name}", number, len(study.file.steps))
        verdicts.append(_verdict(study, step, verdicts))
    succeeded = [verdict for verdict in verdicts if verdict.result != "failed"]
    if names := [v.step for v in succeeded if update or v.result == "new" or v.step in following]:
        study.accept(names)
    return verdicts


def _following_edits(study: Study) -> set[str]:
    """The edited steps, and those that are stale for no other cause than an earlier step."""
    following: set[str] = set()
    waiting: set[str] = set()  # stale for another cause, such as a corpus that has changed
    for step in study.file.steps:
        state = study.state(step.name)
        if state == "current":
            continue
        changed = study.changed_inputs(step.name) if state == "stale" else []
        if all(key.startswith(STEP) and key not in waiting for key in changed):
            following.add(step.name)
        else:
            waiting.add(STEP + step.name)
    return following


def _verdict(study: Study, step: StepEntry, earlier: list[Verdict]) -> Verdict:
    try:
        run = study.run(step.name)
        now = run.outcome
    except Cancelled:
        raise
    except WorkbenchError as error:
        return Verdict(step.name, step.analysis, "failed", "rerun", str(error))
    study.keep(run)
    verdict = Verdict(step.name, step.analysis, "new", "cache" if run.from_cache else "rerun", "")
    if step.result:
        verdict.result = "different" if step.result.differs_from(now) else "same"
        verdict.detail = _reasons(step, now, earlier)
    return verdict


def _reasons(step: StepEntry, now: Outcome, earlier: list[Verdict]) -> str:
    """What differs from the step's recorded result, and what may have caused that."""
    then = step.result
    assert then
    reasons = []
    if tables := _changed(then.tables, then.comparable_tables(now)):
        reasons.append(f"tables: {tables}")
    # An older version noted fewer kinds of input, so a new one is no sign of a change.
    comparable = now.inputs
    if then.version != now.version:
        comparable = {key: value for key, value in now.inputs.items() if key in then.inputs}
    if inputs := _changed(then.inputs, comparable):
        reasons.append(f"changed inputs: {inputs}")
    if then.asked != now.asked:
        reasons.append("edited: parameters")
    if then.version != now.version:
        reasons.append(f"recorded by: version {then.version}")
        different = [verdict.step for verdict in earlier if verdict.result == "different"]
        used = [name for name in different if STEP + name in now.inputs]
        if tables and used:
            reasons.append(f"uses steps that differ: {', '.join(used)}")
    if tables and (faults := mended_since(step)):
        # Most analyses share some faults, which are spelled out only once.
        named_above = " ".join(verdict.detail for verdict in earlier)
        sentences = [fault for fault in faults if fault not in named_above]
        if len(sentences) < len(faults):
            sentences.append("See also the faults named above.")
        reasons.append(f"mended since then: {' '.join(sentences)}")
    return "; ".join(reasons)


def _changed(then: dict[str, str], now: dict[str, str]) -> str:
    return ", ".join(name for name in then | now if then.get(name) != now.get(name))
