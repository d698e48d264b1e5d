import ast
import inspect
import re
import subprocess
import sys
import textwrap
from html.parser import HTMLParser

import pytest

from tests.corpora import ROOT, add_corpus
from workbench import Result, Task, WorkbenchError, Workspace
from workbench.signatures import STUB, stub


def test_commands_are_documented_methods(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "x y")])
    assert list(inspect.signature(corpus.search).parameters)[:2] == ["query", "count"]
    assert re.search(r"sample: .*random sample", corpus.search.__doc__)
    assert {"frequency", "code_import"} <= set(dir(corpus))
    assert {"session_run", "import_corpus"} <= set(dir(workspace))
    assert (len(corpus), corpus.documents.height, workspace.corpora()) == (2, 1, ["c"])
    with pytest.raises(WorkbenchError, match="Did you mean 'sample'"):
        corpus.search("[]", sampel=3)
    with pytest.raises(AttributeError):
        corpus.sql  # noqa: B018


def test_a_workspace_can_record_everything(workspace):
    add_corpus(workspace, "c", [("a", 1900, "x y")])
    recording = Workspace(workspace.folder.path, session="s")
    result = recording.corpus("c").frequency('"x"', periods=[(1900, 1949)])
    assert result.provenance.parameters["periods"] == "1900-1949"
    assert workspace.step("s", "frequency").table.equals(result.table)
    recording.corpus("c").search('"y"', step="hits")
    recording.corpus("c").code_set("mine", "kind", "last", query="step:hits")
    assert workspace.sql("SELECT word FROM codings.mine").item() == "y"


def test_results_and_tasks_are_exported(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "x y")])
    assert isinstance(corpus.frequency('"x"').lines(0), Result)
    with Task() as task:
        task.cancel()
        with pytest.raises(WorkbenchError, match="Cancelled"):
            corpus.search("[]").table  # noqa: B018


def test_the_signatures_are_up_to_date():
    assert STUB.read_text(encoding="utf-8") == stub(), "Run: python -m workbench.signatures"


def test_every_signature_is_that_of_a_real_method(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "x y")])
    classes = [node for node in ast.parse(stub()).body if isinstance(node, ast.ClassDef)]
    for owner, declared in zip((workspace, corpus), classes, strict=True):
        for function in declared.body:
            method = getattr(owner, function.name)
            names = [each.arg for each in function.args.args[1:] + function.args.kwonlyargs]
            assert names == list(inspect.signature(method).parameters)
            assert ast.get_docstring(function).strip() == method.__doc__.strip()


MISTAKES = {
    "sotu.frequncy('[]')": 'no attribute "frequncy"',
    "sotu.frequency('[]', perods=1)": 'Unexpected keyword argument "perods"',
    "workspace.sesion_run('s')": 'no attribute "sesion_run"',
    "workspace.sql('FROM t', sesion='s')": 'Unexpected keyword argument "sesion"',
    "sotu.search('[]', sample='many')": "incompatible type",
    "sotu.search('[]', strategy='longer')": "incompatible type",
    "sotu.search('[]').tabel": 'no attribute "tabel"',
    "from workbench import Workspce": 'no attribute "Workspce"',
}


def test_mypy_accepts_the_examples_and_rejects_mistakes(tmp_path):
    script = ["from workbench import Workspace"]
    for number, page in enumerate([ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]):
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))
        script.append(f"def page_{number}(workspace: Workspace) -> None:")
        script.append(textwrap.indent("".join(blocks) or "pass", "    "))
    assert "sotu.search(" in "".join(script)
    (tmp_path / "examples.py").write_text("\n".join(script), encoding="utf-8")
    opening = (
        "from workbench import Workspace; workspace = Workspace(); sotu = workspace.corpus('')"
    )
    (tmp_path / "mistakes.py").write_text("\n".join([opening, *MISTAKES]), "utf-8")
    files = [tmp_path / "examples.py", tmp_path / "mistakes.py"]
    # Only the scripts are judged, as when the package is installed.
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *files]
    command += ["--cache-dir", ROOT / ".mypy_cache" / "examples"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=500)
    errors = re.findall(r"(\w+)\.py:(\d+): error: (.*)", done.stdout)
    assert [(file, int(line)) for file, line, _ in errors] == [
        ("mistakes", line) for line in range(2, len(MISTAKES) + 2)
    ], done.stdout + done.stderr
    for (_, _, message), expected in zip(errors, MISTAKES.values(), strict=True):
        assert expected in message


class Page(HTMLParser):
    """The tags of some HTML, and the text of its table's cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self.in_cell = set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_cell = tag in ("td", "th")
        if tag == "tr":
            self.rows.append([])
        if self.in_cell:
            self.rows[-1].append("")

    def handle_data(self, data):
        if self.in_cell:
            self.rows[-1][-1] += data


def test_a_notebook_shows_the_table_and_the_figure(workspace):
    corpus = add_corpus(workspace, "c", [("a", 1900, "x y"), ("b", 1950, "x x")])
    page = Page(corpus.frequency('"x"', periods=50)._repr_html_())
    header, *rows = page.rows
    assert "img" in page.tags
    assert [row[header.index("hits")] for row in rows] == ["1", "2"]


def test_a_notebook_shows_a_concordance_whose_text_stays_text(workspace):
    text = "<script>alert(1) $a$ go &amp; <b>" + " go" * 30
    html = add_corpus(workspace, "c", [("<i>", 1900, text)]).search('"go"', context=2)._repr_html_()
    page = Page(html)
    assert page.rows[:2] == [
        ["year", "before", "text", "after", "document"],
        ["1900", "<script>alert(1) $a$", "go", "&amp; <b>", "<i>"],
    ]
    assert not page.tags & {"script", "b", "i"}
    assert "The first 20 of 31 lines." in html
    assert "mathjax_ignore" in html
