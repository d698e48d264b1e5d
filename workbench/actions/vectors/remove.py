"""Delete a model."""

import polars as pl

from workbench.analyses.shared.context import Context
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Parameters, option


class Remove(Parameters):
    """A session that builds the model builds it again when it is next run."""

    positional = ("model",)

    model: str = option(REQUIRED, "The model.")


def run(context: Context, options: Remove) -> Result:
    name = context.folder.file("model", options.model).stem
    context.folder.remove("model", name)
    return Result({"removed": pl.DataFrame({"model": [name]})})
