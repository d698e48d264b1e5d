"""The Search tab: a query line above its concordance."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from workbench.core.commands import command
from workbench.core.errors import QueryError, WorkbenchError
from workbench.core.result import Result
from workbench.engine.context import Context
from workbench.engine.fillers import default_attribute
from workbench.engine.query_file import QUERY_FILE, with_query_read
from workbench.engine.selection import SelectedLines
from workbench.engine.tallies import Estimate
from workbench.engine.timeline import timeline
from workbench.query.simple_search import STANDS_FOR
from workbench.store.lines import HIT_QUERY, holds_lines

from ..dialogs.files import FilePicker
from ..dialogs.picker import Picker
from ..memory import remember
from ..messages import ChooseAnalysis, OpenForm, ShowResult, WorkspaceChanged
from ..state import AppState
from ..views.advice import Advice
from ..views.status import Plain
from .coding_panel import CodingPanel
from .completion import Completer
from .concordance import ConcordancePanel
from .guide import EXAMPLES
from .query_line import QueryLine

_BARS = " ▁▂▃▄▅▆▇█"


class SearchPane(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "analyse", "Analyse"),
        Binding("o", "options", "All options of search", show=False),
        Binding("p", "plot", "Plot where the hits lie in each text", show=False),
        Binding("ctrl+o", "read_file", "Read the query from a file", show=False),
        Binding("ctrl+l", "edit_cql", "Edit the CQL of a simple search", show=False),
        Binding("ctrl+g", "guide", "Guide"),
        Binding("slash", "edit", "Edit the query", show=False),
        Binding("escape", "back", "Back to the query", show=False),
    ]

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.line = QueryLine(state.memory.query, state.memory.queries)
        self.panel = CodingPanel(state, self._search)
        self.panel.view.more_keys = f"p plot · {self.panel.view.more_keys}"
        self._corpus, self._hint = Plain(classes="corpus"), Plain(classes="offers")
        self._fault = Advice(classes="fault")
        self._cql = ""  # what the simple search in view stands for
        self.corpus = ""
        # Only a query that the user typed may name a file: one from a result may be a stranger's.
        self._typed: tuple[str, ...] = ("query",)
        # The session and the step in which this query is recorded. Sorting or filtering its hits
        # replaces that step.
        self._step: tuple[str, str] | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(self._corpus, self.line, classes="query")
        yield self._hint
        yield self._fault
        yield self.panel

    def enter(self) -> None:
        if self.panel.view.length:
            self.panel.view.focus()
        else:
            self.line.focus()

    def use(self, corpus: str, values: dict[str, Any] | None = None) -> None:
        """Switch to a corpus and load it in the background. With `values`, search it too."""
        state = self.state
        state.memory.corpus = self.corpus = corpus
        self._corpus.say(f"{corpus} ›")
        self.line.completer = self._step = None
        state.jobs.cancel_with_key(self.panel)  # a search of the previous corpus
        self.panel.values = {}
        self.panel.show(None, None)
        self._show_cql("")
        if values:
            self.panel.search(values, self._failed)
        elif self.line.value:
            self._hint.say(f"Enter searches {corpus} for this.")

        def load() -> Completer:
            stored = state.folder.corpus(corpus)
            stored.prepare()
            return Completer(stored)

        def loaded(completer: Completer) -> None:
            self.line.completer = completer
            is_searching = any(job.key is self.panel for job in state.jobs.running)
            is_untouched = self.line.value == typed and not (is_searching or self.panel.values)
            if is_untouched and holds_lines(completer.corpus):
                self.submit(HIT_QUERY)

        typed = self.line.value
        state.jobs.start("", load, loaded, key=self)

    def _search(self, values: dict[str, Any]) -> Result:
        return self.state.compute("search", values, typed=self._typed)[0]

    def submit(self, text: str | None = None) -> None:
        self._typed = ("query",) if text is None else ()
        if text is not None:
            if self.line.value.strip():
                remember(self.state.memory.queries, self.line.text)
            self.line.set(text)
        memory, typed = self.state.memory, self.line.text
        self._show_cql("")
        if not memory.corpus:
            self._fault.say("There is no corpus yet. Press F2 to add one.")
        elif typed.strip():
            remember(memory.queries, typed)
            kept = {name: self.panel.values.get(name) for name in ("where", "coding")}
            self.panel.search({"corpus": memory.corpus, "query": typed, **kept}, self._failed)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.submit()

    def on_query_line_offered(self) -> None:
        if self.state.memory.query != self.line.text:
            self.state.memory.query = self.line.text
            self._fault.say("")
            self._show_cql("")
        if self.line.offers.choices:
            self._hint.say(self.line.offers.line())

    def _show_cql(self, cql: str) -> None:
        self._cql = cql
        self._hint.say(f"CQL (ctrl+l edits): {cql}" if cql else "")
        self._hint.set_class(bool(cql), "-cql")

    def _failed(self, error: Exception) -> None:
        self._fault.say(str(error), "search")
        if isinstance(error, QueryError):
            self.line.mark(error.column)

    def on_concordance_panel_searched(self, event: ConcordancePanel.Searched) -> None:
        state, result, panel = self.state, event.result, self.panel
        self._fault.say("")
        state.memory.search = panel.values
        if not event.adjusted:
            self._step = None
            meant = (note for note in result.notes if note.startswith(STANDS_FOR))
            self._show_cql(next(meant, "").removeprefix(STANDS_FOR))
            is_being_edited = self.line.text != panel.values["query"]
            if len(result) and self.line.has_focus and not is_being_edited:
                panel.view.focus()
        session, panel.trend = state.memory.session, ""
        step = self._step[1] if self._step and self._step[0] == session else None

        def drawn(trend: str) -> None:
            panel.trend = trend
            panel.summarize()

        def record() -> str | None:
            known = [each.name for each in state.study().file.steps]
            name = state.record(result, step if step in known else None)
            return name if name == step or name not in known else None

        def recorded(name: str | None) -> None:
            if result is panel.result:
                self._step = (session, name) if name else None
            self.post_message(WorkspaceChanged())

        state.jobs.start("", lambda: self._trend(result), drawn, key=self._hint)
        if len(result):
            state.jobs.start("", record, recorded)

    def _trend(self, result: Result) -> str:
        """The rate of the hits over time, as a row of small bars."""
        rows = result.rows()
        if not isinstance(rows, SelectedLines) or not len(rows):
            return ""
        selection = rows.selection
        try:
            selection.require_size()
            context = Context(self.state.folder)
            line = timeline(context, selection.corpus, selection.documents, None, about=20)
            rates = Estimate(selection, line).hits / line.sizes
        except WorkbenchError:  # the texts have no dates, or the hits give no rate
            return ""
        is_known = ~np.isnan(rates)  # in some periods, no hit of a sample may be coded yet
        rates = np.nan_to_num(rates)
        levels = np.ceil(rates / max(rates.max(), 1e-300) * (len(_BARS) - 1)).astype(int)
        pairs = zip(levels, is_known, strict=True)
        bars = "".join(_BARS[level] if known else "?" for level, known in pairs)
        return f"{line.periods.first[0]} {bars} {line.periods.first[-1]}"

    def action_analyse(self) -> None:
        values = self.panel.values or {"corpus": self.state.memory.corpus}
        self.post_message(ChooseAnalysis.of_same_hits(values, self._slot_word()))

    def _slot_word(self) -> dict[str, Any] | None:
        """The word in the slot of the line under the cursor, for analyses of one word."""
        if not self.panel.view.length:
            return None
        hit = self.panel.current_hit()
        if not hit.slots and hit.end[0] > hit.start[0]:
            return None
        return {"word": hit.corpus.texts(default_attribute(hit.corpus, None), hit.slot())[0]}

    def action_plot(self) -> None:
        if self.panel.view.length:
            values = ChooseAnalysis.of_same_hits(self.panel.values).values

            def plot() -> ShowResult:
                result, _ = self.state.compute("dispersion", values, typed=self._typed)
                step = self.state.record(result)
                return ShowResult(f"{step}  {' '.join(values['query'].split())}", result, step)

            self.state.jobs.start("Plotting", plot, self.post_message)

    def action_read_file(self) -> None:
        def read(path: str | None) -> None:
            if path:
                declared, values = command("search").parameters, {QUERY_FILE.name: path}
                self.state.jobs.start(
                    "",
                    lambda: with_query_read(declared, values)["query"],
                    self.submit,
                    self._failed,
                )

        self.app.push_screen(FilePicker("The file with the query", Path.cwd()), read)

    def action_edit_cql(self) -> None:
        if self._cql:
            self.line.focus().set(self._cql)

    def action_options(self) -> None:
        self.post_message(
            OpenForm("search", self.panel.values or {"corpus": self.state.memory.corpus})
        )

    def action_guide(self) -> None:
        picker = Picker("Searches by example. Enter runs one.", EXAMPLES, stacked=True)
        self.app.push_screen(picker, lambda query: self.submit(query) if query else None)

    def action_edit(self) -> None:
        self.line.focus().select_all()

    def action_back(self) -> None:
        if self.line.has_focus:
            self.panel.view.focus()
        elif not self.panel.close_passage() and not self.panel.stop_coding():
            self.line.focus()
