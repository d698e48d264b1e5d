import math
from collections import Counter

import polars as pl
import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError

PARSED = ("word", "lemma", "upos", "head", "dep")
COLD_WAR = "they/they/PRON/2/nsubj won/win/VERB/0/ROOT cold/cold/ADJ/4/amod wars/war/NOUN/2/dobj"
JUST_PEACE = "win/win/VERB/0/ROOT just/just/ADJ/3/amod peace/peace/NOUN/1/dobj ././PUNCT/3/punct"
LONG_WAR = "long/long/ADJ/2/amod war/war/NOUN/0/ROOT !/!/PUNCT/2/punct"
SPACY_OF = "acts/act/NOUN/0/ROOT of/of/ADP/1/prep war/war/NOUN/2/pobj"
UD_OF = "acts/act/NOUN/0/root of/of/ADP/3/case war/war/NOUN/1/nmod"


@pytest.fixture
def corpus(workspace):
    early = " | ".join([LONG_WAR] * 4 + [COLD_WAR] + [JUST_PEACE] * 3 + [SPACY_OF])
    late = " | ".join([COLD_WAR] * 5)
    return add_corpus(workspace, "c", [("a", 1850, early), ("b", 1950, late)], PARSED)


def counts(table):
    return {
        (relation, word): n for relation, word, n in table["relation", "word", "observed"].rows()
    }


def test_relations_and_log_dice(corpus):
    result = corpus.sketch("war")
    assert result.table.columns[:4] == ["relation", "word", "observed", "log_dice"]
    assert counts(result.table) == {
        ("amod", "cold"): 6,
        ("amod", "long"): 4,
        ("head:dobj", "win"): 6,
        ("head:prep_of", "act"): 1,
        ("head:pobj", "of"): 1,
    }
    win = result.table.filter(word="win")["log_dice"].item()
    assert win == pytest.approx(14 + math.log2(2 * 6 / (11 + 9)))
    assert result["columns"].columns == ["adjectives", "object of", "… of war", "head:pobj"]
    assert result["columns"]["adjectives"].to_list() == ["cold 13.5", "long 13.1"]
    assert result.lines(1, "columns", "adjectives").table["collocate"].to_list() == ["long"] * 4
    with pytest.raises(WorkbenchError, match="empty"):
        result.lines(1, "columns", "object of")


@pytest.mark.parametrize("sentence", [SPACY_OF, UD_OF])
def test_prepositions_in_both_schemes(workspace, sentence):
    corpus = add_corpus(workspace, "c", [("a", 1900, sentence)], PARSED)
    assert counts(corpus.sketch("act").table)["prep_of", "war"] == 1
    assert corpus.collocates('"war"', relation="head:prep_of").table["word"].to_list() == ["act"]
    assert not len(corpus.collocates('"war"', relation="prep_under"))


def test_every_relation_has_the_numbers_of_collocates(workspace, demo):
    result = demo.sketch("treaty", where="year < 1900")
    columns = ["word", "observed", "log_dice"]
    for relation in result.table["relation"].unique(maintain_order=True).head(8):
        alone = demo.collocates('[lemma="treaty"%c]', relation=relation, where="year < 1900")
        assert result.table.filter(relation=relation)[columns].equals(alone.table[columns])
    objects = workspace.sql(
        "SELECT lower(head_lemma), count(DISTINCT head) FROM dependencies('sotu') "
        "WHERE lower(lemma) = 'treaty' AND dep = 'dobj' GROUP BY 1"
    )
    found = demo.sketch("treaty").table.filter(relation="head:dobj")
    assert dict(found.select(pl.col("word").str.to_lowercase(), "observed").rows()) == dict(
        objects.rows()
    )
    assert len(result.lines(0)) == result.table["observed"][0]


def test_two_words(corpus):
    result = corpus.sketch("war", against="peace")
    win = result.table.filter(word="win")
    assert win["node", "observed"].rows() == [("war", 6), ("peace", 3)]
    lead = math.log2((6 / (11 + 9)) / (3 / (3 + 9)))
    assert win["difference"].to_list() == pytest.approx([lead, -lead])
    shown = result["columns"].select("typical of", pl.col("adjectives").str.head(4))
    assert shown.rows() == [("war", "cold"), ("war", "long"), ("peace", "just")]
    assert result.lines(2, "columns").table["text"].to_list() == ["peace"] * 3
    assert "of ‘war’ (11 uses): ‘cold’" in result.finding
    assert "of ‘peace’ (3 uses): ‘just’" in result.finding
    assert "not tested" in result.finding


