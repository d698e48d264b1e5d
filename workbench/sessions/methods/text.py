"""Sentences of a methods section, and the papers that they cite."""

import re
from dataclasses import dataclass, field

_AUTHOR = re.compile(r"\s*(?:& )?([^,&]+), (?:[^\s,&.]+\.[\s-]*)+,?")


@dataclass
class MethodsText:
    """What a `describe` function writes into."""

    sentences: list[str] = field(default_factory=list)
    papers: list[str] = field(default_factory=list)

    def say(self, text: str) -> None:
        """Add one or more full sentences, in the past tense, with no option names."""
        self.sentences.append(text)

    def cite(self, paper: str) -> str:
        """`Gries & Hilpert (2008)`. The paper goes into the report's references."""
        self.papers.append(paper)
        return "{} ({})".format(*_authors_and_year(paper))

    def source(self, *papers: str) -> str:
        """`(Gries & Hilpert 2008)`. The papers go into the report's references."""
        self.papers += papers
        return f"({'; '.join(' '.join(_authors_and_year(paper)) for paper in papers)})"


def _authors_and_year(paper: str) -> tuple[str, str]:
    """From a reference that begins `Gries, S. Th. & Hilpert, M. (2008).`"""
    authors, _, rest = paper.partition(" (")
    surnames = _AUTHOR.findall(authors) or [authors]
    named = f"{surnames[0]} et al." if len(surnames) > 2 else " & ".join(surnames)
    return named, rest.partition(")")[0]
