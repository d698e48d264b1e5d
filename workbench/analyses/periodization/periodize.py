"""Find the stages in a construction's history, by clustering neighbouring periods (VNC)."""

from dataclasses import replace
from typing import Annotated, Literal, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, model_validator

from workbench.analyses.periodization import measures
from workbench.analyses.periodization.finding import stages_finding
from workbench.analyses.periodization.meaning import Meanings
from workbench.analyses.periodization.measures import Measure
from workbench.analyses.periodization.profiles import DocumentProfile
from workbench.analyses.periodization.series_profiles import series_profile
from workbench.analyses.periodization.stage_tables import Profile, Stages, stage_result
from workbench.analyses.periodization.word_counts import read_word_counts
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
from workbench.engine.sizes import with_sizes
from workbench.engine.sources import Inline, Source
from workbench.engine.tallies import Estimate
from workbench.engine.timeline import InPeriods, Timeline, timeline
from workbench.query.coding import VARIANT
from workbench.stats import stages, vnc
from workbench.stats.blas import one_thread
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.design import Design
from workbench.stats.inference.held import pooled
from workbench.stats.inference.intervals import PeriodRates, PeriodSample
from workbench.store.lines import holds_lines
from workbench.store.sized_lines import SizedLines, line_weights

By = Literal["frequency", "types", "hapaxes", "share", "collexemes", "meaning"]
_BY_FILLERS = ("collexemes", "meaning")
Laid = TypeVar("Laid", bound=InPeriods)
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

    counts: Source | None = option(
        None,
        "In place of a corpus, for --by types, hapaxes, collexemes or meaning: a table with the "
        "columns word, year and count, or with a word in each row and a column for each period.",
        metavar="SOURCE",
        rare=True,
    )

    @property
    def word_counts(self) -> str | Inline | None:
        """The table of words by period. It may also be given as --series."""
        if self.counts is None and self.by != ["frequency"]:
            return self.series
        return self.counts

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        tables = [name for name in ("series", "counts") if getattr(self, name) is not None]
        if tables and (self.corpus or self.group or len(tables) > 1):
            raise ValueError(
                f"--{tables[0]} takes the place of a corpus and of the options that need one."
            )
        if tables:
            self.unused(f"with --{tables[0]}", "unit", "hold")
        if self.word_counts is not None and {"frequency", "share"} & set(self.by):
            raise ValueError(
                "A table of words needs --by types, hapaxes, collexemes or meaning. For rates, "
                "give --series a table with the columns year, count and size."
            )
        if self.word_counts is not None and self.by == ["meaning"] and not self.vectors:
            raise ValueError("A table has no texts to build vectors from. Give --vectors.")
        if not self.by or (set(self.by) & set(_BY_FILLERS) and len(self.by) > 1):
            raise ValueError("Give --by collexemes or meaning alone, or any of the other measures.")
        if self.vectors and self.by != ["meaning"]:
            raise ValueError("--vectors is for --by meaning.")
        if "share" in self.by and len(self.variant) < 2:
            raise ValueError("--by share needs two or more --variant NAME=QUERY.")
        return self


@leads_with(stages_finding)
def run(context: Context, options: Periodize) -> Result:
    if options.word_counts is not None:
        return _from_word_counts(context, options, options.word_counts)
    if options.series is not None:
        periods, profile = series_profile(
            context, options.series, options.periods, standardize=options.distance != "cosine"
        )
        _check_length(len(periods))
        return _staged(context, options, periods, periods, profile)

    selection = select(context, options)
    if "frequency" in options.by:
        selection = with_sizes(context, selection, options)
    unpooled = timeline(context, selection.corpus, selection.documents, options.periods)
    if not (unpooled.of_document[selection.hits.documents] >= 0).any():
        raise WorkbenchError(" ".join(["There are no hits to periodize.", *context.notes[:1]]))
    design = design_of(context, options, selection.corpus, unpooled.of_document >= 0)
    if options.by == ["meaning"]:
        meanings = Meanings.of(context, selection, unpooled, options, options.vectors)
        result, pools = _by_meaning(context, options, meanings, unpooled, design)
        return meanings.interpreted(_with_lines(result, selection, pools), pools)
    hits = np.bincount(selection.hits.documents, minlength=len(unpooled.of_document))
    # A rate needs no hits, unless it is scaled up from a sample that missed some period.
    needs_hits = options.by != ["frequency"] or not Estimate(selection, unpooled).known.all()
    pools = _pooled(context, options, unpooled, hits, needs_hits=needs_hits)
    sample = pools.sample(design)
    own = [_measure(options, selection, pools, sample, by) for by in dict.fromkeys(options.by)]
    result = _staged(
        context, options, pools.periods, unpooled.periods, DocumentProfile(own, sample)
    )
    return _with_lines(result, selection, pools)


