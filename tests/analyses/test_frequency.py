import math

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError


@pytest.fixture
def small(workspace):
    return add_corpus(
        workspace,
        "small",
        [
            ("a", 1801, "to go to go to be x", {"genre": "news"}),
            ("b", 1809, "to Go/go y", {"genre": "novel"}),
            ("c", 1835, "to be to see and go", {"genre": "news"}),
            ("d", 1850, "nothing here", {"genre": "news"}),
            ("e", None, "to see", {"genre": "news"}),
        ],
    )


def test_counts_by_hand(small):
    result = small.frequency('"to" @[]')
    assert result.table[:, :6].rows() == [
        (1800, 10, 4, 4e5, 2, 1),
        (1830, 6, 2, pytest.approx(1e6 / 3), 2, 2),
        (1850, 2, 0, 0, 0, 0),
    ]
    assert result.table["new_types"].to_list() == [2, 1, 0]
    assert result.table["corpus_hapaxes"].to_list() == [0, 0, 0]
    assert result.table["baayen_p"].to_list() == [0.25, 1, None]
    assert result.table["types_rarefied"].to_list() == [pytest.approx(1.5), pytest.approx(2), None]
    assert "1 undated document" in result.notes[0]
    assert result.lines(0, column="hapaxes").table["text"].to_list() == ["to be"]


def test_options(small):
    def column(name, **options):
        return small.frequency('"to" @[]', **options).table[name].to_list()

    assert column("types", attribute="word") == [3, 2, 0]
    assert column("types", slot="match") == [1, 1, 0]
    assert column("size", where="genre = 'news'") == [7, 6, 2]
    assert column("period", periods=50) == [1800, 1850]
    assert column("hits", periods="1700-1805,1806-1840,1900-1950") == [3, 3]
    assert column("types_rarefied", sample_size=4) == [pytest.approx(2), None, None]
    assert column("size", group="genre") == [7, 6, 2, 3]
    assert column("hits", beside='go="go"') == [4, 2, 0, 2, 1, 0]


def test_variants_have_shares_and_may_not_overlap(small):
    table = small.frequency(variant=['go="to" [lemma="go"]', 'be="to" "be"']).table
    assert table.filter(period=1800).select("variant", "share").rows() == [
        ("go", 0.75),
        ("be", 0.25),
    ]
    with pytest.raises(WorkbenchError, match="share a token"):
        small.frequency(variant=['all="to" []', 'be="to" "be"'])


def test_agrees_with_sql_on_real_text(workspace, demo, small):
    expected = workspace.sql(
        "SELECT period_of(year, 10) AS period, count(*) AS size, count(*) FILTER (pos = 'MD') AS "
        "hits, count(DISTINCT lemma) FILTER (pos = 'MD') AS types FROM sotu.tokens GROUP BY 1 "
        "ORDER BY 1"
    )
    table = demo.frequency('[pos="MD"]').table
    assert table.select(expected.columns).rows() == expected.rows()
    assert table.select((pl.col("per_million_low") < pl.col("per_million")).all()).item()
    both = demo.frequency('"to"', compare="small").table
    assert both.filter(corpus="small")["hits"].to_list() == [4, 2, 0]


def test_a_group_with_no_text_in_the_periods_is_left_out(small):
    result = small.frequency('"to"', group="genre", periods="1830-1859")
    assert result.table["group"].to_list() == ["news"]
    assert "no text in the periods: novel" in " ".join(result.notes)


def test_hits_from_python_or_a_step_keep_their_slots_and_variants(small):
    query = 'm:"to" @verb:[] x:"x"?'
    hits, expected = small.search(query, strategy="longest"), small.frequency(query).table
    assert small.frequency(hits).table.equals(expected)
    again = small.search(hits.table).table
    assert again.select("hit", "m", "verb", "x").equals(hits.table.select("hit", "m", "verb", "x"))
    with pytest.raises(WorkbenchError, match="would be lost"):
        small.frequency(small.search(query, where="year < 1805"))
    variants = {"go": '"to" "go"', "be": '"to" "be"'}
    small.search(variant=variants, session="s")
    assert small.frequency("step:search", session="s").table.equals(
        small.frequency(variant=variants).table
    )


def test_no_line_crosses_a_long_stretch_without_text(demo):
    spoken = demo.frequency('"shall"', group="delivery").figure_data().panels[0].layers[0]
    assert [x for x, y in zip(spoken.x, spoken.y, strict=True) if math.isnan(y)] == [1909]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("periodize", {"series": "SELECT 1 AS year, 1 AS value", "where": "year > 1"}),
        ("collocates", {"corpus": "small", "query": "a:[]", "slot": "a"}),
        ("growth", {"corpus": "small", "query": "[]", "rules": "paper"}),
        ("frequency", {"corpus": "small", "variant": 'a="to"', "group": "variant"}),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(workspace, small, name, options):
    with pytest.raises(WorkbenchError, match=r"Leave (it )?out"):
        workspace.run(name, **options)


