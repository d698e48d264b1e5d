import pytest

from tests.changing_corpus import add_changing
from workbench.core.commands import commands
from workbench.core.finding import Caveat, Finding, finder_of, finding_of_groups
from workbench.core.phrases import listing, number, p_value, percent, with_interval
from workbench.sessions.study import Study


@pytest.mark.parametrize("name", [name for name, each in commands().items() if each.is_analysis])
def test_every_analysis_declares_a_finding(name):
    assert finder_of(commands()[name].run), f"Put @leads_with(...) above the `run` of {name}."


def test_a_command_that_is_no_analysis_has_an_empty_finding(workspace):
    assert workspace.run("corpus list").finding == ""


def test_the_cache_keeps_the_finding_and_what_is_shown_first(workspace):
    fresh = add_changing(workspace).periodize('"old"', session="s", step="stages")
    run = Study(workspace.folder, "s").run("stages")
    assert run.from_cache
    assert run.result.finding == fresh.finding != ""
    assert (run.result.first_table, run.result.names[0]) == ("stages", "merges")
    assert run.result.first_columns("stages") == fresh.first_columns("stages")
    assert "The unit is the author." in fresh.notes
    assert "The unit is the author." not in run.result.notes_after_finding()


def test_each_group_has_its_own_claim(workspace):
    corpus = add_changing(workspace)
    result = corpus.wordlist(group="genre", where="year < 1850 OR genre = 'news'")
    for genre, tokens in (("fiction", "1,000"), ("news", "4,000")):
        assert f"for {genre}: the {tokens} tokens" in result.finding.lower()
    assert result.first_columns("features")[0] == "group"


def test_groups_that_were_left_out_or_that_do_not_fit_are_mentioned():
    findings = {f"g{n}": Finding(f"It is {n}{'!' * 60}.", caveats=["unit: a"]) for n in range(9)}
    findings["g0"] = Finding("There is too little to tell.")
    text = str(finding_of_groups("genre", "group", findings, ["verse"]))
    assert text.startswith("By genre, for g1: it is 1!")
    assert text.endswith("The table has 7 more groups. (Unit: a; left out: verse.)")


def test_caveats_come_from_the_notes():
    notes = ["Distance: sd.", Caveat("The unit is x.", "unit: x"), "Left out: 2 hits. Try --a."]
    assert str(Finding("It falls.").with_caveats(notes)) == "It falls. (Unit: x; left out: 2 hits.)"


def test_too_few_units_and_undated_documents_are_part_of_the_finding(workspace):
    finding = add_changing(workspace).frequency('"old"', unit="genre", periods="1800-1849").finding
    assert "only 2 values of genre" in finding.lower()
    assert "left out: 30 documents outside the periods" in finding.lower()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (number(3661.0), "3,660"),
        (number(3661), "3,661"),
        (number(0.04123), "0.0412"),
        (number(-9.996), "-10.0"),
        (number(0.0), "0"),
        (percent(0.998), "over 99%"),
        (percent(1.0), "100%"),
        (percent(0.0042), "0.42%"),
        (percent(0.0999), "10%"),
        (p_value(0.0004), "p < 0.001"),
        (p_value(0.031), "p = 0.031"),
        (with_interval(2.0, 1.0, 3.0, unit="bits"), "2.00 bits (95% CI 1.00 to 3.00)"),
        (with_interval(2.0, None, None), "2.00"),
        (listing("abcd", 2), "a, b and 2 more"),
    ],
)
def test_numbers_in_words(written, expected):
    assert written == expected
