"""divergence, wordlist, trends and surprisal; the peer is cwb-scan-corpus, which only counts."""

from tests.benchmarks import cwb
from tests.benchmarks.harness import Measure, seconds
from workbench import Workspace

QUERY = '[pos="MD"] "be|have" verb:[pos="VBN"]'  # over 150,000 hits in `big`


def against_cwb(bench, what, keys, factor, name, **options):
    """With the corpus open, as in the TUI or a notebook; then opening it; then as a command."""
    peer = cwb.scan_seconds(bench, *keys, "text_year+0") if cwb.available() else None
    flags = [word for option, value in options.items() for word in (f"--{option}", value)]
    output = bench.folder / "divergence.parquet"
    folder = bench.workspace.folder.path
    times = {
        "corpus open": seconds(lambda: bench.workspace.run(name, "big", **options), 3),
        "opening the corpus": seconds(lambda: Workspace(folder).run(name, "big", **options), 2),
        "new process, to Parquet": bench.command(name, "big", *flags, "-o", output)[0],
    }
    for how, ours in times.items():
        met = peer and peer / ours >= factor
        yield Measure(f"{what}; {how}", ours, "s", peer, "cwb-scan-corpus", f"{factor}x", met)


def under(what, ours, limit, unit="s"):
    return Measure(what, ours, unit, target=f"under {limit} {unit}", met=ours < limit)


def run(bench):
    big = bench.corpus("big")
    trigrams = ("pos+0", "pos+1", "pos+2")
    what = "97M tokens: tag trigram divergence by decade"
    yield from against_cwb(bench, what, trigrams, 8, "divergence", periods=10)
    what = "97M tokens: lemma counts by year"
    yield from against_cwb(bench, what, ["lemma+0"], 10, "wordlist", periods=1)

    time, _ = bench.command("trends", "big", "--min-count", 1, "--min-documents", 1)
    yield under("97M tokens: trends of all lemmas; new process", time, 5)
    time, memory = bench.command("surprisal", "big", QUERY)
    what = f"97M tokens: surprisal of {len(big.search(QUERY)):,} hits; new process"
    yield under(what, time, 30)
    yield under(what, memory, 4, "GB")

    bench.corpus("sotu")
    for name, *arguments in (["divergence"], ["trends"], ["surprisal", QUERY]):
        time = min(bench.command(name, "sotu", *arguments)[0] for _ in range(2))
        yield under(f"demo: {name}; new process", time, 1)
