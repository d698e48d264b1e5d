"""An exported session reruns in another workspace."""

import tomllib

import pytest
import tomli_w

from tests.corpora import add_corpus
from workbench import WorkbenchError, Workspace

TEXTS = [("d", 1900, "we give and send")]


@pytest.fixture
def elsewhere(tmp_path):
    other = Workspace(tmp_path / "elsewhere")
    add_corpus(other, "c", TEXTS)
    return other


@pytest.fixture
def exported(workspace, tmp_path):
    add_corpus(workspace, "c", TEXTS)
    workspace.sql("""
        CREATE TABLE "My classes" AS FROM (VALUES
            ('give', '', 0.1::DOUBLE, DATE '1900-01-02', [1, 2], 1.50),
            ('send', NULL, 1, NULL, [], 2)
        ) t(word, class, weight, day, numbers, price);
        CREATE TABLE places AS SELECT cpos FROM c.tokens;
        CREATE TABLE private AS SELECT 'diary' AS word;
        CREATE VIEW classed AS FROM c.tokens JOIN "My classes" USING (word);
        CREATE VIEW listed (cpos) AS SELECT cpos FROM classed, period_sizes('c', 10);
    """)
    workspace.sql("FROM classed WHERE word <> 'private'", session="s")
    workspace.frequency("c", "FROM listed", session="s")
    workspace.search("c", "[]", keep="cpos IN (FROM places)", session="s")
    workspace.session_export("s", output=tmp_path / "s.toml")
    return tmp_path / "s.toml"


def test_tables_and_saved_queries_travel_with_their_types(workspace, exported, elsewhere):
    assert elsewhere.session_import(exported).table.row(0) == ("s", 3, 0, 2, 2)
    assert elsewhere.session_show("s").table["state"].to_list() == ["current"] * 3
    assert elsewhere.session_run("s").table["result"].to_list() == ["same"] * 3
    ours, theirs = (each.sql('FROM "My classes"') for each in (workspace, elsewhere))
    assert (theirs.schema, theirs.rows()) == (ours.schema, ours.rows())
    assert "private" not in elsewhere.folder.notes.contents().tables
    assert not elsewhere.session_import(exported, "again").notes
    add_corpus(elsewhere, "b", [("d", 1900, "one two three four")])
    with pytest.raises(WorkbenchError, match="positions in the corpus 'c'"):
        elsewhere.search("b", "FROM places")


def test_a_listing_of_tables_does_not_export_them(workspace, exported):
    workspace.sql("SHOW TABLES", session="listing")
    assert workspace.session_export("listing", output=exported.with_name("l.toml"))[
        "exported"
    ].select("tables", "queries").row(0) == (0, 0)


def test_the_users_own_table_is_never_replaced(exported, elsewhere):
    elsewhere.sql("CREATE TABLE Places AS SELECT 0 AS cpos")
    assert "'places'" in elsewhere.session_import(exported).notes[0]
    assert elsewhere.sql("FROM places").rows() == [(0,)]
    assert elsewhere.session_run("s").table["result"].to_list() == ["same", "same", "different"]


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW listed AS FROM read_text('{file}')",
        "CREATE VIEW listed AS FROM '{file}'",
        "CREATE VIEW listed AS FROM private.csv",
        "CREATE VIEW listed AS FROM period_sizes(chr(47), 1)",
        "CREATE VIEW listed AS SELECT 1; COPY (SELECT 1) TO '{file}'",
        "CREATE VIEW listed AS WITH x AS (DELETE FROM places RETURNING *) FROM x",
        "CREATE VIEW other AS SELECT 1",
        "CREATE TABLE listed AS SELECT 1",
        "COPY (SELECT 1) TO '{file}'",
    ],
)
def test_a_saved_query_from_a_file_can_only_select(exported, elsewhere, tmp_path, statement):
    session = tomllib.loads(exported.read_text("utf-8"))
    session["queries"][1]["statement"] = statement.format(file=tmp_path / "private.csv")
    exported.write_text(tomli_w.dumps(session), "utf-8")
    with pytest.raises(WorkbenchError, match="cannot hold the saved query 'listed'"):
        elsewhere.session_import(exported)
    assert not elsewhere.folder.notes.contents().tables
    assert not len(elsewhere.session_list())


@pytest.mark.parametrize("parquet", ["", "not base64 é", "UEFSMQ=="])
def test_a_damaged_table_is_named(exported, elsewhere, parquet):
    session = tomllib.loads(exported.read_text("utf-8"))
    session["tables"][1]["parquet"] = parquet
    exported.write_text(tomli_w.dumps(session), encoding="utf-8")
    with pytest.raises(WorkbenchError, match="'places' in the session is damaged"):
        elsewhere.session_import(exported)


@pytest.mark.parametrize("text", ["", "\n# to do\n", 'format = 1\ntitle = "T"', "steps = []"])
def test_a_file_without_steps_is_refused(workspace, tmp_path, text):
    (tmp_path / "empty.toml").write_text(text, "utf-8")
    with pytest.raises(WorkbenchError, match="no steps"):
        workspace.session_import(tmp_path / "empty.toml")
    assert not len(workspace.session_list())
