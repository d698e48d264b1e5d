"""Short forms, their lists, subcorpora, and messages in the TUI's own words."""

import re
from random import Random

import pytest

from tests.corpora import add_corpus
from tests.tui.driving import driven, using
from workbench.core.commands import commands
from workbench.core.labels import LONGEST_LABEL
from workbench.tui.dialogs.conditions import Conditions, Range
from workbench.tui.messages import ChooseAnalysis, OpenForm
from workbench.tui.views.advice import worded


@pytest.fixture
def small(workspace):
    texts = [
        (f"d{n}", 1900 + 10 * n, "we/we/PRP go/go/VB", {"genre": ["it's news", "fiction"][n % 2]})
        for n in range(6)
    ]
    return add_corpus(workspace, "small", texts, ("word", "lemma", "pos"))


@pytest.mark.parametrize("name", commands())
def test_a_form_is_short_and_names_no_flag(name):
    declared = commands()[name].parameters
    labels = [option.label for option in declared.options()]
    assert len(declared.main_option_names()) <= 4
    assert set(declared.main_options) <= {"sizes", *declared.model_fields}
    assert len(set(labels)) == len(labels)
    assert max(map(len, labels), default=0) <= LONGEST_LABEL
    for text in [declared.__doc__ or "", *(option.help for option in declared.options())]:
        assert not re.search(r"--[a-z]|`workbench ", worded(text, name))


def test_messages_name_fields_and_commands_and_leave_quoted_text():
    assert worded("Give a QUERY or --variant NAME=QUERY.", "growth") == (
        "Give a “Search for” or “Competing forms”."
    )
    assert worded("Use `workbench corpus redate c --date-column FIELD`.") == (
        "Use “corpus redate” (ctrl+p, with “Column with the dates”)."
    )
    assert worded("Add --yes to do so. Or: workbench code export c k -o a.csv", "code remove") == (
        "Tick “I am sure” to do so. Or: “code export” (ctrl+p, with “Save as” a.csv)"
    )
    assert worded("See `workbench corpus show c --table fields`.") == (
        "See the table fields of “corpus show” (ctrl+p)."
    )
    for text in ["No token is '--where'.", "He said--well--no.", 'Nothing matches "QUERY".']:
        assert worded(text, "search") == text


def test_conditions_are_read_as_they_were_written():
    random, fields = Random(1), ["year", "group", 'a "b"', "genre"]
    values = ["x", "it's", "a AND b", "(, )", "", 3, -2.5]
    for _ in range(300):
        conditions = Conditions(typed=random.choice(["", "year > 1 OR year < 0"]))
        for name in random.sample(fields, random.randint(0, 4)):
            some = [*random.sample(values, random.randint(1, 3)), *random.choice([[], [None]])]
            ends = random.choice([("1", "20"), ("", "-5"), ("1.5", "")])
            conditions.by_field[name] = random.choice([some, [None], Range(*ends)])
        assert Conditions.parse(conditions.sql, fields) == conditions
    assert Conditions.parse("year = 1 AND genre = 'x' OR year = 2", fields).by_field == {}


@driven
async def test_a_subcorpus_is_picked_saved_and_used(workspace, small):
    async with using(workspace) as user:
        await user.search("go")
        await user.press("a", "enter")
        assert "Random seed" not in user.screen
        await user.press("space")
        await user.type("cent", "enter", "down", "space", "enter")
        await user.type("1910-", "enter")
        await user.type("genre", "enter", "down", "enter")
        assert "2 texts, 4 tokens, 1920 to 1940" in user.screen
        await user.type("save", "enter")
        await user.type("late_news", "enter")
        assert user.app.screen.values["where"] == "late_news"
        await user.press("enter")
        assert user.result.table["hits"].to_list() == [2]
    assert len(small.search("go", where="late_news")) == 2


@driven
async def test_a_fault_names_the_field_and_leaves_the_run_button_in_view(workspace, small):
    async with using(workspace) as user:
        user.app.post_message(OpenForm("frequency", {"corpus": "small", "query": "go\nwe"}))
        await user.settle()
        await user.fill(seed="many")
        assert "“Random seed” cannot be 'many'" in user.screen
        assert user.app.screen.values["query"] == "go\nwe"
        user.app.post_message(OpenForm("import"))
        await user.settle()
        assert user.app.screen.values.keys() <= {"replace", "preview", "no_parse"}
        await user.press("down")
        await user.type("name", "enter")
        assert "“Files or folders” is needed" in user.screen
        user.app.screen.fault("a long message " * 60)
        await user.settle()
        assert " Run " in user.screen


@driven
async def test_the_row_under_the_cursor_fills_the_next_form(workspace, small):
    async def values_of(name, parameters, row):
        user.app.post_message(ChooseAnalysis.of_same_hits({"corpus": "small", **parameters}, row))
        await user.settle()
        await user.type(name, "enter")
        values = user.app.screen.values
        await user.press("escape")
        return values.get("query"), values.get("verb")

    async with using(workspace) as user:
        assert await values_of("growth", {"rules": "paper"}, {"lemma": "go"}) == (None, ["go"])
        assert await values_of("frequency", {}, {"query": '"we"'}) == ('"we"', None)
        assert await values_of("frequency", {}, {"word": "a.b"}) == (r'[lemma="a\.b"%c]', None)
        assert await values_of("growth", {"query": "we"}, {"word": "go"}) == ("we", None)
        of_word = await values_of("growth of", {"query": "we"}, {"word": "go"})
        assert of_word == ('[lemma="go"%c]', None)
