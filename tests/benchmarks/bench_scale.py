"""Import and every analysis at 97M and at 497M tokens, each as a new process."""

from tests.benchmarks.harness import COPIES, Measure

GROWTH = 1.2 * COPIES["m497"] / COPIES["big"]  # twelve times the time for ten times the tokens
MEMORY = 6
PASSIVE = '[pos="MD"] "be" verb:[pos="VBN"]'
VARIANTS = ["--variant", 'will="will" v:[pos="VB"]', "--variant", 'shall="shall" v:[pos="VB"]']


def commands(corpus):
    model = f"{corpus}_words"
    return {
        "search": ["search", corpus, '[lemma="be"] [pos="RB"]* [pos="VBG"]', "--sample", "100"],
        "search, with dependencies": [
            "search",
            corpus,
            '[child[dep="dative"] & child[dep="dobj"]]',
            "--count",
        ],
        "sql": ["sql", f"SELECT year, upos, count(*) FROM {corpus}.tokens GROUP BY ALL"],
        "frequency": ["frequency", corpus, '[upos="ADJ"]'],
        "collexemes --by-period": ["collexemes", corpus, PASSIVE, "--by-period"],
        "collocates": ["collocates", corpus, '"very"'],
        "keywords": ["keywords", corpus, "--where", "year >= 1700"],
        "wordlist": ["wordlist", corpus, "--periods", "50"],
        "periodize --by collexemes": ["periodize", corpus, PASSIVE, "--by", "collexemes"],
        "alternation": ["alternation", corpus, *VARIANTS],
        "vectors build": ["vectors", "build", corpus, model, "--replace"],
        "vectors build --preset verbs": [
            "vectors",
            "build",
            corpus,
            f"{model}_v",
            "--preset",
            "verbs",
            "--replace",
        ],
        "vectors build --preset contexts": [
            "vectors",
            "build",
            corpus,
            f"{model}_c",
            "--preset",
            "contexts",
            "--replace",
        ],
        "periodize --by meaning": [
            "periodize",
            corpus,
            PASSIVE,
            "--by",
            "meaning",
            "--vectors",
            model,
        ],
        "usages": ["usages", corpus, '"fish|wish"', "--vectors", model],
        "priming": ["priming", corpus, '"may|might"', "--vectors", model],
        "divergence": ["divergence", corpus],
        "surprisal": ["surprisal", corpus, PASSIVE],
        "trends": ["trends", corpus],
        "frames": ["frames", corpus],
        "emerging": ["emerging", corpus],
        "growth": ["growth", corpus, PASSIVE],
        "passive-lag": ["passive-lag", corpus, "--verb", "realize,telephone"],
        "probe, on a sample": ["probe", corpus, PASSIVE, "--sample", "50"],
        "similar, on one novel": [
            "similar",
            corpus,
            '"gave" "him" "a"',
            "--where",
            "starts_with(document, 'ENG18872_Lyall_0_')",
        ],
    }


def row(name, small, large):
    growth = large[0] / small[0]
    what = f"{name}: {growth:.1f}x the {small[0]:.1f} s at 97M, in {large[1]:.1f} GB"
    target = f"{GROWTH:.1f}x, {MEMORY} GB"
    return Measure(what, large[0], target=target, met=growth <= GROWTH and large[1] <= MEMORY)


def run(bench):
    yield row(
        "import",
        *(
            bench.command("import", name, *bench.copies(count), "--replace")
            for name, count in COPIES.items()
        ),
    )
    small, large = map(commands, COPIES)
    for name in small:
        yield row(name, bench.command(*small[name]), bench.command(*large[name]))
