"""List the words whose vectors are closest to a word's."""

import numpy as np
import polars as pl

from workbench.analyses.semantics.vectors.lookup import WordOptions, looked_up, ranking
from workbench.analyses.semantics.vectors.wording import neighbours_finding
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result
from workbench.core.step import option
from workbench.core.task import in_parallel
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.stats.vector_space import cosines
from workbench.store.vectors import VectorModel


class Neighbours(WordOptions):
    """The similarity of two words is the cosine of their vectors."""

    tag: str | None = option(None, "Only words of this class, such as VERB.", label="Word class")


@leads_with(neighbours_finding)
def run(context: Context, options: Neighbours) -> Result:
    model, row, word = looked_up(context, options)
    words = model.words.with_columns(
        similarity=_similarities(model, model.vectors(np.array([row]))[0])
    )
    if options.tag:
        tags = pl.concat([words["tag"], words["upos"]]).drop_nulls().unique().sort()
        if options.tag not in tags:
            raise WorkbenchError(unknown("class", options.tag, tags))
        words = words.filter((pl.col("tag") == options.tag) | (pl.col("upos") == options.tag))
    table = (
        words.filter(
            pl.col("word") != word, (pl.col("frequency") >= options.min_count).fill_null(True)
        )
        .sort("similarity", descending=True, maintain_order=True)
        .select("word", "similarity", "frequency")
        .head(options.top)
    )
    figures = ranking(table, "neighbours", "similarity", f"The neighbours of {word}")
    return Result({"neighbours": table}, figures, facts={"word": word})


def _similarities(model: VectorModel, vector: Floats) -> Floats:
    blocks = model.blocks(model.words.height)
    return np.concatenate(
        in_parallel(lambda rows: cosines(model.vectors(rows), vector), blocks, "Comparing")
    )
