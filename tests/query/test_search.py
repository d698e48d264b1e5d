import hashlib
import json
import threading
from random import Random

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_batches, add_corpus
from tests.query.brute_force import chosen, random_corpus, random_query
from workbench import WorkbenchError
from workbench.core.errors import Cancelled, QueryError
from workbench.core.task import Task
from workbench.formats.batch import DOCUMENT, GAP, Batch, Document
from workbench.query import matcher
from workbench.query.search import find
from workbench.store import corpus as stored
from workbench.store import finders, index, sieves

STRATEGIES = ["standard", "shortest", "longest", "traditional"]


def spans(hits):
    return list(zip(hits.start.tolist(), hits.end.tolist(), strict=True))


@pytest.mark.parametrize("indexed", [False, True])
def test_every_reference_case_gives_cqps_hits(workspace, sotu, data, monkeypatch, indexed):
    monkeypatch.setattr(stored, "SMALLEST_INDEXED", 0 if indexed else 10**9)
    corpus = stored.StoredCorpus(workspace.folder.file("corpus", "sotu"))
    assert (corpus.size, corpus.documents.height) == (2_234_394, 249)
    for case in map(
        json.loads, (data / "reference" / "cql-sotu.jsonl").read_text("utf-8").splitlines()
    ):
        lines = "".join(
            f"{a},{b}\n" for a, b in spans(find(corpus, case["query"], case["strategy"]))
        )
        assert hashlib.sha256(lines.encode()).hexdigest()[:16] == case["sha256"], case


@pytest.mark.parametrize("seed", range(24))
def test_random_patterns_agree_with_brute_force(workspace, monkeypatch, seed):
    random = Random(seed)
    tokens = random_corpus(workspace, random, size=4 if seed % 4 == 3 else 1)
    corpus = stored.StoredCorpus(workspace.folder.file("corpus", "c"))
    if seed % 2:  # as in a large corpus: many blocks, and the index
        monkeypatch.setattr(stored, "SMALLEST_INDEXED", 0)
        monkeypatch.setattr(stored.Finder, "blocks", lambda *_: corpus.blocks(min(5, corpus.size)))
        monkeypatch.setattr(sieves, "FEWEST_FOR_CLASSES", 0)
        monkeypatch.setattr(sieves, "_POSITIONS_FOR_A_CODE", 0)
        monkeypatch.setattr(index, "LONG_LIST", 3)
        monkeypatch.setattr(finders, "_COST_OF_A_SCAN", 50)
    compared = 0
    for _ in range(60):
        text, ends = random_query(random, tokens)
        for strategy in STRATEGIES:
            try:
                hits = find(corpus, text, strategy)
            except QueryError as error:
                if "no token at all" not in error.reason:
                    raise
                break
            assert spans(hits) == chosen(ends, strategy), (text, strategy)
            compared += 1
    assert compared > 100


@pytest.fixture
def small(workspace):
    text = (
        "She/she/PRP/2/nsubj/Case=Nom|Number=Sing gave/give/VBD/0/root "
        "Zoë/Zoë/NNP/2/dative/Number=Sing a/a/DT/5/det café/café/NN/2/dobj/Number=Sing "
        '././SENT/2/punct | Give/give/VB/0/root a+b/a+b/SYM/1/dobj "/"/Q/1/punct'
    )
    columns = ("word", "lemma", "pos", "head", "dep", "feats")
    documents = [
        ("one", 1850, text, {"genre": "news"}),
        ("two", 1950, "give/give/VB/0/root/ <b>/b/NN/1/dobj/", {"genre": "novel"}),
    ]
    return add_corpus(workspace, "small", documents, columns)


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ('"give"%c', ["Give", "give"]),
        ('"zoe|CAFE"%cd', ["Zoë", "café"]),
        ('"cafe\u0301"', ["café"]),
        ('"a+b"%l', ["a+b"]),
        ('[word=="a+b"]', ["a+b"]),
        ("'\"'", ['"']),
        ('""""', ['"']),
        (r'"\<b\>"', ["<b>"]),
        ('"[[:upper:]]o[[:alpha:]]"', ["Zoë"]),
        ('[tag="VBD"] []  within <s/>', ["gave Zoë"]),
        ('1:[] 2:[] & 1.pos = "DT"', ["a café"]),
        ('[feats contains "Case=Nom"]', ["She"]),
        ('[feats matches "Number=.*"]', ["Zoë", "café"]),
        ('[word != lemma & pos="V.*"]', ["gave", "Give"]),
        ("[word != _.lemma %c & strlen(word) = 4]", ["gave"]),
        ('a:"Give" []* [lemma = a.lemma]', []),
        ('a:"gave" []* [lemma = a.lemma] :: distance(matchend, a) = 5', ["gave Zoë a café . Give"]),
        ('[lemma="give" & _.text_genre="novel"]', ["give"]),
        ('[lemma="give"] :: match.text_id = "one" & match.year < 1900', ["gave", "Give"]),
        ('[f(lemma) > 2] :: match.pos = "VB" -> match.word = "Give"', ["gave", "Give"]),
        ('[lemma="give"] :: match.text_year > 1949.5', ["give"]),
        ('define $v = "gave a+b"; [word=$v];', ["gave", "a+b"]),
        ('define $v = "g.ve"; [word=RE($v)]', ["gave", "give"]),
        ('(?longest) "She" []{1,2}', ["She gave Zoë"]),
        ("<text> [] | [] </text>", ["She", '"', "give", "<b>"]),
        ('"\\." [: "Give" = word :] within s', ["."]),
        ('<s> "She" []{6}', ["She gave Zoë a café . Give"]),
        ('[pos="DT" & head[head[lemma="give"]]] []', ["a café"]),
        ('[lemma="give" & !child[dep="dative"]]', ["Give", "give"]),
    ],
)
def test_the_language(small, query, texts):
    assert small.search(query).table["text"].to_list() == texts


