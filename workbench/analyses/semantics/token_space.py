"""Concordance lines as vectors, their labels, and how well a map of them separates those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from workbench.analyses.semantics.labels import Labels, TokenSpaceOptions
from workbench.analyses.semantics.vectors.building import model_for
from workbench.analyses.semantics.vocabulary import rows_of_tokens, token_mask
from workbench.core.arrays import Floats, Ints, Mask, spans
from workbench.core.errors import WorkbenchError
from workbench.core.figure import Layer, Panel
from workbench.core.task import in_parallel
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, confounded_note, design_of
from workbench.engine.word_choice import function_word_codes
from workbench.query.concordance import Width
from workbench.query.hits import Hits
from workbench.stats.blas import slices
from workbench.stats.inference.design import FEWEST_UNITS, Design
from workbench.stats.mds import cosine_scaling
from workbench.stats.separation import FOLDS, Separation, balanced_accuracy, separation

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_LINES = 2_000_000
_LEAST_DOCUMENTS = 3
_DRAWN_POINTS = 5_000
SEPARATION = dict.fromkeys(("accuracy", "cross_validated", "baseline", "balanced"), pl.Float64)
REGRESSION = {"label": pl.String, "term": pl.String} | dict.fromkeys(
    ("estimate", "low", "high", "p_value", "p_independent"), pl.Float64
)


@dataclass(frozen=True)
class LineVectors:
    """`of(rows)` gives the vectors of some hits, which must be `usable`."""

    of: Callable[[Ints], Floats]
    usable: Mask
    items: Ints | None = None  # how many context items each hit has

    def scaled(
        self, context: Context, rows: Ints, dimensions: int, options: TokenSpaceOptions
    ) -> Floats:
        if len(rows) > options.landmarks:
            context.note(
                f"A random sample of {options.landmarks:,} lines was scaled, and the others were "
                "placed by their distances to those; see --landmarks."
            )
        return cosine_scaling(
            lambda some: self.of(rows[some]), len(rows), dimensions, options.landmarks, options.seed
        )


def context_spans(hits: Hits, window: int, *, inside: bool) -> tuple[Ints, Ints]:
    """The starts and the stops of each hit's two windows, or of the hit itself; a row a hit."""
    first, stop = Width(window).around(hits)
    sides = [hits.start, hits.end + 1] if inside else [first, hits.start, hits.end + 1, stop]
    edges = np.column_stack(sides)
    return edges[:, 0::2], edges[:, 1::2]


def context_vectors(
    context: Context, hits: Hits, options: TokenSpaceOptions, *, inside: bool = False
) -> LineVectors:
    """Each line as the mean vector of the words around its hit, or `inside` it."""
    from scipy.sparse import csr_array, vstack

    if len(hits) > MAX_LINES:
        raise WorkbenchError(
            f"{len(hits):,} lines are more than the {MAX_LINES:,} that can be mapped. Narrow the "
            "query or --where, or give an earlier `search --sample` step."
        )
    corpus, model = hits.corpus, model_for(context, hits.corpus, options.vectors)
    # A model that leaves out the commonest words has its own list of stop words.
    has_stop_words = bool(model.facts.get("recipe", {}).get("ranks"))
    wanted = token_mask(corpus, options.items or "[]", "--items")
    if options.items is None and not has_stop_words:
        wanted = wanted & ~function_word_codes(corpus)

    def context_counts(part: slice) -> "csr_array":
        """These lines by the model's words: how often each word is in each line's context."""
        starts, stops = context_spans(hits.take(part), options.window, inside=inside)
        codes = corpus.codes.take(spans(starts.ravel(), stops.ravel()))
        rows = np.where(wanted.take(codes), rows_of_tokens(context, model, corpus, codes), -1)
        lines = np.repeat(np.arange(len(starts)), (stops - starts).sum(axis=1))[rows >= 0]
        cells = (lines.astype(np.int32), rows[rows >= 0].astype(np.int32))
        return csr_array(
            (np.ones(len(lines), np.float32), cells), (len(starts), model.words.height)
        )

    parts = in_parallel(context_counts, slices(len(hits), 100_000), "Reading the contexts")
    counts = vstack(parts, format="csr")
    items = counts.sum(axis=1).astype(np.int64)
    used = np.flatnonzero(np.bincount(counts.indices))
    counts, known = counts[:, used], model.matrix[used]
    if isinstance(known, np.ndarray):
        known = known.astype(np.float64)

    def means(rows: Ints) -> Floats:
        sums = counts[rows] @ known
        dense: Floats = sums if isinstance(sums, np.ndarray) else sums.toarray()
        dense /= items[rows, None].astype(dense.dtype)
        return dense

    return LineVectors(means, items >= options.min_items, items)


