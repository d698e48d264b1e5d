"""The Textual app: four tabs, and the screens that open above them."""

import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.actions import ActionParseResult, SkipAction
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.command import Provider
from textual.containers import Horizontal
from textual.dom import DOMNode
from textual.widgets import ContentSwitcher, Footer, HelpPanel, Tab, Tabs

from workbench.api import Workspace
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.output.text import printable

from .corpora.pane import CorporaPane
from .demo import DEMO_CORPUS, DEMO_QUERY, DEMO_SESSION, run_new_steps
from .dialogs.form import Form
from .dialogs.prompt import Prompt
from .jobs import Finished, Jobs
from .launcher import Commands, Launcher
from .messages import ChooseAnalysis, OpenForm, SearchFor, ShowResult
from .search.pane import SearchPane
from .state import AppState
from .views.advice import worded
from .views.status import Activity, Plain

if TYPE_CHECKING:  # what the first screen may not need is imported late, so that it appears sooner
    from .console.pane import SqlPane
    from .session.pane import SessionPane

    Pane = CorporaPane | SearchPane | SqlPane | SessionPane


def _sql_pane(state: AppState) -> "SqlPane":
    from .console.pane import SqlPane

    return SqlPane(state)


def _session_pane(state: AppState) -> "SessionPane":
    from .session.pane import SessionPane

    return SessionPane(state)


_TABS: dict[str, tuple[str, Callable[[AppState], "Pane"]]] = {
    "corpora": ("F2 Corpora", CorporaPane),
    "search": ("F3 Search", SearchPane),
    "sql": ("F4 SQL", _sql_pane),
    "session": ("F5 Session", _session_pane),
}


