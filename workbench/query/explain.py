"""Why a query found nothing: a wrong tag set or letter case is the usual cause."""

from collections.abc import Mapping
from difflib import get_close_matches

import numpy as np
import polars as pl

from workbench.query import tree
from workbench.query.compiler import Compiler
from workbench.query.parser import parse
from workbench.query.phrase import splits_of
from workbench.query.values import quoted, value_mask
from workbench.store.corpus import StoredCorpus

_CANDIDATES = 20_000
_TAG_SET = 200  # an attribute with no more values than this has them listed


def explain_no_hits(
    corpus: StoredCorpus, text: str, word_lists: Mapping[str, list[str]]
) -> list[str]:
    """Sentences on the parts of a CQL query that match nothing, and on what the corpus has."""
    query = parse(text)
    compiler = Compiler(corpus, query, word_lists)
    notes = []
    for token in tree.nodes(query.pattern, tree.Token):
        if corpus.lexicon.counts.any(where=compiler.token(token.condition).mask):
            continue
        if token.condition and compiler.multiword_sizes(token.condition):
            continue
        written = query.text[token.column - 1 : token.end_column]
        reasons = [
            _near(corpus, compiler.column(comparison.left).attribute.name, comparison.right)
            for comparison in tree.nodes(token.condition, tree.Comparison)
            if isinstance(comparison.left, tree.Reference)
            and isinstance(comparison.right, tree.Text)
            and comparison.operator == "="
            and not compiler.token(comparison).mask.any()
        ]
        reason = " ".join(dict.fromkeys(reasons)) or "Its conditions never hold together."
        notes.append(f"{written} matches no token. {reason}")
    for region in tree.nodes(query, tree.Region):
        if not len(compiler.regions(region).spans):
            notes.append(_no_region(compiler, region))
    if notes:
        return list(dict.fromkeys(notes))
    if query.constraint:
        return ["Each element matches some token, but never so that the constraint holds."]
    return ["Each element matches some token, but never together as the query asks."]


def _no_region(compiler: Compiler, region: tree.Region) -> str:
    name, regions = compiler.regions(region).name, compiler.corpus.regions
    note = f"{region.written} (column {region.column}) matches no region."
    for reference in tree.nodes(region.condition, tree.Reference):
        key = reference.name or region.name.removeprefix(f"{name}_")
        if key in (regions.attributes_of(name) or ()):
            values = regions.values(name, key).by_frequency()
            values = values.filter(values != "").head(20)
            note += f" The commonest values of {key}: {' '.join(values)}"
    return note


def _tags_of_the_class(corpus: StoredCorpus, tag: str) -> str | None:
    """If the tag is one of another tag set: this corpus's tags for the same word class."""
    from workbench.annotation.word_classes import class_in_any_tagset

    lexicon = corpus.lexicon
    word_class = class_in_any_tagset(tag)
    if not word_class or "upos" not in lexicon.names:
        return None
    if value_mask(lexicon["pos"].values, [tag], "c", as_words=True).any():
        return None
    counts = lexicon.counts * lexicon["upos"].codes_with([word_class])
    used = np.count_nonzero(np.bincount(lexicon["pos"].ids, counts))
    if not used:
        return None
    tags = " ".join(lexicon["pos"].by_frequency(counts).head(min(int(used), 12)))
    return (
        f"{tag} belongs to another tag set. This corpus's tags for the class {word_class} are "
        f"{tags}."
    )


def _near(corpus: StoredCorpus, name: str, text: tree.Text) -> str:
    """Hints for a value that the attribute `name` never has."""

    def found(other: str, flags: str) -> bool:
        return bool(value_mask(corpus.lexicon.source(other).values, [text.value], flags).any())

    if name in ("word", "lc", "norm") and (splits := splits_of(corpus, text.value)):
        tokens = " ".join(map(quoted, splits[0]))
        return f"This corpus splits {text.value} into several tokens. Search for {tokens}."
    if name == "pos" and (advice := _tags_of_the_class(corpus, text.value)):
        return advice
    if r"\..*" in text.value:
        return "In a simple search, * alone stands for any letters, as in happi*."
    common = corpus.lexicon.source(name).by_frequency(corpus.lexicon.counts)
    for flag, cause in (
        ("l", "as plain text"),
        ("c", "in another letter case"),
        ("cd", "with other accents"),
    ):
        near = common.filter(pl.Series(value_mask(common, [text.value], text.flags + flag))).head(3)
        if len(near):
            return (
                f"It occurs {cause}: try {name}={' or '.join(map(quoted, near))}, or add %{flag}."
            )
    others = [other for other in corpus.lexicon.names if other != name and found(other, text.flags)]
    hints = [f'Try {other}="{text.value}".' for other in others[:2]]
    similar = common.filter((common.str.len_chars().cast(pl.Int64) - len(text.value)).abs() <= 2)
    if close := get_close_matches(text.value[:50], similar.head(_CANDIDATES).to_list(), 4):
        hints.append(f"Near values of {name}: {', '.join(close)}.")
    if len(common) <= _TAG_SET:
        hints.append(f"The commonest values of {name}: {' '.join(common.head(20))}")
    return " ".join(hints) or f"No value of {name} is similar to it."
