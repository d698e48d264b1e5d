"""Search at 97M tokens, beside CQP with an uncompressed index. Neither keeps any result."""

import statistics
import subprocess
import sys
import time

from tests.benchmarks import cwb
from tests.benchmarks.harness import WORKBENCH, Measure, process, seconds
from workbench.query.search import find

QUERIES = [
    '"lighthouse"',
    '"house"',
    '"the"',
    '[pos="NN"]',
    '"heart"%c',
    '[word=".*ness"]',
    '[lemma="look" & pos="VB[DZ]"]',
    '"of" "the"',
    '"in" "spite" "of"',
    '[pos="MD"] "have" [pos="VBN"]',
    '[pos="VB.*"] [pos="PRP\\$"] "way" [pos="IN"]',
    '[pos="IN"] [pos="VBG"] [pos="DT"]',
    '[pos="DT"] [pos="JJ"] [pos="NN"]',
    '[] "herself" []',
    '[lemma="put"] []{0,3} "down"',
    '"as" []{1,4} "as"',
    '"neither" []* "nor" within s',
    '[lemma="be"] [pos="RB"]* [pos="VBG"]',
    '[pos="TO"] [pos="RB"]+ [pos="VB"]',
    '[pos="JJ"]+ "woman"',
    '[pos="DT"]? [pos="JJ"]* "door"',
    '([pos="IN"] [pos="DT"]? [pos="NNS?"]){2}',
    '("ought" | "used" | "going") "to" [pos="VB"]',
    '<s> [pos="RB"] ","',
    'a:[pos="NN"] "by" b:[pos="NN"] :: a.lemma = b.lemma',
    'a:[pos="JJ"] []{1,3} b:[pos="JJ"] :: a.word = b.word within s',
    '"upon" :: int(match.text_year) >= 1800',
]
DITRANSITIVE = '[upos="VERB" & child[dep="dative" & upos!="ADP"] & child[dep="dobj"]]'
ALL_QUERIES = """import sys
from workbench.query.search import find
from workbench.store.folder import Folder
corpus = Folder(sys.argv[1]).corpus("big")
corpus.prepare()
for query in sys.argv[2:]:
    find(corpus, query)
"""


def run(bench):
    bench.corpus("big")
    corpus = bench.workspace.folder.corpus("big")
    cqp = cwb.Cqp(cwb.registry(bench)) if cwb.available() else None
    corpus.prepare()
    pairs = []
    for query in QUERIES:
        ours, theirs = 1000 * seconds(lambda query=query: find(corpus, query), 3), None
        hits = len(find(corpus, query))
        if cqp:
            # CQP's hits may cross documents, unless it is told otherwise.
            assert cqp.count(query if "within" in query else f"{query} within text") == hits, query
            theirs = 1000 * seconds(lambda query=query: cqp.count(query), 3)
            pairs.append((ours, theirs))
        yield Measure(f"`{query}` ({hits:,} hits)", ours, "ms", theirs, "CQP")
    if cqp:
        cqp.close()
        ours, theirs = (statistics.geometric_mean(times) for times in zip(*pairs, strict=True))
        yield Measure("geometric mean", ours, "ms", theirs, "CQP", "10x", theirs >= 10 * ours)
        worst = max(a - b for a, b in pairs)
        yield Measure(
            "most that any query is slower than CQP",
            max(worst, 0),
            "ms",
            target="10 ms",
            met=worst <= 10,
        )

    lines = bench.corpus("big").search('"of"').rows()
    page = 1000 * seconds(lambda: lines.page(0, 50))
    yield Measure(f"first page of {len(lines):,} hits", page, "ms", target="100 ms", met=page < 100)
    parsed = seconds(lambda: find(corpus, DITRANSITIVE))
    yield Measure(
        "three-node dependency pattern, with reading the parses",
        parsed,
        target="1 s",
        met=parsed < 1,
    )
    cold = min(bench.command("search", "big", QUERIES[9], "--count")[0] for _ in range(3))
    yield Measure("`workbench search --count`, a new process", cold, target="1.5 s", met=cold < 1.5)
    peak = process(
        sys.executable, "-c", ALL_QUERIES, bench.workspace.folder.path, *QUERIES, DITRANSITIVE
    )[1]
    yield Measure("memory for all of these", peak, "GB", target="2 GB", met=peak < 2)
    for query in ('[]* "the"', '([]*)* "x"', '"(a+)+b"'):
        command = [*WORKBENCH, "-w", bench.workspace.folder.path, "search", "big", query, "--count"]
        began = time.perf_counter()
        done = subprocess.run(
            ["prlimit", "--as=4000000000", *command], capture_output=True, text=True
        )
        took, ended = (
            time.perf_counter() - began,
            "finishes" if done.returncode == 0 else done.stderr.strip(),
        )
        yield Measure(
            f"`{query}` in 4 GB: {ended}",
            took,
            target="seconds",
            met=took < 10 and done.returncode in (0, 1),
        )
