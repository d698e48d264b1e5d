import shutil
from functools import cache

import numpy as np
import polars as pl
import pytest

from tests.clusters import cluster
from tests.corpora import add_corpus
from tests.neural.models import MINILM, needs_neural, save_tiny_bert
from workbench.analyses.language_models import embedding, similar
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.task import Task

pytestmark = needs_neural
EXAMPLES = ["I gave him the ball.", "She sends me a letter."]
DOUBLE, PREPOSITIONAL = '[upos="VERB"] "him|her|me"', '[upos="VERB"] []{2} "to"'
EARLY = [
    "He gave/give/V/VERB me the book",
    "She sent/send/V/VERB a letter to John",
    "Taxes rose/rise/V/VERB again",
    "The war ended/end/V/VERB",
]
LATE = [
    "I threw/throw/V/VERB him the ball",
    "Ann sends/send/V/VERB her a note",
    "The war ended/end/V/VERB",
    "Nothing",
]


def plain(sentence):
    return " ".join(token.split("/")[0] for token in sentence.split())


TEXTS = [plain(sentence) for sentence in EARLY + LATE]
DOCUMENTS = [("early", 1850, " | ".join(EARLY)), ("late", 1900, " | ".join(LATE))]


@pytest.fixture
def corpus(workspace):
    return add_corpus(workspace, "c", DOCUMENTS)


@cache
def peer(model):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(model, device="cpu")


def cosines(examples, texts, model=MINILM):
    mean = peer(model).encode(examples).mean(axis=0)
    return peer(model).encode(texts, normalize_embeddings=True) @ mean / np.linalg.norm(mean)


def assert_ranked(table, examples, texts, model=MINILM, top=20):
    expected = cosines(examples, texts, model)
    order = np.argsort(-expected, kind="stable")[:top]
    assert table["text"].to_list() == [texts[row] for row in order]
    assert table["similarity"].to_numpy() == pytest.approx(expected[order], abs=1e-5)


class Watched(Task):
    """Counts the sentences that are embedded, and may cancel after the first chunk."""

    def __init__(self, cancelling=False):
        super().__init__(self.watch)
        self.embedded, self.cancelling = 0, cancelling

    def watch(self, label, done, total):
        if label == "Embedding sentences":
            self.embedded = done
            if done and self.cancelling:
                self.cancel()


def test_the_command_ranks_as_sentence_transformers_does(cli, corpus, tmp_path):
    (tmp_path / "examples.txt").write_text("\n\n".join(EXAMPLES), "utf-8")
    table = cli("similar", "c", "--examples", tmp_path / "examples.txt").table
    assert table.columns[:4] == ["document", "year", "text", "similarity"]
    assert_ranked(table, EXAMPLES, TEXTS)


def test_the_8_bit_candidates_hold_the_true_top(workspace, demo):
    texts = workspace.sql("SELECT text FROM sentence_texts('sotu') WHERE year = 1985")["text"]
    table = demo.similar(examples=EXAMPLES, where="year = 1985", top=10).table
    assert len(texts) > 3 * (2 * 10 + similar.SPARE_CANDIDATES)
    assert_ranked(table, EXAMPLES, texts.to_list(), top=10)


def test_a_plain_encoder_from_a_folder(corpus, tmp_path):
    tiny = save_tiny_bert(tmp_path / "tiny")
    table = corpus.similar(examples=EXAMPLES, model=tiny, where="year = 1850").table
    assert_ranked(table, EXAMPLES, TEXTS[:4], tiny)


def test_the_hits_of_a_query_as_examples(corpus, monkeypatch):
    examples = [TEXTS[0], TEXTS[4], TEXTS[5]]
    exact = corpus.similar(DOUBLE).table
    assert_ranked(exact, examples, TEXTS)
    others = [text for text in TEXTS if text not in examples]
    assert_ranked(corpus.similar(DOUBLE, unmatched=True).table, examples, others)
    monkeypatch.setattr(similar, "EXACT_EXAMPLES", 2)
    stored = corpus.similar(DOUBLE).table
    assert stored["similarity"].to_list() == pytest.approx(exact["similarity"].to_list(), abs=0.02)


