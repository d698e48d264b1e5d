from collections import Counter

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus
from tests.neural.models import needs_neural, save_tiny_bert
from tests.semantic_corpus import add_vectors
from workbench import WorkbenchError

TOPICS = ("farm", "sea", "court", "church", "war", "shop")
AUTHORS = 24


def add_topics(workspace, topics_of, name="c", fields_of=lambda author: {}, authors=AUTHORS):
    """Each author has two texts, and each sentence has words of one topic, such as sea3.

    `topics_of(author)` has the topic in whose sentences the author uses each further word. The
    second half of the authors writes from 1900 on.
    """
    random, documents = np.random.default_rng(0), []
    for number in range(2 * authors):
        author, sentences = number // 2, []
        for topic in random.permutation(TOPICS * 4):
            words = [f"{topic}{n}/NOUN" for n in random.integers(12, size=20)]
            extra = [f"{word}/VERB" for word, own in topics_of(author).items() if own == topic]
            sentences.append(" ".join([*words[:10], *extra, *words[10:], "./PUNCT"]))
        year = 1900 + 4 * (author - authors // 2)
        fields = {"author": f"a{author}", **fields_of(author)}
        documents.append((f"d{number}", year, " | ".join(sentences), fields))
    return add_corpus(workspace, name, documents, ("word", "upos"))


def is_late(author):
    return author >= AUTHORS // 2


@pytest.fixture
def corpus(workspace):
    """`plough` goes to sea, `pray` stays in church, and one author takes `sue` to war."""
    return add_topics(
        workspace,
        lambda author: {
            "plough": "sea" if is_late(author) else "farm",
            "pray": "church",
            "sue": "war" if author == 20 else "court",
            **({"wire": "shop"} if is_late(author) else {}),
        },
    )


def significant(result):
    return result.table.filter("significant")["word"].to_list()


def test_the_changed_word_leads_and_one_authors_habit_is_no_change(corpus):
    result = corpus.meaning_change()
    assert result.table.columns[:4] == ["word", "change", "baseline", "significant"]
    # The words of three topics have changed a little too, since they lost or gained a context.
    assert significant(result)[0] == "plough"
    assert not {"pray", "sue"} & set(significant(result))
    assert result.table["change"][0] > 3 * result.table["change"][1]
    assert result.table["change"].is_sorted(descending=True)
    first = result.table.row(0, named=True)
    assert (first["early"], first["late"], first["class"]) == (96, 96, "VERB")
    assert (first["lost"][:4], first["gained"][:3]) == ("farm", "sea")
    assert len(result) == 6 * 12 + 3  # neither the full stop nor `wire`, which has no early uses
    assert len(result.lines(0)) == 192
    assert result.lines(0, column="late").table["year"].min() == 1900
    changed = len(significant(result))
    assert f"of {changed} of 75 words changed between 1852-1899 and 1900-1944" in result.finding
    assert "most changed are ‘plough’, " in result.finding
    assert result.finding.endswith("(Unit: author.)")


def test_a_few_authors_make_a_change_only_if_documents_are_the_units(workspace):
    habits = {1: "war", 5: "war", **dict.fromkeys(range(18, 24), "war")}
    corpus = add_topics(workspace, lambda author: {"sue": habits.get(author, "court")})
    by_author, by_text = (corpus.meaning_change(word="sue", unit=u) for u in (None, "document"))
    assert by_text.table["p_value"][0] < 0.05 < by_author.table["p_value"][0]
    assert by_author.finding.startswith("No clear change was found in the use of ‘sue’")


def test_where_nothing_changed_nothing_is_found(workspace):
    result = add_topics(workspace, lambda author: {"sue": TOPICS[author % 3]}).meaning_change()
    assert significant(result) == []
    assert result.finding.startswith("No change of use beyond chance was found in any of 73 words")


def test_a_change_in_the_mix_of_genres_is_held_constant(workspace):
    def is_novel(author):
        return is_late(author) != (author % 6 == 0)

    corpus = add_topics(
        workspace,
        lambda author: {"sue": "war" if is_novel(author) else "court"},
        fields_of=lambda author: {"genre": str(is_novel(author)), "half": str(is_late(author))},
    )
    assert significant(corpus.meaning_change(hold="none"))[0] == "sue"
    assert significant(corpus.meaning_change()) == []
    confounded = corpus.meaning_change(hold="half")
    assert "cannot be told apart" in confounded.finding
    assert not len(confounded)


def test_the_counts_by_period_are_in_sql(workspace, corpus):
    corpus.meaning_change(periods="1850-1899,1900-1949", words=["plough", "pray"])
    expected = Counter()
    tokens = workspace.sql("SELECT document, year, word FROM c.tokens ORDER BY cpos")
    for (_, year), text in tokens.group_by("document", "year"):
        words = text["word"].to_list()
        for at, word in enumerate(words):
            for other in words[max(at - 5, 0) : at] + words[at + 1 : at + 6]:
                if "." not in (word, other):
                    expected[1850 if year < 1900 else 1900, word, other] += 1
    stored = workspace.sql("SELECT period, target, context, count FROM c_by_period.cooccurrences")
    assert {row[:3]: row[3] for row in stored.rows()} == expected
    corpus.meaning_change(periods=25, save_counts="kept")
    corpus.meaning_change(periods="1850-1879,1880-1949")
    assert workspace.sql("SELECT period FROM c_by_period.periods")["period"].to_list() == [
        1850,
        1880,
    ]
    assert len(workspace.sql("FROM kept.periods")) == 4
    add_vectors(workspace, "mine", {"a": [1, 0], "b": [0, 1]})
    with pytest.raises(WorkbenchError, match="another kind"):
        corpus.meaning_change(save_counts="mine")


def test_no_note_points_to_counts_that_are_only_the_last_groups(workspace):
    corpus = add_topics(workspace, lambda _: {}, fields_of=lambda author: {"sex": "fm"[author % 2]})
    assert "cooccurrences" in " ".join(corpus.meaning_change().notes)
    assert "cooccurrences" not in " ".join(corpus.meaning_change(group="sex").notes)


def test_how_one_word_changed(workspace, corpus):
    result = corpus.meaning_change(word="Plough", top=4)
    assert result.table["change"][0] == corpus.meaning_change().table["change"][0]
    for table in ("contexts", "neighbours"):
        kinds = result[table].select("direction", pl.nth(0).str.strip_chars("0123456789"))
        assert kinds.rows() == [("gained", "sea")] * 4 + [("lost", "farm")] * 4
    context = result["contexts"].row(0, named=True)
    stored = workspace.sql(
        f"SELECT count FROM c_by_period.cooccurrences WHERE target = 'plough' AND context = "
        f"'{context['context']}'"
    )
    assert context["late"] == stored.item() == len(result.lines(0, "contexts"))
    assert context["late_per_100"] == pytest.approx(100 * context["late"] / 96)
    assert result.lines(0, "neighbours").table["year"].min() >= 1900
    assert result.lines(4, "neighbours").table["year"].max() < 1900
    lines = result["lines"].select("use", pl.col("after").str.head(3))
    assert lines.rows() == [("old", "far")] * 4 + [("new", "sea")] * 4
    assert result.lines(0, "lines").table["hit"].to_list() == [result["lines"]["hit"][0]]
    path = result["path"]
    assert ((path["distance"] > 0.5) == (path["period"] >= 1900)).all()
    assert [len(result.lines(row, "path")) for row in range(6)] == path["uses"].to_list()
    assert [figure.name for figure in result.figures] == ["path", "distance"]
    assert result.figures[0].panels[0].layers[1].x[-1] > result.figures[0].panels[0].layers[1].x[0]
    assert f"distance {result.table['distance'][0]:#.3g}, against" in result.finding
    assert f"came closer to ‘{result['neighbours']['neighbour'][0]}’" in result.finding


def test_the_figures_show_no_change_where_there_is_none(workspace):
    corpus = add_topics(workspace, lambda author: {})
    rightwards = 0
    for number in range(12):
        result = corpus.meaning_change(word=f"sea{number}")
        x = result.figures[0].panels[0].layers[1].x
        rightwards += sum(x[3:]) > sum(x[:3])
        beyond_chance = result.figures[1].panels[0].layers[0].y
        assert max(beyond_chance) < result["path"]["baseline"].max() / 2
    assert 2 <= rightwards <= 10  # as a fair coin gives 99 times in 100


@pytest.mark.parametrize(
    "text",
    ["word\nplough\nword\nPray\n", "plough\nword\n\nPray", "My list\nWORD\nplough\nword\nPray",
     "n;Word\n1;plough\n2;word\n3;Pray\n4;plough"],
)  # fmt: skip
def test_lists_of_words_as_people_save_them(corpus, tmp_path, text):
    (tmp_path / "words.csv").write_text(text, encoding="utf-8")
    result = corpus.meaning_change(words=tmp_path / "words.csv")
    assert result.table["word", "significant"].rows() == [
        ("plough", True),
        ("Pray", False),
        ("word", None),
    ]
    assert "1 word with too few uses" in result.finding


def test_a_name_without_a_lemma_is_measured_by_its_form(workspace):
    text = "we/we came/come to/to London/ ./ | they/they left/leave York/ by/by sea/sea ./ | " * 3
    documents = [(f"d{n}", 1600 + n, text + "so/so") for n in range(12)]
    corpus = add_corpus(workspace, "c", documents, ("word", "lemma"))
    for chosen in ({"word": "London"}, {"words": ["London", "come"]}):
        table = corpus.meaning_change(**chosen).table.filter(word="London")
        assert table["early", "late"].rows() == [(18, 18)]


def test_options_change_the_result(corpus):
    assert sorted(corpus.meaning_change(word_class="verb").table["word"]) == [
        "plough",
        "pray",
        "sue",
    ]
    assert len(corpus.meaning_change(min_count=200)) == 72
    assert corpus.meaning_change(words=["plough/NOUN", "sue"]).table["early"].to_list() == [96, 0]
    few, many = (corpus.meaning_change(words=["pray", "sue"], sample=n).table for n in (20, 100))
    assert (few.sort("word")["baseline"] > many.sort("word")["baseline"]).all()
    assert corpus.meaning_change(word="plough", permutations=49).table["p_value"][0] == 1 / 50
    several = corpus.meaning_change(periods=20)
    assert significant(several)[0] == "plough"
    assert "1840-1899 and 1900-1959" in several.finding


def test_too_little(workspace, corpus):
    assert "0 early and 96 late uses" in corpus.meaning_change(word="wire").finding
    assert "0 early and 0 late uses" in corpus.meaning_change(words=["absent"]).finding
    few = add_topics(workspace, lambda a: {"sue": "war" if a > 2 else "court"}, "few", authors=6)
    result = few.meaning_change()
    assert result.table["word"][0] == "sue"
    assert result.table["significant"].count() == 0
    for finding in (result.finding, few.meaning_change(word="sue").finding):
        assert "too little to tell" in finding
    assert "too little to tell" in corpus.meaning_change(min_count=10**6).finding
    with pytest.raises(WorkbenchError, match="needs two periods"):
        corpus.meaning_change(where="year = 1900")
    with pytest.raises(WorkbenchError, match="too slow"):
        corpus.meaning_change(model="bert")


def test_a_session_holds_the_words_and_reruns(workspace, corpus):
    corpus.meaning_change(words=["plough", "pray"], session="s", step="halves")
    corpus.meaning_change(word="plough", periods=20, session="s", step="one")
    assert set(workspace.session_run("s").table["result"]) == {"same"}


@needs_neural
def test_a_model_reads_the_lemma_in_each_sentence(workspace, tmp_path):
    documents = []
    for number in range(20):
        late = number >= 10
        ball = "she saw the ball/ball him ." if late else "a ball/ball gave"
        book = f"{'she' if number % 2 else 'he'} sent the {'books' if late else 'book'}/book ."
        documents.append((f"d{number}", 1890 + number, f"{ball} | {book}"))
    corpus = add_corpus(workspace, "c", documents, ("word", "lemma"))
    model = save_tiny_bert(tmp_path / "tiny")
    result = corpus.meaning_change(words=["book", "ball"], model=model)
    assert result.table["word", "significant"].rows() == [("ball", True), ("book", False)]
    lines = corpus.meaning_change(word="ball", model=model, top=1)["lines"]
    assert lines["use", "before"].rows()[1] == ("new", "she saw the")
