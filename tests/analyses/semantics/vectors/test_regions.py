"""A model that was built on some speakers' turns."""

from tests.engine.test_region_fields import plays, tokens  # noqa: F401


def test_the_lines_of_a_context_are_those_that_were_counted(workspace, plays):  # noqa: F811
    plays.vectors_build("women", where="u_sex = 'f'", weighting="count", dimensions=0)
    contexts = workspace.vectors_contexts("women", "lord")
    for row, count in enumerate(contexts.table["count"]):
        lines = contexts.lines(row).table
        assert (len(lines), set(lines["u_sex"])) == (count, {"f"})


def test_a_sketch_and_a_change_keep_to_the_chosen_turns(plays):  # noqa: F811
    hits = len(plays.search('"lord"', where="u_sex = 'f'"))
    assert f"{hits} uses" in plays.sketch("lord", where="u_sex = 'f'").finding
    change = plays.meaning_change(word="lord", where="u_sex = 'f'")
    assert change.table["early"][0] + change.table["late"][0] == hits == len(change.lines(0))
