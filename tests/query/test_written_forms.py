"""What users type, against what the source wrote: apostrophes, accents and multiword tokens."""

import unicodedata

import numpy as np
import polars as pl
import pytest

from tests.corpora import add_batches, add_corpus
from tests.store.test_regions import batches_of, stored
from workbench.formats.batch import DOCUMENT, Batch, Document, Multiwords
from workbench.query.search import find
from workbench.tui.search.completion import Completer
from workbench.tui.search.passage import passage


@pytest.fixture
def mixed(workspace):
    documents = [("a", 1900, "do n't Bürger"), ("b", 1900, "ca n’t wo n’t N’T")]
    return add_corpus(workspace, "mixed", documents, ("word", "lemma"))


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        *(
            (query, ["n't", "n’t", "n’t"])
            for query in (
                '"n\'t"',
                '"n’t"',
                '"n\'.*"',
                '"n[\']t"',
                '"n[’x]t"',
                r"'n\'t'",
                '[word=="n\'t"]',
                '[lemma="n\'t|x"]',
                'define $w = "n\'t"; [word=$w]',
                "[f(word) = 3]",
            )
        ),
        ('"n\'t"%c', ["n't", "n’t", "n’t", "N’T"]),
        ('"n[^\']t"', []),
        ('[word!="n\'t" & word="n.t"]', []),
        ('"n\'t"%l', ["n't"]),
        ('"n’t"%l', ["n’t", "n’t"]),
        ('"n’t"%lc', ["n’t", "n’t", "N’T"]),
    ],
)
def test_a_typed_apostrophe_matches_both_kinds(mixed, query, texts):
    assert mixed.search(query).table["text"].to_list() == texts


def test_both_apostrophes_make_one_type(workspace, mixed):
    result = mixed.search('x:"n.t"', attribute="word")
    assert result["fillers"].select("filler", "hits").rows() == [("n't", 3)]
    assert result.table["x"].to_list() == ["n't", "n’t", "n’t"]
    assert mixed.frequency('"n.t"').table["types"].to_list() == [1]
    same = add_corpus(workspace, "same", [("a", 1900, "n't n’t")])
    assert len(same.search("a:[] b:[] :: a.word = b.word")) == 1
    assert len(mixed.search("don’t")) == 1


@pytest.mark.parametrize("query", ["[word=$w]", "[word=RE($w)]", "[word=$w%c]"])
def test_a_word_list_may_have_decomposed_accents(mixed, tmp_path, query):
    (tmp_path / "words.txt").write_text(unicodedata.normalize("NFD", "Bürger\nwo\n"), "utf-8")
    table = mixed.search(query, word_list=f"w={tmp_path / 'words.txt'}").table
    assert table["text"].to_list() == ["Bürger", "wo"]


@pytest.fixture
def sung(workspace):
    words = ["Canta", "in", "il", "bosco", "do", "n't", "in", "casa"]
    entries = pl.DataFrame({"word": words, "lemma": words})
    opens = np.array([DOCUMENT] + [0] * 7, np.uint8)
    forms = Multiwords(np.array([1, 4]), np.array([2, 2]), pl.Series(["nel", "don't"]))
    batch = Batch(entries, np.arange(8), opens, [Document("d", 1320)], multiwords=forms)
    return add_batches(workspace, "sung", [batch])


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ('"nel"', [(1, 2, "Canta", "nel", "bosco don't in casa")]),
        ('"Canta" "NEL"%c "bosco"', [(0, 3, "", "Canta nel bosco", "don't in casa")]),
        ('[lemma="il"]', [(2, 2, "Canta", "nel", "bosco don't in casa")]),
        ('[lemma="in"] "il"', [(1, 2, "Canta", "nel", "bosco don't in casa")]),
        ('"don’t"', [(4, 5, "Canta nel bosco", "don't", "in casa")]),
        ('"n\'t"', [(5, 5, "Canta nel bosco do", "n't", "in casa")]),
        ('"d.*"', [(4, 4, "Canta nel bosco", "do", "n't in casa")]),
        ('[word="nel" & lemma="su"]', []),
        ('[lc="nel"]', [(1, 2, "Canta", "nel", "bosco don't in casa")]),
        ('[norm="nel"]', [(1, 2, "Canta", "nel", "bosco don't in casa")]),
        ('[lc="d.*"]', [(4, 4, "Canta nel bosco", "do", "n't in casa")]),
    ],
)
def test_a_multiword_token_is_found_and_shown_as_it_is_written(sung, query, lines):
    table = sung.search(query).table
    assert table.select("cpos", "cpos_end", "before", "text", "after").rows() == lines


def test_a_simple_search_finds_a_word_that_is_divided_in_two_ways(workspace):
    entries = pl.DataFrame({"word": ["ne", "l", "in", "il"], "space_after": [False, *[True] * 3]})
    forms = Multiwords(np.array([2]), np.array([2]), pl.Series(["Nel"]))
    opens = np.array([DOCUMENT, 0, 0, 0], np.uint8)
    batch = Batch(entries, np.arange(4), opens, [Document("d", 1320)], multiwords=forms)
    assert add_batches(workspace, "c", [batch]).search("nel").table["cpos"].to_list() == [0, 2]


def test_written_forms_add_no_hits_where_every_token_matches(sung):
    assert len(sung.search('".*"')) == 8
    assert len(sung.search('[word!="in" & word!="il"]')) == 5


def test_a_column_of_ids_can_be_searched(workspace):
    corpus = stored(workspace, "c", batches_of(3000, [], [], id=[f"t{n}" for n in range(3000)]))
    assert find(corpus, '[id="t29.9"]').start.tolist() == list(range(2909, 3000, 10))
    assert find(corpus, '"w0" [id="t[0-9]"]').start.tolist() == [0, 3, 6]
    assert find(corpus, '"w1" a:[] :: a.id = "t5"').start.tolist() == [4]
    assert len(find(corpus, "[strlen(id) = 2 & id != word]")) == 10
    lines = workspace.corpus("c").search('x:[id="t7"]', attribute="id").table
    assert lines["x"].to_list() == ["t7"]


@pytest.fixture
def spoken(workspace):
    tags = [(0, "u", {"who": "ann"}), (1, "name", {}), (2, "name", None), (3, "u", None)]
    tags += [(3, "u", {"who": "[b]ea"}), (5, "u", None)]
    return stored(workspace, "c", batches_of(5, tags, []))


def test_the_passage_shows_regions_and_written_forms(workspace, spoken, sung):
    assert passage(find(spoken, '"w2"')).plain.splitlines()[1:5] == [
        '<u who="ann">w0 <name>w1</name> w2</u>',
        '<u who="[b]ea">w0 w1</u>',
        "",
        'In <u who="ann">',
    ]
    hit = find(workspace.folder.corpus("sung"), '"il"')
    assert "Canta nel bosco don't in casa" in passage(hit).plain


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ('"a" within ', ["s", "text", "name", "u"]),
        ('"a" within <n', ["name"]),
        ("<u ", ['who="']),
        ('<u who="a', ['ann"']),
        ('"a" :: match.u_', ['u_who="']),
        ('"a" :: match.u_who="a', ['ann"']),
        ("[wo", ['word="']),
    ],
)
def test_regions_are_completed(spoken, typed, offers):
    assert Completer(spoken).offers(typed)[1] == offers
