"""A session in use: recording steps, getting their results, and knowing which are stale."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from workbench.core.commands import Command, command
from workbench.core.errors import WorkbenchError
from workbench.core.figure_style import Restyling, set_styles
from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.core.version import VERSION
from workbench.core.wording import unknown
from workbench.engine.context import STEP, Context
from workbench.engine.running import execute
from workbench.engine.subcorpora import is_named
from workbench.sessions.cache import Cache
from workbench.sessions.entries import Outcome, SessionFile, StepEntry, digest_of
from workbench.sessions.file import editing, read_session, session_names, session_path
from workbench.store.folder import Folder, check_name

State = Literal["current", "new", "edited", "stale"]


@dataclass
class Run:
    """A step's result as it is today."""

    result: Result
    asked: str  # as in `Outcome`
    cached_digests: dict[str, str] | None = None  # its tables' digests, if it came from the cache
    cached_as: str | None = None  # its key in the cache

    @property
    def from_cache(self) -> bool:
        return self.cached_digests is not None

    @property
    def inputs(self) -> dict[str, str]:
        return self.result.provenance.inputs if self.result.provenance else {}

    @property
    def parameters(self) -> dict[str, Any]:
        """All that it ran with, including the defaults and what the analysis chose."""
        return self.result.provenance.parameters if self.result.provenance else {}

    @cached_property
    def outcome(self) -> Outcome:
        digests = self.cached_digests or self.result.digests()
        return Outcome(version=VERSION, asked=self.asked, inputs=self.inputs, tables=digests)


def cache_key(asked: str, inputs: Mapping[str, str]) -> str:
    """The key includes the version, since another version may compute another result."""
    return digest_of(asked, inputs, VERSION)


def analysis(name: str) -> Command:
    """The command of that name, which must be an analysis."""
    found = command(name)
    if not found.is_analysis:
        raise WorkbenchError(f"'{name}' is not an analysis, so it cannot be a step of a session.")
    return found


