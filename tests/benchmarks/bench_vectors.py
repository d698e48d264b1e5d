"""Building word vectors, their quality, and token spaces."""

import importlib.util

import duckdb
import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from scipy.stats import spearmanr

from tests.benchmarks.harness import Measure, seconds
from tests.corpora import DATA
from workbench import Workspace
from workbench.core.task import CORES

SIMVERB = DATA / "reference" / "simverb-3500.csv"
GIGABYTES = 3
# On the integer codes, and with each side filtered first: a join on the text view is far slower.
SELF_JOIN = """
WITH types AS MATERIALIZED (
    SELECT list(code) AS codes, upos, sum(count) AS n,
           row_number() OVER (ORDER BY sum(count) DESC, small || '/' || upos) - 1 AS id
    FROM (SELECT *, lower(replace(lemma, '’', '''')) AS small FROM _store.lexicon)
    WHERE upos IN ('NOUN', 'VERB', 'ADJ', 'ADV') GROUP BY small, upos
), targets AS (
    SELECT id, t.document, t.rowid + unnest([-2, -1, 1, 2]) AS cpos FROM _store.tokens t
    JOIN (SELECT id, unnest(codes) AS code FROM types WHERE upos = 'VERB' AND n >= 1000)
    USING (code)
), contexts AS (
    SELECT id, t.document, t.rowid AS cpos FROM _store.tokens t
    JOIN (SELECT id, unnest(codes) AS code FROM types WHERE id < 10000) USING (code)
)
SELECT targets.id AS target, contexts.id AS context, count(*) AS n
FROM targets JOIN contexts USING (cpos, document) GROUP BY ALL
"""


def join_and_svds(path):
    """Returns the number of co-occurrences."""
    with duckdb.connect(path, read_only=True) as connection:
        target, context, n = connection.sql(SELF_JOIN).pl().to_numpy().T
    target = np.unique(target, return_inverse=True)[1]
    expected = np.bincount(target, n)[target] * np.bincount(context, n)[context] / n.sum()
    weights = csr_array((np.log(n / expected).clip(min=0), (target, context)))
    weights.eliminate_zeros()
    svds(weights, k=300, rng=0)
    return n.sum()


def rated_pairs(workspace, model):
    """SimVerb's pairs of verbs with 100 or more tokens. The even rows were tuned on."""
    pairs = workspace.vectors_similarity(
        model, pairs=SIMVERB, tag="VERB", min_count=100, ratings="similarity"
    )
    return pairs.table.with_row_index().drop_nulls("similarity")


def rho(pairs):
    return spearmanr(pairs["similarity"], pairs["rating"]).statistic


def skip_gram(bench, pairs):
    """The seconds that training takes, on text that is ready, and the vectors' rho."""
    from gensim.models import Word2Vec

    text = bench.folder / "novels_lemmas.txt"
    sentences = bench.workspace.sql(
        "SELECT string_agg(lower(lemma || '/' || upos), ' ' ORDER BY cpos) FROM eltec.tokens "
        "WHERE upos != 'PUNCT' GROUP BY sentence ORDER BY sentence"
    )
    sentences.write_csv(text, include_header=False, quote_style="never")
    models = []
    settings = {"sg": 1, "vector_size": 300, "window": 2, "min_count": 10, "workers": CORES}
    took = seconds(lambda: models.append(Word2Vec(corpus_file=str(text), **settings)))
    entries = pairs.select(pl.col("entry1", "entry2").str.to_lowercase())
    cosines = [models[0].wv.similarity(*pair) for pair in entries.rows()]
    return took, rho(pairs.with_columns(similarity=pl.Series(cosines)))


def build(bench, corpus, preset):
    """In a Workspace of its own, which has read nothing yet. Returns the seconds and the model."""
    name = f"{corpus}_{preset}"

    def work():
        Workspace(bench.workspace.folder.path).vectors_build(
            corpus, name, preset=preset, replace=True
        )

    return seconds(work, repeats=2), name


def run(bench):
    bench.corpus("big")
    bench.corpus("eltec")
    workspace, counted = bench.workspace, []
    ours, model = build(bench, "big", "verbs")
    peer = seconds(lambda: counted.append(join_and_svds(workspace.folder.file("corpus", "big"))))
    assert counted == [workspace.sql(f"SELECT sum(count) FROM {model}.cooccurrences").item()]
    met = peer >= 4 * ours
    yield Measure("preset verbs, 97M tokens", ours, "s", peer, "self-join + svds", "4x", met)
    for preset in ("verbs", "contexts", "default"):
        took, peak = bench.command(
            "vectors", "build", "big", f"big_{preset}", "--preset", preset, "--replace"
        )
        what = f"preset {preset}, 97M tokens, as a command"
        limit = {"target": "under 30 s", "met": took < 30} if preset == "contexts" else {}
        yield Measure(what, took, **limit)
        yield Measure(f"{what}: memory", peak, "GB", target="3 GB", met=peak < GIGABYTES)

    ours, model = build(bench, "eltec", "default")
    pairs, what = rated_pairs(workspace, model), "default model, 14M tokens"
    if importlib.util.find_spec("gensim"):
        peer, quality = skip_gram(bench, pairs)
        yield Measure(what, ours, "s", peer, "gensim skip-gram", "10x", peer >= 10 * ours)
        yield Measure("SimVerb, that skip-gram", quality, "rho")
    else:
        yield Measure(what, ours)
    for which, some in (("all", pairs), ("held-out", pairs.filter(pl.col("index") % 2 == 1))):
        what, met = f"SimVerb, {which} {some.height:,} pairs", rho(some) > 0.334
        yield Measure(what, rho(some), "rho", target="0.27, aiming past 0.334", met=met)

    for lines, words in ((5_000, "hand|eye"), (50_000, "have|say")):
        took, peak = bench.command(
            *("usages", "eltec", f'[lemma="{words}" & upos="NOUN|VERB"]'),
            *("--vectors", model, "--sample", lines // 2),
        )
        what = f"usages, {lines:,} lines, as a command"
        yield Measure(what, took, **({"target": "3 s", "met": took < 3} if lines == 5_000 else {}))
    yield Measure(f"{what}: memory", peak, "GB", target="no n by n matrix (10 GB)", met=peak < 2)
