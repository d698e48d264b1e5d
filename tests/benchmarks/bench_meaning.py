"""Change of meaning and word sketches: their speed, and whether the changes found are real.

WORKBENCH_BENCH_PARTS names the parts to run. The gold needs WORKBENCH_BENCH_LATINISE and
WORKBENCH_BENCH_DWUG (see meaning_gold.py). The skip-gram peer runs if gensim is installed, and
WORKBENCH_BENCH_SHARE times it on that share of the text.
"""

import importlib.util
import os

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from tests.benchmarks import meaning_gold, meaning_planted
from tests.benchmarks.harness import NOVELS, Measure, seconds
from workbench.core.task import CORES

SHARE = float(os.environ.get("WORKBENCH_BENCH_SHARE", "1"))
MODEL = os.environ.get("WORKBENCH_BENCH_MODEL", "FacebookAI/roberta-base")
HALVES = "1840-1879,1880-1920"
# From 1880, each second noun is replaced by the first.
TAKEOVERS = {
    "garden": "letter",
    "horse": "window",
    "money": "river",
    "church": "dinner",
    "chair": "marriage",
    "street": "hair",
    "book": "fire",
    "tree": "doctor",
    "dress": "village",
    "sea": "table",
}
SHUFFLES = 5
GRADED_WORDS = 300


def skip_grams(bench, middle):
    """The seconds for two models and their alignment, on text that is ready."""
    from gensim.models import Word2Vec
    from scipy.linalg import orthogonal_procrustes

    corpus = bench.workspace.folder.corpus("big")
    lemmas = corpus.lexicon["lemma"]
    is_word = lemmas.where(lemmas.values.str.contains(r"\p{L}").to_numpy())
    edges, files = corpus.document_edges, [bench.folder / f"half_{n}.txt" for n in (0, 1)]
    late = corpus.documents["year"].to_numpy() >= middle
    taken = np.random.default_rng(0).random(len(late)) < SHARE
    for file, chosen in zip(files, (taken & ~late, taken & late), strict=True):
        with file.open("w", encoding="utf-8") as lines:
            for document in np.flatnonzero(chosen):
                codes = corpus.codes[edges[document] : edges[document + 1]]
                print(" ".join(lemmas.texts(codes[is_word.take(codes)])), file=lines)

    def train_and_align():
        settings = {"sg": 1, "vector_size": 100, "window": 5, "workers": CORES}
        settings["min_count"] = max(round(100 * SHARE), 1)
        early, later = (Word2Vec(corpus_file=str(file), **settings).wv for file in files)
        shared = [word for word in early.index_to_key if word in later]
        orthogonal_procrustes(early[shared], later[shared])

    return seconds(train_and_align) * corpus.size / corpus.document_sizes[taken].sum()


def speed(bench):
    big = bench.corpus("big")
    if "big_by_period" in bench.workspace.folder.names("model"):
        bench.workspace.vectors_remove("big_by_period")
    took, peak = bench.command("meaning-change", "big")
    what = "meaning-change, 97M tokens, as a command"
    yield Measure(what, took, target="under 30 s", met=took < 30)
    yield Measure(f"{what}: memory", peak, "GB", target="4 GB", met=peak < 4)
    if importlib.util.find_spec("gensim"):
        middle = bench.workspace.sql("SELECT max(period) FROM big_by_period.periods").item()
        peer, name = skip_grams(bench, middle), "two skip-gram models, aligned"
        if SHARE < 1:
            name += f" (scaled up from {SHARE:.0%} of the text)"
        yield Measure(what, took, "s", peer, name, "10x", peer >= 10 * took)
    took, _ = bench.command("meaning-change", "big", "--word", "station")
    yield Measure("then how one word changed, as a command", took)
    big.sketch("tree")
    for word, options in (("hand", {}), ("say", {}), ("hand", {"by_period": True})):
        took = seconds(lambda: big.sketch(word, **options), repeats=3)  # noqa: B023
        uses = sum(big.sketch(word, **options).facts["hits"].values())
        what = f"sketch of {word}{' by period' if options else ''}, {uses:,} uses in 97M tokens"
        yield Measure(what, took, target="under 0.5 s", met=took < 0.5)


