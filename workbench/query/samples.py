"""Random samples of hits, and the labels by which codings and spreadsheets remember them."""

import zlib
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from workbench.core.arrays import Ints
from workbench.query.hits import Hits

# A label describes the hits from which a hit was drawn: a checksum of their positions, their
# first and last year, and their number. Draws from the same hits therefore add up to one sample.
LABEL = r"[0-9a-f]{8}:(?<first>-?\d{1,6})?:(?<last>-?\d{1,6})?:(?<population>[1-9]\d{0,9})"


@dataclass(frozen=True)
class Sample:
    """All the hits that were drawn, and the label of each."""

    hits: Hits
    labels: pl.Series

    def labels_of(self, hits: Hits) -> pl.Series:
        """Null for a hit that is not in the sample."""
        drawn = pl.DataFrame({"span": _spans(self.hits), "label": self.labels}).unique("span")
        wanted = pl.DataFrame({"span": _spans(hits)})
        return wanted.join(drawn, on="span", how="left", maintain_order="left")["label"]


@dataclass(frozen=True)
class SampledHits(Hits):
    """Hits that know of the sample, however they are then sorted or filtered."""

    sample: Sample | None = None


def _spans(hits: Hits) -> Ints:
    """One number for each span, or for each node, since nested nodes may have the same span."""
    spans: Ints = hits.start.astype(np.int64) << 32 | hits.end
    return spans if hits.nodes is None else np.where(hits.nodes < 0, spans, -1 - hits.nodes)


def sample_of(hits: Hits) -> Sample | None:
    return hits.sample if isinstance(hits, SampledHits) else None


def with_sample(hits: Hits, sample: Sample | None) -> Hits:
    own = {field.name: getattr(hits, field.name) for field in fields(Hits)}
    return Hits(**own) if sample is None else SampledHits(**own, sample=sample)


def drawn_sample(population: Hits, rows: Ints, strata: Ints) -> Sample:
    """The sample of these rows. They were drawn at random within each value of `strata`."""
    years = population.corpus.documents["year"].gather(population.documents)
    every = pl.DataFrame({"stratum": strata, "start": population.start, "year": years})
    labels = {}
    for (stratum,), part in every.group_by("stratum"):
        checksum = zlib.crc32(part["start"].cast(pl.Int64).to_numpy().tobytes())
        dated = part["year"].drop_nulls()
        period = f"{dated.min()!s}:{dated.max()!s}" if len(dated) else ":"
        labels[stratum] = f"{checksum:08x}:{period}:{part.height}"
    own = pl.Series("label", [labels[stratum] for stratum in strata[rows].tolist()], pl.String)
    return Sample(population.take(rows), own)


def populations(labels: pl.Series) -> pl.DataFrame:
    """`first`, `last` and `population` of each label."""
    return labels.str.extract_groups(f"^{LABEL}$").struct.unnest().cast(pl.Int64)
