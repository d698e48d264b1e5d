"""Collostructions, collocates, productivity and VNC."""

import numpy as np
import polars as pl
from scipy.stats import fisher_exact

from tests.benchmarks.harness import Measure, seconds
from workbench.stats.fisher import fisher_log_p

QUERY = '[pos="MD"] "have" verb:[pos="VBN"]'
RIVAL = '[pos="MD"] "be" verb:[pos="VBN"]'


def run(bench):
    random = np.random.default_rng(1)
    totals = (10 ** random.uniform(0, 6, 100_000)).astype(np.int64)
    counts = np.minimum(random.poisson(totals * 0.005 * random.gamma(1, 1, len(totals))), totals)
    hits, size = 100_000, 20_000_000
    ours = seconds(lambda: fisher_log_p(counts, totals, np.array(hits), size), 2)
    tables = [
        [[a, n - a], [hits - a, size - n - hits + a]]
        for a, n in zip(counts[:1000], totals, strict=False)
    ]
    theirs = 100 * seconds(lambda: [fisher_exact(table) for table in tables])
    yield Measure(
        "100,000 Fisher tests (SciPy: 1,000 of them, times 100)",
        ours,
        "s",
        theirs,
        "SciPy",
        "20x",
        theirs > 20 * ours,
    )

    corpus = bench.corpus("big")
    bench.workspace.folder.corpus("big").prepare()
    variants = {"perfect": QUERY, "passive": RIVAL}
    found = len(corpus.search(QUERY))
    for name, limit, work in [
        (f"frequency, of {found:,} hits", 1, lambda: corpus.frequency(QUERY)),
        ("collexemes", 1, lambda: corpus.collexemes(QUERY)),
        ("collexemes --with", 1, lambda: corpus.collexemes(QUERY, with_="match")),
        ("collexemes --against", 1, lambda: corpus.collexemes(QUERY, against=RIVAL)),
        (
            "collexemes --by-period, with permutations",
            3,
            lambda: corpus.collexemes(QUERY, by_period=True),
        ),
        ("collocates", 1, lambda: corpus.collocates(QUERY)),
        ("collocates --by-period", 1, lambda: corpus.collocates(QUERY, by_period=True)),
        ("keywords, half against half", 1, lambda: corpus.keywords(where="year >= 1700")),
        ("alternation", 1, lambda: corpus.alternation(variant=variants)),
        ("periodize, with resampling", 3, lambda: corpus.periodize(QUERY, stages=4)),
        ("periodize --by types", 3, lambda: corpus.periodize(QUERY, by="types", stages=4)),
        (
            "periodize --by collexemes",
            3,
            lambda: corpus.periodize(QUERY, by="collexemes", stages=4),
        ),
    ]:
        took = seconds(work, 2)
        yield Measure(name, took, target=f"{limit} s", met=took < limit)

    series = pl.DataFrame(
        {"year": range(1000), "value": np.arange(1000) // 250 + random.normal(0, 0.3, 1000)}
    )
    took = seconds(lambda: bench.workspace.periodize(series=series), 2)
    yield Measure(
        "VNC over 1,000 periods, with stages and support", took, target="1 s", met=took < 1
    )
