"""Titles, figures and reports from the TUI."""

import docx
import pytest

from tests.corpora import add_corpus
from tests.tui.driving import driven, using
from workbench.output import viewer


@pytest.fixture
def opened(workspace, monkeypatch, tmp_path):
    """A session, and the list of the files that the TUI opens."""
    texts = [(f"d{year}", year, "we go on " * (year - 1895)) for year in range(1900, 1940, 4)]
    corpus = add_corpus(workspace, "c", texts)
    corpus.search("on", session="study")
    corpus.search("go", session="study")
    corpus.frequency("step:search_2", session="study", note="It is steady.")
    files = []
    monkeypatch.setattr(viewer, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(viewer, "open_in_viewer", files.append)
    return files


@driven
async def test_a_figure_is_styled_and_opened(workspace, opened):
    async with using(workspace) as user:
        await user.press("f5", "down", "down", "enter", "t")
        await user.fill(title="Going", y_label="Rate", figure_size="wide")
        assert "16x10cm" in user.screen
        await user.fill(figure_size="4x3", greyscale=True)
        assert "Rate" in user.screen
        await user.press("v")
    assert opened[0].read_bytes().startswith(b"\x89PNG")
    figure = workspace.step("study", "frequency").figure()
    assert (figure.get_suptitle(), *figure.get_size_inches()) == ("Going", 4, 3)
    assert set(workspace.session_show("study").table["state"]) == {"current"}


@driven
async def test_steps_are_picked_titled_and_reported(workspace, opened, tmp_path):
    async with using(workspace) as user:
        await user.press("f5", "i", "t")
        await user.type("On and on", "enter", "down", "i", "v", "p")
        await user.fill(output=str(tmp_path / "r.docx"))
    paragraphs = docx.Document(tmp_path / "r.docx").paragraphs
    headings = [each.text for each in paragraphs if each.style.name == "Heading 1"]
    assert headings[:3] == ["1. On and on", "2. Frequency of go", "Methods"]
    assert "1. On and on" in opened[0].read_text(encoding="utf-8")


@driven
async def test_a_rerun_follows_an_edit_and_marks_old_notes(workspace, opened):
    async with using(workspace) as user:
        await user.press("f5", "down", "e")
        await user.fill(query="go|we")
        await user.press("escape")
        assert "stale" in user.screen
        assert "u Update" in user.screen
        await user.press("r", "escape")
        assert "stale" not in user.screen
        assert "! old note" in user.screen
        await user.press("down", "n", "enter")
        assert "old note" not in user.screen


@driven
async def test_sql_of_several_lines_is_plotted(workspace, opened):
    async with using(workspace) as user:
        await user.press("f4")
        await user.type("SELECT year, size -- tokens\nFROM c.documents\nORDER BY year", "ctrl+r")
        user.app.query_one("SqlPane").table.focus()
        await user.press("p")
        assert "FROM c.documents" in user.screen
        await user.press("enter")
        assert user.result.figures[0].panels[0].layers[0].x == list(range(1900, 1940, 4))
