"""Random queries on random trees give what a brute-force matcher gives."""

from random import Random

import pytest

from tests.query.trees import brute_force
from tests.query.trees.treebanks import add_trees
from workbench import Workspace
from workbench.query.trees import matcher, matches
from workbench.query.trees.parser import parse
from workbench.query.trees.search import find_in_trees
from workbench.store.forest import forest_of


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    """The stored corpus, and the same trees for the brute-force matcher."""
    random, folder = Random(1), tmp_path_factory.mktemp("random")
    trees = [brute_force.random_tree(random, f"t{number}") for number in range(24)]
    wordless = "( (CODE <P_1>))\n"
    texts = {"a": wordless + "".join(trees[:12]) + wordless, "b": "".join(trees[12:]) + wordless}
    workspace = Workspace(folder / "workspace")
    add_trees(workspace, folder, texts)
    return workspace.folder.corpus("trees"), brute_force.read_trees("".join(texts.values()))


def expected_nodes(query, trees):
    found, first = [], 0
    for nodes in trees:
        found += [first + number for number in brute_force.Matcher(query, nodes).hits()]
        first += len(nodes)
    return found


def random_search(seed):
    random = Random(seed)
    return f"{brute_force.random_header(random)}query: {brute_force.random_condition(random)}"


def test_the_stored_trees_are_those_of_the_files(forest):
    corpus, trees = forest
    stored, nodes = forest_of(corpus), [node for tree in trees for node in tree]
    assert stored.vocabulary.gather(stored.label).to_list() == [node.label for node in nodes]
    assert stored.parent.tolist() == [nodes.index(n.parent) if n.parent else -1 for n in nodes]


def test_searches(forest):
    corpus, trees = forest
    with_hits = 0
    for text in map(random_search, range(250)):
        query = parse(text)
        expected = expected_nodes(query, trees)
        assert find_in_trees(corpus, query).nodes.tolist() == expected, text
        with_hits += bool(expected)
    assert with_hits > 100


def test_small_blocks_give_the_same_hits_and_slots(forest, monkeypatch):
    corpus, _ = forest

    def answers():
        found = (find_in_trees(corpus, parse(random_search(seed))) for seed in range(60))
        return [[at.tolist() for at in (hits.nodes, *hits.slot_nodes.values())] for hits in found]

    whole = answers()
    monkeypatch.setattr(matcher, "BLOCK_NODES", 300)
    monkeypatch.setattr(matches, "MAX_ROWS", 8_000)
    assert answers() == whole


def test_coding_queries(forest):
    corpus, trees = forest
    for seed in range(30):
        random = Random(seed)
        rules = " ".join(f"{code}: {brute_force.random_condition(random)}" for code in "abc")
        ending = random.choice(["", "z: ELSE"])
        text = f"{brute_force.random_header(random)}coding_query: 1: {{ {rules} {ending} }}"
        query = parse(text)
        expected = [
            code
            for nodes in trees
            for code in brute_force.Matcher(query, nodes).codes(query.columns["column_1"])
        ]
        assert find_in_trees(corpus, query).columns["column_1"].to_list() == expected, text
