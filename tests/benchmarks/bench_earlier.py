"""Every analysis at 497M tokens as a new process, beside an earlier version.

That is the `workbench` program which WORKBENCH_TEST_EARLIER names.
"""

import os

from tests.benchmarks.bench_scale import commands
from tests.benchmarks.harness import Measure, process

EARLIER = os.environ.get("WORKBENCH_TEST_EARLIER")
RATIO = 2


def run(bench):
    bench.corpus("m497")
    bench.workspace.folder.corpus("m497").fill_cache()
    for name, arguments in commands("m497").items():
        earlier = EARLIER and process(EARLIER, "-w", bench.workspace.folder.path, *arguments)[0]
        time, memory = bench.command(*arguments)
        what, met = f"{name}, in {memory:.1f} GB", earlier and earlier >= RATIO * time
        yield Measure(what, time, "s", earlier, "earlier", f"{RATIO}x", met)
