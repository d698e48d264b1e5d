"""What the benchmarks share: their corpora, their clocks and the rows that they report."""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from tests.corpora import DATA, ROOT
from workbench import Workspace

NOVELS = DATA / "corpora" / "eltec-eng.parquet"
YEARS_OF_A_COPY = 81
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
    """A workspace with `sotu` (2M tokens), `eltec` (14M) and `big` (97M), made when first used."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def workspace(self):
        return Workspace(self.folder / "workspace")

    def copies(self, count):
        """Parquet files of the novels, each copy under new names and in its own years."""
        files = [self.folder / f"novels_{number:02}.parquet" for number in range(count)]
        for number, file in enumerate(files):
            if not file.exists():
                pl.scan_parquet(NOVELS).with_columns(
                    pl.col("document") + f"_{number}",
                    pl.col("year") + (number % 7 - 5) * YEARS_OF_A_COPY,
                ).sink_parquet(file)
        return files

    def corpus(self, name):
        if name not in self.workspace.corpora():
            sources = {"sotu": [ROOT / "fixtures" / "demo" / "sotu.parquet"], "eltec": [NOVELS]}
            self.workspace.import_corpus(
                name, [str(path) for path in sources.get(name) or self.copies(7)]
            )
        return self.workspace.corpus(name)

    def command(self, *arguments):
        """The seconds and peak gigabytes of `workbench ARGUMENTS`, as a new process."""
        return process(*WORKBENCH, "-w", self.workspace.folder.path, *arguments)
