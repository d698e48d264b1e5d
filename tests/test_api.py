import inspect

import pytest

from tests.corpora import add_corpus
from workbench import WorkbenchError, Workspace


def test_commands_are_documented_methods(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "x y")])
    assert list(inspect.signature(corpus.search).parameters)[:2] == ["query", "count"]
    assert "sample: A random sample" in corpus.search.__doc__
    assert {"frequency", "code_import"} <= set(dir(corpus))
    assert {"session_run", "import_corpus"} <= set(dir(workspace))
    assert (len(corpus), corpus.documents.height, workspace.corpora()) == (2, 1, ["c"])
    with pytest.raises(WorkbenchError, match="Did you mean 'sample'"):
        corpus.search("[]", sampel=3)
    with pytest.raises(AttributeError):
        corpus.sql  # noqa: B018


def test_a_workspace_can_record_everything(workspace):
    add_corpus(workspace, "c", [("a", 1900, "x y")])
    recording = Workspace(workspace.folder.path, session="s")
    result = recording.corpus("c").frequency('"x"', periods=[(1900, 1949)])
    assert result.provenance.parameters["periods"] == "1900-1949"
    assert workspace.step("s", "frequency").table.equals(result.table)
