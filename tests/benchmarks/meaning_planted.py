"""Changes of meaning whose size is known: a share of a word's uses become another word's."""

import numpy as np
import polars as pl

LARGEST_SHARE = 0.6
KINDS = ("unrelated", "related", "related, in half of the authors")
_FUNCTION_WORDS = 150  # the commonest words, which are left alone
_FEWEST_ON_A_SIDE = 60
_NEAREST = 10  # a related word is one of so many neighbours


def authors_shuffled(documents, seed):
    """The documents, with all of each author's at the first year of a random author."""
    authors = documents.group_by("author").agg(pl.col("year").min()).sort("author")
    years = pl.col("author").replace_strict(authors["author"], authors["year"].shuffle(seed))
    return documents.with_columns(year=years)


def graded(corpus, middle, kind, count, seed=0, shuffled=False):
    """The corpus's tokens with changes planted in their lemmas, and each changed word's share.

    On one side of the year `middle`, that share of a word's tokens and as many of another word's
    change places. So no frequency changes, and whatever really changed remains as noise.
    """
    random = np.random.default_rng(seed)
    stored = corpus.workspace.folder.corpus(corpus.name)
    attribute = "lemma" if "lemma" in stored.attributes else "word"
    types, codes = stored.lexicon[attribute], stored.codes[:-1]
    ids, sizes = types.ids.take(codes), stored.document_sizes
    documents = stored.documents.select("document", "year", "author")
    if shuffled:
        documents = authors_shuffled(documents, seed)
    late = np.repeat(documents["year"].to_numpy() >= middle, sizes)
    authors = np.repeat(documents["author"].fill_null("").rank("dense").to_numpy(), sizes)
    vocabulary = len(types.values)
    counts = np.array([np.bincount(ids[late == side], minlength=vocabulary) for side in (0, 1)])
    order = np.argsort(ids, kind="stable")
    edges = np.append(0, np.cumsum(counts.sum(axis=0)))

    name = f"{corpus.name}_contexts"
    corpus.meaning_change(words=["a", "b"], save_counts=name)
    known = corpus.workspace.sql(f"SELECT word, vector FROM {name}.vectors")
    known = known.filter(pl.col("word").str.contains(r"^\p{Ll}+$")).slice(_FUNCTION_WORDS)
    words = known["word"].replace_strict(types.values, range(vocabulary)).to_numpy()
    vectors = known["vector"].to_numpy()
    free = counts.min(axis=0)[words] >= _FEWEST_ON_A_SIDE

    shares = {}
    for row in random.permutation(np.flatnonzero(free)):
        side, share = random.integers(2), random.uniform(0, LARGEST_SHARE)
        is_large = counts[side, words] >= 2 * LARGEST_SHARE * counts[side, words[row]]
        others = np.flatnonzero(free & is_large & (np.arange(len(words)) != row))
        if not free[row] or len(others) < _NEAREST:
            continue
        if kind != "unrelated":
            others = others[np.argsort(-vectors[others] @ vectors[row])[:_NEAREST]]
        pair = [row, random.choice(others)]
        own, other = (order[edges[word] : edges[word + 1]] for word in words[pair])
        own, other = own[late[own] == side], other[late[other] == side]
        total, swapped = len(own), round(share * len(own))
        if "half" in kind:
            takes_part = random.random(authors.max() + 1) < 0.5
            own, other = own[takes_part[authors[own]]], other[takes_part[authors[other]]]
        swapped = min(swapped, len(own), len(other))
        ids[random.choice(own, swapped, replace=False)] = words[pair[1]]
        ids[random.choice(other, swapped, replace=False)] = words[row]
        free[pair], shares[known["word"][int(row)]] = False, swapped / total
        if len(shares) == count:
            break
    tokens = documents[np.repeat(np.arange(len(sizes)), sizes)].with_columns(
        sentence=np.repeat(stored.sentence_edges[:-1], np.diff(stored.sentence_edges)),
        word=stored.lexicon.source("word").texts(codes),
        lemma=types.values.gather(ids),
    )
    return tokens, shares
