"""Gives tokens their norms: the user's correction, else the source's own, else a speller's."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.annotation.spelling.by_type import OncePerType
from workbench.annotation.spelling.english import ages
from workbench.annotation.spelling.english.ages import CAPITALS, Age
from workbench.annotation.spelling.english.tokens import EnglishTokens
from workbench.annotation.spelling.english.types import norms_of
from workbench.annotation.spelling.english.word_list import FOLDER
from workbench.annotation.spelling.learned.speller import LearnedSpeller, SpellerData
from workbench.core.arrays import Ints, Mask
from workbench.formats.entries import combinations

AUTO, ENGLISH, NO_SPELLER = "auto", "english", "none"
BUILT_IN = (AUTO, ENGLISH, NO_SPELLER)
NORM = "norm"  # the token attribute, which is stored only where it differs from the word
REG = "reg"  # the token attribute that keeps the norms that the source gave


def small(words: pl.Series) -> pl.Series:
    """The form in which words are compared with their norms."""
    return words.str.to_lowercase().str.replace_all("’", "'", literal=True)


def distinct_words(words: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct words, and each word's row among them."""
    encoded = words.fill_null("").to_arrow().dictionary_encode()
    return pl.Series("word", encoded.dictionary, pl.String), encoded.indices.to_numpy()


class Tokens(NamedTuple):
    """Running text. Each array has one item for each token."""

    words: pl.Series  # may have repeats
    rows: Ints  # in `words`
    habits: Ints  # those of the token's document, from `Normalizer.habits`
    starts: Mask  # true if it is known to start a sentence
    given: pl.Series | None = None  # for each of `words` the source's norm, or ''


class Norms(NamedTuple):
    texts: pl.Series  # '' where the norm is only the word in lower case
    rows: Ints  # each token's row in `texts`
    for_tagger: pl.DataFrame | None = None  # for each token a `form`, and a `verb_tag` or null


@dataclass(frozen=True)
class Normalizer:
    spelling: str = AUTO  # one of BUILT_IN, or the name of the learned speller
    learned: SpellerData | None = None
    corrections: Mapping[str, str] = field(default_factory=dict)  # both sides in lower case

    @property
    def reads_english(self) -> bool:
        return self.spelling in (AUTO, ENGLISH)

    @cached_property
    def identity(self) -> str:
        """Changes whenever the results may change."""
        digest = hashlib.sha256(
            json.dumps([self.spelling, sorted(self.corrections.items())]).encode()
        )
        if self.learned:
            digest.update(self.learned.model_dump_json().encode())
        for file in sorted(FOLDER.glob("*.*")):
            digest.update(file.read_bytes())
        return digest.hexdigest()

    @cached_property
    def _speller(self) -> LearnedSpeller | None:
        return LearnedSpeller(self.learned) if self.learned else None

    @cached_property
    def _kinds(self) -> OncePerType:
        return OncePerType(lambda types: pl.Series(ages.kinds_of(types)))

    @cached_property
    def _modern_norms(self) -> OncePerType:
        return OncePerType(lambda types: self._settled(types, norms_of(types, Age.MODERN), None))

    @cached_property
    def _foreign_norms(self) -> OncePerType:
        return OncePerType(lambda types: self._settled(types, types, None))

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process is sent the settings, and not what was worked out with them."""
        return Normalizer, (self.spelling, self.learned, self.corrections)

    def evidence(self, words: pl.Series, rows: Ints, sizes: Ints) -> Ints:
        """Counts for `habits`, with one row for each run of tokens. `sizes` are the runs' lengths.

        The counts of a document's parts can be added up.
        """
        if not self.reads_english:
            return np.zeros((len(sizes), ages.KINDS), np.int64)
        cells = np.repeat(np.arange(len(sizes)) * ages.KINDS, sizes)
        cells += self._kinds(words).to_numpy().take(rows)
        return np.bincount(cells, minlength=len(sizes) * ages.KINDS).reshape(-1, ages.KINDS)

    def habits(self, evidence: Ints) -> Ints:
        """For each document, a number that says how it is spelled."""
        return ages.habits_of(evidence, surely_english=self.spelling == ENGLISH)

    def norms_of_words(self, words: pl.Series, habits: Ints) -> pl.Series | None:
        """The norms, if in documents with these habits a norm depends on its word alone."""
        found = set((habits % CAPITALS).tolist())
        if self.learned or len(found) > 1 or max(found, default=0) > Age.MODERN:
            return None
        return self._modern_norms(words) if Age.MODERN in found else self._foreign_norms(words)

    def norms(self, tokens: Tokens, *, for_tagger: bool = False) -> Norms:
        types, type_of = distinct_words(tokens.words)
        of_token = type_of.take(tokens.rows)
        english = None
        if self._speller:
            norms, rows = learned_norms(self._speller, types, of_token)
        elif self.reads_english:
            english = EnglishTokens(types, of_token, tokens.habits, tokens.starts)
            norms, rows = english.norms()
        else:
            norms, rows = types, of_token
        entries = of_token if tokens.given is None else tokens.rows
        kinds, example = combinations([entries, rows])
        words, norms = types.gather(of_token[example]), norms.gather(rows[example])
        given = None if tokens.given is None else tokens.given.gather(tokens.rows[example])
        settled = self._settled(words, norms, given)
        if not for_tagger:
            return Norms(settled, kinds)
        if english:
            full = settled.zip_with(settled != "", small(words))
            return Norms(settled, kinds, english.tagger_forms(full, kinds))
        forms = _with_capitals(words, settled, norms if self.learned else None).gather(kinds)
        return Norms(settled, kinds, forms.to_frame("form").with_columns(verb_tag=None))

    def _settled(self, words: pl.Series, norms: pl.Series, given: pl.Series | None) -> pl.Series:
        words, norms = small(words), small(norms)
        if given is not None:
            norms = small(given).zip_with(given.fill_null("") != "", norms)
        if self.corrections:
            corrected = words.replace_strict(self.corrections, default=None, return_dtype=pl.String)
            norms = corrected.fill_null(norms)
        return norms.set(norms == words, "").alias(NORM)


def learned_norms(speller: LearnedSpeller, types: pl.Series, rows: Ints) -> tuple[pl.Series, Ints]:
    words = [*types.to_list(), ""]
    padded = np.concatenate([[len(types)], rows, [len(types)]])
    before, after = padded[:-2], padded[2:]
    kinds, example = combinations([before, rows, after])
    triples = zip(*(each[example].tolist() for each in (before, rows, after)), strict=True)
    norms = [speller.norm_between(words[a], words[b], words[c]) for a, b, c in triples]
    distinct, row_of_kind = distinct_words(pl.Series(norms, dtype=pl.String))
    return distinct, row_of_kind.take(kinds)


def _with_capitals(words: pl.Series, norms: pl.Series, proposed: pl.Series | None) -> pl.Series:
    """The norms with the word's capital, or as a learned speller proposed them."""
    word, norm = pl.col("word"), pl.col(NORM)
    titled = norm.str.head(1).str.to_uppercase() + norm.str.slice(1)
    form = pl.when(norm == "").then(word).when(word.str.contains(r"^\p{Lu}")).then(titled)
    forms = pl.DataFrame({"word": words, NORM: norms}).select(form.otherwise(norm)).to_series()
    if proposed is None:
        return forms
    return proposed.zip_with(small(proposed) == small(forms), forms)