def test_matches_of_two_queries_and_new_verbs(corpus, tmp_path):
    result = corpus.similar(DOUBLE, against=PREPOSITIONAL, examples=EXAMPLES, top=4)
    assert set(result.table["text"]) == {TEXTS[0], TEXTS[1], TEXTS[4], TEXTS[5]}
    counts = result["matches"].select("query", "matches", "neighbours", "share", "base_rate")
    assert counts.rows() == [("query", 3, 4, 3 / 4, 3 / 8), ("against", 1, 4, 1 / 4, 1 / 8)]
    assert result.lines(1, "matches").table["text"].to_list() == [TEXTS[1]]
    assert result["verbs"].rows() == [
        ("send", 2, True, 1, 1),
        ("give", 1, True, 1, 0),
        ("throw", 1, False, 1, 0),
    ]
    assert len(result.lines(0, "verbs")) == 2
    assert result.lines(0, "verbs", "matches_query").table["text"].to_list() == [TEXTS[5]]
    variants = {"double": DOUBLE, "to": PREPOSITIONAL}
    named = corpus.similar(variant=variants, examples=EXAMPLES, top=4)
    assert named["matches"].select("query", "matches").rows() == [("double", 3), ("to", 1)]
    layer = named.figure_data().panels[0].layers[1]
    assert named.table["text"].gather(layer.rows).to_list() == [TEXTS[1]]
    named.plot(tmp_path / "figure.svg")


def test_a_verb_matches_only_if_it_is_in_the_hit(workspace):
    text = "He came/come/V/VERB and gave/give/V/VERB me the book"
    verbs = add_corpus(workspace, "c", [("d", 1900, text)]).similar(DOUBLE)["verbs"]
    assert verbs.select("verb", "matches_query").rows() == [("come", 0), ("give", 1)]


def test_each_period_or_group_has_its_own_neighbours(corpus):
    result = corpus.similar(DOUBLE, examples=EXAMPLES, periods=50, top=2)
    assert_ranked(result.table.filter(period=1850), EXAMPLES, TEXTS[:4], top=2)
    assert_ranked(result.table.filter(period=1900), EXAMPLES, TEXTS[4:], top=2)
    assert result["matches"].select("period", "matches").rows() == [(1850, 1), (1900, 2)]
    assert len(result.lines(1, "matches")) == 2
    grouped = corpus.similar(examples=EXAMPLES, group="year", top=2).table
    assert grouped["text"].equals(result.table["text"])


def test_coded_lines_give_the_precision(workspace, corpus, tmp_path):
    lines = corpus.similar(examples=EXAMPLES, top=4).table
    codes = pl.when(pl.col("text").str.contains(" to ")).then(pl.lit("no")).otherwise(pl.lit("yes"))
    sheet = lines.with_columns(double=codes)
    sheet.write_csv(tmp_path / "coded.csv")
    workspace.code_import("c", "check", tmp_path / "coded.csv")
    result = corpus.similar(examples=EXAMPLES, top=5, coding="check")
    assert result["codes"].rows() == [("double", "yes", 3, 4, 0.75), ("double", "no", 1, 4, 0.25)]
    assert result.lines(1, "codes").table["text"].to_list() == [TEXTS[1]]
    kept = corpus.similar(examples=EXAMPLES, coding="check", keep="double = 'yes'").table
    assert_ranked(kept, EXAMPLES, [TEXTS[0], TEXTS[4], TEXTS[5]])
    none = corpus.similar(examples=EXAMPLES, against=DOUBLE, coding="check", keep="double = '?'")
    assert (len(none), none["matches"]["share"][0]) == (0, None)
    none.plot(tmp_path / "empty.svg")


def test_a_later_step_takes_the_neighbours_as_hits(workspace, corpus):
    corpus.similar(examples=EXAMPLES, top=4, session="s", step="near")
    corpus.similar(examples=EXAMPLES, where="year = 1850")
    assert corpus.search("step:near", count=True, session="s").table["hits"][0] == 4


