import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

from tests.corpora import add_corpus
from tests.neural.models import BERT, needs_neural, save_tiny_bert
from workbench.core import task
from workbench.core.errors import WorkbenchError
from workbench.stats.overlap import rank_biased_overlap

pytestmark = needs_neural
QUERY = '[upos="VERB"] "him"'


def clause(subject, verb, lemma, rest):
    return f"{subject}/{subject}/P/PRON {verb}/{lemma}/V/VERB {rest}"


GAVE = clause("she", "gave", "give", "him the ball")
SENT = clause("he", "sent", "send", "him a book")
FLINKED = clause("he", "flinked", "flink", "him the book")
SAW = clause("she", "saw", "see", "the ball")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def corpus(workspace):
    early = " | ".join([GAVE, GAVE, GAVE, SENT, SAW, SAW, SAW])
    late = " | ".join([SENT, SENT, FLINKED, clause("he", "saw", "see", "him"), SAW, SAW])
    documents = [("early", 1850, early), ("late", 1900, late), ("last", 1950, SAW)]
    return add_corpus(workspace, "c", documents)


def by_pipeline(model, sentences):
    """The mean prediction, from the library's own way to fill a mask."""
    from transformers import pipeline

    fill = pipeline("fill-mask", model=model, top_k=17)
    rows = [(guess["token_str"], guess["score"]) for text in sentences for guess in fill(text)]
    return {word: np.mean([p for w, p in rows if w == word]) for word, _ in rows}


def predicted(table):
    return dict(table.select("word", "probability").rows())


def test_waiting_to_happen(cli, data):
    reference = pl.read_csv(data / "reference" / "waiting-to-happen.tsv", separator="\t")
    printed = cli("probe", "--sentences", data / "reference" / "waiting-to-happen.txt")
    table = printed.table
    assert table.columns[:2] == ["word", "probability"]
    assert table["word"].head(15).to_list() == reference["word"].to_list()
    assert table["probability"].head(15).to_list() == pytest.approx(
        reference["probability"].to_list(), abs=1e-5
    )
    assert BERT in printed.err


def test_bert_knows_the_double_object(demo):
    query = '[upos="VERB" & child[dep="dative" & upos!="ADP"] & child[dep="dobj"]]'
    result = demo.probe(query, sample=12, pieces=32)
    assert result["collexemes"].row(0, named=True)["word"] == "give"
    assert result["collexemes"]["model_rank"][0] == 1


def test_the_slot_of_each_hit_is_masked(corpus, tiny):
    sentences = ["she [MASK] him the ball"] * 3 + ["he [MASK] him a book"] * 3
    expected = by_pipeline(tiny, [*sentences, "he [MASK] him the book", "he [MASK] him"])
    assert predicted(corpus.probe(QUERY, model=tiny).table) == pytest.approx(expected, abs=1e-6)
    other = corpus.probe('"gave" "him" [] thing:[]', slot="thing", model=tiny).table
    assert predicted(other) == pytest.approx(
        by_pipeline(tiny, ["she gave him the [MASK]"]), abs=1e-6
    )


def test_predictions_stand_beside_the_collexemes(corpus, tiny):
    result = corpus.probe(QUERY, model=tiny)
    collexemes = result["collexemes"]
    assert collexemes["word"].to_list() == ["give", "send", "flink", "see"]
    assert collexemes["strength"][0] == pytest.approx(-np.log10(fisher_exact([[3, 0], [5, 6]])[1]))
    assert collexemes["one_token"].to_list() == [True, True, False, True]
    assert any("cannot predict them: flink." in note for note in result.notes)
    gave = result.table.row(by_predicate=pl.col("word") == "gave", named=True)
    assert (gave["filler"], gave["observed"]) == ("give", 3)
    assert collexemes["probability"][0] == gave["probability"]
    assert result.lines(gave["rank"] - 1).table["text"].to_list() == ["gave him"] * 3
    assert len(result.lines(3, "collexemes")) == 1
    assert len(result.lines(0, "summary")) == 8


