"""A concordance whose lines can be coded by key."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import polars as pl
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from workbench.core.result import Result
from workbench.query.concordance import Concordance

from ..dialogs.form import Form
from ..dialogs.picker import Picker
from ..dialogs.prompt import Prompt
from ..state import AppState
from ..views.advice import worded
from ..views.status import Plain
from .coder import Coder, Scheme
from .concordance import ConcordancePanel

_WHILE_CODING = {"assign", "type", "filler", "all", "undo", "uncoded"}


class CodingPanel(ConcordancePanel):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "code", "Code"),
        *(
            Binding(
                str(key),
                f"assign({key})",
                f"Give value {key}" if key else "Clear the code",
                show=False,
            )
            for key in range(10)
        ),
        Binding("t", "type", "Type a value", show=False),
        Binding("i", "filler", "Code all hits with this filler", show=False),
        Binding("r", "all", "Code the rest of the lines in view", show=False),
        Binding("u", "undo", "Undo the last code", show=False),
        Binding("n", "uncoded", "Next uncoded line", show=False),
    ]

    def __init__(self, state: AppState, run: Callable[[dict[str, Any]], Result]) -> None:
        super().__init__(state, run)
        self.coder: Coder | None = None
        self._scheme: Scheme | None = None
        self._undoable: list[pl.DataFrame] = []
        self._keys = Plain(classes="coding")

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _WHILE_CODING:
            return self.coder is not None and bool(self.view.length)
        return super().check_action(action, parameters)

    def search(
        self,
        values: dict[str, Any],
        failed: Callable[[Exception], object] | None = None,
        *,
        adjusted: bool = False,
    ) -> None:
        """While coding, the lines that are coded keep = no stay in view, so they can be recoded."""
        if self.coder and values.get("coding"):
            values = values | {"keep_all": True}
        super().search(values, failed, adjusted=adjusted)

    def show(self, result: Result | None, rows: object) -> None:
        """Coding continues after a new sort or query of the same corpus."""
        super().show(result, rows)
        same = (
            self.coder
            and isinstance(rows, Concordance)
            and rows.hits.corpus.name == self.coder.hits.corpus.name
        )
        self.coder = None
        self._keys.say("")
        if same and self._scheme:
            self._begin(self._scheme, self._undoable)

    def action_code(self) -> None:
        assert self.view.concordance is not None
        corpus, memory = self.view.concordance.hits.corpus.name, self.state.memory

        may_hide_lines = "coding" in self.values and not self.values.get("keep_all")

        def submit(form: Form) -> None:
            memory.coding = form.values

            def begun() -> None:
                form.dismiss()
                if may_hide_lines:
                    self.adjust()

            self._begin(Scheme.parse(form.values), [], begun, lambda error: form.fault(str(error)))

        known = {"coding": self.state.folder.notes.contents().codings_of(corpus)}
        self.app.push_screen(
            Form(
                "Code these hits",
                Scheme,
                memory.coding or {"coding": "codes"},
                known,
                self.state.jobs,
                submit,
            )
        )

    def _begin(
        self,
        scheme: Scheme,
        undoable: list[pl.DataFrame],
        begun: Callable[[], None] = lambda: None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        assert self.view.concordance is not None
        lines = self.view.concordance

        def ready(coder: Coder) -> None:
            if self.view.concordance is lines:
                self.coder, self._scheme, self._undoable = coder, scheme, undoable
                self._coded(self.view.row)
            begun()

        self.state.jobs.start(
            "Reading codes",
            lambda: Coder(self.state.folder.notes, scheme, lines.hits, undoable),
            ready,
            failed,
            key=self._keys,
        )

    def _coded(self, row: int) -> None:
        """Show the codes as they are on disk now."""
        assert self.coder
        assert self.view.concordance is not None
        coder, lines = self.coder, self.view.concordance
        if coder.coded:  # so the coding exists, and filters and analyses can use it
            self.values["coding"] = coder.scheme.coding
        coded = Concordance(coder.hits, lines.width, lines.attribute)
        coded.sorted_by = lines.sorted_by
        self.view.show(coded, row)
        values = "  ".join(f"{key} {value}" for key, value in enumerate(coder.scheme.values[:9], 1))
        self._keys.say(
            f"{coder.column}: {coder.coded:,} of {len(coder.hits):,} coded   {values}  0 clear\n"
            "t type · i by filler · r the rest · n next uncoded · u undo · esc stop"
        )
        self.refresh_bindings()

    def stop_coding(self) -> bool:
        """Returns whether coding was going on."""
        was_coding, self.coder = self.coder is not None, None
        if was_coding:
            self.values.pop("keep_all", None)
        self._keys.say("")
        return was_coding

    def _give(self, value: str | None) -> None:
        if self.coder:
            self.coder.assign(np.array([self.view.row]), value)
            self._coded(self.view.row + 1)

    def action_assign(self, key: int) -> None:
        if key == 0:
            self._give(None)
        elif self.coder and key <= len(self.coder.scheme.values):
            self._give(self.coder.scheme.values[key - 1])

    def _safely(self, change: Callable[[], object]) -> None:
        """Make a change in the background, since it may be large. Meanwhile no key codes."""
        coder, self.coder = self.coder, None

        def over(outcome: object) -> None:
            if isinstance(outcome, Exception):
                self.notify(worded(str(outcome)), severity="error", markup=False)
            if (
                coder
                and self.view.concordance
                and self.view.concordance.hits.start is coder.hits.start
            ):
                self.coder = coder
                self._coded(self.view.row)

        self.state.jobs.start("", change, over, over)

    def action_type(self) -> None:
        assert self.coder
        coder, row = self.coder, self.view.row

        def typed(value: str | None) -> None:
            if value is not None:
                self._safely(lambda: coder.assign(np.array([row]), value or None))
                self.view.move_to(row + 1)

        self.app.push_screen(
            Prompt(f"The {coder.column} of this hit", coder.hits.columns[coder.column][row] or ""),
            typed,
        )

    def _choose(self, heading: str, give: Callable[[str], object]) -> None:
        assert self.coder
        scheme = self.coder.scheme

        def chosen(value: str | None) -> None:
            if value:
                self._safely(lambda: give(value))

        dialog = (
            Prompt(heading)
            if scheme.column == "filler"
            else Picker(heading, [(value, "") for value in scheme.values])
        )
        self.app.push_screen(dialog, chosen)

    def action_filler(self) -> None:
        assert self.coder
        coder, row = self.coder, self.view.row
        heading = (
            f"The {coder.column} of every hit with '{coder.filler(row)[1]}', in later queries too"
        )
        self._choose(heading, lambda value: coder.assign_filler(row, value))

    def action_all(self) -> None:
        assert self.coder
        coder, rows = self.coder, self.coder.uncoded()
        heading = f"The {coder.column} of these {len(rows):,} uncoded lines"
        if not len(rows):  # every line has a code, so a filtered selection is being recoded
            rows = np.arange(len(coder.hits))
            heading = f"Replace the {coder.column} of all these {len(rows):,} lines with"
        self._choose(
            heading,
            lambda value: coder.assign(rows, value),
        )

    def action_undo(self) -> None:
        if self.coder and self.coder.undoable:
            row = self.coder.undo()
            self._coded(self.view.row if row is None else row)

    def action_uncoded(self) -> None:
        assert self.coder
        rows = self.coder.uncoded(self.view.row)
        if len(rows):
            self.view.move_to(int(rows[0]))
        else:
            self.notify("Every line in view is coded.")
