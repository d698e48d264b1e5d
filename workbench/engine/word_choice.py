"""The tokens that a user means by a word, or by a word class."""

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.engine.context import Context
from workbench.engine.groups import group_names
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import plain_apostrophes

WORD_CLASS_HELP = "Only words of these classes, with commas between them, such as NOUN,ADJ."
_FUNCTION_CLASSES = ["ADP", "AUX", "CCONJ", "DET", "NUM", "PART", "PRON", "PUNCT", "SCONJ", "SYM"]
_STRAY = 0.05  # a lemma with a smaller share of its own form's tokens is a lemmatizer's slip
_WORDS_FOR_HINTS = 30_000


def punctuation_codes(corpus: StoredCorpus) -> Mask:
    """The codes of tokens with no letter and no digit. Tags do not decide, since taggers err."""
    words = corpus.lexicon.source("word")
    return words.where(~words.values.str.contains(r"[\p{L}\p{N}]").to_numpy())


def note_missing_values(context: Context, corpus: StoredCorpus, attribute: str) -> None:
    """Say so if some words cannot be listed, as names cannot where they were given no lemma."""
    lexicon = corpus.lexicon
    missing = lexicon[attribute].codes_with([""]) & lexicon.every
    if missing.any() and (missing := missing & ~punctuation_codes(corpus)).any():
        example = lexicon["word"].by_frequency(lexicon.counts * missing)[0]
        context.note(
            f"Words with no {attribute}, such as '{example}', are not listed. --attribute norm "
            "lists them."
        )


def function_word_codes(corpus: StoredCorpus) -> Mask:
    """The codes of the closed classes. In a corpus without word classes there are none."""
    lexicon = corpus.lexicon
    if "upos" not in lexicon.names:
        return np.zeros(len(lexicon), dtype=np.bool_)
    return lexicon["upos"].codes_with(_FUNCTION_CLASSES)


def class_codes(corpus: StoredCorpus, classes: str | None) -> Mask:
    """The codes with one of the classes that --word-class names. Without any, all codes."""
    if not classes:
        return corpus.lexicon.every
    tags = corpus.lexicon["upos"]
    known = {tag.upper(): tag for tag in sorted(tags.values) if tag}
    wanted = [name.upper() for name in group_names(classes.replace("|", ","))]
    for name in wanted:
        if name not in known:
            raise WorkbenchError(unknown("word class", name, known))
    return tags.codes_with([known[name] for name in wanted]) & corpus.lexicon.every


def numbered_words(corpus: StoredCorpus, attribute: str, words: pl.Series) -> Ints:
    """For each code, the place of its word in `words`, or -1. Letter case does not matter.

    A word may have a class, as love/NOUN does. Those tokens then count for no plain `love`.
    """
    lexicon, types = corpus.lexicon, corpus.lexicon[attribute]
    asked = plain_apostrophes(words).str.to_lowercase()
    spelled = types.values.str.to_lowercase()
    places = dict(zip(asked.reverse(), range(len(asked) - 1, -1, -1), strict=True))
    of_type = spelled.replace_strict(places, default=-1, return_dtype=pl.Int32)
    numbers: Ints = of_type.to_numpy().take(types.ids)
    if "upos" in lexicon.names and asked.str.contains("./.").any():
        tags = lexicon["upos"]
        tagged = spelled.gather(types.ids) + "/" + tags.values.str.to_lowercase().gather(tags.ids)
        with_class = tagged.replace_strict(places, default=-1, return_dtype=pl.Int32).to_numpy()
        numbers = np.where(with_class >= 0, with_class, numbers)
    return np.where(lexicon.every, numbers, -1)


def word_codes(
    context: Context, corpus: StoredCorpus, attribute: str, word: str
) -> tuple[str, Mask]:
    """One word as the corpus has it, and its codes. An inflected form stands for its lemma.

    A form that has no lemma, as names have none in some corpora, stands for itself.
    """
    lexicon, word = corpus.lexicon, word.strip()
    codes = numbered_words(corpus, attribute, pl.Series([word])) >= 0
    forms = numbered_words(corpus, "lc", pl.Series([word])) >= 0
    tokens = lexicon.counts[codes].sum()
    if word and tokens and ("/" in word or tokens >= _STRAY * lexicon.counts[forms].sum()):
        return word, codes
    types = lexicon[attribute]
    if word and forms.any():
        meant = types.by_frequency(lexicon.counts * forms)[0]
        if not meant:
            context.note(f"'{word}' has no {attribute}, so only this form of it is counted.")
            return word, forms
        context.note(f"'{word}' is taken as {meant}.")
        return meant, types.codes_with([meant]) & lexicon.every
    from difflib import get_close_matches

    common = lexicon.by_frequency(attribute).head(_WORDS_FOR_HINTS).to_list()
    near = get_close_matches(word, common, n=3)
    hint = f" It has {', '.join(near)}." if near else ""
    raise WorkbenchError(
        f"The corpus '{corpus.name}' has no word '{word}'.{hint} Give one word, perhaps with its "
        "class, such as love or love/NOUN."
    )