def test_the_overlap_is_with_the_attracted_collexemes(corpus, tiny):
    result = corpus.probe(QUERY, model=tiny, p=0.7)
    rankings = result.table["filler"].to_list(), ["give", "send", "flink"]
    curve = result["overlap"]
    assert curve["rbo"].to_numpy() == pytest.approx(
        rank_biased_overlap(*rankings, curve["p"].to_numpy())
    )
    assert result["summary"]["rbo"][0] == pytest.approx(curve.filter(p=0.7)["rbo"][0])
    assert result.figure_data().panels[0].layers[0].y == curve["rbo"].to_list()


def test_forms_of_one_lemma_add_up_unless_words_are_compared(workspace, tiny):
    text = " | ".join([GAVE, clause("he", "sent", "give", "him"), SAW])
    corpus = add_corpus(workspace, "c", [("d", 1900, text)])
    lemmas, words = (corpus.probe(QUERY, model=tiny, attribute=a) for a in ("lemma", "word"))
    each = predicted(words["collexemes"])
    assert predicted(lemmas["collexemes"]) == pytest.approx({"give": each["gave"] + each["sent"]})


def test_by_period_and_variant(corpus, tiny, tmp_path):
    result = corpus.probe(QUERY, model=tiny, periods=50)
    assert result["summary"].select("period", "hits").rows() == [(1850, 4), (1900, 4)]
    assert "Left out for want of hits: 1950." in result.notes
    alone = corpus.probe(QUERY, model=tiny, where="year = 1900")
    for name in result.names:
        assert result[name].filter(period=1900).drop("period").equals(alone[name])
    assert result.lines(1, "summary").table["document"].to_list() == ["late"] * 4
    both = corpus.probe(variant={"a": '"gave"', "b": '"sent"'}, model=tiny, periods=50)
    assert both["summary"].select("period", "variant", "hits").rows() == [
        (1850, "a", 3),
        (1850, "b", 1),
        (1900, "b", 2),
    ]
    for figure in both.figures:
        both.plot(tmp_path / "figure.svg", figure.name)


def test_top_sample_seed_and_baseline(corpus, tiny):
    table = corpus.probe(QUERY, model=tiny, top=3).table
    assert table["top_probability"].to_list() == pytest.approx(
        (table["probability"] / table["probability"].sum()).to_list()
    )
    assert table.height == 3
    samples = [corpus.probe(QUERY, model=tiny, sample=2, seed=seed) for seed in range(4)]
    assert samples[0]["summary"].select("hits", "sentences").row(0) == (8, 2)
    assert len({sample.table["probability"][0] for sample in samples}) > 1
    assert corpus.probe(QUERY, model=tiny, baseline="[]")["collexemes"]["expected"][0] == (
        pytest.approx(3 * 8 / len(corpus))
    )


def test_a_long_sentence_is_cut_around_the_mask(workspace, tiny):
    long = ["the " * 40 + "she <mask> him" + " a" * 40]
    whole = workspace.probe(sentences=long, model=tiny).table
    expected = by_pipeline(tiny, ["the the the the the she [MASK] him a a a a a a"])
    assert predicted(whole) == pytest.approx(expected, abs=1e-6)
    short = workspace.probe(sentences=long, model=tiny, pieces=8).table
    assert predicted(short) == pytest.approx(
        by_pipeline(tiny, ["the she [MASK] him a a"]), abs=1e-6
    )


def test_a_mask_in_the_corpus_is_only_text(workspace, tiny):
    corpus = add_corpus(workspace, "c", [("d", 1900, "[MASK] gave him")], columns=("word",))
    expected = by_pipeline(tiny, ["[UNK] [UNK] [UNK] [MASK] him"])
    assert predicted(corpus.probe('"gave"', model=tiny).table) == pytest.approx(expected, abs=1e-6)


