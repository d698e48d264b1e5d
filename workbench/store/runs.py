"""A corpus whose documents are cut into runs, so that regions' attributes work as fields.

Analyses count by the rows of `documents`. Here a row is a run of tokens in one document over which
the region fields in use are constant, so sizes follow those fields as they follow any other.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Ints, Mask, distinct
from workbench.store.corpus import StoredCorpus
from workbench.store.finders import Finder
from workbench.store.sieves import Sieve


class Runs(StoredCorpus):
    """The column `document` repeats the real document's name. All but the rows is `whole`'s."""

    def __init__(self, whole: StoredCorpus, fields: Sequence[str], cuts: Sequence[Ints]) -> None:
        """A run ends where a document does, where one of the fields changes, and at each cut."""
        self._whole = whole
        self.region_fields = list(fields)
        columns = [whole.regions.field(name) for name in fields]
        edges = [whole.document_edges, *(column.edges for column in columns), *cuts]
        self.document_edges = distinct(np.concatenate(edges, dtype=np.int32, casting="same_kind"))
        starts = self.document_edges[:-1]
        self.real_rows = whole.document_of(starts)  # each run's row in `whole.documents`
        self.documents = whole.documents[self.real_rows].with_columns(
            pl.Series("size", np.diff(self.document_edges), pl.Int64),
            *(
                field.column(starts).alias(name)
                for name, field in zip(fields, columns, strict=True)
            ),
        )

    def __getattr__(self, name: str) -> Any:
        if name == "_whole":  # not set yet, as while an object is copied
            raise AttributeError(name)
        return getattr(self._whole, name)

    @property
    def whole(self) -> StoredCorpus:
        return self._whole

    @property
    def codes(self) -> NDArray[np.int32]:
        return self._whole.codes

    @property
    def heads(self) -> Ints:
        return self._whole.heads

    @property
    def sentence_edges(self) -> Ints:
        return self._whole.sentence_edges

    @property
    def stretch_edges(self) -> Ints:
        return self._whole.stretch_edges

    def documents_with(self, attribute: str) -> Mask:
        return self._whole.documents_with(attribute).take(self.real_rows)

    def prepare(self) -> None:
        self._whole.prepare()

    def sieve(self, mask: Mask) -> Sieve:
        return self._whole.sieve(mask)

    def finder(self, mask: Mask) -> Finder:
        return self._whole.finder(mask)


def rows_in(coarser: StoredCorpus, finer: StoredCorpus) -> Ints:
    """For two cuts of one corpus: the row of `coarser` that holds each row of `finer`."""
    return coarser.document_of(finer.document_edges[:-1])
