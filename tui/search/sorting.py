"""What a concordance can be sorted by, from a list or from its header."""

from dataclasses import replace

from workbench.query.hits import Hits
from workbench.query.sorting import SortKey, sort_keys

from ..dialogs.picker import Choice

MOST_KEYS = 3
_PLACES = ("first", "second", "third")


def sort_choices(hits: Hits) -> list[Choice]:
    sides = {"R": "right", "L": "left"}
    positions = [
        (f"{letter}{distance}", f"the {place} word to the {side}")
        for letter, side in sides.items()
        for distance, place in enumerate(_PLACES, 1)
    ]
    tags = [name for name in ("lemma", "pos") if name in hits.corpus.lexicon.names]
    return [
        *positions,
        ("text", "the hit itself"),
        *((name, "the word in this slot") for name in hits.slots),
        *((name, "this column") for name in hits.columns if name not in hits.slots),
        *((name, "this field") for name in hits.corpus.documents.columns if name != "size"),
        *(
            (f"{name}.{tag}", f"the {tag} of {name}")
            for name in (*hits.slots, "R1", "L1")
            for tag in tags
        ),
        ("cpos", "corpus order"),
    ]


def after_click(sort: str, name: str) -> str:
    """A new name becomes the next key. A second click reverses it, and a third removes it."""
    keys = sort_keys(sort)
    if name not in [key.name for key in keys]:
        keys = [*keys, SortKey(name)] if len(keys) < MOST_KEYS else [SortKey(name)]
    else:
        keys = [
            replace(key, descending=True) if key.name == name else key
            for key in keys
            if key.name != name or not key.descending
        ]
    return ", ".join(map(str, keys))
