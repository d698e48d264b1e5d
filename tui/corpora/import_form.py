"""The form of `import`, with a preview of what the files hold."""

from pathlib import PurePath

from textual.app import ComposeResult
from textual.timer import Timer

from workbench.core.result import Result
from workbench.formats.names import plain_name

from ..dialogs.form import Form
from ..state import AppState
from ..views.advice import worded
from ..views.status import Plain

_DOCUMENTS = 3
_TOKENS = 12


class ImportForm(Form):
    state: AppState

    def body(self) -> ComposeResult:
        self._preview = Plain("The first words and dates will be shown here.", classes="preview")
        self._waiting: Timer | None = None
        self._suggested_name: str | None = None
        yield from super().body()
        yield self._preview

    def _suggest_name(self) -> None:
        """The corpus is named after its first file, until the user gives it a name."""
        name, paths = self.fields["name"], self.fields["paths"].value
        if paths and name.value == self._suggested_name and not name.control.has_focus:
            self._suggested_name = plain_name(PurePath(paths[0]).name.partition(".")[0]) or None
            name.put([self._suggested_name or ""])

    def on_input_changed(self, event: object = None) -> None:
        self._suggest_name()
        if self._waiting:
            self._waiting.stop()
        self._waiting = self.set_timer(0.3, self._start_preview)

    def _start_preview(self) -> None:
        values = self.values | {"name": "preview", "preview": True}
        if "paths" in values:
            self.state.jobs.start(
                "",
                lambda: self.state.compute("import", values)[0],
                self._show_preview,
                self._show_problem,
                key=self,
            )

    def _show_problem(self, error: Exception) -> None:
        self._preview.say(worded(str(error), "import"))
        self._preview.add_class("-problem")

    def _show_preview(self, result: Result) -> None:
        self._preview.remove_class("-problem")
        documents = result["documents"]
        named = [
            f"{row['document']} ({row['year'] or 'no date'})"
            for row in documents.head(_DOCUMENTS).iter_rows(named=True)
        ]
        tokens = result["tokens"].head(_TOKENS)
        columns = [
            name for name in ("word", "lemma", "pos") if name in tokens and tokens[name].count()
        ]
        words = " ".join("/".join(map(str, row)) for row in tokens.select(columns).rows())
        formats = ", ".join(documents["format"].unique(maintain_order=True).drop_nulls())
        if documents.height > _DOCUMENTS:
            named.append("…")
        self._preview.say(f"Read as {formats}: {', '.join(named)}\n{words}")
