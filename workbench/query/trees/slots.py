"""The names under which a tree query's nodes are slots."""

import re

from workbench.query.tree import MATCH, MATCH_END
from workbench.query.trees.conditions import Argument, Condition
from workbench.query.trees.labels import split_labels
from workbench.query.trees.plan import node_arguments


def slot_names(condition: Condition) -> dict[Argument, str]:
    """`NP-SBJ*` is np_sbj, `VB|VBN` is vb, `[2]PP` is pp_2, and a definition keeps its name."""
    names: dict[Argument, str] = {}
    taken = {MATCH, MATCH_END}
    for argument in dict.fromkeys(node_arguments(condition)):
        if argument.negated:
            continue
        first = "".join(split_labels(argument.written)[:1])
        stem = "_".join(re.findall(r"[^\W_]+", first.lower())) or "node"
        if stem[0].isdecimal():
            stem = f"node_{stem}"
        if argument.number is not None:
            stem = f"{stem}_{argument.number}"
        name, count = stem, 1
        while name in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name)
        names[argument] = name
    return names
