import numpy as np

from tests.corpora import add_corpus
from tests.lme4_models import choices
from tests.tui.driving import driven, using
from workbench.tui.messages import OpenForm

FORMS = ['will="will" verb:[]', 'shall="shall" verb:[]']


def add_modals(workspace):
    random, texts = np.random.default_rng(1), []
    for number in range(40):
        words = [
            f"{random.choice(['will', 'shall'])} {random.choice(list('abcdef'))}" for _ in range(20)
        ]
        fields = {"author": f"p{number // 4}", "genre": "xy"[number % 2]}
        texts.append((f"d{number}", 1900 + number, " ".join(words), fields))
    add_corpus(workspace, "c", texts)


async def open_builder(user, values):
    user.app.post_message(OpenForm("alternation", values))
    await user.settle()
    user.app.screen.fields["formula"].control.focus()
    await user.press("ctrl+o")


@driven
async def test_a_model_is_built_by_ticking_its_terms(workspace):
    add_modals(workspace)
    async with using(workspace) as user:
        await open_builder(user, {"corpus": "c", "variant": FORMS})
        assert "variant ~ year + (1 | author)" in user.screen
        for term in ("genre", "year:genre", "(1 | verb.lemma)", "(year | verb.lemma)"):
            await user.type(term, "space")
        formula = "variant ~ year + genre + year:genre + (1 | author) + (1 + year | verb.lemma)"
        assert str(user.app.screen.heading.content) == formula
        await user.type("year", "space")
        assert "variant ~ genre + (1 | author) + (1 | verb.lemma)" in user.screen
        await user.press("enter", "enter")
        assert user.result.table["term"].to_list() == ["(intercept)", "genre=y"]


@driven
async def test_a_typed_formula_is_kept_and_a_given_file_is_not_opened(workspace, tmp_path):
    choices(200).rename({"length": "word length"}).write_csv(tmp_path / "mine.csv")
    formula = "y ~ sqrt(`word length`) + (1 + pronoun | author:text)"
    async with using(workspace) as user:
        await open_builder(user, {"data": str(tmp_path / "mine.csv")})
        assert "cannot read files" in " ".join(user.screen.split())
        await user.press("escape")
        await open_builder(user, {"formula": formula})
        form = user.app.screen
        form.fields["data"].put([str(tmp_path / "mine.csv")])
        form.fields["formula"].control.focus()
        await user.press("ctrl+o")
        await user.type("genre", "space", "enter")
        assert form.values["formula"] == formula.replace(" + (", " + genre + (")
