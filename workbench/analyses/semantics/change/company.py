"""The context words that a word gained and lost."""

import numpy as np
import polars as pl

from workbench.analyses.semantics.change.period_counts import COUNTED_WINDOW
from workbench.analyses.semantics.change.uses import EARLY, LATE, NEITHER, DatedText, codes_around
from workbench.core.arrays import Ints, distinct
from workbench.engine.word_choice import function_word_codes, punctuation_codes
from workbench.stats.inference.contrast import deviance
from workbench.stats.shift import use_weights

GAINED, LOST = "gained", "lost"
_FEWEST_UNITS = 3  # that must have a context, so that it is no single author's topic
_LEAST_G2 = (
    3.84  # a threshold for listing, at which G2 would have p = 0.05 if tokens were independent
)


class Company:
    """Function words and punctuation are no contexts here, since they tell a reader little."""

    def __init__(self, text: DatedText, attribute: str) -> None:
        corpus = text.corpus
        self._text, self._types = text, corpus.lexicon[attribute]
        unwanted = function_word_codes(corpus) | punctuation_codes(corpus)
        unwanted |= self._types.codes_with([""]) | ~corpus.lexicon.every
        self._of_code = np.where(unwanted, -1, self._types.ids)
        units = text.units_by_side(np.flatnonzero(text.documents))
        self._fewest_units = np.minimum(_FEWEST_UNITS, (units + 1) // 2)

    def _links(self, positions: Ints) -> tuple[Ints, Ints, Ints]:
        """For each co-occurrence: the number of the use, the context's position, and its word."""
        offsets, codes = codes_around(self._text.corpus, positions, COUNTED_WINDOW)
        words = self._of_code.take(codes)
        uses, places = np.nonzero(words >= 0)
        return uses, positions.take(uses) + offsets.take(places), words[uses, places]

    def occurrences(self, positions: Ints, context: str) -> tuple[Ints, Ints]:
        """The position of the use and that of the context, for each time that they meet."""
        uses, places, words = self._links(positions)
        found = words == self._types.values.index_of(context)
        return positions.take(uses[found]), places[found]

    def changes(self, positions: Ints, top: int) -> pl.DataFrame:
        """The `top` contexts that these uses gained, and then those that they lost.

        They are ranked by G2, with the uses weighted as they are for the distance.
        """
        text = self._text
        positions = positions[text.sides.take(text.corpus.document_of(positions)) != NEITHER]
        documents = text.corpus.document_of(positions)
        sides, units = text.sides.take(documents), text.design.units.take(documents)
        weights = use_weights(text.blocks.of_document.take(documents))
        weights /= weights.max(initial=1e-9)
        uses, _, words = self._links(positions)
        seen, contexts = np.unique(words, return_inverse=True)
        cells, size = 2 * contexts + sides.take(uses), 2 * len(seen)
        counts = np.bincount(cells, minlength=size).reshape(-1, 2)
        weighted = np.bincount(cells, weights.take(uses), size).astype(float).reshape(-1, 2)
        in_units = distinct(cells.astype(np.int64) << 32 | units.take(uses)) >> 32
        spread = np.bincount(in_units, minlength=size).reshape(-1, 2) >= self._fewest_units
        totals = weighted.sum(axis=1)
        expected = totals * weights[sides == LATE].sum() / max(weights.sum(), 1e-9)
        is_gained = weighted[:, LATE] > expected
        g2 = deviance(weighted[:, LATE], expected, totals)
        per_hundred = 100 * counts / np.bincount(sides, minlength=2).clip(min=1)
        # The plain rates must point the same way as the weighted ones, or the row would puzzle.
        agrees = is_gained == (per_hundred[:, LATE] > per_hundred[:, EARLY])
        is_spread = np.where(is_gained, spread[:, LATE], spread[:, EARLY])
        table = pl.DataFrame(
            {
                "context": self._types.values.gather(seen),
                "direction": pl.Series([LOST, GAINED]).gather(is_gained.astype(np.int32)),
                "early": counts[:, EARLY],
                "late": counts[:, LATE],
                "early_per_100": per_hundred[:, EARLY],
                "late_per_100": per_hundred[:, LATE],
                "g2": g2,
            }
        ).filter(pl.Series(agrees & is_spread & (g2 >= _LEAST_G2)))
        ranked = table.sort("direction", -pl.col("g2").round_sig_figs(9), "context")
        return ranked.filter(pl.int_range(pl.len()).over("direction") < top)
