"""Commands that users copy reach the program as they were, in each shell."""

import json
import subprocess
import sys
from random import Random

from workbench.core.shell import shell_line
from workbench.query.parser import parse
from workbench.query.quotes import with_single_quotes
from workbench.query.tree import Text, nodes
from workbench.sessions.wording import command_line

PIECES = [*"\"'|&<>^();,@#{}[]*= é", "word", "%c", "--flag", r"\."]
PROGRAM = "import json, sys; print(json.dumps(sys.argv[1:]))"


def test_a_line_for_windows_has_double_quotes_and_powershells_escapes():
    words = ["workbench", "search", "[lemma='go']", "--where", "year > 1", "$a\n`“"]
    assert shell_line(words, "win32") == (
        """workbench search "[lemma='go']" --where "year > 1" "`$a`n```“\""""
    )


def test_this_systems_shell_passes_every_word_on_unchanged(tmp_path):
    (tmp_path / "show.py").write_text(PROGRAM, encoding="utf-8")
    random = Random(1)
    words = ["".join(random.choices(PIECES, k=random.randint(1, 6))) for _ in range(40)]
    line = shell_line([sys.executable, "show.py", *words])
    printed = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(printed.stdout) == words


def test_a_copied_step_has_no_double_quotes_for_powershell_to_remove():
    step = {"corpus": "c", "variant": ['a=[lemma="will"]', 'b="shall"'], "where": "g = 'x'"}
    assert command_line("frequency", step, platform="win32") == (
        """workbench frequency c --variant "a=[lemma='will']" --variant "b='shall'" """
        """--where "g = 'x'\""""
    )


def test_cql_means_the_same_with_single_quotes():
    def texts(query):
        return [text.value for text in nodes(parse(query), Text)]

    query = r"""[word="n't|a\.b" & pos='X"'] "'" "\'" "a""b"%c"""
    assert texts(with_single_quotes(query)) == texts(query)
    assert with_single_quotes('[lemma="go"] "n\'t"') == "[lemma='go'] 'n''t'"
