"""Which features are more or less frequent in a group of documents than in the others.

The statistic is the signed root of G2 (Dunning 1993), changed in four ways:

- A document counts for at most three standard deviations more than expected, so for at most
  three tokens of a rare feature. One document cannot make a result.
- A block with E expected tokens has the weight 1 / (1 + 0.3 E). So tokens count alike where a
  feature is rare, and units count alike where it is frequent.
- The expected count is summed over the strata, each at its own rate.
- G2 is divided by the feature's dispersion: its variance between blocks, over that of a Poisson.

It is compared with its values for all features under permutations of whole units.
"""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.task import in_parallel, progress
from workbench.stats.inference.counts import Counts, entry_parts
from workbench.stats.inference.design import FEWEST_UNITS, Design, numbered
from workbench.stats.inference.discovery import FALSE_DISCOVERY_RATE, PooledNull
from workbench.stats.inference.permutation import Blocks, repeated

FEWEST_DOCUMENTS = 5  # a feature in fewer cannot pass, and would only add to the number of tests
_CAP = 3  # standard deviations
_USUAL_VARIANCE = 0.3  # of a word's rate between blocks, relative to the square of the rate
_CLASS_RATIO = 4  # features whose rates lie within this factor share their weights
_VALUES_AT_ONCE = 1 << 20
_MOST_GROUPS_BY_PRODUCT = 8  # up to here, one matrix product for many permutations is fastest
_FEWEST_PERMUTATIONS = 49  # enough for a single discovery
_MOST_WORK = 1_000_000_000  # entries times permutations, beyond which fewer permutations are made


@dataclass(frozen=True)
class Contrasts:
    """The first two arrays are tested groups by features, and NaN where there was no test."""

    statistic: Floats  # positive where the group has more of the feature than the others have
    p_values: Floats
    by_documents: Mask  # for each tested group: it, or the rest, has too few units
    too_little: Mask  # for each tested group: no result could have passed
    confounded: Mask  # for each tested group: it shares no stratum with the others


def capped(counts: Counts, strata: Ints) -> Counts:
    """Each count, but at most E + 3 sqrt(max(E, 1)), where E is expected in the row's stratum."""
    number = int(strata.max(initial=0)) + 1
    rates = counts.by_group(strata, number) / counts.group_sizes(strata, number).clip(1)[:, None]
    values = counts.counts.astype(float)
    for part in entry_parts(len(values)):
        high = part.start + np.flatnonzero(values[part] > _CAP)
        rows = counts.rows.take(high)
        cells = (strata * counts.width).take(rows) + counts.features.take(high)
        expected = rates.take(cells) * counts.sizes.take(rows)
        values[high] = np.minimum(values[high], expected + _CAP * np.sqrt(np.maximum(expected, 1)))
    return replace(counts, counts=values)


def block_weights(expected: Floats) -> Floats:
    """1 / (1 + v E), the best weight for a count with the mean E and the variance E + v E^2."""
    return 1 / (1 + _USUAL_VARIANCE * expected)


def deviance(observed: Floats, expected: Floats, total: Floats) -> Floats:
    """G2 = 2 (O log(O / E) + (T - O) log((T - O) / (T - E))), for O of T counts in one part."""
    tiny = 1e-12
    rest = np.maximum(total - observed, tiny)
    inside = observed * np.log(np.maximum(observed, tiny) / np.maximum(expected, tiny))
    outside = rest * np.log(rest / np.maximum(total - expected, tiny))
    return np.asarray(2 * np.maximum(inside + outside, 0))


