"""Count a query's hits by period, with their types and hapaxes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from workbench.analyses.frequency_differences import differences
from workbench.analyses.frequency_figures import frequency_figures
from workbench.analyses.frequency_finding import frequency_finding
from workbench.analyses.frequency_series import Productivity, Series, Tally
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.finding import Caveat, leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.task import progress
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.fillers import fillers
from workbench.engine.groups import by_documents, group_names, group_parts
from workbench.engine.options import NamedValues, PeriodOptions, QueryOptions, name_and_value
from workbench.engine.running import group_values
from workbench.engine.selection import Selection, select
from workbench.engine.sizes import with_sizes
from workbench.engine.timeline import Timeline, timeline
from workbench.query.coding import VARIANT
from workbench.stats.inference.intervals import Estimated, PeriodShares, garwood, student
from workbench.stats.productivity import TypeCounts, common_sample_size
from workbench.store.lines import holds_lines
from workbench.store.sized_lines import NoSizes, line_weights

_MILLION = 1e6
_NOT_HELD = {"hold": "none"}


class Frequency(QueryOptions, PeriodOptions, DesignOptions):
    """Rates are per million tokens, with 95% intervals that allow for differences between authors
    and between their texts. Types and hapaxes grow with the number of hits, so compare periods by
    the rarefied counts. The table `differences` tests those.
    """

    main_options = ("query", "periods", "where", "group")
    handles_groups = True
    mended_faults = (
        "Intervals were too narrow where a period had few texts. Rarefied counts now have them.",
    )

    sample_size: int | None = option(
        None,
        "The number of hits to rarefy to. Default: that of the smallest period that has at least "
        "a third of the median.",
        metavar="N",
        rare=True,
        ge=1,
    )
    beside: NamedValues = option(
        [], "Another query for the same table and plot.", metavar="NAME=QUERY", rare=True
    )
    compare: list[str] = option(
        [], "Another corpus to run the query on.", metavar="CORPUS", rare=True
    )


@leads_with(frequency_finding)
def run(context: Context, options: Frequency) -> Result:
    series = list(_all_series(context, options))
    if not series:
        raise WorkbenchError(f"No document in these periods has a {options.group}.")
    filled = np.concatenate([each.filled for each in series])
    size = options.sample_size or common_sample_size(filled)
    productivities = [each.productivity(size) for each in series]
    shares = _shares(series, options)
    tables = []
    for number, each in enumerate(series):
        progress("Intervals", number, len(series))
        tables.append(_table(each, shares.get(number, {}), productivities[number]))
    table = pl.concat(tables, how="diagonal_relaxed")
    _add_notes(context, options, series, size)

    def lines(row: Row, column: str | None) -> Result:
        own = next(each for each in series if each.keys.items() <= row.items())
        return own.lines(row["period"], column)

    def compared_lines(row: Row, column: str | None) -> Result:
        own = next(each for each in series if each.name == row["series"])
        return own.lines(row["period"], row["measure"])

    subject = (
        f" of {options.query}" if isinstance(options.query, str) and not options.beside else ""
    )
    figures = frequency_figures(table, list(series[0].keys), subject, size)
    if not any(each.sized for each in series):
        figures = [figure for figure in figures if figure.name != "frequency"]
    return Result(
        {"frequency": table, "differences": differences(series, productivities)},
        figures,
        line_sources={"frequency": lines, "differences": compared_lines},
        facts={"series": [(each, _competition(each, options)) for each in series]},
    )


def _add_notes(context: Context, options: Frequency, series: list[Series], size: int) -> None:
    if size:
        note = f"Rarefied counts are those expected in {counted(size, 'hit')}."
        if fewer := sum(int((each.filled < size).sum()) for each in series):
            note += f" {counted(fewer, 'period')} with fewer got no such value."
        context.note(note)
    if any(each.estimate.scaled or each.is_download_sample for each in series):
        context.note(
            "`hits` is scaled up from the sample in each period, and lies between hits_low and "
            "hits_high. Types and hapaxes are those of the sample."
        )
    if any(each.sized and not each.sized.rates.fit.comparable.all() for each in series):
        context.note(confounded_note(options, "time"))


def _all_series(context: Context, options: Frequency) -> Iterator[Series]:
    main = options.query if isinstance(options.query, str) else "query"
    others = [name_and_value(text, "--beside", "QUERY") for text in options.beside]
    for corpus in [options.corpus, *options.compare]:
        own = options.model_copy(update={"corpus": corpus})
        for name, query in [(main, None), *others]:
            keys: dict[str, Any] = {"corpus": corpus} if options.compare else {}
            if options.beside:
                keys["query"] = name
            whole = select(context, own, query)
            if not holds_lines(whole.corpus):
                yield from _series_of(context, own, whole, keys)
                continue
            try:
                # The notes of an attempt that fails would describe rates that are not given.
                attempt = replace(context, notes=[])
                found = list(_sized_series(attempt, own, whole, keys))
                context.notes += attempt.notes
            except NoSizes as error:
                context.note(Caveat(f"There are no rates. {error}", "no sizes, and so no rates"))
                found = list(_series_of(context, own.model_copy(update=_NOT_HELD), whole, keys))
            yield from found


def _series_of(
    context: Context, options: Frequency, whole: Selection, keys: dict[str, Any]
) -> Iterator[Series]:
    periods = timeline(context, whole.corpus, whole.documents, options.periods)
    design = design_of(context, options, whole.corpus, periods.of_document >= 0)
    for own_keys, part in _parts(context, options, whole):
        if len(own_periods := periods.in_documents(part.documents)):
            found = fillers(part, options.slot, options.attribute)
            yield Series(keys | own_keys, part, own_periods, found, design)
        else:
            context.note(f"Left out, with no text in the periods: {own_keys['group']}.")


def _sized_series(
    context: Context, options: Frequency, whole: Selection, keys: dict[str, Any]
) -> Iterator[Series]:
    """The rates of concordance lines come from the user's sizes, and all else from the lines."""
    sized, count = with_sizes(context, whole, options), len(whole.documents)
    periods = timeline(context, sized.corpus, sized.documents, options.periods)
    portions = design_of(context, options, sized.corpus, sized.documents)
    not_held = options.model_copy(update=_NOT_HELD)
    design = design_of(context, not_held, whole.corpus, periods.of_document[:count] >= 0)
    for own_keys, part in _parts(context, options, whole):
        own = sized.in_group(options.group, own_keys["group"]) if options.group else sized
        if VARIANT in own_keys:
            own = own.in_group(VARIANT, own_keys[VARIANT])
        own.require_size()
        if not len(own_periods := periods.in_documents(own.documents)):
            context.note(f"Left out, with no size in the periods: {own_keys['group']}.")
            continue
        tally = Tally(own, own_periods, portions, line_weights(sized.corpus))
        of_lines = Timeline(whole.corpus, own_periods.periods, own_periods.of_document[:count])
        found = fillers(part, options.slot, options.attribute)
        yield Series(keys | own_keys, part, of_lines, found, design, tally)


