"""`workbench search --count` as a new process, beside the bare imports; and the cache's size."""

import statistics
import sys

from tests.benchmarks.bench_search import QUERIES
from tests.benchmarks.harness import Measure, process

BARE_IMPORTS = "import numpy, duckdb, polars, pydantic, lark"
MOST_RATIO = 1.6
SELECTIVE = ['"lighthouse"', '"in" "spite" "of"', '[pos="VB.*"] [pos="PRP\\$"] "way" [pos="IN"]']


def counted(bench, name, query):
    """The seconds and gigabytes of the quickest of three counts."""
    return min(bench.command("search", name, query, "--count") for _ in range(3))


def cache_size(bench, name, size):
    bench.corpus(name)
    corpus = bench.workspace.folder.corpus(name)
    corpus.fill_cache()
    what = f"{size}: the cache, beside a corpus file of {corpus.path.stat().st_size / 1e9:.2f} GB"
    return Measure(what, corpus.cache.size() / 1e9, "GB")


def run(bench):
    yield cache_size(bench, "big", "97M")
    bare, times = [], []
    for query in QUERIES:  # in turns, so that both meet the same state of the machine
        bare.append(min(process(sys.executable, "-c", BARE_IMPORTS)[0] for _ in range(3)))
        times.append(counted(bench, "big", query)[0])
    ours, imports = statistics.geometric_mean(times), statistics.geometric_mean(bare)
    what = f"97M: a count, the geometric mean of {len(times)} queries ({ours / imports:.2f} times)"
    target, met = f"at most {MOST_RATIO} times", ours <= MOST_RATIO * imports
    yield Measure(what, ours, "s", imports, "bare imports", target, met)
    yield Measure("97M: the quickest of those", min(times))
    yield Measure("97M: the slowest of those", max(times))

    yield cache_size(bench, "m497", "497M")
    for query in SELECTIVE:
        time, memory = counted(bench, "m497", query)
        yield Measure(f"497M: `{query}`", time, target="under 0.5 s", met=time < 0.5)
        yield Measure("its peak memory", memory, "GB", target="under 0.5 GB", met=memory < 0.5)
