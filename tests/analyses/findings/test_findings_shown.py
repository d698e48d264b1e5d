import re

import polars as pl

from tests.changing_corpus import FORMS, SLOT, add_changing
from tests.tui.driving import driven, using
from workbench.core.figure import Figure, Layer, Panel
from workbench.core.finding import Finding
from workbench.core.result import Result
from workbench.output.reading import reading_table
from workbench.tui.messages import ShowResult


def squeezed(text):
    return " ".join(text.split())


async def show(user, result):
    user.app.post_message(ShowResult("result", result))
    await user.settle()


@driven
async def test_the_first_screen_has_the_finding_and_all_the_first_columns(workspace):
    corpus = add_changing(workspace)
    results = [
        corpus.frequency('"old"'),
        corpus.frequency(variant=FORMS),
        corpus.periodize('"old"'),
        corpus.collexemes(SLOT),
        corpus.keywords(where="year >= 1900"),
        corpus.trends(),
        corpus.divergence(n=1, periods=50),
    ]
    async with using(workspace) as user:
        for result in results:
            await show(user, result)
            screen, table = squeezed(user.screen), reading_table(result, None, 200)
            assert squeezed(result.finding) in screen
            assert " ".join(table.headers) in screen
            assert squeezed(" ".join(table.cells[0][:4])) in screen
            await user.press("escape")


@driven
async def test_an_interval_is_whole_or_out_of_view_and_empty_tables_have_no_tab(workspace):
    columns = {
        f"{name}{end}": [value]
        for name in "abcdefg"
        for end, value in (("", 22222.0), ("_low", 11111.0), ("_high", 33333.0))
    }
    tables = {
        "wide": pl.DataFrame(columns),
        "hollow": pl.DataFrame({"x": []}),
        "more": pl.DataFrame({"x": [1]}),
    }
    async with using(workspace) as user:
        await show(user, Result(tables))
        assert "wide  more" in user.screen
        for _ in range(14):
            (row,) = [line for line in user.screen.splitlines() if line.startswith("▸")]
            assert not row[1:].replace("11,111 to 33,333", "").replace("22,222", "").strip()
            await user.press("right")
        assert "g_low: 11111, g_high: 33333" in user.screen


@driven
async def test_the_hit_stays_in_view_and_its_line_is_shown_in_full(workspace):
    line = {
        "cluster": [1],
        "before": ["far " * 40 + "near"],
        "text": ["[b]hit"],
        "after": ["next " * 40],
    }
    finding = Finding("[red]It stays text.", columns={"lines": list(line)})
    async with using(workspace) as user:
        await show(user, Result({"lines": pl.DataFrame(line)}, find=lambda: finding))
        assert "[red]It stays text." in user.screen
        assert squeezed(user.screen).count("near [b]hit") == 2


@driven
async def test_the_line_of_the_point_under_the_cursor_is_shown(workspace):
    lines = pl.DataFrame({"before": ["a", "b"], "text": ["one", "two"], "after": ["x", "y"]})
    layer = Layer(kind="points", x=[0, 1], y=[0, 1], table="lines", rows=[0, 1])
    figure = Figure(name="map", title="", panels=[Panel(layers=[layer])])
    async with using(workspace) as user:
        await show(user, Result({"lines": lines}, [figure]))
        await user.press("z")
        assert "a one x" in user.screen
        await user.press("right")
        assert "b two y" in user.screen


def test_a_pipe_gets_the_main_table_and_no_finding(workspace, cli):
    add_changing(workspace)
    printed = cli("periodize", "c", '"old"')
    assert printed.table.columns == ["step", "first", "last", "distance", "height"]
    assert "stages, beginning" not in printed.out + printed.err


def test_a_terminal_gets_the_finding_and_then_the_first_table(workspace, cli, monkeypatch):
    finding = add_changing(workspace).periodize('"old"').finding
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")

    def shown(*arguments):
        return squeezed(re.sub(r"\x1b\[[\d;]*m", "", cli(*arguments).out))

    assert shown("periodize", "c", '"old"').startswith(f"{finding} first last hits per million")
    assert "step first last distance" in shown("periodize", "c", '"old"', "--table", "merges")
    assert "year hit 1800" in shown("search", "c", '"old"')


def test_a_notebook_shows_the_finding_and_the_first_table(workspace):
    result = add_changing(workspace).periodize('"old"')
    html = result._repr_html_()
    assert html.index("Two stages, beginning") < html.index("<img") < html.index(">support<")
    assert ">height<" not in html
    assert repr(result).startswith(result.finding)
