"""A made-up corpus whose words have known classes, and vectors written out in a test."""

import numpy as np
import polars as pl

from tests.corpora import add_corpus

CLASSES = ("cut", "move", "talk")
VERBS = 12  # in each class
WAY = '[upos="VERB"] "one" "way"'
CHANGE = 1900


def add_classes(workspace, seed=0, change=CHANGE):
    """The corpus `classes`: verbs cut0... go with the nouns cutting0..., and so on.

    Ten decades have eight documents each, with 25 hits of WAY. Its slot has 16 verbs throughout,
    but from `change` on, five of them have given way to verbs of talking.
    """
    random = np.random.default_rng(seed)
    early = [f"{kind}{n}" for kind in CLASSES[:2] for n in range(8)]
    late = [*early[:5], *early[8:14], *(f"talk{n}" for n in range(5))]
    documents = []
    for number in range(80):
        year, sentences = 1850 + number // 8 * 10, []
        for kind in random.choice(CLASSES, 60):
            verb, *nouns = random.integers(VERBS, size=5)
            words = [f"{kind}ing{n}/NOUN" for n in nouns]
            sentences.append(" ".join([*words[:2], f"{kind}{verb}/VERB", *words[2:]]))
        for verb in random.choice(late if year >= change else early, 25):
            sentences.append(f"./PUNCT ./PUNCT {verb}/VERB one/DET way/NOUN ./PUNCT")
        documents.append((f"d{number}", year, " | ".join(sentences)))
    return add_corpus(workspace, "classes", documents, ("word", "upos"))


def add_vectors(workspace, name, vectors, **options):
    """Import a dict of words and their numbers."""
    path = workspace.folder.path.parent / f"{name}.txt"
    lines = [" ".join([word, *map(str, numbers)]) for word, numbers in vectors.items()]
    path.write_text("\n".join(lines), encoding="utf-8")
    return workspace.vectors_import(name, path, **options)


def vectors_of(workspace, model):
    rows = workspace.sql(f"FROM {model}.vectors").cast({"vector": pl.List(pl.Float64)}).rows()
    return {word: np.array(vector) for word, vector in rows}


def cosine(one, other):
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def classical_mds(vectors, dimensions=2):
    """As R's cmdscale on cosine distances, with each axis's largest value positive."""
    from scipy.spatial.distance import pdist, squareform

    centring = np.eye(len(vectors)) - 1 / len(vectors)
    inner = -0.5 * centring @ squareform(pdist(vectors, "cosine")) ** 2 @ centring
    values, axes = np.linalg.eigh(inner)
    points = axes[:, ::-1][:, :dimensions] * np.sqrt(values[::-1][:dimensions])
    return points * np.sign(points[np.abs(points).argmax(axis=0), range(dimensions)])
