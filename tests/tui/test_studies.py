"""Each of the five papers' studies, by keyboard alone."""

import polars as pl
import pytest

from tests.neural.models import BERT, needs_neural
from tests.tui.driving import driven, using

SIZES = pytest.mark.parametrize("size", [(80, 24), (160, 50)])


async def open_the_first_row(user, column):
    """Enter opens as many lines as the row counts, and Escape comes back."""
    counted, result = user.app.focused.current[column], user.result
    await user.press("enter")
    assert len(user.result) == counted
    await user.press("escape")
    assert user.result is result


async def turn_to(user, table):
    await user.press(*["right_square_bracket"] * user.app.screen._names.index(table))


async def see_every_figure(user):
    for _ in user.app.screen._pages:
        await user.press("g")
        assert "└" in user.screen


@SIZES
@driven
async def test_periodization_by_meaning(workspace, demo, size):
    async with using(workspace, size) as user:
        await user.search('[lemma="be"] verb:[pos="VBN"] "by"')
        await user.press("c", "enter", "1", "2", "escape")
        await user.analyse("vectors build", model="words")
        await user.press("escape")
        await user.analyse(
            "periodize",
            by="meaning",
            vectors="words",
            stages="2",
            keep="keep IS DISTINCT FROM 'no'",
        )
        await turn_to(user, "semtyp")
        await user.snapshot("semtyp")
        await see_every_figure(user)
        await user.press("enter")
        assert user.result.table["verb"].len()


@SIZES
@driven
async def test_token_spaces_and_priming(workspace, demo, size):
    demo.vectors_build("words")
    async with using(workspace, size) as user:
        await user.search('"war|tax"')
        await user.analyse("usages", sample="200")
        assert user.result["separation"]["cross_validated"][0] > 0.7
        await user.press("z", "right", "enter")
        assert len(user.result) == 1
        await user.press("escape", "escape")
        await user.search('"will|shall"')
        await user.analyse("priming")
        await user.snapshot("priming")
        await see_every_figure(user)


@SIZES
@driven
async def test_typicality_and_surprisal(workspace, demo, size):
    async with using(workspace, size) as user:
        await user.press("f2")
        await user.analyse("divergence")
        await see_every_figure(user)
        await turn_to(user, "typical")
        query = user.app.focused.current["query"]
        await user.press("q")
        assert user.app.query_one("QueryLine").value == query
        await user.analyse("surprisal")
        await user.snapshot("surprisal")
        await open_the_first_row(user, "hits")
        await see_every_figure(user)


@SIZES
@driven
async def test_emerging_transitives_and_their_growth(workspace, demo, size):
    async with using(workspace, size) as user:
        await user.press("f2")
        await user.analyse("emerging", early="1790-1879", late="1970-2026", min_late="10")
        assert "eliminate" in user.result.table["lemma"]
        await open_the_first_row(user, "late")
        await see_every_figure(user)
        await user.press(*["down"] * user.result.table["lemma"].index_of("eliminate"))
        await user.analyse("growth")
        await user.snapshot("growth")
        assert user.result.table["verdict"][0] == "rise"


@needs_neural
@driven
async def test_language_model_probes(workspace, demo, tmp_path):
    (tmp_path / "examples.txt").write_text("She gave him a book.\nWe sent them our thanks.\n")
    async with using(workspace) as user:
        await user.search('verb:[upos="VERB"] "them" "the" [pos="NN"]')
        await user.analyse("probe", model=BERT, sample="8")
        assert "give" in user.result.table.sort(pl.col("probability")).tail(10)["word"]
        await user.press("escape", "f2")
        await user.analyse("similar", examples=str(tmp_path / "examples.txt"), where="year = 1790")
        await user.press("c", "enter", "1")
        assert "1 of" in user.screen
    assert workspace.code_list().table["hits"].to_list() == [1]
