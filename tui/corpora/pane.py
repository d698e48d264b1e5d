"""The Corpora tab: the list of corpora, or in an empty workspace the two ways to begin."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import OptionList

from workbench.core.commands import commands
from workbench.core.result import Result

from ..demo import DEMO_CORPUS, DEMO_QUERY, DEMO_SESSION, add_demo
from ..dialogs.picker import Picker
from ..messages import ChooseAnalysis, OpenForm, SearchFor, ShowResult
from ..state import AppState
from ..views.advice import Advice
from ..views.status import Plain
from ..views.table import TableView
from .corrections import Corrections

_WELCOME = (
    "Search dated texts, and measure how their language changes.\nThere is no corpus here yet."
)


class _CorpusTable(TableView):
    more_keys = "w saves a subcorpus · z sets the sizes for a concordance · d adds the demo"


class CorporaPane(Vertical):
    """Enter searches a corpus, and `o` shows its periods, metadata and tags. `u` shows or sets the
    unit of its tests and the fields that they hold constant. `c` lists doubtful spellings to
    correct. `w` saves a subcorpus, and `i` imports another corpus.
    """

    HELP = " ".join(str(__doc__).split())
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "import", "Import"),
        Binding("o", "overview", "Overview"),
        Binding("a", "analyse", "Analyse"),
        Binding("u", "design", "Unit"),
        Binding("c", "spelling", "Spelling"),
        Binding("w", "subcorpus", "Save a subcorpus", show=False),
        Binding("z", "sizes", "Sizes of the corpus behind a concordance", show=False),
        Binding("m", "manage", "Manage"),
        Binding("d", "demo", "Add the demo", show=False),
    ]

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.table, self._notes = _CorpusTable(state.jobs), Advice(classes="notes")
        self._listed: list[str] = []  # so that the cursor can go to a corpus that is new
        self._ways = OptionList(
            "Try the demo: the State of the Union addresses, 1790 to 2026",
            "Import my own texts or corpus",
        )
        self._welcome = Vertical(Plain(_WELCOME), self._ways, classes="welcome")

    def compose(self) -> ComposeResult:
        yield from (self._welcome, self.table, self._notes)

    def enter(self) -> None:
        self.reload()
        self.screen.set_focus(self.table if self.table.display else self._ways)

    def reload(self) -> None:
        self.table.display = bool(self.state.workspace.corpora())
        self._welcome.display = not self.table.display

        def listed(result: Result) -> None:
            names = result.table["corpus"].to_list()
            new = [row for row, name in enumerate(names) if name not in self._listed]
            self._listed = names
            self.table.show(result.rows(), new[0] if new else self.table.row)
            self._notes.say("\n".join(result.notes) if len(result) else "")
            self.refresh_bindings()

        self.state.jobs.start("", lambda: self.state.workspace.run("corpus list"), listed, key=self)

    @property
    def _corpus(self) -> str:
        return str((self.table.current or {}).get("corpus", ""))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action in ("import", "demo") or bool(self._corpus)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index == 0:
            self.action_demo()
        else:
            self.action_import()

    def on_table_view_opened(self) -> None:
        self.post_message(SearchFor(self._corpus))

    def action_demo(self) -> None:
        def added(_: None) -> None:
            self.state.memory.session = DEMO_SESSION
            self.post_message(SearchFor(DEMO_CORPUS, DEMO_QUERY))

        self.state.jobs.start(
            "Adding the demo", lambda: add_demo(self.state.workspace), added, key="demo"
        )

    def action_import(self) -> None:
        self.post_message(OpenForm("import"))

    def action_overview(self) -> None:
        name = self._corpus
        self.state.jobs.start(
            "Counting",
            lambda: ShowResult(f"The corpus {name}", self.state.workspace.run("corpus show", name)),
            self.post_message,
        )

    def action_design(self) -> None:
        self.post_message(OpenForm("corpus design", {"corpus": self._corpus}))

    def action_subcorpus(self) -> None:
        self.post_message(OpenForm("subcorpus save", {"corpus": self._corpus}))

    def action_sizes(self) -> None:
        self.post_message(OpenForm("corpus sizes", {"corpus": self._corpus}))

    def action_spelling(self) -> None:
        self.app.push_screen(Corrections(self.state, self._corpus))

    def action_analyse(self) -> None:
        self.post_message(ChooseAnalysis({"corpus": self._corpus}))

    def action_manage(self) -> None:
        corpus = self._corpus
        choices = [
            (name, found.summary)
            for name, found in commands().items()
            if not found.is_analysis and not name.startswith("session")
        ]
        choices.sort(key=lambda choice: not choice[0].startswith(("corpus ", "subcorpus ")))

        def chosen(name: str | None) -> None:
            if name:
                self.post_message(OpenForm(name, {"corpus": corpus}))

        self.app.push_screen(Picker(f"Manage {corpus}", choices), chosen)
