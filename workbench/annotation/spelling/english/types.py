"""The modern spelling of each English type, whatever its neighbours are."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.annotation.spelling.english.ages import Age, plain
from workbench.annotation.spelling.english.word_list import look_up, read_table, weight, word_list

_AGES = {"always": Age.MODERN, "late": Age.LATE, "early": Age.EARLY, "oldest": Age.OLDEST}


class _Caution(NamedTuple):
    """How far a speller goes. The units are those of rules.tsv."""

    cost_per_letter: float  # the rules for one word may cost this much for each of its letters
    score: int  # what the cost of the rules, less the weight of the modern word, must stay below
    trust: int | None  # added to the weight of a word that is modern as it is; None to keep all


_FOR_COMMON_WORDS = {
    Age.LATE: _Caution(2.5, -12, None),
    Age.EARLY: _Caution(6, 18, 7),
    Age.OLDEST: _Caution(7, 28, 3),
}
# A word with a capital may be a name, and is respelled only if it is close to a common word.
_FOR_CAPITALS = {
    Age.LATE: _Caution(1.2, -10, None),
    Age.EARLY: _Caution(2.5, 0, 10),
    Age.OLDEST: _Caution(3, 4, 8),
}
_NAME_COST = 4  # allows little more than u for v, i for j, y for i and a final e
_RARE_WORD, _COMMON_WORD = 9, 26  # weights
_LONG_WORD = 10  # letters; a longer word may cost no more
_ELIDED = r"[a-z]{2}'d$"  # as in lov'd
_PRONOUNS = {"thou", "thee", "ye", "yo", "hee", "shee", "wee", "that", "there", "what", "who", "it"}
_LETTERS = re.compile(r"[a-z']{2,24}")
_ROMAN_NUMBER = re.compile(r"m{0,4}(cm|cd|d?c{0,4})(xc|xl|l?x{0,4})(ix|iv|v?i{0,4}j?)(th|d|s|li)?")
# Transcribers' marks: y=e= is a superscript, ~ a flourish, $ an emendation, @ and _ a word's edge.
_MARKS = r"[=~$@_`^|\u0300-\u036f]"
_SUPERSCRIPTS = {
    "y=e=": "the",
    "y=t=": "that",
    "y=u=": "you",
    "la=p": "ladyship",
    "la=p=": "ladyship",
    "la=pp=": "ladyship",
    "yᵉ": "the",
    "yᵗ": "that",
}
_OLD_LETTERS = {"+t": "th", "+d": "th", "+g": "ȝ", "æ": "e", "œ": "e"}
_BRITISH = re.compile(r"(?<=..)(our|re(?=s?$)|[iy]s(?=e|ing|ation)|ll(?=ed|ing|er|ous)|ence)")
_AMERICAN = {"our": "or", "re": "er", "is": "iz", "ys": "yz", "ll": "l", "ence": "ense"}
_OR_WORDS = (
    "^((?:dis|un)?(?:hon|fav)|lab|hum|col|neighb|endeav|succ|rum|harb|behavi|savi|val|vig|rig|arm)"
    "or(s|ed|ing|abl[ey]|ites?|)$"
)
_NASALS = dict(zip("āēīōūãẽĩõũ", ["an", "en", "in", "on", "un"] * 2, strict=True))


@cache
def _table(name: str, age: Age) -> dict[str, str]:
    return {old: new for old, new, texts in read_table(name) if age >= _AGES[texts]}


@cache
def _weights() -> dict[str, int]:
    words = word_list()
    return dict(
        zip(words["word"].to_list(), weight(words["frequency"].to_numpy()).tolist(), strict=True)
    )


def _without_marks(words: pl.Expr) -> pl.Expr:
    bare = words.replace(_SUPERSCRIPTS).str.replace_many(_OLD_LETTERS | _NASALS)
    bare = bare.str.replace_all(_MARKS, "")
    # Yogh stands for y at the start of a word and for gh elsewhere.
    bare = bare.str.replace("^[ȝʒ]", "y").str.replace_all("[ȝʒ]h?", "gh")
    return pl.when(words.str.contains(r"^[^\d]*[a-zȝ][^\d]*$")).then(bare).otherwise(words)


class _Speller:
    """Respells the words of one age, and remembers them."""

    def __init__(self, age: Age, may_be_name: bool) -> None:
        self._caution = (_FOR_CAPITALS if may_be_name else _FOR_COMMON_WORDS).get(age)
        self._may_be_name = may_be_name
        lost_words = {word: word for word in _table("modern_forms.tsv", age)}
        self._norms = lost_words | _table("variants.tsv", age)

    def norms(self, words: list[str]) -> list[str]:
        """Each part of a word with hyphens or with 's is respelled by itself."""
        fresh = {word: re.split(r"(-|'s$)", word) for word in words if word not in self._norms}
        self._search({part for parts in fresh.values() for part in parts} - self._norms.keys())
        for word, parts in fresh.items():
            self._norms[word] = "".join(self._norms[part] for part in parts)
        return [self._norms[word] for word in words]

    def _search(self, words: Iterable[str]) -> None:
        to_beat = {}
        for word in words:
            self._norms[word] = word
            if word.endswith("'d"):
                self._norms[word] = _with_ed(word)
                if self._norms[word] in _weights() or word[:-2] in _PRONOUNS:
                    continue
            if self._caution is None:
                continue
            if (score := _score_to_beat(word, self._caution)) is not None:
                to_beat[word] = score
        if not to_beat or self._caution is None:
            return
        from workbench.annotation.spelling.english.rewriting import best_words

        limits = [min(len(word), _LONG_WORD) * self._caution.cost_per_letter for word in to_beat]
        scores = np.array(list(to_beat.values()), np.int64)
        found = best_words(list(to_beat), scores, np.array(limits, np.int64))
        if self._may_be_name:  # Spaine is Spain, and not span
            cheap = np.full(len(to_beat), _NAME_COST, np.int64)
            names = best_words(list(to_beat), cheap + 1, cheap, names=True)
            near = best_words(list(to_beat), cheap - _COMMON_WORD, cheap)  # but Loue is love
            # A word that is modern as it is stands for no name: Roses is not Ross.
            names = [
                None if _weights().get(word, 0) >= _RARE_WORD else name
                for word, name in zip(to_beat, names, strict=True)
            ]
            found = [a or b or c for a, b, c in zip(near, names, found, strict=True)]
        # The word list has some old spellings, such as shew.
        variants = _table("variants.tsv", Age.MODERN)
        for word, norm in zip(to_beat, found, strict=True):
            if norm and not _is_other_standard(word, norm):
                self._norms[word] = variants.get(norm, norm)


