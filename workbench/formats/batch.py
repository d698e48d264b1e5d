"""What every corpus reader yields."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Ints

# What a token is the first token of. Each level includes those below it: a token that opens a
# DOCUMENT also opens a SENTENCE. GAP means that text before the token is lost or was removed (as in
# COHA). No hit or window reaches across a gap, or across the start of a document.
NOTHING, SENTENCE, GAP, DOCUMENT = range(4)

STANDARD_ATTRIBUTES = ("word", "lemma", "pos", "upos", "feats", "dep")
SPACE_AFTER = "space_after"
BATCH_TOKENS = 1 << 21
MAX_TOKEN_LENGTH = 10_000  # characters, in any column
MAX_HEAD_DISTANCE = 32_767

# Pages cut across all other structure, so a region with this name is nobody's parent or child.
PAGE = "page"
TAG_SCHEMA = pl.Schema(
    {
        "name": pl.String(),
        "closes": pl.Boolean(),
        "attributes": pl.List(pl.Struct({"key": pl.String, "value": pl.String})),
    }
)


@dataclass
class Document:
    name: str  # empty if the file gives none
    year: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    file: str = ""  # the path of its file, relative to the folder that the user gave


@dataclass
class Tags:
    """The start tags and end tags of regions, in the order of the source.

    An end tag closes the innermost open region of its name, which may have started in an earlier
    batch. An end tag with no such region is ignored. A region with no end tag lasts until the
    next region of its name starts, or until its document ends. Regions may nest, overlap or be
    empty. The parent of a region is the innermost region whose tags enclose its own.
    """

    kinds: pl.DataFrame  # with TAG_SCHEMA; repeated rows are allowed, but slower
    rows: Ints  # each tag's row in `kinds`
    positions: Ints  # for each tag, how many tokens of the batch come before it

    @classmethod
    def of(cls, tags: Iterable[tuple[int, str, Mapping[str, str] | None]]) -> Self:
        """From (position, name, attributes) of each tag. An end tag has None as attributes."""
        import pyarrow as pa

        kinds: dict[tuple[str, bool, tuple[tuple[str, str], ...]], int] = {}
        rows, positions = [], []
        for position, name, attributes in tags:
            kind = (name, attributes is None, tuple((attributes or {}).items()))
            rows.append(kinds.setdefault(kind, len(kinds)))
            positions.append(position)
        pair = pa.struct({"key": pa.large_string(), "value": pa.large_string()})
        columns = {
            "name": [name for name, _, _ in kinds],
            "closes": [closes for _, closes, _ in kinds],
            "attributes": pl.Series(pa.array([pairs for *_, pairs in kinds], pa.large_list(pair))),
        }
        table = pl.DataFrame(columns, TAG_SCHEMA)
        return cls(table, np.array(rows, np.int64), np.array(positions, np.int64))


@dataclass
class Multiwords:
    """Forms that are written as one word and stand for several tokens: Italian nel = in + il.

    The space after such a form is the SPACE_AFTER of its last token.
    """

    first: Ints  # the position of each form's first token in the batch, in ascending order
    sizes: Ints  # how many tokens each form has; the last form may go on in the next batch
    written: pl.Series


@dataclass
class Batch:
    """A run of tokens, which may start in the middle of a document.

    `entries` has the text column `word`, any of the other STANDARD_ATTRIBUTES, any extra text
    columns, and optionally the boolean SPACE_AFTER. Repeated rows are allowed, but slower.
    """

    entries: pl.DataFrame
    tokens: Ints  # each token's row in `entries`
    opens: NDArray[np.uint8]  # for each token: NOTHING, SENTENCE, GAP or DOCUMENT
    documents: list[Document]  # one for each DOCUMENT in `opens`
    heads: Ints | None = None  # the head's position minus the token's own; 0 for none
    tags: Tags | None = None
    multiwords: Multiwords | None = None
    # Text columns with one row for each token, such as ids, which would make all entries distinct.
    token_values: pl.DataFrame | None = None

    def values_of(self, name: str, count: int | None = None) -> pl.Series | None:
        """A column's value for each token, or for the first `count`. None if there is none."""
        if self.token_values is not None and name in self.token_values:
            return self.token_values[name][:count]
        return self.entries[name].gather(self.tokens[:count]) if name in self.entries else None
