"""Change a step's parameters, title, note or name. Steps that use it become stale."""

from collections import defaultdict
from typing import Any, Literal

from workbench.actions.session import show
from workbench.actions.session.options import SessionOptions
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.engine.context import Context
from workbench.sessions.editing import edit_step
from workbench.sessions.study import Study


class SessionEdit(SessionOptions):
    """Nothing is run. To record the new results, use `session run NAME --update`.
    --set also takes the settings of a figure, such as title=TEXT. They make no step stale.
    """

    positional = ("name", "step")

    step: str = option(REQUIRED, "The step.")
    set: list[str] = option(
        [],
        "A new value for an option. Leave the value empty to restore the default.",
        metavar="OPTION=VALUE",
    )
    note: str | None = option(None, "A new note for the step.", metavar="TEXT")
    report: Literal["yes", "no", "auto"] | None = option(
        None,
        "Whether reports have this step. auto leaves out only a search that was merely tried.",
        label="In the report",
    )
    rename: str | None = option(
        None, "A new name for the step. Later steps that use it are updated.", metavar="NAME"
    )


def run(context: Context, options: SessionEdit) -> Result:
    given = defaultdict(list)
    for name, _, value in (text.partition("=") for text in options.set):
        name = name.lstrip("-").replace("-", "_")
        given["with_" if name == "with" else name].append(value)
    values: dict[str, Any] = {}
    for name, texts in given.items():
        if len(texts) > 1:  # a repeated option
            values[name] = texts
        else:
            values[name] = texts[0] or None
    edit_step(
        Study(context.folder, options.name),
        options.step,
        values=values,
        note=options.note,
        rename=options.rename,
        in_report=options.report,
    )
    return show.run(context, show.SessionShow(name=options.name))
