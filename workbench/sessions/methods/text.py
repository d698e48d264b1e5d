"""Sentences of a methods section, and the papers that they cite."""

import re
from dataclasses import dataclass, field

from workbench.core.result import Result
from workbench.core.step import Parameters
from workbench.engine.comparison import ComparisonOptions
from workbench.engine.subcorpora import bare_condition, is_named, subcorpus_title

_DEFAULT_ITEMS = "<lemmas or word forms>"  # `say` knows which
_ITEMS = {
    None: _DEFAULT_ITEMS,
    "lemma": "lemmas",
    "word": "word forms",
    "lc": "word forms in lower case",
    "norm": "word forms in modern spelling",
    "pos": "part-of-speech tags",
    "upos": "word classes",
    "dep": "dependency labels",
}
_AUTHOR = re.compile(r"\s*(?:& )?([^,&]+), (?:[^\s,&.]+\.[\s-]*)+,?")


@dataclass
class MethodsText:
    """What a `describe` function writes into."""

    sentences: list[str] = field(default_factory=list)
    papers: list[str] = field(default_factory=list)
    has_lemmas: bool = True  # which are then what is counted by default
    has_whole_texts: bool = True  # False for the lines of an imported concordance
    uses_design: bool = True  # False where no test or interval took the unit and the held fields

    def say(self, text: str) -> None:
        """Add one or more full sentences, in the past tense, with no option names."""
        items = _ITEMS["lemma" if self.has_lemmas else "word"]
        self.sentences.append(text.replace(_DEFAULT_ITEMS, items))

    def say_comparison(self, options: ComparisonOptions) -> None:
        """Which texts were compared with which."""
        own = texts_where(options.where) if options.where else "the other texts"
        other = texts_where(options.against) if options.against else "the other texts"
        if options.reference:
            own = own if options.where else "the corpus"
            other = f"{other} in " if options.against else ""
            other += f"the corpus {options.reference}"
        elif not options.where and not options.against:
            own, other = "each group", "the others"
        self.say(f"The comparison was of {own} with {other}.")

    def cite(self, paper: str) -> str:
        """`Gries & Hilpert (2008)`. The paper goes into the report's references."""
        self.papers.append(paper)
        return "{} ({})".format(*_authors_and_year(paper))

    def source(self, *papers: str) -> str:
        """`(Gries & Hilpert 2008)`. The papers go into the report's references."""
        self.papers += papers
        return f"({'; '.join(' '.join(_authors_and_year(paper)) for paper in papers)})"


def compares_parts(options: Parameters) -> bool:
    """Whether the step compares two corpora, or two parts of one."""
    return isinstance(options, ComparisonOptions) and bool(options.against or options.reference)


def texts_where(condition: str) -> str:
    """A subcorpus, as a phrase."""
    texts = f"the texts that meet the condition “{' '.join(bare_condition(condition).split())}”"
    return f"{texts} ({subcorpus_title(condition)})" if is_named(condition) else texts


def counted_items(attribute: str | None) -> str:
    """What the values of a token attribute are called."""
    return _ITEMS.get(attribute, f"values of {attribute}")


def noted(result: Result, pattern: str) -> str:
    """What an analysis chose while it ran: the pattern's group in the first note that has it.

    It is empty if there is no such note. With --group, a group's name stands before a note.
    """
    matches = (re.fullmatch(rf"(?:.+?: )??{pattern}", note) for note in result.notes)
    return next((found[1] for found in matches if found), "")


def _authors_and_year(paper: str) -> tuple[str, str]:
    """From a reference that begins `Gries, S. Th. & Hilpert, M. (2008).`"""
    authors, _, rest = paper.partition(" (")
    surnames = _AUTHOR.findall(authors) or [authors]
    named = f"{surnames[0]} et al." if len(surnames) > 2 else " & ".join(surnames)
    return named, rest.partition(")")[0]
