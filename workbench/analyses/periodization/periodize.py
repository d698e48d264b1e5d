"""Find the stages in a construction's history, by clustering neighbouring periods (VNC)."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from workbench.analyses.periodization import measures
from workbench.analyses.periodization.finding import stages_finding
from workbench.analyses.periodization.meaning import Meanings
from workbench.analyses.periodization.measures import Measure
from workbench.analyses.periodization.profiles import DocumentProfile
from workbench.analyses.periodization.series_profiles import series_profile
from workbench.analyses.periodization.stage_tables import Profile, Stages, stage_result
from workbench.analyses.semantics.vocabulary import VECTORS_HELP
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.periods import Periods
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.fillers import fillers
from workbench.engine.options import PeriodOptions, QueryOrTableOptions, comma_separated
from workbench.engine.selection import Selection, select
from workbench.engine.sources import Source
from workbench.engine.tallies import Estimate
from workbench.engine.timeline import Timeline, timeline
from workbench.query.coding import VARIANT
from workbench.stats import stages, vnc
from workbench.stats.blas import one_thread
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.design import Design
from workbench.stats.inference.held import pooled
from workbench.stats.inference.intervals import PeriodRates, PeriodSample

By = Literal["frequency", "types", "hapaxes", "share", "collexemes", "meaning"]
_BY_FILLERS = ("collexemes", "meaning")
POOL = 200  # hits
_POOLS_OF_A_RARE_PATTERN = 8
_NO_BOUNDARIES: Ints = np.zeros(0, dtype=np.int64)


class Periodize(QueryOrTableOptions, PeriodOptions, DesignOptions):
    """The main table lists the merges. In the table `stages`, a split counts only if it passes a
    permutation test of whole units at the 1% level. `support` is the share of resamples that find
    the boundary at a stage's start again. Later steps take the stages as --periods step:NAME. By
    meaning, `semtyp` ranks each stage's fillers against its neighbours, and `map` plots them.
    """

    main_options = ("query", "by", "periods", "where")
    mended_faults = (
        "The test of stages missed changes of meaning, and could not pass on a short series. A "
        "boundary inside pooled periods is now a range.",
    )
    papers = (papers.VNC, papers.PERIODIZATION)

    by: Annotated[list[By], BeforeValidator(comma_separated)] = option(
        ["frequency"], "What to compare periods by. Several of the first four may be combined."
    )
    vectors: str | None = option(None, f"For --by meaning. {VECTORS_HELP}", metavar="MODEL")
    stages: int | None = option(
        None, "Number of stages. Default: the number that the test suggests.", metavar="N", ge=1
    )
    distance: Literal["sd", "cv", "means", "euclidean", "cosine"] | None = option(
        None,
        "The distance between clusters. Default: sd (the standard deviation of their values "
        "together) for one series, euclidean on z-scores for several, and cosine for collexemes "
        "and meaning. cv is sd divided by the mean, and means is the difference of the means.",
        rare=True,
    )
    min_hits: int | None = option(
        None,
        f"Pool neighbouring periods until each has this many hits. Default: {POOL} or fewer, and "
        "0 for frequency.",
        metavar="N",
        rare=True,
        ge=0,
    )
    sample_size: int | None = option(
        None, "The number of hits to rarefy types and hapaxes to.", metavar="N", rare=True, ge=1
    )
    raw: bool = option(
        False, "Raw counts of types and hapaxes, which grow with the number of hits.", rare=True
    )
    resamples: int = option(
        100, "Number of resamples for `support`.", metavar="N", rare=True, ge=1, le=100_000
    )
    series: Source | None = option(
        None,
        "In place of a corpus, a table: year,value; year,count,size; year and several columns; "
        "or year,feature,value.",
        metavar="SOURCE",
        rare=True,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.series is not None and (self.corpus or self.group or self.by != ["frequency"]):
            raise ValueError(
                "--series takes the place of a corpus and of the options that need one."
            )
        if self.series is not None:
            self.unused("with --series", "unit", "hold")
        if not self.by or (set(self.by) & set(_BY_FILLERS) and len(self.by) > 1):
            raise ValueError("Give --by collexemes or meaning alone, or any of the other measures.")
        if self.vectors and self.by != ["meaning"]:
            raise ValueError("--vectors is for --by meaning.")
        if "share" in self.by and len(self.variant) < 2:
            raise ValueError("--by share needs two or more --variant NAME=QUERY.")
        return self


@leads_with(stages_finding)
def run(context: Context, options: Periodize) -> Result:
    if options.series is not None:
        periods, profile = series_profile(
            context, options.series, options.periods, standardize=options.distance != "cosine"
        )
        _check_length(len(periods))
        return _staged(context, options, periods, periods, profile)

    selection = select(context, options)
    unpooled = timeline(context, selection.corpus, selection.documents, options.periods)
    if not (unpooled.of_document[selection.hits.documents] >= 0).any():
        raise WorkbenchError(" ".join(["There are no hits to periodize.", *context.notes[:1]]))
    design = design_of(context, options, selection.corpus, unpooled.of_document >= 0)
    if options.by == ["meaning"]:
        return _by_meaning(context, options, selection, unpooled, design)
    pools = _pooled(context, options, selection, unpooled, selection.hits.documents)
    sample = pools.sample(design)
    own = [_measure(options, selection, pools, sample, by) for by in dict.fromkeys(options.by)]
    result = _staged(
        context, options, pools.periods, unpooled.periods, DocumentProfile(own, sample)
    )
    return _with_lines(result, selection, pools)


def _by_meaning(
    context: Context, options: Periodize, selection: Selection, unpooled: Timeline, design: Design
) -> Result:
    """The test finds the boundaries before periods are pooled, so that pools cannot hide one."""
    meanings = Meanings.of(context, selection, unpooled, options, options.vectors)
    _check_length(len(unpooled))
    with one_thread():
        measure = meanings.measure(unpooled)
        found, boundaries = None, _NO_BOUNDARIES
        if not options.stages:
            tested = DocumentProfile([measure], unpooled.sample(design))
            boundaries = _suggested(context, options, tested, len(unpooled), None)
            support = tested.split_support(boundaries, options.resamples, options.seed)
        documents = meanings.documents_with_vectors
        pools = _pooled(context, options, selection, unpooled, documents, boundaries)
        if not options.stages:
            years = unpooled.periods.first[boundaries]
            found = Stages(
                pools.periods.index(years), support, not tested.has_too_little, years, years
            )
        profile = DocumentProfile([measure], pools.sample(design))
        result = _staged(context, options, pools.periods, unpooled.periods, profile, found)
    return meanings.interpreted(_with_lines(result, selection, pools), pools)


def _with_lines(result: Result, selection: Selection, pools: Timeline) -> Result:
    def lines(row: Row, column: str | None) -> Result:
        documents = pools.during(row["first" if "first" in row else "period"], row["last"])
        return selection.lines(documents[selection.hits.documents])

    return replace(result, line_sources=dict.fromkeys(result.names, lines))


def _check_length(periods: int) -> None:
    if periods < 2:
        raise WorkbenchError(
            "VNC needs two or more periods. Use narrower --periods, or a lower --min-hits."
        )


def _fewest_hits(options: Periodize, selection: Selection, periods: Timeline, hits: int) -> int:
    """How many hits each pool must have."""
    if options.by == ["frequency"]:
        # A rate needs no hits, unless it is scaled up from a sample that missed some period.
        needed = 0 if Estimate(selection, periods).known.all() else 1
        return max(options.min_hits or 0, options.sample_size or 0, needed)
    wanted = options.min_hits
    if wanted is None:
        wanted = min(POOL, max(hits // _POOLS_OF_A_RARE_PATTERN, 2))
    return max(wanted, options.sample_size or 1)


def _pooled(
    context: Context,
    options: Periodize,
    selection: Selection,
    periods: Timeline,
    documents: Ints,
    boundaries: Ints = _NO_BOUNDARIES,
) -> Timeline:
    """A period with few hits would split off first for that alone, so neighbours are pooled.

    `documents` has the document of each hit that counts. No pool crosses one of the `boundaries`.
    """
    of_hit = periods.of_document[documents]
    hits = np.bincount(of_hit[of_hit >= 0], minlength=len(periods))
    fewest = _fewest_hits(options, selection, periods, int(hits.sum()))
    stretches = zip([0, *boundaries], np.split(hits, boundaries), strict=True)
    firsts = np.concatenate([first + pooled(own, fewest) for first, own in stretches])
    _check_length(len(firsts))
    if len(firsts) == len(periods):
        return periods
    context.note(
        f"{len(periods)} periods were pooled into {len(firsts)}, to have at least "
        f"{counted(fewest, 'hit')} each. --min-hits changes that."
    )
    lasts = np.append(firsts[1:], len(periods)) - 1
    return periods.regrouped(Periods(periods.periods.first[firsts], periods.periods.last[lasts]))


def _measure(
    options: Periodize, selection: Selection, periods: Timeline, sample: PeriodSample, by: By
) -> Measure:
    if by in ("frequency", "share"):
        return _rates(selection, periods, sample, as_shares=by == "share")
    found = fillers(selection, options.slot, options.attribute)
    used = (found.ids >= 0) & (periods.of_document[selection.hits.documents] >= 0)
    words, word = np.unique(found.ids[used], return_inverse=True)
    rows = np.searchsorted(periods.documents, selection.hits.documents[used])
    counts = Counts.of_pairs(rows, word, (len(periods.documents), len(words)))
    fewest = int(sample.totals(counts.sizes).min())
    if fewest < (options.sample_size or 1):
        raise WorkbenchError(
            "The slot is empty in too many hits. Make it required, or raise --min-hits."
        )
    if len(words) == 1:
        raise WorkbenchError(
            f"The slot never varies: it always holds '{found.words[int(words[0])]}'. To periodize "
            f"by {by}, mark a slot that varies with @, or name one with --slot."
        )
    if by == "collexemes":
        return measures.collexeme_strengths(counts, sample.design.strata)
    assert by != "meaning"
    return measures.productivity(counts, by, None if options.raw else options.sample_size or fewest)


def _rates(
    selection: Selection, periods: Timeline, sample: PeriodSample, *, as_shares: bool
) -> Measure:
    """The rate of the hits or of each variant, or each variant's share."""
    names = selection.variants
    parts = [selection.in_group(VARIANT, name) for name in names] or [selection]
    table = np.array([Estimate(part, periods).by_document[periods.documents] for part in parts]).T
    sizes = selection.corpus.document_sizes[periods.documents].astype(float)
    shown = len(parts)
    if as_shares:
        shown = 1 if len(names) == 2 else shown  # the second share follows from the first
        labels = [f"share of {name}" for name in names[:shown]]
        measure = measures.rate(Counts.of_table(table[:, :shown], table.sum(axis=1)), labels, 1)
    else:
        selection.require_size()
        labels = [f"{name} per million" for name in names or ["hits"]]
        measure = measures.rate(Counts.of_table(table, sizes), labels, 1e6)
    if sample.design.stratum_count == 1:
        return measure
    exposures = [sample.totals(PeriodRates(sample, counts, sizes).exposures) for counts in table.T]
    factors: Floats = (sample.totals(sizes) / np.array(exposures)).T
    if as_shares:
        hits = np.array([sample.totals(counts) for counts in table.T]).T
        factors *= (hits.sum(axis=1) / (hits * factors).sum(axis=1).clip(min=1e-300))[:, None]
    return replace(measure, to_constant_mix=factors[:, :shown])


