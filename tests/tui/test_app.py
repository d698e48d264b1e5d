import sys
import threading

import polars as pl
import pytest
from rich.cells import cell_len

from tests.corpora import PASSIVE, add_corpus
from tests.tui.driving import TICK, driven, using
from workbench.core.commands import commands
from workbench.core.task import checkpoint
from workbench.tui.messages import OpenForm
from workbench.tui.search.guide import EXAMPLES


@pytest.fixture
def small(workspace):
    documents = [
        (
            f"d{year}",
            year,
            "we/we/PRP go/go/VB on/on/IN and/and/CC they/they/PRP went/go/VBD out/out/RP",
            {"genre": "news"},
        )
        for year in (1900, 1950)
    ]
    return add_corpus(workspace, "small", documents, ("word", "lemma", "pos"))


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
@driven
async def test_the_main_job(workspace, demo, size, tmp_path):
    async with using(workspace, size) as user:
        await user.search(PASSIVE)
        assert "6,703 hits" in user.screen
        await user.press("down", "enter")
        await user.snapshot("search")
        await user.press("escape", "a", "enter")
        await user.snapshot("form")
        await user.press("enter")
        await user.snapshot("frequency")
        hits = user.result.table["hits"][1]
        await user.press("down", "enter")
        assert len(user.result) == hits
        await user.press("escape", "escape")
        await user.analyse("periodize")
        await user.snapshot("stages")
        await user.press("p")
        await user.type(str(tmp_path / "vnc.png"), "enter")
        await user.press("escape")
        await user.analyse("collexemes", periods="step:periodize")
        await user.snapshot("collexemes")
        await user.press("f4")
        await user.type(
            "SELECT upos, count(*) AS n FROM sotu.tokens GROUP BY 1 ORDER BY 2 DESC", "ctrl+r"
        )
        await user.snapshot("sql")
        await user.press("f5")
        if sys.platform != "win32":  # where the step's command has other quotes
            await user.snapshot("session")
    assert (tmp_path / "vnc.png").stat().st_size > 10_000
    table = workspace.session_run("study", fresh=True).table
    assert table["step"].to_list() == ["search", "frequency", "periodize", "collexemes", "sql"]
    assert set(table["result"]) == {"same"}


@driven
async def test_the_first_run_offers_the_demo(workspace):
    async with using(workspace) as user:
        await user.snapshot("welcome")
        await user.press("enter")
        assert "6,703 hits" in user.screen


@driven
async def test_an_import_is_picked_previewed_and_run(workspace, tmp_path, monkeypatch):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "letter_1857.vrt").write_text("<s>\nDear\tJJ\tdear\nSir\tNN\tsir\n</s>\n")
    monkeypatch.chdir(tmp_path / "texts")
    async with using(workspace) as user:
        await user.press("down", "enter", "space")
        await user.type("letter", "enter")
        await user.pilot.pause(0.5)
        await user.settle()
        assert "(1857)" in user.screen
        assert "Dear/dear/JJ" in user.screen
        await user.press("enter", "escape", "enter")
        await user.search("dear sir")
        assert "1 hit" in user.screen


@driven
async def test_completion_history_and_a_fault_in_place(workspace, small):
    async with using(workspace) as user:
        line = user.app.query_one("QueryLine")
        await user.type("[le", "tab")
        await user.type("g", "tab")
        await user.type("] [", "enter")
        assert line.value == '[lemma="go"] ['
        assert "column 15" in user.screen
        await user.type('pos="RP"]', "enter")
        assert "2 hits" in user.screen
        await user.press("escape", "up")
        assert line.value == '[lemma="go"] ['


@driven
async def test_sorting_filtering_and_sampling_make_one_step(workspace, small, tmp_path):
    async with using(workspace) as user:
        await user.search('v:[lemma="go"]')
        await user.press("s")
        await user.type("year", "enter", "s")
        await user.type("year", "enter", "f")
        await user.type("v = 'go'", "enter", "m")
        await user.type("many", "enter")
        assert "cannot be 'many'" in user.screen
        await user.type("5", "enter", "e")
        await user.type(str(tmp_path / "hits.csv"), "enter")
    assert pl.read_csv(tmp_path / "hits.csv").select("year", "v").rows() == [
        (1950, "go"),
        (1900, "go"),
    ]
    assert workspace.step("study", "search").table["year"].to_list() == [1950, 1900]
    assert len(workspace.session_show("study")) == 1


