"""frequency, periodize, collexemes, spellings, priming and sql: the finding against the tables."""

import numpy as np
import polars as pl
import pytest

from tests.changing_corpus import FORMS, SLOT, add_changing, states
from tests.corpora import add_corpus
from workbench.core.phrases import p_value

RATE = ["per_million", "per_million_low", "per_million_high"]


@pytest.fixture
def corpus(workspace):
    return add_changing(workspace)


@pytest.mark.parametrize(("word", "verb"), [("old", "falls"), ("new", "rises")])
def test_frequency_gives_both_ends_with_their_intervals(corpus, word, verb):
    result = corpus.frequency(f'"{word}"', periods=50)
    first, *_, last = result.table.select(*RATE, "period", "last").rows()
    assert result.finding.startswith(f"The rate {verb} from")
    assert states(result.finding, *first, *last)
    assert result.finding.endswith("(trend: p < 0.001). (Unit: author; held constant: genre.)")


def test_frequency_claims_no_change_where_trends_finds_none(corpus):
    finding = corpus.frequency('"same"').finding
    p = corpus.trends().table.filter(feature="same")["p_value"].item()
    assert p > 0.05
    assert f"No overall rise or fall was found ({p_value(p)})" in finding


def test_frequency_with_too_little(corpus):
    assert corpus.frequency('"absent"').finding.startswith("There are no hits in 1800-1999.")
    assert "too little to tell" in corpus.frequency('"rare"', periods=50).finding
    assert "too little to tell" in corpus.frequency('"old"', periods="1800-1999").finding


def test_frequency_does_not_take_a_shift_of_genres_for_a_change(workspace):
    genres = ["a" if (n % 5 > 0) == (n < 30) else "b" for n in range(60)]
    documents = [
        (
            f"d{n}",
            1800 + n,
            "x " * (k := (40 if g == "a" else 4) + n % 3) + "y " * (99 - k),
            {"genre": g},
        )
        for n, g in enumerate(genres)
    ]
    corpus = add_corpus(workspace, "c", documents)
    assert "The rate falls" in corpus.frequency('"x"', periods=30, hold="none").finding
    assert "overall rise or fall was found" in corpus.frequency('"x"', periods=30).finding


def test_frequency_of_variants_gives_the_share_of_the_rising_one(corpus):
    result = corpus.frequency(variant=FORMS, periods=100)
    first, last = result.table.filter(variant="new")["share"]
    assert result.finding.startswith("The share of ‘new’ rises from")
    assert f"to {last:.0%} (" in result.finding
    assert first < 0.15
    assert result.figures_in_order[0].name == "share"


def test_frequency_of_several_series(corpus):
    finding = corpus.frequency('"old"', beside={"up": '"new"', "level": '"same"'}).finding
    assert "rises for ‘up’, and falls for ‘old’; it shows no clear trend for ‘level’" in finding
    assert "corrected for 3 tests" in finding


def test_frequency_says_that_it_has_a_sample(corpus):
    corpus.search('"old"', sample=100, session="s", step="some")
    assert "scaled up from a sample" in corpus.frequency("step:some", session="s").finding


def test_periodize_names_its_stages(corpus):
    result = corpus.periodize('"old"', periods=20)
    stages = result["stages"]
    assert stages["first"].to_list() == [1800, 1900]
    assert result.finding.startswith("Two stages, beginning in 1800 and 1900")
    assert "The rate falls" in result.finding
    assert states(result.finding, 100 * stages["support"][1], *stages["hits per million"])


def test_periodize_claims_no_untested_stage(corpus, workspace):
    assert corpus.periodize('"same"').finding.startswith("No stages were found")
    assert corpus.periodize('"rare"').finding.startswith("There is too little to tell")
    forced = corpus.periodize('"same"', stages=3).finding
    assert "not confirmed by a test" in forced
    assert "rises" not in forced
    assert "falls" not in forced
    series = pl.DataFrame({"year": range(1900, 1906), "value": [1, 2, 1, 50, 51, 52]})
    assert "untested, beginning in 1900 and 1903" in workspace.periodize(series=series).finding


def test_collexemes_name_only_attracted_words(corpus):
    result = corpus.collexemes(SLOT)
    top = result.table.row(0, named=True)
    assert f"attracted: ‘{top['word']}’" in result.finding
    columns = ["observed", "expected", "log_odds", "log_odds_low", "log_odds_high"]
    assert states(result.finding, *(top[name] for name in columns))
    assert "tokens are taken as independent" in result.finding


