"""List the spellers that were learned in this workspace."""

import polars as pl

from workbench.annotation.spelling.storage import speller_names
from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.engine.context import Context


class List(Parameters):
    """Each can be named with --spelling. The speller for English is built in, and is not listed."""


def run(context: Context, options: List) -> Result:
    names = pl.Series("speller", speller_names(context.folder.path), pl.String)
    return Result({"spellers": names.to_frame()})
