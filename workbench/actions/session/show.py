"""List a session's steps and whether they are stale, or show one step's result."""

import polars as pl

from workbench.actions.session.options import SessionOptions
from workbench.core.result import Result
from workbench.core.step import option
from workbench.core.wording import some_of
from workbench.engine.context import Context
from workbench.sessions.picking import reported_steps
from workbench.sessions.study import Study
from workbench.sessions.wording import command_line


class SessionShow(SessionOptions):
    """A step's state is current, new (it has never been run), edited (its parameters have changed
    since it ran) or stale (a corpus, model, coding, table or earlier step that it reads has
    changed).
    """

    positional = ("name", "step")

    step: str | None = option(None, "Show this step's result.")


def run(context: Context, options: SessionShow) -> Result:
    study = Study(context.folder, options.name)
    if options.step:
        return Result(**vars(study.result(options.step)))
    reported = reported_steps(study.file)
    rows = [
        (
            step.name,
            step.analysis,
            study.state(step.name),
            command_line(step.analysis, step.parameters, study.name),
            step.note,
            step.note_is_old_for(step.result),
            step.title,
            step in reported,
        )
        for step in study.file.steps
    ]
    if old := [step.name for step in study.file.steps if step.note_is_old_for(step.result)]:
        context.note(
            f"These steps have a note that was written for an earlier result: {some_of(old)}. "
            "Write or confirm it again with `workbench session edit --note`."
        )
    schema = {
        **dict.fromkeys(["step", "analysis", "state", "command", "note"], pl.String),
        "note_is_old": pl.Boolean,
        "title": pl.String,
        "in_report": pl.Boolean,
    }
    return Result({"steps": pl.DataFrame(rows, schema, orient="row")})
