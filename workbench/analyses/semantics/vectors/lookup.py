"""What the commands that look one word up have in common."""

from typing import ClassVar

import polars as pl

from workbench.core.figure import Figure
from workbench.core.step import REQUIRED, Step, option
from workbench.engine.context import Context
from workbench.engine.papers import PERIODIZATION, TOKEN_SPACES
from workbench.engine.ranking_figure import ranking_figure
from workbench.store.vectors import VectorModel


class WordOptions(Step):
    positional: ClassVar[tuple[str, ...]] = ("model", "word")
    papers: ClassVar[tuple[str, ...]] = (PERIODIZATION, TOKEN_SPACES)

    model: str = option(REQUIRED, "The model.", pick="model")
    word: str = option(
        REQUIRED, "A word with its class (take/VERB), or without it for its commonest class."
    )
    top: int = option(20, "Number of words to list.", metavar="N", ge=1)
    min_count: int = option(0, "Minimum frequency of the words listed.", metavar="N", ge=0)


def looked_up(context: Context, options: WordOptions) -> tuple[VectorModel, int, str]:
    """The model, and the word's row and full name in it."""
    model = context.model(options.model, VectorModel)
    row = model.row(options.word)
    word: str = model.words["word"][row]
    if word != options.word:
        context.note(f"'{options.word}' is taken as {word}.")
    return model, row, word


def ranking(table: pl.DataFrame, name: str, measure: str, title: str) -> list[Figure]:
    """A dot plot of a table whose first column has the words."""
    figures = ranking_figure(table.select(measure, word=pl.nth(0)), name, measure)
    return [figure.model_copy(update={"title": title}) for figure in figures]
