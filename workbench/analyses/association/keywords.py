"""Rank the words that set one part of a corpus apart from another, or from another corpus."""

from dataclasses import replace

import numpy as np
import polars as pl

from workbench.analyses.association.keywords_finding import keywords_finding
from workbench.core.arrays import Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.finding import leads_with
from workbench.core.result import Result, Row
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.annotated import annotated_documents
from workbench.engine.comparison import ComparisonOptions, Part, compared_design, compared_parts
from workbench.engine.context import Context
from workbench.engine.counts import document_counts
from workbench.engine.design import DesignOptions, note_contrasts
from workbench.engine.fillers import default_attribute
from workbench.engine.ranking_figure import ranking_figure
from workbench.engine.selection import lines_at
from workbench.engine.timeline import real_documents
from workbench.stats import association
from workbench.stats.inference.contrast import Contrasts, group_contrasts
from workbench.stats.inference.counts import Counts
from workbench.stats.inference.design import numbered
from workbench.stats.inference.discovery import FALSE_DISCOVERY_RATE, benjamini_hochberg

_PERMUTATIONS = 99


class Keywords(ComparisonOptions, DesignOptions):
    """The documents that --where picks are compared with the rest, with --against, or with
    --reference. `significant` comes from permutations of whole units. `keyness` is G2 without the
    document that favours the word most, so one long document cannot make a keyword.
    """

    main_options = ("where", "against", "reference", "attribute")
    mended_faults = ("The test of `significant` could not pass in a small part of a corpus.",)

    attribute: str | None = option(
        None, "What is counted. Default: lemma, or word if there are no lemmas."
    )
    min_count: int = option(
        1,
        "List only words with at least this count in both parts together.",
        metavar="N",
        rare=True,
        ge=1,
    )


@leads_with(keywords_finding)
def run(context: Context, options: Keywords) -> Result:
    whole = options.model_copy(update={"reference": options.reference or options.corpus})
    parts = compared_parts(context, whole)
    first, second = parts.values()
    attribute = default_attribute(first.corpus, options.attribute)
    if attribute not in second.corpus.lexicon.countable:
        attribute = default_attribute(second.corpus, options.attribute)
    first, second = (_annotated(context, part, attribute) for part in (first, second))
    words = first.corpus.lexicon[attribute].values
    if second.corpus is not first.corpus:
        others = first.corpus.lexicon.types_of(attribute, second.corpus.lexicon[attribute].values)
        words = pl.concat([words, others]).unique(maintain_order=True)

    own, reference = _counts(first, attribute, words), _counts(second, attribute, words)
    sides = np.repeat([0, 1], [len(own.sizes), len(reference.sizes)])
    contrasts = group_contrasts(
        own.followed_by(reference),
        compared_design(context, options, first, second),
        sides,
        np.array([0]),
        _PERMUTATIONS,
        options.seed,
    )
    note_contrasts(context, options, contrasts, list(parts)[:1])
    own, reference = _by_document(first, own), _by_document(second, reference)
    context.note(f"{_size_in_words(own)}, against {_size_in_words(reference)}.")
    table = _table(words, own, reference, contrasts).filter(
        pl.col("observed") + pl.col("reference") >= options.min_count
    )

    def lines(row: Row, column: str | None) -> Result:
        side = second if column == "reference" or not row["observed"] else first
        lexicon = side.corpus.lexicon
        word = lexicon.types_of(attribute, pl.Series([row["word"]]))
        positions = side.corpus.find(lexicon[attribute].codes_with(word.to_list()))
        return lines_at(side.corpus, positions, positions, side.documents)

    return Result(
        {"keywords": table},
        ranking_figure(table, "keywords", "keyness"),
        line_sources={"keywords": lines},
        facts={"parts": list(parts)},
    )