class WorkbenchApp(App[None]):
    TITLE = "workbench"
    CSS_PATH = "app.tcss"
    COMMANDS: ClassVar[set[type[Provider] | Callable[[], type[Provider]]]] = App.COMMANDS | {
        Commands
    }
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (24, "-usual"), (38, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1,question_mark", "help", "Help", key_display="F1"),
        *(
            Binding(f"f{key}", f"tab('{name}')", title[3:], show=False, priority=True)
            for key, (name, (title, _)) in enumerate(_TABS.items(), 2)
        ),
        Binding("ctrl+n", "next_tab", "Next tab", show=False, priority=True),
        Binding("ctrl+c", "cancel", "Cancel what is running", show=False, priority=True),
        Binding("ctrl+t", "toggle_dark", "Light or dark theme", show=False),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, workspace: Workspace, *, demo: bool = False) -> None:
        super().__init__()
        self.animation_level = "none"
        self.state = state = AppState(workspace, Jobs(self))
        self._launcher = Launcher(self, state)
        self._panes: dict[str, Pane] = {}  # each is made when it is first opened
        self._switcher, self._session_label = ContentSwitcher(), Plain(classes="where")
        self._activity = Activity(state.jobs)
        memory, corpora = state.memory, workspace.corpora()
        if demo and (memory.corpus, memory.session) != (DEMO_CORPUS, DEMO_SESSION):
            memory.corpus, memory.session = DEMO_CORPUS, DEMO_SESSION
            memory.tab, memory.query = "search", DEMO_QUERY
            memory.search = {"corpus": DEMO_CORPUS, "query": DEMO_QUERY}
        if memory.corpus not in corpora:
            memory.corpus, memory.search = next(iter(corpora), ""), {}
        if not corpora or memory.tab not in _TABS:
            memory.tab = "corpora"
        self._tabs = Tabs(
            *(Tab(title, id=name) for name, (title, _) in _TABS.items()), active=memory.tab
        )
        self._tabs.can_focus = False

    def compose(self) -> ComposeResult:
        yield Horizontal(self._tabs, self._session_label, classes="top")
        yield self._switcher
        yield self._activity
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        sys.setswitchinterval(0.001)  # so that keys are answered while a job computes in Python
        if self.state.memory.theme in self.available_themes:
            self.theme = self.state.memory.theme
        self.set_interval(1, self._remember)
        self._run_demo_soon()
        self.set_timer(0.5, self._launcher.warm_up)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Above the footer stand the keys that it has no room for."""
        if len(self.screen_stack) == 1:
            self._activity.tick(getattr(event.widget, "more_keys", ""))

    def _run_demo_soon(self) -> None:
        """Run the demo's study after a delay, so that the first concordance appears first."""

        def start() -> None:
            state = self.state
            work = partial(run_new_steps, state.workspace)
            state.jobs.start(
                "Running the demo's study",
                work,
                lambda _: self.on_workspace_changed(),
                key="demo study",
            )

        if self.state.memory.session == DEMO_SESSION:
            self.set_timer(0.7, start)

    def _remember(self) -> None:
        self.state.memory.theme = self.theme
        self.state.save_memory()

    def on_unmount(self) -> None:
        self._remember()
        self.state.jobs.wind_up()

    async def pane(self, name: str) -> Any:
        memory = self.state.memory
        if name not in self._panes:
            self._panes[name] = pane = _TABS[name][1](self.state)
            await self._switcher.add_content(pane, id=name)
            if isinstance(pane, SearchPane) and memory.corpus:
                is_same_corpus = memory.search.get("corpus") == memory.corpus
                pane.use(memory.corpus, memory.search if is_same_corpus else None)
        return self._panes[name]

    async def action_tab(self, name: str) -> None:
        if isinstance(self.screen, Prompt):  # leaving would lose what is typed in it
            return
        while len(self.screen_stack) > 1:
            top = self.screen
            if isinstance(top, Form):
                top.draft = top.values
            await top.dismiss()
        pane = await self.pane(name)
        self.state.memory.tab = self._switcher.current = name
        with self.prevent(Tabs.TabActivated):
            self._tabs.active = name
        self._show_session_name()
        pane.enter()

    def _show_session_name(self) -> None:
        self._session_label.say(f"session: {self.state.memory.session}  ^p commands")

    async def action_next_tab(self) -> None:
        names = list(_TABS)
        await self.action_tab(names[(names.index(self.state.memory.tab) + 1) % len(names)])

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tabs is self._tabs and event.tab.id != self._switcher.current:
            await self.action_tab(str(event.tab.id))

    def action_help(self) -> None:
        if self.screen.query(HelpPanel):
            self.action_hide_help_panel()
        else:
            self.action_show_help_panel()

    def action_cancel(self) -> None:
        jobs = self.state.jobs
        if not jobs.shown:
            raise SkipAction  # the key then copies, as elsewhere
        self.notify(f"Cancelled: {jobs.shown[-1].label}", markup=False)
        jobs.cancel(jobs.shown[-1])

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Every key's action passes through here, so that an error in one cannot end the app."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Exception as error:
            self._report(error)
            return True

    def push_screen(
        self, screen: Any, callback: Any = None, *arguments: Any, **options: Any
    ) -> Any:
        """An error in the callback of a dialog cannot end the app either."""

        def answered(answer: object) -> None:
            try:
                callback(answer)
            except Exception as error:
                self._report(error)

        return super().push_screen(screen, callback and answered, *arguments, **options)

    def on_finished(self, event: Finished) -> None:
        job = event.job
        if job not in self.state.jobs.running:
            return
        self.state.jobs.running.remove(job)
        try:
            if event.error is not None:
                report = job.failed or self._report
                report(self._explained(event.error))
            elif job.done:
                job.done(event.outcome)
        except Exception as error:
            self._report(error)

    def _explained(self, error: Exception) -> Exception:
        """An error to show. An unexpected one is also logged, so that the user can report it."""
        if isinstance(error, WorkbenchError | OSError):
            return error
        log = self.state.folder.path / "errors.log"
        with suppress(OSError), log.open("a", encoding="utf-8") as file:
            traceback.print_exception(error, file=file)
        return WorkbenchError(f"Unexpected {type(error).__name__}: {error}\nDetails are in {log}.")

    def _report(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            text = "\n".join(map(printable, str(self._explained(error)).splitlines()))
            if isinstance(self.screen, Form):
                self.screen.fault(text)
            else:
                self.notify(worded(text), severity="error", timeout=10, markup=False)

    def on_open_form(self, event: OpenForm) -> None:
        try:
            self._launcher.open(event)
        except WorkbenchError as error:
            self._report(error)

    def on_choose_analysis(self, event: ChooseAnalysis) -> None:
        self._launcher.choose(event)

    def on_show_result(self, event: ShowResult) -> None:
        from .results.screen import ResultScreen

        screen = ResultScreen(self.state, event.title, event.result)
        screen.step = event.step
        self.push_screen(screen, lambda _: self.on_workspace_changed())

    async def on_search_for(self, event: SearchFor) -> None:
        pane: SearchPane = await self.pane("search")
        if event.corpus != pane.corpus:
            pane.use(event.corpus)
        await self.action_tab("search")
        if event.query:
            pane.line.focus()
            pane.submit(event.query)
        if event.query == DEMO_QUERY:
            self._run_demo_soon()

    def on_workspace_changed(self) -> None:
        memory = self.state.memory
        self._show_session_name()
        corpora = self.state.workspace.corpora()
        if memory.corpus not in corpora:
            memory.corpus = next(iter(corpora), "")
            if isinstance(search := self._panes.get("search"), SearchPane) and memory.corpus:
                search.use(memory.corpus)
        pane = self._panes.get(memory.tab)
        if isinstance(pane, CorporaPane) and len(self.screen_stack) == 1:
            pane.enter()
        elif pane and not isinstance(pane, SearchPane):
            pane.reload()
