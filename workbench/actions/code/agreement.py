"""Compare two coders' columns: Cohen's kappa, and where they disagree."""

import numpy as np
import polars as pl

from workbench.actions.code.options import CodingOptions
from workbench.core.errors import WorkbenchError
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.query.carriers import positions_and_nodes
from workbench.query.concordance import Concordance
from workbench.query.hits import Hits
from workbench.query.trees.search import hits_at
from workbench.stats.agreement import cohens_kappa
from workbench.stats.association import Z_95

MAX_VALUES = 2_000


class CodeAgreement(CodingOptions):
    """Only the hits that both coders have coded are compared. The table `disagreements` is a
    concordance of the hits on which they differ.
    """

    positional = ("corpus", "coding", "first", "second")

    first: str = option(REQUIRED, "The first coder's column.", metavar="COLUMN")
    second: str = option(
        REQUIRED,
        "The second coder's column. For a column of another coding, write CODING.COLUMN.",
        metavar="COLUMN",
    )


def run(context: Context, options: CodeAgreement) -> Result:
    corpus = context.corpus(options.corpus)
    sides = []
    for name in (options.first, options.second):
        owner, _, column = name.rpartition(".")
        coding = context.coding(corpus, owner or options.coding)
        if column.lower() not in coding.columns:
            raise WorkbenchError(unknown("column", column, coding.columns))
        sides.append(
            coding.on_tokens.filter(pl.col("cpos") >= 0, column=column.lower()).select(
                "cpos", "carrier", "value"
            )
        )
    first, second = sides
    both = first.join(second, on=["cpos", "carrier"]).sort("cpos", "carrier")
    both = both.rename({"value": "first", "value_right": "second"})
    values = pl.concat([both["first"], both["second"]]).unique().sort()
    if not 0 < len(values) <= MAX_VALUES:
        raise WorkbenchError(
            f"Agreement needs hits that are coded in both columns, with at most {MAX_VALUES:,} "
            "different values."
        )
    table = np.zeros((len(values), len(values)))
    rows, columns = (both[side].cast(pl.Enum(values)).to_physical() for side in ("first", "second"))
    np.add.at(table, (rows.to_numpy(), columns.to_numpy()), 1)
    kappa, error = cohens_kappa(table)
    apart = both.filter(pl.col("first") != pl.col("second"))
    summary = {
        "kappa": kappa,
        "low": max(kappa - Z_95 * error, -1),
        "high": min(kappa + Z_95 * error, 1),
        "agreement": 1 - apart.height / both.height,
        "hits": both.height,
        "disagreements": apart.height,
    }
    positions, nodes = positions_and_nodes(apart["carrier"].to_numpy())
    hits = Hits(corpus, positions, positions)
    if len(nodes) and (nodes >= 0).all():
        hits = hits_at(corpus, nodes, {})
    codes = {
        options.first.replace(".", "_"): apart["first"],
        options.second.replace(".", "_"): apart["second"],
    }
    return Result(
        {
            "agreement": pl.DataFrame([summary]).fill_nan(None),
            "disagreements": Concordance(hits.with_columns(**codes)),
            "pairs": both.group_by("first", "second").agg(hits=pl.len()).sort("first", "second"),
        }
    )
