"""A table of words by period gives the stages that the hits themselves give."""

import gzip

import numpy as np
import polars as pl
import pytest

from tests.line_sheets import import_lines, line, sheet
from workbench.core.errors import WorkbenchError

EARLY, LATE = ["cut", "dig", "hew", "saw"], ["beg", "coax", "lie", "talk"]
DECADES = range(1800, 2000, 10)


@pytest.fixture
def counts():
    """The late verbs take over in 1900."""
    random = np.random.default_rng(0)
    rows = [
        (word, decade, random.poisson(6 if (word in LATE) == (decade >= 1900) else 0.2))
        for word in EARLY + LATE
        for decade in DECADES
    ]
    return pl.DataFrame(rows, ["verb", "decade", "freq"], orient="row")


@pytest.fixture
def vectors(workspace, tmp_path):
    rows = [f"{word} 1 0.{n} 0" for n, word in enumerate(EARLY)]
    rows += [f"{word} 0 0.{n} 1" for n, word in enumerate(LATE)]
    (tmp_path / "v.txt").write_text("8 3\n" + "\n".join(rows) + "\n")
    workspace.vectors_import("v", tmp_path / "v.txt")
    return "v"


@pytest.mark.parametrize("by", ["types", "collexemes", "meaning"])
def test_long_and_wide_tables_merge_as_the_lines_do(workspace, counts, vectors, by):
    lines = [
        line(f"{word}{decade}", decade, word, left=f"then {n}")
        for word, decade, count in counts.rows()
        for n in range(count)
    ]
    import_lines(workspace, "c", sheet(lines))
    options = {"by": by, "stages": 2, "min_hits": 1, "resamples": 1}
    options |= {"vectors": vectors} if by == "meaning" else {}
    expected = workspace.periodize("c", "<hit/>", **options).table
    wide = counts.pivot("decade", index="verb")
    with_sums = pl.concat([wide, wide.sum().with_columns(verb=pl.lit("Total"))])
    for table in (counts, with_sums, counts.pivot("verb", index="decade")):
        found = workspace.periodize(counts=table, **options).table
        assert found["first", "last"].equals(expected["first", "last"])
        assert found["distance"].to_list() == pytest.approx(expected["distance"].to_list())


@pytest.mark.parametrize("by", ["collexemes", "meaning"])
def test_a_change_is_found_and_none_in_shuffled_decades(workspace, counts, vectors, by):
    options = {"by": by, "min_hits": 1, "resamples": 1}
    options |= {"vectors": vectors} if by == "meaning" else {}
    found = workspace.periodize(counts=counts, **options)
    assert found["stages"]["first"].to_list() == [1800, 1900]
    other = dict(zip(DECADES, np.random.default_rng(1).permutation(DECADES).tolist(), strict=True))
    shuffled = counts.with_columns(pl.col("decade").replace(other))
    assert workspace.periodize(series=shuffled, **options)["stages"].height == 1


def test_a_short_table_has_untested_stages(workspace, counts, vectors):
    short = counts.filter(pl.col("decade").is_between(1870, 1920))
    stages = workspace.periodize(counts=short, by="meaning", vectors=vectors, min_hits=1)["stages"]
    assert 1900 in stages["first"]
    assert not stages["tested"].any()


def test_a_table_of_words_needs_a_measure_of_words(workspace, counts):
    with pytest.raises(WorkbenchError, match="needs --by types"):
        workspace.periodize(counts=counts)
    with pytest.raises(WorkbenchError, match="Give --vectors"):
        workspace.periodize(counts=counts, by="meaning")


YEARS = range(1900, 1960)
NGRAMS = {
    "burned": {year: 100 if year < 1930 else 900 for year in YEARS},
    "Burned": {1905: 7},
    'a "burnt", one': {1910: 1},
    "burnt": {year: 50 for year in YEARS if year != 1903},
}


@pytest.fixture(params=[2012, 2020])
def google(request, tmp_path):
    """The paths of a file of n-grams and of its totals."""
    if request.param == 2012:
        rows = [f"{g}\t{year}\t{n}\t1" for g, own in NGRAMS.items() for year, n in own.items()]
    else:
        rows = [g + "".join(f"\t{y},{n},1" for y, n in own.items()) for g, own in NGRAMS.items()]
    (tmp_path / "1-[a].gz").write_bytes(gzip.compress("\n".join([*rows, ""]).encode()))
    (tmp_path / "totals").write_text(" " + "".join(f"\t{year},1000000,9,9" for year in YEARS))
    return tmp_path / "1-[a].gz", tmp_path / "totals"


def test_ngrams_of_google_books_in_sql(workspace, google):
    rows = workspace.sql(
        f"SELECT ngram, year, count, size FROM google_ngrams('{google[0].parent}/*.gz') "
        f"JOIN google_totals('{google[1]}') USING (year) ORDER BY ALL"
    ).rows()
    assert rows == sorted((g, y, n, 10**6) for g, own in NGRAMS.items() for y, n in own.items())
    with pytest.raises(WorkbenchError, match="may not call google_totals"):
        workspace.sql(f"FROM google_totals('{google[1]}')", session="s")


def test_imported_ngrams_have_every_year_and_feed_periodize_and_growth(workspace, google):
    file, totals = google
    workspace.ngrams_import("burn", file, match="burn(ed|t)", totals=totals, ignore_case=True)
    counts = dict(workspace.sql("SELECT ngram || year, count FROM burn").rows())
    assert (len(counts), counts["burned1905"], counts["burnt1903"]) == (120, 107, 0)
    periods = workspace.periodize(series="FROM burn", periods=10, stages=2)["periods"]
    assert periods["burnt per million"].to_list() == [45, 50, 50, 50, 50, 50]
    stages = workspace.periodize(series="FROM burn WHERE ngram = 'burned'")["stages"]
    assert 1930 in stages["first"]
    assert workspace.growth(series="FROM burn").table["series"].to_list() == ["burned", "burnt"]


def test_a_file_of_other_contents_is_named(workspace, google, tmp_path):
    (tmp_path / "notes.txt").write_text("burned\tin\tthe fire\n")
    with pytest.raises(WorkbenchError, match=r"notes\.txt.*no n-grams"):
        workspace.ngrams_import("b", tmp_path / "notes.txt", match="burned", totals=google[1])
