import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus, shuffle_years
from tests.semantic_corpus import CHANGE, WAY, add_classes, add_vectors, classical_mds, cosine
from workbench import WorkbenchError

REAL_WAY = r'verb:[upos="VERB"] [pos="PRP\$"] "way" [upos="ADP"]'
VECTORS = {"a": [1, 0, 0], "b": [2, 1, 0], "c": [0, 3, 1], "d": [0, 1, 4]}


def test_a_new_class_is_dated_and_named_while_the_counts_stay_level(workspace):
    corpus = add_classes(workspace)
    counts = corpus.frequency(WAY).table
    assert counts["hits"].n_unique() == counts["types"].n_unique() == 1
    for by in ("frequency", "types"):
        assert corpus.periodize(WAY, by=by)["stages"].height == 1
    result = corpus.periodize(WAY, by="meaning")
    assert result["stages"]["first"].to_list() == [1850, CHANGE]
    assert result["stages"]["support"][1] > 0.95
    top = result["semtyp"].filter(stage=CHANGE).head(5)
    assert set(top["word"]) == {f"talk{n}" for n in range(5)}
    assert top["new"].all()
    new = [layer for layer in result.figure_data("map").panels[1].layers if "this" in layer.label]
    assert set(new[0].texts) == set(top["word"])


def test_shuffled_years_give_one_stage(workspace):
    corpus, single = add_classes(workspace), 0
    for seed in range(30):
        shuffle_years(workspace, "classes", seed)
        single += corpus.periodize(WAY, by="meaning", resamples=1)["stages"].height == 1
    assert single >= 27


@pytest.fixture
def small(workspace):
    add_vectors(workspace, "m", VECTORS)
    texts = {1900: "a a a b", 1910: "a b b c zz", 1920: "c d d"}
    return add_corpus(workspace, "c", [(f"d{y}", y, text) for y, text in texts.items()])


def test_merges_semtyp_coverage_and_map_by_hand(small):
    result = small.periodize("[]", by="meaning", vectors="m", min_hits=0, stages=2)
    vector = {word: np.array(numbers) for word, numbers in VECTORS.items()}
    periods = [np.mean([vector[w] for w in types], axis=0) for types in ("ab", "abc", "cd")]
    early, late = (periods[0] + periods[1]) / 2, periods[2]
    assert result.table["distance"].to_list() == pytest.approx(
        [1 - cosine(periods[0], periods[1]), 1 - cosine(early, late)]
    )
    lean = {word: cosine(early, v) - cosine(late, v) for word, v in vector.items()}
    expected = {(1900, 1920, w): lean[w] for w in "abc"} | {(1920, 1900, w): -lean[w] for w in "cd"}
    assert {row[:3]: row[3] for row in result["semtyp"].rows()} == pytest.approx(expected)
    assert result["coverage"].row(1) == (1910, 4, 3, 5, 4, 0.75)
    assert any("zz" in note for note in result.notes)
    points = result["map"].drop_nulls("x").unique("word").sort("word").select("x", "y")
    np.testing.assert_allclose(points, classical_mds(np.array([*vector.values()])), atol=1e-9)
    assert result["map"].filter("new")["word"].to_list() == ["d"]
    for name in ("semtyp", "coverage", "map"):
        lines = [len(result.lines(row, name)) for row in range(result[name].height)]
        assert lines == result[name]["hits"].to_list()


def test_one_stage_and_faults(small):
    result = small.periodize("[]", by="meaning", vectors="m")
    assert result["semtyp"].is_empty()
    assert any("--stages 2" in note for note in result.notes)
    with pytest.raises(WorkbenchError, match="Fewer than two of the slot's fillers"):
        small.periodize('"zz|a"', by="meaning", vectors="m")
    with pytest.raises(WorkbenchError, match="--vectors is for"):
        small.periodize("[]", vectors="m")


def test_the_way_construction_from_query_to_semtyp(workspace, eltec):
    result = eltec.periodize(REAL_WAY, by="meaning", stages=2)
    assert {"make", "find", "push", "grope"} < set(result["semtyp"]["word"])
    assert result["coverage"]["coverage"].min() > 0.9
    hits, single = eltec.search('[upos="VERB"] "the"').table, 0
    for seed in range(10):
        # Ten times the hits by the end, from the same fillers, are no change of meaning.
        shuffle_years(workspace, "eltec", seed)
        years = hits.select("cpos", "document").join(eltec.documents, "document").sort("cpos")
        chances = 0.01 * 10 ** ((years["year"] - 1840) / 80)
        drawn = years.filter(pl.Series(np.random.default_rng(seed).random(len(years))) < chances)
        result = eltec.periodize(drawn.select("cpos"), by="meaning", resamples=1)
        single += result["stages"].height == 1
    assert single >= 9
