"""What carries a code: a token, or a node of a tree.

Nested nodes may start at one word. So a node's code is stored at the place of its first token, with
the node's name in the column `slot`, as in `match/NP~2`. In memory a carrier is one number: the
token's position, and in its upper half the node's number plus 1.
"""

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.query.tree import MATCH
from workbench.store.corpus import StoredCorpus
from workbench.store.forest import forest_of, has_trees

NODE_COLUMN = "tree_node"  # in the tables of a coding
NODE_NAME = pl.col("slot").str.extract("/(.+)").alias(NODE_COLUMN)  # null for a token's code


def node_carriers(positions: Ints, nodes: Ints) -> Ints:
    """Where a node is -1, the token itself."""
    carriers: Ints = (nodes.astype(np.int64) + 1) << 32 | positions
    return carriers


def positions_and_nodes(carriers: Ints) -> tuple[Ints, Ints]:
    wide = carriers.astype(np.int64)
    return wide & 0xFFFFFFFF, (wide >> 32) - 1


def nodes_named(corpus: StoredCorpus, positions: Ints, names: pl.Series) -> Ints:
    """The node with each first token and name. It is -1 for a null name, or if there is none."""
    nodes = np.full(len(positions), -1, np.int32)
    rows = np.flatnonzero(names.is_not_null().to_numpy() & (positions >= 0))
    if len(rows) and has_trees(corpus):
        nodes[rows] = forest_of(corpus).named(positions[rows], names.gather(rows))
    return nodes


def with_carriers(corpus: StoredCorpus, codes: pl.DataFrame, positions: Ints) -> pl.DataFrame:
    """The codes with `cpos` and `carrier`. Both are -1 if the token or the node is gone."""
    names = codes.select(NODE_NAME).to_series()
    nodes = nodes_named(corpus, positions, names)
    is_gone = (positions < 0) | (names.is_not_null().to_numpy() & (nodes < 0))
    return codes.with_columns(
        cpos=pl.Series(np.where(is_gone, -1, positions), dtype=pl.Int64),
        carrier=pl.Series(np.where(is_gone, -1, node_carriers(positions, nodes)), dtype=pl.Int64),
    )


def node_slots(names: pl.Series) -> pl.Series:
    """The `slot` under which the codes of these nodes are stored; null for a null name."""
    return f"{MATCH}/" + names


def slots_of_carriers(corpus: StoredCorpus, carriers: Ints) -> pl.Series:
    """As `node_slots`; null for a token."""
    nodes = positions_and_nodes(carriers)[1]
    slots = pl.repeat(None, len(nodes), dtype=pl.String, eager=True)
    if len(rows := np.flatnonzero(nodes >= 0)):
        slots = slots.scatter(rows, node_slots(forest_of(corpus).names(nodes[rows])))
    return slots


def shared_with_other_kind(own: Ints, coded: Ints) -> Ints:
    """The hits' carriers, so that a tree query and a CQL query can use each other's codes.

    A hit without codes takes those of a token or node that starts at its word, provided that there
    is just one such hit and one such carrier, and that one of them is a token and the other a node.
    """
    if not len(own) or not len(coded) or max(own.max(), coded.max()) >> 32 == 0:
        return own

    def alone_at_token(carriers: Ints) -> pl.DataFrame:
        table = pl.DataFrame({"carrier": np.unique(carriers).astype(np.int64)})
        positions, nodes = positions_and_nodes(table["carrier"].to_numpy())
        table = table.with_columns(cpos=positions, is_node=nodes >= 0)
        return table.filter(pl.col("cpos").is_unique())

    pairs = alone_at_token(own).join(alone_at_token(coded), on="cpos")
    pairs = pairs.filter(pl.col("is_node") != pl.col("is_node_right"))
    shared = pl.Series(own, dtype=pl.Int64).replace(pairs["carrier"], pairs["carrier_right"])
    return shared.to_numpy()
