"""Measure how predictable the fillers of a slot are in each period, as a sign of productivity."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from workbench.analyses.ngrams import surprisal_tables as tables
from workbench.analyses.ngrams.findings import surprisal_finding
from workbench.analyses.ngrams.period_models import Pattern, PeriodModels, Text
from workbench.analyses.ngrams.surprisal_series import (
    Series,
    SeriesOptions,
    all_series,
    model_texts,
)
from workbench.core.finding import Caveat, leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import confounded_note
from workbench.engine.fillers import fillers
from workbench.engine.groups import rows_equal_to
from workbench.engine.papers import TYPICALITY
from workbench.engine.selection import Selection
from workbench.query.coding import VARIANT
from workbench.query.concordance import running_text
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import DOCUMENT
from workbench.store.lexicon import plain_apostrophes

SENTENCE_START = "<s>"


class Surprisal(SeriesOptions):
    """Surprisal is -log2 p(word | the 3 words before it), under a language model of the hit's own
    period. Where it falls, the slot is being filled in more conventional ways. `ttr` is the
    type/token ratio of the hits' wordings, and `context_ttr` that of the words before the slot.

    The table `fillers` has each filler's average surprisal (AvS). `bands` has the shares of five
    bands of surprisal, `phrases` the commonest predictable phrases, and `hits` every hit.
    """

    main_options = ("query", "slot", "periods", "where")
    papers = (TYPICALITY,)
    handles_groups = True

    phrases: int = option(
        10, "Number of predictable phrases to list for each period.", rare=True, ge=1
    )

    def with_design_of(self, context: Context, corpus: StoredCorpus) -> Self:
        """A --unit that names a token attribute, and no metadata field, stands for --predict."""
        if self.unit not in corpus.lexicon.names or self.unit in corpus.documents.columns:
            return super().with_design_of(context, corpus)
        # Steps of version 0.1.0 always have such a --unit, and their folds were of documents.
        unit = None if self.equal_hits else DOCUMENT
        read = self.model_copy(update={"predict": self.unit, "unit": unit})
        return read.with_design_of(context, corpus)


@leads_with(surprisal_finding)
def run(context: Context, options: Surprisal) -> Result:
    series = all_series(context, options)
    texts, unit = model_texts(context, options, series)
    models = PeriodModels(context, texts, options, unit)
    if options.estimator == "mle":
        context.note(
            "With mle, surprisal follows the size of a period and the frequency of the pattern."
        )
    series = [_in_models(context, each, texts[each.text], models, options) for each in series]
    hits = _all_scored(context, series, texts, models, options)
    band, cuts = tables.banded(hits["surprisal"].to_numpy())
    hits = hits.with_columns(band)
    cells = pl.concat(
        pl.DataFrame(
            {"period": texts[each.text].timeline.periods.first[models.modelled(each.text)]}
        ).with_columns(series=number)
        for number, each in enumerate(series)
    )
    by_period, size = tables.period_table(hits, cells, cross_validated=options.has_equal_models)
    if tables.HELD in by_period:
        held = ", ".join(options.held)
        note = f"{tables.HELD} is the mean at a constant mix of {held}."
        context.note(Caveat(note, f"held constant: {held}"))
        if by_period[tables.HELD].count() < by_period["mean_surprisal"].count():
            context.note(confounded_note(options, "time"))
    if len(cuts):
        context.note(f"The bands are divided at {', '.join(f'{cut:.2f}' for cut in cuts)} bits.")
        context.note(f"Rarefied ratios are those expected in {counted(size, 'hit')}.")
    made = {
        "periods": by_period,
        "fillers": tables.filler_table(hits),
        "bands": tables.band_table(hits),
        "phrases": tables.phrase_table(hits, options.phrases),
    }
    figures = tables.figures(by_period, made["bands"], [each.name for each in series])
    made |= _hit_tables(series, hits)
    keys = pl.DataFrame([each.keys for each in series])
    made = {
        name: table.drop("series").with_columns(key.gather(table["series"]) for key in keys)
        for name, table in made.items()
    }
    if options.variant:
        cell = ["period", *(name for name in keys.columns if name != VARIANT)]
        share = pl.col("hits") / pl.col("hits").sum().over(cell)
        made["periods"] = made["periods"].with_columns(share=share.fill_nan(None))

    def hits_of(row: Row, column: str | None) -> Result:
        number = [each.keys for each in series].index({name: row[name] for name in keys.columns})
        own, selection = hits.filter(series=number), series[number].selection
        rows = np.ones(own.height, dtype=np.bool_)
        for name in {"period", "filler", "band", "phrase", "cpos", "cpos_end"} & row.keys():
            rows &= rows_equal_to(own[name], row[name])
        if "phrase" in row:
            rows &= own["band"].is_in(tables.PREDICTABLE).fill_null(False).to_numpy()
        scored = selection.hits.with_columns(surprisal=own["surprisal"], band=own["band"])
        return Selection.of(scored, selection.documents).lines(rows)

    return Result(made, figures, line_sources=dict.fromkeys(made, hits_of))


def _in_models(
    context: Context, series: Series, text: Text, models: PeriodModels, options: Surprisal
) -> Series:
    """Keep the hits that have a token in the slot, and lie in a period with a model."""
    selection = series.selection.in_documents(
        np.isin(text.timeline.of_document, models.modelled(series.text))
    )
    filled = selection.found.slot(options.slot) >= 0
    if empty := int((selection.kept & ~filled).sum()):
        context.note(f"Left out: {counted(empty, 'hit')} with nothing in the slot.")
    return replace(series, selection=selection.take_found(filled))


def _all_scored(
    context: Context,
    series: list[Series],
    texts: dict[str, Text],
    models: PeriodModels,
    options: Surprisal,
) -> pl.DataFrame:
    """One row a hit, as `surprisal_tables` describes."""
    patterns = []
    for each in series:
        selection = each.selection
        # Hits outside a sample are not scored, but the models would still learn from them.
        slots = selection.found.slot(options.slot)[selection.kept | selection.unseen]
        patterns.append(models.pattern(each.text, each.name, slots))
    # Corpora and groups are compared with each other. Variants are different patterns.
    variants = [each.keys.get(VARIANT) for each in series]
    training_hits = {}
    for variant in dict.fromkeys(variants):
        own = [p for p, name in zip(patterns, variants, strict=True) if name == variant]
        training_hits[variant] = count = models.common_hits(own)
        if count:
            whose = f" of {variant}" if variant else ""
            context.note(f"Each model learned from {counted(count, 'hit')}{whose}.")
    scored = []
    for number, each in enumerate(series):
        line, design = texts[each.text].timeline, texts[each.text].design
        documents = each.selection.hits.documents
        table = _scored(each, models, patterns[number], training_hits[variants[number]], options)
        scored.append(
            table.with_columns(
                series=number,
                period=line.periods.first[line.of_document[documents]],
                unit=design.units[documents].astype(np.int64),
                stratum=design.strata[documents],
            )
        )
    return pl.concat(scored, rechunk=True)


def _scored(
    series: Series,
    models: PeriodModels,
    pattern: Pattern,
    training_hits: int | None,
    options: Surprisal,
) -> pl.DataFrame:
    hits, corpus = series.selection.hits, series.selection.corpus
    found = fillers(series.selection, options.slot, options.attribute)
    word, *before = map(models.spelled, models.grams(corpus, found.positions))
    # However much of the context lies before the sentence, a single mark stands for it.
    history = [before[-1].fill_null(SENTENCE_START), *reversed(before[:-1])]
    return pl.DataFrame(
        {
            "cpos": hits.start.astype(np.int64),
            "cpos_end": hits.end.astype(np.int64),
            "slot_cpos": found.positions.astype(np.int64),
            "filler": found.words.gather(found.ids),
            "wording": plain_apostrophes(running_text(corpus, hits.start, hits.end + 1)),
            "context": pl.select(
                pl.concat_str(history, separator=" ", ignore_nulls=True)
            ).to_series(),
            "surprisal": models.surprisal(pattern, found.positions, training_hits),
        },
        nan_to_null=True,
    ).with_columns(phrase=pl.col("context") + " " + word)


def _hit_tables(series: list[Series], hits: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """One table for each side of a comparison, since a later step takes one corpus's hits."""
    sides: dict[str, list[pl.DataFrame]] = {}
    for number, each in enumerate(series):
        own = each.selection.hits
        documents = own.corpus.documents.select("document", "year")[own.documents]
        columns = ["cpos", "cpos_end", "slot_cpos", "period", "context", "filler", "surprisal"]
        scores = hits.filter(series=number).select(*columns, "band", "series")
        table = pl.DataFrame([own.ids(), *documents, *scores])
        sides.setdefault("reference_hits" if each.is_reference else "hits", []).append(table)
    return {name: pl.concat(own).sort("cpos", "cpos_end") for name, own in sides.items()}
