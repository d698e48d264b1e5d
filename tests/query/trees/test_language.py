"""The query language. The expected hits are those of CorpusSearch 2.003, unless a test says not."""

import json
import tarfile
from collections import Counter

import pytest

from tests.corpora import add_corpus
from tests.query.trees.treebanks import add_trees
from workbench import Workspace
from workbench.core.errors import Cancelled, QueryError, WorkbenchError
from workbench.core.task import Task
from workbench.query.trees import matches
from workbench.query.trees.parser import parse
from workbench.query.trees.search import find_in_trees
from workbench.query.trees.text import is_tree_query, self_contained
from workbench.store.forest import forest_of

# The three nodes S are number 1, 9 and 16. The top of the tree is 0.
NESTED = """( (S (A a) (B b) (X (C c) (S (D d) (E e) (A f) (S (F g) (G h)))) (H (A i) (A j)))
  (ID t,1))"""
WORDS = r"a ab a.b a1 a9 a- a$ $a a+b a* *T*-1 0 12 A á a/b a#b"


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language")
    workspace = Workspace(folder / "workspace")
    add_trees(workspace, folder, {"a": NESTED}, "nested")
    words = " ".join(f"(W {word})" for word in WORDS.split())
    add_trees(workspace, folder, {"a": f"( (S {words}))"}, "words")
    return workspace


def nodes(shelf, text):
    text = text if "query:" in text else f"node: S query: {text}"
    return find_in_trees(shelf.folder.corpus("nested"), parse(text)).nodes.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(D exists)", [9]),
        ("(A iDoms a) AND (D iDoms d)", []),
        ("(B Precedes D) AND (D iDoms d)", [1]),
        ("(D iDoms d) AND (B Precedes D)", [9]),
        ("(S iDoms B) AND (S iDoms B*)", [1]),
        ("(S iDoms [1]B) AND (S iDoms [2]B)", []),
        ("(H iDoms [1]A) AND (H iDoms [2]A)", [1]),
        ("(S iDoms D) AND (S iDoms S)", []),
        ("(S iDoms S) AND (S iDoms D)", [9]),
        ("(Z exists) AND (B exists) OR (D exists)", [9]),
        ("((S iDoms B) OR (S iDoms D)) AND (S iDoms A)", [1, 9]),
        ("(H iDoms A) AND (NOT (A iDoms i))", []),
        ("NOT ((B exists) OR (D exists))", [16]),
        ("S iDoms A AND A iDoms a", [1]),
        ("(S iDoms !B) AND (S iDoms !H)", [9, 16]),
        ("(S iDomsFirst ![1]B) AND (![1]B iDoms d)", [9]),
        ("(!D exists)", [16]),
        ("(A Precedes !B)", []),
        ("(S iDomsMod X|S F)", [1, 9, 16]),
        ("(S iDomsMod H|A !i)", [9, 16]),
        ("(t* inID) OR (D exists)", [0, 9]),
        ("(S iDoms D) AND (t* inID)", [9]),
        ("($ROOT iDoms B)", [1]),
        ("(S IDOMS {1}B) // a comment\n AND (S idomsnum 1 A) /* AND (Z exists) */", [1]),
        ("(A ipres B) AND (A pres H) AND (S domswords> 2)", [1]),
        ("node: S begin_remark: x: y end_remark nodes_only:t remove_nodes: t query: D exists", [9]),
        ("node: S add_to_ignore: A query: (S iDomsFirst B)", [1]),
        ("node: S add_to_ignore_words: g query: (S domsWords 1)", [16]),
        ("node: X|S query: (C exists)", [6]),
        ("node: S define: { w: $x|E\n x: B\n } query: (S iDoms w)", [1, 9]),
        ("node: S define: { v: A|B } query: (S iDoms v) AND (A|B iDoms b)", [1]),
        ("node: S define: { n: !A|X } query: (S iDoms n)", [16]),
        ("node: S define: { not: b|$not } query: not iPrecedes X", [1]),
    ],
)
def test_hits(shelf, text, expected):
    assert nodes(shelf, text) == expected


