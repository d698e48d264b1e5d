"""List the corpora in the workspace."""

import duckdb
import polars as pl

from workbench.actions.corpus.overview import summary
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.engine.context import Context

_COLUMNS = {
    "corpus": pl.String,
    **dict.fromkeys(("tokens", "documents", "sentences"), pl.Int64),
    **dict.fromkeys(("first_year", "last_year"), pl.Int32),
    "undated": pl.Int64,
    **dict.fromkeys(("attributes", "fields"), pl.String),
    **dict.fromkeys(("file_mb", "cache_mb"), pl.Float64),
    "problem": pl.String,
}


class ListCorpora(Parameters):
    """`file_mb` and `cache_mb` are the megabytes that a corpus and its index in cache/ take on
    disk. A file that is damaged, or that comes from a newer release, is listed with its problem.
    """


def run(context: Context, options: ListCorpora) -> Result:
    rows = []
    for name in context.folder.names("corpus"):
        try:
            corpus = context.folder.corpus(name)
            sizes = {"file_mb": corpus.path.stat().st_size, "cache_mb": corpus.cache.size()}
            megabytes = {column: round(size / 1e6, 1) for column, size in sizes.items()}
            rows.append(summary(corpus).row(0, named=True) | megabytes)
        except (WorkbenchError, duckdb.Error, OSError, KeyError, ValueError) as error:
            problem = f"The file of '{name}' is damaged or is not a corpus."
            if isinstance(error, WorkbenchError):
                problem = str(error)
            rows.append({"corpus": name, "problem": problem})
            context.note(problem)
    if not rows:
        context.note(
            "There are no corpora yet. Add one with `workbench import` or `workbench demo`."
        )
    return Result({"corpora": pl.DataFrame(rows, _COLUMNS)})
