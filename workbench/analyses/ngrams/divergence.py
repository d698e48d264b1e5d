"""Find the n-grams that are typical of each period, by relative entropy (KLD)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from workbench.analyses.ngrams import baselines
from workbench.analyses.ngrams.contrasts import Contrast, RateTest, RateTests, rising_throughout
from workbench.analyses.ngrams.counting import Ngrams, annotated_part
from workbench.analyses.ngrams.divergence_figures import CURVES, figures
from workbench.analyses.ngrams.findings import divergence_finding
from workbench.analyses.ngrams.layout import Layout, side_by_side, successive
from workbench.analyses.ngrams.options import (
    FILTER_HELP,
    MAX_N,
    N_HELP,
    Filter,
    NgramOptions,
    SignificanceOptions,
    significance,
)
from workbench.analyses.ngrams.wordings import wordings
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.task import in_parallel
from workbench.core.wording import counted, some_of
from workbench.engine.comparison import ComparisonOptions, Part, compared_parts
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note
from workbench.engine.papers import FAMILIES_OF_TESTS, TYPICALITY
from workbench.engine.sparklines import sparklines
from workbench.stats.divergence import contributions, smoothed
from workbench.stats.inference.families import two_stage_q_values

RARE = "(rarer n-grams)"
_ATTRIBUTES = ("pos", "upos", "lemma", "norm")  # in the order of preference


class Divergence(
    NgramOptions, ComparisonOptions, baselines.BaselineOptions, SignificanceOptions, DesignOptions
):
    """Each period is compared with the one before it. With --against or --reference, two parts or
    two corpora are compared instead: within each period, if --periods is given. A feature's
    contribution is p log2(p/q), and the sum of all contributions is the KLD. `significant` says
    whether the feature's rate differs by more than the units differ among themselves. It is empty
    where there is too little to tell.

    The table `comparisons` has each KLD, beside the KLD of shuffled units. `typical` has the
    features that contribute positively in every comparison. `window` has the KLD along a sliding
    window.
    """

    main_options = ("attribute", "n", "periods", "where")
    papers = (TYPICALITY, FAMILIES_OF_TESTS)
    mended_faults: ClassVar[tuple[str, ...]] = (
        "The test of features missed real change, and `typical` had no baseline.",
        "By default, a first or last period with very few documents now joins its neighbour.",
    )

    attribute: str | None = option(
        None, "The attribute to count. Default: pos, or else upos, lemma or word."
    )
    n: int = option(3, N_HELP, ge=1, le=MAX_N)
    filter: Filter = option("paper", FILTER_HELP)
    wordings: int = option(3, "Number of wordings to show for a feature.", rare=True, ge=0, le=20)


@dataclass(frozen=True)
class _Counted:
    """What all tables are made from. The last feature pools the rare n-grams."""

    ngrams: Ngrams
    layout: Layout
    counts: list[Floats]  # of each feature in each group
    about: pl.DataFrame  # feature, wordings and query of each feature


@leads_with(divergence_finding)
def run(context: Context, options: Divergence) -> Result:
    if options.window and (options.against or options.reference):
        raise WorkbenchError("--window slides over periods, so it cannot go with two parts.")
    parts = compared_parts(context, options)
    attribute = options.attribute or _default_attribute(context, list(parts.values()))
    options = options.model_copy(update={"attribute": attribute})
    parts = {name: annotated_part(context, part, attribute) for name, part in parts.items()}
    if len(parts) == 1:
        layout = successive(context, options, next(iter(parts.values())), options.periods)
    else:
        layout = side_by_side(context, options, parts, options.periods)
    window = baselines.chosen_window(layout.years, options)
    found = _counted(context, layout, window, options)
    ngrams = found.ngrams

    tests = RateTests(ngrams, layout, options.min_documents)
    of_pairs = tests.of_pairs()
    trend = None if layout.years is None else tests.of_years(layout.years)
    features, comparisons = _features(found, of_pairs, trend, options)
    _note_tests(context, layout, of_pairs, features, options)
    chance = baselines.by_chance(ngrams, layout, options)
    baseline = baselines.baseline_columns([each.divergences for each in chance])
    comparisons = comparisons.select(pl.nth(0, 1, 2), *baseline, "tested", "significant")
    tables = {"features": features, "comparisons": comparisons.hstack(_sizes(found))}
    if trend:
        tables["typical"] = _typical(context, found, trend, chance, options)
    if window:
        table = baselines.window_table(context, ngrams, layout, window, options)
        if table is not None:
            tables["window"] = table

    def lines(row: Row, column: str | None) -> Result:
        labels = [(pair.label, pair.reference_label) for pair in layout.pairs]
        pair = layout.pairs[labels.index((row["period"], row["reference"]))]
        of_reference = column.startswith("reference") if column else not row["hits"]
        group = pair.reference if of_reference else pair.own
        return ngrams.lines(row["query"], layout.groups[group])

    def all_lines(row: Row, column: str | None) -> Result:
        return ngrams.lines(row["query"], np.arange(len(ngrams.rows)))

    sources, curves = {"features": lines}, {}
    if trend:
        sources["typical"] = all_lines
        curves = _curves(found, tables["typical"]["query"].head(CURVES))
    return Result(tables, figures(tables, curves), line_sources=sources)


def _default_attribute(context: Context, parts: list[Part]) -> str:
    name = next(
        name for name in _ATTRIBUTES if all(name in part.corpus.lexicon.countable for part in parts)
    )
    if name != "pos":
        context.note(f"There are no tags (pos), so the n-grams are of {name}.")
    return name


def _counted(
    context: Context, layout: Layout, window: baselines.Window | None, options: Divergence
) -> _Counted:
    groups_in_memory = max(len(layout.groups), 2 * window.steps if window else 0)
    groups_in_memory = max(groups_in_memory, layout.design.stratum_count)
    ngrams = Ngrams(context, options, layout.parts, groups=groups_in_memory)
    counts = in_parallel(ngrams.counts, layout.groups, "Counting by period")
    for pair in layout.pairs:
        for group, label in ((pair.own, pair.label), (pair.reference, pair.reference_label)):
            if not counts[group].any():
                raise WorkbenchError(
                    f"There is no n-gram of {options.n} tokens in {label}. "
                    "Try a lower --n, --filter none or wider --periods."
                )
    about = pl.DataFrame(
        [ngrams.names, wordings(context, ngrams, options.wordings, options.seed), ngrams.queries]
    )
    about = pl.concat([about, pl.DataFrame({"feature": [RARE]})], how="diagonal").rechunk()
    return _Counted(ngrams, layout, counts, about)


def _features(
    found: _Counted, tests: list[RateTest], trend: RateTest | None, options: Divergence
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The main table, and each comparison's KLD with its numbers of tests."""
    layout, counts = found.layout, found.counts
    contrasts = in_parallel(
        lambda pair: Contrast.of(counts[pair.own], counts[pair.reference], options.smoothing),
        layout.pairs,
    )
    shares = [own / own.sum() for own in counts]
    p_values = np.array(
        [
            test.p_values_for(shares[pair.own] > shares[pair.reference])
            for test, pair in zip(tests, layout.pairs, strict=True)
        ]
    )
    q_values = two_stage_q_values(p_values, trend.p_values if trend and len(tests) > 1 else None)
    pieces = [
        {
            "probability": contrast.probabilities,
            "reference_probability": contrast.reference_probabilities,
            "contribution": contrast.contributions,
            "hits": counts[pair.own].take(contrast.features).astype(np.int64),
            "reference_hits": counts[pair.reference].take(contrast.features).astype(np.int64),
            "p_value": p_values[number].take(contrast.features),
            "q_value": q_values[number].take(contrast.features),
        }
        for number, (pair, contrast) in enumerate(zip(layout.pairs, contrasts, strict=True))
    ]
    columns = {name: np.concatenate([own[name] for own in pieces]) for name in pieces[0]}
    named = found.about[np.concatenate([contrast.features for contrast in contrasts])]
    features = pl.DataFrame(columns, nan_to_null=True).select(
        *layout.labels([len(contrast.features) for contrast in contrasts]),
        named["feature"],
        *("probability", "reference_probability", "contribution"),
        (pl.col("q_value") <= options.alpha).alias("significant"),
        named["wordings"],
        *("hits", "reference_hits", "p_value", "q_value"),
        named["query"],
    )
    comparisons = pl.DataFrame(layout.labels([1] * len(contrasts))).with_columns(
        kld=pl.Series([contrast.contributions.sum() for contrast in contrasts]),
        tested=(~np.isnan(q_values)).sum(axis=1),
        significant=(q_values <= options.alpha).sum(axis=1),
    )
    return features, comparisons


