"""Tree queries on IcePaHC, beside CorpusSearch if WORKBENCH_BENCH_CORPUSSEARCH names its jar."""

import json
import os
import shutil
import tarfile
from functools import partial
from statistics import geometric_mean

from tests.benchmarks.harness import Measure, process, seconds
from tests.corpora import DATA
from workbench.core.errors import WorkbenchError

COPIES = 10
EXPLODING = "node: $ROOT query: " + " AND ".join(
    f"([{number}]* Precedes [{number + 1}]*)" for number in range(1, 6)
)


def prepare(bench):
    """Import the corpus once and ten times over, and return its files."""
    folder = bench.folder / "icepahc-trees"
    if not folder.exists():
        with tarfile.open(DATA / "corpora" / "icepahc-trees.tar.xz") as archive:
            archive.extractall(bench.folder, filter="data")
    files = sorted(folder.glob("*.psd"))
    if "icepahc" not in bench.workspace.corpora():
        bench.workspace.import_corpus("icepahc", folder)
    if "icepahc10" not in bench.workspace.corpora():
        copies = bench.folder / "icepahc-copies"
        copies.mkdir(exist_ok=True)
        for number in range(COPIES):
            for file in files:
                shutil.copy(file, copies / f"{file.stem}.{number}.psd")
        bench.workspace.import_corpus("icepahc10", copies)
    return files


def corpussearch(bench, query, files):
    file = bench.folder / "benchmark.q"
    file.write_text(query + "\n", encoding="utf-8")
    file.with_suffix(".out").unlink(missing_ok=True)
    jar = os.environ["WORKBENCH_BENCH_CORPUSSEARCH"]
    return process("java", "-cp", jar, "csearch/CorpusSearch", file, *files)[0]


def run(bench):
    files = prepare(bench)
    lines = (DATA / "reference" / "trees-icepahc.jsonl").read_text(encoding="utf-8").splitlines()
    cases = list(map(json.loads, lines))
    queries = [case["query"] for case in cases]

    def while_open(name, copies):
        corpus = bench.workspace.corpus(name)
        assert [len(corpus.search(query)) for query in queries] == [
            copies * case["hits"] for case in cases
        ]
        return geometric_mean(seconds(partial(corpus.search, query), 3) for query in queries)

    def beside_peer(what, ours, times):
        met = None if peer is None else peer / ours >= times
        return Measure(what, ours, "s", peer, "CorpusSearch", f"{times}x", met)

    peer = None
    if "WORKBENCH_BENCH_CORPUSSEARCH" in os.environ:
        peer = geometric_mean(corpussearch(bench, query, files) for query in queries)
    once = while_open("icepahc", 1)
    yield beside_peer(f"{len(queries)} queries, corpus open (geometric mean)", once, 50)
    times = [bench.command("search", "icepahc", query, "--count")[0] for query in queries]
    yield beside_peer("the same, each counted in a new process", geometric_mean(times), 5)
    growth = while_open("icepahc10", COPIES) / once
    yield Measure(
        "ten copies of the corpus against one", growth, "x", target="12", met=growth <= 12
    )

    def refused():
        try:
            bench.workspace.corpus("icepahc").search(EXPLODING)
        except WorkbenchError:
            return
        raise AssertionError("the query was not refused")

    yield Measure("refusing a query that explodes", seconds(refused))
