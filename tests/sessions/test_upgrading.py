"""Sessions that version 0.1.0 wrote keep the settings that they ran with."""

import shutil
import tomllib

import duckdb
import polars as pl
import pytest
import tomli_w

from tests.corpora import ROOT
from workbench import Workspace
from workbench.analyses.search import Search
from workbench.core.commands import commands
from workbench.core.step import Step
from workbench.core.version import VERSION
from workbench.engine.design import DesignOptions
from workbench.engine.options import QueryOptions
from workbench.sessions import study as study_module
from workbench.sessions.file import read_session
from workbench.sessions.study import Study


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(ROOT / "fixtures" / "workspaces" / "format-1.zip", tmp_path / "workspace")
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def changed_default(monkeypatch):
    """As if every analysis of hits had counted words by default, and search had sorted them."""
    former = {**vars(QueryOptions).get("former_defaults", {}), "attribute": "word"}
    monkeypatch.setattr(QueryOptions, "former_defaults", former)
    former = {**vars(Search).get("former_defaults", {}), "sort": "thing"}
    monkeypatch.setattr(Search, "former_defaults", former)
    monkeypatch.setattr(Search, "mended_faults", ("Lines came in the wrong order.",))


def states(workspace, session="study"):
    return workspace.session_show(session).table["state"].to_list()


def settings(workspace, session="study"):
    parameters = workspace.step(session, "hits").provenance.parameters
    return parameters.get("attribute"), parameters.get("sort")


def test_an_old_session_is_current_and_its_hits_are_the_same(old):
    assert states(old) == ["current"] * 3
    verdicts = old.session_run("study").table
    assert verdicts.row(0)[:3] == ("hits", "search", "same")
    assert "failed" not in verdicts["result"]
    assert verdicts.filter(result="different")["detail"].str.contains("mended").all()


def test_former_defaults_last_through_every_change(old, changed_default, tmp_path):
    assert states(old) == ["current"] * 3
    assert settings(old) == ("word", "thing")
    assert "--attribute word" in old.session_show("study").table["command"][1]
    old.session_report("study", output=tmp_path / "report.md")
    assert "sort = thing" in (tmp_path / "report.md").read_text("utf-8")

    old.session_export("study", output=tmp_path / "copy.toml")
    old.session_import(tmp_path / "copy.toml")
    assert states(old, "copy") == ["current"] * 3
    assert not len(old.session_diff("study", "copy"))
    old.session_run("copy", update=True)
    old.session_edit("copy", "hits", set="context=3")
    assert settings(old, "copy") == ("word", "thing")

    corpora = old.folder.path / "corpora"
    shutil.copy(corpora / "tiny.duckdb", corpora / "twin.duckdb")
    old.code_set("twin", "things", "kind", "land", query='thing:"car"')
    old.session_run("study", corpus="twin")
    assert settings(old, "study-twin") == ("word", "thing")


def test_a_former_default_can_be_given_up_and_new_steps_never_get_it(old, changed_default):
    old.session_edit("study", "hits", set="sort=")
    assert settings(old) == ("word", None)
    assert states(old) == ["edited", "stale", "current"]
    assert "sort" not in old.search("tiny", "[]", session="study").provenance.parameters
    assert "sort" not in Study(old.folder, "study").file.step("search").parameters


def test_a_step_that_was_edited_stays_so(old, changed_default):
    path = old.folder.path / "sessions" / "study.toml"
    path.write_text(path.read_text("utf-8").replace('context = "10"', 'context = "3"'), "utf-8")
    assert states(old) == ["edited", "stale", "current"]


def test_a_rerun_names_the_mended_faults_until_the_step_is_updated(old, changed_default):
    sessions = old.folder.path / "sessions"
    shutil.copy(sessions / "study.toml", sessions / "before.toml")
    verdict = old.session_run("study", update=True).table.row(0, named=True)
    differences = old.session_diff("before", "study").table.select("step", "what", "a").rows()
    assert ("hits", "recorded by", "0.1.0") in differences
    assert verdict["result"] == "different"
    assert "Lines came in the wrong order." in verdict["detail"]
    assert old.session_run("study").table.row(0)[2::2] == ("same", "")