def test_with_nothing_to_compare_there_are_still_predictions(workspace, corpus, tiny, tmp_path):
    unattracted = corpus.probe("[]", model=tiny, baseline="[]", periods=50)
    assert unattracted["summary"]["rbo"].to_list() == [None] * 3
    unattracted.plot(tmp_path / "predictions.svg")
    assert corpus.probe('"flinked"', model=tiny)["collexemes"]["one_token"].to_list() == [False]
    unknown = workspace.probe(sentences=["[MASK]"], model=tiny, ranking=["welkom"])
    assert unknown["summary"]["rbo"][0] == 0


def test_groups_are_probed_apart(corpus, tiny):
    grouped = corpus.probe(QUERY, model=tiny, group="year").table
    by_period = corpus.probe(QUERY, model=tiny, periods=50).table
    assert grouped["probability"].equals(by_period["probability"])


def test_sentences_against_a_given_ranking(workspace, tiny):
    sentences = ["she [MASK] him"]
    best = workspace.probe(sentences=sentences, model=tiny).table["word"]
    words = [word.title() for word in best if word.isalpha()]
    result = workspace.probe(sentences=sentences, model=tiny, ranking=[*words, "welkom"])
    ranks = [rank for rank, word in enumerate(best, 1) if word.isalpha()]
    assert result["collexemes"]["model_rank"].to_list() == [*ranks, None]


def test_any_number_of_cores_gives_the_same_numbers(workspace, tiny, monkeypatch):
    sentences = [f"{'the ' * (n % 9)}[MASK]{' a' * (n % 5)}" for n in range(500)]
    tables = []
    for cores in (1, 3):
        monkeypatch.setattr(task, "CORES", cores)
        tables.append(workspace.probe(sentences=sentences, model=tiny).table)
    assert tables[0].equals(tables[1])


def test_a_session_holds_its_sentences(workspace, tiny, tmp_path):
    file = tmp_path / "masked.txt"
    file.write_bytes(b"\xef\xbb\xbfshe [MASK] him\r\n\r\n")
    table = workspace.probe(sentences=file, model=tiny, session="s").table
    file.unlink()
    assert workspace.step("s", "probe").table.equals(table)
    assert predicted(table) == pytest.approx(by_pipeline(tiny, ["she [MASK] him"]), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a CORPUS"),
        ({"sentences": ["a [MASK]", "no gap"]}, "line 2: .* has none"),
        ({"sentences": ["[MASK] [MASK]"]}, "line 1: .* has 2"),
        ({"sentences": []}, "needs 1 to"),
        ({"sentences": ["[MASK]"], "periods": 10}, "--periods does nothing"),
        ({"corpus": "c", "query": '"nothing"'}, "no hit"),
        ({"corpus": "c", "query": QUERY, "ranking": ["give"]}, "goes with --sentences"),
    ],
)
def test_mistakes_are_named(workspace, corpus, tiny, options, message):
    with pytest.raises(WorkbenchError, match=message):
        workspace.probe(model=tiny, **options)


def test_other_weights_in_the_folder_make_a_step_stale(workspace, tmp_path):
    folder = save_tiny_bert(tmp_path / "bert")
    workspace.probe(sentences=["she [MASK] him ."], model=folder, session="s")
    assert workspace.session_show("s").table["state"][0] == "current"
    save_tiny_bert(tmp_path / "bert", seed=1)
    assert workspace.session_run("s").table["result"][0] == "different"


def test_periods_are_compared_by_equally_long_lists(workspace, tiny):
    verbs = {1850: [GAVE, SENT, FLINKED], 1900: [GAVE, SENT]}
    other = [clause("she", "saw", "see", "the ball")] * 9
    documents = [(str(year), year, " | ".join(own + other)) for year, own in verbs.items()]
    corpus = add_corpus(workspace, "c", documents)
    for equal_lists, lengths in ((True, [2, 2]), (False, [3, 2])):
        result = corpus.probe(QUERY, model=tiny, periods=50, equal_lists=equal_lists)
        assert result["summary"]["collexemes"].to_list() == lengths
