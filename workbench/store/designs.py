"""The unit and the held fields of each corpus (the user's, or else a guess), and its subcorpora.

A corpus file is never changed, so the user's settings are a small file, designs/NAME.toml.
It applies again when a corpus of that name is imported anew.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

from workbench.core.errors import FileError
from workbench.core.files import locked, replacing
from workbench.store.corpus import StoredCorpus
from workbench.store.folder import Folder

DOCUMENT = "document"
NOTHING_HELD = "none"
_SUBCORPORA = "subcorpora"
_PREFIX = r"(?:(?:text|doc|document|letter|main)_)?"
_UNIT_NAMES = [  # the best first
    re.compile(rf"{_PREFIX}(?:{names})(?:_?(?:id|name))?")
    for names in ("authors?|autor|auteur", "writer|sender|scribe", "speaker|who|president|creator")
]
_HELD_NAME = re.compile(
    rf"{_PREFIX}(?:genre|register|text_?type|text_?class|textsorte|gattung|delivery)"
)
_MOST_GUESSED_VALUES = 50  # a field with more describes each text, and is no classification


@dataclass(frozen=True)
class DesignSetting:
    """As the options --unit and --hold are written."""

    unit: str
    hold: str


def guessed_design(corpus: StoredCorpus) -> DesignSetting:
    """From the names of the fields, among those that tell some documents apart."""
    documents = corpus.documents

    def value_count(name: str) -> int:
        column: pl.Series = documents[name]
        return column.drop_nulls().n_unique()

    units = (
        name
        for pattern in _UNIT_NAMES
        for name in corpus.fields
        if pattern.fullmatch(name.lower()) and value_count(name) > 0
    )
    held = [
        name
        for name in corpus.fields
        if _HELD_NAME.fullmatch(name.lower()) and 1 < value_count(name) <= _MOST_GUESSED_VALUES
    ]
    return DesignSetting(next(units, DOCUMENT), ",".join(held) or NOTHING_HELD)


def _path(folder: Folder, corpus: str) -> Path:
    return folder.path / "designs" / f"{corpus.lower()}.toml"


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise FileError(
            path, None, f"it cannot be read ({error}). Mend it, or delete it."
        ) from None
    if not isinstance(stored.get(_SUBCORPORA, {}), dict):
        raise FileError(path, None, f"{_SUBCORPORA} must be a table of names and conditions.")
    return stored


@contextmanager
def _editing(folder: Folder, corpus: str) -> Iterator[dict[str, Any]]:
    path = _path(folder, corpus)
    with locked(path, 30):
        stored = _read(path)
        yield stored
        with replacing(path) as partial:
            partial.write_text(tomli_w.dumps(stored), encoding="utf-8")


def chosen_settings(folder: Folder, corpus: str) -> dict[str, str]:
    """Those of `unit` and `hold` that the user has set."""
    stored = _read(_path(folder, corpus))
    return {name: str(stored[name]) for name in ("unit", "hold") if name in stored}


def corpus_design(folder: Folder, corpus: StoredCorpus) -> DesignSetting:
    return DesignSetting(**vars(guessed_design(corpus)) | chosen_settings(folder, corpus.name))


def save_design(folder: Folder, corpus: str, settings: dict[str, str]) -> None:
    """Store `unit`, `hold` or both, and keep the rest as it is."""
    with _editing(folder, corpus) as stored:
        stored.update(settings)


def saved_subcorpora(folder: Folder, corpus: str) -> dict[str, str]:
    """The SQL condition of each subcorpus, by its name."""
    stored = _read(_path(folder, corpus)).get(_SUBCORPORA, {})
    return {name: str(stored[name]) for name in sorted(stored)}


def save_subcorpus(folder: Folder, corpus: str, name: str, condition: str | None) -> None:
    """None removes it. Letter case does not tell names apart."""
    with _editing(folder, corpus) as stored:
        earlier = stored.get(_SUBCORPORA, {})
        stored[_SUBCORPORA] = {old: earlier[old] for old in earlier if old.lower() != name.lower()}
        if condition is not None:
            stored[_SUBCORPORA][name] = condition


def copy_design(folder: Folder, corpus: str, new_name: str) -> None:
    if settings := _read(_path(folder, corpus)):
        with _editing(folder, new_name) as stored:
            stored.update(settings)


def forget_design(folder: Folder, corpus: str) -> None:
    _path(folder, corpus).unlink(missing_ok=True)
