"""A concordance that can be sorted, filtered, sampled, read in context and saved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.message import Message

from workbench.core.result import Result
from workbench.core.wording import counted
from workbench.engine.subcorpora import subcorpus_title
from workbench.output.tables import TABLE_WRITERS, save_table
from workbench.query.concordance import Concordance
from workbench.query.hits import Hits
from workbench.query.simple_search import STANDS_FOR
from workbench.store.forest import has_trees
from workbench.store.statements import typed_name

from ..dialogs.conditions import literal
from ..dialogs.picker import MultiPicker, Picker
from ..dialogs.prompt import Prompt
from ..dialogs.saving import ask_and_save
from ..dialogs.subcorpus import SubcorpusPicker
from ..messages import ShowResult
from ..state import AppState
from ..views.advice import Advice
from ..views.status import Plain
from .lines_view import LinesView
from .passage import passage, sentence_tree
from .sorting import MOST_KEYS, after_click, sort_choices
from .whole_text import TextLayout, WholeText

_OTHER = "other…"
# The options that change how a query's hits are shown, with their labels in the summary line.
_VIEW = {"where": "subcorpus", "keep": "filter", "sample": "sample", "sort": "sorted by"}
_NARROWED = "A subcorpus or a filter is set. In the concordance, x removes it."


class ConcordancePanel(Vertical):
    """Shows the result of `search` for `values`. `run` gets that result, and is called in a job."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort", "Sort"),
        Binding("left", "sort_by('L1, L2, L3')", "Sort by the words to the left", show=False),
        Binding("right", "sort_by('R1, R2, R3')", "Sort by the words to the right", show=False),
        Binding("f", "filter", "Filter"),
        Binding("m", "sample", "Sample", show=False),
        Binding("w", "where", "Pick a subcorpus", show=False),
        Binding("v", "counts", "Count the slot's fillers and the whole matches", show=False),
        Binding("d", "whole_text", "The whole text", show=False),
        Binding("T", "save_tree", "Save the tree as a figure", show=False),
        Binding("x", "reset", "Undo sorting, filters and sampling", show=False),
        Binding("e", "export", "Export"),
    ]

    @dataclass
    class Searched(Message):
        result: Result
        adjusted: bool  # it is the same query, with another order, filter or sample

    def __init__(self, state: AppState, run: Callable[[dict[str, Any]], Result]) -> None:
        super().__init__()
        self.state, self._run_search = state, run
        self.values: dict[str, Any] = {}
        self.result: Result | None = None
        self.view = LinesView()
        self._summary, self._notes = Plain(classes="summary"), Advice(classes="notes")
        self._why_none = Advice(classes="why-none")
        self._passage, self._tree = Plain(), Plain(classes="tree")
        self._pane = VerticalScroll(self._passage, self._tree, classes="passage")
        self._pane.display = False
        self.trend = ""

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self._why_none
        yield Container(self.view, self._pane, classes="beside")
        yield self._notes

    def search(
        self,
        values: dict[str, Any],
        failed: Callable[[Exception], object] | None = None,
        *,
        adjusted: bool = False,
    ) -> None:
        values = {name: value for name, value in values.items() if value not in (None, "")}

        def work() -> Result:
            result = self._run_search(values)
            result.rows().page(0, 1)  # so that drawing finds all it needs in memory
            return result

        def done(result: Result) -> None:
            self.values = values
            self.show(result, result.rows())
            self.post_message(self.Searched(result, adjusted))

        self.state.jobs.start("Searching", work, done, failed, key=self)

    def show(self, result: Result | None, rows: object) -> None:
        self.result = result
        self.view.show(rows if isinstance(rows, Concordance) else None)
        notes = [] if result is None else result.notes
        text = "\n".join(note for note in notes if not note.startswith(STANDS_FOR))
        is_empty = self.view.concordance is not None and not self.view.length
        if is_empty and self.values.keys() & {"where", "keep"}:
            text = f"{text}\n{_NARROWED}".strip()
        self._why_none.say(text if is_empty else "", "search")
        self._notes.say("" if is_empty else text, "search")
        if not self.view.length:
            self.state.jobs.cancel_with_key(self._pane)
            self._pane.display = False
            self._show_passage(("", ""))
        self.summarize()

    def summarize(self) -> None:
        if self.view.concordance is None:
            self._summary.say("")
            return
        place = counted(self.view.length, "hit")
        if self.view.row:
            place = f"{self.view.row + 1:,} of {place}"
        settings = [
            f"{label}: {subcorpus_title(str(self.values[name]))}"
            for name, label in _VIEW.items()
            if name in self.values
        ]
        self._summary.say(" · ".join(filter(None, [place, *settings, self.trend])))

    def on_paged_view_moved(self) -> None:
        self.summarize()
        if self._pane.display and self.view.concordance:
            hit = self.current_hit()
            # A small terminal has room for only one of the two, and a tree query is about the tree.
            first, second = self._passage, self._tree
            if hit.nodes is not None:
                first, second = second, first
            self._pane.move_child(first, before=second)
            self._pane.set_class(first is self._tree, "-tree-first")
            self.state.jobs.start(
                "", lambda: (passage(hit), sentence_tree(hit)), self._show_passage, key=self._pane
            )

    def _show_passage(self, texts: tuple[Any, Any]) -> None:
        passage_text, tree_text = texts
        self._passage.say(passage_text)
        self._tree.say(tree_text)
        self._pane.scroll_home(animate=False)

    def on_lines_view_opened(self) -> None:
        self._pane.display = not self._pane.display and bool(self.view.length)
        self.on_paged_view_moved()

    def close_passage(self) -> bool:
        """Returns whether it was open."""
        was_open, self._pane.display = self._pane.display, False
        if was_open:
            self.view.focus()
        return was_open

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "save_tree":
            return bool(self.view.length) and has_trees(self.current_hit().corpus)
        if action == "whole_text":
            return bool(self.view.length)
        return self.view.concordance is not None

    def adjust(self, **changes: Any) -> None:
        self.search(self.values | changes, adjusted=True)

    def _ask(self, name: str, question: str, hint: str, text: str | None = None) -> None:
        """Ask for an option's value. After an error, ask again with the message and the answer."""

        def answered(answer: str | None) -> None:
            if answer is not None:
                changes = {name: answer}
                if name == "sample":
                    count, _, per = answer.partition(" ")
                    changes = {"sample": count, "per_period": "yes" if per else ""}
                self.search(
                    self.values | changes,
                    lambda error: self._ask(name, question, str(error), answer),
                    adjusted=True,
                )

        self.app.push_screen(
            Prompt(question, str(self.values.get(name, "")) if text is None else text, hint),
            answered,
        )

    def action_sort(self) -> None:
        assert self.view.concordance is not None
        now = self.values.get("sort", "")

        def chosen(keys: list[str] | None) -> None:
            if keys and _OTHER in keys:
                self._ask("sort", "Sort by", "Such as: L5, R1.pos, verb.lemma, year desc")
            elif keys:
                self.adjust(sort=f"{now} desc" if keys == [now] else ", ".join(keys))

        choices = [*sort_choices(self.view.concordance.hits), (_OTHER, "type the keys")]
        heading = "Sort by one thing, or tick up to three in order. The same again reverses."
        self.app.push_screen(MultiPicker(heading, choices, most=MOST_KEYS), chosen)

    def action_sort_by(self, keys: str) -> None:
        self.adjust(sort=keys)

    def on_lines_view_header_clicked(self, event: LinesView.HeaderClicked) -> None:
        self.adjust(sort=after_click(self.values.get("sort", ""), event.key))

    def action_filter(self) -> None:
        assert self.view.concordance is not None
        line = self.view.concordance.page(self.view.row, 1)
        hits = self.view.concordance.hits
        own = [
            name
            for name in (*hits.slots, "text", *hits.columns, "year", *hits.corpus.fields)
            if name in line and line.height
        ]
        choices = []
        for name in own:
            column, value = typed_name(name), line[name][0]
            test = "IS NULL" if value is None else f"= {literal(value)}"
            choices.append((f"{column} {test}", "like this line"))
            if name in (*hits.slots, *hits.columns):
                choices.append((f"{column} IS DISTINCT FROM {literal(value)}", "unlike this line"))

        def chosen(condition: str | None) -> None:
            if condition == _OTHER:
                self._ask(
                    "keep",
                    "Keep the hits for which",
                    "SQL, such as: after LIKE 'by %' AND year > 1900. Leave it empty to keep all.",
                )
            elif condition:
                earlier = self.values.get("keep")
                self.adjust(keep=f"({earlier}) AND {condition}" if earlier else condition)

        self.app.push_screen(
            Picker("Keep only the hits where", [(_OTHER, "type a condition"), *choices]), chosen
        )

    def action_where(self) -> None:
        assert self.view.concordance is not None
        corpus = self.view.concordance.hits.corpus.name
        self.app.push_screen(
            SubcorpusPicker(self.state, corpus, self.values.get("where")),
            lambda where: None if where is None else self.adjust(where=where),
        )

    def action_sample(self) -> None:
        self._ask(
            "sample",
            "A random sample of how many hits?",
            "A number such as 100, or '20 each' for 20 from each decade. Leave it empty for all.",
        )

    def action_reset(self) -> None:
        self.adjust(**dict.fromkeys([*_VIEW, "per_period"]))

    def action_counts(self) -> None:
        assert self.view.concordance is not None
        has_slot = bool(self.view.concordance.hits.slots)

        def count() -> ShowResult:
            result = self._run_search(self.values | {"matches": True})
            order = ["fillers", "matches"] if has_slot else ["matches", "fillers"]
            shown = Result({name: result[name] for name in order}, line_sources=result.line_sources)
            return ShowResult("Counts of the whole matches, and of the words in the slot", shown)

        self.state.jobs.start("Counting", count, self.post_message)

    def current_hit(self) -> Hits:
        assert self.view.concordance is not None
        return self.view.concordance.hits.take(slice(self.view.row, self.view.row + 1))

    def action_whole_text(self) -> None:
        assert self.view.concordance is not None
        hits, hit = self.view.concordance.hits, self.current_hit()
        self.state.jobs.start(
            "Opening the text",
            lambda: TextLayout(hits, hit, self.app.size.width),
            lambda layout: self.app.push_screen(WholeText(layout)),
        )

    def action_save_tree(self) -> None:
        from workbench.output.figures import FIGURE_ENDINGS, save_figure
        from workbench.query.trees.figure import tree_figure

        hit = self.current_hit()
        ask_and_save(
            self,
            self.state.jobs,
            "tree.pdf",
            FIGURE_ENDINGS,
            lambda path: save_figure(tree_figure(hit), path),
        )

    def action_export(self) -> None:
        if (rows := self.view.concordance) is not None:
            ask_and_save(
                self,
                self.state.jobs,
                "hits.xlsx",
                TABLE_WRITERS,
                lambda path: save_table(rows, path),
            )
