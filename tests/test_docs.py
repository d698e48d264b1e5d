"""The docs' examples run, their links lead somewhere, and what is generated is up to date."""

import re
import shlex
import shutil
import tomllib

import pytest

from tests.corpora import ROOT
from workbench.store.console import macros
from workbench.store.statements import statement
from workbench.tui.cli.reference import reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCKS = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
needs_the_source = pytest.mark.skipif(
    not (ROOT / "workbench").is_dir(), reason="reads the source folders, and only a wheel is here"
)


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCKS.search(read(page))], ids=lambda page: page.stem
)
def test_the_examples_run(page, workspace, demo, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    names = {"workspace": workspace}
    for kind, text in BLOCKS.findall(read(page)):
        if kind == "python":
            exec(text, names)
        for line in re.findall(r"(?m)^\$ workbench (.*)", text):
            printed = cli(*shlex.split(line, comments=True))
            assert printed.status == 0, (line, printed.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_mean_the_same_in_every_shell(page):
    """PowerShell 5 strips inner double quotes, and cmd knows no single ones."""
    text = read(page).partition("#!/bin/bash")[0]  # a script for a cluster names its shell
    for line in re.findall(r"(?m)^(?:\$ )?workbench (.*)", text):
        command = line.partition("  #")[0]
        assert not re.search(r"[$`\\]", command), line
        assert "'" not in re.sub(r'"[^"]*"', "", command), line


@needs_the_source
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_the_readme_lists_every_page(page):
    for target in re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#[\w-]*)?\)", read(page)):
        assert (page.parent / target).exists(), target
    assert page == PAGES[0] or page.relative_to(ROOT).as_posix() in read(PAGES[0])


def test_the_command_reference_is_up_to_date():
    assert read(ROOT / "docs" / "commands.md") == reference()


def test_the_sql_examples_run_and_the_macros_are_documented(workspace, demo):
    examples = [text for text in statement("examples").split(";") if text.strip()]
    for text in examples:
        assert workspace.run("sql", text.replace("CORPUS", "sotu")).rows().page(0, 1).height
    assert all(f"{name}(" in read(ROOT / "docs" / "sql.md") for name in macros())


def test_ci_calls_the_readmes_test_command():
    lines = read(ROOT / ".ci" / "run").splitlines()
    command = next(line.strip() for line in lines if "pytest" in line)
    assert command in read(PAGES[0])
    assert not any(".venv/bin" in line for line in lines[: lines.index(f"    {command}")])


@needs_the_source
def test_the_wheel_has_every_package():
    listed = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["setuptools"]
    folders = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in listed["package-dir"].items()
        for file in (ROOT / folder).rglob("__init__.py")
    }
    assert folders == set(listed["packages"])
