"""From a command's name to its form, and from the form to its result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from textual.app import App
from textual.command import DiscoveryHit, Hit, Hits, Provider

from workbench.core.commands import Command, command, commands
from workbench.core.result import Result

from .corpora.import_form import ImportForm
from .dialogs.choosers import open_list
from .dialogs.form import Form
from .dialogs.picker import Picker
from .dialogs.suggestions import Suggestions
from .messages import ChooseAnalysis, OpenForm, ShowResult, WorkspaceChanged
from .next_steps import Offer, heading_of, next_steps
from .state import AppState

Values = dict[str, Any]  # of a form, by the names of the options
_LATE_SCREENS = (".results.screen", ".session.pane", ".console.pane")
_NEEDING_NO_MODEL = ("vectors build", "vectors import", "periodize")


class Commands(Provider):
    """Every command of the command line, for the palette."""

    def _opener(self, name: str) -> Callable[[], object]:
        return lambda: self.app.post_message(OpenForm(name))

    async def discover(self) -> Hits:
        for name, found in commands().items():
            yield DiscoveryHit(name, self._opener(name), help=found.summary)

    async def search(self, query: str) -> Hits:
        """First the names that start with the query, then similar names, then summaries."""
        matcher = self.matcher(query)
        for name, found in commands().items():
            score = matcher.match(name)
            if name.startswith(query):
                score += 100
            if not score and query.lower() in found.summary.lower():
                score = 0.1
            if score:
                yield Hit(score, name, self._opener(name), help=found.summary)


@dataclass
class _Draft:
    """A form that was closed. It opens again as it was left, if it is given the same values."""

    given: Values
    as_left: Values


class Launcher:
    def __init__(self, app: App[None], state: AppState) -> None:
        self._app, self._state = app, state
        self._drafts: dict[str, _Draft] = {}  # by the command's name

    def warm_up(self) -> None:
        """Import the analyses and the other screens now, so that they open at once."""

        def load() -> list[object]:
            analyses = [found.parameters for found in commands().values() if found.is_analysis]
            return [*analyses, *(import_module(name, __package__) for name in _LATE_SCREENS)]

        self._state.jobs.start("", load)

    def choose(self, request: ChooseAnalysis) -> None:
        """List the analyses that apply: first those of the hits, then those of the corpus."""

        def offer(offers: list[Offer]) -> None:
            forms = {each.title: OpenForm(each.command, each.values) for each in offers}
            picker = Picker(heading_of(request), [(each.title, each.summary) for each in offers])
            self._app.push_screen(picker, lambda title: self.open(forms[title]) if title else None)

        self._state.jobs.start("", lambda: next_steps(self._state, request), offer, key="choose")

    def open(self, request: OpenForm, fault: str = "") -> None:
        found, state = command(request.command), self._state

        def prepare() -> tuple[dict[str, list[str]], dict[str, str]]:
            suggestions = Suggestions(state, found, request.values)
            return suggestions.known(), suggestions.defaults()

        def show(suggested: tuple[dict[str, list[str]], dict[str, str]]) -> None:
            known, defaults = suggested
            values = self._first_values(found, request, known)
            title = request.step or found.name
            if found.is_analysis and values.get("corpus"):
                title += f" in {values['corpus']}"
            form_class = ImportForm if found.name == "import" else Form
            form = form_class(
                f"{title}: {found.summary}",
                found.parameters,
                values,
                known,
                state.jobs,
                partial(self._run, found, request),
                defaults,
                partial(open_list, state, found, request.values),
            )
            if isinstance(form, ImportForm):
                form.state = state
            form.fault(fault)

            def closed(_: None) -> None:
                self._drafts[found.name] = _Draft(request.values, form.draft)

            self._app.push_screen(form, closed)

        state.jobs.start("", prepare, show, key="form")

    def _first_values(
        self, found: Command, request: OpenForm, known: dict[str, list[str]]
    ) -> Values:
        values, draft = request.values, self._drafts.get(found.name)
        if draft and draft.as_left and draft.given == request.values:
            values = draft.as_left
        if not values and "corpus" in found.parameters.positional:
            values = {"corpus": self._state.memory.corpus}
        option = "model" if found.name.startswith("vectors") else "vectors"
        models = known.get(option, [])
        if found.name not in _NEEDING_NO_MODEL and len(models) == 1:
            values = {option: models[0]} | values
        return values

    def _run(self, found: Command, request: OpenForm, form: Form) -> None:
        state, app, values = self._state, self._app, form.values
        # A value that came with a step may be a stranger's, and so may not name a file.
        typed = [
            name
            for name, value in values.items()
            if not found.is_analysis or value != request.values.get(name)
        ]

        def work() -> tuple[Result, str | None]:
            result, recordable = state.compute(found.name, values, typed, request.step)
            step = state.record(result, request.step) if recordable else None
            return result, step

        def done(outcome: tuple[Result, str | None]) -> None:
            result, step = outcome
            if found.name == "import":  # the next import is of other files
                self._drafts.pop(found.name, None)
            app.post_message(WorkspaceChanged())
            if app.screen is form:
                form.dismiss()
            elif step:
                app.notify(f"{step} is ready in the Session tab.", markup=False)
                return
            subject = values.get("query")
            if not isinstance(subject, str):
                subject = values.get("corpus", "")
            subject = " ".join(subject.split())
            app.post_message(ShowResult(f"{step or found.name}  {subject}", result, step))

        def failed(error: Exception) -> None:
            if app.screen is form:
                form.fault(str(error))
            else:
                self.open(request, str(error))

        state.jobs.start(f"Running {found.name}", work, done, failed, key=form)
        if found.name == "import":  # it can take hours, and the rest stays usable meanwhile
            form.dismiss()