@driven
async def test_coding_by_key(workspace, small):
    def stored():
        return (
            small.search('v:[lemma="go|we"]', coding="codes", keep_all=True).table["keep"].to_list()
        )

    async with using(workspace) as user:
        await user.search('v:[lemma="go|we"]')
        await user.press("c", "enter", "1", "2")
        assert stored() == ["yes", "no", None, None, None, None]
        assert "2 of 6 coded" in user.screen
        await user.press("u")
        assert stored() == ["yes", *[None] * 5]
        await user.press("i", "down", "enter")
        assert stored() == ["yes", "no", "no", None, "no", "no"]
        await user.press("n", "t")
        await user.type("maybe", "enter", "u", "u", "f")
        await user.type("year = 1900", "enter", "r", "enter")
        assert stored() == ["yes"] * 3 + [None] * 3
        await user.press("x", "escape")
        await user.analyse("frequency", keep="keep = 'yes'")
        assert user.result.table["hits"].to_list() == [3, 0]


@driven
async def test_corpus_text_stays_text_and_hits_line_up(workspace):
    texts = [
        "[b] [\\] \x1b[31m X [@click=app.quit]",
        "漢字 漢字漢字 X 字",
        "e\u0331\u0301e\u0331 a X b",
    ]
    add_corpus(
        workspace, "odd", [(f"[b]{n}", 1900, text) for n, text in enumerate(texts)], ("word",)
    )
    async with using(workspace) as user:
        await user.search('"X"')
        lines = [line for line in user.screen.splitlines() if " 1900 " in line or "▸1900" in line][
            -3:
        ]
        assert len({cell_len(line.partition("X")[0]) for line in lines}) == 1
        assert "[b] [\\] ␛[31m" in lines[0]
        await user.press("enter")
        assert "[b]0" in user.screen
        await user.analyse("collocates")
        assert "[@click=app.quit]" in user.screen
        await user.press("f4")
        await user.type("SELECT '[/]' AS \"[/b]\", 1 AS n", "ctrl+r", "p", "enter")
        assert "[/]" in user.screen
        assert "\x1b" not in user.screen


@driven
async def test_the_sql_console(workspace, small):
    async with using(workspace) as user:
        await user.press("f4")
        await user.type("SELECT cpos FROM small.tok", "tab")
        await user.type(" WHERE nope", "ctrl+r")
        assert "nope" in user.screen.split("WHERE nope")[1]
        await user.press(*["backspace"] * 4)
        await user.type("word = 'went'", "ctrl+s")
        await user.type("wents", "enter", "ctrl+r", "enter")
        assert user.result.table["text"].to_list() == ["went"]
        await user.press("escape")
        await user.analyse("frequency")
        assert user.result.table["hits"].to_list() == [1, 1]
    assert workspace.sql("FROM wents").height == 2


@driven
async def test_a_large_result_is_paged(workspace, demo):
    async with using(workspace) as user:
        await user.press("f4")
        await user.type("FROM sotu.tokens", "ctrl+r", *["end"] * 3)
        assert user.app.focused.current["cpos"] == user.app.focused.row > 1500
        assert user.app.focused.rows.known_length() is None


@driven
async def test_steps_are_annotated_renamed_edited_and_copied(workspace, small):
    small.search('"go"', session="study")
    small.frequency("step:search", session="study")
    async with using(workspace) as user:
        await user.press("f5", "n")
        await user.type("Why not", "enter", "m")
        await user.type("going", "enter", "e")
        await user.fill(query='[lemma="go"]')
        await user.press("escape")
        assert "stale" in user.screen
        await user.press("u", "escape", "down", "Y")
        assert (
            user.app.clipboard
            == "workspace.frequency(corpus='small', query='step:going', session='study')"
        )
        await user.press("escape", "enter")
        assert user.result.table["hits"].to_list() == [2, 2]
    assert workspace.session_show("study").table.select("step", "state", "note").row(0) == (
        "going",
        "current",
        "Why not",
    )


