"""Tree queries in the Search tab."""

import pytest

from tests.query.trees.treebanks import TEXTS, add_trees
from tests.tui.driving import driven, using
from workbench.query.search import find
from workbench.tui.messages import OpenForm
from workbench.tui.search.completion import Completer
from workbench.tui.search.passage import passage, sentence_tree

QUERY = "node: NP* query: (NP* iDoms PP) AND (PP iDoms P)"


@pytest.fixture
def trees(workspace, tmp_path):
    return add_trees(workspace, tmp_path, TEXTS)


def test_the_tree_marks_the_matched_nodes_and_folds_the_rest(trees):
    hit = trees.search(QUERY).rows().hits
    drawn = sentence_tree(hit)
    assert drawn.plain.splitlines() == [
        "NP-OB1 ← np",
        "├NP NP NS dogs",
        "└PP ← pp",
        " ├P of ← p",
        " └NP N war",
        "",
        "In the sentence:",
        "IP-MAT",
        "├CP-FRL who came",
        "├, ,",
        "├VBD saw",
        "├NEG not",
        "├NP-OB1 ← np dogs of war",
        "└. .",
    ]
    marked = [drawn.plain[span.start : span.end] for span in drawn.spans if "reverse" in span.style]
    assert marked == ["PP", "P"]
    assert "*T*-1" in sentence_tree(find(hit.corpus, '"came"')).plain
    heading, text, *_, metadata = passage(hit).plain.splitlines()
    assert (heading, metadata) == ("1500.saga · 1500", "size: 14")
    assert "dogs of war" in text


def test_completion(workspace, trees):
    offers = Completer(workspace.folder.corpus("trees")).offers
    assert offers("node: IP") == (2, ["IP-MAT", "IP-SUB"])
    assert offers("node: IP* q") == (1, ["query: "])
    assert offers("node: IP* query: (IP* iDomsF") == (6, ["iDomsFirst "])
    assert offers("node: IP* query: (IP* iDoms PP|NP-") == (3, ["NP-SBJ", "NP-OB1"])
    assert offers(r"node: IP* query: (NP* iDoms \*c") == (3, [r"\*con\*"])
    assert offers("node: IP* query: (NEG exists) A") == (1, ["AND ("])
    assert offers('[pos="NE') == (2, ['NEG"'])


@driven
async def test_searching_and_reading_a_tree(workspace, trees):
    async with using(workspace, (120, 50)) as user:
        await user.search("// objects\n" + QUERY)
        await user.press("enter")
        assert "└PP ← pp" in user.screen


@driven
async def test_a_small_terminal_shows_the_tree_first(workspace, trees):
    async with using(workspace, (80, 24)) as user:
        await user.search(QUERY)
        await user.press("enter")
        assert "└PP ← pp" in user.screen


@driven
async def test_a_form_offers_the_columns_of_a_coding_query(workspace, trees):
    query = "node: IP* coding_query: 1: { no: (NEG exists) yes: (VBD exists) -: ELSE }"
    async with using(workspace) as user:
        user.app.post_message(OpenForm("growth", {"corpus": "trees", "query": query}))
        await user.settle()
        fields = user.app.screen.fields
        assert list(fields["variants_from"].known) == ["column_1=no,yes", "column_1=yes,no"]
        assert "column_1" in fields["group"].known
