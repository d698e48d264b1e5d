"""The Session tab: the steps so far, to open, edit, rerun and share."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import polars as pl
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from workbench.core.rows import FrameRows
from workbench.output.viewer import show
from workbench.sessions.editing import edit_step, remove_step
from workbench.sessions.entries import StepEntry
from workbench.sessions.file import session_names, session_path
from workbench.sessions.picking import reported_steps
from workbench.sessions.study import Study
from workbench.sessions.wording import command_line

from ..dialogs.picker import Picker
from ..dialogs.prompt import Notice, Prompt
from ..messages import OpenForm, ShowResult, WorkspaceChanged
from ..results.screen import show_copyable
from ..state import AppState
from ..views.status import Plain
from ..views.table import TableView

_NEW = "new…"
_STATES = {"current": "✓ current", "new": "· not run", "edited": "! edited", "stale": "! stale"}
_OLD_NOTE = "! old note"
_ON_A_STEP = ("edit", "note", "title", "pick", "rename", "remove", "copy")
_OTHER_KEYS = "n note · m rename · x delete · y copy · o sessions · w export"
_COLUMNS = ["step", "analysis", "state", "report", "about"]


def _state(study: Study, step: StepEntry) -> str:
    state = study.state(step.name)
    if state == "current" and step.note_is_old_for(step.result):
        return _OLD_NOTE
    return _STATES[state]


def _advice(states: set[str]) -> str:
    """What to press about the steps that need attention."""
    if states & {_STATES["edited"], _STATES["stale"]}:
        return "Some results are out of date. u updates them all."
    if _OLD_NOTE in states:
        return "An old note was written for an earlier result. n rewrites or confirms it."
    return ""


class SessionPane(Vertical):
    """Every search, analysis and SELECT is saved here as you go. A step is stale once something
    that it reads has changed. `r` reruns all steps and says which results are the same. It
    records the new results of the steps that you edited, and of those that use them. `u` records
    all new results. `i` puts a step into the report or takes it out, and `v` shows the report.
    """

    HELP = " ".join(str(__doc__).split())
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rerun(False)", "Rerun"),
        Binding("u", "rerun(True)", "Update"),
        Binding("e", "edit", "Edit"),
        Binding("t", "title", "Title"),
        Binding("i", "pick", "In/out", tooltip="Put the step into the report, or take it out"),
        Binding("v", "view", "View", tooltip="Open the report in the browser"),
        Binding("n", "note", "Note", show=False),
        Binding("m", "rename", "Rename the step", show=False),
        Binding("x,delete", "remove", "Delete the step", show=False),
        Binding("y", "copy(False)", "Copy", show=False),
        Binding("Y", "copy(True)", "Copy as Python", show=False),
        Binding("o", "switch", "Sessions", show=False),
        Binding("d", "compare", "Compare with another session", show=False),
        Binding("c", "form('session run')", "Repeat on another corpus", show=False),
        Binding("p", "form('session report', '.docx')", "Report"),
        Binding(
            "w", "form('session export', '.toml')", "Export with its codings and tables", show=False
        ),
    ]

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.table = TableView(state.jobs)
        self._heading, self._detail = Plain(classes="summary"), Plain(classes="detail")
        self._advice = Plain(classes="fault")
        self._steps: dict[str, StepEntry] = {}

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._advice, self.table, self._detail)
        yield Plain(_OTHER_KEYS, classes="keys")

    def enter(self) -> None:
        self.table.focus()
        self.reload()

    def reload(self) -> None:
        def read() -> tuple[Study, pl.DataFrame]:
            study = self.state.study()
            reported = {step.name for step in reported_steps(study.file)}
            rows = [
                (
                    step.name,
                    step.analysis,
                    _state(study, step),
                    "in" if step.name in reported else "",
                    step.title or step.note or str(step.parameters.get("query", "")),
                )
                for step in study.file.steps
            ]
            return study, pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")

        def listed(outcome: tuple[Study, pl.DataFrame]) -> None:
            study, table = outcome
            self._steps = {step.name: step for step in study.file.steps}
            heading = f"Session {study.name}"
            if table.is_empty():
                heading += ": no steps yet. Searches and analyses are saved here."
            elif study.file.title:
                heading += f": {study.file.title}"
            self._heading.say(heading)
            self._advice.say(_advice(set(table["state"])))
            self.table.show(FrameRows(table), self.table.row)
            self.refresh_bindings()

        self.state.jobs.start("", read, listed, key=self)

    @property
    def _step(self) -> StepEntry | None:
        return self._steps.get((self.table.current or {}).get("step", ""))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in _ON_A_STEP or self._step is not None

    def on_paged_view_moved(self) -> None:
        step = self._step
        self._detail.say("")
        if step:
            self.state.jobs.start(
                "",
                lambda: f"{step.note}\n{command_line(step.analysis, step.parameters)}".strip(),
                self._detail.say,
                lambda error: self._detail.say(str(error)),
                key=self._detail,
            )

    def on_table_view_opened(self, event: TableView.Opened) -> None:
        name = event.values["step"]

        def work() -> ShowResult:
            study = self.state.study()
            result = study.result(name)
            # A table that the cache left out is computed here, so that the screen need not wait.
            result = replace(result, contents=dict(result.contents))
            if study.state(name) == "new":
                study.accept([name])
            step = study.file.step(name)
            note = step.note if _state(study, step) == _STATES["current"] else ""
            return ShowResult(f"{name}: {step.title or note or step.analysis}", result, name)

        self.state.jobs.start(f"Running {name}", work, self.post_message, key=self.table)

    def _change(self, change: Callable[[Study], object]) -> None:
        self.state.jobs.start("", lambda: change(self.state.study()), lambda _: self.reload())

    def _run(self, title: str, name: str, /, **values: object) -> None:
        self.state.jobs.start(
            title, lambda: ShowResult(title, self.state.compute(name, values)[0]), self.post_message
        )

    def action_rerun(self, update: bool) -> None:
        name = self.state.memory.session
        self._run(f"Rerun of {name}", "session run", name=name, update=update, update_edited=True)

    def action_edit(self) -> None:
        if step := self._step:
            self.post_message(OpenForm(step.analysis, step.parameters, step.name))

    def _ask(self, question: str, value: str, change: Callable[[Study, str], None]) -> None:
        """Ask for a text, and change the session with it."""

        def answered(text: str | None) -> None:
            if text is not None:
                self._change(lambda study: change(study, text))

        self.app.push_screen(Prompt(question, value), answered)

    def action_note(self) -> None:
        if step := self._step:
            self._ask(
                f"A note on {step.name}",
                step.note,
                lambda study, text: edit_step(study, step.name, note=text),
            )

    def action_title(self) -> None:
        if step := self._step:
            self._ask(
                f"The title of {step.name}, for its figure and in the report",
                step.title,
                lambda study, text: edit_step(study, step.name, values={"title": text or None}),
            )

    def action_pick(self) -> None:
        def toggle(study: Study, name: str) -> None:
            is_in = name in [step.name for step in reported_steps(study.file)]
            edit_step(study, name, in_report="no" if is_in else "yes")

        if step := self._step:
            self._change(lambda study: toggle(study, step.name))

    def action_view(self) -> None:
        def work() -> None:
            # These are imported late, since they import many analyses.
            from workbench.output.report_file import report_bytes
            from workbench.sessions.report import Report

            study = self.state.study()
            study.require_steps()
            title = study.file.title or study.name
            blocks = Report(study, reported_steps(study.file), title).blocks()
            show(study.name, ".html", report_bytes(title, blocks, ".html"))

        self.state.jobs.start("Opening the report", work, key=show)

    def action_rename(self) -> None:
        if step := self._step:
            self._ask(
                "The step's new name",
                step.name,
                lambda study, text: edit_step(study, step.name, rename=text),
            )

    def action_remove(self) -> None:
        step = self._step
        if step is None:
            return

        def answered(is_confirmed: bool | None) -> None:
            if is_confirmed:
                self._change(lambda study: remove_step(study, step.name))

        keys = "enter deletes it · esc keeps it"
        self.app.push_screen(Notice(f"Delete the step {step.name}?", step.note, keys), answered)

    def action_copy(self, python: bool) -> None:
        if step := self._step:
            show_copyable(self.screen, self.state, step.analysis, step.parameters, python=python)

    def action_switch(self) -> None:
        def named(name: str | None) -> None:
            if name == _NEW:
                self.app.push_screen(Prompt("The new session's name"), named)
            elif name:
                self.state.jobs.start(
                    "", lambda: session_path(self.state.folder, name), lambda _: opened(name)
                )

        def opened(name: str) -> None:
            self.state.memory.session = name
            self.post_message(WorkspaceChanged())

        choices = [(name, "") for name in session_names(self.state.folder)]
        self.app.push_screen(
            Picker("Work in the session", [*choices, (_NEW, "start another session")]), named
        )

    def action_compare(self) -> None:
        own = self.state.memory.session
        others = [(name, "") for name in session_names(self.state.folder) if name != own]

        def chosen(other: str | None) -> None:
            if other:
                self._run(f"{own} (a) against {other} (b)", "session diff", a=own, b=other)

        self.app.push_screen(Picker(f"Compare {own} with", others), chosen)

    def action_form(self, name: str, ending: str = "") -> None:
        session = self.state.memory.session
        values = {"name": session}
        if ending:
            values["output"] = session + ending
        self.post_message(OpenForm(name, values))
