"""A result: its finding, figures and tables. A count can be opened as the hits that it counts."""

from dataclasses import dataclass
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer, Tab, Tabs

from workbench.core.commands import command
from workbench.core.figure import Figure, Panel
from workbench.core.result import Result
from workbench.core.rows import FrameRows, Rows
from workbench.engine.context import STEP, Context
from workbench.engine.running import execute
from workbench.output.figures import FIGURE_ENDINGS, save_figure
from workbench.output.tables import TABLE_WRITERS, save_table
from workbench.output.turned import TurnedTable, is_wider_than
from workbench.query.concordance import Concordance
from workbench.query.simple_search import STANDS_FOR
from workbench.sessions.wording import command_line, python_call
from workbench.store.designs import corpus_design

from ..dialogs.prompt import Notice
from ..dialogs.saving import ask_and_save
from ..jobs import Jobs
from ..messages import ChooseAnalysis, OpenForm, SearchFor, ShowResult
from ..search.coding_panel import CodingPanel
from ..session.figures import restyle_figure, view_figure
from ..state import AppState
from ..views.advice import Advice, worded
from ..views.plot import PlotView, pages
from ..views.status import Activity, Plain
from ..views.table import TableView
from .corpus_line import PickingPlot, line_of

_LAYOUTS = ("both", "figure", "table")
_TABLE_EDGES = 3  # cells beside a table: its cursor, and its scrollbar
_FEWEST_LINES_FOR_ALL = 30  # a lower screen shows a line of the corpus in place of the notes
_HEADING_KEYS = (
    ("g", "figure", "Figure"),
    ("z", "zoom", "Zoom"),
    ("v", "view", "View"),
    ("t", "style", "Title"),
    ("p", "plot", "Save"),
    ("b", "notes", "Notes"),
)


@dataclass
class _Page:
    """As many panels of a figure as fit on the screen together."""

    figure: Figure
    panels: list[Panel]


@dataclass
class _Lines:
    """Lines that came from a result, offered to `search` as if they were an earlier step."""

    rows: Rows

    def names(self) -> list[str]:
        return ["lines"]

    def result(self, name: str) -> Result:
        return Result({"hits": self.rows})

    def fingerprint(self, name: str) -> str:
        return ""


def open_lines(
    node: Any, jobs: Jobs, result: Result, table: str, row: int, column: str | None = None
) -> None:
    """Show the concordance behind a row."""

    def work() -> ShowResult:
        lines = result.lines(row, table, column)
        lines.rows().page(0, 1)
        values = result.rows(table).page(row, 1).row(0, named=True)
        if table in result.find().rankings and column:  # the row's other cells are other words
            values = {column: values[column]}
        naming = [
            f"{name} {value}"
            for name, value in list(values.items())[:2]
            if isinstance(value, str) or name in ("period", "first", "last", "year")
        ]
        return ShowResult(f"The lines behind {', '.join(naming) or f'row {row + 1}'}", lines)

    jobs.start("Finding the lines", work, node.post_message, key="lines")


def _as_typed(state: AppState, parameters: dict[str, Any]) -> dict[str, Any]:
    """Without a unit or held fields that are the corpus's own, and so need not be given."""
    if parameters.get("corpus") not in state.folder.names("corpus"):
        return parameters
    own = vars(corpus_design(state.folder, state.folder.corpus(parameters["corpus"])))
    return {name: value for name, value in parameters.items() if own.get(name) != value}


def show_copyable(
    screen: Screen[Any], state: AppState, analysis: str, parameters: dict[str, Any], *, python: bool
) -> None:
    """Copy a step as a command line or as Python, and show it in case the copying failed."""
    write = python_call if python else command_line
    if command(analysis).is_analysis:
        parameters = _as_typed(state, parameters)
    text = write(analysis, parameters, state.memory.session)
    screen.app.copy_to_clipboard(text)
    screen.app.push_screen(Notice("Copied, if your terminal allows it", text))


