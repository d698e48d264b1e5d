"""Periods as the mean vector of their fillers, and what marks each stage (Perek & Hilpert 2017)."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from workbench.analyses.periodization import measures
from workbench.analyses.semantics.vectors.building import model_for
from workbench.analyses.semantics.vocabulary import rows_of_forms
from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.figure import MAX_PANELS, Figure, Layer, Panel
from workbench.core.periods import Periods
from workbench.core.result import Result, Row
from workbench.core.wording import counted, some_of
from workbench.engine.context import Context
from workbench.engine.fillers import Fillers, fillers
from workbench.engine.options import QueryOptions
from workbench.engine.selection import Selection
from workbench.engine.timeline import InPeriods, Timeline
from workbench.stats.blas import one_thread
from workbench.stats.inference.counts import Counts
from workbench.stats.mds import cosine_scaling
from workbench.stats.type_means import type_means
from workbench.stats.vector_space import semantic_typicality
from workbench.store.vectors import VectorModel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LABELS = 70  # of old types in a panel, and as many of new ones
_LANDMARKS = 2_000
_NO_SEMTYP = "With one stage, `semtyp` has nothing to compare. To explore, set --stages 2."
_SEMTYP = {
    "stage": pl.Int64,
    "neighbour": pl.Int64,
    "word": pl.String,
    "semtyp": pl.Float64,
    "hits": pl.Int64,
    "new": pl.Boolean,
}


@dataclass(frozen=True)
class Meanings:
    """The slot's types, commonest first, and their rows in the model (-1 without a vector)."""

    model: VectorModel
    words: pl.Series
    rows: Ints
    counts: Counts  # documents by types
    seed: int
    # Unless they come from a table: the hits, and each hit's type or -1.
    hits: tuple[Selection, Ints] | None = None

    @classmethod
    def of(
        cls,
        context: Context,
        selection: Selection,
        timeline: Timeline,
        options: QueryOptions,
        vectors: str | None,
    ) -> Self:
        corpus = selection.corpus
        model = _named_model(context, vectors) if vectors else model_for(context, corpus, None)
        built = "built_on" in model.facts and model.attribute in corpus.lexicon.names
        found = fillers(
            selection, options.slot, options.attribute or (model.attribute if built else None)
        )
        used = np.flatnonzero(
            (found.ids >= 0) & (timeline.of_document[selection.hits.documents] >= 0)
        )
        if not len(used):
            raise WorkbenchError("The slot is empty in every hit. Make it required.")
        tokens = _tokens(selection, found, used, model.tag)
        types = _types(tokens)
        rows = rows_of_forms(model, corpus, types["word"], types["code"].to_numpy())
        _check_coverage(context, types, rows)
        of_hit = np.full(len(found.ids), -1)
        of_hit[used] = tokens["word"].cast(pl.Enum(types["word"])).to_physical().to_numpy()
        shape = corpus.documents.height, types.height
        counts = Counts.of_pairs(selection.hits.documents, of_hit, shape)
        return cls(model, types["word"], rows, counts, options.seed, (selection, of_hit))

    @classmethod
    def of_table(
        cls, context: Context, words: pl.Series, counts: Counts, vectors: str, seed: int
    ) -> Self:
        """A word may name its class, as take/VERB does, or take_VERB in Google Books."""
        model = _named_model(context, vectors)
        rows = model.find(words.str.replace(r"_([A-Z]+)$", "/$1"))
        types = pl.DataFrame({"word": words, "hits": counts.totals.astype(np.int64)})
        _check_coverage(context, types, rows)
        return cls(model, words, rows, counts, seed)

    @cached_property
    def _known(self) -> Ints:
        return np.flatnonzero(self.rows >= 0)

    @cached_property
    def _vectors(self) -> "Floats | csr_array":
        return self.model.matrix[self.rows[self._known]].astype(np.float64)

    @property
    def hits_with_vectors(self) -> Floats:
        """For each document, the number of hits whose filler has a vector."""
        counts = self.counts
        covered = counts.counts * (self.rows >= 0).take(counts.features)
        return np.bincount(counts.rows, covered, len(counts.sizes)).astype(float)

    def measure(self, timeline: InPeriods) -> measures.Measure:
        counts = self.counts.of_features(self.rows >= 0).take_rows(timeline.documents)
        return measures.meaning(counts, self._vectors, timeline.of_document[timeline.documents])

    def interpreted(self, result: Result, timeline: InPeriods) -> Result:
        """Add the tables `semtyp`, `coverage` and `map`, and the figure `map`."""
        stages = Periods.of_spans(result["stages"].select("first", "last").rows())
        staged = timeline.regrouped(stages)
        counts = self.counts.by_group(staged.of_document, len(stages)).astype(np.int64)
        by_period = self.counts.by_group(timeline.of_document, len(timeline))
        with one_thread():
            means = type_means(by_period[:, self._known], self._vectors)
        of_period = stages.index(timeline.periods.first)
        centres = np.array([means[of_period == n].mean(axis=0) for n in range(len(stages))])
        mapped = self._map(stages, counts)
        tables = {
            "semtyp": self._semtyp(stages, counts, centres),
            "coverage": self._coverage(timeline.periods, by_period),
            "map": mapped,
        }

        def lines(row: Row, column: str | None) -> Result:
            assert self.hits
            selection, of_hit = self.hits
            documents = selection.hits.documents
            if "word" in row:
                own = of_hit == self.words.index_of(row["word"])
                return selection.lines(own & staged.during(row["stage"])[documents])
            own = (of_hit >= 0) & timeline.during(row["period"])[documents]
            if column in ("hits_covered", "types_covered"):
                own &= self.rows[of_hit] >= 0
            return selection.lines(own)

        return Result(
            {**result.contents, **tables},
            [*result.figures, _map_figure(stages, mapped)],
            [] if len(stages) > 1 else [_NO_SEMTYP],
            {**result.line_sources, **dict.fromkeys(tables if self.hits else (), lines)},
        )

    def _attested(self, counts: Ints, stage: int) -> pl.DataFrame:
        """Every type, with its hits in a stage and whether no earlier stage has it."""
        new = ~counts[:stage].any(axis=0) & (stage > 0)
        return pl.DataFrame({"word": self.words, "hits": counts[stage], "new": new})

    def _semtyp(self, stages: Periods, counts: Ints, centres: Floats) -> pl.DataFrame:
        parts = [pl.DataFrame(None, _SEMTYP)]
        for stage, first in enumerate(stages.first.tolist()):
            own = np.flatnonzero((counts[stage] > 0) & (self.rows >= 0))
            for other in sorted({stage - 1, stage + 1} & set(range(len(stages)))):
                scores = [
                    semantic_typicality(
                        self.model.vectors(self.rows[own[part]]), centres[stage], centres[other]
                    )
                    for part in self.model.blocks(len(own))
                ]
                table = self._attested(counts, stage)[own].with_columns(
                    stage=pl.lit(first, pl.Int64),
                    neighbour=pl.lit(stages.first[other], pl.Int64),
                    semtyp=np.concatenate(scores),
                )
                parts += [
                    table.select(*_SEMTYP).sort("semtyp", descending=True, maintain_order=True)
                ]
        return pl.concat(parts)

    def _coverage(self, periods: Periods, counts: Floats) -> pl.DataFrame:
        every, known = counts.astype(np.int64), counts[:, self._known].astype(np.int64)
        return pl.DataFrame(
            {
                "period": periods.first,
                "types": (every > 0).sum(axis=1),
                "types_covered": (known > 0).sum(axis=1),
                "hits": every.sum(axis=1),
                "hits_covered": known.sum(axis=1),
            }
        ).with_columns(coverage=pl.col("types_covered") / pl.col("types"))

    def _map(self, stages: Periods, counts: Ints) -> pl.DataFrame:
        """One MDS for all stages, so that a type has the same place in each."""
        rows = self.rows[self._known]
        points = np.full((len(self.words), 2), np.nan)
        points[self._known] = cosine_scaling(
            lambda some: self.model.vectors(rows[some]), len(rows), 2, _LANDMARKS, self.seed
        )
        parts = [
            self._attested(counts, stage).with_columns(
                stage=pl.lit(first, pl.Int64),
                x=pl.Series(points[:, 0], nan_to_null=True),
                y=pl.Series(points[:, 1], nan_to_null=True),
            )
            for stage, first in enumerate(stages.first.tolist())
        ]
        table = (
            pl.concat(parts)
            .filter(pl.col("hits") > 0)
            .select("stage", "word", "x", "y", "hits", "new")
        )
        return table.sort("stage", "hits", descending=[False, True], maintain_order=True)


