import math
from collections import Counter

import numpy as np
import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError
from workbench.analyses.association.collocates import Collocates


@pytest.mark.parametrize(("left", "right"), [(2, 2), (0, 3), (4, 1)])
def test_windows_agree_with_a_loop(workspace, left, right):
    random = np.random.default_rng(left)
    texts = [random.choice(list("xabcd"), random.integers(1, 30)).tolist() for _ in range(12)]
    corpus = add_corpus(
        workspace, "c", [(f"d{n}", 1900, " ".join(text)) for n, text in enumerate(texts)]
    )
    near = Counter(
        word
        for text in texts
        for at, word in enumerate(text)
        if word != "x" and "x" in text[max(at - right, 0) : at + left + 1]
    )
    totals = Counter(word for text in texts for word in text)
    result = corpus.collocates('"x"', left=left, right=right)
    assert dict(result.table.select("word", "observed").rows()) == near
    for number, row in enumerate(result.table.iter_rows(named=True)):
        word = row["word"]
        assert row["expected"] == pytest.approx(
            near.total() * totals[word] / (totals.total() - totals["x"])
        )
        assert row["log_dice"] == pytest.approx(
            14 + math.log2(2 * near[word] / (totals["x"] + totals[word]))
        )
        assert result.lines(number).table["collocate"].to_list() == [word] * near[word]


def test_options(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "a | x b b c"), ("b", 1950, "x d")])

    def words(**options):
        return sorted(corpus.collocates('"x"', **options).table["word"])

    assert words(window=1) == ["a", "b", "d"]
    assert words(within_sentence=True) == ["b", "c", "d"]
    assert words(min_count=2) == ["b"]
    assert corpus.collocates('"x"', by_period=True).table.filter(period=1950)["word"].to_list() == [
        "d"
    ]
    assert not len(corpus.collocates('"nothing"'))


@pytest.mark.parametrize(
    ("relation", "sql"),
    [
        (
            "amod",
            "SELECT lower(lemma), count(*) FROM dependencies('sotu') WHERE head_word = 'war' AND "
            "dep = 'amod' GROUP BY 1",
        ),
        (
            "head:dobj",
            "SELECT lower(head_lemma), count(DISTINCT head) FROM dependencies('sotu') "
            "WHERE word = 'war' AND dep = 'dobj' GROUP BY 1",
        ),
    ],
)
def test_relations_agree_with_sql(workspace, demo, relation, sql):
    result = demo.collocates('"war"', relation=relation, punctuation=True)
    found = {word.lower(): count for word, count in result.table["word", "observed"].rows()}
    assert found == dict(workspace.sql(sql).rows())
    assert len(result.lines(0)) == result.table["observed"][0]
    with pytest.raises(WorkbenchError, match="amod"):
        demo.collocates('"war"', relation="adjective")


@pytest.fixture
def tagged(workspace):
    text = "love/NOUN x/X ,/PUNCT love/VERB —/NOUN | " * 3 + "deep/ADJ x/X love/NOUN love/VERB"
    return add_corpus(workspace, "c", [("a", 1900, text)], ("word", "upos"))


def test_punctuation_is_not_listed_and_changes_no_other_number(tagged):
    everything = tagged.collocates('"x"', window=3, punctuation=True).table
    assert set(everything["word"]) == {"love", "deep", ",", "—"}
    words = tagged.collocates('"x"', window=3).table
    assert words.equals(everything.filter(everything["word"].is_in(["love", "deep"])))
    assert Collocates.all_former_defaults()["punctuation"] is True


def test_a_word_class_narrows_the_counts_and_the_frequencies(tagged):
    result = tagged.collocates('"x"', window=1, word_class="noun")
    assert result.table["word", "observed", "word_total"].rows() == [("love", 4, 4)]
    assert result.table["log_dice"][0] == 14
    assert len(tagged.collocates('"x"', window=2, word_class="VERB").lines(0)) == 4
    both = tagged.collocates('"x"', window=1, word_class=["ADJ", "PUNCT"])
    assert set(both.table["word"]) == {"deep", ","}
    with pytest.raises(WorkbenchError, match="Did you mean 'NOUN'"):
        tagged.collocates('"x"', word_class="nouns")


def test_findings(tagged):
    result = tagged.collocates('"x"', window=1)
    expected = result.table["expected"][0]
    assert "the 4 hits are ‘love’ and ‘deep’" in result.finding
    assert f"4 times in 1 document, where {expected:.2f} are expected" in result.finding
    assert "‘love’ in the period from 1900" in tagged.collocates('"x"', by_period=True).finding
    assert "too little to tell" in tagged.collocates('"deep"', window=1).finding
    assert "No collocate" in tagged.collocates('"x"', min_count=50).finding
    assert "no hits" in tagged.collocates('"absent"').finding
