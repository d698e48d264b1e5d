from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_corpus
from tests.semantic_corpus import add_vectors
from workbench import WorkbenchError
from workbench.core.errors import Cancelled
from workbench.core.task import Task

FORMS = '"lex|gram"'


def outcomes(result):
    return dict(result["tests"]["test", "holds"].rows())


def test_table_7_from_a_corpus(workspace, cli):
    counts = {("gram", "gram"): 22, ("gram", "lex"): 20, ("lex", "gram"): 17, ("lex", "lex"): 580}
    text = " ".join(f"{a} {'x ' * 29}{b} {'x ' * 60}" * n for (a, b), n in counts.items())
    add_corpus(workspace, "c", [("d", 1900, text)])
    table = cli("priming", "c", FORMS, "--label", "word", "--no-map").table
    assert table.columns == ["prime", "target", "observed", "expected"]
    assert table["observed"].to_list() == list(counts.values())
    assert table["expected"].to_list() == pytest.approx([2.56, 39.43, 36.43, 560.56], abs=0.01)
    tests = workspace.priming("c", FORMS, map=False)["tests"]
    assert tests["statistic"][0] == pytest.approx(159.47, abs=0.005)
    assert tests.filter(prediction=1)["statistic", "holds"].row(0) == (-3, False)


@pytest.mark.parametrize("limits", [{}, {"min_distance": 3, "max_distance": 9}])
def test_pairs_equal_a_naive_loop(workspace, limits):
    random = np.random.default_rng(0)
    texts = [
        random.choice(["lex", "gram", "?", "x"], 900, p=[0.02, 0.02, 0.01, 0.95]) for _ in range(30)
    ]
    corpus = add_corpus(workspace, "c", [(f"d{n}", 1900, " ".join(t)) for n, t in enumerate(texts)])
    expected = Counter()
    for text in texts:
        for one, other in pairwise(np.flatnonzero(text != "x")):
            close = limits.get("min_distance", 20) <= other - one <= limits.get("max_distance", 50)
            if close and "?" not in (text[one], text[other]):
                expected[text[one], text[other]] += 1
    hits = "SELECT cpos, nullif(word, '?') AS sense FROM c.tokens WHERE word != 'x'"
    result = corpus.priming(hits, label="sense", map=False, **limits)
    assert {row[:2]: row[2] for row in result.table.rows()} == expected
    assert result.lines(1).table["text"].to_list() == ["lex"] * expected["gram", "lex"]
    assert set(result.lines(1, column="prime").table["text"]) == {"gram"}
    assert len(result.lines(0, "pairs")) == 2


def planted(workspace, asymmetric):
    """Contexts run along a cline from c0 to c19, with gram further along it than lex."""
    random = np.random.default_rng(0)
    angles = np.linspace(0, 1.5, 20)
    add_vectors(workspace, "m", {f"c{n}": [np.cos(a), np.sin(a)] for n, a in enumerate(angles)})

    def line(form, shift):
        place = np.clip((5 if form == "lex" else 10) + shift + random.integers(-4, 5), 0, 19)
        return f"{f'c{place} ' * 12}{form} {f'c{place} ' * 12}"

    kinds = [("lex", "lex"), ("gram", "gram"), ("lex", "gram"), ("gram", "lex")]
    shares = [0.4, 0.2, 0.3, 0.1] if asymmetric else [0.5, 0.2, 0.15, 0.15]
    documents = []
    for number in range(30):
        pairs = [kinds[n] for n in random.choice(4, 12, p=shares)]
        text = ("x " * 60).join(line(a, 0) + line(b, 3 * asymmetric) for a, b in pairs)
        documents.append((f"d{number}", 1900, text))
    return add_corpus(workspace, "c", documents)