def test_no_sentence_is_embedded_twice(workspace, corpus):
    def embedded(**options):
        with Watched() as task:
            workspace.similar(workspace.corpora()[0], examples=EXAMPLES, **options)
        return task.embedded

    assert embedded(where="year = 1850") == 4
    assert embedded(where="year = 1900") == 3  # one of its sentences is known
    shutil.rmtree(workspace.folder.path / "cache")
    assert embedded() == 0
    changed = add_corpus(workspace, "c", [("new", 1800, "Good morning"), *DOCUMENTS])
    assert embedded(where="year <= 1850") == 1
    assert embedded() == 0
    assert_ranked(changed.similar(examples=EXAMPLES).table, EXAMPLES, ["Good morning", *TEXTS])
    workspace.folder.rename("corpus", "c", "my-texts")
    assert embedded() == 0


def test_an_interrupted_run_goes_on(workspace, corpus, monkeypatch):
    monkeypatch.setattr(embedding, "CHUNK_SENTENCES", 3)
    with pytest.raises(Cancelled), Watched(cancelling=True):
        corpus.similar(examples=EXAMPLES)
    assert workspace.folder.names("model") == []
    saved = list(workspace.folder.path.rglob("*.npz"))
    saved[0].with_name("damaged.npz").write_bytes(saved[0].read_bytes()[:700])
    with Watched() as task:
        table = corpus.similar(examples=EXAMPLES).table
    assert task.embedded == 7 - 3 * len(saved) < 7
    assert_ranked(table, EXAMPLES, TEXTS)
    assert not list(workspace.folder.path.rglob("*.npz"))


def test_a_cluster_gives_the_same_vectors_also_when_a_worker_is_killed(
    workspace, demo, tmp_path, monkeypatch
):
    def vectors(**options):
        demo.similar(examples=EXAMPLES, where="year = 1985", **options)
        (name,) = workspace.folder.names("model")
        table = workspace.sql(f"FROM {name}.sentence_vectors ORDER BY sentence")
        workspace.folder.remove("model", name)
        return table

    local = vectors()
    monkeypatch.setattr(embedding, "CHUNK_SENTENCES", 10)
    with cluster(tmp_path / "cluster") as running:

        def kill_one(label, done, total):
            if label == "Embedding sentences" and done == 30:
                running.workers[0].kill()

        with Task(kill_one):
            assert vectors(scheduler=running.address).equals(local)
        assert running.workers[0].poll() is not None


def test_a_session_never_connects_to_a_scheduler(workspace, corpus, monkeypatch):
    options = {"examples": EXAMPLES, "scheduler": "not an address", "session": "s"}
    with monkeypatch.context() as patch:
        patch.setattr(embedding, "in_workers", None)
        with pytest.raises(WorkbenchError, match="A session cannot use --scheduler"):
            corpus.similar(**options)
    corpus.similar(examples=EXAMPLES)
    monkeypatch.setattr(embedding, "in_workers", None)
    corpus.similar(**options)
    assert "scheduler" not in (workspace.folder.path / "sessions" / "s.toml").read_text("utf-8")


def test_a_corpus_of_bare_words_without_dates(workspace):
    corpus = add_corpus(workspace, "c", [("d", None, "Hello")], columns=("word",))
    result = corpus.similar(examples=EXAMPLES)
    assert result.names == ["neighbours"]
    assert result.table.select("year", "text").rows() == [(None, "Hello")]


def test_a_damaged_model_is_named(workspace, corpus):
    corpus.similar(examples=EXAMPLES)
    next(workspace.folder.path.glob("models/*.duckdb")).write_bytes(b"cut off")
    with pytest.raises(WorkbenchError, match="Delete it"):
        corpus.similar(examples=EXAMPLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give --examples"),
        ({"examples": [" "]}, "needs 1 to"),
        ({"query": '"unheard"'}, "no hit"),
        ({"query": "[]", "unmatched": True}, "leaves none"),
        ({"examples": EXAMPLES, "unmatched": True}, "needs a QUERY"),
        ({"examples": EXAMPLES, "coding": "absent"}, "no coding"),
    ],
)
def test_mistakes_are_named_before_anything_is_embedded(workspace, corpus, options, message):
    with pytest.raises(WorkbenchError, match=message):
        corpus.similar(**options)
    assert workspace.folder.names("model") == []


def test_a_condition_in_the_query_narrows_the_sentences_searched(corpus):
    written = corpus.similar(f'{DOUBLE} :: match.text_year="1900"')
    assert written["matches"]["sentences"].to_list() == [len(LATE)]
    assert written["matches"].equals(corpus.similar(DOUBLE, where="year = 1900")["matches"])
