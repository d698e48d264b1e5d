"""The tokens of lines that came with tags, such as way_NN or made/VBD/make."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.formats.lines.download import PART_MARK
from workbench.formats.lines.layouts import HIT, PARTS
from workbench.formats.names import SKIPPED, column_names

_SAMPLE_LINES = 300
_TAGGED_SHARE = 0.8
_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"),
    *("PUNCT", "SCONJ", "SYM", "VERB", "X", "SPACE"),
}
_NO_VALUE = ("_", "(unknown)", "<unknown>", "===NONE===", "")
_WORD_CLASS_ENDING = r"-[a-z]$"  # of Sketch Engine's lempos, as in make-v
_LEMMA_AND_CLASS = "lempos"
# Web pages put no-break spaces between tokens. One that follows no tag is part of a word.
_NO_BREAK_BETWEEN_TOKENS = r"(^| |\S[/_|]\S+)\xa0+"


@dataclass(frozen=True)
class Tagging:
    """How a download writes its tokens."""

    mark: str  # between the parts of a token
    names: list[str]  # of the parts
    is_spaced: bool  # NoSketch Engine puts a space after the word: made /VBD/make
    tagged: list[str]  # which of left, hit and right have tags

    def split(self, token: str) -> list[str]:
        """The parts, where the word itself may hold the mark: 1/2/CD, km/h/km/h or all_RR_DB."""
        pieces, count = token.split(self.mark), len(self.names)
        extra = len(pieces) - count
        if extra < 0:
            return [token, *[""] * (count - 1)]
        if not extra:
            return pieces if pieces[0] else [token, *[""] * (count - 1)]
        widths = [1] * count
        if self.mark == "_" and count == 2 and pieces[0] and not pieces[1].islower():
            widths[1] += extra  # CLAWS joins the tags that it cannot decide between
        elif "lemma" in self.names and not extra % 2:
            widths[0] = widths[self.names.index("lemma")] = 1 + extra // 2
        else:
            widths[0] += extra
        ends = np.cumsum(widths).tolist()
        return [self.mark.join(pieces[end - n : end]) for n, end in zip(widths, ends, strict=True)]


class Tokens(NamedTuple):
    """`rows` has each token's row in `entries`, line after line."""

    entries: pl.DataFrame
    rows: Ints
    lengths: Ints  # lines by left, hit and right


def _listed(texts: pl.Series, *, is_spaced: bool) -> pl.Series:
    if texts.str.contains("\xa0", literal=True).any():
        texts = texts.str.replace_all(_NO_BREAK_BETWEEN_TOKENS, "$1 ")
    if is_spaced:
        texts = texts.str.replace_all(r"(\S) (/\S)", "$1$2")
    return texts.str.extract_all(r"[^ \t\n\r]+")


