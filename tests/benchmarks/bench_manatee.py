"""Search with the corpus open, at 97M and 497M tokens, beside Manatee. Neither keeps any result."""

import statistics
from functools import partial

from tests.benchmarks import manatee
from tests.benchmarks.bench_search import QUERIES
from tests.benchmarks.harness import Measure, seconds
from workbench.query.search import find

SIZES = {"big": "97M", "m497": "497M"}
NOTICEABLE = 10  # ms; the targets are for the queries that take Manatee longer
LEAST_RATIO, MEAN_RATIO = 4, 20


def best_milliseconds(work):
    """The best of three calls, or of two if the first takes more than a second."""
    first = seconds(work)
    return 1000 * min(first, seconds(work, 1 if first > 1 else 2))


def compared(bench, name, size):
    bench.corpus(name)
    corpus = bench.workspace.folder.corpus(name)
    corpus.prepare()
    count = manatee.counter(bench, name) if manatee.available() else None
    pairs = []
    for query in QUERIES:
        # The counts differ a little: Manatee's hits may overlap, and may cross documents.
        what = f"{size}: `{query}` ({len(find(corpus, query)):,} hits)"
        ours = best_milliseconds(partial(find, corpus, query))
        theirs = count and best_milliseconds(partial(count, query))
        if theirs and theirs > NOTICEABLE:
            pairs.append((ours, theirs))
            met = theirs >= LEAST_RATIO * ours
            yield Measure(what, ours, "ms", theirs, "Manatee", f"{LEAST_RATIO}x", met)
        else:
            yield Measure(what, ours, "ms", theirs, "Manatee")
    if pairs:
        ours, theirs = (statistics.geometric_mean(times) for times in zip(*pairs, strict=True))
        what = f"{size}: geometric mean of the {len(pairs)} that take Manatee over {NOTICEABLE} ms"
        met = theirs >= MEAN_RATIO * ours
        yield Measure(what, ours, "ms", theirs, "Manatee", f"{MEAN_RATIO}x", met)


def run(bench):
    for name, size in SIZES.items():
        yield from compared(bench, name, size)
