"""Finds the modern word that an old spelling most probably stands for.

This is a noisy channel model. The score of a modern word is the cost of the rules that rewrite the
old spelling into it, less the word's frequency, and the lowest score wins. The search walks a tree
of the modern words' letters, and leaves a branch as soon as no word in it can win.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray

from workbench.annotation.spelling.english.word_list import read_table, weight, word_list
from workbench.core.arrays import Ints
from workbench.core.task import in_parallel

LONGEST_WORD = 24
_LETTERS = "abcdefghijklmnopqrstuvwxyz'"  # numbered from 1; 0 is the edge of a word
_LETTER_CLASSES = {"V": "aeiouy", "C": "bcdfghjklmnpqrstvwxz", ".": f"^{_LETTERS}"}
_FIRST_LIMIT = 14  # most words are found with cheap rules, which then bound the wider search
_WORDS_AT_ONCE = 500

Letters = NDArray[np.uint8]


class _Rules(NamedTuple):
    old: Letters  # one row a rule, padded with 0
    new: Letters
    cost: Ints
    before: Ints  # one bit for each letter that may stand there
    after: Ints


class _Tree(NamedTuple):
    children: NDArray[np.int32]  # by node and letter; 0 if there is none
    word: NDArray[np.int32]  # the word that ends at each node, or -1
    frequency: Letters  # of that word
    highest: Letters  # the highest frequency at or below each node


def _letters(words: Sequence[str], width: int) -> Letters:
    numbers = np.zeros(256, np.uint8)
    numbers[list(_LETTERS.encode())] = np.arange(1, len(_LETTERS) + 1)
    return numbers[np.array(words, f"S{width}").view(np.uint8).reshape(-1, width)]


def _bits(letters: str) -> int:
    spelled_out = "".join(_LETTER_CLASSES.get(letter, letter) for letter in letters)
    return sum({1 << (_LETTERS.find(letter) + 1) for letter in spelled_out})


@cache
def _rules() -> _Rules:
    old, new, cost, before, after = zip(*read_table("rules.tsv"), strict=True)
    return _Rules(
        _letters([each.strip("-") for each in old], 6),
        _letters([each.strip("-") for each in new], 6),
        np.array(cost, np.int64),
        np.array([_bits(each) for each in before], np.int64),
        np.array([_bits(each) for each in after], np.int64),
    )


@cache
def _tree(names: bool) -> tuple[_Tree, pl.Series]:
    targets = word_list().filter(
        pl.col("mostly_name") if names else pl.col("frequency") > 0,
        pl.col("word").str.contains(f"^[a-z]{{1,{LONGEST_WORD}}}$"),
    )
    words = _letters(targets["word"].to_list(), LONGEST_WORD + 1)
    return _Tree(*_grow_tree(words, weight(targets["frequency"].to_numpy()))), targets["word"]


def best_words(
    spellings: Sequence[str], to_beat: Ints, limits: Ints, *, names: bool = False
) -> list[str | None]:
    """For each spelling, the best word (or name) that scores below `to_beat`, if there is one.

    The spellings hold only a-z and apostrophes. The rules for each may cost up to its limit.
    """
    tree, words = _tree(names)
    letters = _letters(spellings, LONGEST_WORD + 1)
    rules = _rules()
    parts = [slice(at, at + _WORDS_AT_ONCE) for at in range(0, len(letters), _WORDS_AT_ONCE)]
    found = np.concatenate(
        in_parallel(
            lambda at: _search_all(letters[at], to_beat[at], limits[at], rules, tree), parts
        )
    )
    return words.gather(pl.Series(found).replace(-1, None)).to_list()


@njit(cache=True, nogil=True)
def _grow_tree(
    words: Letters, frequencies: Letters
) -> tuple[NDArray[np.int32], NDArray[np.int32], Letters, Letters]:
    most = np.count_nonzero(words) + 1
    children = np.zeros((most, len(_LETTERS) + 1), np.int32)
    word = np.full(most, -1, np.int32)
    frequency, highest = np.zeros(most, np.uint8), np.zeros(most, np.uint8)
    size = 1
    for number in range(len(words)):
        node = 0
        for letter in words[number]:
            highest[node] = max(highest[node], frequencies[number])
            if not letter:
                break
            if not children[node, letter]:
                children[node, letter] = size
                size += 1
            node = children[node, letter]
        word[node], frequency[node] = number, frequencies[number]
    return children[:size].copy(), word[:size].copy(), frequency[:size], highest[:size]


@njit(cache=True, nogil=True)
def _search_all(
    spellings: Letters, to_beat: Ints, limits: Ints, rules: _Rules, tree: _Tree
) -> Ints:
    found = np.full(len(spellings), -1, np.int64)
    fitting = np.empty((LONGEST_WORD + 1, len(rules.cost) + 1, 2), np.int64)
    stack = np.empty((1 << 14, 3), np.int64)
    for number in range(len(spellings)):
        _list_fitting_rules(spellings[number], rules, fitting)
        score, limit = to_beat[number], limits[number]
        for most in (min(_FIRST_LIMIT, limit), min(2 * _FIRST_LIMIT, limit), limit):
            word, score = _search(spellings[number], score, most, fitting, stack, rules, tree)
            if word >= 0:
                found[number] = word
    return found


@njit(cache=True, nogil=True)
def _list_fitting_rules(spelling: Letters, rules: _Rules, fitting: Ints) -> None:
    """For each place, list each rule that applies and the place after it. A -1 ends the list."""
    for place in range(np.count_nonzero(spelling) + 1):
        before = spelling[place - 1] if place else 0
        count = 0
        for rule in range(len(rules.cost)):
            size = 0
            while rules.old[rule, size] and rules.old[rule, size] == spelling[place + size]:
                size += 1
            if rules.old[rule, size] or not rules.before[rule] >> before & 1:
                continue
            if rules.after[rule] >> spelling[place + size] & 1:
                fitting[place, count, 0], fitting[place, count, 1] = rule, place + size
                count += 1
        fitting[place, count, 0] = -1


@njit(cache=True, nogil=True)
def _search(
    spelling: Letters,
    score: int,
    limit: int,
    fitting: Ints,
    stack: Ints,
    rules: _Rules,
    tree: _Tree,
) -> tuple[int, int]:
    """The word that beats `score` by most and its score, or -1 and `score`."""
    best, height = -1, 1
    stack[0] = 0
    while height:
        height -= 1
        place, node, cost = stack[height, 0], stack[height, 1], stack[height, 2]
        while cost - tree.highest[node] < score:  # each turn copies one letter unchanged
            for entry in range(fitting.shape[1]):
                rule = fitting[place, entry, 0]
                if rule < 0:
                    break
                total = cost + rules.cost[rule]
                if total > limit:
                    continue
                child, size = node, 0
                while rules.new[rule, size] and (child or not size):
                    child = tree.children[child, rules.new[rule, size]]
                    size += 1
                if (child or not size) and total - tree.highest[child] < score:
                    stack[height, 0], stack[height, 1] = fitting[place, entry, 1], child
                    stack[height, 2] = total
                    height += 1
            if not spelling[place]:
                if tree.word[node] >= 0 and cost - tree.frequency[node] < score:
                    best, score = tree.word[node], cost - tree.frequency[node]
                break
            node = tree.children[node, spelling[place]]
            place += 1
            if not node:
                break
    return best, score
