"""List the codings."""

import polars as pl

from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.engine.context import Context
from workbench.query.carriers import NODE_NAME
from workbench.query.coding import IS_SAMPLE, PLACE, codes_in_force


class CodeList(Parameters):
    """A coding is kept when its corpus is removed. It applies again when a corpus is imported
    under the same name.
    """


def run(context: Context, options: CodeList) -> Result:
    contents = context.folder.notes.contents()
    rows = []
    for (corpus, name), anchor in sorted(contents.anchors.items()):
        codes = codes_in_force(contents.codes.filter(~IS_SAMPLE, corpus=corpus, coding=name))
        rows.append(
            {
                "corpus": corpus,
                "coding": name,
                "anchor": anchor,
                "columns": ", ".join(sorted(codes["column"].unique())),
                "hits": codes.drop_nulls("document").select(*PLACE, NODE_NAME).n_unique(),
                "fillers": codes["filler"].drop_nulls().n_unique(),
            }
        )
    texts = dict.fromkeys(["corpus", "coding", "anchor", "columns"], pl.String)
    return Result({"codings": pl.DataFrame(rows, texts | {"hits": pl.Int64, "fillers": pl.Int64})})