@driven
async def test_the_next_start_resumes(workspace, small):
    async with using(workspace) as user:
        await user.search('"went"')
        await user.press("ctrl+t", "f4")
        await user.type("SELECT half")
    async with using(workspace) as user:
        assert "SELECT half" in user.screen
        assert user.app.theme == "textual-light"
        await user.press("f3")
        assert "2 hits" in user.screen


@driven
async def test_no_error_ends_the_app_or_loses_what_was_typed(workspace, small, monkeypatch):
    async with using(workspace) as user:
        await user.search('"go"')
        await user.analyse("frequency", periods="often")
        assert "often" in user.screen
        monkeypatch.setattr("workbench.analyses.frequency.select", lambda *_: 1 / 0)
        await user.press("enter")
        assert "ZeroDivisionError" in user.screen
        await user.press("escape", "a", "enter")
        assert user.app.screen.values["periods"] == "often"
        (workspace.folder.path / "errors.log").unlink()


@driven
async def test_keys_work_while_an_analysis_runs_and_it_can_be_cancelled(
    workspace, small, monkeypatch
):
    stopped = threading.Event()

    def forever(*_):
        try:
            while not stopped.wait(0.01):
                checkpoint()
        finally:
            stopped.set()

    monkeypatch.setattr("workbench.analyses.frequency.select", forever)
    async with using(workspace) as user:
        await user.search('"go"')
        await user.press("a", "enter")
        await user.pilot.press("enter", "escape", "down")
        await user.pilot.pause(TICK)
        assert "2 of 2 hits" in user.screen
        await user.press("ctrl+c")
        assert stopped.wait(5)


@driven
async def test_every_command_has_a_form_in_the_palette(workspace, small):
    async with using(workspace) as user:
        await user.press("ctrl+p")
        await user.type("check")
        await user.pilot.pause(0.6)
        await user.press("enter")
        await user.pilot.pause(0.2)
        await user.press("enter")
        assert user.result.table["state"].to_list() == ["ok"]
        await user.press("escape")
        for name, found in commands().items():
            user.app.post_message(OpenForm(name))
            await user.settle()
            assert set(user.app.screen.fields) == {each.name for each in found.parameters.options()}
            await user.press("escape")


@driven
async def test_the_mouse_and_the_key_help(workspace, small):
    async with using(workspace, (160, 50)) as user:
        await user.search('[lemma="go"]')
        await user.pilot.click("LinesView", (20, 3))
        assert "3 of 4 hits" in user.screen
        await user.press("f1")
        assert "Count the slot" in user.screen
        await user.pilot.click("Tab#session")
        await user.settle()
        assert "Session study" in user.screen


def test_the_guides_examples_find_something(demo):
    assert all(len(demo.search(query)) for query, _ in EXAMPLES)


@driven
async def test_a_new_sort_leaves_another_sessions_steps_alone(workspace, small):
    small.search('"on"', session="other")
    async with using(workspace) as user:
        await user.search('"go"')
        await user.press("f5", "o", "enter", "f3", "s", "enter")
    assert workspace.step("other", "search").table["text"][0] == "on"


@driven
async def test_slips_in_dialogs_lose_nothing(workspace, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "series.csv").write_text("year,value\n1,1\n2,5\n")
    async with using(workspace) as user:
        await user.search('to:"go"')
        await user.press("f", "down", "enter", "e")
        await user.type("~hits.csv", "f4", "enter", "f4")
        await user.type("SELECT 'a' AS w, 1 / 0 AS r", "ctrl+r", "p", "enter", "escape")
        for values in ({"corpus": "", "series": "series.csv"}, {}):
            user.app.post_message(OpenForm("periodize"))
            await user.settle()
            await user.fill(**values)
            assert len(user.result) == 1
            await user.press("escape")
    assert pl.read_csv(tmp_path / "~hits.csv").height == 2
