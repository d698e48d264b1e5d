"""A corpus can be changed while a notebook or the TUI has it open, also on Windows."""

import subprocess
import sys

import pytest

from workbench import WorkbenchError

READER = """
import sys
from workbench import Workspace, WorkbenchError
workspace = Workspace(sys.argv[1])
while True:
    try:
        size = workspace.sql("SELECT count(*) FROM c.tokens").item()
        print(size, len(workspace.search("c", "[]")), flush=True)
    except WorkbenchError:
        print("absent", flush=True)
    if not sys.stdin.readline():
        break
"""


def test_a_corpus_is_changed_while_this_and_another_process_read_it(workspace, tmp_path):
    for name, text in {"1800.txt": "a b", "1900.txt": "c d e"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "dates.csv").write_text("document,year\n1800,1801\n", encoding="utf-8")
    first, second = tmp_path / "1800.txt", tmp_path / "1900.txt"
    workspace.import_corpus("c", first, model="none")
    held = workspace.search("c", "[]")
    command = [sys.executable, "-c", READER, workspace.folder.path]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, bufsize=1) as reader:

        def seen():
            reader.stdin.write("\n")
            return reader.stdout.readline().split()

        assert reader.stdout.readline().split() == ["2", "2"]
        workspace.corpus_extend("c", second)
        assert seen() == ["5", "5"]
        workspace.corpus_redate("c", tmp_path / "dates.csv")
        assert workspace.corpus("c").documents["year"].to_list() == [1801, 1900]
        workspace.import_corpus("c", second, model="none", replace=True)
        assert seen() == ["3", "3"]
        workspace.corpus_rename("c", "d")
        assert seen() == ["absent"]
        workspace.corpus_rename("d", "c")
        assert seen() == ["3", "3"]
        workspace.corpus_remove("c")
        with pytest.raises(WorkbenchError, match="no corpus"):
            workspace.corpus("c")
        workspace.import_corpus("c", first, model="none")
        assert seen() == ["2", "2"]
    assert held.table["text"].to_list() == ["a", "b"]
    assert set(workspace.check().table["state"]) == {"ok"}
