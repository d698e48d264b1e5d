"""How the user wants a figure to look. This is kept in a step, but is no part of its result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator

from workbench.core.errors import WorkbenchError
from workbench.core.step import Option, Parameters, option
from workbench.core.wording import unknown

if TYPE_CHECKING:
    from workbench.core.figure import Figure

FIRST_FIGURE = "first"  # stands for the name of a step's first figure, which only a run shows
MAX_TEXT = 500  # characters in a title or label
_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}
_SMALLEST, _LARGEST = 1, 30  # inches
_NUMBER = r"(\d+(?:[.,]\d+)?)\s*(in|cm|mm)?"
_SIZE = re.compile(rf"{_NUMBER}\s*(?:[x×*,;]|\s)\s*{_NUMBER}")


def inches(size: str) -> tuple[float, float]:
    """The width and height of `16x10cm`, `160x100mm`, `6x4in` or `6x4`."""
    found = _SIZE.fullmatch(size.strip().lower())
    if not found:
        raise ValueError("Give the width and the height, such as 16x10cm, or 6x4 for inches")
    width, width_unit, height, height_unit = found.groups()
    width = float(width.replace(",", ".")) / _PER_INCH[width_unit or height_unit or "in"]
    height = float(height.replace(",", ".")) / _PER_INCH[height_unit or width_unit or "in"]
    if not _SMALLEST <= min(width, height) <= max(width, height) <= _LARGEST:
        raise ValueError(
            f"Each side must be from {_SMALLEST} to {_LARGEST} inches. For other units, write "
            "16x10cm or 160x100mm"
        )
    return width, height


def _size(value: Any) -> str:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    inches(text)
    return text


def _short(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise ValueError(f"It can have up to {MAX_TEXT} characters")
    return value


_Text = Annotated[str, BeforeValidator(_short)]


class FigureStyle(Parameters):
    """These settings are kept in the step. They change none of its numbers."""

    main_options = ("title", "x_label", "y_label", "figure_size", "greyscale")

    title: _Text | None = option(
        None, "The figure's title, which is also the step's heading in a report.", metavar="TEXT"
    )
    x_label: _Text | None = option(
        None, "The label of the horizontal axis.", metavar="TEXT", label="Label across (x)"
    )
    y_label: _Text | None = option(
        None, "The label of the vertical axis.", metavar="TEXT", label="Label up (y)"
    )
    figure_size: Annotated[str, BeforeValidator(_size)] | None = option(
        None, "Width and height, such as 16x10cm. Without a unit they are inches.", metavar="WxH"
    )
    greyscale: bool = option(False, "Draw in black and grey, with dashes, markers and hatches.")

    def changed(self, settings: Mapping[str, Any]) -> Self:
        """The style with these settings. One of None goes back to the default."""
        return self.parse(self.model_dump() | dict(settings))


def style_options(declared: type[Parameters]) -> list[Option]:
    """The options that a command takes for its figures, besides those that it declares itself."""
    which = Option("figure", "The figure to draw or change. Default: the first.", "NAME")
    offered = [which, *FigureStyle.options()]
    return [each for each in offered if each.name not in declared.model_fields]


def restyled(
    styles: Mapping[str, FigureStyle], figure: str, settings: Mapping[str, Any]
) -> dict[str, FigureStyle]:
    """The styles of a step's figures, after a change to one of them."""
    changed = {**styles, figure: styles.get(figure, FigureStyle()).changed(settings)}
    return {name: style for name, style in changed.items() if style != FigureStyle()}


def set_styles(figures: Sequence["Figure"], styles: Mapping[str, FigureStyle]) -> None:
    """Give the figures of a result the styles that its step has kept."""
    for number, figure in enumerate(figures):
        figure.style = (None if number else styles.get(FIRST_FIGURE)) or styles.get(figure.name)


@dataclass(frozen=True)
class Restyling:
    """A request to change the style of one figure, by default the first."""

    figure: str | None
    settings: Mapping[str, Any]

    @classmethod
    def taken_from(cls, options: dict[str, Any], declared: type[Parameters]) -> Self:
        """Remove the options of `style_options` from a command's options, and check them."""
        given = {each.name: options.pop(each.name, None) for each in style_options(declared)}
        figure = given.pop("figure", None)
        settings = {name: value for name, value in given.items() if value is not None}
        if settings:
            FigureStyle.parse(settings)
        return cls(figure, settings)

    def key_in(self, figures: Sequence["Figure"]) -> str:
        """The name under which a step keeps this figure's style."""
        names = [figure.name for figure in figures]
        if self.figure is None or self.figure in names[:1]:
            return FIRST_FIGURE
        if self.figure not in names:
            raise WorkbenchError(unknown("figure", self.figure, names))
        return self.figure

    def apply(self, figures: Sequence["Figure"]) -> None:
        """Change the figure, if there is one."""
        self.key_in(figures)
        chosen = [figure for figure in figures if self.figure in (None, figure.name)]
        if chosen and self.settings:
            chosen[0].style = chosen[0].with_settings(self.settings).style
