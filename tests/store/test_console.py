import polars as pl
import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError, Workspace


@pytest.fixture
def corpus(workspace):
    return add_corpus(
        workspace,
        "c",
        [("a", 1857, "I/I/2 go/go/0 | Go/go/0", {"genre": "news"}), ("b", None, "x")],
        ("word", "lemma", "head"),
    )


def test_the_views(workspace, corpus):
    tokens = workspace.sql("FROM c.tokens")
    assert tokens.columns[:11] == [
        "cpos",
        "sentence",
        "document",
        "year",
        "word",
        "lemma",
        "pos",
        "upos",
        "feats",
        "head",
        "dep",
    ]
    assert tokens.select("cpos", "sentence", "document", "year", "word", "pos", "head").rows() == [
        (0, 0, "a", 1857, "I", None, 1),
        (1, 0, "a", 1857, "go", None, None),
        (2, 1, "a", 1857, "Go", None, None),
        (3, 2, "b", None, "x", None, None),
    ]
    assert workspace.sql("FROM c.documents").rows() == [
        ("a", 1857, 3, "news"),
        ("b", None, 1, None),
    ]
    assert workspace.sql("SELECT cpos, size FROM c.sentences").rows() == [(0, 2), (2, 1), (3, 1)]


def test_the_macros(workspace, corpus):
    assert workspace.sql("SELECT period_of(-5, 10), per_million(1, 4), log_dice(1, 2, 2)").row(
        0
    ) == (-10, 250_000, 13)
    assert workspace.sql("FROM period_sizes('c', 50)").rows() == [(1850, 1, 3)]
    assert workspace.sql("SELECT word, head_word FROM dependencies('c')").rows() == [("I", "go")]
    assert workspace.sql("SELECT text FROM sentence_texts('c')", session="s")["text"].to_list() == [
        "I go",
        "Go",
        "x",
    ]


@pytest.mark.parametrize(
    "condition", ["true", "year = 1850", "lemma = 'give'", "sentence BETWEEN 100 AND 120"]
)
def test_tokens_browse_in_corpus_order(workspace, demo, condition):
    assert workspace.sql(f"SELECT cpos, word FROM sotu.tokens WHERE {condition}")[
        "cpos"
    ].is_sorted()


def test_a_large_result_is_read_only_as_far_as_it_is_needed(workspace, demo):
    rows = workspace.run("sql", "FROM sotu.tokens").rows()
    assert rows.page(5000, 2)["cpos"].to_list() == [5000, 5001]
    assert rows.known_length() is None
    assert sum(map(len, rows.batches())) == len(rows) == len(demo)


def test_own_tables_and_saved_queries_are_kept(workspace, corpus, tmp_path):
    (tmp_path / "in.csv").write_text("lemma,class\ngo,motion\n")
    workspace.sql(f"CREATE TABLE classes AS FROM '{tmp_path / 'in.csv'}'")
    workspace.sql(
        "INSERT INTO classes VALUES ('x', 'none'); CREATE VIEW classed AS FROM c.tokens JOIN "
        "classes USING (lemma)"
    )
    workspace.sql(
        "CREATE VIEW counted AS SELECT class, count(*) FROM classed GROUP BY 1 ORDER BY 1"
    )
    later = Workspace(workspace.folder.path)
    assert later.sql("FROM counted").rows() == [("motion", 2), ("none", 1)]
    later.sql(f"COPY (FROM counted) TO '{tmp_path / 'out.csv'}'")
    assert pl.read_csv(tmp_path / "out.csv").height == 2
    later.sql("DROP TABLE classes")
    with pytest.raises(WorkbenchError, match="gone"):
        later.sql("FROM counted")
    later.sql("DROP VIEW counted; DROP VIEW classed")
    assert not later.folder.notes.contents().queries
    with pytest.raises(WorkbenchError, match="would not be kept"):
        later.sql("CREATE MACRO twice(x) AS 2 * x")


def test_awkward_results(workspace):
    row = workspace.sql("SELECT sum(1) AS a, 2 AS a, INTERVAL 1 DAY AS i, [1, 2] AS l").row(0)
    assert row == (1, 2, "1 day", [1, 2])


CHANGES = [
    "DELETE FROM c._store.tokens",
    "DROP VIEW c.tokens",
    "WITH x AS (DELETE FROM c._store.tokens RETURNING *) FROM x",
    "DETACH c; ATTACH '{corpus}' AS d; DELETE FROM d._store.tokens",
    "COPY (SELECT 1) TO '{corpus}'",
    "COPY (SELECT 1) TO /* a */ '{folder}/corpora/../corpora/c.duckdb' (FORMAT csv)",
    "COPY (SELECT 1) TO ('{folder}/corpora/c' || '.duckdb')",
    "WITH x AS (COPY (SELECT 1) TO '{corpus}') FROM x",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{corpus}'",
    "COPY (SELECT 1 AS a, 2 AS b) TO '{folder}' (PARTITION_BY a, OVERWRITE)",
    "SET enable_external_access = true",
    "INSTALL httpfs",
    "LOAD httpfs",
]
FILES = [
    "FROM read_text('{outside}')",
    "FROM '{outside}'",
    "FROM glob('{folder}/*')",
    "FROM read_blob('{corpus}')",
    "FROM query('FROM read_text(''{outside}'')')",
    "COPY (SELECT 1) TO '{outside}'",
    "CREATE TABLE mine AS SELECT 1",
]


@pytest.mark.parametrize(
    ("sql", "session"), [(sql, None) for sql in CHANGES] + [(sql, "s") for sql in CHANGES + FILES]
)
def test_what_sql_may_not_do(workspace, corpus, tmp_path, sql, session):
    path, outside = workspace.folder.file("corpus", "c"), tmp_path / "private.csv"
    outside.write_text("a\nsecret\n")
    before = path.read_bytes()
    with pytest.raises(WorkbenchError):
        workspace.sql(
            sql.format(corpus=path, folder=workspace.folder.path, outside=outside), session=session
        )
    assert (path.read_bytes(), outside.read_text("utf-8")) == (before, "a\nsecret\n")


@pytest.mark.parametrize("option", ["where", "keep"])
@pytest.mark.parametrize(
    "condition",
    [
        "EXISTS (FROM '{outside}')",
        "(SELECT count(*) FROM read_text('{outside}')) > 0",
        "true) AS BOOLEAN); COPY (SELECT 1) TO '{outside}'; SELECT CAST((true",
    ],
)
def test_filters_cannot_use_files(corpus, tmp_path, option, condition):
    outside = tmp_path / "private.csv"
    outside.write_text("a\nsecret\n")
    with pytest.raises(WorkbenchError, match="session or a filter"):
        corpus.search("[]", **{option: condition.format(outside=outside)})
    assert outside.read_text("utf-8") == "a\nsecret\n"


def test_python_variables_are_not_tables(workspace):
    frame = pl.DataFrame({"a": [1]})  # noqa: F841
    with pytest.raises(WorkbenchError, match="does not exist"):
        workspace.sql("FROM frame")


def test_a_copy_to_an_unknown_home_is_refused_clearly(workspace):
    with pytest.raises(WorkbenchError, match="full path"):
        workspace.sql("COPY (SELECT 1) TO '~no_such_user.csv'")


def test_a_condition_on_an_unknown_field_lists_the_fields(corpus):
    with pytest.raises(WorkbenchError, match="columns include: document, year, size, genre"):
        corpus.search("[]", where="gendre = 'news'")
