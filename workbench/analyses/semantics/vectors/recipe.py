"""Every choice that goes into a model, and the three presets."""

from dataclasses import dataclass
from typing import Literal

from workbench.analyses.semantics.vocabulary import NO_TAG
from workbench.core.arrays import Mask
from workbench.stats.vector_space import Weighting
from workbench.store.corpus import StoredCorpus

Preset = Literal["default", "verbs", "contexts"]
ContextKind = Literal["window", "reduced", "dependency"]
Length = Literal["raw", "unit"]

MAX_TYPES = 200_000
MAX_BASIS = 8_000
_FULL_BASIS = 2_000
_HAS_LETTER = r'word=".*\p{L}.*"'
_BE_HAVE_DO = (
    "be|am|is|are|was|were|been|being|have|has|had|having|do|does|did|done|doing|['’](m|re|s|ve)"
)


@dataclass(frozen=True)
class Recipe:
    """The options of `vectors build`, each with its value. None leaves a step out."""

    attribute: str
    tag: str
    targets: str
    contexts: str
    context_kind: ContextKind
    weighting: Weighting
    dimensions: int
    ranks: str | None = None
    min_count: int = 1
    min_context_count: int = 1
    max_targets: int = MAX_TYPES
    max_contexts: int = MAX_TYPES
    window: int = 2
    discount: float = 0.0
    smoothing: float = 1.0
    cutoff: float | None = None
    basis: int = 6_000
    power: float | None = 1.0  # None: as `power_for` chooses
    length: Length = "raw"


def _first_of(attributes: list[str], *wanted: str) -> str:
    """A corpus stores `norm` only where that differs from `word`, which counts in lower case."""
    return next((name for name in wanted if name in attributes), wanted[-1])


def verbs(attributes: list[str]) -> Recipe:
    """The model of verbs in Perek & Hilpert (2017, section 3)."""
    return Recipe(
        attribute=_first_of(attributes, "lemma", "norm", "word"),
        tag="upos",
        targets='[upos="VERB"]',
        contexts='[upos="NOUN|VERB|ADJ|ADV"]',
        min_count=1_000,
        max_contexts=10_000,
        context_kind="window",
        weighting="ppmi",
        dimensions=300,
    )


def contexts(attributes: list[str]) -> Recipe:
    """The model of context words in Hilpert & Correia Saavedra (2017, section 2)."""
    # Lemmatizers miss some forms, and the nouns `being` and `doing` should stay.
    verb = ' & upos="VERB|AUX"' if "upos" in attributes else ""
    conditions = [_HAS_LETTER, 'word!="."', f'!(word="{_BE_HAVE_DO}"%c{verb})']
    if "lemma" in attributes:
        conditions.append('lemma!="be|have|do"%c')
    if "upos" in attributes:
        conditions.append('upos!="PUNCT|NUM|SYM|X"')
    words = f"[{' & '.join(conditions)}]"
    return Recipe(
        attribute=_first_of(attributes, "norm", "word"),
        tag=_first_of(attributes, "pos", "upos", NO_TAG),
        targets=words,
        contexts=words,
        ranks="201-20200",
        context_kind="reduced",
        weighting="pmi",
        cutoff=5.5,
        dimensions=0,
    )


def fitted(corpus: StoredCorpus, documents: Mask) -> Recipe:
    """The default, whose settings agreed best with the similarity ratings of SimVerb-3500."""
    attributes, tokens = corpus.lexicon.names, int(corpus.document_sizes[documents].sum())
    least = max(2, round(tokens ** (1 / 3) / 25))
    return Recipe(
        attribute=_first_of(attributes, "lemma", "norm", "word"),
        tag=_first_of(attributes, "upos", NO_TAG),
        targets=f"[{_HAS_LETTER}]",
        contexts=f"[{_HAS_LETTER}]",
        min_count=least,
        min_context_count=least,
        max_targets=50_000,
        max_contexts=20_000,
        context_kind="dependency" if corpus.parsed else "window",
        weighting="ppmi",
        discount=0.75,
        smoothing=0.75,
        dimensions=300,
        basis=_FULL_BASIS,
        power=None,
        length="unit",
    )


def power_for(targets: int) -> float:
    """A low power brings out the minor dimensions. With few words, most of those are noise."""
    return 1.0 if targets < _FULL_BASIS else 0.25
