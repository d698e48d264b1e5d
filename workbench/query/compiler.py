"""Conditions of the pattern tree -> tests on one corpus."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, region_of
from workbench.core.errors import Cancelled, QueryError, WorkbenchError
from workbench.core.task import in_parallel
from workbench.core.wording import unknown
from workbench.query import conditions, tree
from workbench.query.columns import AtPositions, Column, column_named, token_attribute
from workbench.query.comparisons import ORDERINGS, as_number, measured, same_numbers, values_passing
from workbench.query.conditions import Computed, Marked, Slots, Test
from workbench.query.region_sets import RegionSet, is_region, region_set
from workbench.query.tree import MATCH, MATCH_END
from workbench.query.values import exact_words
from workbench.store.corpus import BLOCK_TOKENS, StoredCorpus
from workbench.store.lexicon import DERIVED_ATTRIBUTES, Attribute, Lexicon
from workbench.store.spans import Marks, Spans

_AFFIX = re.compile(r"(\w+)\.\*|\.\*(\w+)")
_ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
_FUNCTIONS = (
    "int(a.x), strlen(a.x), f(a.x), ambiguity(a.x), distance(a, b), distabs(a, b), add, sub, mul, "
    "lbound(s), rbound(s), lbound_of(s, a), rbound_of(s, a) and RE($list)"
)
Operand = float | Column | AtPositions  # the function gives NaN where a label has no token


@contextmanager
def _at_column(column: int) -> Iterator[None]:
    """Say where in the query an error arose."""
    try:
        yield
    except (QueryError, Cancelled):
        raise
    except WorkbenchError as error:
        raise QueryError(str(error), column) from None


class Compiler:
    """Compiles the conditions of one query. `used` gathers the labels that they refer to."""

    def __init__(
        self, corpus: StoredCorpus, query: tree.Query, word_lists: Mapping[str, list[str]]
    ) -> None:
        self.corpus = corpus
        self.labels = query.labels
        self.used: set[str] = set()
        self._lists = {**word_lists, **query.word_lists}
        self._known = {*self.labels, MATCH}
        self._in_token = True
        self._as_written = False  # if so, `word` is the written form of a multiword token
        self._tests: dict[tuple[int, bool], tuple[object, Test]] = {}
        self._any_token = Test(corpus, corpus.lexicon.every)
        self._regions: dict[tree.Region, RegionSet] = {}

    def add_hidden_label(self, label: str) -> None:
        self.labels.append(label)
        self.used.add(label)

    def token(self, condition: tree.Condition | None) -> Test:
        if condition is None:
            return self._any_token
        key = (id(condition), self._as_written)
        if key not in self._tests:
            self._tests[key] = condition, self._compiled(condition)
        return self._tests[key][1]

    def constraint(self, condition: tree.Condition) -> Test:
        self._known, self._in_token = {*self.labels, MATCH, MATCH_END}, False
        try:
            return self._compiled(condition)
        finally:
            self._known, self._in_token = {*self.labels, MATCH}, True

    def regions(self, region: tree.Region) -> RegionSet:
        if region not in self._regions:
            self._regions[region] = region_set(self.corpus, region, self._values_passing)
        return self._regions[region]

    def _compiled(self, condition: tree.Condition) -> Test:
        match condition:
            case tree.Both(parts):
                return conditions.all_of([self.token(part) for part in parts])
            case tree.Either(parts):
                return conditions.any_of([self.token(part) for part in parts])
            case tree.Negated(part):
                for token in tree.nodes(part, tree.Token):
                    if token.labels:
                        raise QueryError(
                            "a label inside a condition with ! can never have a token.",
                            token.column,
                        )
                return conditions.negation(self.token(part))
            case tree.Related(relation, token):
                return self._related(relation, token)
            case tree.Bound(reference):
                return self._bare_name(reference)
            case tree.Comparison():
                return self._comparison(condition)
            case tree.FirstPart(inner, parts):
                return self._first_part(inner, parts)

    def multiword_sizes(self, condition: tree.Condition) -> list[int]:
        """The numbers of parts of the multiword tokens whose written form a condition asks for."""
        known = self.corpus.lexicon.multiwords
        if known is None or not _asks_for_a_word(condition):
            return []
        return [int(n) for n in np.unique(known.parts[self._first_part(condition, None).mask])]

    def _first_part(self, condition: tree.Condition, parts: int | None) -> Test:
        """A form counts only if none of its parts passes, or one word would give two hits."""
        known, ordinary = self.corpus.lexicon.multiwords, self.token(condition)
        if known is None:
            return ordinary
        has_passing_part = np.zeros(len(known.written.values), dtype=np.bool_)
        has_passing_part[known.written.ids[ordinary.mask & (known.part > 0)]] = True
        first = (known.part == 1) & ~known.written.where(has_passing_part)
        if parts is not None:
            first &= known.parts == parts
        self._as_written = True
        try:
            return conditions.all_of([Test(self.corpus, first), self.token(condition)])
        finally:
            self._as_written = False

    def _related(self, relation: str, token: tree.Token) -> Test:
        if not self._in_token:
            raise QueryError(f"{relation}[...] goes inside a token's brackets.", token.column)
        outer = self._known, self._as_written
        self._known, self._as_written = set(), False
        try:
            other = self.token(token.condition)
        finally:
            self._known, self._as_written = outer
        kind = conditions.Child if relation == "child" else conditions.Head
        return kind(other, token.labels)

    def bare_region(self, reference: tree.Reference) -> tree.Region | None:
        """The region that `[p]` or `:: match.p` asks to be inside of."""
        name = reference.name
        if (reference.label is None and name in self.labels) or not is_region(self.corpus, name):
            return None
        return tree.Region(tree.region_name(name), None, name, reference.column)

    def _bare_name(self, reference: tree.Reference) -> Test:
        if region := self.bare_region(reference):
            spans, label = self.regions(region).spans, self._owner(reference)
            return Computed(self.corpus, lambda at, slots: _inside(spans, label, at, slots))
        if reference.label or reference.name not in self._known:
            reason = f'compare it with something, as in {reference.name}="value".'
            raise QueryError(reason, reference.column)
        own = self._label(reference.name, reference.column)
        return Computed(self.corpus, lambda at, slots: slots[own] >= 0)

    def _label(self, label: str, column: int) -> str:
        if label in self._known:
            self.used.add(label)
            return label
        if label in (*self.labels, MATCH, MATCH_END):
            raise QueryError(f"'{label}' cannot be used here. Test it after :: instead.", column)
        raise QueryError(unknown("label", label, [*self.labels, MATCH, MATCH_END]), column)

    def _owner(self, reference: tree.Reference) -> str | None:
        """The label whose attribute is meant, or None for the token being tested."""
        if reference.label not in (None, "_"):
            return self._label(str(reference.label), reference.column)
        if not self._in_token:
            reason = f"say which token is meant, as in match.{reference.name}."
            raise QueryError(reason, reference.column)
        return None

    def spelled_out(self, reference: tree.Reference) -> tree.Reference:
        """Sketch Engine's text.genre or u.sex, as CQP writes it: text_genre, u_sex."""
        prefix = reference.label
        if prefix is None or prefix in self.labels or not is_region(self.corpus, prefix):
            return reference
        name = f"{tree.region_name(prefix)}_{reference.name}"
        return replace(reference, label=None if self._in_token else MATCH, name=name)

    def column(self, reference: tree.Reference) -> Column:
        reference = self.spelled_out(reference)
        label, multiwords = self._owner(reference), self.corpus.lexicon.multiwords
        if self._as_written and multiwords and label is None:
            written = multiwords.written
            if reference.name == "word":
                return Column(written)
            if reference.name in DERIVED_ATTRIBUTES:
                return Column(
                    Attribute(written.name, written.values.str.to_lowercase(), written.ids)
                )
        return replace(self.named_column(reference), label=label)

    def named_column(self, reference: tree.Reference) -> Column:
        """The column that a reference names, whichever token it belongs to."""
        with _at_column(reference.column):
            return column_named(self.corpus, reference.name)

    def _values_passing(self, values: pl.Series, comparison: tree.Comparison) -> Mask:
        with _at_column(comparison.right.column):
            return values_passing(values, comparison, self._lists)

    def _comparison(self, comparison: tree.Comparison) -> Test:
        left, sign, right = comparison.left, comparison.operator, comparison.right
        if isinstance(left, tree.Text) and sign in ("=", "!="):
            left, right = right, left
        right = as_number(sign, right)
        is_list = isinstance(right, tree.Call) and right.name == "RE"
        if is_list or isinstance(right, tree.Text | tree.WordList):
            return self._matching(tree.Comparison(left, sign, right))
        if sign not in ORDERINGS:
            raise QueryError(f'{sign} takes a "value".', right.column)
        first, second = self._operand(left), self._operand(right)
        texts = [s for s in (first, second) if isinstance(s, Column) and s.numbers is None]
        if len(texts) == 2:
            first, second = same_numbers(texts[0], texts[1], comparison)
        tables = [_by_code(first), _by_code(second)]
        if self._in_token and all(table is not None for table in tables):
            return Test(self.corpus, ORDERINGS[sign](*tables) & self.corpus.lexicon.every)
        one, other = self._function(first), self._function(second)
        return Computed(self.corpus, lambda *place: ORDERINGS[sign](one(*place), other(*place)))

    def _operand(self, operand: tree.Operand) -> Operand:
        match operand:
            case tree.Number(value):
                return value
            case tree.Reference(None, name) if name in self._known and not (
                self._in_token and name in self.corpus.attributes
            ):
                label = self._label(name, operand.column)
                return lambda at, slots: np.where(slots[label] < 0, np.nan, slots[label])
            case tree.Reference(None, "_") if self._in_token:
                return lambda at, slots: at
            case tree.Reference():
                return self.column(operand)
            case tree.Call():
                return self._call(operand)
        raise QueryError('a "value" goes to the right of an attribute.', operand.column)

    def _call(self, call: tree.Call) -> Operand:
        match call.name, call.arguments:
            case "distance" | "dist" | "distabs" | "add" | "sub" | "mul" as name, (one, other):
                a, b = (self._function(self._operand(side)) for side in (one, other))
                combine = _ARITHMETIC.get(name, np.subtract)
                signed = np.abs if name == "distabs" else np.positive
                return lambda at, slots: signed(combine(a(at, slots), b(at, slots)))
            case "int" | "strlen" | "f" | "ambiguity" as name, (tree.Reference() as reference,):
                return measured(self.corpus, name, self.column(reference))
            case "lbound" | "rbound" as name, (tree.Reference(None) as region,):
                if not self._in_token:
                    raise QueryError(f"{name}() goes inside a token's brackets.", call.column)
                spans = self._spans_named(region)
                if name == "lbound":
                    return lambda at, slots: spans.start_marks.has(at)
                return lambda at, slots: spans.stop_marks.has(at + 1)
            case "lbound_of" | "rbound_of" as name, (tree.Reference(None) as region, token):
                return self._bound_of(self._spans_named(region), token, name == "lbound_of")
        raise QueryError(
            f"this call of {call.name}() is not supported. There are {_FUNCTIONS}.", call.column
        )

    def _spans_named(self, reference: tree.Reference) -> Spans:
        name = reference.name
        return self.regions(tree.Region(tree.region_name(name), None, name, reference.column)).spans

    def _bound_of(self, spans: Spans, token: tree.Operand, first: bool) -> AtPositions:
        """The first or the last position of the innermost region around a token."""
        position_of = self._function(self._operand(token))
        edges, rows = spans.innermost(self.corpus.size)
        bounds = np.append(spans.starts if first else spans.stops - 1, np.nan).take(rows)
        bounds = np.append(bounds, np.nan)  # for a position outside the corpus

        def bound(at: Ints, slots: Slots) -> Any:
            positions = np.nan_to_num(position_of(at, slots), nan=-1).clip(-1, self.corpus.size)
            return bounds.take(region_of(edges, positions.astype(np.int32)))

        return bound

    def _function(self, side: Operand) -> AtPositions:
        if isinstance(side, int | float):
            return lambda at, slots: np.full(len(at), float(side))
        if isinstance(side, Column):
            return side.reader(self.corpus, side.as_numbers(), np.nan)
        return side

    def _matching(self, comparison: tree.Comparison) -> Test:
        left = comparison.left
        if not isinstance(left, tree.Reference) or comparison.operator in ("<", "<=", ">", ">="):
            reason = 'a "value" is compared with an attribute, by = or !=.'
            raise QueryError(reason, comparison.right.column)
        attribute = token_attribute(self.corpus, left.name)
        if attribute in self.corpus.unlisted and self.spelled_out(left) == left:
            return self._unlisted(attribute, self._owner(left), comparison)
        column = self.column(left)
        if attribute == "norm" and isinstance(value := comparison.right, tree.Text):
            # Norms are in lower case, and "London" should find them.
            comparison = replace(comparison, right=replace(value, flags=value.flags + "c"))
        if attribute and column.is_lexical and not self._as_written:
            mask = _looked_up(self.corpus.lexicon, attribute, left, comparison)
            if mask is not None:
                return Test(self.corpus, mask)
        passing = self._values_passing(column.attribute.values, comparison)
        if column.is_lexical:
            return Test(self.corpus, column.attribute.where(passing))
        return Computed(self.corpus, column.reader(self.corpus, passing, False))

    def _unlisted(self, attribute: str, label: str | None, comparison: tree.Comparison) -> Test:
        """An attribute that is not in the lexicon is tested on every token, a block at a time."""
        corpus = self.corpus

        def passing(span: tuple[int, int]) -> Ints:
            values = corpus.unlisted_between(attribute, *span)
            found = np.flatnonzero(self._values_passing(values, comparison)) + span[0]
            return found.astype(np.int32)

        blocks = corpus.blocks(1 + corpus.size // BLOCK_TOKENS)
        marks = Marks(np.concatenate(in_parallel(passing, blocks)))
        if label is None:
            return Marked(corpus, marks)
        return Computed(corpus, lambda at, slots: (slots[label] >= 0) & marks.has(slots[label]))


def _looked_up(
    lexicon: Lexicon, attribute: str, left: tree.Reference, comparison: tree.Comparison
) -> Mask | None:
    """The codes that have some plain words, or an affix. None if each value must be tested."""
    value = comparison.right
    if comparison.operator != "=" or left.flags or not isinstance(value, tree.Text):
        return None
    if not value.flags and (affix := _AFFIX.fullmatch(normalize("NFC", value.value))):
        return lexicon.source(attribute).codes_with_affix(affix[1] or affix[2], at_end=not affix[1])
    if set(value.flags) - {"c"} or not (words := exact_words(value.value)):
        return None
    if not value.flags:
        return lexicon.source(attribute).codes_with(words)
    if not value.value.isascii():  # a regex folds a few other letters in its own way
        return None
    return lexicon.caseless(attribute).codes_with([word.lower() for word in words])


def _inside(spans: Spans, label: str | None, at: Ints, slots: Slots) -> Mask:
    positions = slots[label] if label else at
    return spans.covers(positions) & (positions >= 0)


def _by_code(side: Operand) -> Any:
    """A number, or one number for each code. None if the lexicon cannot tell."""
    if isinstance(side, Column) and side.is_lexical:
        return side.as_numbers()[side.attribute.ids]
    return side if isinstance(side, int | float) else None


def _asks_for_a_word(condition: tree.Condition) -> bool:
    match condition:
        case tree.Both(parts) | tree.Either(parts):
            return any(map(_asks_for_a_word, parts))
        case tree.Comparison(tree.Reference(None | "_", "word" | "lc" | "norm"), "=" | "==", right):
            return not isinstance(right, tree.Reference)
    return False