def test_periods(corpus):
    result = corpus.sketch("war", periods=100)
    cold = result.table.filter(word="cold")
    assert cold["period", "observed"].rows() == [(1800, 1), (1900, 5)]
    assert cold["log_dice"].to_list() == pytest.approx([14 + math.log2(2 / 7), 14])
    assert cold["difference"][1] == pytest.approx(math.log2(7 / 2))
    assert "of 1800-1899 (6 uses): ‘long’; of 1900-1999 (5 uses): ‘win’" in result.finding
    assert set(corpus.sketch("war", by_period=True).table["period"]) == {1850, 1950}


@pytest.mark.parametrize("window", [1, 2])
def test_without_parses_neighbours_are_counted_by_side_and_class(workspace, window):
    text = "big/ADJ old/ADJ x/NOUN runs/VERB ,/PUNCT | x/NOUN ,/PUNCT runs/NOUN | old/ADJ x/NOUN"
    corpus = add_corpus(workspace, "c", [("a", 1900, text)], ("word", "upos"))
    expected = Counter()
    for sentence in text.split(" | "):
        tokens = [token.split("/") for token in sentence.split()]
        at = tokens.index(["x", "NOUN"])
        for place, (word, tag) in enumerate(tokens):
            if 0 < abs(place - at) <= window and tag != "PUNCT":
                expected[f"{'left' if place < at else 'right'} {tag}", word] += 1
    result = corpus.sketch("x", window=window)
    assert counts(result.table) == expected
    verb = result.table.filter(relation="right VERB")["log_dice"].item()
    assert verb == pytest.approx(14 + math.log2(2 / (3 + 1)))
    assert [len(result.lines(n)) for n in range(len(result))] == result.table["observed"].to_list()
    bare = add_corpus(workspace, "bare", [("a", 1900, "a x b")], ("word",))
    assert counts(bare.sketch("x").table) == {("left", "a"): 1, ("right", "b"): 1}


def test_without_parses_the_open_classes_come_first_and_all_have_plain_names(workspace):
    text = "the/DET old/ADJ war/NOUN of/ADP Troy/PROPN"
    corpus = add_corpus(workspace, "c", [("a", 1900, text)], ("word", "upos"))
    assert corpus.sketch("war")["columns"].columns == [
        *("adjectives before", "determiners before", "adpositions after", "names after")
    ]


def test_how_a_word_may_be_typed(corpus):
    for typed in ("War", " wars ", "war/noun"):
        assert counts(corpus.sketch(typed).table) == counts(corpus.sketch("war").table)
    for typed in ("wor", "war/VERB", "", ".*"):
        with pytest.raises(WorkbenchError, match="has no word"):
            corpus.sketch(typed)
    with pytest.raises(WorkbenchError, match="Both words"):
        corpus.sketch("war", against="wars")


def test_words_without_a_lemma_are_not_one_word(workspace):
    text = "to/to London/ came/come | in/in York/ came/come | to/to London/ went/go ./"
    corpus = add_corpus(workspace, "c", [("a", 1600, text)], ("word", "lemma"))
    london = corpus.sketch("London")
    assert counts(london.table) == {("left", "to"): 2, ("right", "come"): 1, ("right", "go"): 1}
    come = corpus.sketch("come")
    assert counts(come.table) == {("left", "to"): 1, ("left", "in"): 1}
    assert any("no lemma, such as 'London'" in note for note in come.notes)
    assert sorted(corpus.collocates('"went"', window=2).table["word"]) == ["to"]


def test_options(corpus):
    assert len(corpus.sketch("war", min_count=5)) == 2
    assert corpus.sketch("war", top=1)["columns"].height == 1
    assert ("head:dobj", "won") in counts(corpus.sketch("wars", attribute="word").table)


def test_findings(corpus):
    finding = corpus.sketch("war").finding
    assert "11 uses of ‘war’" in finding
    assert "‘cold’ (adjectives, 6 times)" in finding
    assert "too little to tell" in corpus.sketch("act").finding
    assert "too little to tell" in corpus.sketch("peace", where="year > 1900").finding
    assert "has uses in 1 period" in corpus.sketch("peace", by_period=True).finding