def group_contrasts(
    counts: Counts,
    design: Design,
    groups: Ints,
    tested: Ints,
    permutations: int,
    seed: int,
    years: Ints | None = None,
) -> Contrasts:
    """Set each of the `tested` groups against all others.

    `design`, `groups` (numbered from 0) and `years` have one value for each row of `counts`.

    Where a group or its rest has too few units, the statistic is computed from the documents. A
    part that the user chose is then tested by permuting documents. Periods, which come with
    `years`, are still tested by permuting units: one author's habit is no mark of a period.
    """
    if design.has_parts:
        whole = numbered(design.documents, design.units, design.strata, groups)
        first = np.unique(whole, return_index=True)[1]
        counts, design, groups = counts.merged(whole, len(first)), design.take(first), groups[first]
        years = None if years is None else years[first]
    testable = counts.spread >= FEWEST_DOCUMENTS
    robust = counts.of_features(testable)
    del counts  # a large table is freed here, unless the caller keeps it
    robust = capped(robust, design.strata)
    few = _has_few_units(design, groups, tested)
    statistic, p_values = np.full((2, len(tested), len(testable)), np.nan)
    too_little, confounded = np.zeros((2, len(tested)), dtype=np.bool_)
    for own_design, places in ((design, ~few), (design.by_documents(), few)):
        if not places.any():
            continue
        blocks = moved = Blocks.of(own_design, groups, years)
        if years is not None and own_design is not design:
            moved = Blocks.of(design, groups, years)
        for place in np.flatnonzero(places):
            inside = np.flatnonzero(moved.groups == tested[place])
            ways, own = moved.log_arrangements(inside), np.sum(blocks.groups == tested[place])
            confounded[place] = ways < 1e-9 and 0 < own < len(blocks)
            is_alone = min(own, len(blocks) - own) < 2
            too_little[place] = is_alone or ways < np.log(2 / FALSE_DISCOVERY_RATE)
        able = places & ~too_little
        if able.any() and robust.width:
            test = _Test(robust.merged(blocks.of_document, len(blocks)), blocks, tested[able])
            cells = np.ix_(able, testable)
            statistic[cells] = observed = test.statistics(blocks.groups[None])[0]
            p_values[cells] = test.null(moved, permutations, seed).p_values(observed)
    too_little |= not robust.width
    return Contrasts(statistic, p_values, few & (years is None), too_little, confounded)


def _has_few_units(design: Design, groups: Ints, tested: Ints) -> Mask:
    """For each tested group, whether it or its rest has too few units to stand for the language."""
    if design.unit_count >= design.by_documents().unit_count:
        return np.zeros(len(tested), dtype=np.bool_)
    units = design.units_in(groups, int(max(groups.max(), tested.max())) + 1)[tested]
    few: Mask = units < FEWEST_UNITS
    for place in np.flatnonzero(~few & (design.unit_count - units < FEWEST_UNITS)):
        few[place] = design.take(groups != tested[place]).unit_count < FEWEST_UNITS
    return few


