"""The lexicon: one entry, with one integer code, for each distinct kind of token.

A condition on tokens is tested once an entry, which gives a mask over codes. Every array over
codes has one more item, for the code `beyond`, which stands after the last token of the corpus.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.core.arrays import Floats, Ints, Mask
from workbench.core.errors import WorkbenchError
from workbench.core.wording import unknown
from workbench.formats.batch import DOCUMENT, SPACE_AFTER, STANDARD_ATTRIBUTES
from workbench.store.array_cache import ArrayCache, Arrays, NoCache
from workbench.store.attributes import CURLY_APOSTROPHE as CURLY_APOSTROPHE
from workbench.store.attributes import Attribute as Attribute
from workbench.store.attributes import IndexedAttribute
from workbench.store.attributes import plain_apostrophes as plain_apostrophes
from workbench.store.database import Database
from workbench.store.statements import quote_name

# Every corpus has these. Both are in lower case, and are stored only where they are not the word.
DERIVED_ATTRIBUTES = ("lc", "norm")
_FOR_LOWER_CASE = 4  # how many tokens with a capital one token in lower case outweighs
_COMMON_CODES = 8_192
SMALLEST_CACHED = 10_000  # entries; a smaller lexicon is read as quickly from the corpus file
_DESCRIPTIONS = {
    "lemma": "lemmas",
    "pos": "tags (pos)",
    "upos": "word classes (upos)",
    "feats": "morphological features (feats)",
    "dep": "dependency parses (dep)",
}


@dataclass(frozen=True)
class MultiwordParts:
    """For each code, its place in a multiword token such as Italian nel = in + il."""

    written: Attribute  # the form of the whole, or '' for an ordinary token
    part: Ints  # counted from 1, or 0 for an ordinary token
    parts: Ints  # how many parts the whole has
    fused: Mask  # true if the parts do not spell the whole, as do + n't spell don't


def without_case(texts: pl.Series) -> pl.Series:
    """The texts in lower case, with one letter for the two forms of s and of sigma."""
    return texts.str.to_lowercase().str.replace_many({"ς": "σ", "ſ": "s"})


def one_letter_case(texts: pl.Series, counts: Ints | Floats | None = None) -> pl.Series:
    """One spelling for all texts that differ only in their capitals.

    That is the one in lower case, unless another is far more common, as with a name.
    """
    text, small = pl.col("text"), pl.col("small")
    table = texts.to_frame("text").with_columns(
        small=text.str.to_lowercase(), count=1 if counts is None else pl.Series(counts)
    )
    weight = pl.when(text == small).then(_FOR_LOWER_CASE * pl.col("count")).otherwise("count")
    chosen = table.sort(weight, text).unique("small", keep="last")
    return table.join(chosen, on="small", maintain_order="left")["text_right"].alias(texts.name)


class Lexicon:
    """Maps each of its columns from the cache, or reads it, when it is first needed."""

    def __init__(self, database: Database, cache: ArrayCache) -> None:
        self._database = database
        self._cache = cache if database.facts["entries"] >= SMALLEST_CACHED else NoCache()
        self._attributes: dict[str, Attribute] = {}
        self._below: dict[int, Mask] = {}
        self._sources: dict[str, Attribute] = {}
        self._caseless: dict[str, Attribute] = {}
        self.names: list[str] = database.facts["attributes"]  # those that are stored
        self.countable = list(dict.fromkeys([*self.names, *DERIVED_ATTRIBUTES]))
        self.beyond: int = database.facts["entries"]  # the code beyond the corpus

    def __len__(self) -> int:
        return self.beyond + 1

    def _column(self, name: str, beyond: int) -> NDArray[np.generic]:
        def read() -> NDArray[np.generic]:
            column = self._database.frame(f"SELECT {name} FROM _store.lexicon")[:, 0].to_numpy()
            return np.append(column, np.array(beyond, dtype=column.dtype))

        return self._cache.array(f"lexicon column {name}", read)

    def _cached(self, key: str, name: str, build: Callable[[], Attribute]) -> Attribute:
        """An attribute from the cache, which holds its values in Arrow's format."""
        if isinstance(self._cache, NoCache):
            return build()

        def as_arrays() -> Arrays:
            attribute, values = build(), io.BytesIO()
            if attribute is self._sources.get(name):  # nothing is spelled otherwise
                return {}
            attribute.values.to_frame().write_ipc(values)
            texts = np.frombuffer(values.getvalue(), np.uint8)
            return {"values": texts, **IndexedAttribute.arrays_for(attribute)}

        if not (kept := self._cache.arrays(f"{key} of {name}", as_arrays)):
            return self.source(name)
        values = pl.read_ipc(kept["values"].tobytes()).to_series()
        return IndexedAttribute(name, values, kept, self._cache, f"{key} of {name}")

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many tokens have each code."""
        return self._column("count", 0).astype(np.int64, copy=False)

    @cached_property
    def opens(self) -> NDArray[np.uint8]:
        """What a token with each code opens: NOTHING, a SENTENCE, a GAP or a DOCUMENT."""
        return self._column("opens", DOCUMENT).astype(np.uint8, copy=False)

    @cached_property
    def space_after(self) -> Mask:
        return self._column(SPACE_AFTER, 0).astype(np.bool_, copy=False)

    @cached_property
    def every(self) -> Mask:
        """The mask of all tokens."""
        mask = np.ones(len(self), dtype=np.bool_)
        mask[self.beyond] = False
        return mask

    def below(self, level: int) -> Mask:
        """The mask of the tokens that do not open `level`: for SENTENCE, those inside one."""
        if level not in self._below:
            self._below[level] = self.opens < level
        return self._below[level]

    def share(self, mask: Mask) -> float:
        """About what share of the tokens a mask covers: exact for the commonest codes."""
        common, counts, rest = self._common
        rare = np.count_nonzero(mask) * rest
        return float(min((mask.take(common) @ counts + rare) / self._database.facts["tokens"], 1))

    @cached_property
    def _common(self) -> tuple[Ints, Floats, float]:
        """The commonest codes, their counts, and the other tokens' number for each code."""

        def commonest() -> Ints:
            rare = max(len(self) - _COMMON_CODES, 0)
            return np.sort(np.argpartition(self.counts, rare)[rare:])

        common = self._cache.array("common codes", commonest)
        counts = self.counts[common].astype(float)
        return common, counts, (self._database.facts["tokens"] - counts.sum()) / len(self)

    def by_frequency(self, name: str) -> pl.Series:
        """An attribute's values, the commonest first."""
        return self[name].by_frequency(self.counts)

    def require(self, *names: str) -> None:
        """Raise an error if the corpus lacks one of these attributes."""
        for name in names:
            if name in self.countable or name in self._database.facts.get("unlisted", ()):
                continue
            if name in STANDARD_ATTRIBUTES:
                raise WorkbenchError(
                    f"The corpus '{self._database.name}' has no {_DESCRIPTIONS[name]}, only "
                    f"{', '.join(self.names)}. Import its text with a spaCy --model to get them."
                )
            raise WorkbenchError(unknown("attribute", name, self.countable))

    def __getitem__(self, name: str) -> Attribute:
        """An attribute's types, which analyses count: n’t and n't are one, spelled n't.

        Lemmas that differ only in their capitals are one type too.
        """
        if name not in self._attributes:
            self._require_countable(name)
            self._attributes[name] = self._cached("types", name, lambda: self._types(name))
        return self._attributes[name]

    def _types(self, name: str) -> Attribute:
        attribute = self.source(name)
        texts = plain_apostrophes(attribute.values)
        if name == "lemma":
            texts = one_letter_case(texts, np.bincount(attribute.ids, self.counts))
        if texts.equals(attribute.values):
            return attribute
        types = Attribute.encode(texts)
        return Attribute(name, types.values, types.ids.take(attribute.ids))

    def _require_countable(self, name: str) -> None:
        self.require(name)
        if name not in self.countable:
            raise WorkbenchError(
                f"The attribute '{name}' has a different value on most tokens, so this "
                "command cannot count it. It can be searched, sorted by, and read in SQL."
            )

    def types_of(self, name: str, texts: pl.Series) -> pl.Series:
        """Texts that a user gave for an attribute, spelled as its types are."""
        if name == "norm":
            return texts.str.to_lowercase()
        if name != "lemma" or name not in self.names:
            return texts
        types = self[name].values
        small = texts.str.to_lowercase()
        return small.replace_strict(types.str.to_lowercase(), types, default=None).fill_null(texts)

    def source(self, name: str) -> Attribute:
        """An attribute exactly as the source spells it, for showing text."""
        if name not in self._sources:
            self._require_countable(name)
            read = self._derived if name in DERIVED_ATTRIBUTES else self._encoded
            self._sources[name] = self._cached("values", name, lambda: read(name))
        return self._sources[name]

    def caseless(self, name: str) -> Attribute:
        """An attribute whose values are `without_case`, for looking words up in any case."""

        def build() -> Attribute:
            source = self.source(name)
            if (texts := without_case(source.values)).equals(source.values):
                return source
            folded = Attribute.encode(texts)
            return Attribute(name, folded.values, folded.ids.take(source.ids))

        if name not in self._caseless:
            self._caseless[name] = self._cached("caseless values", name, build)
        return self._caseless[name]

    def _derived(self, name: str) -> Attribute:
        words = self.source("word")
        texts = words.values
        ids: Ints = words.ids
        if name in self.names:
            stored = self._encoded(name)
            ids = np.where(stored.codes_with([""]), ids, len(texts) + stored.ids)
            used, ids = np.unique(ids, return_inverse=True)
            texts = pl.concat([texts, stored.values]).gather(used)
        texts = texts.str.to_lowercase().alias(name)
        types = Attribute.encode(plain_apostrophes(texts) if name == "norm" else texts)
        return Attribute(name, types.values, types.ids.take(ids))

    def _encoded(self, name: str) -> Attribute:
        query = f"SELECT coalesce({quote_name(name)}, '') FROM _store.lexicon"
        column = self._database.frame(query).to_series()
        return Attribute.encode(column.append(column.head(1)).alias(name))

    @cached_property
    def multiwords(self) -> MultiwordParts | None:
        """None if the corpus has no multiword tokens."""
        if not self._database.facts.get("multiwords"):
            return None
        part, parts = (self._column(name, 0).astype(np.int32) for name in ("_part", "_parts"))
        written, words = self._encoded("_multiword"), self.source("word")
        codes = np.flatnonzero(part)
        table = pl.DataFrame(
            {"form": written.ids[codes], "part": part[codes], "word": words.texts(codes)}
        )
        spelled = table.unique().sort("part").group_by("form").agg(pl.col("word").str.join(""))
        fused = np.zeros(len(written.values), dtype=np.bool_)
        forms = spelled["form"].to_numpy()
        fused[forms] = (spelled["word"] != written.values.gather(forms)).to_numpy()
        return MultiwordParts(written, part, parts, written.where(fused))

    @cached_property
    def shown(self) -> Attribute:
        """What running text shows of each code: its word, or its share of a multiword token."""
        words, known = self.source("word"), self.multiwords
        if known is None:
            return words
        values = pl.concat([words.values, known.written.values, pl.Series("word", [""])])
        written = np.where(known.part == 1, len(words.values) + known.written.ids, len(values) - 1)
        return Attribute("word", values, np.where(known.fused, written, words.ids))
