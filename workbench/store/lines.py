"""A corpus that holds the lines of a concordance from another tool, and not whole texts.

Its tokens were chosen for standing near a hit, so they are no sample of the language. Each line is
a stretch of its own, and its hit is a region. The file's fact LINES marks such a corpus.
"""

from workbench.core.errors import WorkbenchError
from workbench.store.corpus import StoredCorpus
from workbench.store.spans import Spans

LINES = "lines"
HIT_QUERY = "<hit/>"
# The analyses that need only hits and their contexts, or the sizes that the user gives.
_WORK_ON_LINES = {
    *("search", "sql", "frequency", "spellings", "collexemes", "periodize"),
    *("alternation", "growth", "usages"),
}


def hit_spans(corpus: StoredCorpus) -> Spans:
    """The hit of each line."""
    return corpus.regions.layer("hit").spans


def holds_lines(corpus: StoredCorpus) -> bool:
    return LINES in corpus.facts


def works_on(analysis: str, corpus: StoredCorpus) -> bool:
    """Whether the analysis with this name can use the corpus."""
    return analysis in _WORK_ON_LINES or not holds_lines(corpus)


def require_whole_texts(corpus: StoredCorpus, what: str, advice: str = "") -> None:
    """`what` is the subject of the message, such as "Counting verb frames"."""
    if holds_lines(corpus):
        raise WorkbenchError(
            f"{what} needs whole texts, and '{corpus.name}' holds only the lines of a concordance. "
            f"{advice}".strip()
        )


def check_analysis(analysis: str | None, corpus: StoredCorpus) -> None:
    """Refuse an analysis that would take the lines for a corpus. None stands for an action."""
    if analysis is not None and not works_on(analysis, corpus):
        require_whole_texts(
            corpus,
            f"`workbench {analysis}`",
            "Lines can be searched, coded and counted, and given to collexemes, periodize, "
            "alternation, growth and usages.",
        )
