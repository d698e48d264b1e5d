"""Importing 100,000 tagged lines of a concordance, and filtering a gigabyte of n-grams."""

import numpy as np
import polars as pl

from tests.benchmarks.harness import NOVELS, Measure
from workbench.core.files import replacing

LINES, CONTEXT, LINES_A_TEXT = 100_000, 10, 5
YEARS = range(1800, 2020)


def write_lines(path):
    """As CQPweb writes them, with and without tags."""
    tokens = pl.read_parquet(NOVELS, columns=["word", "pos"], n_rows=LINES * (2 * CONTEXT + 3))
    word = pl.col("word").str.replace_all(r"\s", "-")
    place, line = pl.int_range(pl.len()) % (2 * CONTEXT + 3), pl.int_range(pl.len())
    tokens = tokens.select(word, tagged=word + "_" + pl.col("pos"), place=place, line=line)
    parts = {
        "context before": pl.col("place") < CONTEXT,
        "query item": pl.col("place").is_between(CONTEXT, CONTEXT + 2),
        "context after": pl.col("place") > CONTEXT + 2,
    }
    lines = tokens.group_by(pl.col("line") // (2 * CONTEXT + 3), maintain_order=True).agg(
        pl.col(column).filter(chosen).str.join(" ").alias(f"{prefix}{name}")
        for prefix, column in (("", "word"), ("Tagged ", "tagged"))
        for name, chosen in parts.items()
    )
    text = pl.col("line") // LINES_A_TEXT
    lines = lines.with_columns(text_id=pl.format("t{}", text), year=1810 + text % 200)
    lines.write_csv(path, separator="\t", quote_style="never")


def write_ngrams(path, version):
    """A gigabyte in the layout of 2012 or of 2020."""
    counts = np.random.default_rng(0).integers(1, 50_000, len(YEARS))
    if version == 2020:
        block = "@" + "".join(f"\t{y},{n},{n // 9}" for y, n in zip(YEARS, counts, strict=True))
    else:
        block = "\n".join(f"@\t{y}\t{n}\t{n // 9}" for y, n in zip(YEARS, counts, strict=True))
    with path.open("w", encoding="utf-8", newline="") as file:
        number = 0
        while file.tell() < 1e9:
            numbers = range(number, number := number + 1000)
            file.writelines(block.replace("@", f"word{n}_NOUN") + "\n" for n in numbers)


def prepared(path, write, *arguments):
    if not path.exists():
        with replacing(path) as partial:
            write(partial, *arguments)
    return path


def run(bench):
    lines = prepared(bench.folder / "lines.txt", write_lines)
    sizes, totals = bench.folder / "sizes.csv", bench.folder / "totalcounts"
    sizes.write_text("decade,size\n" + "".join(f"{y},20000000\n" for y in range(1810, 2010, 10)))
    totals.write_text("".join(f"\t{year},1000000000,9,9" for year in YEARS))
    took, _ = bench.command("import", "lines", lines, "--sizes", sizes, "--replace")
    what = f"import {LINES:,} tagged lines of {2 * CONTEXT + 3} tokens"
    yield Measure(what, took, target="under 5 s", met=took < 5)
    yield Measure("`frequency` of them", bench.command("frequency", "lines", "<hit/>")[0])
    for version in (2012, 2020):
        file = prepared(bench.folder / f"ngrams-{version}.txt", write_ngrams, version)
        match = r"word\d*000_NOUN"
        select = (
            f"SELECT year, sum(count) FROM google_ngrams('{file}') "
            f"WHERE regexp_full_match(ngram, '{match}') GROUP BY year"
        )
        importing = ["ngrams", "import", "grams", file, "--match", match, "--totals", totals]
        for name, command in (
            ("ngrams import", [*importing, "--replace"]),
            ("sql", ["sql", select]),
        ):
            took, peak = bench.command(*command)
            what = f"`{name}`, filtering 1 GB of n-grams of {version}"
            yield Measure(what, took)
            yield Measure(f"{what}: memory", peak, "GB", target="under 1 GB", met=peak < 1)
