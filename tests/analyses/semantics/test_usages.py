import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus
from tests.semantic_corpus import add_classes, add_vectors, classical_mds, cosine, vectors_of
from workbench import WorkbenchError

CUT_OR_TALK = '"cut9|talk9"'
ANY_NINE = 'verb:"(cut|move|talk)9"'


@pytest.fixture
def corpus(workspace):
    corpus = add_classes(workspace)
    corpus.vectors_build("m")
    return corpus


def naive_lines(workspace, table, model, window=10, wanted=("NOUN", "VERB")):
    vectors = vectors_of(workspace, model)
    tokens = workspace.sql("SELECT word || '/' || upos, document FROM classes.tokens").rows()
    lines = []
    for at, document in table["cpos", "document"].rows():
        around = tokens[max(at - window, 0) : at] + tokens[at + 1 : at + 1 + window]
        items = [word for word, own in around if own == document and word.endswith(wanted)]
        lines.append(np.mean([vectors[word] for word in items], axis=0))
    return np.array(lines)


@pytest.mark.parametrize("dimensions", [0, 10])
def test_the_map_is_the_mds_of_mean_context_vectors(workspace, corpus, dimensions):
    corpus.vectors_build("other", dimensions=dimensions)
    table = corpus.usages(CUT_OR_TALK, vectors="other").table
    assert table.columns[:4] == ["hit", "label", "x", "y"]
    expected = classical_mds(naive_lines(workspace, table, "other"))
    np.testing.assert_allclose(table["x", "y"], expected, atol=1e-5)


def test_window_items_and_nearest_lines(workspace, corpus):
    options = {"vectors": "m", "window": 4, "items": '[upos="NOUN"]', "min_items": 1}
    table = corpus.usages(CUT_OR_TALK, **options).table
    lines = naive_lines(workspace, table, "m", 4, "NOUN")
    np.testing.assert_allclose(table["x", "y"], classical_mds(lines), atol=1e-8)
    result = corpus.usages(CUT_OR_TALK, nearest=table["hit"][0], top=3, **options)
    expected = sorted((cosine(lines[0], line) for line in lines[1:]), reverse=True)[:3]
    assert result["nearest"]["similarity"].to_list() == pytest.approx(expected)
    assert result.lines(0, "nearest").table["hit"].to_list() == [result["nearest"]["hit"][0]]
    with pytest.raises(WorkbenchError, match="column hit"):
        corpus.usages(CUT_OR_TALK, nearest="d0:x", **options)


def test_words_of_two_classes_separate_and_words_of_one_do_not(corpus):
    apart = corpus.usages(CUT_OR_TALK, vectors="m", window=2)
    assert apart["separation"].columns[:3] == ["accuracy", "cross_validated", "baseline"]
    assert apart["separation"].row(0)[:3] == (1, 1, 0.5)
    assert apart["regression"].filter(term="x")["p_value"][0] < 0.001
    alike = corpus.usages('"cut9|cut10"', vectors="m", dimensions=3)
    assert alike["separation"]["cross_validated"][0] < 0.6
    assert alike["regression"]["term"].to_list() == ["intercept", "x", "y", "dimension_3"]


def test_groups_are_cut_to_equal_size(corpus):
    hits = corpus.search(CUT_OR_TALK)["fillers"].sort("filler")["hits"].to_list()

    def sizes(**options):
        result = corpus.usages(CUT_OR_TALK, vectors="m", **options)
        assert len(result.lines(1, "groups")) == result["groups"]["lines"][1]
        return result["groups"]["lines"].to_list()

    assert sizes() == [min(hits)] * 2
    assert sizes(balance=False) == hits
    assert sizes(sample=9) == [9, 9]
    assert sizes(min_items=20) < sizes()


def test_landmarks_change_the_map_little(corpus):
    exact, placed = (corpus.usages(CUT_OR_TALK, vectors="m", landmarks=n) for n in (5_000, 100))
    assert 0.95 < abs(np.corrcoef(exact.table["x"], placed.table["x"])[0, 1]) < 1 - 1e-9


