"""Commands that users copy reach the program as they were, in each shell."""

import json
import subprocess
import sys
from random import Random

from workbench.core.shell import STOP_PARSING, shell_line

PIECES = [*"\"'$`\\|&<>^();,@#{}[]*= é", "word", "%c", "--flag"]
PROGRAM = "import json, sys; print(json.dumps(sys.argv[1:]))"


def random_words(seed, count=40):
    random = Random(seed)
    return ["".join(random.choices(PIECES, k=random.randint(1, 6))) for _ in range(count)]


def test_simple_commands_stay_simple():
    words = ["workbench", "search", "sotu", "[lemma='go']", "--where", "year > 1900"]
    assert shell_line(words, "win32") == (
        'workbench search sotu "[lemma=\'go\']" --where "year > 1900"'
    )
    assert shell_line(["workbench", "search", "c", '"a|b"'], "win32") == (
        'workbench --% search c """a|b"""'
    )


def test_text_that_would_leave_its_quotes_is_left_out():
    assert shell_line(["x", "“|b", "a\nb"], "win32") == 'x "..." "..."'


def test_the_command_line_passes_over_powershells_marker(cli):
    assert cli(STOP_PARSING, "corpus", "list").status == 0


def test_this_systems_shell_passes_every_word_on_unchanged(tmp_path):
    (tmp_path / "show.py").write_text(PROGRAM, encoding="utf-8")
    words = random_words(1)
    arguments = shell_line(["x", *words]).removeprefix("x")
    line = f'"{sys.executable}" show.py{arguments}'
    printed = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, check=True)
    assert [word for word in json.loads(printed.stdout) if word != STOP_PARSING] == words