def _parts(
    context: Context, options: Frequency, whole: Selection
) -> Iterator[tuple[dict[str, Any], Selection]]:
    """The hits of each group and variant."""
    groups: list[tuple[dict[str, Any], Selection]] = [({}, whole)]
    if group := options.group:
        values = group_values(context, options, group, whole)
        groups = [({"group": value}, whole.in_group(group, value)) for value in values]
    for keys, part in groups:
        if whole.variants and VARIANT not in group_names(group):
            for name in whole.variants:
                yield keys | {VARIANT: name}, part.in_group(VARIANT, name)
        else:
            yield keys, part


def _competition(series: Series, options: Frequency) -> tuple[object, ...] | None:
    """What a series has in common with its rivals, with whom it shares one set of hits.

    Rivals are the variants, or else the values of a code or of a slot. None if it has no rivals.
    """
    if VARIANT in series.keys:
        return tuple(value for key, value in series.keys.items() if key != VARIANT)
    corpus = series.selection.corpus
    if not options.group or by_documents(corpus, options.group):
        return None
    parts = group_parts(options.group, series.keys["group"])
    fields = [value for name, value in parts.items() if by_documents(corpus, name)]
    return (*(value for key, value in series.keys.items() if key != "group"), *fields)


def _shares(series: list[Series], options: Frequency) -> dict[int, dict[str, Floats]]:
    """The columns on its share, for each series (by its number) that has rivals."""
    competitions = defaultdict(list)
    for number, each in enumerate(series):
        if (key := _competition(each, options)) is not None:
            competitions[key].append(number)
    columns = {}
    for numbers in competitions.values():
        rivals = [series[number] for number in numbers]
        trials = np.sum([rival.counts for rival in rivals], axis=0)
        for number, each in zip(numbers, rivals, strict=True):
            columns[number] = _columns("share", _shares_of(each, trials).as_counted, _known(each))
        sized = [rival.sized for rival in rivals if rival.sized]
        if not sized or sized[0].sample.design.stratum_count == 1:
            continue
        trials = np.sum([rival.counts for rival in sized], axis=0)
        all_rates = np.sum([rival.rates.at_constant_mix.value for rival in sized], axis=0)
        for number, tally in zip(numbers, sized, strict=True):
            held = _shares_of(tally, trials).at_constant_mix(tally.rates, all_rates)
            columns[number] |= _columns("share_held", held, _known(tally))
    return columns


