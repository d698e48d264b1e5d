"""Correcting doubtful spellings in the TUI."""

from tests.annotation.test_spelling import LETTER
from tests.tui.driving import driven, using


@driven
async def test_corrections_are_made_from_the_doubtful_words_and_applied(load):
    workspace = load({"1590.txt": f"{LETTER} A qzorp, a qzorp."}).workspace
    async with using(workspace) as user:
        await user.press("f2", "c")
        assert "qzorp" in user.screen
        await user.press("p")
        assert "The lines behind word qzorp" in user.screen
        await user.press("escape", "enter")
        await user.type("sheep", "enter")
        await user.press("down", "w")
        assert workspace.spelling_correct("c").table.rows() == [
            ("hony", "hony"),
            ("qzorp", "sheep"),
        ]
        await user.press("x", "a")
        await user.fill(model="none")
    found = dict(zip(load["word"], load["norm"], strict=True))
    assert (found["qzorp"], found["hony"]) == ("sheep", "honey")
