"""The tables of a coding that workbench writes itself, and reading them back.

A long table has a row for each code: the file of `code export`, the tables `fillers` and
`unmatched` of `code show`, and codings.NAME_fillers in SQL. A wide table has a row for each coded
token: the table `codes` of `code show`, and codings.NAME in SQL.
"""

import numpy as np
import polars as pl

from workbench.actions.code.sheet_hits import LINE, whole_numbers
from workbench.core.errors import FileError
from workbench.query.carriers import NODE_COLUMN, NODE_NAME, node_slots, with_carriers
from workbench.query.coding import SAMPLE, Coding
from workbench.query.concordance import ANCHOR
from workbench.query.tree import MATCH
from workbench.store.code_places.checks import verified
from workbench.store.code_places.passages import folded
from workbench.store.code_places.places import context_in, places_at, positions_of
from workbench.store.corpus import StoredCorpus
from workbench.store.lexicon import plain_apostrophes
from workbench.store.notes import CODE_SCHEMA, TOKEN_PLACE

_LONG_COLUMNS = ["document", "offset", "word", "attribute", "filler", "column", "value"]
_CODING_ANCHOR = "coding_anchor"
_WIDE_COLUMNS = ("corpus", "cpos", "document", "word", NODE_COLUMN, ANCHOR, LINE)
# The column `anchor` of a wide table: `verb 17 123456 in:FINGERPRINT`, then `COLUMN=LABEL` for
# each sample that the token is in. A dash stands for what is not known.
_WIDE_ANCHOR = (
    r"^(?<slot>\w+(?:/\S+)?) (?<offset>-?\d+) (?<check>\d+|-) (?<context>\S+)(?<samples>.*)$"
)
_NOTHING = "-"


def export_table(coding: Coding) -> pl.DataFrame:
    anchor = pl.lit(coding.anchor).alias(_CODING_ANCHOR)
    return coding.exported().select(*_LONG_COLUMNS, "slot", anchor, "check", "context")


def wide_table(coding: Coding) -> pl.DataFrame:
    samples = (
        coding.samples.sort("column")
        .group_by("carrier")
        .agg(samples=pl.format(" {}={}", "column", "label").str.join(""))
    )
    place = [pl.col(name).cast(pl.String).fill_null(_NOTHING) for name in TOKEN_PLACE[1:]]
    anchor = pl.concat_str(pl.col("slot").fill_null(MATCH), *place, separator=" ")
    table = coding.wide_table().join(samples, on="carrier", how="left", maintain_order="left")
    return table.select(
        "cpos",
        "document",
        *coding.shown_columns(),
        (anchor + pl.col("samples").fill_null("")).alias(ANCHOR),
    )


def is_stored_table(frame: pl.DataFrame) -> bool:
    return "hit" not in frame and (_is_wide(frame) or _is_long(frame))


def _is_wide(frame: pl.DataFrame) -> bool:
    return {"cpos", "word"} <= set(frame.columns)


def _is_long(frame: pl.DataFrame) -> bool:
    names = set(frame.columns)
    has_place = {"attribute", "filler"} <= names or {"document", "offset"} <= names
    return {"column", "value"} <= names and has_place


def stored_codes(file: str, frame: pl.DataFrame, coding: Coding) -> tuple[pl.DataFrame, str | None]:
    """The codes, as CodedFile gives them, and the anchor of their coding if the table has it."""
    if "corpus" in frame and frame["corpus"].n_unique() > 1:  # SQL joins codings of the same name
        frame = frame.filter(pl.col("corpus").str.to_lowercase() == coding.corpus.name.lower())
    codes = _from_wide(file, frame, coding) if _is_wide(frame) else _from_long(file, frame)
    schema = {name: kind for name, kind in CODE_SCHEMA.items() if name not in ("corpus", "coding")}
    codes = codes.drop_nulls("value").match_to_schema(
        schema | {LINE: pl.Int64()}, missing_columns="insert", extra_columns="ignore"
    )
    on_fillers = codes.filter(pl.col("document").is_null())
    for attribute in on_fillers["attribute"].unique():
        coding.corpus.lexicon.require(attribute)
    on_fillers = on_fillers.with_columns(plain_apostrophes(on_fillers["filler"]), name="filler")
    _check_places(file, codes.drop_nulls("document"), coding.corpus)
    on_tokens = _beside_stored(codes.drop_nulls("document"), coding)
    slots = codes.filter(NODE_NAME.is_null())["slot"].replace(MATCH, None)
    if _CODING_ANCHOR in frame:
        slots = frame[_CODING_ANCHOR]
    anchor = slots.drop_nulls().mode().sort().first()
    codes = pl.concat([on_tokens, with_stored_filler_codes(on_fillers, coding)], how="diagonal")
    return codes, None if anchor is None else str(anchor)


def _check_places(file: str, codes: pl.DataFrame, corpus: StoredCorpus) -> None:
    """In the corpus that a table was written from, we trust its offsets. So they must be intact."""
    current = codes.filter(pl.col("context").str.starts_with(context_in(corpus)))
    checks = current["check"].fill_null(-1).to_numpy()
    damaged = current.filter(verified(corpus, positions_of(corpus, current), checks) < 0)
    if damaged.height:
        reason = "the place of this code (its document, offset or check) has been changed."
        raise FileError(file, damaged[LINE][0], reason)


