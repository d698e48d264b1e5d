"""The tokens that stand in a grammatical relation to some given tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask, changes, region_of, spans
from workbench.core.errors import WorkbenchError
from workbench.query.values import value_mask
from workbench.store.corpus import StoredCorpus

HEAD = "head:"  # before a relation, it leads from the dependent up to its head
CHILD = "child:"
PREPOSITION = "prep_"  # prep_of leads from `declaration` to `war` in `declaration of war`


@dataclass(frozen=True)
class Links:
    """Pairs of a given token and a related one. `names[kinds[i]]` is the relation of pair i."""

    own: Ints
    related: Ints
    kinds: Ints
    names: pl.Series

    def take(self, rows: Mask) -> "Links":
        return Links(self.own[rows], self.related[rows], self.kinds[rows], self.names)


class Parses:
    """The parses of the sentences that hold the tokens `own`, which are sorted and distinct.

    A *place* is an index into the tokens of those sentences.
    """

    def __init__(self, corpus: StoredCorpus, own: Ints) -> None:
        self._corpus, self._own = corpus, own
        self._heads = corpus.heads
        self._labels = corpus.lexicon["dep"]

    @cached_property
    def _sentences(self) -> tuple[Ints, Ints, Ints]:
        """Where the sentences start and stop, and the one that each own token is in."""
        edges = self._corpus.sentence_edges
        of_own = region_of(edges, self._own)
        is_first = changes(of_own)
        sentences = of_own.compress(is_first)
        return edges.take(sentences), edges.take(sentences + 1), np.cumsum(is_first) - 1

    @cached_property
    def _positions(self) -> Ints:
        return spans(*self._sentences[:2])

    @cached_property
    def _is_own(self) -> Mask:
        """For each place, and for one more that stands for no token."""
        starts, stops, of_own = self._sentences
        skipped = stops - np.cumsum(stops - starts)  # other sentences' tokens, before each one
        flags = np.zeros(len(self._positions) + 1, dtype=np.bool_)
        flags[self._own - skipped.take(of_own)] = True
        return flags

    @cached_property
    def _head_places(self) -> Ints:
        """The place of each token's head, or -1 for a root."""
        distances = self._heads.take(self._positions)
        places = np.arange(len(distances))
        places += distances
        places[np.flatnonzero(distances == 0)] = -1
        return places

    def _labels_at(self, positions: Ints) -> Ints:
        return self._labels.ids.take(self._corpus.codes.take(positions))

    def heads(self) -> Links:
        own = self._own[self._heads.take(self._own) != 0]
        return Links(own, own + self._heads.take(own), self._labels_at(own), self._labels.values)

    def dependents(self) -> Links:
        related = self._positions.compress(self._is_own.take(self._head_places))
        own = related + self._heads.take(related)
        return Links(own, related, self._labels_at(related), self._labels.values)

    @cached_property
    def _phrases(self) -> tuple[Ints, Ints, Ints]:
        """The places of each prepositional phrase's governor, preposition and noun.

        In spaCy's labels the noun is the `pobj` of the preposition. In Universal Dependencies the
        preposition is the `case` of the noun.
        """
        codes, heads = self._corpus.codes.take(self._positions), self._head_places
        lower = np.flatnonzero(self._labels.codes_with(["pobj", "case"]).take(codes))
        lower = lower[heads.take(lower) >= 0]
        upper = heads.take(lower)
        is_noun = self._labels.codes_with(["pobj"]).take(codes.take(lower))
        # The 's of a possessor is a `case` too.
        possessors = self._labels.codes_with(["poss", "nmod:poss"]).take(codes.take(upper))
        kept = (heads.take(upper) >= 0) & ~possessors
        prepositions, nouns = np.where(is_noun, upper, lower), np.where(is_noun, lower, upper)
        return heads.take(upper)[kept], prepositions[kept], nouns[kept]

    def through_prepositions(self, *, upward: bool) -> Links:
        """From a governor to the noun of its phrase, or `upward` from the noun to the governor."""
        governors, prepositions, nouns = self._phrases
        own, related = (nouns, governors) if upward else (governors, nouns)
        ours = self._is_own.take(own)
        forms, at = self._corpus.lexicon["norm"], self._positions
        ids = forms.ids.take(self._corpus.codes.take(at.take(prepositions[ours])))
        used, kinds = np.unique(ids, return_inverse=True)
        names = PREPOSITION + forms.values.gather(used)
        return Links(at.take(own[ours]), at.take(related[ours]), kinds, names)

    def named(self, relation: str) -> Links:
        """The links of one value of --relation."""
        upward = relation == "head" or relation.startswith(HEAD)
        label = ".*" if relation == "head" else relation.removeprefix(HEAD).removeprefix(CHILD)
        if value_mask(self._labels.values, [label], "").any():
            links = self.heads() if upward else self.dependents()
        elif label.startswith(PREPOSITION):
            links = self.through_prepositions(upward=upward)
        else:
            raise WorkbenchError(
                f"No dependency is called '{label}'. There are: "
                f"{' '.join(sorted(self._labels.values))}; and {PREPOSITION}of and the like."
            )
        return links.take(value_mask(links.names, [label], "").take(links.kinds))
