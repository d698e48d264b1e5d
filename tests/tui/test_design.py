"""A corpus's unit and held fields, in the TUI."""

import shutil

from tests.corpora import ROOT, add_corpus
from tests.tui.driving import driven, using


@driven
async def test_the_design_is_shown_changed_and_offered_in_forms(workspace):
    texts = [
        (f"d{n}", 1900 + n, "we go", {"author": f"p{n}", "genre": "ab"[n % 2]}) for n in range(6)
    ]
    add_corpus(workspace, "c", texts)
    async with using(workspace) as user:
        await user.press("f2", "u")
        lines = [line.strip(" │█▌▐").split() for line in user.screen.splitlines()]
        assert ["Unit", "of", "the", "tests", "author", "▾"] in lines, user.screen
        assert ["Hold", "constant", "genre", "▾"] in lines
        await user.fill(hold="none")
        assert user.result.table.row(0) == ("c", "author", "none")
        await user.press("escape", "a")
        await user.type("keywords", "enter")
        fields = user.app.screen.fields
        assert fields["unit"].known == ["document", "author", "genre"]
        assert fields["hold"].control.placeholder == "none"


@driven
async def test_the_edit_form_keeps_the_settings_of_an_old_step(workspace):
    shutil.unpack_archive(ROOT / "fixtures" / "workspaces" / "format-1.zip", workspace.folder.path)
    before = workspace.step("study", "frequency").provenance.parameters
    assert (before["unit"], before["hold"]) == ("document", "none")
    workspace.corpus_design("tiny", unit="genre")
    async with using(workspace) as user:
        await user.press("f5", "down", "e")
        await user.fill(periods="100")
    assert workspace.step("study", "frequency").provenance.parameters == before | {"periods": "100"}