def _sizes(found: _Counted) -> list[pl.Series]:
    """The documents and the tokens on each side of each comparison."""
    pairs, columns = found.layout.pairs, []
    sides = {"": [p.own for p in pairs], "reference_": [p.reference for p in pairs]}
    for prefix, numbers in sides.items():
        groups = [found.layout.groups[number] for number in numbers]
        columns += [
            pl.Series(f"{prefix}documents", list(map(found.ngrams.document_count, groups))),
            pl.Series(f"{prefix}size", [int(found.ngrams.sizes[rows].sum()) for rows in groups]),
        ]
    return columns


def _note_tests(
    context: Context,
    layout: Layout,
    tests: list[RateTest],
    features: pl.DataFrame,
    options: Divergence,
) -> None:
    if tested := features["significant"].count():
        context.note(
            f"Table features: {features['significant'].sum():,} of the {tested:,} rows that were "
            f"tested are significant. A test needs the feature in {options.min_documents} "
            "documents."
        )
    labelled = list(zip(layout.pairs, tests, strict=True))
    if confounded := some_of(pair.label for pair, test in labelled if test.confounded):
        context.note(confounded_note(options, f"being in {confounded}"))
    if little := some_of(pair.label for pair, test in labelled if test.too_little):
        context.note(
            f"Table features: there is too little to tell, and so no test, for {little}. A test "
            "needs several units on each side."
        )