def test_slots_of_heads_and_children_lie_outside_the_span(small):
    table = small.search(
        'verb:[child[dep="dative"] & child theme:[dep="dobj" & child d:[]] & child first:[]]'
    ).table
    assert table.select("cpos", "cpos_end", "verb", "theme", "d", "first").rows() == [
        (1, 1, "gave", "café", "a", "She")
    ]


@pytest.mark.parametrize(
    ("query", "filler"),
    [
        ('"She" @[] x:[]', "give"),
        ('"She" [] x:[]', "Zoë"),
        ('"She" x:[] y:[]', "she"),
        ('"She" @x:[] y:[]', "give"),
    ],
)
def test_the_default_slot(small, query, filler):
    assert small.search(query)["fillers"]["filler"].to_list() == [filler]


def test_a_word_list_from_a_file_is_kept_in_the_session(workspace, small, tmp_path):
    (tmp_path / "verbs.txt").write_text("gave\n\nGive\n")
    small.search("[word=$verbs]", word_list=f"verbs={tmp_path / 'verbs.txt'}", session="s")
    (tmp_path / "verbs.txt").unlink()
    assert workspace.step("s", "search").table["text"].to_list() == ["gave", "Give"]


def test_no_hit_crosses_a_gap(workspace):
    batch = Batch(
        pl.DataFrame({"word": ["a"]}),
        np.zeros(4, int),
        np.array([DOCUMENT, 0, GAP, 0], np.uint8),
        [Document("d")],
    )
    table = add_batches(workspace, "c", [batch]).search('"a" "a"').table
    assert table.select("cpos", "before", "after").rows() == [(0, "", ""), (2, "", "")]


@pytest.mark.parametrize(
    "query", ['[]* "the"', '([]*)* "x"', '"(a+)+b"', '"war" []* "peace"', '(([]*)+)* "zzz"']
)
def test_open_ended_patterns_finish(workspace, demo, query):
    corpus = workspace.folder.corpus("sotu")
    hits, last = find(corpus, query), find(corpus, query.split()[-1])
    assert set(hits.end.tolist()) <= set(last.start.tolist())
    assert len(hits) == len(last) or "war" in query


def test_a_pattern_with_too_many_ways_is_refused(demo, monkeypatch):
    monkeypatch.setattr(matcher, "MAX_WORK", 10**7)
    with pytest.raises(WorkbenchError, match="too many ways"):
        demo.search("a:[] []* b:[] []* c:[] :: a.word = b.word & b.word = c.word")


def test_a_search_can_be_cancelled(demo):
    task = Task()
    threading.Timer(0.05, task.cancel).start()
    with task, pytest.raises(Cancelled):
        [demo.search('[]* "the"') for _ in range(1000)]


def test_word_lists_in_a_dictionary_are_files_or_words(small, tmp_path):
    (tmp_path / "verbs.txt").write_text("gave")
    lists = {"a": tmp_path / "verbs.txt", "b": ["Zoë"]}
    assert small.search("[word=$a] [word=$b]", word_list=lists).table["text"].to_list() == [
        "gave Zoë"
    ]