def find_tagging(lines: pl.DataFrame, names: Sequence[str] | None) -> Tagging | None:
    """None if the lines have no tags. `names` are those of a token's parts, if they are known."""
    sample = lines.gather_every(1 + lines.height // _SAMPLE_LINES)
    is_spaced = sample[HIT].str.contains(r"^\s*\S+ /\S").sum() > _TAGGED_SHARE * sample.height
    tokens = {
        part: _listed(sample[part], is_spaced=is_spaced).explode().drop_nulls().to_list()
        for part in PARTS
    }

    def share(part: str, mark: str) -> float:
        return sum(mark in token[1:-1] for token in tokens[part]) / max(len(tokens[part]), 1)

    mark = max((PART_MARK, "/", "_", "|"), key=lambda mark: share(HIT, mark))
    if share(HIT, mark) < _TAGGED_SHARE:
        return None
    tagged = [part for part in PARTS if share(part, mark) > 0.5]
    examples = [token.split(mark) for part in tagged for token in tokens[part]]
    if names is None:
        count = Counter(len(each) for each in examples if len(each) > 1).most_common(1)[0][0]
        words, *others = zip(*(each for each in examples if len(each) == count), strict=True)
        if mark == "_" and count == 3 and not _is_lemma(words, others[1]):
            others.pop()
        names = _guessed_names(words, others)
        # The hits of a search for and/or have the mark too, but what follows it is no tag.
        looks_tagged = "lemma" in names or any(re.search("[A-Z]", tag) for tag in others[0])
        if tagged == [HIT] and not looks_tagged and not is_spaced:
            return None
    return Tagging(mark, list(names), is_spaced, tagged)


def _is_lemma(words: Sequence[str], values: Sequence[str]) -> bool:
    pairs = [
        (w.lower(), v.lower().lstrip("|"))
        for w, v in zip(words, values, strict=True)
        if w.isalpha()
    ]
    if not any(map(str.islower, values)):
        return False
    return sum(word[0] == value[:1] for word, value in pairs) > 0.5 * len(pairs)


def _guessed_names(words: Sequence[str], others: Sequence[Sequence[str]]) -> list[str]:
    names = ["word"]
    for values in others:
        if _is_lemma(words, values):
            with_class = sum(bool(re.search(_WORD_CLASS_ENDING, value)) for value in values)
            wanted = [_LEMMA_AND_CLASS] if with_class > 0.7 * len(values) else ["lemma"]
            if all(value == word.lower() for word, value in zip(words, values, strict=True)):
                wanted = wanted if len(others) < 3 else [SKIPPED]  # only the word in lower case
        elif set(values) <= _UNIVERSAL_TAGS:
            wanted = ["upos", "pos"]
        else:
            wanted = ["feats"] if any("=" in value for value in values) else ["pos"]
        free = (name for name in wanted if name not in names or name == SKIPPED)
        names.append(next(free, f"tag_{len(names)}"))
    return names


def given_names(columns: Sequence[str]) -> list[str]:
    """The names of a token's parts, from --columns."""
    names = column_names(columns)
    return [SKIPPED if given == SKIPPED else n for given, n in zip(columns, names, strict=True)]


def tokens_of(lines: pl.DataFrame, tagging: Tagging) -> Tokens:
    """Each distinct token is taken apart only once."""
    lengths = np.zeros((lines.height, len(PARTS)), dtype=np.int64)
    tables, rows, known = [], [], 0
    for number, part in enumerate(PARTS):
        has_tags = part in tagging.tagged
        listed = _listed(lines[part], is_spaced=tagging.is_spaced and has_tags)
        lengths[:, number] = listed.list.len().to_numpy()
        coded = listed.explode().drop_nulls().rechunk().to_arrow().dictionary_encode()
        distinct = pl.Series("word", coded.dictionary, pl.String)
        tables.append(_entries(distinct, tagging) if has_tags else distinct.to_frame())
        rows.append(coded.indices.to_numpy() + known)
        known += len(distinct)
    parts = np.repeat(np.tile(np.arange(len(PARTS), dtype=np.int8), lines.height), lengths.ravel())
    in_order = np.empty(len(parts), dtype=np.int64)
    for number, own in enumerate(rows):
        in_order[parts == number] = own
    return Tokens(pl.concat(tables, how="diagonal"), in_order, lengths)


def _entries(tokens: pl.Series, tagging: Tagging) -> pl.DataFrame:
    parts = list(zip(*map(tagging.split, tokens), strict=True)) or [()] * len(tagging.names)
    entries = pl.DataFrame(
        pl.Series(name, values, pl.String)
        for name, values in zip(tagging.names, parts, strict=True)
        if name != SKIPPED
    )
    if "lemma" in entries:  # a set such as |gehen|Gehen| is represented by its first value
        entries = entries.with_columns(pl.col("lemma").str.replace(r"^\|([^|]+)\|.*", "$1"))
    if _LEMMA_AND_CLASS in entries and "lemma" not in entries:
        lemmas = entries[_LEMMA_AND_CLASS].str.replace(_WORD_CLASS_ENDING, "")
        entries = entries.with_columns(lemma=lemmas)
    return entries.with_columns(pl.exclude("word").replace(list(_NO_VALUE), None))


def without_tags(lines: pl.DataFrame, tagging: Tagging) -> pl.DataFrame:
    """The lines with only the words of their tokens."""

    def words(tokens: list[str]) -> str:
        return " ".join(tagging.split(token)[0] for token in tokens)

    listed = (_listed(lines[part], is_spaced=tagging.is_spaced) for part in tagging.tagged)
    return lines.with_columns(
        pl.Series(each.name, list(map(words, each.to_list())), pl.String) for each in listed
    )