def _named_model(context: Context, name: str) -> VectorModel:
    """The name of a corpus stands for that corpus's default model."""
    if name.lower() in map(str.lower, context.folder.names("corpus")):
        return model_for(context, context.corpus(name), None)
    return context.model(name, VectorModel)


def _check_coverage(context: Context, types: pl.DataFrame, rows: Ints) -> None:
    """`types` has the columns word and hits, and `rows` each word's row in the model or -1."""
    if (rows >= 0).sum() < 2:
        raise WorkbenchError(
            f"Fewer than two of the slot's fillers ({some_of(types['word'])}) have a vector. "
            "Check --slot, or use other --vectors."
        )
    if (rows < 0).any():
        absent = types.filter(pl.Series(rows < 0))
        context.note(
            f"No vector for {absent.height:,} of {counted(types.height, 'type')} "
            f"({absent['hits'].sum():,} of {counted(int(types['hits'].sum()), 'hit')}): "
            f"{some_of(absent['word'])}. The table `map` lists them, without x and y."
        )


def _tokens(selection: Selection, found: Fillers, used: Ints, tag: str) -> pl.DataFrame:
    """word, code and tag of the slot's token in each of some hits."""
    corpus, positions = selection.corpus, found.positions[used]
    codes = corpus.codes.take(positions)
    # A filler that the user corrected was probably tagged wrongly too.
    if (corrected := np.isin(positions, found.corrected[0])).any():
        codes[corrected] = np.bincount(codes).argmax()
    words = found.words.str.to_lowercase() if found.attribute == "word" else found.words
    tags = next((corpus.lexicon[n].ids for n in (tag, "upos") if n in corpus.lexicon.names), None)
    return pl.DataFrame(
        {
            "word": words.gather(found.ids[used]),
            "code": codes,
            "tag": np.zeros_like(codes) if tags is None else tags.take(codes),
        }
    )


