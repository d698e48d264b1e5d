"""Killed processes, full disks, damaged files, and files from other releases."""

import gc
import json
import os
import subprocess
import sys
import time
import zipfile
from random import Random

import duckdb
import polars as pl
import pytest

from tests.corpora import ROOT
from tests.wine import UNDER_WINE
from workbench import WorkbenchError, Workspace
from workbench.core.files import replacing

# Under Wine, each process takes seconds to start.
KILLS = 200 if os.environ.get("CI") and not UNDER_WINE else 24
# Each kind of work, again and again. A line is printed for what the user would see as done.
WORKER = """
import itertools, sys
from workbench import Workspace, WorkbenchError
folder, kind, source, start, limit = sys.argv[1:]
workspace = Workspace(folder)
work = {
    "import": lambda n: workspace.import_corpus("again", source, replace=True),
    "model": lambda n: workspace.vectors_build("kept", "words", dimensions=2 + n % 3, replace=True),
    "code": lambda n: workspace.code_set("kept", "mine", "a", "b", query=f"[] :: match = {n}"),
    "step": lambda n: workspace.search("kept", "[]", count=True, session="s", step=f"n{n}"),
}[kind]
if int(limit):
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(limit), int(limit)))
for n in itertools.count(int(start)):
    try:
        work(n)
    except (WorkbenchError, OSError) as error:
        sys.exit(f"refused: {error}")
    print(n, flush=True)
"""
KINDS = ("import", "model", "code", "step")


@pytest.fixture
def source(workspace, tmp_path):
    workspace = Workspace(workspace.folder.path)  # so that the test's own has no file open
    path = tmp_path / "texts.parquet"
    pl.scan_parquet(ROOT / "fixtures" / "demo" / "sotu.parquet").filter(
        pl.col("year") < 1806
    ).sink_parquet(path)
    for name in ("kept", "again"):
        workspace.import_corpus(name, path)
    workspace.vectors_build("kept", "words", dimensions=2)
    workspace.code_set("kept", "mine", "a", "b", query="[] :: match = 0")
    workspace.frequency("kept", '"of"', session="s", step="n0")
    return path