class Study:
    """Reads the file once, and keeps the results that it gets. Make a new one to see changes.

    With `create`, the session need not exist yet. With `fresh`, the cache is not read.
    """

    def __init__(
        self, folder: Folder, name: str, *, create: bool = False, fresh: bool = False
    ) -> None:
        self.folder, self.name = folder, name
        self.path = session_path(folder, name)
        if not create and not self.path.exists():
            raise WorkbenchError(unknown("session", name, session_names(folder)))
        self.file = read_session(self.path) if self.path.exists() else SessionFile()
        self.cache = Cache(folder, name)
        self._fresh = fresh
        self._runs: dict[str, Run] = {}
        self._expected: dict[str, str] = {}  # the fingerprints of steps that have not been run

    def require_steps(self) -> None:
        if not self.file.steps:
            raise WorkbenchError(
                f"The session '{self.name}' has no steps. Run an analysis in it to record one."
            )

    def context(self, before: str | None = None) -> Context:
        """A context in which the steps before the named one can be used, or else all steps."""
        names = [step.name for step in self.file.steps]
        earlier = _Earlier(self, names[: names.index(before)] if before else names)
        return Context(self.folder, trusted=False, steps=earlier)

    def _inputs_now(self, step: StepEntry) -> dict[str, str] | None:
        """Today's fingerprints of what the step read, or None if that cannot be known."""
        if not step.result or step.result.asked != step.asked:
            return None
        context = self.context(step.name)
        try:
            return {key: context.fingerprint(key) for key in step.result.inputs}
        except WorkbenchError:
            return None

    def fingerprint(self, name: str) -> str:
        """A digest that changes with the step's parameters and with anything that it reads."""
        step = self.file.step(name)
        if name in self._runs:
            return digest_of(step.asked, self._runs[name].inputs)
        if name not in self._expected:
            self._expected[name] = digest_of(step.asked, self._inputs_now(step))
        return self._expected[name]

    def state(self, name: str) -> State:
        """Whether the recorded result still belongs to the step, without running anything."""
        step = self.file.step(name)
        if not step.result:
            return "new"
        if step.result.asked != step.asked:
            return "edited"
        return "current" if self._inputs_now(step) == step.result.inputs else "stale"

    def changed_inputs(self, name: str) -> list[str]:
        """What makes a step stale. If an input is gone, these are all its inputs."""
        step = self.file.step(name)
        then, now = step.result.inputs if step.result else {}, self._inputs_now(step) or {}
        return [key for key in then if now.get(key) != then[key]]

    def _compute(self, step: StepEntry) -> Result:
        found = analysis(step.analysis)
        return execute(self.context(step.name), found, found.parameters.parse(step.parameters))

    def run(self, name: str) -> Run:
        """Today's result, from the cache if neither the step nor its inputs have changed."""
        if name not in self._runs:
            step = self.file.step(name)
            self._runs[name] = self._load_or_compute(step)
            set_styles(self._runs[name].result.figures, step.figures)
        return self._runs[name]

    def _load_or_compute(self, step: StepEntry) -> Run:
        compute = cache(lambda: self._compute(step))
        inputs = None if self._fresh else self._inputs_now(step)
        if inputs is not None:
            key = cache_key(step.asked, inputs)
            if found := self.cache.load(key, compute):
                result, digests = found
                return Run(result, step.asked, digests, key)
        return Run(compute(), step.asked)

    def result(self, name: str) -> Result:
        return self.run(name).result

    def keep(self, run: Run) -> None:
        """Put a result into the cache, unless it is there."""
        key = cache_key(run.asked, run.inputs)
        if key != run.cached_as:
            self.cache.store(key, run.result, run.outcome.tables)
            run.cached_as = key

    def record(
        self,
        found: Command,
        parameters: Parameters,
        name: str | None = None,
        note: str = "",
        restyling: Restyling | None = None,
    ) -> Result:
        """Run a step and append it. Under the name of an existing step, it replaces that one."""
        known = name in [step.name for step in self.file.steps]
        if name:
            check_name("step", name)
        result = execute(self.context(name if known else None), analysis(found.name), parameters)
        self.add(result, name, note, restyling=restyling)
        return result

    def add(
        self,
        result: Result,
        name: str | None = None,
        note: str = "",
        *,
        once: bool = False,
        restyling: Restyling | None = None,
    ) -> str:
        """Record a result that was computed with `context`, and return the step's name.

        With `once`, nothing is added if a step has the same analysis and parameters. That step's
        name is returned.
        """
        assert result.provenance
        entry = StepEntry(
            name="", analysis=result.provenance.analysis, parameters=result.provenance.parameters
        )
        run = Run(result, entry.asked)
        if once:
            for step in self.file.steps:
                if step.analysis == entry.analysis and self._asked_with_defaults(step) == run.asked:
                    set_styles(result.figures, step.figures)
                    return step.name
        entry.result = run.outcome
        with editing(self.path) as file:
            names = [step.name for step in file.steps]
            entry.name = name or _free_name(re.sub(r"\W", "_", entry.analysis), names)
            entry.note = note
            if entry.name in names:
                replaced = file.step(entry.name)
                entry.note, entry.commented_text = note or replaced.note, replaced.commented_text
                if not note:
                    replaced.replace_result(run.outcome)
                    entry.note_written_for = replaced.note_written_for
                entry.in_report = replaced.in_report
                if result.provenance.analysis == replaced.analysis:
                    entry.first_recorded_by = replaced.first_recorded_by
                    entry.figures = replaced.figures
                file.steps[names.index(entry.name)] = entry
            else:
                file.steps.append(entry)
            if restyling:
                entry.restyle(restyling.key_in(result.figures), restyling.settings)
        set_styles(result.figures, entry.figures)
        self._adopt(file, {entry.name: run})
        return entry.name

    def _asked_with_defaults(self, step: StepEntry) -> str | None:
        """What `asked` would be with all defaults, which a step written by hand leaves out."""
        try:
            parameters = analysis(step.analysis).parameters.parse(step.parameters)
        except WorkbenchError:
            return None
        return digest_of(step.analysis, parameters.model_dump(exclude_none=True))

    def accept(self, names: list[str]) -> None:
        """Record today's results of these steps in place of the earlier ones.

        A setting that an analysis chose while it ran, such as the corpus's default unit, is
        written into the step, so that the step keeps it.
        """
        runs = {name: self.run(name) for name in names}
        outcomes = {name: run.outcome for name, run in runs.items()}
        with editing(self.path) as file:
            unedited = [s for s in file.steps if s.name in runs and s.asked == runs[s.name].asked]
            for step in unedited:
                step.replace_result(outcomes[step.name])
            file.restate(
                {s.name: s.parameters | _chosen_settings(s, runs[s.name]) for s in unedited}
            )
        self._adopt(file, {step.name: _restated(runs[step.name], step) for step in unedited})

    def _adopt(self, file: SessionFile, runs: dict[str, Run]) -> None:
        """Go on with the file as it was just saved, and bring the cache up to date."""
        asked_now = {step.name: step.asked for step in file.steps}
        if any(asked_now.get(step.name) != step.asked for step in self.file.steps):
            self._runs = {}  # they may have used a step that has changed
        self._runs |= runs
        self.file, self._expected = file, {}
        outcomes = [step.result for step in file.steps if step.result]
        for run in runs.values():
            self.keep(run)
        self.cache.keep_only({cache_key(each.asked, each.inputs) for each in outcomes})


def _chosen_settings(step: StepEntry, run: Run) -> dict[str, Any]:
    """The parameters that the step leaves open, and for which the analysis chose a value."""
    given = analysis(step.analysis).parameters.parse(step.parameters).model_dump()
    return {
        name: value
        for name, value in run.parameters.items()
        if (given.get(name) in (None, []) or is_named(value)) and value != given.get(name)
    }


def _restated(run: Run, step: StepEntry) -> Run:
    """The run, with the digests that the step has now recorded for it."""
    assert step.result
    assert run.result.provenance
    run.asked = step.result.asked
    run.result.provenance.inputs = step.result.inputs
    run.outcome = step.result
    return run


def _free_name(stem: str, taken: list[str]) -> str:
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in map(str.lower, taken))


@dataclass
class _Earlier:
    """The steps that a step may use: see `EarlierSteps`."""

    study: Study
    earlier: list[str]

    def names(self) -> list[str]:
        return self.earlier

    def result(self, name: str) -> Result:
        return self.study.result(name)

    def fingerprint(self, name: str) -> str:
        if name not in self.earlier:
            raise WorkbenchError(unknown("earlier step", STEP + name, self.earlier))
        return self.study.fingerprint(name)
