"""The hits of tree queries in concordances, analyses, codings, sessions and exports."""

import polars as pl
import pytest

from tests.query.trees.treebanks import LETTER, NEGATION, SAGA, TEXTS, add_trees
from workbench.query.trees.figure import tree_figure

PHRASES = "node: NP* query: (NP* Doms NS)"  # three that start at "dogs"


@pytest.fixture
def trees(workspace, tmp_path):
    return add_trees(workspace, tmp_path, TEXTS)


def test_a_hit_is_its_boundary_node_and_the_nodes_are_slots(trees):
    query = "node: IP* query: (IP* iDoms NEG) AND (IP* iDoms VB*|DO*) AND (IP* iDoms NP-SBJ)"
    assert trees.search(query).table.select("hit", "text", "vb", "np_sbj").rows() == [
        ("1500.saga:9/IP-MAT", "she did not go .", "did", "she"),
        ("1600.letter:0/IP-MAT~2", "I do not know", "do", "I"),
        ("1600.letter:5/IP-MAT", "care not", "care", None),
    ]
    fillers = trees.search(query, slot="vb")["fillers"]
    assert fillers.select("filler", "hits").rows() == [("do", 2), ("care", 1)]


def test_nodes_without_words_are_hits_in_their_own_documents(trees):
    empty = trees.search(r"node: NP* query: (NP* iDoms \**)").table
    assert empty["text"].to_list() == ["came", "care"]
    codes = trees.search("node: CODE ignore_nodes: null query: (CODE exists)").table
    assert codes["hit"].to_list() == ["1600.letter:0/CODE", "1600.letter:6/CODE"]


def test_a_condition_on_ids_narrows_the_size(trees):
    table = trees.frequency("node: IP* query: (NEG exists) AND (LETTER* inID)", periods="100").table
    assert table.select("hits", "size").rows() == [(2, 7)]


def test_the_columns_of_a_coding_query_serve_as_codes(trees):
    table = trees.search(NEGATION).table
    assert table["column_1"].to_list() == ["plain", "-", "do", "-", "do", "plain"]
    assert table["column_2"].to_list() == ["_", "_", "1", "_", "1", "_"]
    counts = trees.search(NEGATION, keep="column_1 != '-'", group="column_2", count=True).table
    assert counts.select("group", "hits").rows() == [("1", 2), ("_", 2)]
    shares = trees.search(NEGATION, variants_from="column_1=do,plain", count=True).table
    assert shares.select("variant", "hits").rows() == [("do", 2), ("plain", 2)]


def test_a_search_and_a_coding_query_together(trees):
    table = trees.search(
        "node: IP* query: (NEG exists) coding_query: form: { do: DO* exists }"
    ).table
    assert table.select("neg", "form").rows() == [("not", code) for code in ("_", "do", "do", "_")]


def test_variants_may_start_at_the_same_word(trees):
    variants = {"joined": "node: IP* query: (IP* iDoms CONJP)", "do": "node: IP* query: DOP exists"}
    assert trees.search(variant=variants).table["variant"].to_list() == ["joined", "do"]


def test_nested_hits_keep_their_own_codes(workspace, trees, tmp_path):
    def codes(coding, corpus=trees):
        return corpus.search(PHRASES, coding=coding).table["depth"].to_list()

    sheet = trees.search(PHRASES).table.with_columns(depth=pl.Series(["top", "middle", "low"]))
    sheet.reverse().write_csv(tmp_path / "sheet.csv")
    trees.code_import("mine", tmp_path / "sheet.csv")
    assert codes("mine") == ["top", "middle", "low"]
    trees.code_set("mine", "depth", "lowest", query="node: NP query: NP iDoms NS", overwrite=True)
    expected = ["top", "middle", "lowest"]
    assert codes("mine") == expected
    assert trees.search(sheet.drop("depth"), coding="mine").table["depth"].to_list() == expected

    trees.code_export("mine", output=tmp_path / "long.csv")
    trees.code_show("mine").save(tmp_path / "wide.csv")
    workspace.sql("FROM codings.mine").write_csv(tmp_path / "sql.csv")
    for name in ("long", "wide", "sql"):
        trees.code_import(name, tmp_path / f"{name}.csv")
        assert codes(name) == expected

    edited = "( (IP-MAT (VBD rained-rain)) (ID SAGA,0))\n" + SAGA.replace("NP-OB1", "NP-OB2")
    again = add_trees(workspace, tmp_path, {"1500.saga": edited, "1600.letter": LETTER})
    assert codes("mine", again) == [None, "middle", "lowest"]
    assert again.code_show("mine")["unmatched"]["value"].to_list() == ["top"]


