"""python -m tests.benchmarks [NAME ...] [--folder FOLDER]: prints one Markdown table a benchmark.

A benchmark is a module bench_NAME.py whose `run(bench)` yields rows of `harness.Measure`.
"""

import argparse
import compileall
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Bench
from tests.corpora import ROOT

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
ONLY_BY_NAME = {"earlier", "manatee", "scale", "startup"}  # 497M tokens need 25 GB of disk


def figure(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(name, bench):
    print(
        f"\n### {name}\n\n| | workbench | peer | ratio | target |\n|---|--:|--:|--:|---|",
        flush=True,
    )
    for row in importlib.import_module(f"tests.benchmarks.bench_{name}").run(bench):
        peer = "" if row.peer is None else f"{row.peer_name} {figure(row.peer, row.unit)}"
        ratio = "" if row.peer is None else f"{row.peer / row.ours:.1f}x"
        verdict = {None: "", True: ": met", False: ": **missed**"}[
            None if row.met is None else bool(row.met)
        ]
        cells = [
            row.what.replace("|", "\\|"),
            figure(row.ours, row.unit),
            peer,
            ratio,
            row.target + verdict,
        ]
        print("| " + " | ".join(cell.strip() for cell in cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--folder", default=Path(tempfile.gettempdir()) / "workbench-benchmarks")
    arguments = parser.parse_args()
    if set(arguments.names) - set(NAMES):
        parser.error(f"choose from {', '.join(NAMES)}")
    for package in ("workbench", "tui"):  # as pip does, or each new process would compile them
        compileall.compile_dir(ROOT / package, quiet=1)
    if len(arguments.names) == 1:
        return table(arguments.names[0], Bench(arguments.folder))
    # One process each, so that none inherits another's memory or warm caches.
    command = [sys.executable, "-m", "tests.benchmarks", "--folder", str(arguments.folder)]
    names = arguments.names or [name for name in NAMES if name not in ONLY_BY_NAME]
    return max(subprocess.call([*command, name]) for name in names)


if __name__ == "__main__":
    sys.exit(main())