def _shares_of(tally: Tally, trials: Floats) -> PeriodShares:
    return PeriodShares(tally.sample, tally.counts * tally.seen_share, trials * tally.seen_share)


def _known(tally: Tally) -> Floats:
    """1 for each period, but NaN for one that a sample has missed."""
    return np.where(tally.estimate.known, 1, np.nan)


def _columns(name: str, estimated: Estimated, factor: Floats | float = 1) -> dict[str, Floats]:
    names = name, f"{name}_low", f"{name}_high"
    return {column: values * factor for column, values in zip(names, estimated, strict=True)}


def _possible(rates: Estimated) -> Estimated:
    """A very uncertain rate's interval ends at one hit for each token."""
    return rates._replace(high=np.minimum(rates.high, np.maximum(rates.value, 1)))


def _table(series: Series, shares: dict[str, Floats], productivity: Productivity) -> pl.DataFrame:
    periods, estimate, number = series.timeline, series.estimate, len(series.timeline)
    per_million, sized = _known(series) * _MILLION, series.sized
    unknown = np.full(number, np.nan)
    rates = _possible(sized.rates.as_counted) if sized else Estimated(unknown, unknown, unknown)
    sizes = sized.timeline.sizes if sized else unknown
    is_scaled = estimate.scaled or series.is_download_sample
    kinds = {
        name: np.bincount(series.types.rows[chosen], minlength=number)
        for name, chosen in series.kinds_of_type().items()
    }
    filled = np.where(series.filled > 0, series.filled, np.nan)
    columns: dict[str, Any] = {
        "period": periods.periods.first,
        "size": pl.Series(sizes, nan_to_null=True).cast(pl.Int64),
        "hits": series.hits if is_scaled else series.hits.astype(np.int64),
        "per_million": series.hits / sizes * _MILLION,
        "types": kinds["types"],
        "hapaxes": kinds["hapaxes"],
        **{key: [value] * number for key, value in series.keys.items()},
        **{name: values for name, values in shares.items() if "held" not in name},
        "per_million_low": rates.low * per_million,
        "per_million_high": rates.high * per_million,
    }
    if is_scaled:
        columns["hits_low"], columns["hits_high"] = (
            garwood(series.hits, 1 / series.seen_in_period)
            if series.is_download_sample
            else estimate.interval()
        )
        columns["found"] = estimate.found.astype(np.int64)
        columns["seen"] = (estimate.found - estimate.unseen).astype(np.int64)
    design = series.sample.design
    columns |= {
        "types_rarefied": productivity.values.types,
        "hapaxes_rarefied": productivity.values.hapaxes,
        "new_types": kinds["new_types"],
        "corpus_hapaxes": kinds["corpus_hapaxes"],
        "type_token_ratio": kinds["types"] / filled,
        "baayen_p": kinds["hapaxes"] / filled,
        "documents": design.by_documents().units_in(series.sample.periods, number),
        "last": periods.periods.last,
        "units": design.units_in(series.sample.periods, number),
    }
    if sized and sized.sample.design.stratum_count > 1:
        held = _possible(sized.rates.at_constant_mix)
        columns |= _columns("per_million_held", held, per_million) | shares
    for kind, values, errors in zip(
        TypeCounts._fields, productivity.values, productivity.errors, strict=True
    ):
        low, high = student(values, errors, productivity.freedom)
        least = 1 if kind == "types" else 0  # any sample has a type, but it may have no hapax
        columns[f"{kind}_rarefied_low"] = low.clip(min=least)
        columns[f"{kind}_rarefied_high"] = high.clip(max=productivity.size)
    return pl.DataFrame(columns, nan_to_null=True)