def test_a_code_on_a_word_is_shared_only_with_a_single_node(trees):
    trees.code_set("words", "kind", "x", query='"dogs|she"')
    query = "node: NP* query: (NP* Doms NS|PRO)"
    assert trees.search(query, coding="words").table["kind"].to_list() == [*[None] * 3, "x", None]


def test_a_sample_tells_nested_hits_apart(trees, tmp_path):
    drawn = trees.search(PHRASES, sample=1).table
    drawn.with_columns(kind=pl.lit("x")).write_csv(tmp_path / "sheet.csv")
    trees.code_import("sample", tmp_path / "sheet.csv")
    coded = trees.search(PHRASES, coding="sample").table.drop_nulls("kind")
    assert coded["hit"].to_list() == drawn["hit"].to_list()


def test_a_session_holds_the_definitions(workspace, trees, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "verbs.def").write_text("finite: VB[PD]|DO[PD]\n")
    query = "node: IP*\ndefine: verbs.def\nquery: (IP* iDoms finite)\n"
    (tmp_path / "verbs.q").write_text(query, "utf-8")
    assert len(trees.search(query, session="s", step="typed")) == 5
    assert len(trees.search(query_file="verbs.q", session="s", step="file")) == 5
    (tmp_path / "verbs.def").unlink()
    assert workspace.step("s", "typed").table["finite"][0] == "saw"
    assert workspace.session_run("s").failure is None


def test_hits_export_as_trees_that_can_be_searched_again(workspace, trees, tmp_path):
    trees.search(NEGATION, keep="column_1 = 'do'").save(tmp_path / "do.psd")
    text = (tmp_path / "do.psd").read_text(encoding="utf-8")
    assert text.split("\n\n")[1].splitlines() == [
        "( (IP-MAT (CODING-IP-MAT do:1)",
        "          (NP-SBJ (PRO I-I))",
        "          (DOP do-do)",
        "          (NEG not-not)",
        "          (VB know-know))",
        "  (ID LETTER,1))",
    ]
    again = add_trees(workspace, tmp_path, {"do": text}, "again")
    table = again.search("node: IP* coding_query: 3: { y: (CODING* column 1 do) }").table
    assert table.select("column_1", "column_2", "column_3").rows() == [("do", "1", "y")] * 2
    trees.search('"go"').save(tmp_path / "go.psd")
    assert (tmp_path / "go.psd").read_text("utf-8").split() == SAGA.split("\n\n")[1].split()


def test_the_figure_marks_the_matched_nodes(trees, tmp_path):
    result = trees.search("node: IP* query: (IP* iDoms DOD) AND (DOD iPrecedes NEG)")
    lines, plain, bold = tree_figure(result.rows().hits).panels[0].layers
    assert bold.texts == ["IP-MAT", "DOD", "NEG"]
    assert plain.texts == ["NP-SBJ", "PRO", "she", "did", "not", "VB", "go", ".", "."]
    assert len(lines.x) == 11
    assert bold.x[1] < bold.x[2]
    result.plot(tmp_path / "tree.svg")
    assert (tmp_path / "tree.svg").stat().st_size > 1_000


def test_trees_outlast_an_export_and_more_texts(workspace, trees, tmp_path):
    query = "node: $ROOT query: NOT (DOD exists)"
    expected = trees.search(query).table["hit"].to_list()
    assert len(expected) == 4
    workspace.corpus_export("trees", output=tmp_path / "trees.vrt")
    workspace.import_corpus("copy", tmp_path / "trees.vrt")
    (tmp_path / "1700.plain.txt").write_text("Some words without a tree.")
    workspace.run("corpus extend", "copy", tmp_path / "1700.plain.txt", model="none")
    result = workspace.corpus("copy").search(query)
    assert result.table["hit"].to_list() == expected
    assert any(note.startswith("Left out: 1 document") for note in result.notes)