def test_an_or_inside_an_and_has_its_logical_meaning(shelf):
    """CorpusSearch finds nothing here, and a note says that it may differ."""
    query = "node: S query: (S iDoms A) AND ((A Precedes B) OR (E Precedes A))"
    assert nodes(shelf, query) == [1, 9]
    assert "logical meaning" in " ".join(shelf.corpus("nested").search(query).notes)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a.b", "a.b a+b a/b a#b"),
        (r"a\.b", "a.b"),
        ("a$|$a|a+b|a#b", "a$ $a a+b a#b"),
        (r"*\*", "a*"),
        (r"\*T*", "*T*-1"),
        (r"0|\12", "0 12"),
        ("[aA]", "a A"),
        ("a[0-9]", "a9 a-"),
        ("á|*/*", "á a/b"),
    ],
)
def test_patterns(shelf, pattern, expected):
    corpus = shelf.folder.corpus("words")
    hits = find_in_trees(corpus, parse(f"node: W query: (W iDoms {pattern})"))
    assert forest_of(corpus).labels(hits.nodes + 1).to_list() == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node: S query: ({1}A exists) delete_node{1}:", "delete_node rewrites trees"),
        ("make_lexicon: t", "make_lexicon is not supported"),
        ("node: S print_only: CODING*", "print_only is not supported"),
        ("node: S query: (S iDom A)", "column 19: There is no search function 'iDom'"),
        ("node: S\n\nquery: (S iDoms A", "line 3, column 18: expected AND, OR or \\)"),
        ("node: S querry: (A exists)", "Did you mean 'query'"),
        ("query: (A exists)", "no boundary node"),
        ("node: S query: (!A iDoms !B)", "only one argument"),
        ("node: S query: (!A domsWords 2)", "first argument of domsWords"),
        ("node: S query: (A iDoms a[b)", "never closed"),
        ("node: S define: verbs.def query: (A exists)", "cannot read files"),
        ("node: S coding_query: 1: { a: ELSE } 1: { b: ELSE }", "coded twice"),
        ("node: S query: " + "(" * 5_000, "nested up to"),
    ],
)
def test_what_is_refused(text, message):
    assert is_tree_query(text)
    with pytest.raises(WorkbenchError, match=message):
        parse(text)


@pytest.mark.parametrize("text", ['node:[pos="N"]', 'query:"a" b:"c"', "node", "the node: x"])
def test_cql_may_have_a_label_that_is_a_command(text):
    assert not is_tree_query(text)


def test_a_query_file_takes_its_definitions_and_preferences_along(shelf, tmp_path):
    (tmp_path / "my verbs.def").write_bytes(b"\xef\xbb\xbf// verbs\r\nfirst:\tB|D\r\n")
    (tmp_path / "all.prf").write_text("node: S // usual\nadd_to_ignore: A\n")
    text = "/* mine */\ndefine: C:\\Users\\me\\my verbs.def\nquery: (S iDomsFirst first)\n"
    assert nodes(shelf, self_contained(text, tmp_path)) == [1, 9]
    with pytest.raises(QueryError, match="line 4"):
        parse(self_contained(text + "AND oops", tmp_path))
    with pytest.raises(WorkbenchError, match=r"'other\.def' was not found"):
        self_contained("define: other.def\n", tmp_path)


def test_a_definition_file_may_be_named_from_a_folder_above(shelf, tmp_path):
    for name in ("def", "checks"):
        (tmp_path / name).mkdir()
    (tmp_path / "def" / "all.def").write_text("first: B|D\n")
    text = "node: S\nadd_to_ignore: A\ndefine: def/all.def\nquery: (S iDomsFirst first)\n"
    assert nodes(shelf, self_contained(text, tmp_path / "checks")) == [1, 9]


def test_a_revision_is_refused_before_its_definitions_are_missed(tmp_path):
    text = "define: lost.def\nnode: S\nquery: ({1}A exists)\nreplace_label{1}: B\n"
    with pytest.raises(QueryError, match="replace_label rewrites trees"):
        parse(self_contained(text, tmp_path))


def test_no_hits_are_explained(shelf):
    result = shelf.corpus("nested").search("node: S add_to_ignore: B query: (B Precedes NP)")
    notes = " ".join(result.notes)
    assert "matches NP." in notes
    assert "ignored nodes: B." in notes


def test_a_query_that_explodes_is_refused_and_any_can_be_cancelled(shelf, monkeypatch):
    with Task() as task:
        task.cancel()
        with pytest.raises(Cancelled):
            nodes(shelf, "(A exists)")
    monkeypatch.setattr(matches, "MAX_ROWS", 500)
    chain = " AND ".join(f"([{number}]* Precedes [{number + 1}]*)" for number in range(1, 6))
    with pytest.raises(WorkbenchError, match="matches one tree in more than"):
        nodes(shelf, chain)


def test_a_corpus_without_trees_says_so(workspace):
    corpus = add_corpus(workspace, "plain", [("a", 1900, "some words")])
    with pytest.raises(WorkbenchError, match="'plain' has no trees"):
        corpus.search("node: IP* query: (NP exists)")


def test_the_answers_of_corpussearch_on_icepahc(workspace, data, tmp_path):
    with tarfile.open(data / "corpora" / "icepahc-trees.tar.xz") as archive:
        archive.extractall(tmp_path / "texts", filter="data")
    workspace.import_corpus("ice", tmp_path / "texts")
    corpus = workspace.folder.corpus("ice")
    lines = (data / "reference" / "trees-icepahc.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        hits = find_in_trees(corpus, parse(case["query"]))
        files = corpus.documents["document"].gather(hits.documents).str.replace(".*/", "")
        assert Counter(files) == Counter(case["hits_by_file"]), case["query"]
        assert len(set(forest_of(corpus).tree_of(hits.nodes).tolist())) == case["trees"]
