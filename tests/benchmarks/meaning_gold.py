"""Two corpora for which people have rated how much some words changed in meaning."""

import csv
import re
from pathlib import Path

import polars as pl

from workbench.formats.metadata.dates import written_year

LATIN_PERIODS = [(-200, -1), (0, 2100)]
DWUG_PERIODS = [(1810, 1860), (1960, 2010)]


def _folded(text):
    """Editions differ in u and v, and in i and j. #2 marks a homograph."""
    return re.sub(r"#\d", "", text.lower()).replace("v", "u").replace("j", "i")


def _imported(bench, name, documents):
    if name not in bench.workspace.corpora():
        path = bench.folder / f"{name}.parquet"
        pl.concat(documents).write_parquet(path)
        bench.workspace.import_corpus(name, path, spelling="none")
        path.unlink()
    return bench.workspace.corpus(name)


def latinise(bench, folder):
    """LatinISE's lemmas, and SemEval-2020's gold of graded change.

    The folder has preprocessed_lemmas_2024/, latinise_metadata_2024.csv and the gold, latin.txt.
    """
    folder = Path(folder)

    def documents():
        for row in pl.read_csv(folder / "latinise_metadata_2024.csv").iter_rows(named=True):
            text = (folder / "preprocessed_lemmas_2024" / row["file"]).read_text(encoding="utf-8")
            words = [line.split() for line in _folded(text).splitlines() if line.strip()]
            if words:
                lines = pl.DataFrame({"word": words}).with_row_index("sentence").explode("word")
                row["date"] = written_year(row["date"] or 1)  # the sheet has a year 0
                facts = {"document": "file", "year": "date", "author": "creator", "genre": "type"}
                yield lines.with_columns(**{a: pl.lit(row[b]) for a, b in facts.items()})

    gold = pl.read_csv(folder / "latin.txt", separator="\t", has_header=False).rows()
    return _imported(bench, "latinise", documents()), {_folded(w): value for w, value in gold}


def dwug(bench, folder):
    """The uses of DWUG English, each as a document, and the gold of graded change.

    Only the rated token of each use has its word's lemma, such as plane. `folder` is dwug_en.
    """
    folder = Path(folder)

    def rows(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    def documents():
        for path in sorted(folder.glob("data/*/uses.csv")):
            for number, use in enumerate(rows(path)):
                words = use["context_tokenized"].split(" ")
                lemmas = ["other"] * len(words)
                lemmas[int(use["indexes_target_token_tokenized"])] = path.parent.name[:-3]
                yield pl.DataFrame({"word": words, "lemma": lemmas}).with_columns(
                    document=pl.lit(f"{path.parent.name}_{number}"),
                    year=int(use["date"]),
                    sentence=0,
                )

    graded = rows(folder / "stats" / "opt" / "stats_groupings.csv")
    gold = {row["lemma"][:-3]: float(row["change_graded"]) for row in graded}
    return _imported(bench, "dwug", documents()), gold
