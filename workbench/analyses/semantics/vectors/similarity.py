"""Give the similarity of each pair of words in a table."""

import numpy as np
import polars as pl

from workbench.analyses.semantics.vectors.lookup import ranking
from workbench.analyses.semantics.vectors.wording import similarity_finding
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import leads_with
from workbench.core.result import Result
from workbench.core.step import REQUIRED, Step, option
from workbench.core.task import progress
from workbench.core.wording import counted, some_of, unknown
from workbench.engine.context import Context
from workbench.engine.papers import PERIODIZATION
from workbench.engine.sources import Source, named_columns, table_of
from workbench.formats.names import plain_name
from workbench.formats.tables.numbers import read_numbers
from workbench.stats.vector_space import cosines
from workbench.store.vectors import VectorModel


class Similarity(Step):
    """The similarity is the cosine, and is empty where a word has no vector. With --ratings, the
    table `agreement` has Spearman's rho between the model and people's ratings.
    """

    positional = ("model",)
    main_options = ("model", "pairs", "ratings", "tag")
    papers = (PERIODIZATION,)

    model: str = option(REQUIRED, "The model.", pick="model")
    pairs: Source = option(
        REQUIRED,
        "A table with the columns word1 and word2.",
        metavar="SOURCE",
        label="Pairs of words",
    )
    tag: str | None = option(
        None, "The class of words that are given without one, such as VERB.", label="Word class"
    )
    ratings: str | None = option(
        None, "The column that has people's ratings.", metavar="COLUMN", label="Column of ratings"
    )
    min_count: int = option(0, "Minimum frequency of the words compared.", metavar="N", ge=0)


@leads_with(similarity_finding)
def run(context: Context, options: Similarity) -> Result:
    model = context.model(options.model, VectorModel)
    given = table_of(context, options.pairs)
    table = named_columns(given, word1=["word_1"], word2=["word_2"]).select("word1", "word2")
    table = table.cast(pl.String)
    words = pl.concat(table.get_columns())
    rows = model.find(words, options.tag)
    common = (model.words["frequency"] >= options.min_count).fill_null(True).to_numpy()
    rows = np.where(common[rows], rows, -1)
    first, second = rows.reshape(2, -1)
    similarity = np.full(table.height, np.nan)
    known = np.flatnonzero((first >= 0) & (second >= 0))
    for part in model.blocks(len(known)):
        progress("Comparing", part.start, len(known))
        pairs = known[part]
        similarity[pairs] = cosines(model.vectors(first[pairs]), model.vectors(second[pairs]))
    if len(known) < table.height:
        absent = words.filter(pl.Series(rows < 0)).fill_null("(empty)").unique(maintain_order=True)
        reason = "Not in the model, or too rare" if options.min_count else "Not in the model"
        context.note(
            f"No similarity for {counted(table.height - len(known), 'pair')}. {reason}: "
            f"{some_of(absent)}."
        )
    entries = model.words["word"].gather(pl.Series(rows).replace(-1, None))
    table = table.with_columns(
        similarity=pl.Series(similarity, nan_to_null=True),
        entry1=entries.head(table.height),
        entry2=entries.tail(table.height),
    )
    if options.ratings is None:
        named = table.select(pl.col("word1") + " – " + pl.col("word2"), "similarity")
        return Result(
            {"pairs": table}, ranking(named, "pairs", "similarity", "The similarity of each pair")
        )
    ratings = {plain_name(name): name for name in given.columns}.get(plain_name(options.ratings))
    if ratings is None:
        raise WorkbenchError(unknown("column", options.ratings, given.columns))
    return _against_ratings(table.with_columns(rating=read_numbers(given[ratings])))


def _against_ratings(table: pl.DataFrame) -> Result:
    rated = table.with_row_index().drop_nulls("similarity")
    rho = np.nan
    if min(rated["rating"].n_unique(), rated["similarity"].n_unique()) > 1:
        ranks = rated.select(pl.col("rating", "similarity").rank()).to_numpy()
        rho = float(np.corrcoef(ranks.T)[0, 1])
    agreement = pl.DataFrame({"rho": [rho], "pairs": [rated.height]}).fill_nan(None)
    points = Layer(
        kind="points",
        x=rated["rating"].to_list(),
        y=rated["similarity"].to_list(),
        table="pairs",
        rows=rated["index"].to_list(),
    )
    panel = Panel(layers=[points], x_label="rating", y_label="similarity (cosine)")
    figure = Figure(
        name="pairs",
        title=f"Similarity against the ratings (Spearman's rho = {rho:.2f})",
        panels=[panel],
    )
    return Result({"pairs": table, "agreement": agreement}, [figure])
