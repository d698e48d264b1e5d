import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from tests.corpora import add_corpus
from tests.ngram_oracle import (
    add_planted,
    add_sentences,
    add_thinned,
    kneser_ney_of,
    sentences_of,
    with_history,
)
from workbench.core import task
from workbench.core.errors import WorkbenchError

PASSIVE = '[pos="MD"] "be" verb:[pos="VBN"]'


@pytest.fixture
def planted(workspace):
    return add_planted(workspace)


def random_texts(workspace, layout):
    """For each (year, documents, sentences), documents of four-word sentences."""
    random = np.random.default_rng(1)
    documents = [
        (
            f"{year}_{number}",
            year,
            " | ".join(map(" ".join, random.choice(list("abcde"), (size, 4)))),
        )
        for year, count, size in layout
        for number in range(count)
    ]
    return add_corpus(workspace, "random", documents, ("word",))


def test_mle_equals_a_naive_calculation_on_a_real_corpus(workspace, demo):
    decades = defaultdict(list)
    for _, year, words in sentences_of(workspace, "sotu", "norm", "year < 1830"):
        decades[year // 10 * 10].append(words)
    expected = []
    for sentences in decades.values():
        grams = with_history(sentences, 3)
        counts, contexts = Counter(grams), Counter(gram[:-1] for gram in grams)
        expected.append([-math.log2(counts[g] / contexts[g[:-1]]) for g in grams])
    result = demo.surprisal("[]", estimator="mle", where="year < 1830")
    assert result.table.columns[:3] == ["period", "hits", "mean_surprisal"]
    np.testing.assert_allclose(result["hits"]["surprisal"], np.concatenate(expected), atol=1e-12)
    np.testing.assert_allclose(result.table["mean_surprisal"], list(map(np.mean, expected)))


@pytest.mark.parametrize(("history", "discount", "folds"), [(3, 0.75, 5), (1, 0.5, 3)])
def test_each_document_is_scored_by_a_model_of_the_others(workspace, history, discount, folds):
    corpus = random_texts(workspace, [(1900, folds, 20), (1950, folds, 20)])
    sentences, expected = sentences_of(workspace, "random", "word"), []
    for name, year, words in sentences:
        others = [s for other, when, s in sentences if when == year and other != name]
        # The vocabulary has one place for a token without a value.
        model = kneser_ney_of(with_history(others, history), 6, discount)
        expected += [-math.log2(model(gram)) for gram in with_history([words], history)]
    result = corpus.surprisal("[]", history=history, discount=discount, folds=folds)
    np.testing.assert_allclose(result["hits"]["surprisal"], expected)


@pytest.mark.parametrize("documents", [(10, 100), (20, 20)])
def test_periods_that_differ_tenfold_in_size_score_alike(workspace, demo, documents):
    sentences = len(workspace.folder.corpus("sotu").sentence_edges) - 1
    order = np.random.default_rng(1).permutation(sentences)
    parts = zip((1800, 1900), np.split(order, [sentences // 11]), documents, strict=True)
    texts = [(year, own) for year, part, count in parts for own in np.array_split(part, count)]
    dealt = add_sentences(workspace, "dealt", "sotu", texts)
    small, large = dealt.surprisal('[pos="NN"]').table["mean_surprisal"]
    assert abs(large - small) < 0.2
    small, large = dealt.surprisal('[pos="NN"]', estimator="mle").table["mean_surprisal"]
    assert large - small > 0.2


def test_a_pattern_that_only_gets_rarer_keeps_its_surprisal(workspace, demo):
    changes = {True: [], False: []}
    for seed in range(3):
        thinned = add_thinned(workspace, "sotu", PASSIVE, seed)
        for equal_hits, found in changes.items():
            table = thinned.surprisal(PASSIVE, equal_hits=equal_hits).table
            found.append(table["mean_surprisal"].diff()[1])
    assert abs(np.mean(changes[True])) < 0.3
    assert np.mean(changes[False]) > 1


def test_every_model_learns_from_the_same_number_of_hits(workspace):
    """All hits are alike, so their surprisal depends only on how many the model has seen."""
    documents = [
        (f"{year}_{number}", year, " | ".join(["x y"] * hits + ["a b"] * (100 - hits)))
        for year, hits in ((1900, 5), (1910, 20), (1920, 60))
        for number in range(5)
    ]
    corpus = add_corpus(workspace, "c", documents, ("word",))
    result = corpus.surprisal('"x" @"y"', history=1)
    assert "Each model learned from 20 hits." in result.notes
    # The vocabulary has five places, and four different pairs of words were seen.
    alone = (1 - 0.75 + 0.75 * 4 / 5) / 4
    expected = -math.log2((20 - 0.75 + 0.75 * alone) / 20)
    assert result.table["mean_surprisal"].to_list() == pytest.approx([expected] * 3)


def test_a_period_with_very_few_hits_has_no_surprisal(workspace, tmp_path):
    documents = [
        (f"{year}_{number}", year, " | ".join(["x y"] * hits + ["a b"] * (100 - hits)))
        for year, hits in ((1900, 1), (1910, 50), (1920, 60))
        for number in range(5)
    ]
    result = add_corpus(workspace, "c", documents, ("word",)).surprisal('"x" @"y"')
    assert result.table["hits"].to_list() == [5, 250, 300]
    assert result.table["mean_surprisal"].is_null().to_list() == [True, False, False]
    assert "too few hits for a model: 1900." in " ".join(result.notes)
    assert result["bands"]["period"].unique().to_list() == [1910, 1920]
    assert result["fillers"]["avs"].null_count() == 1
    assert len(result.lines(0)) == 5
    for figure in result.figures:
        result.plot(tmp_path / "figure.svg", figure.name)


def test_narrowing_fillers_lower_surprisal_and_the_type_token_ratio(planted):
    result = planted.surprisal(PASSIVE)
    for column in ("mean_surprisal", "ttr", "rarefied_ttr", "filler_ttr"):
        assert result.table[column].is_sorted(descending=True)
    assert result.table["mean_surprisal"][-1] == pytest.approx(math.log2(5), abs=0.6)
    assert result.table["high"][-1] < result.table["low"][0]
    shares = result["bands"].filter(band="very high")["share"]
    assert shares[0] > 0.8 > 0.1 > shares[-1]


def test_the_tables_summarize_the_hits(demo):
    result = demo.surprisal(PASSIVE, periods=50, phrases=3)
    lines = result.lines(1).table
    hits = result["hits"].filter(period=1850)
    period = result.table.row(1, named=True)
    assert lines["surprisal"].equals(hits["surprisal"])
    assert period["ttr"] == pytest.approx(lines["text"].n_unique() / lines.height)
    assert period["context_ttr"] == pytest.approx(hits["context"].n_unique() / hits.height)
    made = result["fillers"].filter(period=1850, filler="make").row(0, named=True)
    assert made["avs"] == pytest.approx(hits.filter(filler="make")["surprisal"].mean())
    assert made["overall_avs"] == pytest.approx(
        result["hits"].filter(filler="make")["surprisal"].mean()
    )

    bands = result["hits"].sort("surprisal")["band"]
    assert bands.is_sorted()
    np.testing.assert_allclose(bands.unique_counts() / len(bands), 0.2, atol=0.005)
    low = hits.filter(band="low")
    assert result["bands"].filter(period=1850, band="low")["share", "context_ttr"].row(
        0
    ) == pytest.approx((low.height / hits.height, low["context"].n_unique() / low.height))
    predictable = (hits["context"] + " " + lines["verb"]).filter(hits["band"] <= "low")
    phrase, count = Counter(predictable).most_common(1)[0]
    phrases = result["phrases"].filter(period=1850)
    assert phrases.height == 3
    assert phrases.row(0)[1:4] == (phrase, count, pytest.approx(100 * count / hits.height))
    for name in ("fillers", "bands", "phrases"):
        assert len(result.lines(2, name)) == result[name]["hits"][2]
    assert result.lines(7, "hits").table["hit"].to_list() == [result["hits"]["hit"][7]]


def test_a_context_at_the_start_of_a_sentence_is_marked(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "a b c d e | f")], ("word",))
    contexts = corpus.surprisal("[]", estimator="mle")["hits"]["context"]
    assert contexts.to_list() == ["<s>", "<s> a", "<s> a b", "a b c", "b c d", "<s>"]


def test_surprisal_sorts_a_concordance_and_joins_in_sql(workspace, planted):
    hits = planted.surprisal(PASSIVE, session="s", step="passive")["hits"]
    lines = planted.search("step:passive.hits", sort="surprisal desc", session="s").table
    assert lines["surprisal"].to_list() == sorted(hits["surprisal"], reverse=True)
    joined = workspace.sql(
        "SELECT DISTINCT pos FROM steps.passive.hits h JOIN planted.tokens t ON t.cpos = slot_cpos",
        session="s",
    )
    assert joined["pos"].to_list() == ["VBN"]


def test_thin_periods_are_left_out_and_starve_no_other(workspace):
    layout = [(1900, 2, 500), (1910, 5, 2), (1920, 10, 100), (1930, 10, 200), (1940, 10, 200)]
    corpus = random_texts(workspace, layout)
    result = corpus.surprisal('"a"')
    assert result.table["period"].to_list() == [1920, 1930, 1940]
    notes = " ".join(result.notes)
    assert "under 5 documents for a model: 1900." in notes
    assert "too little text for a model: 1910." in notes
    assert "from 3,200 tokens" in notes
    assert corpus.surprisal('"a"', training=4000).table["period"].to_list() == [1930, 1940]


def test_default_periods_widen_until_they_have_enough_documents(workspace):
    corpus = random_texts(workspace, [(year, 1, 10) for year in range(1800, 1900, 10)])
    assert corpus.surprisal('"a"').table["period"].to_list() == [1800, 1850]
    with pytest.raises(WorkbenchError, match="wider --periods"):
        corpus.surprisal('"a"', periods=10)


def test_a_comparison_corpus_stands_beside_it(planted, demo, tmp_path):
    result = planted.surprisal(
        PASSIVE, reference="sotu", reference_query='"be" v:[pos="VBN"]', periods=50
    )
    theirs = result.table.filter(corpus="sotu", period=1850)
    assert theirs["hits"][0] == len(demo.search('"be" [pos="VBN"]', where="year // 50 = 37"))
    assert result["hits"].height == len(planted.search(PASSIVE))
    assert len(result.lines(len(result) - 1)) == result.table["hits"][-1]
    assert [panel.title for panel in result.figure_data("bands").panels] == ["planted", "sotu"]
    for figure in result.figures:
        result.plot(tmp_path / "figure.svg", figure.name)


def test_parts_groups_and_variants_get_their_own_rows(planted):
    parts = planted.surprisal(PASSIVE, against="genre = 'b'").table
    groups = planted.surprisal(PASSIVE, group="genre").table
    assert groups["group"].unique_counts().to_list() == [5, 5]
    assert groups["mean_surprisal"].equals(parts["mean_surprisal"])
    variants = planted.surprisal(variant={"passive": PASSIVE, "past": '[pos="VBD"]'}).table
    passive = variants.filter(variant="passive")
    assert passive["mean_surprisal"].equals(planted.surprisal(PASSIVE).table["mean_surprisal"])
    assert passive["share"].to_list() == pytest.approx(passive["hits"] / 1800)


def test_slot_attribute_and_unit(planted):
    assert planted.surprisal(PASSIVE, attribute="pos")["fillers"]["filler"][0] == "VBN"
    assert planted.surprisal(PASSIVE, slot="match")["hits"]["filler"][0] == "will"
    assert planted.surprisal(PASSIVE, unit="pos").table["mean_surprisal"].max() < 0.1
    assert planted.surprisal(PASSIVE, predict="pos").table["mean_surprisal"].max() < 0.1
    result = planted.surprisal('[pos="NN"] v:[pos="MD"]? [pos="VB.?"]')
    assert result["hits"].height == len(planted.search(PASSIVE))
    assert "nothing in the slot" in " ".join(result.notes)


def test_results_follow_the_seed_but_not_the_threads(planted, monkeypatch):
    digests = planted.surprisal(PASSIVE).digests()
    assert planted.surprisal(PASSIVE, seed=2).digests() != digests
    monkeypatch.setattr(task, "CORES", 1)
    assert planted.surprisal(PASSIVE).digests() == digests


@pytest.mark.parametrize("estimator", ["kneser-ney", "mle"])
def test_periods_without_hits_have_no_mean(planted, estimator, tmp_path):
    table = planted.surprisal('"unheard"', estimator=estimator).table
    assert table["hits", "mean_surprisal"].rows() == [(0, None)] * 5
    hits = "SELECT cpos FROM planted.tokens WHERE cpos < 700 AND word = 'will'"
    result = planted.surprisal(hits, estimator=estimator)
    assert result.table["mean_surprisal"].count() == 1
    assert result.table["low"].count() == 0
    for figure in result.figures:
        result.plot(tmp_path / "figure.svg", figure.name)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"training": 10**6}, "more --training"), ({"reference_query": "[]"}, "needs a --reference")],
)
def test_impossible_options_are_refused(planted, options, message):
    with pytest.raises(WorkbenchError, match=message):
        planted.surprisal(PASSIVE, **options)