def test_a_former_setting_that_a_step_has_no_use_for_is_left_out(old, monkeypatch):
    declared = commands()["periodize"].parameters
    monkeypatch.setattr(declared, "former_defaults", {"where": "true", "stages": 2})
    old.periodize(series=pl.DataFrame({"year": [1, 2, 3], "value": [1, 2, 9]}), session="series")
    path = old.folder.path / "sessions" / "series.toml"
    text = path.read_text("utf-8").replace("format = 2", "format = 1")
    path.write_text(text.replace(study_module.VERSION, "0.1.0"), "utf-8")
    parameters = old.step("series", "periodize").provenance.parameters
    assert (parameters.get("where"), parameters["stages"]) == (None, 2)


def test_nothing_that_the_first_release_cached_is_used(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(study_module, "VERSION", "0.1.0")
        old.session_run("study")
        assert "cache" in old.session_run("study").table["source"]
    assert set(old.session_run("study").table["source"]) == {"rerun"}


def test_an_old_file_changes_only_when_it_is_edited(old):
    path = old.folder.path / "sessions" / "study.toml"
    before = path.read_bytes()
    old.session_run("study")
    assert path.read_bytes() == before
    old.session_edit("study", "hits", note="Mine")
    assert tomllib.loads(path.read_text("utf-8"))["format"] == 2
    assert states(old) == ["current"] * 3


def test_every_analysis_of_the_first_release_opens_with_its_settings():
    """The file is a study of the demo's corpus, as version 0.1.0 recorded it."""
    path = ROOT / "fixtures" / "workspaces" / "format-1-analyses.toml"
    stored = tomllib.loads(path.read_text(encoding="utf-8"))["steps"]
    for old, step in zip(stored, read_session(path).steps, strict=True):
        assert step.result.asked == step.asked
        options = commands()[step.analysis].parameters.parse(step.parameters)
        if isinstance(options, DesignOptions) and old["parameters"].get("corpus"):
            held = ",".join(old["parameters"].get("hold", [])) or "none"
            unit = old["parameters"].get("unit", "document")  # surprisal had an option of that name
            assert (options.unit, options.hold) == (unit, held), step.name


def test_every_former_default_can_be_stored_and_typed():
    for found in commands().values():
        if issubclass(found.parameters, Step):
            declared = found.parameters
            assert set(vars(declared).get("former_defaults", ())) <= set(declared.model_fields)
            assert not any(
                value in (None, "", []) for value in declared.all_former_defaults().values()
            )


def test_an_old_corpus_has_an_empty_table_of_regions(old):
    assert old.sql("FROM tiny.regions").is_empty()


def test_conditions_on_numbers_that_were_stored_as_text_still_hold(old, tmp_path):
    (path,) = (tmp_path / "workspace" / "corpora").glob("tiny.*db")
    with duckdb.connect(path) as connection:
        connection.execute("ALTER TABLE _store.documents ADD COLUMN age VARCHAR")
        connection.execute("UPDATE _store.documents SET age = ['NA', '9', '40', '50'][number + 1]")
    tiny = old.corpus("tiny")
    names = old.sql("SELECT document FROM tiny.documents")["document"].to_list()

    def documents(**options):
        return tiny.search("[]", **options).table["document"].unique(maintain_order=True).to_list()

    for option in ("where", "keep"):
        assert documents(**{option: "age = 'NA'"}) == names[:1]
        assert documents(**{option: "age != 'NA' AND TRY_CAST(age AS INT) < 45"}) == names[1:3]
        assert documents(**{option: "age > 10"}) == names[2:]
    assert tiny.search('[text_age="NA"]').table["document"].unique().to_list() == names[:1]
    by_where = tiny.frequency("[]", where="age != 'NA'").table
    assert tiny.frequency("[]", keep="age != 'NA'").table.equals(by_where)


@pytest.mark.parametrize(("version", "verdict"), [("0.1.0", "same"), (VERSION, "different")])
def test_a_table_that_a_later_version_adds_is_no_difference(old, version, verdict):
    old.search("tiny", 'thing:"car"', session="new")
    path = old.folder.path / "sessions" / "new.toml"
    session = tomllib.loads(path.read_text("utf-8"))
    recorded = session["steps"][0]["result"]
    del recorded["tables"]["fillers"]
    recorded["version"] = version
    path.write_text(tomli_w.dumps(session), "utf-8")
    assert old.session_run("new").table["result"].to_list() == [verdict]
