"""However a condition on metadata is written, the sizes follow it as they follow --where."""

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError

WORDS = ["to/to/TO/PART", "go/go/VB/VERB", "be/be/VB/VERB", "see/see/VB/VERB", "a/a/DT/DET"]
HIT = '"to" verb:[pos="VB"]'
ANALYSES = [
    ("frequency", {}),
    ("frequency", {"group": "genre"}),
    ("search", {"count": True, "periods": "20"}),
    ("collexemes", {}),
    ("collexemes", {"by_period": True}),
    ("collocates", {}),
    ("collocates", {"group": "genre"}),
    ("periodize", {"resamples": 2}),
    ("growth", {}),
    ("surprisal", {"periods": "50"}),
]


@pytest.fixture
def corpus(workspace):
    random = np.random.default_rng(1)
    documents = [
        (
            f"d{number}",
            1800 + number,
            " | ".join(" ".join(random.choice(WORDS, 12)) for _ in range(random.integers(30, 90))),
            {"genre": str(random.choice(["news", "play", "law"])), "score": str(number % 7)},
        )
        for number in range(100)
    ]
    return add_corpus(workspace, "c", documents)


def random_condition(random, depth=2):
    """One condition in SQL and in CQL, where {0} stands for the label."""
    if depth and random.random() < 0.7:
        (sql, cql), (other_sql, other_cql) = (random_condition(random, depth - 1) for _ in "ab")
        return [
            (f"({sql} AND {other_sql})", f"({cql} & {other_cql})"),
            (f"({sql} OR {other_sql})", f"({cql} | {other_cql})"),
            (f"(NOT {sql})", f"(!({cql}))"),
        ][random.integers(3)]
    genre, score = random.choice(["news", "play"]), random.integers(2, 5)
    return [
        (f"(genre = '{genre}')", f'{{0}}text_genre = "{genre}"'),
        (f"(score > {score})", f"int({{0}}text_score) > {score}"),
        ("(year >= 1815)", "int({0}text_year) >= 1815"),
    ][random.integers(3)]


def spellings(corpus, sql, cql, session):
    inside = cql.format("")
    corpus.search(HIT, where=sql, session=session, step="narrow")
    corpus.search(HIT, session=session, step="all")
    yield {"query": f"{HIT} :: {cql.format('match.')}"}
    yield {"query": f"{HIT} :: !(verb.word = 'zz' | !({cql.format('verb.')}))"}
    yield {"query": f'[word="to" & {inside}] verb:[pos="VB"]'}
    yield {"query": f'"to" verb:[(pos="VB" & {inside}) | (pos="VB" & {inside})]'}
    yield {"query": HIT, "keep": sql}
    yield {"query": HIT, "keep": f"verb <> 'zz' AND {sql}"}
    yield {"query": "step:narrow", "session": session}
    yield {"query": "step:narrow.hits", "session": session}
    yield {"query": f"SELECT * FROM steps.all WHERE {sql}", "session": session}


@pytest.mark.parametrize(("seed", "analysis"), list(enumerate(ANALYSES)))
def test_every_spelling_gives_the_table_that_where_gives(workspace, corpus, seed, analysis):
    name, options = analysis
    random = np.random.default_rng(seed)
    kept = 0
    while not 25 <= kept <= 85:
        sql, cql = random_condition(random)
        kept = workspace.sql(f"SELECT count(*) FROM c.documents WHERE {sql}").item()
    expected = workspace.run(name, "c", HIT, where=sql, **options).table
    for spelling in spellings(corpus, sql, cql, "s"):
        table = workspace.run(name, "c", **spelling, **options).table
        unnamed = pl.exclude("series")  # `growth` names its series after the query
        assert table.select(unnamed).equals(expected.select(unnamed)), spelling


@pytest.mark.parametrize(
    "select",
    [
        "SELECT cpos FROM c.tokens t JOIN c.documents d USING (document) "
        "WHERE word = 'go' AND d.genre = 'news'",
        "WITH news AS (FROM c.documents WHERE genre = 'news') "
        "SELECT cpos FROM c.tokens t JOIN news n ON t.document = n.document WHERE word = 'go'",
        "SELECT cpos FROM c.tokens WHERE word = 'go' "
        "AND document IN (SELECT document FROM c.documents WHERE genre = 'news')",
        "SELECT cpos FROM c.tokens JOIN news USING (document) WHERE word = 'go'",
    ],
)
def test_a_select_narrows_the_sizes(workspace, corpus, select):
    workspace.sql("CREATE VIEW news AS FROM c.documents WHERE genre = 'news'")
    expected = corpus.frequency('"go"', where="genre = 'news'").table
    assert corpus.frequency(select).table.equals(expected)
    workspace.sql(select, session="s", step="listed")
    assert corpus.frequency("step:listed", session="s").table.equals(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"query": '[word="go" | text_genre="news"]'},
        {"query": '[word="go" & text_genre="news"] | [word="be" & text_genre="play"]'},
        {"query": 'a:"to"? "go" :: !(a.text_genre = "news")'},
        {"query": "[word = _.text_genre]"},
        {"query": HIT, "keep": "verb = 'go' OR genre = 'news'"},
    ],
)
def test_a_rate_is_refused_where_metadata_and_tokens_cannot_be_separated(corpus, options):
    for analysis in (corpus.frequency, corpus.collocates, corpus.collexemes):
        with pytest.raises(WorkbenchError, match="cannot be separated"):
            analysis(**options)
    assert corpus.search(**options, count=True).table.height == 1
    news = corpus.documents.filter(genre="news")["size"].sum()
    assert corpus.frequency(**options, where="genre = 'news'").table["size"].sum() == news


def test_variants_from_different_documents_name_the_cause(corpus):
    corpus.search('"go"', where="genre = 'news'", session="s", step="a")
    corpus.search('"go"', where="genre = 'play'", session="s", step="b")
    with pytest.raises(WorkbenchError, match="searched in different documents"):
        corpus.frequency(variant={"a": "step:a", "b": "step:b"}, session="s")
    table = corpus.collexemes("step:a", against="step:b", session="s").table
    assert table["observed"].sum() == len(corpus.search('"go"', where="genre <> 'law'"))


def test_the_rate_of_the_in_spoken_addresses_falls(workspace, demo):
    periods = "1900-1949,1950-1999,2000-2026"
    table = demo.frequency('"the" :: match.text_delivery="spoken"', periods=periods).table
    expected = workspace.sql(
        "SELECT 1e6 * avg((word = 'the')::INT) FROM sotu.tokens t JOIN sotu.documents d "
        "USING (document) WHERE delivery = 'spoken' AND t.year >= 1900 "
        "GROUP BY t.year // 50 ORDER BY t.year // 50"
    )
    assert table["per_million"].to_list() == pytest.approx(expected.to_series().to_list())