def _from_word_counts(context: Context, options: Periodize, source: str | Inline) -> Result:
    """A table shows no texts or authors, so its own periods are the units of the test."""
    words, counts, unpooled = read_word_counts(context, source, options.periods)
    design = Design.independent(len(counts.sizes))
    if options.vectors:
        meanings = Meanings.of_table(context, words, counts, options.vectors, options.seed)
        return meanings.interpreted(*_by_meaning(context, options, meanings, unpooled, design))
    pools = _pooled(context, options, unpooled, counts.sizes)
    sample, counts = pools.sample(design), counts.take_rows(pools.documents)
    own = [_of_fillers(options, counts, sample, by) for by in dict.fromkeys(options.by)]
    return _staged(context, options, pools.periods, unpooled.periods, DocumentProfile(own, sample))


def _by_meaning(
    context: Context, options: Periodize, meanings: Meanings, unpooled: Laid, design: Design
) -> tuple[Result, Laid]:
    """The test finds the boundaries before periods are pooled, so that pools cannot hide one."""
    _check_length(len(unpooled))
    with one_thread():
        measure = meanings.measure(unpooled)
        found, boundaries = None, _NO_BOUNDARIES
        tested = DocumentProfile([measure], unpooled.sample(design))
        # The stages of a table that is too short for a test are read off the scree plot.
        tests_first = not options.stages and (bool(options.corpus) or not tested.has_too_little)
        if tests_first:
            boundaries = _suggested(context, options, tested, len(unpooled), None)
            support = tested.split_support(boundaries, options.resamples, options.seed)
        pools = _pooled(context, options, unpooled, meanings.hits_with_vectors, boundaries)
        if tests_first:
            years = unpooled.periods.first[boundaries]
            found = Stages(
                pools.periods.index(years), support, not tested.has_too_little, years, years
            )
        profile = DocumentProfile([measure], pools.sample(design))
        result = _staged(context, options, pools.periods, unpooled.periods, profile, found)
    return result, pools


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


def _fewest_hits(options: Periodize, hits: int, *, needs_hits: bool) -> int:
    """How many hits each pool must have."""
    if options.by == ["frequency"]:
        return max(options.min_hits or 0, options.sample_size or 0, int(needs_hits))
    wanted = options.min_hits
    if wanted is None:
        wanted = min(POOL, max(hits // _POOLS_OF_A_RARE_PATTERN, 2))
    return max(wanted, options.sample_size or 1)


def _pooled(
    context: Context,
    options: Periodize,
    periods: Laid,
    by_document: Ints | Floats,
    boundaries: Ints = _NO_BOUNDARIES,
    *,
    needs_hits: bool = True,
) -> Laid:
    """A period with few hits would split off first for that alone, so neighbours are pooled.

    `by_document` has the number of hits that count. No pool crosses one of the `boundaries`.
    """
    hits = periods.totals(by_document).astype(np.int64)
    fewest = _fewest_hits(options, int(hits.sum()), needs_hits=needs_hits)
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
    if len(words) == 1:
        raise WorkbenchError(
            f"The slot never varies: it always holds '{found.words[int(words[0])]}'. To periodize "
            f"by {by}, mark a slot that varies with @, or name one with --slot."
        )
    return _of_fillers(options, counts, sample, by)


def _of_fillers(options: Periodize, counts: Counts, sample: PeriodSample, by: By) -> Measure:
    fewest = int(sample.totals(counts.sizes).min())
    if fewest < (options.sample_size or 1):
        raise WorkbenchError(
            "The slot is empty in too many hits. Make it required, or raise --min-hits."
        )
    if by == "collexemes":
        return measures.collexeme_strengths(counts, sample.design.strata)
    assert by in ("types", "hapaxes")
    return measures.productivity(counts, by, None if options.raw else options.sample_size or fewest)


def _rates(
    selection: Selection, periods: Timeline, sample: PeriodSample, *, as_shares: bool
) -> Measure:
    """The rate of the hits or of each variant, or each variant's share."""
    names = selection.variants
    parts = [selection.in_group(VARIANT, name) for name in names] or [selection]
    table = np.array([Estimate(part, periods).by_document[periods.documents] for part in parts]).T
    table *= line_weights(selection.corpus)[periods.documents, None]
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
    has_sizes = isinstance(selection.corpus, SizedLines) or not holds_lines(selection.corpus)
    if sample.design.stratum_count == 1 or not has_sizes:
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
    if options.corpus or merges is None:
        context.note(
            "There is too little to tell whether there are stages: with so few units or hits, no "
            "split could pass the test. To describe these texts, set --stages."
        )
        return _NO_BOUNDARIES
    number = stages.elbow(merges)
    unless = ", unless it has the columns count and size" if options.word_counts is None else ""
    context.note(
        f"Read off the scree plot, and untested: {counted(number, 'stage')}. So short a series is "
        f"too little to tell by a test{unless}."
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