def _with_ed(word: str) -> str:
    """The full form of lov'd, try'd or stop'd. Other words stay as they are."""
    if not re.search(_ELIDED, word) or word in _weights():
        return word
    if word.removesuffix("'d") in _PRONOUNS:
        return word
    stem = word.removesuffix("'d").removesuffix("e")
    forms = [f"{stem}ed", f"{stem.removesuffix('y')}ied", f"{stem}{stem[-1]}ed"]
    return max(forms, key=lambda form: _weights().get(form, 0))


def _score_to_beat(word: str, caution: _Caution) -> int | None:
    """None if the word is to stay as it is."""
    if not _LETTERS.fullmatch(word) or _ROMAN_NUMBER.fullmatch(word):
        return None
    if word.startswith("'") or word.endswith(("n't", "'ll", "'re", "'ve")):
        return None
    own_weight = _weights().get(word)
    if own_weight is None:
        is_too_short = caution.trust is None and len(word) < 4 and word[0] != "v"
        return None if is_too_short else caution.score
    if caution.trust is None:
        return None
    if own_weight < _RARE_WORD:  # many such words are old spellings themselves
        return -own_weight
    return -own_weight - caution.trust


def _is_other_standard(word: str, norm: str) -> bool:
    """Whether two modern words differ only as British and American spelling do."""
    if not _weights().get(word):
        return False
    return _american(word) == _american(norm)


def listed_spellings() -> list[str]:
    return list(_table("variants.tsv", Age.EARLY))


def _american(word: str) -> str:
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)


@cache
def _speller(age: Age, may_be_name: bool) -> _Speller:
    return _Speller(age, may_be_name)


def norms_of(words: pl.Series, age: Age, *, may_be_name: bool = False) -> pl.Series:
    """The modern spelling of each word, in lower case."""
    word = pl.col("word")
    table = words.to_frame("word").select(plain(word))
    if age >= Age.EARLY:
        table = table.select(_without_marks(word).alias("word"))
    small = table["word"]
    asked = small.unique()
    if age == Age.MODERN:
        listed = list(_table("variants.tsv", age))
        asked = asked.filter(asked.is_in(listed) | asked.str.contains(_ELIDED))
    if may_be_name:
        asked = asked.filter(~look_up(asked)["name"].fill_null(False))
    norms = pl.Series(_speller(age, may_be_name).norms(asked.to_list()), dtype=pl.String)
    return small.replace(asked, norms) if len(asked) else small


def modern_forms(norms: pl.Series, age: Age) -> pl.Series:
    """What the tagger reads for each norm: has for hath, and loves for loveth."""
    forms = norms.replace(_table("modern_forms.tsv", age))
    forms = look_up(forms)["modern"].fill_null(forms)
    if age == Age.MODERN:
        return forms
    if age >= Age.EARLY:
        # An apostrophe did not yet tell a possessive from a plural, nor -or and -our two countries.
        forms = forms.str.replace(r"([a-z]{2})'s$", "${1}s").str.replace(_OR_WORDS, "${1}our${2}")
    unknown = look_up(forms)["name"].is_null()
    return forms.str.replace(r"^([a-z]{3,})[eiy]the?$", "${1}es").zip_with(unknown, forms)


def known_lemmas(lemmas: pl.Series, forms: pl.Series) -> pl.Series:
    """Where spaCy's rules made a lemma that is no word (moate from moated), take one that is."""
    is_wrong = look_up(lemmas.str.to_lowercase())["name"].is_null() & (lemmas != forms)
    for other in (lemmas.str.head(-1), lemmas + "e", forms.str.to_lowercase()):
        fits = is_wrong & look_up(other)["name"].is_not_null()
        lemmas, is_wrong = other.zip_with(fits, lemmas), is_wrong & ~fits
    return lemmas
