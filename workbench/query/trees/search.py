"""The text of a tree query -> hits."""

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.query.hits import Hits
from workbench.query.trees.conditions import And, Function, Not, Rule, TreeQuery, calls_in, parts_in
from workbench.query.trees.matcher import Matcher, by_block
from workbench.query.trees.matches import Matches, stacked
from workbench.query.trees.nodes import Block, View
from workbench.query.trees.slots import slot_names
from workbench.store.corpus import StoredCorpus
from workbench.store.forest import Forest, forest_of

NO_CODE = "_"  # CorpusSearch's code for a node that meets no rule of a column


def find_in_trees(corpus: StoredCorpus, query: TreeQuery) -> Hits:
    """One hit for each boundary node that matches. A coding query alone gives all of them."""
    forest = forest_of(corpus)

    def search(block: Block) -> tuple[Matches, list[Ints]]:
        matcher = Matcher(block)
        if query.condition:
            found = matcher.hits(query.condition)
        else:
            nodes = block.boundaries()  # CorpusSearch codes phrases only
            found = Matches(nodes.compress(forest.stop.take(nodes) > nodes + 2), {})
        return found, [matcher.rule_numbers(found.boundary, r) for r in query.columns.values()]

    tables, rule_numbers = zip(*by_block(View(forest, query), search), strict=True)
    found = stacked(tables)
    columns = _earlier_codes(forest, found.boundary) if query.columns else {}
    for place, (name, rules) in enumerate(query.columns.items()):
        numbers = np.concatenate([of_block[place] for of_block in rule_numbers])
        columns[name] = _codes(rules, numbers, columns.get(name))
    nothing = np.full(len(found), -1, np.int32)
    names = slot_names(query.condition) if query.condition else {}
    slot_nodes = {name: found.nodes.get(argument, nothing) for argument, name in names.items()}
    return hits_at(corpus, found.boundary, slot_nodes).with_columns(**_in_order(corpus, columns))


def hits_at(corpus: StoredCorpus, nodes: Ints, slot_nodes: dict[str, Ints]) -> Hits:
    """A slot holds the first word of its node, and is empty if the node has no words."""
    forest = forest_of(corpus)
    start = forest.start.take(nodes)
    slots = {
        name: np.where((at >= 0) & (forest.size.take(at) > 0), forest.start.take(at), -1)
        for name, at in slot_nodes.items()
    }
    end = start + (forest.size.take(nodes) - 1).clip(0)
    return Hits(corpus, start, end, slots, nodes=nodes, slot_nodes=slot_nodes)


def _codes(rules: tuple[Rule, ...], numbers: Ints, earlier: pl.Series | None) -> pl.Series:
    codes = pl.Series([*(rule.value for rule in rules), None], dtype=pl.String).gather(numbers)
    return codes.fill_null(NO_CODE if earlier is None else earlier)


def _earlier_codes(forest: Forest, nodes: Ints) -> dict[str, pl.Series]:
    """The columns of nodes that CorpusSearch has coded, as in (IP (CODING-IP a:b) ...)."""
    first_children = np.minimum(nodes + 1, len(forest) - 1)
    is_coding = forest.vocabulary.str.starts_with("CODING").to_numpy()
    is_coded = is_coding.take(forest.label.take(first_children)) & forest.is_tag(first_children)
    if not is_coded.any():
        return {}
    values = forest.labels(first_children + is_coded).set(pl.Series(~is_coded), None).str.split(":")
    return {
        f"column_{place + 1}": values.list.get(place, null_on_oob=True).fill_null(NO_CODE)
        for place in range(int(values.list.len().fill_null(0).to_numpy().max()))
    }


def _in_order(corpus: StoredCorpus, columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The numbered columns by their numbers, and then those with names."""
    from workbench.query.coding import check_column

    def place(name: str) -> float:
        number = name.removeprefix("column_")
        return int(number) if number.isdecimal() and len(number) < 10 else np.inf

    for name in columns:
        try:
            check_column(corpus, name)
        except WorkbenchError as error:
            raise WorkbenchError(f"In the coding query: {error}") from None
    return {name: columns[name].alias(name) for name in sorted(columns, key=place)}


def documents_searched(corpus: StoredCorpus, query: TreeQuery) -> Mask:
    """The documents that have trees, and whose IDs the query allows. Rates are per their size."""
    forest = forest_of(corpus)

    def having(nodes: Ints) -> Mask:
        whole = corpus.whole
        mask = np.zeros(whole.documents.height, np.bool_)
        mask[whole.document_of(forest.start.take(nodes))] = True
        return mask.take(whole.document_of(corpus.document_edges[:-1]))

    searched = having(forest.tops)
    required = query.condition.parts if isinstance(query.condition, And) else [query.condition]
    for part in filter(None, required):
        on_ids = all(call.function == Function.IN_ID for call in calls_in(part))
        if on_ids and not any(isinstance(each, Not) for each in parts_in(part)):
            everything = Block(View(forest, query), 0, len(forest))
            searched &= having(Matcher(everything).hits(part).boundary)
    return searched