def start(workspace, kind, source, first, limit=0):
    command = [
        sys.executable,
        "-c",
        WORKER,
        workspace.folder.path,
        kind,
        source,
        str(first),
        str(limit),
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_whole(folder, done):
    gc.collect()  # on Windows, a deleted file stays until an earlier Workspace lets go of it
    workspace = Workspace(folder)
    checked = workspace.check()
    assert checked.table["state"].to_list() == ["ok"] * 5, checked.table["detail"].to_list()
    assert (
        workspace.folder.corpus("again").fingerprint == workspace.folder.corpus("kept").fingerprint
    )
    assert set(workspace.sql("SELECT cpos FROM codings.mine")["cpos"]) >= {0, *done["code"]}
    assert set(workspace.session_show("s").table["step"]) >= {f"n{n}" for n in (0, *done["step"])}
    assert not [path for path in folder.rglob("*.partial*") if "cache" not in path.parts]


def test_writers_that_are_killed_side_by_side_leave_all_whole(workspace, source):
    random, done = Random(1), {kind: [] for kind in KINDS}
    for number in range(KILLS // len(KINDS)):
        workers = {kind: start(workspace, kind, source, 1 + 500 * number) for kind in KINDS}
        for kind, worker in sorted(workers.items(), key=lambda pair: pair[0] != "step"):
            line = worker.stdout.readline()  # it is past its start-up, and in its next round
            assert line, worker.stderr.read()
            time.sleep(random.uniform(0, 0.1))
            worker.kill()
            done[kind] += map(int, (line + worker.stdout.read()).split())
            worker.communicate()
        assert_whole(workspace.folder.path, done)
        for step in done["step"]:  # or the session would grow to its limit
            workspace.session_remove("s", f"n{step}")
        done["step"].clear()


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
@pytest.mark.parametrize(
    ("kind", "limit"),
    [
        ("import", 300_000),
        ("import", 5_000),
        ("model", 300_000),
        ("code", 100),
        ("code", 5_000),
        ("step", 3_000),
    ],
)
def test_a_disk_that_fills_up_leaves_all_whole(workspace, source, kind, limit):
    printed, error = start(workspace, kind, source, 1, limit).communicate(timeout=120)
    assert error.startswith("refused"), error
    assert_whole(
        workspace.folder.path, {"code": [], "step": []} | {kind: map(int, printed.split())}
    )


@pytest.mark.parametrize("damage", ["truncated", "overwritten", "empty", "newer"])
def test_a_bad_file_is_named_and_the_rest_stays_usable(cli, workspace, source, damage):
    path = workspace.folder.file("corpus", "again")
    data = path.read_bytes()
    noise = data[:20_000] + Random(1).randbytes(len(data) - 20_000)
    damaged = {"truncated": data[: len(data) // 2], "overwritten": noise, "empty": b""}
    with replacing(path, while_open=True) as copy:
        copy.write_bytes(damaged.get(damage, data))
        if damage == "newer":
            with duckdb.connect(copy) as connection:
                update = "UPDATE _store.facts SET value = '99' WHERE key = 'format'"
                connection.execute(update).complete()
    for arguments in (("search", "again", '"of"'), ("sql", "FROM again.tokens"), ("check",)):
        printed = cli(*arguments)
        assert (printed.status, "again.duckdb" in printed.err) == (1, True), printed.err
    assert cli("sql", "SELECT count(*) FROM kept.tokens").table.item() == len(
        workspace.corpus("kept")
    )
    assert cli("corpus", "list").table.height == 2
    assert cli("import", "again", source, "--replace").status == cli("check").status == 0


def test_damaged_notes_are_named_and_left_alone(cli, workspace, source):
    workspace.folder.notes.path.write_bytes(b"not a database" * 1000)
    assert "notes.duckdb" in cli("code", "set", "kept", "mine", "a", "b", "--filler", "of").err
    assert cli("search", "kept", '"of"', "--count", "--where", "year > 1790").status == 0
    assert cli("sql", "FROM kept.documents").status == 0
    assert workspace.folder.notes.path.read_bytes() == b"not a database" * 1000


def test_a_reader_sees_a_corpus_that_another_process_replaced(cli, workspace, source, tmp_path):
    corpus = workspace.corpus("again")
    hits = corpus.search('"of"')
    pl.scan_parquet(source).filter(sentence=1).sink_parquet(tmp_path / "less.parquet")
    assert cli("import", "again", tmp_path / "less.parquet", "--replace").status == 0
    assert hits.table["text"].unique().to_list() == ["of"]
    assert len(corpus) == pl.read_parquet(tmp_path / "less.parquet").height


@pytest.mark.parametrize("name", ["main", "TEMP", "notes", "../up", "a b", "", "words"])
def test_names_that_would_clash_are_refused(workspace, source, name):
    with pytest.raises(WorkbenchError, match="name"):
        workspace.import_corpus(name, source)


@pytest.mark.parametrize(
    "archive", sorted((ROOT / "fixtures" / "workspaces").glob("*.zip")), ids=lambda path: path.stem
)
def test_the_workspace_of_every_released_format_opens_whole(tmp_path, archive):
    zipfile.ZipFile(archive).extractall(tmp_path / "old")
    workspace = Workspace(tmp_path / "old")
    assert set(workspace.check().table["state"]) == {"ok"}
    assert workspace.session_run("study").failure is None
    for query, rows in json.loads((tmp_path / "old" / "contents.json").read_text("utf-8")).items():
        assert workspace.sql(query).rows() == list(map(tuple, rows))
    assert len(workspace.vectors_neighbours("words", "ship"))
