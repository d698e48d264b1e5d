"""Names for token columns and metadata fields that CQL and SQL can use."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

WORD_COLUMNS = ("word", "form", "token", "wordform", "word_form", "orth")
RESERVED_FIELDS = {"document", "size", "number", "cpos"}
# What other tools call the columns that have a meaning here.
_TOKEN_COLUMNS = {
    "word": WORD_COLUMNS,
    "lemma": ("lemma", "lem", "hw", "headword"),
    "pos": ("pos", "xpos", "tag", "postag", "pos_tag", "xpostag"),
    "upos": ("upos", "upostag"),
    "feats": ("feats", "features", "morph"),
    "dep": ("dep", "deprel", "dep_rel"),
    "head": ("head", "dephead", "head_token_id", "head_id"),
}
SKIPPED = "-"


def plain_name(header: str) -> str:
    """`Birth Year ` as birth_year: the form in which headers are compared and stored."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", header).lower()).strip("_")


@lru_cache(4096)
def usable_name(header: str) -> str:
    """Lower-case letters, digits and underscores, with no digit first."""
    name = plain_name(header) or "unnamed"
    return f"_{name}" if name[0].isdigit() else name


def distinct_names(headers: Iterable[str]) -> list[str]:
    """Usable names. One that is taken gets a number."""
    names: dict[str, None] = {}
    for header in headers:
        name, number = usable_name(header), 1
        while name in names:
            number += 1
            name = f"{usable_name(header)}_{number}"
        names[name] = None
    return list(names)


def field_name(name: str) -> str:
    """The table of documents has these columns itself."""
    return f"text_{name}" if name in RESERVED_FIELDS else name


def column_names(headers: Iterable[str]) -> list[str]:
    """Distinct names for the columns of tokens, with `xpos` as pos, `form` as word and so on."""
    names = distinct_names(headers)
    if {"pos", "xpos"} <= set(names) or {"pos", "tag"} <= set(names):
        # As in spaCy's tables: `pos` is then the universal class.
        names = ["upos" if name == "pos" and "upos" not in names else name for name in names]
    for meaning, others in _TOKEN_COLUMNS.items():
        if found := next((name for name in others if name in names), None):
            names[names.index(found)] = meaning
    return names
