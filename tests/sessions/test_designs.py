"""A step keeps the unit and the held fields that it ran with."""

import pytest

from tests.corpora import add_corpus
from workbench.sessions.study import Study


def add(workspace, name, unit_field, held_field):
    texts = [
        (
            f"d{n}",
            1900 + n,
            "we go on " + "go " * (n % 5),
            {unit_field: f"p{n // 2}", held_field: "ab"[n % 2]},
        )
        for n in range(24)
    ]
    return add_corpus(workspace, name, texts)


@pytest.fixture
def corpus(workspace):
    return add(workspace, "c", "author", "genre")


def design(workspace, session, step):
    parameters = Study(workspace.folder, session).file.step(step).parameters
    return parameters["unit"], parameters["hold"]


def test_a_step_written_by_hand_keeps_the_design_of_its_first_run(workspace, corpus):
    (workspace.folder.path / "sessions").mkdir()
    (workspace.folder.path / "sessions" / "s.toml").write_text("""
        [[steps]]
        name = "keys"
        analysis = "keywords"
        parameters = { corpus = "c", where = "year < 1912" }
        [[steps]]
        name = "rows"
        analysis = "sql"
        parameters = { query = "FROM steps.keys" }
    """)
    workspace.session_run("s")
    corpus.design(unit="document", hold="none")
    assert design(workspace, "s", "keys") == ("author", "genre")
    assert workspace.session_show("s").table["state"].to_list() == ["current"] * 2
    assert (
        workspace.session_run("s").table.select("result", "source", "detail").rows()
        == [("same", "cache", "")] * 2
    )
    workspace.session_edit("s", "keys", set="unit=")
    workspace.session_run("s", update=True)
    assert design(workspace, "s", "keys") == ("document", "genre")


def test_another_corpus_brings_its_own_design(workspace, corpus):
    add(workspace, "other", "writer", "register")
    corpus.keywords(where="year < 1912", session="s", step="default")
    corpus.keywords(where="year < 1912", unit="document", hold="none", session="s", step="chosen")
    corpus.keywords(where="year < 1912", unit="genre", hold="none", session="s", step="absent")
    for _ in range(2):
        workspace.session_run("s", corpus="other")
    assert workspace.session_list().table["session"].to_list() == ["s", "s-other"]
    assert design(workspace, "s-other", "default") == ("writer", "register")
    assert design(workspace, "s-other", "chosen") == ("document", "none")
    assert design(workspace, "s-other", "absent") == ("writer", "none")


def test_the_methods_paragraph_states_the_design(workspace, corpus, tmp_path):
    corpus.keywords(where="year < 1912", session="s")
    corpus.keywords(where="year < 1912", unit="document", hold="none", session="s")
    workspace.session_report("s", output=tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text("utf-8")
    assert "In section 1, tests and intervals took all texts" in text
    assert "one author together as one independent observation. The mix of genre was held" in text
    assert "took each document as one independent observation. No property of the" in text
