"""Changing how a result's figure looks, and opening it as it will be printed."""

from collections.abc import Callable

from textual.screen import Screen

from workbench.core.figure import Figure
from workbench.core.figure_style import FigureStyle
from workbench.core.result import Result
from workbench.output.figures import rendered
from workbench.output.viewer import show
from workbench.sessions.editing import edit_step

from ..dialogs.form import Form
from ..state import AppState


def view_figure(state: AppState, figure: Figure) -> None:
    state.jobs.start(
        "Opening the figure",
        lambda: show(figure.name, ".png", rendered(figure, "png")),
        key=view_figure,
    )


def restyle_figure(
    screen: Screen[None],
    state: AppState,
    result: Result,
    figure: Figure,
    step: str | None,
    redraw: Callable[[], object],
) -> None:
    """Ask for the figure's title, labels, size and greyscale, and keep them in its step."""

    def submit(form: Form) -> None:
        settings = dict.fromkeys(FigureStyle.model_fields) | form.values

        def work() -> FigureStyle:
            style = FigureStyle.parse(settings)
            if step:
                name = None if figure is result.figures[0] else figure.name
                edit_step(state.study(), step, values=settings | {"figure": name})
            return style

        def done(style: FigureStyle) -> None:
            figure.style = style
            if screen.app.screen is form:
                form.dismiss()
            redraw()

        state.jobs.start("", work, done, lambda error: form.fault(str(error)))

    first = figure.panels[0]
    own = {"title": figure.title, "x_label": first.x_label, "y_label": first.y_label}
    values = figure.style.model_dump() if figure.style else {}
    heading = f"The figure {figure.name}, for print"
    screen.app.push_screen(Form(heading, FigureStyle, values, {}, state.jobs, submit, own))
