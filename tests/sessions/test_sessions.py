import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from random import Random

import polars as pl
import pytest

from tests.corpora import PASSIVE, add_corpus
from workbench import WorkbenchError, Workspace, __version__

TEXTS = [
    (f"d{year}", year, "to go to be " * (1 if year < 1850 else 3) + "x y")
    for year in range(1800, 1900, 2)
]


@pytest.fixture
def study(workspace):
    corpus = add_corpus(workspace, "c", TEXTS)
    corpus.search('"to" verb:[]', session="s", step="hits", note="All of them")
    corpus.periodize("step:hits", session="s", step="stages")
    corpus.frequency("step:hits", periods="step:stages", session="s")
    workspace.sql("SELECT sum(hits) AS total FROM steps.frequency", session="s")
    workspace.sql("SELECT count(*) AS tokens FROM c.tokens", session="s", step="size")
    return workspace


def states(workspace):
    return workspace.session_show("s").table["state"].to_list()


def test_a_step_records_all_that_it_takes_to_repeat_it(study):
    step = tomllib.loads((study.folder.path / "sessions" / "s.toml").read_text("utf-8"))["steps"][1]
    assert {"seed": 1, "strategy": "standard", "resamples": 100}.items() <= step[
        "parameters"
    ].items()
    assert step["result"]["version"] == __version__
    assert step["result"]["inputs"]["corpus:c"] == study.folder.corpus("c").fingerprint


def test_steps_use_earlier_hits_stages_and_tables(study):
    assert study.step("s", "frequency").table.select("period", "hits").rows() == [
        (1800, 50),
        (1850, 150),
    ]
    assert study.step("s", "sql").table.item() == 200
    assert len(study.step("s", "frequency").lines(1)) == 150
    with pytest.raises(WorkbenchError, match="--session"):
        study.frequency("c", "step:hits")


def test_a_step_passes_on_its_documents_and_its_sampling(study):
    study.search("c", '"go"', where="year >= 1890", sample=5, session="s", step="some")
    assert study.frequency("c", "step:some", session="s").table.select("size", "hits").rows() == [
        (70, 15)
    ]


def test_a_rerun_says_what_is_the_same_and_where_it_came_from(study):
    table = study.session_run("s").table
    assert table["result"].to_list() == ["same"] * 5
    assert table["source"].to_list() == ["rerun", *["cache"] * 4]
    assert study.session_run("s", fresh=True).table.select("result", "source").unique().rows() == [
        ("same", "rerun")
    ]
    shutil.rmtree(study.folder.path / "cache")
    assert set(study.session_run("s").table["result"]) == {"same"}


def test_a_changed_corpus_makes_steps_stale_until_they_are_updated(study):
    add_corpus(study, "c", [*TEXTS, ("more", 1899, "to see")])
    assert states(study) == ["stale"] * 5
    assert set(study.session_run("s").table["result"]) == {"different"}
    assert states(study) == ["stale"] * 5
    study.session_run("s", update=True)
    assert states(study) == ["current"] * 5
    assert study.step("s", "sql").table.item() == 201


def test_editing_a_step_marks_only_what_depends_on_it(study):
    study.session_edit("s", "stages", set="stages=1")
    assert states(study) == ["current", "edited", "stale", "stale", "current"]
    assert study.session_run("s", update=True).table["result"].to_list() == [
        "same",
        "different",
        "different",
        "same",
        "same",
    ]
    study.session_edit("s", "frequency", rename="counts", note="Renamed")
    assert states(study) == ["current"] * 5
    assert study.step("s", "sql").table.item() == 200
    with pytest.raises(WorkbenchError, match="used by sql"):
        study.session_remove("s", "counts")
    study.session_remove("s", "size")
    assert study.session_list().table["steps"].to_list() == [4]
    study.session_remove("s", yes=True)
    assert not len(study.session_list())


def test_codes_and_own_tables_are_inputs_too(study):
    study.code_set("c", "mine", "keep", "yes", query='"go"')
    study.sql("CREATE TABLE t AS SELECT 1 AS a")
    study.search("c", '"go|be"', coding="mine", keep="keep = 'yes'", count=True, session="t")
    study.sql("FROM t", session="t")
    study.code_set("c", "mine", "keep", "yes", query='"be"')
    study.sql("INSERT INTO t VALUES (2)")
    assert study.session_run("t").table["result"].to_list() == ["different"] * 2


def test_a_study_repeats_on_another_corpus_and_the_two_can_be_compared(study):
    add_corpus(study, "other", TEXTS[1:])
    study.session_run("s", corpus="other")
    table = study.session_diff("s", "s-other").table
    assert ("hits", "parameter", "corpus", None, "c", "other") in table.rows()
    assert ("frequency", "number", "frequency.hits", "1800", "50", "48") in table.rows()
    assert ("size", "number", "rows.tokens", "1", "500", "494") in table.rows()
    assert study.session_diff("s", "s-other", limit=0).table.filter(what="number").is_empty()
    assert not len(study.session_diff("s", "s"))


