"""Where hits lie in each text, whole matches, and the whole text."""

from collections import Counter
from random import Random

import pytest

from tests.corpora import add_corpus
from tests.engine.test_region_fields import tokens  # noqa: F401
from workbench.core.errors import WorkbenchError


@pytest.fixture
def texts(workspace):
    random = Random(1)
    texts = {
        f"d{n}": random.choices(["a", "A", "b", "c"], [n % 4, 1, 3, 3], k=random.randint(1, 90))
        for n in range(12)
    }
    documents = [(name, 1990 - n, " ".join(texts[name])) for n, name in enumerate(texts)]
    add_corpus(workspace, "c", documents, ("word",))
    return texts


def test_counts_places_and_dp_agree_with_a_count_by_hand(workspace, texts):
    result = workspace.dispersion("c", '"a"')
    having = [name for name in reversed(texts) if "a" in texts[name]]
    assert result.table["document"].to_list() == having
    for number, row in enumerate(result.table.iter_rows(named=True)):
        words = texts[row["document"]]
        assert row["hits"] == words.count("a") == len(result.lines(number))
        assert row["per_million"] == pytest.approx(1e6 * words.count("a") / len(words))
        parts = {int(30 * (n + 0.5) / len(words)) for n, word in enumerate(words) if word == "a"}
        assert {n for n, mark in enumerate(row["plot"]) if mark != "·"} == parts
    hits, size = sum(w.count("a") for w in texts.values()), sum(map(len, texts.values()))
    dp = sum(abs(w.count("a") / hits - len(w) / size) for w in texts.values()) / 2
    assert result["summary"].row(0) == (hits, 12, len(having), pytest.approx(dp))
    assert f"{hits} hits, in {len(having)} of 12 texts (DP {dp:.2f}" in result.finding


def test_the_order_and_the_texts_in_the_figure(workspace, texts):
    result = workspace.dispersion("c", '"a"', order="hits", top=2)
    assert result.table["hits"].is_sorted(descending=True)
    panel = result.figures[0].panels[0]
    assert panel.y_ticks[::-1] == result.table["document"][:2].to_list()
    words, layer = texts[panel.y_ticks[0]], panel.layers[-1]
    expected = [100 * (n + 0.5) / len(words) for n, word in enumerate(words) if word == "a"]
    drawn = [x for x, y in zip(layer.x, layer.y, strict=True) if y == 0]
    assert drawn == pytest.approx(expected, abs=0.051)
    by_rate = workspace.dispersion("c", '"a"', order="rate").table
    assert by_rate["per_million"].is_sorted(descending=True)


def test_no_hits_one_text_and_a_sample(workspace, texts):
    assert workspace.dispersion("c", '"z"').finding.startswith("There are no hits in 12 texts")
    assert workspace.dispersion("c", '"b"', where="year = 1989")["summary"]["dp"][0] is None
    workspace.search("c", '"b"', sample=20, session="s")
    sampled = workspace.dispersion("c", "step:search", session="s")
    assert (sampled.table["hits"].sum(), sampled.table["per_million"].count()) == (20, 0)


def test_sizes_follow_a_field_of_regions(workspace, tokens):  # noqa: F811
    table = workspace.dispersion("plays", "oh", where="u_sex = 'f'").table
    sizes = Counter(tokens.filter(sex="f")["document"])
    assert all(sizes[name] == size for name, size in table["document", "size"].rows())


def test_whole_matches_are_counted_without_regard_to_capitals(workspace, texts):
    pairs = [
        " ".join(words[n : n + 2])
        for words in texts.values()
        for n in range(len(words) - 1)
        if words[n + 1] == "b"
    ]
    result = workspace.search("c", '[] "b"', matches=True)
    assert dict(result.table["match", "hits"].rows()) == Counter(map(str.lower, pairs))
    assert len(result.lines(0)) == result.table["hits"][0] == result.table["hits"].max()
    written = workspace.search("c", '[] "b"', matches=True, attribute="word").table
    assert dict(written["match", "hits"].rows()) == Counter(pairs)
    by_period = workspace.search("c", '[] "b"', matches=True, periods="10").table
    assert by_period["share"].sum() == pytest.approx(by_period["period"].n_unique())
    assert not len(workspace.search("c", '"z"', matches=True))


def test_the_whole_text(workspace):
    add_corpus(workspace, "c", [("x", 1, "no"), ("y", 2, "we go | they went out")], ("word",))
    assert workspace.corpus_text("c", "y").table.rows() == [(0, "we go"), (2, "they went out")]
    with pytest.raises(WorkbenchError, match="no document 'z'"):
        workspace.corpus_text("c", "z")


def test_the_finding_of_a_search_agrees_with_a_count_by_hand(workspace, texts):
    words = Counter(word for text in texts.values() for word in text)
    hits, having = words["b"] + words["c"], sum(bool({"b", "c"} & {*t}) for t in texts.values())
    rate = float(f"{1e6 * hits / words.total():.3g}")
    first, second = sorted("bc", key=lambda word: -words[word])
    assert workspace.search("c", '@"b|c"').finding == (
        f"{hits} hits in {having} of 12 texts, or {rate:,.0f} per million tokens. "
        f"The slot is filled by ‘{first}’ ({words[first]}) and ‘{second}’ ({words[second]})."
    )
    sampled = workspace.search("c", '"b|c"', sample=5, count=True).finding
    assert "million" not in sampled
    assert f"sample of 5 of {hits}" in sampled
    assert workspace.search("c", '"z"').finding == "There are no hits in 12 texts."
