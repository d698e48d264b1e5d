"""The tree of one hit as nested objects, for drawing it."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.query.hits import Hits
from workbench.query.trees.brackets import nodes_of
from workbench.store.forest import forest_of

_NOT_DRAWN = ("ID", "METADATA")


@dataclass
class Branch:
    """A phrase, a tag or a word."""

    label: str  # of a word: as the concordance has it, without its lemma
    is_token: bool = False
    is_boundary: bool = False
    is_marked: bool = False  # it is in a slot, or it is a word that a CQL query matched
    slots: list[str] = field(default_factory=list)
    children: list["Branch"] = field(default_factory=list)

    @property
    def is_tag(self) -> bool:
        return len(self.children) == 1 and not self.children[0].children

    def all(self) -> list["Branch"]:
        """It and all that is below it, from left to right."""
        found, waiting = [], [self]
        while waiting:
            found.append(waiting.pop())
            waiting += reversed(found[-1].children)
        return found


def outline(hit: Hits) -> Branch:
    """The whole tree that the first of the hits is in. Its top has the tree's ID as its label."""
    hit = hit.take(slice(1))
    forest, boundary = forest_of(hit.corpus), nodes_of(hit)
    if boundary[0] < 0:
        raise WorkbenchError(f"The hit {hit.ids()[0]} is in no tree.")
    top = int(forest.top_of(boundary)[0])
    nodes = np.arange(top, forest.stop[top])
    is_token = (forest.stop[nodes] == nodes + 1) & (forest.size[nodes] > 0)
    positions = np.where(is_token, forest.start[nodes], -1)
    labels = hit.corpus.source_texts("word", positions).fill_null(forest.labels(nodes))
    branches = list(map(Branch, labels, is_token.tolist()))
    for branch, parent in zip(branches[1:], forest.parent[nodes[1:]].tolist(), strict=True):
        branches[parent - top].children.append(branch)
    if hit.nodes is not None and hit.nodes[0] >= 0:
        branches[boundary[0] - top].is_boundary = True
        in_slots = {name: nodes == at[0] for name, at in hit.slot_nodes.items()}
    else:
        for row in np.flatnonzero((positions >= hit.start[0]) & (positions <= hit.end[0])):
            branches[row].is_marked = True
        in_slots = {name: is_token & (positions == at[0]) for name, at in hit.slots.items()}
    for name, mask in in_slots.items():
        for row in np.flatnonzero(mask):
            branches[row].slots.append(name)
            branches[row].is_marked = True
    whole = branches[0]
    ids = (each.children[0].label for each in whole.children if each.label == "ID" and each.is_tag)
    whole.label = next(ids, "")
    whole.children = [each for each in whole.children if each.label not in _NOT_DRAWN]
    return whole