def _types(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each word with its hits, and a code that has the word's commonest tag in the slot."""
    return (
        tokens.group_by("word", "tag")
        .agg(pl.col("code").min(), hits=pl.len())
        .sort("hits", "code", descending=[True, False])
        .group_by("word")
        .agg(pl.col("code").first(), pl.col("hits").sum())
        .sort("hits", "word", descending=[True, False])
    )


def _map_figure(stages: Periods, mapped: pl.DataFrame) -> Figure:
    points = mapped.with_row_index().drop_nulls("x")
    panels = []
    for first, title in list(zip(stages.first.tolist(), stages.labels(), strict=True))[:MAX_PANELS]:
        own, layers = points.filter(stage=first), []
        for new, label in ((True, "new in this stage"), (False, "not new")):
            part = own.filter(new=new)
            layer = Layer(
                kind="points",
                label=label,
                x=part["x"].to_list(),
                y=part["y"].to_list(),
                texts=[word if n < _LABELS else "" for n, word in enumerate(part["word"])],
                weights=part["hits"].to_list(),
                table="map",
                rows=part["index"].to_list(),
            )
            if part.height:
                layers.append(layer)
        title = f"{title}: {counted(own.height, 'type')}"
        panels.append(Panel(layers=layers, title=title, square=True))
    return Figure(
        name="map",
        title="The fillers in each stage",
        panels=panels,
        columns=2 if len(panels) == 4 else 3,
        shared_axes=True,
    )
