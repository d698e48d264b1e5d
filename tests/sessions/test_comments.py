"""Comments in a session file outlast whatever is done to the session."""

import tomllib
from random import Random

import pytest

from tests.corpora import add_corpus

BY_HAND = """\
# My study of "to"
format = 1
title = "To" # a working title

# The first step
[[steps]]
name = "hits"  # it's short
analysis = "search"
note = '''
# no comment
[[steps]]
'''
parameters = { corpus = "c", query = '"to|#" @[]' } # all of them

# The second step,
# on two lines
[[steps]]
name = "rates"
analysis = "frequency"

[steps.parameters]
corpus = "c"
# by half century
periods = "50"  # or 25?
query = "step:hits"
# the end
"""
COMMENTS = [
    '# My study of "to"',
    "# a working title",
    "# The first step",
    "# it's short",
    "# all of them",
    "# The second step,\n# on two lines",
    "# by half century",
    "# or 25?",
    "# the end",
]


@pytest.fixture
def path(workspace):
    add_corpus(workspace, "c", [("a", 1800, "to go"), ("b", 1900, "to be to go")])
    (workspace.folder.path / "sessions").mkdir()
    return workspace.folder.path / "sessions" / "s.toml"


def assert_each_once(path, comments):
    text = path.read_text("utf-8")
    assert [text.count(comment) for comment in comments] == [1] * len(comments), text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_stay_where_they_are(workspace, path, tmp_path, newline):
    path.write_text(BY_HAND, "utf-8", newline=newline)
    workspace.sql("SELECT '# text'", session="s")
    workspace.session_run("s")
    workspace.session_edit("s", "rates", set="periods=100", note="New")
    workspace.session_edit("s", "hits", rename="all")
    workspace.session_run("s", update=True)
    assert_each_once(path, [*COMMENTS, "# no comment", "# text"])
    assert '# by half century\nperiods = "100"  # or 25?' in path.read_text("utf-8")
    assert '# The first step\n[[steps]]\nname = "all"  # it' in path.read_text("utf-8")
    assert workspace.session_show("s").table["state"].to_list() == ["current"] * 3

    workspace.session_export("s", output=tmp_path / "copy.toml")
    workspace.session_import(tmp_path / "copy.toml")
    assert_each_once(path.with_name("copy.toml"), COMMENTS)
    add_corpus(workspace, "other", [("a", 1800, "to go")])
    workspace.session_run("s", corpus="other")
    assert_each_once(path.with_name("s-other.toml"), COMMENTS)


def test_comments_outlast_their_parameter_and_go_with_their_step(workspace, path):
    path.write_text(BY_HAND, "utf-8")
    workspace.frequency("c", '"go"', session="s", step="rates")
    assert_each_once(path, COMMENTS)
    workspace.session_remove("s", "hits")
    assert_each_once(path, [*COMMENTS[:2], *COMMENTS[5:]])
    assert "# The first step" not in path.read_text("utf-8")


def test_steps_in_an_inline_list_keep_their_comments(workspace, path):
    path.write_text('steps = [ # mine\n{name="a", analysis="sql", parameters={query="SELECT 1"}}]')
    assert workspace.session_run("s").table["result"].to_list() == ["new"]
    assert_each_once(path, ["# mine"])


def test_comments_on_any_lines_change_nothing_else(workspace, path):
    workspace.search("c", '"to" @[]', session="s", step="hits")
    workspace.frequency("c", variant={"a": '"go"', "b": '"be"'}, session="s")
    lines, random = path.read_text("utf-8").splitlines(), Random(1)

    def edited(lines):
        path.write_text("\n".join(lines), "utf-8")
        workspace.session_edit("s", "hits", rename="all", set="sort=R1", note="One\ntwo")
        workspace.session_edit("s", "frequency", set=["variant=a=x", "variant=b=y"])
        return tomllib.loads(path.read_text("utf-8"))

    expected = edited(lines)
    for _ in range(15):
        commented, places = list(lines), random.sample(range(len(lines)), 8)
        for at in places:
            commented[at] += random.choice([" ", "\n", "\n\n"]) + f"# '{at}\""
        assert edited(commented) == expected
        assert_each_once(path, [f"# '{at}\"" for at in places])
