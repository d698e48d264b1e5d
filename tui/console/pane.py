"""The SQL tab: the schema, an editor, and the result a page at a time."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from workbench.core.result import Result
from workbench.engine.origins import corpora_read
from workbench.output.tables import TABLE_WRITERS, save_table
from workbench.output.text import printable
from workbench.store.statements import quote_name

from ..dialogs.picker import Picker
from ..dialogs.prompt import Prompt
from ..dialogs.saving import ask_and_save
from ..memory import remember
from ..messages import ChooseAnalysis, OpenForm, WorkspaceChanged
from ..results.screen import open_lines
from ..state import AppState
from ..views.advice import Advice
from ..views.status import Plain
from ..views.table import TableView
from .editor import SqlEditor
from .schema import Entry, schema, vocabulary

_ON_RESULTS = ("export", "plot", "analyse")


class SqlPane(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r,f9", "run", "Run", priority=True),
        Binding("ctrl+o", "history", "History", priority=True),
        Binding("ctrl+s", "save", "Save query", priority=True),
        Binding("p", "plot", "Plot"),
        Binding("a", "analyse", "Analyse"),
        Binding("e", "export", "Export"),
        Binding("escape", "edit", "Back to the editor", show=False),
    ]

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.editor, self.table = SqlEditor(state.memory.sql), TableView(state.jobs)
        self._tree: Tree[Entry] = Tree("schema")
        self._tree.show_root, self._tree.guide_depth, self._tree.auto_expand = False, 2, False
        self._hint, self._fault, self._place = (
            Plain(classes="offers"),
            Advice(classes="fault"),
            Plain(classes="summary"),
        )
        self._entries: list[Entry] = []
        self._result: Result | None = None
        self._ran = ""  # the SQL whose result is shown

    def compose(self) -> ComposeResult:
        yield self._tree
        yield Vertical(self.editor, self._hint, self._fault, self.table, self._place)

    def enter(self) -> None:
        self.editor.focus()
        self.reload()

    def reload(self) -> None:
        self.state.jobs.start("", lambda: schema(self.state), self._list, key=self._tree)

    def _list(self, entries: list[Entry]) -> None:
        def add(node: TreeNode[Entry], entry: Entry) -> None:
            own = node.add(
                Text(printable(entry.label)),
                entry,
                allow_expand=bool(entry.children),
                expand=entry.label == self.state.memory.corpus,
            )
            for child in entry.children:
                add(own, child)

        if entries != self._entries:
            self._entries, self.editor.words = entries, vocabulary(entries)
            self._tree.clear()
            for entry in entries:
                add(self._tree.root, entry)

    def on_tree_node_selected(self, event: Tree.NodeSelected[Entry]) -> None:
        entry = event.node.data
        if entry is None or not entry.text:
            event.node.toggle()
            return
        if entry.whole:
            self.editor.set(entry.text)
        else:
            self.editor.insert(entry.text)
        self.editor.focus()

    def on_sql_editor_offered(self) -> None:
        self.state.memory.sql = self.editor.text
        self._hint.say(self.editor.offers.line())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in _ON_RESULTS or (self._result is not None and self.table.has_focus)

    def action_run(self) -> None:
        state, text = self.state, self.editor.text
        remember(state.memory.statements, text)
        self._fault.say("")
        self._hint.say("")

        def done(outcome: tuple[Result, bool]) -> None:
            result, recordable = outcome
            self._result, self._ran = result, text
            self.table.show(result.rows())
            self.table.focus()
            state.jobs.start("", lambda: recordable and state.record(result), recorded)

        def recorded(step: str | bool | None) -> None:
            self.table.recount()
            if not step:
                self._hint.say(
                    "Not a step of the session: only a SELECT of limited size that uses no files "
                    "is saved."
                )
            self.post_message(WorkspaceChanged())

        state.jobs.start(
            "Running SQL",
            lambda: state.compute("sql", {"query": text}),
            done,
            lambda error: self._fault.say(str(error)),
            key=self,
        )

    def on_paged_view_moved(self) -> None:
        self._place.say(self.table.position if self._result is not None else "")

    def on_table_view_opened(self, event: TableView.Opened) -> None:
        if self._result is not None:
            open_lines(self, self.state.jobs, self._result, "rows", event.row)

    def action_edit(self) -> None:
        self.editor.focus()

    def action_history(self) -> None:
        choices = [(text, "") for text in reversed(self.state.memory.statements)]
        self.app.push_screen(
            Picker("Earlier SQL", choices, stacked=True),
            lambda text: self.editor.set(text) if text else None,
        )

    def action_save(self) -> None:
        def named(name: str | None) -> None:
            if name:
                text = f"CREATE VIEW {quote_name(name)} AS {self.editor.text}"
                self.state.jobs.start(
                    "Saving the query",
                    lambda: self.state.workspace.sql(text),
                    lambda _: self.reload(),
                )

        self.app.push_screen(
            Prompt("Save this query as", hint="Later SQL can use this name after FROM."), named
        )

    def action_plot(self) -> None:
        row = self.table.current or {}
        numbers = [name for name, value in row.items() if not isinstance(value, str)]
        y = None
        if self.table.column in numbers[1:]:
            y = self.table.column
        elif numbers:
            y = numbers[-1]
        self.post_message(OpenForm("sql", {"query": self._ran, "x": next(iter(row), None), "y": y}))

    def action_analyse(self) -> None:
        """Rows with a position are offered as hits, and other rows as a table."""
        provenance = self._result.provenance if self._result is not None else None
        if provenance and "cpos" in (self.table.current or {}):
            corpus = next(iter(corpora_read(provenance.inputs)), self.state.memory.corpus)
            self.post_message(ChooseAnalysis({"corpus": corpus, "query": self._ran}))
        else:
            self.post_message(ChooseAnalysis({}, source=self._ran))

    def action_export(self) -> None:
        rows = self.table.rows
        ask_and_save(
            self, self.state.jobs, "rows.csv", TABLE_WRITERS, lambda path: save_table(rows, path)
        )
