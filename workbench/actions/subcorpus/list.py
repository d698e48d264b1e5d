"""List the saved subcorpora, with their sizes."""

from collections.abc import Iterable

import polars as pl

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.result import Result
from workbench.core.step import Parameters, option
from workbench.engine.context import Context
from workbench.engine.subcorpus_sizes import subcorpus_size
from workbench.store.designs import saved_subcorpora

_TEXTS = dict.fromkeys(["corpus", "subcorpus", "where"], pl.String)
_NUMBERS = dict.fromkeys(["documents", "tokens", "first", "last"], pl.Int64)


class SubcorpusList(Parameters):
    """A subcorpus is a condition, so it takes in the texts that are added to its corpus later."""

    positional = ("corpus",)

    corpus: str | None = option(None, "The corpus. Default: all.")


def run(context: Context, options: SubcorpusList) -> Result:
    folder = context.folder
    corpora = [context.corpus(options.corpus).name] if options.corpus else folder.names("corpus")
    saved = [
        (corpus, name, condition)
        for corpus in corpora
        for name, condition in saved_subcorpora(folder, corpus).items()
    ]
    if not saved:
        context.note("There are no subcorpora yet. Make one with `workbench subcorpus save`.")
    return Result({"subcorpora": described(context, saved)})


def described(
    context: Context, subcorpora: Iterable[tuple[str, str, str]], *, strict: bool = False
) -> pl.DataFrame:
    """A row for each corpus, name and condition. A faulty one is a note, unless `strict`."""
    rows = []
    for corpus, name, condition in subcorpora:
        row: dict[str, object] = {"corpus": corpus, "subcorpus": name, "where": condition}
        try:
            row |= vars(subcorpus_size(context, context.corpus(corpus), condition))
        except WorkbenchError as error:
            if strict or isinstance(error, Cancelled):
                raise
            context.note(f"{name}: {error}")
        rows.append(row)
    table = pl.DataFrame(rows, _TEXTS | _NUMBERS)
    return table.select(pl.exclude("where"), "where")
