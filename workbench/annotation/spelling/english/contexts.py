"""What stands around each token. Each property of a word is worked out once for its type."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from workbench.core.arrays import Ints, Mask

ARTICLES = "the a an my thy his our your their every"
_PREPOSITIONS = "of in to by for with from at on upon unto into"
_COMPARATIVES = (
    "more rather less other otherwise better worse greater longer further farther sooner later "
    "larger higher fewer else"
)
_SUBJECTS = "i he she we they you ye thou it"
_MODALS = "will shall may can must might would should could cannot"
_HAVE = "have has hath had having"
# WordNet knows each of these as a noun or an adjective too.
_NO_NOMINALS = (
    f"{_PREPOSITIONS} {_SUBJECTS} {_MODALS} {_HAVE} a an as all no so or not now then "
    "is are was were be been being do did does"
)
_NUMBER = r"^(\d+|[ivxlcm]*[ijvxlcm])$"


def among(words: str) -> pl.Expr:
    """Whether a type's norm, without a full stop after it, is one of these words."""
    return pl.col("norm").str.strip_suffix(".").is_in(words.split())


@dataclass(frozen=True)
class Run:
    """A run of tokens. The conditions that its methods take are on the columns of `types`."""

    types: pl.DataFrame
    type_of: Ints  # each token's row in `types`

    def are(self, condition: pl.Expr) -> Mask:
        of_type = self.types.select(condition.fill_null(False)).to_series().to_numpy()
        mask: Mask = of_type.take(self.type_of)
        return mask

    def after(self, condition: pl.Expr, distance: int = 1) -> Mask:
        """The tokens that follow such a token at that distance."""
        return np.append(np.zeros(distance, np.bool_), self.are(condition))[:-distance]

    def before(self, condition: pl.Expr) -> Mask:
        return np.append(self.are(condition)[1:], False)

    def beside(self, condition: pl.Expr) -> Mask:
        return self.after(condition) | self.before(condition)


def _opens_noun_phrase(run: Run) -> Mask:
    """The token stands where only a determiner can."""
    nominal = (pl.col("noun") | pl.col("adjective")) & ~among(_NO_NOMINALS)
    only_noun = nominal & ~pl.col("verb") & ~pl.col("adjective")
    singular = ~pl.col("norm").str.contains("(s|men|people)$")  # not "ye gods"
    in_phrase = run.after(among(_PREPOSITIONS)) & run.before(nominal)
    return in_phrase | run.before((only_noun & singular) | among("said same own"))


def _after_comparative(run: Run) -> Mask:
    near = run.after(among(_COMPARATIVES)) | run.after(among("more less rather other better"), 2)
    return near | run.after(among("more less rather"), 3)


def _near_thou(run: Run) -> Mask:
    thou = among("thou thee")
    return run.beside(thou) | run.after(thou, 2) | run.after(among("that who which and"))


CONTEXTS: dict[str, Callable[[Run], Mask]] = {
    "after_a": lambda run: run.after(among("a")),
    "after_the": lambda run: run.after(among("the")),
    "after_to": lambda run: run.after(among("to")),
    "after_article": lambda run: run.after(among(ARTICLES)),
    "after_modal": lambda run: run.after(among(_MODALS)),
    "after_subject": lambda run: run.after(among("i he she we they ye")),
    "after_have_or_subject": lambda run: run.after(among(f"{_HAVE} i he she we they")),
    "after_number": lambda run: run.after(
        pl.col("norm").str.strip_chars("@.").str.contains(_NUMBER)
    ),
    "after_comparative": _after_comparative,
    "as_determiner": _opens_noun_phrase,
    "as_infinitive": lambda run: (
        run.after(among("to i")) | (run.after(among(_MODALS)) & ~run.before(pl.col("verb")))
    ),
    "after_degree_word": lambda run: run.after(among("as so how very")),
    "away_from_thou": lambda run: ~_near_thou(run),
    "before_subject": lambda run: run.before(among(f"{_SUBJECTS} {ARTICLES}")),
    "opening_clause": lambda run: run.after(among("and") | (pl.col("norm") == ".")),
}
