"""Picking a subcorpus from the values of a corpus's fields, and saving it under a name."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl

from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.subcorpora import bare_condition, expanded
from workbench.engine.subcorpus_sizes import field_names, field_values, subcorpus_size
from workbench.store.designs import saved_subcorpora

from ..state import AppState
from ..views.advice import worded
from .conditions import Conditions, Range, Value
from .picker import Choice, ListDialog, MultiPicker
from .prompt import Notice, Prompt

_DONE, _SAVE, _TYPE, _CLEAR = "✓ Use these texts", "Save as…", "Type a condition…", "All texts"
_SAVED = "saved: "
_MISSING = "(no value)"
_MOST_LISTED_NUMBERS = 12  # a field with more is picked by a range


def _name_of(value: Value) -> str:
    return _MISSING if value is None else str(value)


class SubcorpusPicker(ListDialog[str]):
    """The dialog returns a condition or a saved subcorpus's name, or "" for all texts."""

    KEYS = "↑↓ move · enter chooses a line · esc cancels"

    def __init__(self, state: AppState, corpus: str, where: str | None) -> None:
        self._state, self._corpus = state, state.folder.corpus(corpus)
        self._fields = ["year", *field_names(self._corpus), "document"]
        self._saved = saved_subcorpora(state.folder, self._corpus.name)
        where = where or ""
        with suppress(WorkbenchError):  # an unknown name is shown as it is
            where = bare_condition(expanded(state.folder, corpus, where))
        self._conditions = Conditions.parse(where, self._fields)
        self._measured = ""
        super().__init__(f"Which texts of {self._corpus.name}?", self._entries())

    def on_mount(self) -> None:
        self._measure()

    @property
    def first(self) -> str | None:
        return "year"

    def _entries(self) -> list[Choice]:
        def allowed(name: str) -> str:
            values = self._conditions.by_field.get(name)
            if isinstance(values, list) and values:
                return ", ".join(map(_name_of, values))
            return str(values or "any")

        sql = self._conditions.sql
        return [
            *(
                [(_DONE, sql), (_SAVE, "a name that works wherever texts are picked")]
                if sql
                else []
            ),
            *((_SAVED + name, condition) for name, condition in self._saved.items()),
            *((name, allowed(name)) for name in self._fields),
            (_TYPE, self._conditions.typed),
            (_CLEAR, "the whole corpus"),
        ]

    def describe(self) -> None:
        self.about.say(self._measured)

    def _tell(self, text: str) -> None:
        self._measured = worded(text)
        self.describe()

    def _measure(self) -> None:
        where = self._conditions.sql or None

        def measure() -> str:
            size = subcorpus_size(Context(self._state.folder, trusted=False), self._corpus, where)
            years = "" if size.first is None else f", {size.first} to {size.last}"
            return f"{counted(size.documents, 'text')}, {counted(size.tokens, 'token')}{years}"

        self._state.jobs.start(
            "", measure, self._tell, lambda error: self._tell(str(error)), key=self
        )

    def _changed(self) -> None:
        self.offer(self._entries(), _DONE)
        self._measure()

    def chosen(self, name: str) -> None:
        if name in self._fields:
            self._state.jobs.start(
                "", lambda: field_values(self._corpus, name), lambda values: self._ask(name, values)
            )
        elif name == _TYPE:
            hint = "SQL on the fields, such as: title LIKE 'The %' OR year < 1800"
            self._prompt("Only the texts for which", self._conditions.typed, hint, self._set_typed)
        elif name == _SAVE:
            self._prompt("Save this subcorpus as", "", "One word, such as early_news.", self._save)
        elif name == _DONE:
            self.dismiss(self._conditions.sql)
        else:
            self.dismiss("" if name == _CLEAR else name.removeprefix(_SAVED))

    def _prompt(self, question: str, text: str, hint: str, take: Callable[[str], None]) -> None:
        """Ask again for as long as `take` refuses the answer."""

        def answered(answer: str | None) -> None:
            try:
                if answer is not None:
                    take(answer)
            except WorkbenchError as error:
                self._prompt(question, answer or "", str(error), take)

        self.app.push_screen(Prompt(question, text, hint), answered)

    def _set_typed(self, text: str) -> None:
        self._conditions.typed = text
        self._changed()

    def _ask(self, name: str, values: pl.DataFrame) -> None:
        column, allowed = values["value"], self._conditions.by_field.get(name)

        def set_range(text: str) -> None:
            self._conditions.by_field[name] = Range.parse(text) if text else []
            self._changed()

        is_scale = column.dtype.is_numeric() and (
            name == "year" or len(column) > _MOST_LISTED_NUMBERS
        )
        if is_scale and column.count():
            hint = (
                f"Its values go from {column.min()!s} to {column.max()!s}. Write a range such as "
                "1850-1899, or 1850- or -1899. Leave it empty for all."
            )
            self._prompt(name, str(allowed) if isinstance(allowed, Range) else "", hint, set_range)
            return
        by_name: dict[str, Value] = {_name_of(value): value for value in column}

        def set_values(names: list[str] | None) -> None:
            if names is not None:
                self._conditions.by_field[name] = [by_name.get(each, each) for each in names]
                self._changed()

        choices = [
            (_name_of(value), f"{counted(documents, 'text')}, {counted(tokens, 'token')}")
            for value, documents, tokens in values.iter_rows()
        ]
        ticked = map(_name_of, allowed) if isinstance(allowed, list) else ()
        self.app.push_screen(MultiPicker(name, choices, ticked), set_values)

    def _save(self, name: str) -> None:
        values = {"corpus": self._corpus.name, "name": name, "where": self._conditions.sql}

        def save(confirmed: bool | None = True) -> None:
            if confirmed:
                self._state.jobs.start(
                    "Saving the subcorpus",
                    lambda: self._state.compute("subcorpus save", values | {"replace": True}),
                    lambda _: self.dismiss(name) if self.is_current else None,
                    lambda error: self._prompt(
                        "Save this subcorpus as", name, str(error), self._save
                    ),
                )

        if name.lower() in map(str.lower, self._saved):
            keys = "enter replaces it · esc keeps it"
            self.app.push_screen(Notice(f"Replace {name}?", "That name is taken.", keys), save)
        elif name:
            save()