def test_an_export_has_the_codings_and_no_text(workspace, tmp_path):
    documents = [("d", 1900, "secret to whisper and to murmur")]
    corpus = add_corpus(workspace, "c", documents)
    corpus.code_set("mine", "sense", "loud", query='"to" v:"w.*"')
    corpus.frequency(
        corpus.search('"to" []').table, coding="mine", keep="sense = 'loud'", session="s"
    )
    workspace.session_export("s", output=tmp_path / "shared.toml")
    assert not any(
        word in (tmp_path / "shared.toml").read_text("utf-8")
        for word in ("secret", "whisper", "murmur")
    )
    other = Workspace(tmp_path / "other")
    add_corpus(other, "c", documents)
    other.session_import(tmp_path / "shared.toml")
    assert other.session_run("shared").table["result"].to_list() == ["same"]
    assert other.code_show("c", "mine").table.select("word", "sense").rows() == [
        ("whisper", "loud")
    ]
    with pytest.raises(WorkbenchError, match="exists"):
        other.session_import(tmp_path / "shared.toml")


def test_a_table_file_is_kept_in_the_session(workspace, tmp_path):
    (tmp_path / "series.csv").write_text("year,value\n1,1\n2,2\n3,9\n")
    workspace.periodize(series=tmp_path / "series.csv", session="s")
    (tmp_path / "series.csv").unlink()
    assert workspace.session_run("s", fresh=True).table["result"].to_list() == ["same"]


@pytest.mark.parametrize(
    "step",
    [
        'analysis = "periodize"\nparameters = {{ series = "{file}" }}',
        'analysis = "periodize"\nparameters = {{ series = "FROM \'{file}\'" }}',
        'analysis = "search"\nparameters = {{ corpus="c", query="[]", word_list=["a={file}"] }}',
        'analysis = "sql"\nparameters = {{ query = "COPY (SELECT 1) TO \'{file}\'" }}',
        'analysis = "search"\nparameters = {{ corpus = "../corpora/c", query = "[]" }}',
        'analysis = "session remove"\nparameters = {{ name = "s", yes = true }}',
        'analysis = "search"\nparameters = {{ corpus = "c", query = "step:a" }}',
    ],
)
def test_a_strangers_session_is_only_data(cli, study, tmp_path, step):
    file = tmp_path / "private.csv"
    file.write_text("year,value\n1,1\n2,2\n")
    (study.folder.path / "sessions" / "theirs.toml").write_text(
        '[[steps]]\nname = "a"\n' + step.format(file=file.as_posix()), "utf-8"
    )
    printed = cli("session", "run", "theirs")
    assert (printed.status, "failed" in printed.out) == (1, True)
    assert file.read_text("utf-8") == "year,value\n1,1\n2,2\n"
    assert states(study)


def test_any_session_file_runs_or_gets_a_clear_error(cli, study):
    path = study.folder.path / "sessions" / "s.toml"
    lines, random, statuses = path.read_text("utf-8").splitlines(), Random(2), set()
    values = [
        "-1",
        "1e400",
        '"step:sql"',
        '""',
        "[]",
        '[["a"]]',
        "{ a = 1 }",
        "true",
        "1979-05-27",
        '"\\u0000"',
        "[",
        "99999999999999",
    ]
    for _ in range(120):
        changed = list(lines)
        at = random.randrange(len(lines))
        changed[at] = random.choice(
            ["", lines[at - 3], *(f"{lines[at].split('=')[0]}= {value}" for value in values)]
        )
        path.write_text("\n".join(changed), "utf-8")
        statuses |= {cli("session", action, "s").status for action in ("show", "run")}
    assert statuses == {0, 1}


def test_a_newer_format_is_named(study):
    (study.folder.path / "sessions" / "new.toml").write_text("format = 99\nfuture = 1")
    assert "Upgrade" in study.session_list().notes[0]
    assert states(study)


def test_a_shown_command_gives_the_same_table(cli, study):
    for step, line in study.session_show("s").table.select("step", "command").rows()[:3]:
        assert cli(*shlex.split(line)[1:]).table.height == len(study.step("s", step))


def test_a_fresh_workspace_with_other_threads_gives_the_same_tables(workspace, demo, tmp_path):
    for name, options in (
        ("frequency", {}),
        ("periodize", {"by": "collexemes", "resamples": 5}),
        ("collexemes", {"by_period": True}),
        ("collocates", {}),
    ):
        workspace.run(name, "sotu", PASSIVE, session="s", **options)
    workspace.sql("SELECT pos, sum(1 / (cpos + 1)) FROM sotu.tokens GROUP BY pos", session="s")
    shutil.copytree(
        workspace.folder.path, tmp_path / "fresh", ignore=shutil.ignore_patterns("cache")
    )
    code = (
        "import sys, workbench.core.task as t; t.CORES = 1;"
        "from workbench.tui.cli.main import main; main(sys.argv[1:])"
    )
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    done = subprocess.run(
        [sys.executable, "-c", code, "-w", tmp_path / "fresh", "session", "run", "s"],
        capture_output=True,
        env=os.environ | threads,
        timeout=300,
    )
    assert pl.read_csv(done.stdout)["result"].to_list() == ["same"] * 5