def test_what_can_be_a_label(corpus):
    def labels(query=ANY_NINE, **options):
        return corpus.usages(query, vectors="m", **options)["groups"]["label"].to_list()

    assert labels() == labels(label="verb") == labels(label="text") == ["cut9", "move9", "talk9"]
    assert labels(periods=50) == ["1850-1899", "1900-1949"]
    assert labels(label="year", where="year < 1870") == ["1850", "1860"]
    assert labels(None, variant={"b": '"cut9"', "a": '"talk9"'}) == ["a", "b"]
    with pytest.raises(WorkbenchError, match="no label 'sense'"):
        labels(label="sense")
    with pytest.raises(WorkbenchError, match="up to 50"):
        labels(label="document")


def test_clusters_are_saved_and_then_serve_as_coded_senses(corpus):
    options = {"vectors": "m", "window": 2, "attribute": "upos"}
    result = corpus.usages(ANY_NINE, save_coding="k", **options)
    assert result.table["label", "text"].n_unique() == result.table["label"].n_unique() == 3
    assert result["separation"].is_empty()
    assert corpus.usages(ANY_NINE, coding="k", **options)["separation"]["accuracy"][0] == 1
    assert corpus.usages(ANY_NINE, clusters=2, **options).table["label"].n_unique() == 2


def test_lines_that_are_not_coded_are_left_out_or_clustered(corpus):
    options = {"vectors": "m", "window": 2, "attribute": "upos"}
    corpus.usages(ANY_NINE, save_coding="k", sample=30, **options)
    options |= {"coding": "k", "balance": False}
    assert len(corpus.usages(ANY_NINE, **options)) == 30
    result = corpus.usages(ANY_NINE, clusters=3, **options)
    assert result.table["label"].count() == 30 < result.table["cluster"].count()
    assert [figure.name for figure in result.figures] == ["usages", "cluster", "periods"]


def test_saving_never_changes_codes(workspace, corpus):
    def save(clusters, **options):
        return corpus.usages(ANY_NINE, vectors="m", clusters=clusters, save_coding="k", **options)

    save(3, session="s")
    codes = workspace.sql("FROM codings.k")
    assert "already" in save(3).notes[-1]
    assert "not saved" in save(2, session="s").notes[-1]
    with pytest.raises(WorkbenchError, match="new name"):
        save(2)
    assert workspace.sql("FROM codings.k").equals(codes)


def test_samples_of_two_texts_with_borrowed_vectors(workspace):
    random = np.random.default_rng(0)
    words = {
        f"{kind}{n}": random.normal(size=4) + 3 * (kind == "a") for kind in "ab" for n in "123"
    }
    add_vectors(workspace, "m", words)
    texts = [
        (kind, None, " ".join(random.choice([*words][n:][:3], 410)))
        for n, kind in ((0, "a"), (3, "b"))
    ]
    result = add_corpus(workspace, "c", texts, ("word",)).usages(vectors="m")
    assert result["groups"].rows() == [("a", 20), ("b", 20)]
    assert (result.table["cpos_end"] - result.table["cpos"]).unique().to_list() == [19]
    lines = [np.mean([words[w] for w in text.split()], axis=0) for text in result.table["text"]]
    np.testing.assert_allclose(result.table["x", "y"], classical_mds(np.array(lines)), atol=1e-6)
    assert result["separation"]["cross_validated"][0] == 1
    assert any("these texts only" in note for note in result.notes)


def test_thin_data(corpus):
    with pytest.raises(WorkbenchError, match="no lines to map"):
        corpus.usages('"absent"', vectors="m")
    with pytest.raises(WorkbenchError, match="lower --min-items"):
        corpus.usages(CUT_OR_TALK, vectors="m", window=1)
    three = pl.DataFrame({"cpos": [7, 52, 97], "sense": ["a", "b", "b"]})
    assert len(corpus.usages(three, label="sense", vectors="m", balance=False)) == 3