def _counts(part: Part, attribute: str, words: pl.Series) -> Counts:
    """The part's documents by `words`."""
    values = part.corpus.lexicon[attribute]
    of_code: Ints = values.ids
    if values.values is not words:
        own = values.values
        if attribute == "lemma":  # the other corpus may write it with other capitals
            own = own.str.to_lowercase().replace_strict(words.str.to_lowercase(), words)
        numbers = own.cast(pl.Enum(words)).to_physical().to_numpy()
        of_code = numbers.astype(np.int32).take(of_code)
    counts = document_counts(part.corpus, of_code, len(words), part.documents)
    rows = (np.cumsum(part.documents, dtype=np.int32) - 1).take(counts.rows)
    return replace(counts, rows=rows, sizes=counts.sizes[part.documents])


def _annotated(context: Context, part: Part, attribute: str) -> Part:
    documents = part.documents & annotated_documents(context, part.corpus, [attribute])
    if not documents.any():
        raise WorkbenchError(
            f"One side of the comparison has no {attribute}. Try --attribute word."
        )
    return Part(part.corpus, documents)


def _by_document(part: Part, counts: Counts) -> Counts:
    """With the parts of a document, such as its speakers' turns, in one row."""
    if part.corpus is part.corpus.whole:
        return counts
    documents = numbered(real_documents(part.corpus)[part.documents])
    return counts.merged(documents, int(documents.max()) + 1)


def _size_in_words(counts: Counts) -> str:
    tokens, documents = int(counts.sizes.sum()), len(counts.sizes)
    return f"{counted(tokens, 'token')} in {counted(documents, 'document')}"


def _without_best(counts: Counts, chosen: Mask) -> tuple[Ints, Ints]:
    """Each word's count, and the size. For `chosen` words, less the document with most of it."""
    best = np.zeros(counts.width, dtype=np.int64)  # a count in the high bits, and its document
    if len(counts.sizes) > 1:
        np.maximum.at(best, counts.features, counts.counts.astype(np.int64) << 32 | counts.rows)
    best[~chosen] = 0
    sizes = counts.sizes.astype(np.int64)
    size_of_best = np.where(best > 0, sizes[best & 0xFFFFFFFF], 0)
    return counts.totals.astype(np.int64) - (best >> 32), sizes.sum() - size_of_best


def _table(words: pl.Series, own: Counts, reference: Counts, contrasts: Contrasts) -> pl.DataFrame:
    size, other_size = int(own.sizes.sum()), int(reference.sizes.sum())
    observed, elsewhere = own.totals.astype(np.int64), reference.totals.astype(np.int64)
    g2 = association.signed_g2(observed, observed + elsewhere, np.array(size), size + other_size)
    own_count, own_size = _without_best(own, g2 >= 0)
    other_count, others_size = _without_best(reference, g2 < 0)
    keyness = association.signed_g2(
        own_count, own_count + other_count, own_size, own_size + others_size
    )
    q_values = benjamini_hochberg(contrasts.p_values[0])
    # A word counts only if the test points the way that its row does.
    significant = (q_values <= FALSE_DISCOVERY_RATE) & (contrasts.statistic[0] * g2 > 0)
    table = pl.DataFrame(
        {
            "word": words,
            "observed": observed,
            "expected": (observed + elsewhere) * (size / (size + other_size)),
            "reference": elsewhere,
            "keyness": keyness.clip(g2.clip(max=0), g2.clip(min=0)),
            "significant": significant,
            "log_ratio": association.log_ratio(observed, size, elsewhere, other_size),
            "g2": g2,
            "documents": own.spread,
            "dispersion": association.dispersion(
                own.features, own.counts, own.sizes[own.rows] / size, len(words)
            ),
            "per_million": observed / size * 1e6,
            "reference_per_million": elsewhere / other_size * 1e6,
        },
        nan_to_null=True,
    )
    band = pl.col("significant").cast(pl.Int8) * pl.col("g2").sign()
    table = table.sort(-band, -pl.col("keyness").round_sig_figs(9), "word")
    if contrasts.too_little[0]:
        return table.with_columns(significant=pl.lit(None, pl.Boolean))
    return table