def novels(bench, name, lemma):
    """The novels with their authors, and with this expression as their lemmas."""
    if name not in bench.workspace.corpora():
        path = bench.folder / f"{name}.parquet"
        pl.scan_parquet(NOVELS).select(
            "document",
            "year",
            "sentence",
            "upos",
            word=lemma,
            lemma=lemma,
            author=pl.col("document").str.split("_").list.last(),
        ).sink_parquet(path)
        bench.workspace.import_corpus(name, path, spelling="none")
        path.unlink()
    return bench.workspace.corpus(name)


def planted(bench):
    lemma, taken_over = pl.col("lemma"), {old: new for new, old in TAKEOVERS.items()}
    is_late_noun = (pl.col("year") >= 1880) & (pl.col("upos") == "NOUN")
    changed = pl.when(is_late_noun).then(lemma.replace(taken_over)).otherwise(lemma)
    table = novels(bench, "planted", changed).meaning_change(periods=HALVES).table
    found = table.head(30)["word"].is_in(list(TAKEOVERS)).sum()
    what = f"of ten nouns that took over another's uses: in the top 30 of {table.height:,}"
    yield Measure(what, found, "words", target="9", met=found >= 9)


def shuffled(bench):
    corpus, stored = bench.corpus("eltec"), bench.workspace.folder.corpus("eltec")
    documents = stored.documents.with_columns(author=pl.col("document").str.split("_").list.last())
    shares, correlations = [], []
    for seed in range(SHUFFLES):
        # Only in this process's memory.
        stored.documents = meaning_planted.authors_shuffled(documents, seed)
        table = corpus.meaning_change(periods=HALVES, unit="author").table
        shares.append(100 * table["significant"].mean())
        correlations.append(spearmanr(table["change"], table["early"] + table["late"]).statistic)
    stored.documents = documents.drop("author")
    what, worst = f"authors shuffled in time, the worst of {SHUFFLES}", max(correlations, key=abs)
    yield Measure(f"{what}: significant", max(shares), "%", target="1%", met=max(shares) <= 1)
    yield Measure(f"{what}: with frequency", worst, "rho", target="0.2", met=abs(worst) <= 0.2)


def rho(corpus, gold, **options):
    table = corpus.meaning_change(words=list(gold), **options).table
    return spearmanr(table["change"], [gold[word] for word in table["word"]]).statistic


def graded(bench):
    corpora = {"the novels": (novels(bench, "novels", pl.col("lemma")), 1880, HALVES)}
    if folder := os.environ.get("WORKBENCH_BENCH_LATINISE"):
        corpora["LatinISE"] = meaning_gold.latinise(bench, folder)[0], 0, meaning_gold.LATIN_PERIODS
    for name, (corpus, middle, periods) in corpora.items():
        for is_shuffled in (False, True):
            values = []
            for kind in meaning_planted.KINDS:
                tokens, shares = meaning_planted.graded(
                    corpus, middle, kind, GRADED_WORDS, shuffled=is_shuffled
                )
                path = bench.folder / "graded.parquet"
                tokens.write_parquet(path)
                bench.workspace.import_corpus("graded", path, spelling="none", replace=True)
                changed = bench.workspace.corpus("graded")
                values.append(rho(changed, shares, periods=periods, unit="author", hold="none"))
            dates = "authors shuffled in time" if is_shuffled else "as dated"
            yield Measure(f"changes of known size in {name}, {dates}", np.mean(values), "rho")


def latinise(bench):
    if folder := os.environ.get("WORKBENCH_BENCH_LATINISE"):
        corpus, gold = meaning_gold.latinise(bench, folder)
        for unit, hold in (("author", "genre"), ("author", "none"), ("document", "none")):
            value = rho(corpus, gold, periods=meaning_gold.LATIN_PERIODS, unit=unit, hold=hold)
            what = f"LatinISE, {len(gold)} words, from counts; unit {unit}, held {hold}"
            yield Measure(what, value, "rho", target="0.42, aiming at 0.5", met=value >= 0.42)


def dwug(bench):
    if folder := os.environ.get("WORKBENCH_BENCH_DWUG"):
        corpus, gold = meaning_gold.dwug(bench, folder)
        value = rho(corpus, gold, periods=meaning_gold.DWUG_PERIODS, model=MODEL)
        what = f"DWUG English, {len(gold)} words, {MODEL}"
        yield Measure(what, value, "rho", target="0.56, aiming at 0.65", met=value >= 0.56)


PARTS = {part.__name__: part for part in (speed, planted, shuffled, graded, latinise, dwug)}


def run(bench):
    for name in os.environ.get("WORKBENCH_BENCH_PARTS", ",".join(PARTS)).split(","):
        yield from PARTS[name](bench)
