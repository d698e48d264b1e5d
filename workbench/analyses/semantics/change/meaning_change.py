"""Rank words by how much their use changed, or show how one word's did."""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, model_validator

from workbench.analyses.semantics.change import figures
from workbench.analyses.semantics.change.company import GAINED, LOST, Company
from workbench.analyses.semantics.change.history import History, sides_of_column
from workbench.analyses.semantics.change.period_counts import context_words
from workbench.analyses.semantics.change.use_vectors import (
    CountVectors,
    ModelVectors,
    UseVectors,
    spread_over_units,
)
from workbench.analyses.semantics.change.uses import EARLY, LATE, DatedText, Uses
from workbench.analyses.semantics.change.word_lists import (
    Words,
    WordSource,
    frequent_words,
    listed_words,
)
from workbench.analyses.semantics.change.wording import CONTROL_CONDITION, change_finding
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.finding import Caveat, leads_with
from workbench.core.phrases import years
from workbench.core.result import LineSource, Result, Row
from workbench.core.step import option
from workbench.core.task import in_parallel
from workbench.core.wording import counted
from workbench.engine.annotated import annotated_documents
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.equal_periods import equal_timeline
from workbench.engine.fillers import default_attribute
from workbench.engine.options import CorpusOptions, PeriodOptions, joined_names
from workbench.engine.selection import lines_at
from workbench.engine.timeline import document_mask, timeline
from workbench.engine.word_choice import WORD_CLASS_HELP, class_codes, word_codes
from workbench.stats.blas import one_thread
from workbench.stats.inference.design import FEWEST_UNITS
from workbench.stats.inference.discovery import FALSE_DISCOVERY_RATE, benjamini_hochberg
from workbench.stats.shift import Shifts

MAX_PERIODS = 100
MAX_MODEL_USES = 200_000
MAX_MODEL_USES_A_WORD = 4_000
_SAMPLED_USES = 4_000  # of each word, over all periods
_MODEL_USES = 200
_FEWEST_SAMPLED = 30  # in each period, however many there are
_STEPS_OF_THE_PATH = 6
_DESCRIBED_WORDS = 100  # the first rows, which get the columns `lost` and `gained`
_DESCRIBING_CONTEXTS = 3


