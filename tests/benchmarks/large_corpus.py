"""Large corpora that are made from the novels, and resemble COHA in their words and texts.

Plain copies would add no vocabulary. So each further copy respells some of the rarer lemmas, and
the number of types follows Heaps' law. Each copy is also cut into texts of COHA's sizes.
"""

import string

import numpy as np
import polars as pl

YEARS_OF_A_COPY = 81
HEAPS_EXPONENT = 0.6  # of the novels themselves, from 8 to 14 million tokens
RARE = 300  # tokens of a lemma in the novels
# COHA has about 115,000 texts in 475 million words: many short articles, and some whole books.
MEAN_TEXT_SIZE = 4_300
SD_OF_LOG_SIZE = 1.5


def _with_new_words(novels, number, random):
    """The novels with as many new types as Heaps' law expects after `number` earlier copies."""
    types = novels["word"].n_unique()
    wanted = types * ((number + 1) ** HEAPS_EXPONENT - number**HEAPS_EXPONENT)
    lemmas = novels.group_by("lemma").agg(tokens=pl.len(), forms=pl.col("word").n_unique())
    rare = lemmas.filter(pl.col("tokens") <= RARE).sort("lemma")
    chosen = rare["lemma"].filter(random.random(rare.height) < wanted / rare["forms"].sum())
    # The mark goes after the first letter, so that a word keeps its capital and its ending.
    mark = "".join(string.ascii_lowercase[digit] for digit in divmod(number, 26))
    rows = novels["lemma"].is_in(chosen.implode()).arg_true()
    respelled = []
    for column in novels["word", "lemma"]:
        old = column.gather(rows)
        respelled.append(column.scatter(rows, old.str.head(1) + mark + old.str.slice(1)))
    return novels.with_columns(respelled)


def _in_texts(novels, number, random):
    """The novels cut at the ends of sentences, into texts called NOVEL_COPY_PART."""
    opens_novel = novels["document"].ne_missing(novels["document"].shift()).to_numpy()
    opens_sentence = novels["sentence"].ne_missing(novels["sentence"].shift()).to_numpy()
    sentences = np.flatnonzero(opens_sentence | opens_novel)
    sizes = random.lognormal(0, SD_OF_LOG_SIZE, novels.height // MEAN_TEXT_SIZE)
    cuts = np.cumsum(sizes) / sizes.sum() * sentences[-1]
    starts = np.union1d(
        sentences.take(np.searchsorted(sentences, cuts), mode="clip"), np.flatnonzero(opens_novel)
    )
    part = pl.int_range(pl.len()).over("document")
    names = novels[starts].select(pl.format("{}_{}_{}", "document", pl.lit(number), part))
    rows = np.repeat(np.arange(len(starts)), np.diff(starts, append=novels.height))
    return novels.with_columns(document=names.to_series().gather(rows))


def copy_of(novels, number):
    """One copy of a table of tokens, with its own texts, years and new words."""
    random = np.random.default_rng(number)
    if number:
        novels = _with_new_words(novels.clone(), number, random)
    shift = (number % 7 - 5) * YEARS_OF_A_COPY
    return _in_texts(novels, number, random).with_columns(pl.col("year") + shift)