class ResultScreen(Screen[None]):
    DEFAULT_CSS = """
    ResultScreen .heading { height: 1; background: $panel; }
    ResultScreen .heading .title { width: 1fr; }
    ResultScreen .heading .figure-keys { width: auto; padding: 0 1; }
    ResultScreen .finding { padding: 0 1; max-height: 8; }
    ResultScreen Plain.line { padding: 0 1; min-height: 2; max-height: 2; background: $panel; }
    ResultScreen.-line-for-notes .notes { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back"),
        Binding("right_square_bracket", "table(1)", "Table", key_display="]"),
        Binding("left_square_bracket", "table(-1)", "Previous table", show=False),
        Binding("q", "query", "Search"),
        Binding("a", "analyse", "Analyse"),
        Binding("o", "options", "Options"),
        Binding("e", "export", "Export"),
        # The footer has no room for these at 80 columns, so the heading shows them.
        Binding("g", "figure", "Next figure", show=False),
        Binding("z", "zoom", "Zoom", show=False),
        Binding("v", "view", "Open the figure in the system's viewer", show=False),
        Binding("t", "style", "Title, labels, size and greyscale", show=False),
        Binding("p", "plot", "Save the figure", show=False),
        Binding("b", "notes", "All notes", show=False),
        Binding("y", "copy(False)", "Copy as a command", show=False),
        Binding("Y", "copy(True)", "Copy as Python", show=False),
    ]

    step: str | None = None  # the name of the session's step, if the result is one

    def __init__(self, state: AppState, title: str, result: Result) -> None:
        super().__init__()
        self.state, self._heading, self.result = state, title, result
        self._table = result.first_table
        # An empty table gets no tab. One that is computed as it is read may have rows.
        others = [
            name
            for name, content in result.contents.items()
            if name != self._table and (isinstance(content, Rows) or content.height)
        ]
        self._names = [self._table, *others]
        self._page = 0
        self._turned: TurnedTable | None = None
        # Rankings, or a plot in each row, show more than the figure has room for.
        is_enough = (
            "plot" in result.first_columns(self._table)
            or self._table in result.find().rankings
            or all(figure.is_empty for figure in result.figures_in_order[:1])
        )
        self._layout_name = "table" if is_enough else "both"
        self.plot, self.table = PickingPlot(), TableView(state.jobs)
        self.lines = CodingPanel(state, self._search_lines)
        self._tabs = Tabs(
            *(Tab(name, id=f"table-{number}") for number, name in enumerate(self._names))
        )
        self._tabs.can_focus = False
        self._notes = Advice(classes="notes")
        self._analysis = result.provenance.analysis if result.provenance else None
        self._keys = Plain(classes="figure-keys")
        self._line = Plain(classes="line")
        self._activity = Activity(state.jobs)

    def compose(self) -> ComposeResult:
        yield Horizontal(Plain(self._heading, classes="title"), self._keys, classes="heading")
        yield Plain(worded(self.result.finding, self._analysis), classes="finding")
        yield self.plot
        yield self._tabs
        yield self.table
        yield self.lines
        yield self._line
        yield Plain(worded(self.result.failure or "", self._analysis), classes="fault")
        yield self._notes
        yield self._activity
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._show_table()

    def _search_lines(self, values: dict[str, Any]) -> Result:
        search = command("search")
        context = Context(self.state.folder, steps=_Lines(self.result.rows(self._table)))
        return execute(context, search, search.parameters.parse(values))

    def _show_table(self) -> None:
        rows = self.result.rows(self._table)
        notes = self.result.notes_after_finding(self._table)
        notes.sort(key=lambda note: STANDS_FOR in note)  # it is long, and only two lines are shown
        self._notes.say(" ".join(notes), self._analysis)
        rankings, self._turned = self.result.find().rankings.get(self._table), None
        if rankings and is_wider_than(rows.frame(), self.app.size.width - _TABLE_EDGES, cell_len):
            self._turned = TurnedTable.of(rows.frame(), rankings)
        if isinstance(rows, Concordance):
            self.lines.values = {"corpus": rows.hits.corpus.name, "query": f"{STEP}lines"}
            self.lines.show(None, rows)
        elif self._turned:
            self.table.show(FrameRows(self._turned.frame), first=self._turned.first_columns)
        else:
            self.table.show(rows, first=self.result.first_columns(self._table))
        self._arrange()

    @property
    def _pages(self) -> list[_Page]:
        return [
            _Page(figure, panels)
            for figure in self.result.figures_in_order
            for panels in pages(figure, self.app.size.width)
        ]

    @property
    def _shown_page(self) -> _Page:
        return self._pages[self._page % len(self._pages)]

    def _arrange(self) -> None:
        """Show the parts that the layout has, and give the focus to the main one."""
        is_concordance = isinstance(self.result.rows(self._table), Concordance)
        shows_tables = self._layout_name != "figure"
        self.plot.display = bool(self.result.figures) and self._layout_name != "table"
        self._tabs.display = shows_tables and len(self._names) > 1
        self.table.display = shows_tables and not is_concordance
        self.lines.display = shows_tables and is_concordance
        # The figure gets the lines that a short table does not need.
        rows = self.table.rows if self._turned else self.result.rows(self._table)
        length = rows.known_length() if self.plot.display else None
        self.table.styles.max_height = None if length is None else max(length, 1) + 1
        if not shows_tables:
            self.set_focus(self.plot)
        else:
            self.set_focus(self.lines.view if is_concordance else self.table)
        self.on_resize()

    def on_resize(self) -> None:
        if self.result.figures:
            self.plot.show(self._shown_page.panels)
        keys = Text()
        for key, action, label in _HEADING_KEYS:
            if self.check_action(action, ()):
                keys.append(f" {key}", "bold").append(f" {label}")
        self._keys.say(keys)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        provenance = self.result.provenance
        return {
            "table": len(self._names) > 1,
            "figure": len(self._pages) > 1,
            **dict.fromkeys(("zoom", "view", "style", "plot"), bool(self.result.figures)),
            "query": bool(
                provenance and self.table.display and "query" in (self.table.current or {})
            ),
            "analyse": bool(provenance and "corpus" in provenance.parameters),
            "notes": bool(self.result.notes or self.result.finding),
            "options": bool(provenance),
            "copy": bool(provenance),
        }.get(action, True)

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        name = self._names[int(str(event.tab.id).removeprefix("table-"))]
        if name != self._table:
            self._table = name
            self._show_table()
            self.refresh_bindings()

    def on_paged_view_moved(self) -> None:
        self._activity.tick(self.table.position if self.table.display else "")
        if not self.plot.has_focus:
            self._show_line(self.table.current if self.table.display else None)

    def _show_line(self, row: dict[str, Any] | None) -> None:
        line = line_of(row)
        if line or not self._line.has_class("-empty"):
            self._line.say(line)
            self.set_class(self.size.height < _FEWEST_LINES_FOR_ALL, "-line-for-notes")

    def on_table_view_opened(self, event: TableView.Opened) -> None:
        if self._table in self.result.line_sources:
            row, column = event.row, event.column
            if self._turned:
                row, column = self._turned.origin(row, column)
            open_lines(self, self.state.jobs, self.result, self._table, row, column)
        else:
            self.app.push_screen(
                Notice(
                    f"Row {event.row + 1}", "\n".join(f"{n}: {v}" for n, v in event.values.items())
                )
            )

    def on_picking_plot_picked(self, event: PickingPlot.Picked) -> None:
        rows = self.result.rows(event.table)
        if "before" in rows.page(0, 0):
            self._show_line(next(iter(rows.page(event.row, 1).to_dicts()), None))

    def on_plot_view_opened(self, event: PlotView.Opened) -> None:
        open_lines(self, self.state.jobs, self.result, event.table, event.row)

    def action_back(self) -> None:
        if not self.lines.close_passage() and not self.lines.stop_coding():
            self.dismiss()

    def action_table(self, step: int) -> None:
        if self._layout_name == "figure":
            self._layout_name = "both"
        if step > 0:
            self._tabs.action_next_tab()
        else:
            self._tabs.action_previous_tab()

    def action_figure(self) -> None:
        self._page += 1
        if self._layout_name == "table":
            self._layout_name = "both"
        self._arrange()

    def action_zoom(self) -> None:
        self._layout_name = _LAYOUTS[(_LAYOUTS.index(self._layout_name) + 1) % len(_LAYOUTS)]
        self._arrange()

    def action_export(self) -> None:
        rows = self.result.rows(self._table)
        ask_and_save(
            self,
            self.state.jobs,
            f"{self._table}.xlsx",
            TABLE_WRITERS,
            lambda path: save_table(rows, path),
        )

    def action_view(self) -> None:
        view_figure(self.state, self._shown_page.figure)

    def action_style(self) -> None:
        figure = self._shown_page.figure
        restyle_figure(self, self.state, self.result, figure, self.step, self.on_resize)

    def action_plot(self) -> None:
        figure = self._shown_page.figure
        ask_and_save(
            self,
            self.state.jobs,
            f"{figure.name}.pdf",
            FIGURE_ENDINGS,
            lambda path: save_figure(figure, path),
        )

    @property
    def _parameters(self) -> dict[str, Any]:
        return self.result.provenance.parameters if self.result.provenance else {}

    def action_query(self) -> None:
        query = (self.table.current or {}).get("query")
        self.post_message(
            SearchFor(self._parameters.get("corpus") or self.state.memory.corpus, str(query))
        )

    def action_analyse(self) -> None:
        row = self.table.current if self.table.display else None
        self.post_message(ChooseAnalysis.of_same_hits(self._parameters, row, self.step))

    def action_options(self) -> None:
        if self.result.provenance:
            self.post_message(OpenForm(self.result.provenance.analysis, self._parameters))

    def action_notes(self) -> None:
        text = "\n\n".join(filter(None, [self.result.finding, *self.result.notes]))
        self.app.push_screen(Notice("Notes", worded(text, self._analysis) or "There are none."))

    def action_copy(self, python: bool) -> None:
        if self.result.provenance:
            show_copyable(
                self,
                self.state,
                self.result.provenance.analysis,
                self._parameters,
                python=python,
            )