def test_collexemes_that_are_as_common_as_expected(workspace):
    counts = pl.DataFrame({"word": ["a", "b"], "count": [50, 52], "total": [500, 500]})
    assert (
        "none is significantly attracted" in workspace.collexemes(counts=counts, size=1000).finding
    )
    counts = counts.with_columns(count=pl.Series([2, 1]))
    assert workspace.collexemes(counts=counts, size=1000).finding.startswith("There is too little")


def test_distinctive_collexemes(corpus):
    result = corpus.collexemes(SLOT, periods=100)
    found = result.table.filter("significant", pl.col("observed") > pl.col("expected"))
    assert found["word", "group"].rows() == [("ride", 1800), ("fly", 1900)]
    assert (
        "2 are significantly distinctive, such as ‘ride’ for the period from 1800; ‘fly’"
        in result.finding
    )
    assert "none is significantly" in corpus.collexemes(SLOT, group="genre").finding
    few = corpus.collexemes(SLOT, periods=10, where="year < 1820")
    assert few.finding.startswith("There is too little to tell")
    assert corpus.collexemes('"absent" @[]').finding.startswith("There is too little to tell")


def test_covarying_collexemes(workspace):
    counts = pl.DataFrame({"word": list("aabb"), "other": list("xyxy"), "count": [40, 1, 1, 30]})
    finding = workspace.collexemes(counts=counts, with_="other").finding
    assert "Of 4 pairs of words, 2 are significantly associated: ‘a + x’ and ‘b + y’" in finding


def test_spellings(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1600, "loue loue loue love"), ("b", 1700, "love")])
    assert corpus.spellings('"lo[uv]e"').finding.startswith(
        "The 5 hits have 2 spellings: ‘loue’ (60%) and ‘love’ (40%). ‘loue’ has 3 of 4 in"
    )
    assert corpus.spellings('"love"').finding == "The 2 hits have one spelling, ‘love’."
    assert corpus.spellings('"hate"').finding.startswith("There are no hits")


@pytest.mark.parametrize(("stay", "documents"), [(0.9, 12), (0.5, 12), (0.5, 1)])
def test_priming(workspace, stay, documents):
    random, length = np.random.default_rng(2), 40 if documents > 1 else 4
    switches = np.cumsum(random.random((documents, length)) > stay, axis=1) % 2
    switches[:, :2] = [0, 1]
    texts = [" ".join(["old x x", "new x x"][n] for n in own) for own in switches]
    corpus = add_corpus(workspace, "c", [(f"d{n}", 1900 + n, t) for n, t in enumerate(texts)])
    result = corpus.priming(variant=FORMS, map=False, min_distance=1)
    test = result["tests"].filter(test="within_documents").row(0, named=True)
    assert test["holds"] == (None if documents == 1 else stay > 0.5)
    phrase = {True: "a use repeats", False: "does not clearly", None: "too little to tell from"}
    assert phrase[test["holds"]] in result.finding
    assert f"{result.table['observed'].sum()} pairs" in result.finding
    assert result.first_table == "tests"


@pytest.mark.parametrize(
    ("query", "finding"),
    [
        ("SELECT 12345 AS n, 1900 AS year", "1 row: ‘n’ is 12,345 and ‘year’ is 1900."),
        ("FROM range(7) t(n)", "7 rows, with the column ‘n’."),
        ("SELECT 1 WHERE false", "no rows."),
        ("FROM range(100000000000) t(n)", "a long table, with the column ‘n’."),
    ],
)
def test_sql(workspace, query, finding):
    assert workspace.run("sql", query).finding == f"The query gives {finding}"


def test_frequency_of_lines_without_sizes_claims_no_change(load):
    rows = [f"{year},we,shall,go {n}" for year, hits in ((1800, 2), (1900, 9)) for n in range(hits)]
    load({"lines.csv": "\n".join(["year,left,hit,right", *rows])})
    result = load.workspace.corpus("c").frequency("<hit/>", periods=100)
    assert result.table["hits"].to_list() == [2, 9]
    assert result.finding.startswith("11 hits lie in 2 periods, and 1900-1999 has the most: 9.")
    assert "too little to tell whether the rate changed" in result.finding
