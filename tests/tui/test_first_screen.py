"""At 80x24, the evidence for a finding can be read without scrolling sideways."""

import polars as pl

from tests.corpora import add_corpus
from tests.tui.driving import driven, using
from workbench.core.finding import Finding
from workbench.core.result import Result
from workbench.sessions.report_tables import short_table
from workbench.tui.results.screen import ResultScreen


async def screen_of(workspace, table, first):
    result = Result({"main": table})
    result.find = lambda: Finding("Found.", columns={"main": first})
    async with using(workspace) as user:
        await user.app.push_screen(ResultScreen(user.app.state, "result", result))
        await user.settle()
        return user.screen


def with_interval(name, estimate, low, high):
    return {name: [estimate], f"{name}_low": [low], f"{name}_high": [high]}


@driven
async def test_two_intervals_fit_beside_a_long_name(workspace):
    table = pl.DataFrame(
        {"series": ["MD be VBN, in the spoken addresses"], "verdict": ["unfinished"]}
        | with_interval("midpoint", 1951.0, 1940.0, 1962.0)
        | with_interval("late_per_million", 1360.0, 1210.0, 1520.0)
    )
    screen = await screen_of(
        workspace, table, ["series", "verdict", "midpoint", "late_per_million"]
    )
    assert "1940 to 1962" in screen
    assert "1,210 to 1,520" in screen


@driven
async def test_a_p_value_fits_beside_a_long_term_and_a_huge_ratio(workspace):
    table = pl.DataFrame(
        {"outcome": ["prepositional dative"], "term": ["delivery=written:year"]}
        | with_interval("odds_ratio", 12.5, 0.25, 3.1e11)
        | {"p_value": [0.123]}
    )
    screen = await screen_of(workspace, table, ["outcome", "term", "odds_ratio", "p_value"])
    assert "to 3.1e+11" in screen
    assert "0.123" in screen


@driven
async def test_a_sketch_shows_every_relation_and_opens_the_cell_under_the_cursor(workspace, demo):
    async with using(workspace) as user:
        await user.search("war")
        await user.analyse("sketch")
        columns = user.result["columns"]
        assert columns.width == 12
        for column in columns.get_columns():
            assert any(
                line[1:].startswith(column.name) and column[0] in line
                for line in user.screen.split("\n")
            )
        word = columns[2, 1].split()[0]  # the third word of the second relation
        observed = user.result.table.filter(heading=columns.columns[1], word=word)["observed"][0]
        await user.press("down", "right", "right", "right", "enter")
        assert len(user.result) == observed
        assert f"The lines behind {columns.columns[1]} {word}" in user.screen


@driven
async def test_the_change_of_meaning_of_the_word_that_was_searched(workspace, demo):
    async with using(workspace) as user:
        await user.search("energy")
        await user.analyse("meaning-change")
        assert user.result.table["word"].to_list() == ["energy"]


def test_a_report_gives_each_relation_of_a_sketch_a_row(demo):
    result = demo.sketch("war")
    table = short_table(result, "columns", 12, spread=False)
    assert [row[0] for row in table.cells] == result["columns"].columns
    assert [row[1] for row in table.cells] == list(result["columns"].row(0))


@driven
async def test_a_form_without_a_query_names_that_field_alone(workspace, demo):
    async with using(workspace) as user:
        await user.press("f2")
        await user.analyse("surprisal")
        assert "“Search for” is needed" in user.screen
        assert "▶ More options" in user.screen


@driven
async def test_after_a_failed_import_the_cursor_is_on_the_wrong_path(workspace, demo, tmp_path):
    async with using(workspace) as user:
        await user.press("f2", "i")
        await user.type(str(tmp_path / "missing"), "enter")
        assert "no such file" in " ".join(user.screen.replace("│", "").replace("█", "").split())
        assert user.app.screen._field.option.label == "Files or folders"


@driven
async def test_the_cursor_goes_to_a_new_corpus(workspace, demo):
    async with using(workspace) as user:
        await user.press("f2")
        add_corpus(workspace, "texts", [("a", 1900, "one two")])
        await user.press("f3", "f2")
        assert user.app.focused.current["corpus"] == "texts"