class _Test:
    """The statistic for any assignment of blocks to groups. `counts` has a row for each block."""

    def __init__(self, counts: Counts, blocks: Blocks, tested: Ints) -> None:
        self._blocks, self._tested = blocks, tested
        self._groups, self._strata = int(blocks.groups.max()) + 1, int(blocks.strata.max()) + 1
        rates = counts.totals / counts.sizes.sum()
        steps = np.round(np.log(rates) / np.log(_CLASS_RATIO))
        class_steps, self._classes = np.unique(steps, return_inverse=True)
        # `weights` and `_exposures` are blocks by classes of features.
        weights = block_weights(np.outer(counts.sizes, _CLASS_RATIO**class_steps))
        self._exposures = weights * counts.sizes[:, None]
        parts = entry_parts(len(counts.counts))

        def places(part: slice) -> Ints:
            rows = counts.rows[part].astype(np.intp)
            return rows * len(class_steps) + self._classes.take(counts.features[part])

        weighted = np.empty(len(counts.counts))
        for part in parts:
            np.multiply(counts.counts[part], weights.take(places(part)), out=weighted[part])
        self._counts = counts = replace(counts, counts=weighted)
        self._by_feature = counts.matrix().T if len(tested) <= _MOST_GROUPS_BY_PRODUCT else None
        self._rates = counts.by_group(blocks.strata, self._strata)  # strata by features
        self._rates /= self._by_stratum(self._exposures).clip(min=1e-12)

        # A weighted count has the variance a * weight * exposure + b * exposure^2. The first term
        # is that of independent tokens, and b is estimated from the squared residuals.
        self._variance_terms = weights * self._exposures, self._exposures**2
        linear, quadratic = map(self._by_stratum, self._variance_terms)
        squares = np.zeros(counts.width)
        for part in parts:
            features, own = counts.features[part], weighted[part]
            cells = (blocks.strata * counts.width).take(counts.rows[part]) + features
            expected = self._rates.take(cells) * self._exposures.take(places(part))
            np.add.at(squares, features, own * (own - 2 * expected))
        squares = squares + (self._rates**2 * quadratic).sum(axis=0)
        independent = (self._rates * (1 - self._rates).clip(min=0) * linear).sum(axis=0)
        self._linear_factor = independent / linear.sum(axis=0)
        self._extra_squares, self._quadratic = squares - independent, quadratic.sum(axis=0)

    def _by_stratum(self, values: Floats) -> Floats:
        """From blocks by classes to strata by features."""
        sums: Floats = _sums(self._blocks.strata[None], self._strata, values)[0]
        return sums.take(self._classes, axis=-1)

    def _observed(self, assignments: Ints) -> Floats:
        if self._by_feature is None:
            tables = [self._counts.by_group(each, self._groups) for each in assignments]
            return np.array(tables)[:, self._tested]
        inside = (assignments.T[:, :, None] == self._tested).reshape(len(self._blocks), -1)
        sums: Floats = self._by_feature @ inside.astype(float)
        return sums.T.reshape(len(assignments), len(self._tested), -1)

    def statistics(self, assignments: Ints) -> Floats:
        """Assignments by tested groups by features, from assignments by blocks."""
        groups, strata, classes = self._groups, self._strata, self._classes
        cells = assignments * strata + self._blocks.strata
        exposures = _sums(cells, groups * strata, self._exposures)
        exposures = exposures.reshape(len(assignments), groups, strata, -1)[:, self._tested]
        expected = exposures[:, :, 0].take(classes, axis=-1) * self._rates[0]
        for stratum in range(1, strata):
            expected += exposures[:, :, stratum].take(classes, axis=-1) * self._rates[stratum]

        observed, totals = self._observed(assignments), self._counts.totals
        excess = observed - expected

        def weighted(terms: Floats, inside_weight: Floats, outside_weight: Floats) -> Floats:
            inside = _sums(assignments, groups, terms)[:, self._tested]
            outside = (terms.sum(axis=0) - inside).clip(min=0)
            both: Floats = inside * inside_weight + outside * outside_weight
            return both.take(classes, axis=-1)

        whole = self._exposures.sum(axis=0)
        share = (exposures.sum(axis=2) / whole).clip(1e-12, 1 - 1e-12)
        odds = share / (1 - share)
        linear, quadratic = self._variance_terms
        # The part of the squared residuals that the group itself explains is no dispersion.
        explained = weighted(quadratic, (share * whole) ** -2, ((1 - share) * whole) ** -2)
        quadratic_factor = (self._extra_squares - explained * excess**2) / self._quadratic
        # The variance of the excess, divided by share * (1 - share).
        variance = weighted(linear, 1 / odds, odds) * self._linear_factor
        variance += weighted(quadratic, 1 / odds, odds) * quadratic_factor.clip(min=0)
        scaled = deviance(observed, expected, totals) * totals / variance.clip(min=1e-12)
        return np.asarray(np.copysign(np.sqrt(scaled), excess))

    def null(self, moved: Blocks, permutations: int, seed: int) -> PooledNull:
        """`moved` are the blocks that are permuted. Each holds one or more of this test's."""
        blocks, tested = self._blocks, len(self._tested)
        holder = np.zeros(len(blocks), dtype=np.intp)
        holder[blocks.of_document] = moved.of_document
        # The permutations are pooled over the features, so a large table needs only a few.
        work = len(self._counts.counts) * min(tested, _MOST_GROUPS_BY_PRODUCT)
        work += 100 * (tested * self._counts.width + len(blocks))
        permutations = min(permutations, max(_MOST_WORK // work, _FEWEST_PERMUTATIONS))
        at_once = _VALUES_AT_ONCE // (tested * max(self._counts.width, len(blocks)))
        at_once = min(max(at_once, 1), 25)

        def batch(first: int) -> PooledNull:
            progress("Permuting", first, permutations)
            numbers = range(first, min(first + at_once, permutations))
            assignments = np.array(repeated(moved.permuted, numbers, seed)).take(holder, axis=1)
            return PooledNull.of(self.statistics(assignments))

        return PooledNull.joined(in_parallel(batch, range(0, permutations, at_once)))


def _sums(assignments: Ints, groups: int, values: Floats) -> Floats:
    """Assignments by groups by columns: the sums of `values`, which is blocks by columns."""
    number = len(assignments)
    cells = (assignments + groups * np.arange(number)[:, None]).ravel()
    sums = [np.bincount(cells, np.tile(column, number), number * groups) for column in values.T]
    return np.array(sums, dtype=float).T.reshape(number, groups, -1)