def test_fish_against_wish(workspace, eltec, demo):
    query = '[lemma="fish|wish" & upos="NOUN"]'
    result = eltec.usages(query)
    assert result["separation"]["baseline"][0] == 0.5
    assert result["separation"]["cross_validated"][0] > 0.8
    eltec.vectors_build("novels", preset="contexts")
    query = '[lemma="war|tax" & upos="NOUN"]'
    borrowed = demo.usages(query, vectors="novels", sample=300, dimensions=10)
    assert borrowed["separation"]["cross_validated"][0] > 0.7


def test_the_default_model_is_a_cache_that_follows_the_corpus(workspace, corpus):
    assert corpus.usages(CUT_OR_TALK).table.equals(corpus.usages(CUT_OR_TALK, vectors="m").table)
    corpus = add_classes(workspace, seed=1)
    corpus.vectors_build("m")
    assert corpus.usages(CUT_OR_TALK).table.equals(corpus.usages(CUT_OR_TALK, vectors="m").table)
    assert workspace.vectors_list().table["model"].to_list() == ["m"]


def two_words(workspace, place_of, fields_of):
    """60 texts with ten lines of `one` or `two`, between contexts from c0 to c19."""
    random = np.random.default_rng(1)
    angles = np.linspace(0, 1.5, 20)
    add_vectors(workspace, "line", {f"c{n}": [np.cos(a), np.sin(a)] for n, a in enumerate(angles)})
    documents = []
    for number in range(60):
        fields, share = fields_of(number)
        places = np.clip(place_of(number) + random.integers(-3, 4, 10), 0, 19)
        words = np.where(random.random(10) < share, "one", "two")
        lines = [
            f"{f'c{p} ' * 10}{word} {f'c{p} ' * 10}" for p, word in zip(places, words, strict=True)
        ]
        documents.append((f"d{number}", 1900, "".join(lines), fields))
    return add_corpus(workspace, "c", documents)


def test_folds_and_errors_take_whole_authors(workspace):
    """Each author has a topic and a favourite word, and the two are unrelated but by chance."""
    topics = [2, 17, 5, 9, 3, 15, 8, 12, 7, 14]
    corpus = two_words(
        workspace,
        lambda n: topics[n // 6],
        lambda n: ({"author": f"a{n // 6}"}, 0.9 if n // 6 in (0, 1, 2, 4, 6) else 0.1),
    )
    by_author, by_text = (
        corpus.usages('"one|two"', vectors="line", unit=unit) for unit in (None, "document")
    )
    assert "The unit is the author." in by_author.notes
    assert by_text["regression"]["p_value"][1] < 0.05 < by_author["regression"]["p_value"][1]
    of_authors = corpus.usages('"one|two"', vectors="line", label="author")
    assert "describes these texts, not the language" in " ".join(of_authors.notes)


def test_a_genre_that_decides_both_word_and_context_is_held_constant(workspace):
    corpus = two_words(
        workspace,
        lambda n: 5 + 9 * (n % 2),
        lambda n: ({"genre": "ab"[n % 2]}, 0.2 + 0.6 * (n % 2)),
    )
    held, plain = (corpus.usages('"one|two"', vectors="line", hold=h) for h in (None, "none"))
    assert plain["regression"]["p_value"][1] < 1e-6
    assert held["regression"]["p_value"][1] > 0.05
    of_genres = corpus.usages('"one|two"', vectors="line", label="genre")
    assert of_genres["regression"]["p_independent"].count() == 3
    assert of_genres["regression"]["p_value"].count() == 3


def test_labels_that_a_held_field_decides_are_not_tested(workspace):
    corpus = two_words(workspace, lambda n: 8 + n % 2, lambda n: ({"genre": "ab"[n % 2]}, n % 2))
    result = corpus.usages('"one|two"', vectors="line")
    assert result["regression"]["p_value"].count() == 0
    assert "cannot be told apart" in " ".join(result.notes)
