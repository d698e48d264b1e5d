"""Starting up, coding, and opening a session."""

import shutil

import numpy as np

from tests.benchmarks.harness import WORKBENCH, Measure, process, seconds
from tests.benchmarks.terminal import Terminal
from workbench import Workspace
from workbench.sessions.study import Study
from workbench.tui.search.coder import Coder, Scheme


def run(bench):
    took = min(process(*WORKBENCH, "--help")[0] for _ in range(3))
    yield Measure("`workbench --help`", took, target="0.3 s", met=took < 0.3)
    folder = bench.folder / "demo"
    for label, wait in (
        ("in a terminal, to the first lines", _in_a_terminal),
        ("into a pipe, with its whole study", _piped),
    ):
        shutil.rmtree(folder, ignore_errors=True)
        for time, limit in (("first", 5), ("later", 1.5)):
            took = wait(folder)
            yield Measure(
                f"`workbench demo` {label}: {time}", took, target=f"{limit} s", met=took < limit
            )

    workspace = Workspace(folder)
    hits = workspace.corpus("sotu").search('"of"').rows().hits
    coder = Coder(workspace.folder.notes, Scheme(coding="many"), hits, [])
    coder.assign(np.arange(50_000), "yes")
    times = [
        seconds(lambda row=row: coder.assign(np.array([row]), "no"))
        for row in range(50_000, 50_100)
    ]
    slowest = 1000 * max(times)
    yield Measure(
        "a code with 50,000 stored, the slowest of 100",
        slowest,
        "ms",
        target="50 ms",
        met=slowest < 50,
    )

    for lemma in ("give", "take", "make", "find", "keep"):
        for name in ("search", "frequency", "periodize", "collocates"):
            workspace.run(name, "sotu", f'[lemma="{lemma}"] @[]', session="twenty")
    took = process(*WORKBENCH, "-w", folder, "session", "run", "twenty")[0]
    yield Measure(
        "`session run` on 20 cached steps, a new process", took, target="1 s", met=took < 1
    )
    study = Study(Workspace(folder).folder, "twenty")
    took = seconds(lambda: [study.result(step.name) for step in study.file.steps])
    yield Measure("opening their results from Python", took, target="1 s", met=took < 1)


def _piped(folder):
    return process(*WORKBENCH, "-w", folder, "demo")[0]


def _in_a_terminal(folder):
    with Terminal("-w", folder, "demo") as terminal:
        return terminal.until("deemed")
