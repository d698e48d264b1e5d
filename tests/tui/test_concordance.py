"""The Search tab: sorting, the plot, the whole text, and what it says about a search."""

import pytest

from tests.corpora import add_corpus
from tests.tui.driving import driven, using
from workbench.tui.lines import SORT_STYLES, concordance_lines


@pytest.fixture
def small(workspace):
    texts = [
        ("one", 1900, "b/X go/VB y/X | a/X go/VB z/X | c/X go/VB y/X"),
        ("two", 1950, "far/X " * 900 + "went/VBN"),
    ]
    return add_corpus(workspace, "small", texts, ("word", "pos"))


@pytest.mark.parametrize("width", [40, 80])
def test_the_words_that_lines_are_sorted_by_are_coloured(small, width):
    line = concordance_lines(small.search("go", sort="R1 desc, year, L1, L2").rows(), 0, 1, width)[
        0
    ]
    coloured = {span.style: line.plain[span.start : span.end] for span in line.spans}
    assert [coloured[style] for style in SORT_STYLES] == ["z", "a", "y"]


@driven
async def test_sorting_from_the_list_and_from_the_header(workspace, small):
    def left_words():
        return [text[-1] for text in panel.result.table["before"]]

    async def click(name):
        header = next(line for line in user.screen.splitlines() if " L3" in line)
        await user.pilot.click("LinesView", (header.index(name), 0))
        await user.settle()

    async with using(workspace) as user:
        panel = user.app.query_one("SearchPane").panel
        await user.search("go")
        await user.press("s", "space", "down", "down", "down", "space", "enter")
        assert left_words() == ["b", "c", "a"]
        await click("L1")
        assert left_words() == ["c", "b", "a"]
        await click("R1")
        await click("R1")
        await click("year")
        assert panel.values["sort"] == "L1 desc, year"
        await user.press("left")
        assert left_words() == ["a", "b", "c"]


@driven
async def test_the_plot_the_counts_and_the_whole_text(workspace, small):
    async with using(workspace) as user:
        await user.search("go|went")
        await user.press("p")
        assert user.result.table["hits"].to_list() == [3, 1]
        await user.press("escape", "v")
        assert user.result.table["match", "hits"].rows() == [("go", 3), ("went", 1)]
        await user.press("escape", "end", "d")
        assert "far went" in user.screen
        await user.press("home")
        assert "went" not in user.screen


@driven
async def test_a_query_of_two_lines_its_cql_and_a_search_without_hits(workspace, small, tmp_path):
    async with using(workspace) as user:
        await user.search('"go"\r\n"y"\n')
        assert "2 hits" in user.screen
        await user.search("g*")
        assert '"g.*"' in user.screen
        await user.press("enter")
        assert "one · " in user.screen
        await user.search('[pos="VVN"]')
        assert "VBN" in user.screen
        assert "one · " not in user.screen
        (tmp_path / "query.txt").write_text('"went"\n')
        await user.press("ctrl+o")
        await user.type(str(tmp_path / "query.txt"), "enter")
        assert "1 hit" in user.screen


@driven
async def test_after_a_restart_the_query_has_its_lines(workspace, small):
    async with using(workspace) as user:
        await user.search("go")
        await user.press("f2")
    async with using(workspace) as user:
        await user.press("enter")
        assert "3 hits" in user.screen


@driven
async def test_the_lines_of_another_tool_open_by_themselves(workspace, tmp_path):
    sheet = tmp_path / "lines.csv"
    sheet.write_text("year,left,hit,right\n1850,he made,his way,in\n1900,on,her way,out\n")
    workspace.import_corpus("lines", sheet, model="none")
    async with using(workspace) as user:
        assert "<hit/>" in user.screen
        assert "2 hits" in user.screen