class MeaningChange(CorpusOptions, PeriodOptions, DesignOptions):
    """Each use of a word gets a vector, from the words around it or from a language model.
    `distance` is how far the late uses lie from the early ones, and `baseline` is that distance
    when whole units, such as authors, are shuffled in time. `change` grows with the excess over the
    baseline. Without --periods, the first half of the text is compared with the second. With
    --word, further tables show how that word changed.
    """

    main_options = ("word", "periods", "word_class", "where")
    papers = (CONTROL_CONDITION,)

    word: str | None = option(
        None,
        "Show how this word changed, such as plane or plane/NOUN. Default: rank all words.",
        metavar="WORD",
        label="Only this word",
    )
    words: WordSource | None = option(
        None,
        "Rank only these words: a list, or a table with the column word.",
        metavar="SOURCE",
        label="Only these words",
    )
    word_class: Annotated[str | None, BeforeValidator(joined_names)] = option(
        None, WORD_CLASS_HELP, metavar="CLASSES", pick="word_classes"
    )
    model: str | None = option(
        None,
        "A transformer in place of the counts: its name on the Hugging Face hub, or a folder.",
        metavar="M",
    )
    min_count: int | None = option(
        None,
        "Minimum frequency of the words that are ranked. Default: one that grows with the corpus.",
        metavar="N",
        ge=2,
    )
    attribute: str | None = option(
        None, "What words are told apart by. Default: lemma, or norm without lemmas.", rare=True
    )
    top: int = option(
        10, "Number of contexts, neighbours and lines of each kind.", metavar="N", rare=True, ge=1
    )
    sample: int | None = option(
        None,
        f"Number of uses of each word that are read in each period. Default: {_SAMPLED_USES:,} "
        f"in all periods together, or {_MODEL_USES} with a --model.",
        metavar="N",
        rare=True,
        ge=2,
        le=10_000,
    )
    permutations: int = option(
        200, "Number of permutations.", metavar="N", rare=True, ge=39, le=10_000
    )
    save_counts: str | None = option(
        None,
        "The name of the model that holds the counts for SQL. Default: CORPUS_by_period, which "
        "the next run replaces.",
        metavar="NAME",
        rare=True,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.word and self.words:
            raise ValueError("Give --word or --words, not both.")
        if self.model and not (self.word or self.words):
            raise ValueError("A --model is too slow for all words. Give it --words or a --word.")
        if self.word or self.words:
            self.unused("where the words are given", "min_count")
        if self.save_counts and self.group:
            raise ValueError("Each group has its own counts. Save them without --group.")
        return self


@leads_with(change_finding)
def run(context: Context, options: MeaningChange) -> Result:
    attribute = default_attribute(context.corpus(options.corpus), options.attribute)
    text = _dated_text(context, attribute, options)
    words = _words(context, text, attribute, options)
    is_one_word = len(words) == 1 and bool(options.word or options.words)
    counts = None
    if is_one_word or not options.model:
        contexts = context_words(context, text, attribute, options.save_counts)
        counts = CountVectors(text, contexts, options.seed)
    uses = _sampled(words, options)
    measure: UseVectors | None = counts
    if options.model:
        measure = ModelVectors(context, text, attribute, options.model, uses)
    assert measure is not None
    company = Company(text, attribute)
    with one_thread():
        shifts = _shifts(words, uses, measure, options)
        table = _ranking(context, words, shifts, measure.change(shifts), options)
        tables = {"change": _described(table, uses, company)}
        drawn, sources = figures.ranking_of_words(table), {"change": _lines_of_words(words)}
        if counts and is_one_word:
            steps = text.timeline
            if not options.periods:
                steps = equal_timeline(context, text.corpus, text.documents, _STEPS_OF_THE_PATH)
            history = History(
                words, uses.of(0), measure, counts, company, steps, options.top, options.seed
            )
            tables |= {
                "contexts": company.changes(history.positions, options.top),
                "neighbours": history.neighbours(),
                "lines": history.typical_lines(),
                "path": history.path(),
            }
            sources |= history.line_sources()
            drawn = figures.path_among_neighbours(history, tables["neighbours"])
            drawn += figures.distance_over_time(history, tables["path"])
    facts = {
        "early": years(*text.years_of(EARLY)),
        "late": years(*text.years_of(LATE)),
        "periods": len(text.timeline),
    }
    return Result(tables, drawn, line_sources=sources, facts=facts)


def _dated_text(context: Context, attribute: str, options: MeaningChange) -> DatedText:
    corpus = context.corpus(options.corpus)
    needed = [attribute, "upos"] if options.word_class else [attribute]
    corpus.lexicon.require(*needed)
    chosen = document_mask(context, corpus, options.where)
    chosen = chosen & annotated_documents(context, corpus, needed)
    if options.periods:
        line = timeline(context, corpus, chosen, options.periods)
    else:
        line = equal_timeline(context, corpus, chosen, 2)
    if len(line) < 2:
        raise WorkbenchError(
            f"A change needs two periods, and all of this text is from {line.periods.labels()[0]}. "
            "Choose other --periods, or more text."
        )
    if not options.periods:
        halves = " and ".join(line.periods.labels())
        context.note(f"The two halves of the text are {halves}; --periods sets others.")
    if len(line) > MAX_PERIODS:
        raise WorkbenchError(
            f"Up to {MAX_PERIODS} periods can be compared, and these are {len(line):,}. Choose "
            "wider --periods."
        )
    return DatedText(line, design_of(context, options, corpus, line.of_document >= 0))


def _words(context: Context, text: DatedText, attribute: str, options: MeaningChange) -> Words:
    wanted = class_codes(text.corpus, options.word_class)
    if options.word:
        name, codes = word_codes(context, text.corpus, attribute, options.word)
        return Words(text, pl.Series([name]), np.where(codes & wanted, 0, -1))
    if options.words:
        return listed_words(context, text, attribute, wanted, options.words)
    return frequent_words(context, text, attribute, wanted, options.min_count)


def _sampled(words: Words, options: MeaningChange) -> Uses:
    text, periods = words.text, len(words.text.timeline)
    usual = max(_SAMPLED_USES // periods, _FEWEST_SAMPLED)
    if not options.model:
        return Uses.drawn(text, words.of_code, len(words), options.sample or usual, options.seed)
    most = options.sample or max(_MODEL_USES // periods, _FEWEST_SAMPLED)
    if most * periods > MAX_MODEL_USES_A_WORD:
        raise WorkbenchError(
            f"A --model compares up to {MAX_MODEL_USES_A_WORD:,} uses of a word. Give a --sample "
            f"of at most {MAX_MODEL_USES_A_WORD // periods:,}."
        )
    if (count := int(words.by_period.clip(max=most).sum())) > MAX_MODEL_USES:
        raise WorkbenchError(
            f"A --model reads up to {MAX_MODEL_USES:,} uses, and these words have {count:,}. Give "
            "fewer --words, or a smaller --sample."
        )
    uses = Uses.drawn(text, words.of_code, len(words), max(usual, 2 * most), options.seed)
    return spread_over_units(text, uses, most, options.seed)


def _can_pass(context: Context, text: DatedText, options: MeaningChange) -> bool:
    """Whether the units can be arranged in enough ways for any word to be significant."""
    blocks = text.blocks
    ways = blocks.log_arrangements(np.flatnonzero(np.isin(blocks.groups, text.periods_of(EARLY))))
    if ways < 1e-9 and options.held:
        held = " and ".join(options.held)
        context.note(
            Caveat(confounded_note(options, "time"), f"{held} and time cannot be told apart")
        )
    can_pass = bool(ways >= np.log(2 / FALSE_DISCOVERY_RATE))
    units = text.units_by_side(np.flatnonzero(text.documents))
    if can_pass and units.min() < FEWEST_UNITS:
        span = years(*text.years_of(int(units.argmin())))
        few = f"{span} has only {counted(int(units.min()), 'unit')}"
        context.note(Caveat(f"{few}. The result describes these texts, not the language.", few))
    return can_pass


def _shifts(words: Words, uses: Uses, measure: UseVectors, options: MeaningChange) -> Shifts:
    text = words.text
    compare = measure.comparer(text, options.permutations, options.seed)
    units = text.units_by_side(np.flatnonzero(text.documents))
    fewest_units = np.minimum(FEWEST_UNITS, (units + 1) // 2)
    if options.word or options.words:
        fewest_units = np.minimum(2, units)
    distances = np.full((len(words), options.permutations + 1), np.nan)

    def measure_word(word: int) -> None:
        positions = uses.of(word)
        documents = text.corpus.document_of(positions)
        if (text.units_by_side(documents) >= fewest_units).all():
            distances[word] = compare(positions)

    in_parallel(measure_word, range(len(words)), "Comparing the periods")
    return Shifts.of(distances)


def _ranking(
    context: Context, words: Words, shifts: Shifts, change: Floats, options: MeaningChange
) -> pl.DataFrame:
    """The main table, with the `number` that each word has in `words`."""
    p_values = shifts.p_values
    if not _can_pass(context, words.text, options):
        p_values = np.full(len(words), np.nan)
    columns = {
        "word": words.names,
        "change": change,
        "baseline": shifts.baseline,
        "distance": shifts.distance,
        "p_value": p_values,
        "q_value": benjamini_hochberg(p_values),
        "early": words.by_side[EARLY],
        "late": words.by_side[LATE],
        "class": words.classes(),
    }
    table = pl.DataFrame(columns, nan_to_null=True).with_row_index("number")
    significant = table["q_value"] <= FALSE_DISCOVERY_RATE
    table = table.insert_column(4, significant.alias("significant"))
    if not options.word and not options.words and (narrow := table["change"].null_count()):
        context.note(f"Not ranked: {counted(narrow, 'frequent word')} that too few units use.")
        table = table.drop_nulls("change")
    return table.sort(-pl.col("change").round_sig_figs(6), "word", nulls_last=True)


def _described(table: pl.DataFrame, uses: Uses, company: Company) -> pl.DataFrame:
    """The table with a few lost and gained contexts of its first words."""
    numbers = table.drop_nulls("change")["number"].head(_DESCRIBED_WORDS).to_list()
    changes = in_parallel(lambda n: company.changes(uses.of(n), _DESCRIBING_CONTEXTS), numbers)
    for direction in (LOST, GAINED):
        texts = [", ".join(each.filter(direction=direction)["context"]) for each in changes]
        column = pl.Series(direction, texts, pl.String).replace("", None)
        table = table.with_columns(column.extend_constant(None, table.height - len(texts)))
    return table.drop("number")


def _lines_of_words(words: Words) -> LineSource:
    text, corpus = words.text, words.text.corpus

    def lines(row: Row, column: str | None) -> Result:
        positions = corpus.find(words.of_code == words.names.index_of(row["word"]))
        sides = sides_of_column(column)
        documents = text.sides == sides[0] if len(sides) == 1 else text.documents
        return lines_at(corpus, positions, positions, documents)

    return lines
