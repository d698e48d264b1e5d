"""What titles call the hits of a query, where the corpus may be an imported concordance."""

import re

import polars as pl

from workbench.core.arrays import spans
from workbench.query.naming import LONGEST_NAME, query_name
from workbench.store.corpus import StoredCorpus
from workbench.store.lines import hit_spans, holds_lines

_SAMPLE_LINES = 1000
_USUAL_SHARE = 0.9


def hits_name(query: str, corpus: StoredCorpus | None) -> str:
    """The query's own name, unless it only points to the hits of a concordance's lines.

    Then it is the words that nearly all those hits have, or else it names the concordance.
    """
    name = query_name(query)
    if corpus is None or not holds_lines(corpus) or not re.search(r"<\s*hit\b", query):
        return name
    if re.search(r"[^\W_]", re.sub(r"\bhit\b", "", name)):
        return name
    return _usual_hit(corpus) or f"the hits in {corpus.name}"


def _usual_hit(corpus: StoredCorpus) -> str:
    hits = hit_spans(corpus)
    step = 1 + len(hits.starts) // _SAMPLE_LINES
    starts, stops = hits.starts[::step], hits.stops[::step]
    words = iter(corpus.texts("lc", spans(starts, stops)))
    texts = pl.Series("text", [" ".join(next(words) for _ in range(n)) for n in stops - starts])
    text, lines = texts.value_counts(sort=True).row(0)
    is_usual = lines >= _USUAL_SHARE * len(texts)
    return str(text) if is_usual and len(text) <= LONGEST_NAME else ""