def test_groups_by_several_fields_and_by_a_slots_value(workspace, demo):
    expected = workspace.sql(
        "SELECT delivery || ', ' || party AS \"group\", count(*) AS size, count(*) FILTER "
        "(word = 'shall') AS hits FROM sotu.tokens JOIN sotu.documents USING (document) "
        "GROUP BY 1 ORDER BY 1"
    )
    table = demo.frequency('"shall"', group="delivery,party", periods="1700-2100").table
    assert table.select(expected.columns).sort("group").rows() == expected.rows()

    result = demo.frequency('m:[pos="MD"] "be"', group=["delivery", "m.lemma"], periods=100)
    found = result.table.filter(group="spoken, shall", period=1900)
    spoken = "delivery = 'spoken' AND year // 100 = 19"
    every = demo.search('m:[pos="MD"] "be"', where=spoken, attribute="lemma").table
    assert found["hits"].item() == every.filter(m="shall").height
    assert found["share"].item() == pytest.approx((every["m"] == "shall").mean())
    assert found["size"].item() == demo.frequency("[]", where=spoken).table["size"].sum()


def test_the_values_of_a_code_have_shares(workspace, small):
    workspace.code_set("small", "c", "kind", "other", query='"to" @[]')
    workspace.code_set("small", "c", "kind", "go", query='"to" @[lemma="go"]', overwrite=True)
    table = small.frequency('"to" @[]', coding="c", group="kind").table.filter(period=1800)
    assert table.select("group", "share").rows() == [("go", 0.75), ("other", 0.25)]


def test_one_suffix_overtakes_another(workspace):
    random, documents = np.random.default_rng(1), []
    for year in range(1800, 1900, 2):
        words = [f"w{n}ness" for n in random.integers(60, size=25)]
        words += [f"w{n}ity" for n in random.integers(20 if year < 1850 else 300, size=25)]
        documents.append((f"d{year}", year, " ".join(words)))
    corpus = add_corpus(workspace, "c", documents)
    result = corpus.frequency('".*ness"', beside='ity=".*ity"', periods=50)
    tests = result["differences"].filter(measure="types")
    between = tests.filter(pl.col("series") != pl.col("against"))
    assert between["significant"].all()
    assert between["high"][0] < 0 < between["low"][1]
    assert tests.filter(series='".*ness"')["significant"].to_list() == [False]


def test_the_band_in_the_figure_is_whole(demo):
    result = demo.frequency('"Kansas"')
    assert (
        result.figure_data().panels[0].layers[0].high == result.table["per_million_high"].to_list()
    )


def test_rarefied_intervals_hold_only_possible_counts(workspace):
    documents = [(f"d{n}", 1800 + n, f"to a{n} to b{n} to c{n}", {}) for n in range(6)]
    corpus = add_corpus(workspace, "c", documents)
    all_different = corpus.frequency('"to" @[]').table
    assert all_different.select("types_rarefied_high", "hapaxes_rarefied_high").row(0) == (18, 18)
    all_alike = corpus.frequency('"to"').table
    assert all_alike.select("types_rarefied_low", "hapaxes_rarefied_low").row(0) == (1, 0)


def test_beside_takes_a_dictionary_as_variant_does(small):
    table = small.frequency('"to"', beside={"go": '"go"'}, periods=100).table
    assert table.select("query", "hits").rows() == [('"to"', 6), ("go", 3)]


def test_an_unknown_column_in_keep_is_answered_with_those_that_exist(small):
    with pytest.raises(WorkbenchError, match=r"(?s)gnere.*year.*genre"):
        small.frequency('"to"', keep="gnere = 'news'")


@pytest.fixture
def partly_tagged(workspace):
    documents = [("a", 1900, "went/go home/home goes/go"), ("b", 1950, "went/ away/")]
    return add_corpus(workspace, "c", documents, ("word", "lemma"))


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        ("SELECT cpos FROM c.tokens WHERE lemma = 'go'", [(1900, 3, 2)]),
        ("SELECT cpos FROM c.tokens JOIN (SELECT 'go' AS lemma) USING (lemma)", [(1900, 3, 2)]),
        ("FROM going", [(1900, 3, 2)]),
        ("SELECT cpos, lemma FROM c.tokens WHERE word = 'goes'", [(1900, 3, 1), (1950, 2, 0)]),
        ("FROM c.tokens WHERE lemma = 'go' OR word = 'went'", [(1900, 3, 2), (1950, 2, 1)]),
    ],
)
def test_a_select_by_lemma_has_no_rate_in_untagged_texts(
    workspace, partly_tagged, select, expected
):
    workspace.sql("CREATE VIEW going AS SELECT cpos FROM c.tokens WHERE lemma = 'go'")
    assert partly_tagged.frequency(select).table[:, :3].rows() == expected


def test_a_slots_lemma_has_no_rate_in_untagged_texts(partly_tagged):
    table = partly_tagged.frequency('v:"went"', group="v.lemma").table
    assert table.select("group", "period", "size", "hits").rows() == [("go", 1900, 3, 1)]


def test_no_interval_goes_above_a_million_per_million(partly_tagged):
    assert partly_tagged.frequency('"went|goes"').table["per_million_high"].max() == 1e6
