"""Running the automaton from many starts at once.

Matches and unfinished attempts are both 2-D arrays with one column each. Their rows are the
start, the next position, and one row a label.
"""

from collections import defaultdict
from functools import reduce

import numpy as np

from workbench.core.arrays import Ints, changes, region_of
from workbench.core.errors import WorkbenchError
from workbench.core.task import checkpoint
from workbench.query.automaton import Move, State
from workbench.query.compiler import Compiler
from workbench.query.conditions import Slots, Test
from workbench.query.filters import Filters
from workbench.query.tree import MATCH, MATCH_END
from workbench.store.finders import Finder, ListFinder

START, NEXT, LABELS = 0, 1, 2
# Work is counted in steps of one attempt, and a core makes about 100 million a second.
MAX_WORK = 600_000_000
MAX_WORK_PER_TOKEN = 64
MAX_ATTEMPTS = 1 << 24
_WORK_OF_A_CALL = 1_500
_WORK_OF_A_SCAN = 0.1
_LEAST_WORK_TO_SKIP = 20_000
_MOST_EXITS = 0.25  # of the tokens


class Matcher:
    def __init__(
        self, compiler: Compiler, states: list[State], filters: Filters, longest: bool
    ) -> None:
        self._corpus = compiler.corpus
        self._states = states
        self._filters = filters
        self._constraint = filters.constraint
        self._longest = longest
        self._rows = {label: LABELS + number for number, label in enumerate(compiler.labels)}
        self._used = [label for label in self._rows if label in compiler.used]
        self._finders: dict[int, list[Finder | ListFinder]] = {}

    def _slots(self, attempts: Ints, starts: Ints) -> Slots:
        slots = {label: attempts[self._rows[label]] for label in self._used}
        return slots | {MATCH: starts.take(attempts[START])}

    def begin(self, count: int, at: Ints) -> Ints:
        """Attempts that have taken no token yet. Their START is an index into the starts."""
        attempts = np.empty((LABELS + len(self._rows), count), dtype=np.intp)
        attempts[START], attempts[NEXT], attempts[LABELS:] = np.arange(count), at, -1
        return attempts

    def passing(
        self, test: Test | None, attempts: Ints, starts: Ints, *, known: bool = False
    ) -> Ints:
        """The attempts whose next token passes. If its code is `known` to, skip that part."""
        if test is None or (known and test.exact):
            return attempts
        slots = {} if test.exact else self._slots(attempts, starts)
        attempts = attempts.take(np.flatnonzero(test.holds(attempts[NEXT], slots)), axis=1)
        if test.labels:
            for label, found in test.bind(attempts[NEXT], self._slots(attempts, starts)).items():
                attempts[self._rows[label]] = found
        return attempts

    def advanced(self, move: Move, attempts: Ints, starts: Ints, *, known: bool = False) -> Ints:
        attempts = self.passing(move.test, attempts, starts, known=known)
        for label in move.labels:
            attempts[self._rows[label]] = attempts[NEXT]
        attempts[NEXT] += 1
        return attempts

    def constrained(self, attempts: Ints, starts: Ints) -> Ints:
        if self._constraint is None or not attempts.shape[1]:
            return attempts
        last = attempts[NEXT] - 1
        slots = {**self._slots(attempts, starts), MATCH_END: last}
        return attempts.take(np.flatnonzero(self._constraint.holds(last, slots)), axis=1)

    def run(self, starts: Ints, share: float) -> Ints:
        """For each start, its earliest (or longest) match. They lie in a `share` of the corpus."""
        size = self._corpus.size
        allowed = max(share * (MAX_WORK + MAX_WORK_PER_TOKEN * size), MAX_WORK / 20)
        limits = self._filters.limits(starts)
        if limits is not None:
            possible = np.flatnonzero(limits > starts)
            starts, limits = starts.take(possible), limits.take(possible)
        best = np.full((LABELS + len(self._rows), len(starts)), -1, dtype=np.int32)
        active = {0: self.begin(len(starts), starts)} if len(starts) else {}
        stops: dict[int, Ints] = {}
        work = 0
        while active:
            checkpoint()
            if self._finish(active, starts, best) and not self._longest:
                active = {
                    n: a.compress(best[NEXT].take(a[START]) < 0, axis=1) for n, a in active.items()
                }
            arrivals = defaultdict(list)
            for number, attempts in active.items():
                for move in self._states[number].moves:
                    work += attempts.shape[1] + _WORK_OF_A_CALL
                    moved = self.advanced(move, attempts, starts)
                    if limits is not None:
                        moved = moved.compress(moved[NEXT] <= limits.take(moved[START]), axis=1)
                    if moved.shape[1]:
                        arrivals[move.target].append(moved)
            active = {number: self._merged(parts) for number, parts in arrivals.items()}
            unfinished = sum(attempts.shape[1] for attempts in active.values())
            if work > allowed or unfinished > max(MAX_ATTEMPTS, 4 * len(starts)):
                raise WorkbenchError(
                    "This pattern can match in too many ways. Add `within s`, limit its gaps "
                    "([]{0,10}), or begin it with a more specific token."
                )
            if self._worth_skipping(active, work, share):
                self._skip(active, starts, limits, stops)
        found = np.flatnonzero(best[NEXT] >= 0)
        matches = best.take(found, axis=1)
        matches[START] = starts.take(found)
        allowed_here = self._filters.allowed(matches[START], matches[NEXT], limited=True)
        return matches if allowed_here is None else matches.compress(allowed_here, axis=1)

    def _finish(self, active: dict[int, Ints], starts: Ints, best: Ints) -> bool:
        """Record the attempts that end here. Of several for one start, the first one stays."""
        ended = [
            self.constrained(self.passing(ending, attempts, starts), starts)
            for number, attempts in active.items()
            for ending in self._states[number].endings
        ]
        for attempts in reversed(ended):
            for row in range(NEXT, len(best)):
                best[row][attempts[START, ::-1]] = attempts[row, ::-1]
        return any(attempts.shape[1] for attempts in ended)

    def _merged(self, parts: list[Ints]) -> Ints:
        """Merge the attempts that meet in one state, unless a condition can tell them apart."""
        if len(parts) == 1:
            return parts[0]
        attempts = np.concatenate(parts, axis=1)
        keys = [attempts[self._rows[label]] for label in self._used] + [attempts[START]]
        order = np.lexsort(keys)
        first = reduce(np.logical_or, (changes(key.take(order)) for key in keys))
        return attempts.take(order.compress(first), axis=1)

    def _exits(self, number: int) -> list[Finder | ListFinder]:
        """For a state that waits in a loop: finders of the tokens at which more can happen.

        None are given if the state has no such loop, or if there are too many such tokens.
        """
        state, corpus = self._states[number], self._corpus
        loops = [m for m in state.moves if m.target == number and m.test.exact and not m.labels]
        if not loops or (None in state.endings and (self._constraint or not self._longest)):
            return []
        others = [m.test for m in state.moves if m is not loops[0]] + state.endings
        finders: list[Finder | ListFinder] = []
        codes = ~loops[0].test.mask
        for test in filter(None, others):
            if test.places is None:
                codes |= test.mask
            else:
                finders.append(ListFinder(corpus, test.places))
        share = corpus.lexicon.share(codes) + sum(each.count for each in finders) / corpus.size
        return [*finders, corpus.finder(codes)] if share < _MOST_EXITS else []

    def _worth_skipping(self, active: dict[int, Ints], work: int, share: float) -> bool:
        """Whether matching has by now cost as much as finding the tokens to skip to would."""
        work_of_a_scan = share * self._corpus.size * _WORK_OF_A_SCAN
        if work <= min(work_of_a_scan, _LEAST_WORK_TO_SKIP):
            return False
        for number in active.keys() - self._finders.keys():
            self._finders[number] = self._exits(number)
        finders = [finder for number in active for finder in self._finders[number]]
        if not finders:
            return False
        if work > work_of_a_scan:
            return True
        return all(work > share * finder.count and finder.indexed for finder in finders)

    def _skip(
        self, active: dict[int, Ints], starts: Ints, limits: Ints | None, stops: dict[int, Ints]
    ) -> None:
        """Move attempts that only wait in a gap on to the next token that matters to them."""
        goals = np.empty(len(starts), dtype=np.intp)
        for attempts in active.values():
            rows = attempts[START]
            goals[rows] = self._corpus.size if limits is None else limits.take(rows)
        for number, attempts in active.items():
            goal, finders = attempts[NEXT], self._finders[number]
            if finders and number not in stops:
                edges = self._corpus.stretch_edges
                stop = int(edges[region_of(edges, starts[-1:])[0] + 1])
                found = [finder.between(int(starts[0]), stop) for finder in finders]
                stops[number] = np.sort(np.concatenate([*found, [stop]]), kind="stable")
            if finders:
                goal = stops[number].take(np.searchsorted(stops[number], goal))
            goals[attempts[START]] = np.minimum(goals.take(attempts[START]), goal)
        for attempts in active.values():
            attempts[NEXT] = goals.take(attempts[START])