def _rule(options: Periodize, dimensions: int) -> vnc.Distance:
    if options.distance in ("sd", "cv") and dimensions > 1:
        raise WorkbenchError(
            f"--distance {options.distance} is for one series. Use euclidean or cosine."
        )
    if options.distance == "means":
        return "euclidean"
    if options.distance is not None:
        return options.distance
    if options.by[0] in _BY_FILLERS:
        return "cosine"
    return "sd" if dimensions == 1 else "euclidean"


def _suggested(
    context: Context, options: Periodize, profile: Profile, periods: int, merges: vnc.Merges | None
) -> Ints:
    """The boundaries that pass the test."""
    if profile.is_confounded:
        context.note(confounded_note(options, "time"))
    if not profile.has_too_little:
        boundaries = stages.significant_boundaries(profile, periods, options.seed, merges)
        context.note(f"Suggested: {counted(len(boundaries) + 1, 'stage')}.")
        return boundaries
    if options.series is None or merges is None:
        context.note(
            "There is too little to tell whether there are stages: with so few units or hits, no "
            "split could pass the test. To describe these texts, set --stages."
        )
        return _NO_BOUNDARIES
    number = stages.elbow(merges)
    context.note(
        f"Read off the scree plot, and untested: {counted(number, 'stage')}. So short a series is "
        "too little to tell by a test, unless it has the columns count and size."
    )
    return merges.boundaries(number)