def test_all_four_predictions_hold_where_they_are_planted(workspace):
    corpus = planted(workspace, True)
    result = corpus.priming(FORMS, vectors="m", source="lex")
    assert result["tests"].drop_nulls("prediction")["holds"].to_list() == [True] * 4
    backwards = outcomes(corpus.priming(FORMS, vectors="m", towards="lex"))
    assert not any(backwards[name] for name in ("asymmetry", "drift", "length"))
    pairs = result["pairs"].filter(prime="lex", target="gram")
    lengths = np.hypot(pairs["x2"] - pairs["x"], pairs["y2"] - pairs["y"]).to_numpy()
    assert result["shifts"].filter(prime="lex", target="gram").row(0)[2:5] == pytest.approx(
        (pairs.height, lengths.mean(), lengths.std(ddof=1))
    )
    arrows = [
        layer for layer in result.figure_data().panels[0].layers if layer.label == "lex → gram"
    ]
    assert set(arrows[0].x2) <= set(pairs["x2"])
    for name in ("shifts", "directions"):
        lines = [len(result.lines(row, name)) for row in range(result[name].height)]
        assert lines == result[name]["pairs"].to_list()


def test_symmetric_priming_bears_out_only_the_second(workspace):
    result = planted(workspace, False).priming(FORMS, vectors="m")
    assert result["tests"]["holds"].to_list() == [True, True, False, True, False, False]


def test_authors_habits_are_not_taken_for_priming(workspace):
    random = np.random.default_rng(0)
    documents = [
        (f"d{n}", 1900, (" x" * 29 + " ").join(random.choice(["lex", "gram"], 60, p=[p, 1 - p])))
        for n, p in enumerate([0.1, 0.9] * 10)
    ]
    found = outcomes(add_corpus(workspace, "c", documents).priming(FORMS, map=False))
    assert found["chi_square"]
    assert not found["within_documents"]


def test_thin_data(workspace):
    corpus = planted(workspace, False)
    with pytest.raises(WorkbenchError, match="raise --max-distance"):
        corpus.priming(FORMS, max_distance=21)
    with pytest.raises(WorkbenchError, match="gram, lex"):
        corpus.priming(FORMS, towards="modal")
    assert "shifts" not in corpus.priming(FORMS, vectors="m", min_items=30).names
    starts = corpus.search(FORMS).table["cpos"][:4]
    few = corpus.priming(pl.DataFrame({"cpos": starts, "k": [*"abaa"]}), label="k", vectors="m")
    assert outcomes(few)["length"] is None


def test_a_corpus_too_small_for_vectors_still_gives_the_counts(workspace):
    corpus = add_corpus(workspace, "c", [("d", 1900, f"lex {'. ' * 25}gram")])
    result = corpus.priming(FORMS)
    assert result.table["observed"].to_list() == [0, 0, 1, 0]
    assert any("too small for vectors" in note for note in result.notes)


def test_one_authors_habit_of_repeating_is_not_the_languages(workspace):
    random = np.random.default_rng(0)
    documents = [
        (f"d{n}", 1900, (" x" * 29 + " ").join(words), {"author": f"a{min(n, 20) // 4}"})
        for n in range(40)
        for words in [np.repeat(random.choice(["lex", "gram"], 60), 1 if n < 20 else 4)[:60]]
    ]
    corpus = add_corpus(workspace, "c", documents)
    assert not outcomes(corpus.priming(FORMS, map=False))["within_documents"]
    assert outcomes(corpus.priming(FORMS, map=False, unit="document"))["within_documents"]


def test_a_few_switches_are_too_little_to_tell(workspace):
    text = (" x" * 29 + " ").join(["lex", "lex", "lex", "gram", "gram", "gram"])
    result = add_corpus(workspace, "c", [("d", 1900, text)]).priming(FORMS, map=False)
    assert outcomes(result)["asymmetry"] is None
    assert "too little to tell for asymmetry" in " ".join(result.notes)
    # Fisher's test of the table 2 1 / 0 2 gives 0.4.
    assert result["tests"]["p_value"][0] > 0.35


def test_placing_many_lines_reports_progress_and_can_be_cancelled(workspace):
    corpus, labels = planted(workspace, True), []

    def listen(label, done, total):
        labels.append(label)
        if label.startswith("Placing"):
            task.cancel()

    with pytest.raises(Cancelled), Task(listen) as task:
        corpus.priming(FORMS, vectors="m", landmarks=20)
    assert labels[-1] == "Placing the lines on the map"
    labels.clear()
    with Task(lambda label, done, total: labels.append(label)):
        corpus.priming(FORMS, vectors="m")
    assert {"Reading the contexts", "Fitting the regressions"} <= set(labels)
