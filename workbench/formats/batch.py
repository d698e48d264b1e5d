"""What every corpus reader yields."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Ints

# What a token opens. Each level implies those below it. After a GAP, text was removed (as in
# COHA), so no hit or window may reach back across it, just as at the start of a DOCUMENT.
NOTHING, SENTENCE, GAP, DOCUMENT = range(4)

STANDARD_ATTRIBUTES = ("word", "lemma", "pos", "upos", "feats", "dep")
SPACE_AFTER = "space_after"
BATCH_TOKENS = 1 << 21
MAX_TOKEN_LENGTH = 10_000  # characters, in any column
MAX_HEAD_DISTANCE = 32_767


@dataclass
class Document:
    name: str  # empty if the file gives none
    year: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    file: str = ""  # where it was read, counted from the folder that the user gave


@dataclass
class Batch:
    """A run of tokens, which may start in the middle of a document.

    `entries` has the text column `word`, any of the other STANDARD_ATTRIBUTES, any extra text
    columns, and optionally the boolean SPACE_AFTER. The fewer repeats it has, the faster.
    """

    entries: pl.DataFrame
    tokens: Ints  # each token's row in `entries`
    opens: NDArray[np.uint8]
    documents: list[Document]  # one for each DOCUMENT in `opens`
    heads: Ints | None = None  # the head's position less the token's own; 0 for none
