"""Ask a masked language model what fills a slot, and compare that with the collexemes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from workbench.analyses.association.collostructions import StrengthOptions, ranked, simple_cells
from workbench.analyses.language_models.contextual import named_model, places_at
from workbench.analyses.language_models.findings import probe_finding
from workbench.analyses.language_models.model_vocabulary import Vocabulary
from workbench.analyses.language_models.probe_figures import probe_figures
from workbench.core.arrays import Floats, distinct
from workbench.core.errors import FileError, WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import LineSource, Result, Row
from workbench.core.step import option
from workbench.core.wording import counted, some_of
from workbench.engine import papers
from workbench.engine.context import Context
from workbench.engine.fillers import fillers
from workbench.engine.options import PeriodOptions, QueryOrTableOptions
from workbench.engine.selection import Selection, by_period_and_variant, select
from workbench.engine.sources import Inline, Lines
from workbench.engine.timeline import timeline
from workbench.neural.libraries import require_extra
from workbench.neural.transformer import MAX_PIECES, Place, Transformer, load_transformer
from workbench.query.sorting import sample_rows
from workbench.stats.overlap import rank_biased_overlap
from workbench.stats.productivity import common_sample_size

MASK = re.compile(r"\[mask\]|<mask>", re.IGNORECASE)
SAMPLE = 2_000  # a minute or two with BERT; a mean's standard error is then under 0.012
SMALLEST_SAMPLE = 100
MAX_SENTENCES = 1_000_000
PERSISTENCES = np.arange(1, 100) / 100


class Probe(QueryOrTableOptions, PeriodOptions, StrengthOptions):
    """The slot is masked in each hit's sentence, and the model's predictions are averaged. The
    table `collexemes` sets them beside the corpus's own fillers. `overlap` gives the rank-biased
    overlap of the two rankings, for each value of its parameter p. With --periods or --variant,
    each period or variant is probed separately. This needs the extra `neural`.
    """

    main_options = ("query", "slot", "periods", "model")
    papers = (papers.PROBES, papers.RANK_BIASED_OVERLAP, papers.COLLOSTRUCTIONS)

    former_defaults: ClassVar[Mapping[str, Any]] = {"equal_lists": False}

    sentences: Lines | None = option(
        None,
        "A file to use in place of a corpus. Each line is a sentence with [MASK] in it.",
        metavar="FILE",
    )
    model: str = option(
        "google-bert/bert-base-cased", "A name on the Hugging Face hub, or a folder."
    )
    top: int = option(
        50, "Number of predictions, and of collexemes, to compare.", metavar="K", ge=1
    )
    p: float = option(
        0.9, "The overlap's parameter p. Near 0, only the first ranks count.", gt=0, lt=1
    )
    sample: int | None = option(
        None,
        "Maximum number of hits to mask in each period or variant. "
        f"Default: about {SAMPLE:,} in all.",
        metavar="N",
        ge=1,
        le=MAX_SENTENCES,
    )
    ranking: Lines | None = option(
        None,
        "With --sentences: collexemes to compare with, one on each line, the strongest first.",
        metavar="FILE",
        rare=True,
    )
    baseline: str | None = option(
        None, "The tokens that the collexemes are measured against.", metavar="CQL", rare=True
    )
    equal_lists: bool = option(
        True,
        "Compare the same number of collexemes in every period and variant, since a short list "
        "overlaps more easily.",
        rare=True,
    )
    pieces: int = option(
        MAX_PIECES,
        "Maximum number of word pieces in a sentence. A longer one is cut around the mask.",
        metavar="N",
        rare=True,
        ge=8,
        le=MAX_PIECES,
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.corpus) == bool(self.sentences):
            raise ValueError("Give either a CORPUS and a QUERY, or --sentences FILE.")
        if self.ranking and not self.sentences:
            raise ValueError("--ranking goes with --sentences. A corpus has its own collexemes.")
        if self.sentences:
            self.unused(
                "for --sentences", "query", "group", "periods", "sample", "slot", "baseline"
            )
        return self


@dataclass(frozen=True)
class _Part:
    """The hits of one period and variant."""

    labels: dict[str, int | str]
    selection: Selection

    @property
    def name(self) -> str:
        return " ".join(map(str, self.labels.values()))


@leads_with(probe_finding)
def run(context: Context, options: Probe) -> Result:
    require_extra()
    if options.sentences:
        return _probe_sentences(context, options, options.sentences)
    parts = _parts(context, options)
    model = load_transformer(named_model(context, options.model), predicting=True)
    vocabulary = Vocabulary(model, parts[0].selection.corpus)
    size = options.sample or max(SAMPLE // len(parts), SMALLEST_SAMPLE)
    measured = [_collexemes(context, options, part) for part in parts]
    depths = _depths(context, options, parts, measured)
    each = [
        _probe_part(options, part, vocabulary, collexemes, size, depth)
        for part, collexemes, depth in zip(parts, measured, depths, strict=True)
    ]
    tables = {
        name: pl.concat(
            own[name].with_columns(**{key: pl.lit(value) for key, value in part.labels.items()})
            for part, own in zip(parts, each, strict=True)
        )
        for name in each[0]
    }
    masked, slots = tables["summary"].select(pl.sum("sentences", "hits")).row(0)
    if masked < slots:
        context.note(f"Masked: a sample of {masked:,} of {slots:,} hits. --sample sets its size.")

    def lines(of_row: Callable[[Row], str | None], row: Row, column: str | None) -> Result:
        part = next(p for p in parts if all(row[k] == v for k, v in p.labels.items())).selection
        found, filler = fillers(part, options.slot, options.attribute), of_row(row)
        return part.lines(found.positions >= 0 if filler is None else found.hits_with(filler))

    sources = {
        "predictions": partial(lines, lambda row: row["filler"]),
        "collexemes": partial(lines, lambda row: row["word"]),
        "summary": partial(lines, lambda row: None),
    }
    return _result(context, options, tables, list(parts[0].labels), sources)


def _probe_sentences(context: Context, options: Probe, file: Inline) -> Result:
    places = _masked_lines(file)
    model = load_transformer(named_model(context, options.model), predicting=True)
    probabilities = model.mean_prediction(places, options.pieces)
    tables = {"predictions": _predictions(model, probabilities, options.top)}
    if options.ranking:
        words = list(dict.fromkeys(options.ranking.lines()))
        if not words:
            raise FileError(options.ranking.name, None, "it has no words. Write one a line.")
        numbers = model.word_numbers(words)
        collexemes = pl.DataFrame({"word": words, "one_token": numbers >= 0})
        # An uncased model's "accident" is the list's "Accident".
        names = pl.Series(model.words).scatter(
            numbers[numbers >= 0], collexemes.filter("one_token")["word"]
        )
        tables |= _compared(
            options, collexemes, names, probabilities, options.top, sentences=len(places)
        )
    context.note(f"The mean of {counted(len(places), 'sentence')}.")
    return _result(context, options, tables, [], {})


def _masked_lines(file: Inline) -> list[Place]:
    places = []
    for number, line in enumerate(file.text.splitlines(), 1):
        sides = MASK.split(" ".join(line.split()))
        if len(sides) == 2:
            places.append(Place(sides[0], "", sides[1]))
        elif line.strip():
            reason = f"a sentence needs one [MASK], and this has {len(sides) - 1 or 'none'}."
            raise FileError(file.name, number, reason)
    if not 0 < len(places) <= MAX_SENTENCES:
        reason = f"it needs 1 to {MAX_SENTENCES:,} sentences, one a line, each with [MASK]."
        raise FileError(file.name, None, reason)
    return places


def _parts(context: Context, options: Probe) -> list[_Part]:
    selection = select(context, options)
    if empty := int((selection.hits.slot(options.slot) < 0).sum()):
        context.note(f"Left out: {counted(empty, 'hit')} with nothing in the slot.")
    line = (
        timeline(context, selection.corpus, selection.documents, options.periods)
        if options.periods
        else None
    )
    parts = [_Part(*part) for part in by_period_and_variant(selection, line)]
    filled: list[_Part] = []
    hitless: list[_Part] = []
    for part in parts:
        if (part.selection.hits.slot(options.slot) >= 0).any():
            filled.append(part)
        else:
            hitless.append(part)
    if not filled:
        raise WorkbenchError("There is no hit whose slot could be masked. Try it with `search`.")
    if hitless:
        context.note(f"Left out for want of hits: {some_of([part.name for part in hitless])}.")
    return filled


def _collexemes(context: Context, options: Probe, part: _Part) -> pl.DataFrame:
    found = fillers(part.selection, options.slot, options.attribute)
    own = Context(context.folder)
    cells = simple_cells(own, part.selection, found, options.baseline, options.word_lists)
    for note in own.notes:
        context.note(f"{part.name}: {note}".removeprefix(": "))
    return ranked(cells.measured(options))


def _depths(
    context: Context, options: Probe, parts: list[_Part], collexemes: list[pl.DataFrame]
) -> list[int]:
    """How many collexemes of each part are compared. A short list would overlap more easily."""
    lengths = np.array([min(_attracted(own).height, options.top) for own in collexemes])
    if not options.equal_lists or not np.ptp(lengths):
        return [options.top] * len(parts)
    depth = common_sample_size(lengths)
    context.note(f"Each overlap is with the first {counted(depth, 'collexeme')}.")
    if short := some_of(part.name for part, n in zip(parts, lengths, strict=True) if n < depth):
        context.note(f"With fewer collexemes than that, there is too little to tell: {short}.")
    return [depth if length >= depth else 0 for length in lengths]


def _probe_part(
    options: Probe,
    part: _Part,
    vocabulary: Vocabulary,
    measured: pl.DataFrame,
    size: int,
    depth: int,
) -> dict[str, pl.DataFrame]:
    selection, model = part.selection, vocabulary.model
    found = fillers(selection, options.slot, options.attribute)
    slots = distinct(found.positions[found.positions >= 0])
    masked = slots[sample_rows(np.zeros(len(slots), np.int8), size, options.seed)]
    probabilities = model.mean_prediction(
        places_at(selection.corpus, masked),
        options.pieces,
        f"{part.name}: Filling the masks".removeprefix(": "),
    )
    names, predictable = vocabulary.as_fillers(found)
    collexemes = measured.select(
        "word", "observed", "expected", "strength", one_token=pl.col("word").is_in(predictable)
    )
    predictions = _predictions(model, probabilities, options.top, filler=names).join(
        collexemes.select("observed", "strength", filler="word"),
        on="filler",
        how="left",
        maintain_order="left",
    )
    return {
        "predictions": predictions.with_columns(pl.col("observed").fill_null(0)),
        **_compared(
            options, collexemes, names, probabilities, depth, hits=len(slots), sentences=len(masked)
        ),
    }


def _predictions(
    model: Transformer, probabilities: Floats, top: int, **more: pl.Series
) -> pl.DataFrame:
    table = pl.DataFrame({"word": model.words, "probability": probabilities, **more})
    return (
        _likeliest_first(table)
        .head(top)
        .select(
            "word",
            "probability",
            (pl.col("probability") / pl.col("probability").sum()).alias("top_probability"),
            _rank("rank"),
            *more,
        )
    )


def _likeliest_first(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort("probability", "word", descending=[True, False])


def _rank(name: str) -> pl.Expr:
    return pl.int_range(1, pl.len() + 1).alias(name)


def _attracted(collexemes: pl.DataFrame) -> pl.DataFrame:
    if "expected" not in collexemes:  # a list from --ranking
        return collexemes
    return collexemes.filter(pl.col("observed") > pl.col("expected"))


def _compared(
    options: Probe,
    collexemes: pl.DataFrame,
    names: pl.Series,
    probabilities: Floats,
    depth: int,
    **sizes: int,
) -> dict[str, pl.DataFrame]:
    """The tables `collexemes`, `overlap` and `summary`, for the first `depth` collexemes.

    `names` and `probabilities` have one value for each of the model's words. A name is the filler
    that the word is a form of.
    """
    words = names.unique(maintain_order=True)
    totals = np.bincount(names.cast(pl.Enum(words)).to_physical().to_numpy(), probabilities)
    predicted = _likeliest_first(pl.DataFrame({"word": words, "probability": totals}))
    table = collexemes.with_columns(_rank("rank")).join(
        predicted.with_columns(_rank("model_rank")), on="word", how="left", maintain_order="left"
    )
    of_model = predicted["word"].head(options.top).to_list()
    of_corpus = _attracted(table)["word"].head(depth).to_list()
    curve = rank_biased_overlap(of_model, of_corpus, np.append(PERSISTENCES, options.p))
    summary = {
        **sizes,
        "collexemes": len(of_corpus),
        "shared": len(set(of_model) & set(of_corpus)),
        "p": options.p,
        "rbo": curve[-1],
    }
    return {
        "collexemes": table.select(pl.exclude("one_token"), "one_token"),
        "overlap": pl.DataFrame({"p": PERSISTENCES, "rbo": curve[:-1]}, nan_to_null=True),
        "summary": pl.DataFrame([summary]).fill_nan(None),
    }


def _result(
    context: Context,
    options: Probe,
    tables: dict[str, pl.DataFrame],
    labels: list[str],
    sources: Mapping[str, LineSource],
) -> Result:
    if "collexemes" in tables:
        split = tables["collexemes"].filter(~pl.col("one_token"))["word"]
        if words := split.unique(maintain_order=True).to_list():
            context.note(f"Not one token, so the model cannot predict them: {some_of(words)}.")
        if not labels and (overlap := tables["summary"]["rbo"][0]) is not None:
            context.note(
                f"Rank-biased overlap with the collexemes: {overlap:.3f} at p = {options.p}."
            )
    return Result(tables, probe_figures(tables, labels), line_sources=sources)
