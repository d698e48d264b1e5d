"""Every analysis at 497M tokens as a new process, beside an earlier version.

That is the `workbench` program which WORKBENCH_TEST_EARLIER names.
"""

import os

from tests.benchmarks.bench_scale import commands
from tests.benchmarks.harness import Measure, process

EARLIER = os.environ.get("WORKBENCH_TEST_EARLIER")
RATIO = 2
MOST_MEMORY = 14  # GB; the earlier version is stopped before it exhausts the machine


def earlier_seconds(bench, arguments):
    """None if there is no earlier version, or if it fails."""
    if not EARLIER:
        return None
    limit = f"--data={MOST_MEMORY * 10**9}"
    try:
        return process("prlimit", limit, EARLIER, "-w", bench.workspace.folder.path, *arguments)[0]
    except RuntimeError:
        return None


def run(bench):
    bench.corpus("m497")
    bench.workspace.folder.corpus("m497").fill_cache()
    for name, arguments in commands("m497").items():
        earlier = earlier_seconds(bench, arguments)
        time, memory = bench.command(*arguments)
        what = f"{name}, in {memory:.1f} GB"
        if EARLIER and earlier is None:
            what += f" (the earlier version fails in {MOST_MEMORY} GB)"
        met = earlier and earlier >= RATIO * time
        yield Measure(what, time, "s", earlier, "earlier", f"{RATIO}x", met)