def with_stored_filler_codes(codes: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    stored = coding.on_fillers.rename({"value": "stored"})
    return codes.join(stored, ["attribute", "filler", "column"], how="left", maintain_order="left")


def with_stored_unmatched_codes(codes: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    """Codes whose words are gone, at the places where the coding has them already, if it does."""
    place = ["document", "offset", "check"]
    lost = coding.on_tokens.filter(cpos=-1)
    contexts = lost.unique(place, keep="last").select(*place, stored_context="context", known=True)
    code = [*place, NODE_COLUMN, "column"]
    values = lost.with_columns(NODE_NAME).unique(code, keep="last").select(*code, stored="value")
    codes = codes.with_columns(NODE_NAME)
    for stored, on in ((contexts, place), (values, code)):
        codes = codes.join(stored, on, how="left", nulls_equal=True, maintain_order="left")
    context = pl.when("known").then("stored_context").otherwise("context")
    return codes.with_columns(context=context).drop("stored_context", "known", NODE_COLUMN)


def _beside_stored(codes: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    """Add the value that the coding has for each code's token and column."""
    codes = codes.with_columns(
        pl.col("slot").fill_null(MATCH),
        name=pl.format("{}:{}", "document", "offset"),
    )
    codes = with_carriers(coding.corpus, codes, positions_of(coding.corpus, codes))
    # Some tables do not tell where an unmatched code was, but the coding may know.
    described = ["document", "word", "column", "value"]
    known = coding.unmatched.select(*described, check=pl.lit(None, pl.Int64))
    lost = codes.filter(cpos=-1).join(known, [*described, "check"], how="anti", nulls_equal=True)
    parts = [with_stored_unmatched_codes(lost, coding)]
    for (column,), part in codes.filter(pl.col("cpos") >= 0).group_by("column"):
        rows = coding.at_stored_places(part, part["cpos"].to_numpy())
        parts.append(rows.with_columns(stored=coding.given(part["carrier"].to_numpy(), column)))
    return pl.concat(parts).drop("cpos", "carrier").sort(LINE, "column")


def _unknown_offset() -> pl.Expr:
    """Below zero, and different for each row, since two codes must not share a place."""
    return -pl.col(LINE)


def _from_long(file: str, frame: pl.DataFrame) -> pl.DataFrame:
    absent = [name for name in (*_LONG_COLUMNS, "check") if name not in frame]
    frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    frame = frame.with_columns(whole_numbers(frame["offset"]), whole_numbers(frame["check"]))
    has_place = pl.col("document").is_not_null() != pl.col("attribute").is_not_null()
    faulty = frame.drop_nulls("value").filter(~has_place | pl.col("column").is_null())
    if faulty.height:
        reason = "a code needs a column, and either a document or an attribute."
        raise FileError(file, faulty[LINE][0], reason)
    on_token = pl.col("document").is_not_null()
    return frame.with_columns(
        offset=pl.when(on_token).then(pl.col("offset").fill_null(_unknown_offset())),
        filler=pl.when(~on_token).then(pl.col("filler").fill_null("")),
    )


def _from_wide(file: str, frame: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    has_places = ANCHOR in frame and frame[ANCHOR].str.contains(_WIDE_ANCHOR).all(
        ignore_nulls=False
    )
    if has_places and "document" in frame:
        parts = frame[ANCHOR].str.extract_groups(_WIDE_ANCHOR).struct.unnest()
        places = parts.select(
            frame["document"],
            frame["word"],
            frame[LINE],
            pl.col("offset", "check").cast(pl.Int64, strict=False),
            pl.col("context").replace(_NOTHING, None),
            "slot",
        )
        pairs = places.with_columns(pair=parts["samples"].str.extract_all(r"\w+=\S+"))
        pair = pl.col("pair").str.split("=").list
        samples = pairs.explode("pair").drop_nulls("pair")
        codes = [samples.with_columns(column=SAMPLE + pair.first(), value=pair.last()).drop("pair")]
    else:
        places, codes = _places_by_position(file, frame, coding), []
    codes += [
        places.with_columns(column=pl.lit(name), value=frame[name])
        for name in frame.columns
        if name not in (*_WIDE_COLUMNS, *coding.corpus.documents.columns)
    ]
    return pl.concat(codes) if codes else places.clear().with_columns(value=pl.lit(""))


def _places_by_position(file: str, frame: pl.DataFrame, coding: Coding) -> pl.DataFrame:
    """The table has only `cpos`, so it must have been made from the corpus as it is now."""
    corpus = coding.corpus
    cpos = whole_numbers(frame["cpos"]).fill_null(-1).to_numpy()
    today = places_at(corpus, cpos.clip(0, corpus.size - 1))
    documents = frame["document"] if "document" in frame else today["document"]
    same_word = folded(today["word"]) == folded(frame["word"])
    same = same_word & today["document"].eq_missing(documents)
    unmatched = frame["cpos"].is_null()
    wrong = ~unmatched.to_numpy() & (~same.to_numpy() | (cpos < 0) | (cpos >= corpus.size))
    if wrong.any():
        row = int(np.argmax(wrong))
        raise FileError(
            file,
            frame[LINE][row],
            f"'{frame['word'][row]}' is not at position {frame['cpos'][row]} of '{corpus.name}'. "
            "This table fits only the corpus as it was when the table was written. Import it "
            "there, and use `code export`.",
        )
    is_lost = pl.lit(unmatched)
    if NODE_COLUMN in frame:
        today = today.with_columns(slot=node_slots(frame[NODE_COLUMN]))
    return today.with_columns(frame[LINE], documents.alias("document"), frame["word"]).with_columns(
        pl.when(~is_lost).then(pl.col("check", "context")).name.keep(),
        offset=pl.when(is_lost).then(_unknown_offset()).otherwise("offset"),
    )
