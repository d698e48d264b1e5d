"""The learned spellers and the user's corrections, as files in a workspace.

spellers/NAME.json is a speller. corrections/CORPUS.csv has the columns word and norm, and applies
again when a corpus of that name is imported anew.
"""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from workbench.annotation.spelling.learned.speller import SpellerData
from workbench.annotation.spelling.normalizer import BUILT_IN, NORM, Normalizer, small
from workbench.core.errors import FileError, WorkbenchError
from workbench.core.files import locked, remove_file, replacing
from workbench.core.wording import unknown
from workbench.formats.tables.sheet import read_sheet

_COLUMNS = dict.fromkeys(("word", NORM), pl.String)


def speller_file(workspace: Path, name: str) -> Path:
    return workspace / "spellers" / f"{name.lower()}.json"


def save_speller(workspace: Path, name: str, data: SpellerData) -> None:
    path = speller_file(workspace, name)
    with locked(path, 30), replacing(path) as partial:
        partial.write_text(data.model_dump_json(), encoding="utf-8")


def speller_names(workspace: Path) -> list[str]:
    return sorted(file.stem for file in (workspace / "spellers").glob("[!.]*.json"))


def remove_speller(workspace: Path, name: str) -> None:
    if name.lower() not in (names := speller_names(workspace)):
        raise WorkbenchError(unknown("learned speller", name, names))
    with locked(path := speller_file(workspace, name), 30):
        remove_file(path)


def load_speller(workspace: Path, name: str) -> SpellerData:
    names = speller_names(workspace)
    if name.lower() not in names:
        advice = "`workbench spelling learn` makes one."
        raise WorkbenchError(f"{unknown('speller', name, [*BUILT_IN, *names])} {advice}")
    path = speller_file(workspace, name)
    try:
        return SpellerData.model_validate_json(path.read_bytes())
    except ValidationError as error:
        reason = f"it is not a speller ({error.errors()[0]['msg']}). Learn it again."
        raise FileError(path, None, reason) from None


def corrections_file(workspace: Path, corpus: str) -> Path:
    return workspace / "corrections" / f"{corpus.lower()}.csv"


def as_corrections(table: pl.DataFrame) -> dict[str, str]:
    """From the columns word and norm. A row with no word is ignored; an empty norm stays ''."""
    words, norms = (
        small(table[name].cast(pl.String).fill_null("").str.strip_chars().str.normalize("NFC"))
        for name in _COLUMNS
    )
    return {word: norm for word, norm in zip(words, norms, strict=True) if word}


def load_corrections(workspace: Path, corpus: str) -> dict[str, str]:
    path = corrections_file(workspace, corpus)
    if not path.exists():
        return {}
    table = read_sheet(path, _COLUMNS.keys()).frame.rename(str.lower)
    if not _COLUMNS.keys() <= set(table.columns):
        raise FileError(path, None, "it needs the columns word and norm.")
    return {word: norm for word, norm in as_corrections(table).items() if norm}


def change_corrections(workspace: Path, corpus: str, changes: Mapping[str, str]) -> dict[str, str]:
    """Add corrections to those of a corpus, and return all. An empty norm removes one."""
    path = corrections_file(workspace, corpus)
    with locked(path, 30):
        merged = load_corrections(workspace, corpus) | dict(changes)
        kept = {word: norm for word, norm in sorted(merged.items()) if norm}
        if not kept:
            path.unlink(missing_ok=True)
            return kept
        with replacing(path) as partial:
            table = pl.DataFrame(list(kept.items()), _COLUMNS, orient="row")
            table.write_csv(partial, include_bom=True)
    return kept


def move_corrections(workspace: Path, corpus: str, new_name: str) -> None:
    if (path := corrections_file(workspace, corpus)).exists():
        path.replace(corrections_file(workspace, new_name))


def normalizer_for(
    workspace: Path, corpus: str, spelling: str, changes: Mapping[str, str]
) -> Normalizer:
    """With the stored corrections of that corpus, and these changes to them."""
    spelling = spelling.lower()
    learned = None if spelling in BUILT_IN else load_speller(workspace, spelling)
    merged = load_corrections(workspace, corpus) | dict(changes)
    return Normalizer(spelling, learned, {word: norm for word, norm in merged.items() if norm})
