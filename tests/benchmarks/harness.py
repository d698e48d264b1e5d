"""What the benchmarks share: their corpora, their clocks and the rows that they report."""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from tests.benchmarks.large_corpus import copy_of
from tests.corpora import DATA, ROOT
from workbench import Workspace
from workbench.core.files import replacing

NOVELS = DATA / "corpora" / "eltec-eng.parquet"
COPIES = {"big": 7, "m497": 36}  # of the novels, in each large corpus
WORKBENCH = [str(Path(sys.executable).with_name("workbench"))]
# A small process in between, since a child's peak memory starts at its parent's.
_MEASURED = """import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / (1e9 if sys.platform == "darwin" else 1e6))
sys.exit(status)
"""


@dataclass
class Measure:
    """One row of the table. `peer` is in the same unit, and the target is in words."""

    what: str
    ours: float
    unit: str = "s"
    peer: float | None = None
    peer_name: str = ""
    target: str = ""
    met: bool | None = None


def seconds(work, repeats=1):
    """The best time of so many calls."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def process(*command):
    """The seconds, and the peak gigabytes, of a command."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr[-2000:]}")
    return tuple(map(float, done.stdout.split()))


class Bench:
    """A workspace with `sotu` (2M tokens), `eltec` (14M) and those of COPIES, made on first use."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def workspace(self):
        return Workspace(self.folder / "workspace")

    def copies(self, count):
        """Parquet files of the novels, each copy with its own texts, years and new words."""
        files = [self.folder / f"texts_{number:02}.parquet" for number in range(count)]
        missing = [(number, file) for number, file in enumerate(files) if not file.exists()]
        novels = pl.read_parquet(NOVELS) if missing else None
        for number, file in missing:
            with replacing(file) as partial:
                copy_of(novels, number).write_parquet(partial, compression="lz4", statistics=False)
        return files

    def corpus(self, name):
        if name not in self.workspace.corpora():
            sources = {"sotu": [ROOT / "fixtures" / "demo" / "sotu.parquet"], "eltec": [NOVELS]}
            files = sources.get(name) or self.copies(COPIES.get(name, COPIES["big"]))
            self.workspace.import_corpus(name, [str(path) for path in files])
        return self.workspace.corpus(name)

    def command(self, *arguments):
        """The seconds and peak gigabytes of `workbench ARGUMENTS`, as a new process."""
        return process(*WORKBENCH, "-w", self.workspace.folder.path, *arguments)
