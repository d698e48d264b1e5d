"""Store the codes in a spreadsheet, or restore an exported coding."""

from typing import Annotated, Literal

import polars as pl
from pydantic import BeforeValidator

from workbench.actions.code.coded_file import CodedFile, Request
from workbench.actions.code.options import CodingOptions
from workbench.actions.code.sheet_hits import LINE
from workbench.core.errors import FileError
from workbench.core.files import user_path
from workbench.core.result import Result
from workbench.core.step import REQUIRED, option
from workbench.core.wording import counted
from workbench.engine.context import Context
from workbench.engine.options import comma_separated
from workbench.query.carriers import NODE_COLUMN, NODE_NAME
from workbench.query.coding import FILLER, IS_SAMPLE, PLACE, Coding


class CodeImport(CodingOptions):
    """Export a concordance with `search -o hits.xlsx`, and add your own columns. You may sort and
    delete rows, but keep the columns `hit` and `anchor`. An empty cell changes nothing. A sheet
    from `search --table fillers` codes fillers, and all their hits inherit the codes. A column
    `corrected` corrects the filler. The files of `code export` and `code show` can be imported too.
    """

    positional = ("corpus", "coding", "sheet")

    sheet: str = option(
        REQUIRED, "The file of codes: .xlsx, .csv, .tsv, .parquet or .json.", metavar="FILE"
    )
    conflicts: Literal["stop", "overwrite", "keep"] = option(
        "stop",
        "What to do if a stored code differs from the file's. stop: show the conflicts and store "
        "nothing. overwrite: use the file's code. keep: keep the stored code.",
    )
    columns: Annotated[list[str], BeforeValidator(comma_separated)] = option(
        [], "Import only these columns. Default: all the columns that you added.", rare=True
    )
    worksheet: str | None = option(
        None, "Read only this worksheet of a workbook. Default: all.", metavar="NAME", rare=True
    )
    spellings: Literal["stop", "merge", "keep"] = option(
        "stop",
        "What to do if values differ only in letter case. stop: store nothing. merge: use the "
        "most frequent spelling. keep: treat them as different values.",
        rare=True,
    )
    attribute: str | None = option(
        None,
        "The attribute that a sheet of fillers lists, such as lemma or word. Default: the one "
        "that matches the fillers best.",
        rare=True,
    )
    encoding: str = option("utf-8", "The encoding of a .csv or .tsv file.", rare=True)


def run(context: Context, options: CodeImport) -> Result:
    corpus = context.corpus(options.corpus)
    coding = Coding(context.folder.notes, corpus, options.coding)
    request = Request(
        path=user_path(options.sheet),
        encoding=options.encoding,
        worksheet=options.worksheet,
        columns=options.columns,
        attribute=options.attribute,
    )
    file = CodedFile(request, coding, context.note)
    codes = _each_once(_one_spelling(file.codes.filter(~IS_SAMPLE), options))
    differs = (pl.col("stored") != pl.col("value")).fill_null(False)
    conflicts = codes.filter(differs).select(
        pl.col(LINE).alias("line"),
        pl.col("name").alias(file.key),
        "column",
        "stored",
        sheet="value",
    )
    if conflicts.height and options.conflicts == "stop":
        failure = (
            f"Nothing was stored: {counted(conflicts.height, 'code')} in the sheet would conflict "
            "with stored ones. Decide with --conflicts overwrite or --conflicts keep."
        )
        return Result({"conflicts": conflicts}, failure=failure)
    taken = pl.col("stored").is_null()
    if options.conflicts == "overwrite":
        taken |= differs
    samples = file.codes.filter(IS_SAMPLE, pl.col("stored").is_null())
    new = pl.concat([codes.filter(taken), samples])
    coding.write(file.anchor, new.drop("file", LINE, "name", "stored", "typed"))
    if samples.height:
        context.note("These hits are a random sample. Counts that use their codes are scaled up.")
    if lost := Coding(context.folder.notes, corpus, options.coding).unmatched.height:
        context.note(
            f"Unmatched, and kept: {counted(lost, 'code')} whose text has changed. `code show` "
            "lists them."
        )
    summary = codes.group_by("column", maintain_order=True).agg(
        new=pl.col("stored").is_null().sum(),
        unchanged=(pl.col("stored") == pl.col("value")).sum(),
        conflicts=differs.sum(),
    )
    return Result({"columns": summary, "conflicts": conflicts})


def _each_once(codes: pl.DataFrame) -> pl.DataFrame:
    """Without repeated codes. Two different values for the same hit or filler are refused."""
    place = [name for name in (*PLACE, "context", "column") if name in codes]
    if "slot" in codes:
        codes, place = codes.with_columns(NODE_NAME), [*place, NODE_COLUMN]
    firsts = codes.with_columns(pl.col("file", "value").first().over(place).name.prefix("first_"))
    for row in firsts.filter(pl.col("value") != pl.col("first_value")).iter_rows(named=True):
        reason = f"{row['name']} has another {row['column']} on an earlier line."
        if row["file"] != row["first_file"]:
            reason = (
                f"{row['name']} has another {row['column']} in {row['first_file']}. Give each "
                "coder's column its own name, or import one --worksheet into each coding."
            )
        raise FileError(row["file"], row[LINE], reason)
    return codes.unique(place, maintain_order=True).drop(NODE_COLUMN, strict=False)


def _one_spelling(codes: pl.DataFrame, options: CodeImport) -> pl.DataFrame:
    free_text = pl.col("column").str.contains(f"^({FILLER}$|note|comment|remark)")
    commonest = pl.col("value").mode().max().over("column", pl.col("value").str.to_lowercase())
    merged = pl.when(free_text | ~pl.col("typed")).then("value").otherwise(commonest)
    codes = codes.with_columns(merged=merged)
    odd = codes.filter(pl.col("merged") != pl.col("value"))
    if odd.height and options.spellings == "stop":
        row = odd.row(0, named=True)
        raise FileError(
            row["file"],
            row[LINE],
            f"{row['column']} is '{row['value']}' here and '{row['merged']}' elsewhere. "
            "Give --spellings merge, or --spellings keep.",
        )
    if options.spellings == "merge":
        codes = codes.with_columns(value="merged")
    return codes.drop("merged")
