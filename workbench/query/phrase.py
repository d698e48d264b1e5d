"""One word of a simple search: its spellings, and the tokens that a corpus splits it into."""

import re

import numpy as np

from workbench.core.arrays import Mask
from workbench.query.values import folded, quoted, value_mask
from workbench.store.corpus import StoredCorpus

_LONGEST_SPLIT_WORD = 20  # letters


def _codes_of(corpus: StoredCorpus, word: str) -> Mask:
    words = corpus.lexicon["word"]
    return words.where(value_mask(words.values, [word], "c", as_words=True)) & corpus.lexicon.every


def _is_fused_form(corpus: StoredCorpus, word: str) -> bool:
    """Whether the word is a multiword token that its parts do not spell, such as Italian nel."""
    known = corpus.lexicon.multiwords
    if known is None:
        return False
    forms = known.written.where(value_mask(known.written.values, [word], "c", as_words=True))
    return bool((forms & known.fused).any())


def splits_of(corpus: StoredCorpus, word: str) -> list[list[str]]:
    """The ways in which the corpus has the word as several tokens: do + n't, can + not."""
    splits = []
    pieces = re.findall(r"\w+?(?=n['’]t)|n['’]t|['’]\w+|\w+|\S", word)
    if len(pieces) > 1 and all(_codes_of(corpus, piece).any() for piece in pieces):
        splits.append(pieces)
    if len(word) > _LONGEST_SPLIT_WORD:
        return splits
    lexicon = corpus.lexicon
    cuts = [[word[:place], word[place:]] for place in range(1, len(word))]
    halves = [half for cut in cuts for half in cut]
    words = lexicon["word"].values
    known = set(folded(words.filter(value_mask(words, halves, "c", as_words=True)), "c"))
    known |= {each.replace("’", "'") for each in known}
    for cut in cuts:
        if cut in splits or not {half.lower().replace("’", "'") for half in cut} <= known:
            continue
        joined = _codes_of(corpus, cut[0]) & ~lexicon.space_after
        if (
            joined.any()
            and _codes_of(corpus, cut[1]).take(corpus.codes[corpus.find(joined) + 1]).any()
        ):
            splits.append(cut)
    return splits


def _any_spelling(corpus: StoredCorpus, word: str) -> tuple[str, bool]:
    """CQL for one token with that word in any spelling, and whether the corpus has such a token."""
    codes, written = _codes_of(corpus, word), f"{quoted(word)}%c"
    if "norm" not in corpus.lexicon.names:
        return written, bool(codes.any())
    norms = corpus.lexicon["norm"]
    norm = word.lower().replace("’", "'")
    if codes.any():
        counts = np.bincount(norms.ids[codes], corpus.lexicon.counts[codes])
        commonest = norms.values[int(counts.argmax())]
        # A search for bee is not one for be, if the corpus has bee as a word of its own.
        if not norms.codes_with([norm]).any():
            norm = commonest
    respelled = norms.codes_with([norm]) & corpus.lexicon.every & ~codes
    if not respelled.any():
        return written, bool(codes.any())
    return f"[norm={quoted(norm)} | word={written}]", True


def word_query(corpus: StoredCorpus, word: str, *, is_one_token: bool = False) -> str:
    """CQL for a word in any spelling and letter case, split as this corpus splits it."""
    whole, occurs = _any_spelling(corpus, word)
    if is_one_token:
        return whole
    known = [whole] if occurs or _is_fused_form(corpus, word) else []
    for pieces in splits_of(corpus, word):
        known.append(" ".join(_any_spelling(corpus, piece)[0] for piece in pieces))
    known = known or [whole]
    return known[0] if len(known) == 1 else f"({' | '.join(known)})"
