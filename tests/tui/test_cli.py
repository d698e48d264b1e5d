import subprocess
import sys

import polars as pl
import pytest

from tests.corpora import PASSIVE, add_corpus
from workbench.core.commands import commands


def test_a_pipe_gets_every_row_as_it_is_and_notes_go_elsewhere(cli, workspace):
    add_corpus(workspace, "c", [("a", 1900, "=x " * 100 + "y"), ("b", None, "=x")])
    assert cli("search", "c", '"=x"').table["text"].to_list() == ["=x"] * 101
    printed = cli("frequency", "c", '"y"')
    assert printed.table["per_million"][0] == 1 / 101 * 1e6
    assert "undated" in printed.err


def test_a_terminal_gets_a_table_for_reading(cli, workspace, monkeypatch):
    add_corpus(workspace, "c", [("a", 1900, "[b] \x1b[31m " * 50)])
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for arguments in (("search", "c", "[]"), ("sql", "SELECT word FROM c.tokens")):
        printed = cli(*arguments)
        assert "[b]" in printed.out
        assert "␛[31m" in printed.out
        assert "40 of 100 rows" in printed.err


def test_tables_figures_and_the_workspace_option(cli, workspace, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBENCH_WORKSPACE", str(tmp_path / "elsewhere"))
    where = ("-w", workspace.folder.path)
    assert cli(*where, "search", "sotu", "--count", PASSIVE).table.item() == 6703
    assert cli("search", "sotu", PASSIVE, "--sort", "-1", "--sample", 3, *where).table.height == 3
    files = ("-o", tmp_path / "stages.csv", "--plot", tmp_path / "vnc.svg")
    assert cli("periodize", "sotu", PASSIVE, "--table", "stages", *files, *where).out == ""
    assert pl.read_csv(tmp_path / "stages.csv").columns[:3] == ["first", "last", "support"]
    assert "stage means" in (tmp_path / "vnc.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serch"], "Did you mean 'search'"),
        (["session", "rn"], "session run"),
        (["search"], "CORPUS"),
        (["search", "d", "[]"], "Choose from: c"),
        (["search", "c"], "QUERY"),
        (["search", "c", "[", "--count"], "column 2"),
        (["search", "c", "[]", "--sample", "many"], "--sample cannot be 'many'"),
        (["search", "c", "[]", "--strategy", "greedy"], "shortest"),
        (["search", "c", "[]", "--slot", "verb"], "no slot 'verb'"),
        (["search", "c", "[]", "--where", "colour = 1"], "colour"),
        (["search", "c", "[]", "-o", "hits.docx"], ".xlsx"),
        (["search", "c", "[]", "--table", "nope"], "fillers"),
        (["frequency", "c", "[]", "--periods", "1800-1900,1900-2000"], "overlap"),
        (["frequency", "c", "[]", "--periods", "0"], "at least 1"),
        (["frequency", "c", "[]", "--attribute", "upos"], "no word classes"),
        (["sql", "SELEC 1"], "SQL"),
        (["sql", "FROM c.nothing"], "NAME.tokens"),
        ([], "needs a terminal"),
    ],
)
def test_an_error_is_a_line_or_two(cli, workspace, arguments, words):
    add_corpus(workspace, "c", [("a", 1900, "x")])
    printed = cli(*arguments)
    assert (printed.status, printed.out) == (1, "")
    assert words in printed.err
    assert len(printed.err.splitlines()) <= 2


@pytest.mark.parametrize("name", commands())
def test_every_command_and_option_has_help(cli, name):
    assert commands()[name].summary in cli("--help").out
    assert commands()[name].parameters.__doc__
    text = cli(*name.split(), "--help").out
    for option in commands()[name].parameters.options():
        assert option.help
        assert option.positional or option.flag in text


def test_the_overview_imports_no_heavy_library():
    code = (
        "import sys, atexit; atexit.register(lambda: print(*sys.modules));"
        "from workbench.tui.cli.main import main; main(['--help'])"
    )
    loaded = (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
        .stdout.splitlines()[-1]
        .split()
    )
    assert "argparse" in loaded
    assert not {"polars", "numpy", "duckdb", "textual", "pydantic"} & set(loaded)


def test_the_demo_prints_its_study_and_reruns(cli):
    printed = cli("demo")
    assert printed.status == 0, printed.err
    assert "6,703" in printed.out
    assert set(cli("session", "run", "demo", "--fresh").table["result"]) == {"same"}


def test_a_percent_sign_in_a_description_is_printed_once(cli):
    printed = cli("frequency", "--help").out
    assert "95%" in printed
    assert "%%" not in printed