def authors(workspace, count):
    """Two decades, in which each author repeats a phrase of their own in three texts."""
    documents = [
        (f"{year}_{n}_{text}", year, f"x y{year}_{n} | " * 9 + "a b", {"author": f"{year}_{n}"})
        for year in (1900, 1910)
        for n in range(count)
        for text in range(3)
    ]
    return add_corpus(workspace, "c", documents, ("word",))


def test_no_model_has_seen_the_author_whose_hits_it_scores(workspace):
    corpus = authors(workspace, 6)
    result = corpus.surprisal('"x" @[]')
    assert "The unit is the author." in result.notes
    assert result["hits"]["surprisal"].min() > 8
    assert corpus.surprisal('"x" @[]', unit="document").table["mean_surprisal"].max() < 5


def test_periods_with_few_authors_have_folds_of_documents(workspace):
    result = authors(workspace, 3).surprisal('"x" @[]')
    assert result.table["period"].to_list() == [1900, 1910]
    assert "describes these texts, not the language" in " ".join(result.notes)


def test_a_shift_of_genre_leaves_the_mean_at_a_constant_mix_alone(workspace):
    texts = {"set": "x y | " * 16, "free": "".join(f"z w{n} | " for n in range(16))}
    documents = [
        (f"{year}_{n}", year, texts[genre] + "a", {"genre": genre})
        for year, free in ((1900, 2), (1910, 8))
        for n in range(10)
        for genre in ["free" if n < free else "set"]
    ]
    corpus = add_corpus(workspace, "c", documents, ("word",))
    table = corpus.surprisal('"x|z" @[]', estimator="mle").table
    assert table["mean_surprisal"].to_list() == pytest.approx([0.8, 3.2])
    assert table["mean_surprisal_held"].to_list() == pytest.approx([2, 2])
    assert "mean_surprisal_held" not in corpus.surprisal('"x"', hold="none").table


def test_a_condition_in_the_query_narrows_the_training_text(planted):
    written = planted.surprisal(f'{PASSIVE} :: match.text_genre="a"')
    assert written.digests() == planted.surprisal(PASSIVE, where="genre = 'a'").digests()


def test_groups_of_a_slots_value_and_of_several_fields(planted):
    table = planted.surprisal('v:[pos="MD|VBD"]', group="genre,v.pos").table
    assert table["group"].unique().sort().to_list() == ["a, MD", "a, VBD", "b, MD", "b, VBD"]


def test_a_small_corpus_is_halved_if_no_width_gives_two_periods(workspace):
    # The spans of 50 years hold 1, 8 and 3 documents, and the centuries 9 and 3.
    years = [1845, 1850, 1855, 1860, 1865, 1870, 1885, 1890, 1895, 1900, 1905, 1910]
    corpus = random_texts(workspace, [(year, 1, 20) for year in years])
    result = corpus.surprisal("[]")
    assert result.table["period", "hits"].rows() == [(1845, 6 * 80), (1885, 6 * 80)]
    assert any("an early and a late half" in note for note in result.notes)
