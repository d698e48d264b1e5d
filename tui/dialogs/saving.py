"""Asking where to save a table or a figure, and saving it."""

from collections.abc import Callable, Collection
from pathlib import Path

from textual.widget import Widget

from workbench.core.files import user_path

from ..jobs import Jobs
from .prompt import Notice, Prompt


def ask_and_save(
    widget: Widget,
    jobs: Jobs,
    name: str,
    endings: Collection[str],
    save: Callable[[Path], None],
    fault: str = "",
) -> None:
    app = widget.app

    def write(path: Path) -> None:
        jobs.start(
            f"Saving {path.name}",
            lambda: save(path),
            lambda _: app.notify(f"Saved {path.resolve()}", markup=False),
            lambda error: ask_and_save(widget, jobs, str(path), endings, save, str(error)),
        )

    def answered(text: str | None) -> None:
        path = user_path(text or "")
        if text and path.exists():
            question = Notice(
                f"Replace {path}?", "The file exists.", "enter replaces it · esc keeps it"
            )
            app.push_screen(question, lambda yes: write(path) if yes else None)
        elif text:
            write(path)

    hint = fault or f"The ending picks the format: {' '.join(endings)}"
    app.push_screen(Prompt("Save as", name, hint, path=True), answered)
