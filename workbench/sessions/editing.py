"""Changing the steps of a saved session."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from workbench.core.errors import WorkbenchError
from workbench.core.figure_style import FIRST_FIGURE, FigureStyle, Restyling
from workbench.engine.context import STEP
from workbench.engine.subcorpora import with_subcorpora
from workbench.sessions.entries import NEXT_RESULT, SessionFile, StepEntry
from workbench.sessions.file import editing
from workbench.sessions.study import Study, analysis
from workbench.store.statements import quote_name

_IN_REPORT = {"yes": True, "no": False, "auto": None}


def edit_step(
    study: Study,
    name: str,
    *,
    values: Mapping[str, Any] | None = None,
    note: str | None = None,
    rename: str | None = None,
    in_report: Literal["yes", "no", "auto"] | None = None,
) -> None:
    """Set parameters (None restores the default), the note, or the name.

    `values` may also hold the settings of a figure's style, and `figure` to say which figure.
    Nothing is run, unless that is needed to learn the names of the figures.
    """
    values = dict(values or {})
    figure = FIRST_FIGURE
    if named := values.pop("figure", None):
        figure = Restyling(named, {}).key_in(study.result(name).figures)
    style = {key: values.pop(key) for key in FigureStyle.model_fields if key in values}
    with editing(study.path) as file:
        step = file.step(name)
        if style:
            step.restyle(figure, style)
        if values:
            declared = analysis(step.analysis).parameters
            # Only the new values may name a file: the stored ones may be a stranger's.
            edited = declared.parse(step.parameters | values, read_files=values)
            step.parameters = with_subcorpora(study.folder, edited).model_dump(exclude_none=True)
        if note is not None:
            step.note = note
            is_waiting = values or study.state(name) in ("edited", "stale")
            step.note_written_for = NEXT_RESULT if note and is_waiting else ""
        if in_report:
            step.in_report = _IN_REPORT[in_report]
        if rename and rename != name:
            _rename(file, step, rename)


def _rename(file: SessionFile, step: StepEntry, new: str) -> None:
    """Later steps that use the step get its new name too. No step becomes edited or stale."""
    old = re.escape(step.name)

    def with_new_name(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [with_new_name(key, item) for item in value]
        if not isinstance(value, str):
            return value
        if key == "periods" and value == step.name:
            value = STEP + value
        value = re.sub(rf"\b{STEP}{old}(?![\w-])", f"{STEP}{new}", value)
        return re.sub(rf'(?i)\bsteps\.("{old}"|{old}(?![\w-]))', f"steps.{quote_name(new)}", value)

    parameters = {
        other.name: {key: with_new_name(key, value) for key, value in other.parameters.items()}
        for other in file.steps
    }
    file.restate(parameters, {step.name: new})


def remove_step(study: Study, name: str) -> None:
    with editing(study.path) as file:
        step = file.step(name)
        users = [
            other.name
            for other in file.steps
            if other.result and f"{STEP}{name}" in other.result.inputs
        ]
        if users:
            raise WorkbenchError(
                f"The step '{name}' is used by {', '.join(users)}. Change or remove those first."
            )
        file.steps.remove(step)
