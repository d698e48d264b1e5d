"""A saved subcorpus works wherever a condition does, and a session does not depend on it."""

import pytest

from tests.corpora import add_corpus
from tests.engine.test_region_fields import tokens  # noqa: F401
from workbench.api import Workspace
from workbench.core.errors import WorkbenchError

TEXTS = [
    ("a", 1900, "go go on", {"genre": "news", "kept": "x"}),
    ("b", 1910, "go out out out", {"genre": "fiction"}),
    ("c", 1950, "we go go go on", {"genre": "news"}),
]


@pytest.fixture
def corpus(workspace):
    corpus = add_corpus(workspace, "c", TEXTS)
    workspace.subcorpus_save("c", "News", where="genre = 'news'")
    return corpus


def test_the_name_stands_for_the_condition(workspace, corpus, cli):
    assert corpus.search("go", where="news").table["document"].to_list() == [*"aaccc"]
    assert cli("search", "c", "go", "--where", "News", "--count").out == "hits\n5\n"
    assert cli("subcorpus", "save", "c", "early-1", "--where", "year < 1905").status == 0
    assert workspace.subcorpus_list().table.drop("corpus").rows() == [
        ("News", 2, 8, 1900, 1950, "genre = 'news'"),
        ("early-1", 1, 3, 1900, 1900, "year < 1905"),
    ]
    by_name = corpus.keywords(against="news").table
    assert by_name.equals(corpus.keywords(against="genre = 'news'").table)


def test_a_step_keeps_its_texts_when_the_subcorpus_changes(workspace, corpus, tmp_path):
    corpus.search("go", where="news", session="s")
    corpus.search("go", session="s", step="edited")
    workspace.session_edit("s", "edited", set=["where=news"])
    workspace.subcorpus_save("c", "news", where="genre = 'fiction'", replace=True)
    assert len(corpus.search("go", where="news")) == 1
    assert [len(workspace.step("s", name)) for name in ("search", "edited")] == [5, 5]
    workspace.subcorpus_remove("c", "NEWS")
    workspace.session_run("s", update=True)
    workspace.session_export("s", output=tmp_path / "s.toml")
    other = Workspace(tmp_path / "other")
    add_corpus(other, "c", TEXTS)
    other.session_import(tmp_path / "s.toml")
    assert set(other.session_run("s").table["result"]) == {"same"}


def test_subcorpora_follow_their_corpus_and_leave_its_design_alone(workspace, corpus):
    workspace.corpus_design("c", unit="genre")
    workspace.corpus_rename("c", "d")
    assert len(workspace.search("d", "go", where="news")) == 5
    assert workspace.corpus_design("d").table["unit"][0] == "genre"


def test_a_subcorpus_of_regions(workspace, tokens):  # noqa: F811
    women = tokens.filter(sex="f")
    saved = workspace.subcorpus_save("plays", "women", where="u_sex = 'f'").table
    assert saved.select("documents", "tokens").row(0) == (women["document"].n_unique(), len(women))
    assert len(workspace.search("plays", "oh", where="women")) == len(women.filter(word="oh"))


@pytest.mark.parametrize(
    ("name", "where", "message"),
    [
        ("news", "year > 1", "already has"),
        ("genre", "year > 1", "is a field"),
        ("a */ b", "year > 1", "cannot name"),
        ("late", "year > 3000", "No document"),
        ("late", "gnere = 'x'", "gnere"),
        ("late", "nwes", "Choose from: News"),
    ],
)
def test_what_cannot_be_saved(workspace, corpus, name, where, message):
    with pytest.raises(WorkbenchError, match=message):
        workspace.subcorpus_save("c", name, where=where)
    assert workspace.subcorpus_list().table["where"].to_list() == ["genre = 'news'"]
