"""A second corpus, or a second part of the corpus, to stand beside the first."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Mask
from workbench.core.errors import WorkbenchError
from workbench.core.step import option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.design import DesignOptions, design_of, designs_of
from workbench.engine.options import CorpusOptions
from workbench.engine.subcorpora import subcorpus_title
from workbench.engine.timeline import Timeline, document_count, document_mask, timeline
from workbench.stats.inference.design import Design
from workbench.store.corpus import StoredCorpus
from workbench.store.sql_rules import words_in


@dataclass(frozen=True)
class Part:
    """Some documents of a corpus."""

    corpus: StoredCorpus
    documents: Mask


class ComparisonOptions(CorpusOptions):
    reference: str | None = option(None, "Another corpus to compare with.", metavar="CORPUS")
    against: str | None = option(
        None,
        "The texts to compare with: a saved subcorpus or an SQL condition. Without --where, "
        "all others are compared with them.",
        metavar="SQL",
    )


def compared_parts(context: Context, options: ComparisonOptions) -> dict[str, Part]:
    """What is studied, and then what it is compared with if anything, each under its name."""
    corpus = context.corpus(options.corpus)
    own = document_mask(context, corpus, options.where)
    if options.reference is None and options.against is None:
        return {corpus.name: Part(corpus, own)}
    other = context.corpus(options.reference or options.corpus)
    # With nothing else to tell the two sides apart, each group is set against the others.
    divided = bool(options.where or options.against or other.name != corpus.name)
    theirs = document_mask(context, other, options.against, grouped=divided)
    where, against = (subcorpus_title(text or "") for text in (options.where, options.against))
    names = [
        where or ("the rest" if against else "the group"),
        against or "the rest",
    ]
    if other.name != corpus.name:
        conditions = [(corpus.name, where), (other.name, against)]
        names = [f"{name}: {title}" if title else name for name, title in conditions]
    elif options.against is None:
        theirs &= ~own
    elif options.where is None:
        own &= ~theirs
    elif shared := document_count(corpus, own & theirs):
        raise WorkbenchError(
            f"--where and --against share {counted(shared, 'document')}. Make them exclude each "
            "other."
        )
    if not own.any() or not theirs.any():
        raise WorkbenchError(
            "One side of the comparison has no documents. Give another corpus as --reference, or "
            "divide this one with --where and --against."
        )
    return {names[0]: Part(corpus, own), names[1]: Part(other, theirs)}


def compared_design(context: Context, options: DesignOptions, first: Part, second: Part) -> Design:
    """The design of the first part's documents, followed by the second part's.

    A field that the user compares the parts by is not held constant. Nor are the fields of two
    corpora that have no value in common: there, the corpora themselves are compared.
    """
    asked = " ".join(getattr(options, name, None) or "" for name in ("where", "against", "group"))
    rows = [np.flatnonzero(part.documents) for part in (first, second)]
    compared = set()
    for name in options.held:
        if name in second.corpus.fields:
            own = set(first.corpus.documents[name].gather(rows[0]).unique())
            other = set(second.corpus.documents[name].gather(rows[1]).unique())
            is_asked = name.lower() in words_in(asked) or second.corpus is not first.corpus
            if is_asked and not own & other:
                compared.add(name)
    if second.corpus is first.corpus:
        both = first.documents | second.documents
        design = design_of(context, options, first.corpus, both, compared=compared)
        return design.take(np.concatenate(rows))
    parts = [(part.corpus, part.documents) for part in (first, second)]
    one, another = designs_of(context, options, parts, compared=compared)
    return one.followed_by(another).take(np.append(rows[0], len(one) + rows[1]))


def timelines(context: Context, parts: dict[str, Part], periods: str | None) -> list[Timeline]:
    """Each part in the same periods. Notes say which part they are about."""
    lines = []
    for name, part in parts.items():
        own = replace(context, notes=[])
        lines.append(timeline(own, part.corpus, part.documents, periods))
        for note in own.notes:
            context.note(f"{name}: {note}" if len(parts) > 1 else note)
    return lines
