"""Opening a file in the system's viewer. The system's opener is replaced by a stand-in."""

import os
import subprocess
import sys

import pytest

from workbench import WorkbenchError
from workbench.output import viewer


class Opener:
    def __init__(self, status):
        self.status, self.commands = status, []

    def __call__(self, command, **settings):
        self.commands.append(command)
        return self

    def wait(self, seconds):
        return self.status


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(viewer, "user_cache_path", lambda *_, **__: tmp_path)


@pytest.mark.parametrize(
    ("platform", "program"), [("linux", "xdg-open"), ("darwin", "open"), ("win32", "start")]
)
def test_each_system_has_its_opener(monkeypatch, tmp_path, platform, program):
    opener = Opener(0)
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(subprocess, "Popen", opener)
    monkeypatch.setattr(os, "startfile", lambda path: opener(["start", str(path)]), raising=False)
    first, second = (viewer.show("../a & b", ".png", contents) for contents in (b"1", b"2"))
    assert opener.commands == [[program, str(first)], [program, str(second)]]
    assert (first.read_bytes(), second.read_bytes()) == (b"1", b"2")
    assert first.parent == tmp_path / "views"


def test_without_a_viewer_the_message_names_the_file(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(subprocess, "Popen", Opener(3))
    with pytest.raises(WorkbenchError, match=r"open this file yourself: .*study-\w+\.html"):
        viewer.show("study", ".html", b"<p>")