def _staged(
    context: Context,
    options: Periodize,
    periods: Periods,
    unpooled: Periods,
    profile: Profile,
    found: Stages | None = None,
) -> Result:
    """Cluster the periods, and cut the dendrogram into stages unless they were `found` before."""
    rule = _rule(options, profile.vectors.shape[1])
    merges = vnc.cluster(profile.vectors, rule)
    if found is None:
        if (options.stages or 0) > len(periods):
            raise WorkbenchError(f"There are only {len(periods)} periods to make stages of.")
        boundaries = suggested = _suggested(context, options, profile, len(periods), merges)
        if options.stages:
            boundaries = merges.boundaries(options.stages)
        support = stages.support(
            merges,
            boundaries,
            lambda random: profile.resample(boundaries, random),
            rule,
            options.resamples,
            options.seed,
        )
        # The change may lie anywhere after the start of one pool and before the end of the next.
        starts = np.append(unpooled.index(periods.first), len(unpooled))
        found = Stages(
            boundaries,
            support,
            tested=not profile.has_too_little and np.array_equal(boundaries, suggested),
            earliest=unpooled.first[starts[boundaries - 1] + 1],
            latest=unpooled.first[starts[boundaries + 1] - 1],
        )
    context.note(f"Distance: {rule}.")
    subject = f" of {options.query}" if isinstance(options.query, str) else ""
    title = f"Stages{subject}, by {' and '.join(options.by)}" if options.corpus else "Stages"
    return stage_result(title, periods, profile, merges, found, z_scores=len(options.by) > 1)