def _typical(
    context: Context,
    found: _Counted,
    trend: RateTest,
    chance: list[baselines.Chance],
    options: Divergence,
) -> pl.DataFrame:
    """The features that rise in every comparison (Degaetano-Ortlieb & Teich 2016, Table 1).

    `significant` is for a rising trend over all years. `shuffled` is the mean number of features
    that are as typical as this one in a permutation.
    """
    counts = found.counts
    typical, totals = rising_throughout(
        [
            contributions(*smoothed(counts[pair.own], counts[pair.reference], options.smoothing))
            for pair in found.layout.pairs
        ]
    )
    # The correction is for all features, since these were picked for having risen.
    claimed = trend.rises.copy()
    claimed[typical] = True
    tests = significance(trend.p_values_for(claimed), options.alpha)[typical]
    shuffled = np.mean([np.searchsorted(-c.typical, -totals, side="right") for c in chance], axis=0)
    lengths = [len(each.typical) for each in chance]
    note = (
        f"Table typical: {counted(len(typical), 'feature')} rose in every comparison. With the "
        f"units shuffled, {np.mean(lengths):,.0f} did on average ({min(lengths):,} to "
        f"{max(lengths):,})."
    )
    if tested := tests["significant"].count():
        note += (
            f" {tests['significant'].sum():,} of the {tested:,} features tested are significant."
        )
    elif len(typical):
        note += " There is too little to tell which of them are significant."
    context.note(note)
    own = np.column_stack([group[typical] for group in counts])
    return found.about[typical].select(
        "feature",
        pl.Series("contribution", totals),
        tests["significant"],
        sparklines(own / [group.sum() for group in counts]),
        "wordings",
        pl.Series("hits", own.sum(axis=1)).cast(pl.Int64),
        tests["q_value"],
        pl.Series("shuffled", shuffled),
        "query",
    )


def _curves(found: _Counted, queries: pl.Series) -> dict[str, Floats]:
    """The rates per million tokens, in each period, of the features with these queries."""
    ngrams = found.ngrams
    sizes = np.array([ngrams.sizes[rows].sum() for rows in found.layout.groups])
    curves = {}
    for query in queries:
        feature = ngrams.queries.index_of(query) or 0
        curves[ngrams.names[feature]] = (
            np.array([own[feature] for own in found.counts]) * 1e6 / sizes
        )
    return curves
