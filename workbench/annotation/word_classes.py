"""Universal word classes (upos) from a corpus's own tags, through the tables in tagsets/."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from workbench.core.errors import FileError, WorkbenchError
from workbench.core.files import user_path
from workbench.core.wording import unknown
from workbench.formats.batch import Batch
from workbench.formats.names import plain_name
from workbench.formats.reading import Reading
from workbench.formats.tables.sheet import read_sheet

# If two tag sets know equally many of a corpus's tags, the earlier one is chosen. For example,
# VB is any verb in Penn, and only "be" in TreeTagger's later set.
TAGSETS = (
    *("universal", "penn", "treetagger", "claws5", "claws7", "brown", "penn_historical"),
    "proiel",
)
NO_TAGSET = "none"
COARSE_TAGS = "coarse_pos"  # the attribute for a source's own classes, if they are not universal
# A tag set as a corpus remembers it: one of the names above, or the user's table itself.
Tagset = str | dict[str, str]
_FOLDER = Path(__file__).parent / "tagsets"
_RECOGNIZED = 0.8  # the share of the tokens whose tags a tag set must know
_ENOUGH_TOKENS = 10_000
_HEADERS = ("tag", "pos", "xpos", "upos", "class")
# A tag that is not in the table is tried again after each of these is removed from it.
_ADDITIONS = [
    re.compile(r"^\|(?=.)"),  # the start of a set such as Korp's |nn2|
    re.compile(r"(?<=.)[-_+|].*"),  # all but the first part of NN1-AJ0, nn1_vv0 or PPS+BEZ
    re.compile(r"(?<=.)[@%*$]+$"),  # the marks for rare, negated and possessive forms
    re.compile(r"(?<=.)[2-9][1-9]$"),  # in DD221, that this is word 1 of 2 with the tag DD2
]


def read_tagset(path: Path) -> dict[str, str]:
    """Read a table with the two columns tag and class. The header may be missing."""
    sheet = read_sheet(path, _HEADERS)
    headers = sheet.frame.columns
    if len(headers) < 2:
        raise FileError(path, None, "a tag set has two columns, tag and upos.")
    names = [plain_name(header) for header in headers]
    classes = names.index("upos") if "upos" in names else 1
    other_column = 1 if classes == 0 else 0
    tags = next((names.index(name) for name in _HEADERS[:3] if name in names), other_column)
    rows = list(zip(sheet.lines, sheet.frame[:, tags], sheet.frame[:, classes], strict=True))
    universal = {} if path.parent == _FOLDER else _shipped("universal")
    if headers[classes].upper() in universal:
        rows.insert(0, (1, headers[tags], headers[classes]))
    table = {}
    for line, tag, name in rows:
        if tag and name:
            if universal and name.upper() not in universal:
                raise FileError(path, line, unknown("word class", name, universal))
            table[tag] = universal.get(name.upper(), name)
    return {tag.upper(): name for tag, name in table.items()} | table


@cache
def _shipped(name: str) -> dict[str, str]:
    return read_tagset(_FOLDER / f"{name}.tsv")


def class_of(tag: str, table: dict[str, str]) -> str | None:
    found, tag = table.get(tag) or table.get(tag.upper()), tag.upper()
    for pattern in _ADDITIONS:
        tag = pattern.sub("", tag)
        found = found or table.get(tag)
    return found


def class_in_any_tagset(tag: str) -> str | None:
    """The word class of a tag, according to the first tag set that has exactly this tag."""
    for name in TAGSETS[1:]:
        if word_class := _shipped(name).get(tag.upper()):
            return word_class
    return None


def load_tagset(given: str) -> Tagset:
    """The tag set that a user names with --tagset."""
    if given in (*TAGSETS, NO_TAGSET):
        return given
    if not (path := user_path(given)).is_file():
        raise WorkbenchError(unknown("tag set or file", given, [*TAGSETS, NO_TAGSET]))
    return read_tagset(path)


def _has(entries: pl.DataFrame, name: str) -> bool:
    return name in entries and bool((entries[name] != "").any())


def _with_only_universal_classes(batch: Batch) -> pl.DataFrame:
    """CoNLL-X has a treebank's own coarse tags, such as N and V, where CoNLL-U has classes."""
    entries, upos = batch.entries, pl.col("upos")
    is_foreign = (upos != "") & ~upos.str.to_uppercase().is_in([*_shipped("universal"), "."])
    foreign = entries.select(is_foreign.fill_null(False)).to_series().to_numpy()
    if not foreign.any():
        return entries
    if foreign.take(batch.tokens).mean() > 0.5:
        is_foreign = pl.lit(True)  # then its X or NUM need not mean what the universal ones do
    own = COARSE_TAGS if _has(entries, "pos") else "pos"
    return entries.with_columns(
        pl.when(is_foreign).then(upos).alias(own), pl.when(~is_foreign).then(upos).alias("upos")
    )


class WordClasses:
    """Fills in `upos` where a batch has tags and no classes. A given `tagset` overrides them."""

    def __init__(self, tagset: Tagset | None, reading: Reading) -> None:
        self._reading = reading
        self._chosen = tagset is not None
        self._name = tagset if isinstance(tagset, str) else "that you gave"
        self._table: dict[str, str] = {}
        self._seen: Counter[str] = Counter()  # the tags by which the tag set is recognized
        self._unknown: dict[str, None] = {}
        if isinstance(tagset, dict):
            self._table = tagset
        elif tagset in TAGSETS:
            self._table = _shipped(tagset)

    def start_format(self) -> None:
        """Forget the tag set, because files of another format may have other tags."""
        if not self._chosen:
            self._table, self._seen = {}, Counter()

    def _recognize(self, batch: Batch) -> None:
        counts = np.bincount(batch.tokens, minlength=batch.entries.height)
        rows = pl.DataFrame({"pos": batch.entries["pos"], "count": counts})
        self._seen.update(dict(rows.filter(pl.col("pos") != "").group_by("pos").sum().rows()))
        tags = self._seen.items()
        known = {
            name: sum(count for tag, count in tags if class_of(tag, _shipped(name)))
            for name in TAGSETS
        }
        best = max(known, key=known.__getitem__)
        if known[best] and known[best] >= _RECOGNIZED * sum(count for _, count in tags):
            self._name, self._table = best, _shipped(best)

    def add(self, batch: Batch) -> Batch:
        if _has(batch.entries, "upos"):
            batch.entries = _with_only_universal_classes(batch)
        entries = batch.entries
        if self._name == NO_TAGSET or not _has(entries, "pos"):
            return batch
        if _has(entries, "upos") and not self._chosen:
            return batch
        if not self._chosen and self._seen.total() < _ENOUGH_TOKENS:
            self._recognize(batch)
        if not self._table:
            self._reading.note(
                "The tags belong to no known tag set, so there are no word classes (upos). "
                "To get them, give --tagset a table with the columns tag and upos."
            )
            return batch
        self._reading.note(f"Word classes (upos) come from the tag set {self._name}.")
        tags = entries["pos"].drop_nulls().unique().sort()
        classes = [class_of(tag, self._table) for tag in tags]
        self._unknown |= {tag: None for tag, name in zip(tags, classes, strict=True) if not name}
        upos = entries["pos"].replace_strict(tags, classes, return_dtype=pl.String)
        batch.entries = entries.with_columns(upos=upos)
        return batch

    def unknown_tags(self) -> list[str]:
        return sorted(filter(None, self._unknown))
