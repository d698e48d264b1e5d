"""What the clusters and labels of `usages` are like, and what its finding says of them."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from tests.corpora import add_corpus
from tests.semantic_corpus import add_vectors, cosine

SENSES = {"money": ["loan", "debt", "coin", "rate"], "river": ["boat", "reed", "fish", "mud"]}


@pytest.fixture
def vectors(workspace):
    random = np.random.default_rng(0)
    words = {
        word: np.eye(4)[number] + random.normal(0, 0.2, 4)
        for number, own in enumerate([*SENSES.values(), ["old"]])
        for word in own
    }
    add_vectors(workspace, "m", words)
    return words


@pytest.fixture
def corpus(workspace, vectors):
    """Each text has 10 lines of `bank`. Those about money are 2 until 1900, and then 9."""
    random = np.random.default_rng(1)
    documents = []
    for number in range(20):
        year, lines = 1800 + 10 * number, []
        for line in range(10):
            sense = "money" if line < (2 if year < 1900 else 9) else "river"
            a, b, c = random.choice(SENSES[sense], 3)
            lines.append(f"{a}/NOUN the/DET {b}/NOUN bank/NOUN ,/PUNCT old/ADJ {c}/NOUN")
        documents.append((f"d{number}", year, " | ".join(lines)))
    return add_corpus(workspace, "c", documents, ("word", "upos"))


def usages(corpus, query='"bank"', **options):
    return corpus.usages(query, vectors="m", window=3, **options)


def context_of(row):
    return [*row["before"].split()[-3:], *row["after"].split()[:3]]


def test_typical_words_are_counted_by_line_and_ranked_by_g2(corpus):
    result = usages(corpus, clusters=2)
    lines = result.table.rows(named=True)
    counts = Counter((row["cluster"], word) for row in lines for word in set(context_of(row)))
    words = result["words"]
    assert set(words.filter(cluster="1")["word"]) == set(SENSES["money"])
    assert set(words.filter(cluster="2")["word"]) == set(SENSES["river"])
    for number, row in enumerate(words.iter_rows(named=True)):
        own, others = (110, 90) if row["cluster"] == "1" else (90, 110)
        count = counts[row["cluster"], row["word"]]
        table = [[count, own - count], [0, others]]
        assert (row["lines"], row["other_lines"]) == (count, 0)
        assert row["g2"] == pytest.approx(chi2_contingency(table, False, "log-likelihood")[0])
        assert len(result.lines(number, "words")) == count
    assert words.filter(cluster="1")["g2"].is_sorted(descending=True)


def test_central_lines_are_closest_to_the_mean_vector(corpus, vectors):
    result = usages(corpus, clusters=2)
    lines = [
        np.mean([vectors[word] for word in context_of(row) if word in vectors], axis=0)
        for row in result.table.filter(cluster="2").rows(named=True)
    ]
    expected = sorted((cosine(line, np.mean(lines, axis=0)) for line in lines), reverse=True)
    central = result["central"].filter(cluster="2")
    assert central["similarity"].to_list() == pytest.approx(expected[:10], abs=1e-6)
    assert result["clusters"]["before"][1] == central["before"][0]
    assert result.lines(10, "central").table["hit"].to_list() == [central["hit"][0]]


def test_shares_over_time(corpus):
    result = usages(corpus, clusters=2, label="upos", periods=100)
    periods = result["periods"]
    assert periods["period", "cluster", "lines", "all_lines", "share"].rows() == [
        (1800, "1", 20, 100, 0.2),
        (1900, "1", 90, 100, 0.9),
        (1800, "2", 80, 100, 0.8),
        (1900, "2", 10, 100, 0.1),
    ]
    assert (periods["share_low"] < periods["share"]).all()
    assert [len(result.lines(row, "periods")) for row in range(4)] == [20, 90, 80, 10]
    assert result["clusters"]["over_time"].to_list() == ["▃█", "█▂"]
    assert result.figures[-1].panels[0].layers[0].y == pytest.approx([20, 90])


def test_a_saved_coding_is_corrected_and_its_shares_are_those_of_all_lines(workspace, corpus):
    first = usages(corpus, clusters=2, save_coding="senses").table.filter(cluster="1").head(5)
    corpus.code_set("senses", "cluster", "2", query=first["hit", "cpos"], overwrite=True)
    result = usages(corpus, coding="senses", label="cluster", periods=100, sample=20)
    assert result["labels"]["lines"].to_list() == [20, 20]
    assert result["periods"].filter(label="1")["lines"].to_list() == [15, 90]
    assert "no evidence of senses" in result.finding
    assert "p <" not in result.finding
    legend = result.figures[0].panels[0].series()
    assert all(re.fullmatch(r"[12]: \w+, \w+, \w+", name) for name in legend)


def test_undated_lines_have_no_history(workspace, vectors):
    text = "loan debt coin bank rate loan coin | boat reed mud bank fish boat mud | " * 5
    corpus = add_corpus(workspace, "c", [("a", None, text + "old")], ("word",))
    result = usages(corpus)
    assert "periods" not in result.names
    assert "over_time" not in result["clusters"]
    assert result["clusters"]["lines"].to_list() == [5, 5]


def test_the_finding_of_clusters(corpus):
    result = usages(corpus, clusters=2)
    first, second = (result["words"].filter(cluster=name)["word"][0] for name in "12")
    assert "The 200 lines were divided into 2 clusters (silhouette 0." in result.finding
    assert f"marked by ‘{first}’ (55%) and ‘{second}’ (45%)." in result.finding
    assert result.first_table == "clusters"
    assert "too little to tell" in usages(corpus, clusters=3, where="year = 1800").finding


def test_the_finding_of_labels(corpus):
    lines = corpus.search('"bank"').table

    def labelled(senses):
        hits = pl.DataFrame({"cpos": lines["cpos"], "sense": senses}).drop_nulls()
        return usages(corpus, hits, label="sense", balance=False)

    apart = labelled(
        ["a" if text.split()[-1] in SENSES["money"] else "b" for text in lines["before"]]
    )
    assert apart["separation"]["cross_validated"][0] == 1
    assert "‘a’ and ‘b’ differ (p < 0.001): 100% of 200 lines" in apart.finding
    assert "against 55% by guessing" in apart.finding
    alike = labelled(["ab"[line // 10 % 2] for line in range(200)])
    assert alike.finding.startswith("No clear difference")
    assert f"{alike['separation']['cross_validated'][0]:.0%} of 200" in alike.finding
    assert "too little to tell" in labelled(["a", "a", "a", "b"] + [None] * 196).finding
