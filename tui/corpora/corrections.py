"""The dialog in which a user corrects the commonest doubtful spellings of a corpus."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from workbench.core.result import Result

from ..dialogs.prompt import Prompt
from ..messages import OpenForm
from ..state import AppState
from ..views.status import Plain
from ..views.table import TableView


class Corrections(Screen[None]):
    """These are the commonest words whose modern spelling is in doubt. Enter gives a word another
    norm, `w` keeps the word as it is written, and `x` removes a correction. `p` shows the word
    in its passages. `a` annotates the corpus again, which applies the corrections.
    """

    HELP = " ".join(str(__doc__).split())
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "lines", "Passages"),
        Binding("w", "keep", "Keep as written"),
        Binding("x", "remove", "Remove"),
        Binding("a", "apply", "Apply"),
        Binding("escape", "dismiss", "Close"),
    ]

    def __init__(self, state: AppState, corpus: str) -> None:
        super().__init__()
        self.state, self._corpus = state, corpus
        self.table = TableView(state.jobs)
        self._words: Result | None = None

    def compose(self) -> ComposeResult:
        yield Plain(f"Doubtful spellings in {self._corpus}. Enter corrects one.", classes="heading")
        yield self.table
        yield Footer()

    def on_mount(self) -> None:
        self.table.focus()
        self._update()

    def _update(self, word: str | None = None, norm: str | None = None) -> None:
        """Store the word's correction, or remove it if there is no norm. Then list the words."""
        workspace = self.state.workspace

        def listed() -> Result:
            if word:
                workspace.run(
                    "spelling correct", self._corpus, word=word, norm=norm, remove=not norm
                )
            return workspace.run("spelling doubtful", self._corpus)

        def show(result: Result) -> None:
            self._words = result
            self.table.show(result.rows(), self.table.row)

        self.state.jobs.start("Counting", listed, show)

    def on_table_view_opened(self) -> None:
        if not (row := self.table.current):
            return

        def answered(norm: str | None) -> None:
            if norm is not None:
                self._update(row["word"], norm or None)

        question = f"The modern spelling of {row['word']}"
        self.app.push_screen(Prompt(question, row["correction"] or row["norm"]), answered)

    def action_lines(self) -> None:
        from ..results.screen import open_lines

        if self._words and self.table.current:
            open_lines(self, self.state.jobs, self._words, "words", self.table.row)

    def action_keep(self) -> None:
        if row := self.table.current:
            self._update(row["word"], row["word"])

    def action_remove(self) -> None:
        if row := self.table.current:
            self._update(row["word"])

    def action_apply(self) -> None:
        self.dismiss()
        self.app.post_message(OpenForm("corpus annotate", {"corpus": self._corpus}))
