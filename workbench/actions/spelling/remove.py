"""Delete a learned speller."""

import polars as pl

from workbench.annotation.spelling.storage import remove_speller
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option
from workbench.engine.context import Context


class Remove(Parameters):
    """Corpora keep the norms that it gave them. To extend one of them, learn the speller again."""

    positional = ("speller",)

    speller: str = option(REQUIRED, "The speller.")


def run(context: Context, options: Remove) -> Result:
    remove_speller(context.folder.path, options.speller)
    return Result({"removed": pl.DataFrame({"speller": [options.speller.lower()]})})