def design_of_lines(context: Context, hits: Hits, labels: Labels, options: DesignOptions) -> Design:
    """The unit and the stratum of each line. A field that the lines are labelled by is not held."""
    with_lines = np.bincount(hits.documents, minlength=hits.corpus.documents.height) > 0
    design = design_of(context, options, hits.corpus, with_lines, compared=[labels.column])
    return design.take(hits.documents)


def _units_of(context: Context, hits: Hits, labels: Labels, design: Design, unit: str) -> Ints:
    """What is held out together, and counts as one in tests. Each label needs several."""
    count = len(labels.names)
    by_documents = design.by_documents()
    if design.unit_count < by_documents.unit_count:
        if design.units_in(labels.ids, count).min() >= FEWEST_UNITS:
            return design.units
        context.note(
            f"A label occurs with fewer than {FEWEST_UNITS} values of {unit}, so documents are "
            "the units of the regression. The result describes these texts, not the language."
        )
    if by_documents.units_in(labels.ids, count).min() >= _LEAST_DOCUMENTS:
        return design.documents
    context.note(
        f"A label occurs in fewer than {_LEAST_DOCUMENTS} documents, so tenths of documents stand "
        "in for them. The accuracy and the p-values hold for these texts only."
    )
    document = design.documents
    order = np.lexsort([hits.start, document])
    place = np.argsort(order) - np.searchsorted(document[order], document)
    tenth = FOLDS * place // np.bincount(document)[document]
    return np.asarray(document * FOLDS + tenth, dtype=np.int64)


def separation_tables(
    context: Context, hits: Hits, labels: Labels, points: Floats, options: DesignOptions
) -> tuple[dict[str, pl.DataFrame], pl.Series]:
    """The tables `separation` and `regression`, and the label predicted for each held-out line."""
    predicted = np.full(len(hits), -1)
    tables = {
        "separation": pl.DataFrame(None, SEPARATION),
        "regression": pl.DataFrame(None, REGRESSION),
    }
    rows = np.flatnonzero(labels.ids >= 0)
    hits, labels = hits.take(rows), replace(labels, ids=labels.ids[rows])
    ids = labels.ids
    if len(labels.names) < 2 or np.bincount(ids).min() < 2:
        if labels.names:
            context.note(
                "No regression: there is too little to tell. It needs two or more labels, with "
                "two or more lines each."
            )
        return tables, Labels("", [], predicted).texts()
    design = design_of_lines(context, hits, labels, options)
    units = _units_of(context, hits, labels, design, str(options.unit))
    found = separation(points[rows], ids, units, options.seed, design.strata)
    predicted[rows] = found.held_out
    if found.shrunk:
        context.note("The map separates a label perfectly, so a ridge keeps the estimates finite.")
    if any(fit is None for fit in found.fits):
        context.note(confounded_note(options, labels.column))
    shares = (
        np.mean(found.predicted == ids),
        np.mean(found.held_out == ids),
        np.bincount(ids).max() / len(ids),
        balanced_accuracy(ids, found.held_out),
    )
    tables["separation"] = pl.DataFrame([shares], SEPARATION, orient="row").with_columns(
        lines=pl.lit(len(ids), pl.Int64)
    )
    tables["regression"] = _regression_table(found, labels.names, points.shape[1])
    return tables, Labels("", labels.names, predicted).texts()


def _regression_table(found: Separation, labels: list[str], dimensions: int) -> pl.DataFrame:
    terms, parts = ["intercept", *dimension_names(dimensions)], []
    for label, fit, plain in zip(
        labels[-len(found.fits) :], found.fits, found.plain_fits, strict=True
    ):
        numbers = np.full((4, len(terms)), np.nan)
        if fit:
            numbers = np.array([fit.coefficients, *fit.intervals(), fit.p_values()])
        columns = [[label] * len(terms), terms, *numbers[:, : len(terms)], plain.p_values()]
        parts.append(pl.DataFrame(columns, REGRESSION, orient="col").fill_nan(None))
    return pl.concat(parts)


def dimension_names(count: int) -> list[str]:
    return ["x", "y", *(f"dimension_{number}" for number in range(3, count + 1))][:count]


def map_panel(context: Context, scaling: Floats, labels: Labels, table: str) -> Panel:
    """One layer for each label. The largest is drawn first, so that it hides no other."""
    drawn = np.sort(np.random.default_rng(0).permutation(len(labels.ids))[:_DRAWN_POINTS])
    if len(drawn) < len(labels.ids):
        context.note(f"The map shows {counted(len(drawn), 'line')}, drawn at random.")
    layers = []
    for number, name in enumerate(["no label", *labels.names], -1):
        rows = drawn[labels.ids[drawn] == number]
        x, y = scaling[rows, :2].T.tolist()
        own = {"label": name, "muted": number < 0, "table": table, "rows": rows.tolist()}
        if x:
            layers.append(Layer(kind="points", x=x, y=y, **own))
    layers.sort(key=lambda layer: (not layer.muted, -len(layer.x)))
    return Panel(layers=layers, x_label="dimension 1", y_label="dimension 2", square=True)
