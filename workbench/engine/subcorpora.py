"""Saved subcorpora: names for conditions on documents.

A name is replaced by its condition before a step runs, and the step records the condition. So a
session gives the same results where the subcorpus has changed or is absent. The name stays in
front of the condition, as a comment: `/* fiction */ genre = 'fic'`.
"""

import re
from typing import TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.step import Parameters
from workbench.core.wording import unknown
from workbench.store.corpus import StoredCorpus
from workbench.store.designs import saved_subcorpora
from workbench.store.folder import Folder

Declared = TypeVar("Declared", bound=Parameters)
NAME = r"[^\W_][\w-]{0,63}"
_NAMED = re.compile(rf"/\* ({NAME}) \*/ (.+)", re.DOTALL)


def is_named(value: object) -> bool:
    """Whether this is a condition that came from a saved subcorpus."""
    return isinstance(value, str) and bool(_NAMED.fullmatch(value))


def subcorpus_title(where: str) -> str:
    """The name of the subcorpus that a condition came from, or else the condition."""
    found = _NAMED.fullmatch(where)
    return found[1] if found else where


def bare_condition(where: str) -> str:
    """The condition without the name of its subcorpus."""
    found = _NAMED.fullmatch(where)
    return found[2] if found else where


def is_condition(corpus: StoredCorpus, word: str) -> bool:
    """Whether a single word has a meaning as SQL, and so cannot name a subcorpus."""
    names = [*corpus.documents.columns, *corpus.regions.fields, "true", "false", "0", "1"]
    return word.lower() in map(str.lower, names)


def stored_name(folder: Folder, corpus: str, name: str) -> str:
    """The name of a saved subcorpus, in the letter case that it was saved in."""
    saved = saved_subcorpora(folder, corpus)
    for known in saved:
        if known.lower() == name.lower():
            return known
    raise WorkbenchError(
        f"{unknown(f'subcorpus of {corpus} called', name, saved)} "
        "You can also give a condition, such as year > 1900."
    )


def expanded(folder: Folder, corpus: str, where: str) -> str:
    """The condition that `where` is, or that it names."""
    word = where.strip()
    if not re.fullmatch(NAME, word) or is_condition(folder.corpus(corpus), word):
        return where
    name = stored_name(folder, corpus, word)
    return f"/* {name} */ {saved_subcorpora(folder, corpus)[name]}"


def with_subcorpora(folder: Folder, parameters: Declared) -> Declared:
    """The parameters, with the condition of each subcorpus that they name."""
    corpus = getattr(parameters, "corpus", None)
    changes = {}
    for name, value in vars(parameters).items():
        if corpus and isinstance(value, str) and parameters.option_named(name).pick == "subcorpus":
            reference = getattr(parameters, "reference", None) if name == "against" else None
            changes[name] = expanded(folder, reference or corpus, value)
    return parameters.model_copy(update=changes) if changes else parameters
